"""Reading tables from files. The reader is imported when a step runs, so that listing the group is quick."""

from typing import Annotated, Literal, TypeAlias

from tipeline.actions.table.currencies import keeping_currencies
from tipeline.actions.table.fields import Answers, Columns, HeaderRow, Setting, Switch, answers_help, file_help
from tipeline.connectors.file_search import in_name_order, matching
from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Field,
    Folder,
    InputFile,
    Row,
    Secret,
    action,
)
from tipeline.sdk.shared_help import with_help

Types: TypeAlias = Annotated[dict[str, Literal["text", "number", "date"]] | None, Field(advanced=True)]
Texts: TypeAlias = Annotated[list[str] | None, Field(advanced=True)]
Credit: TypeAlias = Annotated[Literal["positive", "negative"] | None, Field(advanced=True, label="Credits are")]
Password: TypeAlias = Annotated[Secret, Field(advanced=True)]

_SPREADSHEETS = "*.xlsx; *.xlsm; *.xlsb; *.xls; *.ods; *.csv; *.tsv"

_reading_help = with_help(
    header_row="The number of the row that has the headings, or 0 if there are none. When empty, it is found.",
    columns="The columns to read. The step fails if one is missing, and the rows get these spellings.",
    types="For a column's name, whether it must be text, number or date.",
    locale="The file's country, such as en-US, en-GB or de-DE. It settles values such as 03/04/2026 and 2.500.",
    empty_values="Texts that stand for an empty cell, such as n/a or NULL.",
    keep_all_rows="Read everything under the headings as data, even what looks like a total or a note.",
    credit="The sign of an amount that is marked CR. When empty, credits are positive and debits negative.",
    password="The password that opens the file.",
    language="For a scanned PDF, its language as Tesseract names it, such as deu. When empty, it follows the locale.",
)


@action(Effect.READS, title="Read a table", sentence="Read the table in {path}", result="rows", everyday=True,
        keywords="excel xlsx xls ods csv tsv json spreadsheet sheet open load import rows")  # fmt: skip
@file_help
@_reading_help
@answers_help
def read(
    run: Context,
    path: Annotated[InputFile, Field(label="File")],
    sheet: str = "",
    header_row: Annotated[HeaderRow, Field(minimum=0)] = None,
    range_: Setting = "",
    columns: Columns = None,
    types: Types = None,
    locale: Setting = "",
    delimiter: Setting = "",
    encoding: Setting = "",
    empty_values: Texts = None,
    fill_merged: Annotated[bool | None, Field(advanced=True, label="Fill merged cells")] = None,
    keep_all_rows: Switch = False,
    credit: Credit = None,
    password: Password = "",
    answers: Answers = None,
    language: Setting = "",
) -> list[Row]:
    """Gives the rows of an Excel, OpenDocument, CSV, JSON or PDF file, each with its values under the headings.

    Titles, notes, totals and balances are left out. Amounts become numbers and dates become dates, while a code such
    as 00742 stays as it is. Where a file can be read in two ways, the step asks.

    Args:
        path: The file to read.
        range_: The cells to read, with the headings, such as A5:F15, or A5:F for all rows.
        fill_merged: Whether every cell of a merged block has its value, or only the first. By default, each row has it.
    """
    from tipeline.tables.common.options import ReadOptions
    from tipeline.tables.reading.reader import read_table

    options = ReadOptions(
        sheet=sheet,
        header_row=header_row,
        range=range_,
        columns=columns or (),
        types=types or {},
        locale=locale,
        delimiter=delimiter,
        encoding=encoding,
        empty_values=empty_values or (),
        fill_merged=fill_merged,
        keep_all_rows=keep_all_rows,
        credit=credit,
        password=password,
        language=language,
        answers=answers or {},
    )
    return read_table(keeping_currencies(run), path, options)


@action(Effect.READS, title="Read a folder of tables", sentence="Read all tables in {folder}", result="rows",
        keywords="excel xlsx csv spreadsheets all files merge combine monthly", everyday=True)  # fmt: skip
@_reading_help
@answers_help
def read_folder(
    run: Context,
    folder: Folder,
    pattern: Annotated[str, Field(label="Files")] = _SPREADSHEETS,
    sheet: str = "",
    subfolders: Switch = False,
    file_column: Annotated[Setting, Field(label="Column for the file's name")] = "File",
    header_row: Annotated[HeaderRow, Field(minimum=0)] = None,
    columns: Columns = None,
    types: Types = None,
    locale: Setting = "",
    empty_values: Texts = None,
    keep_all_rows: Switch = False,
    credit: Credit = None,
    password: Password = "",
    answers: Answers = None,
    language: Setting = "",
) -> list[Row]:
    """Gives the rows of all Excel and CSV files in a folder as one table, each with the name of its file.

    Each file is read as by "Read a table". They must have the same columns, in any order and letter case.

    Args:
        folder: Where the files are.
        pattern: A name in which * stands for anything. Separate several: Sales*.xlsx; Sales*.csv
        sheet: The sheet of each workbook. When empty, the step finds the sheet with the table, and asks if in doubt.
        subfolders: Read the folders inside it too.
        file_column: The column that is added to tell where a row came from. When empty, there is none.
    """
    from tipeline.tables.common.options import ReadOptions
    from tipeline.tables.reading.folders import read_tables

    run.files.entries(folder)  # It says what is wrong with anything but a folder.
    patterns = [["**"] * subfolders + [one.strip()] for one in (pattern or _SPREADSHEETS).split(";")]
    found = in_name_order({path for parts in patterns for path in matching(run, folder, parts)})
    if not (paths := [path for path in found if run.files.is_file(path)]):
        raise DataError(f"There is no file like {pattern} in {folder}.", fix="Correct Folder or Files.")
    options = ReadOptions(
        sheet=sheet,
        header_row=header_row,
        columns=columns or (),
        types=types or {},
        locale=locale,
        empty_values=empty_values or (),
        keep_all_rows=keep_all_rows,
        credit=credit,
        password=password,
        language=language,
        answers=answers or {},
    )
    return read_tables(keeping_currencies(run), folder, paths, options, file_column)
