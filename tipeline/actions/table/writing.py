"""Writing tables to files. The writer is imported when a step runs, so that listing the group is quick."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from tipeline.actions._shared.added_rows import has_rows
from tipeline.actions.table.fields import (
    Answers,
    Columns,
    HeaderRow,
    Setting,
    Switch,
    answers_help,
    file_help,
    rows_help,
)
from tipeline.sdk import (
    Context,
    Effect,
    Field,
    InputFile,
    OutputFile,
    Secret,
    Table,
    Value,
    action,
)
from tipeline.sdk.shared_help import with_help

_WHERE_THE_ROWS_ARE = ("sheet", "header_row", "locale", "delimiter", "encoding", "password", "answers")
_change_help = with_help(
    header_row="The number of the row that has the file's headings. When empty, it is found.",
    locale="Such as de-DE, for a CSV file with semicolons and decimal commas.",
    password="The password that opens the workbook. It is saved with that password.",
    calculate="Have LibreOffice, if installed, calculate the formulas that the change affects. This takes seconds.",
)


def _has_appended_rows(run: Context, given: Mapping[str, Any]) -> bool | None:
    if given.get("mode") != "append":
        return None
    columns = given.get("columns")
    added = ([cell for name, cell in row.items() if not columns or name in columns] for row in given["rows"])
    return has_rows(_rows_in_file(run, given), added)


def _has_updated_row(run: Context, given: Mapping[str, Any]) -> bool:
    return has_rows(_rows_in_file(run, given), [(given["key"] | given["values"]).values()])


def _rows_in_file(run: Context, given: Mapping[str, Any]) -> list[Iterable[Value]]:
    from tipeline.tables.common.options import ReadOptions
    from tipeline.tables.reading.reader import read_table

    options = ReadOptions(**{name: given[name] for name in _WHERE_THE_ROWS_ARE if given.get(name)})
    return [row.values() for row in read_table(run, given["path"], options)]


@action(Effect.FILES, title="Write a table", sentence="Write {rows} to {path}", result="path", everyday=True,
        keywords="excel xlsx csv tsv json spreadsheet sheet save export append report",
        is_there=_has_appended_rows, appends="rows")  # fmt: skip
@file_help
@_change_help
@answers_help
@rows_help
def write(
    run: Context,
    path: Annotated[OutputFile, Field(label="File")],
    rows: Table,
    sheet: str = "",
    mode: Literal["replace", "append"] = "replace",
    columns: Columns = None,
    header_row: HeaderRow = None,
    locale: Setting = "",
    delimiter: Setting = "",
    encoding: Setting = "",
    escape_formulas: Switch = True,
    calculate: Switch = True,
    password: Annotated[Secret, Field(advanced=True)] = "",
    answers: Answers = None,
) -> Path:
    """Writes rows to an Excel, CSV or JSON file. The other sheets, charts and macros of a workbook stay as they are.

    Args:
        path: The file to write. Its extension chooses the format: .xlsx, .xlsm, .csv, .tsv, .json or .jsonl.
        mode: Replace the rows that the file or sheet holds, or append the rows under them, above any total.
        columns: The columns to write, in order. With them, a table without rows still gets its headings.
        escape_formulas: In a CSV file, put an apostrophe before text that a spreadsheet would run as a formula.
    """
    from tipeline.tables.common.options import ReadOptions
    from tipeline.tables.writing.writer import write_table

    options = ReadOptions(
        sheet,
        header_row,
        columns=columns or (),
        locale=locale,
        delimiter=delimiter,
        encoding=encoding,
        password=password,
        answers=answers or {},
    )
    if mode == "replace":
        run.files.starts_anew(path, sheet)
    write_table(run, path, rows, options, append=mode == "append", escape_formulas=escape_formulas, calculate=calculate)
    return path


@action(Effect.FILES, title="Update a row", sentence="Set {values} in the row of {path} with {key}", result="path",
        keywords="excel csv change edit mark status sent done cell", everyday=True,
        is_there=_has_updated_row, updates_row=True)  # fmt: skip
@file_help
@_change_help
@answers_help
def update(
    run: Context,
    path: Annotated[InputFile, Field(label="File")],
    key: dict[str, Value],
    values: dict[str, Value],
    sheet: str = "",
    header_row: HeaderRow = None,
    locale: Setting = "",
    delimiter: Setting = "",
    encoding: Setting = "",
    calculate: Switch = True,
    password: Annotated[Secret, Field(advanced=True)] = "",
    answers: Answers = None,
) -> Path:
    """Changes cells of one row in a workbook or CSV file, such as marking it "Sent". All else stays as it is.

    Args:
        path: The file to change.
        key: The columns and values that find the row, such as Invoice: 1042. Exactly one row must have them.
        values: The columns to change, and their new values. A column that the file lacks is added.
    """
    from tipeline.tables.common.options import ReadOptions
    from tipeline.tables.writing.writer import update_row

    options = ReadOptions(
        sheet,
        header_row,
        locale=locale,
        delimiter=delimiter,
        encoding=encoding,
        password=password,
        answers=answers or {},
    )
    update_row(run, path, key, values, options, calculate=calculate)
    return path
