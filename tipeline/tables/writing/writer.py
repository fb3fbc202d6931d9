"""The one writer: the file's extension chooses the format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tipeline.sdk import Context, DataError, Row, from_json, to_json, to_table
from tipeline.tables.common.names import columns_named
from tipeline.tables.common.nested_values import flattened
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.formats.loader import JSON_SUFFIXES, is_workbook
from tipeline.tables.formats.passwords import locked
from tipeline.tables.writing.csv_editor import DelimitedFile
from tipeline.tables.writing.csv_format import delimited_text, encoded, new_dialect
from tipeline.tables.writing.csv_replacement import replace_delimited

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_UNWRITABLE_SUFFIXES = (".xls", ".xlsb", ".ods", ".xltx", ".xltm", ".numbers", ".pdf", ".docx", ".html", ".xml")


def write_table(
    run: Context,
    path: Path,
    rows: list[Row],
    options: ReadOptions,
    *,
    append: bool = False,
    escape_formulas: bool = True,
    calculate: bool = True,
) -> None:
    suffix = _checked_suffix(path, options)
    exists = run.files.exists(path) and run.files.info(path).size > 0
    if suffix in JSON_SUFFIXES:
        names = columns_named(options.columns, rows)
        chosen = [{name: row.get(name) for name in names} for row in rows] if options.columns else rows
        _write_json(run, path, chosen, append=append and exists)
        return
    names, rows = flattened(rows, options.columns)
    if suffix in WORKBOOK_SUFFIXES and exists:
        from tipeline.tables.writing.existing_workbook import WorkbookFile

        workbook = WorkbookFile(run, path, replace(options, columns=()), calculate=calculate)
        (workbook.append if append else workbook.replace)(names, rows)
    elif suffix in WORKBOOK_SUFFIXES:
        write_new_workbook(run, path, options.sheet, names, rows, options.password)
    elif append and exists and (file := _delimited(run, path, options, names, escape_formulas)).table.positions:
        file.append(names, rows)
    elif exists and not append and not is_workbook(run, path):
        replace_delimited(run, path, names, rows, options, escape_formulas=escape_formulas)
    else:
        if not suffix:
            run.warn(f"{path.name} has no extension, so it is written as CSV. For Excel, end the name with .xlsx.")
        text = delimited_text(new_dialect(path, options, escape_formulas=escape_formulas), names, rows)
        run.files.write_bytes(path, encoded(path.name, text, options.encoding))


def update_row(
    run: Context, path: Path, key: Row, values: Row, options: ReadOptions, *, calculate: bool = True
) -> None:
    suffix = _checked_suffix(path, options)
    if suffix in JSON_SUFFIXES:
        raise DataError(f"A row of {path.name} cannot be changed in place.", fix="Read the table, and write it again.")
    if suffix in WORKBOOK_SUFFIXES:
        from tipeline.tables.writing.existing_workbook import WorkbookFile

        WorkbookFile(run, path, options, calculate=calculate).update(key, values)
    else:
        _delimited(run, path, options, [*key, *values], True).update(key, values)


def write_new_workbook(
    run: Context, path: Path, title: str, names: Sequence[str], rows: list[Row], password: str = ""
) -> None:
    from tipeline.tables.writing.new_workbook import FIRST_SHEET, write_new

    with run.files.writing(path) as real:
        write_new(run, real, title or FIRST_SHEET, names, rows)
        if path.suffix.lower() != ".xlsx":
            from tipeline.tables.xlsx.book import Book

            book = Book(path.name, real.read_bytes())
            book.prepare_for(path)
            real.write_bytes(book.to_bytes())
        if password:
            real.write_bytes(locked(real.read_bytes(), password))


def _checked_suffix(path: Path, options: ReadOptions) -> str:
    if path.suffix.lower() in _UNWRITABLE_SUFFIXES:
        raise DataError(
            f"A table cannot be written to a {path.suffix} file.", fix="End the name with .xlsx, .csv, .tsv or .json."
        )
    if options.password and path.suffix.lower() not in WORKBOOK_SUFFIXES:
        raise DataError(f"{path.name} cannot have a password.", fix="End the name with .xlsx, or leave Password empty.")
    return path.suffix.lower()


def _delimited(
    run: Context, path: Path, options: ReadOptions, names: Sequence[str], escape_formulas: bool
) -> DelimitedFile:
    if is_workbook(run, path):
        raise DataError(f"{path.name} is a workbook, despite its name.", fix="Rename it to end with .xlsx.")
    return DelimitedFile(run, path, replace(options, columns=()), names, escape_formulas=escape_formulas)


def _write_json(run: Context, path: Path, rows: list[Row], *, append: bool) -> None:
    old = run.files.read_text(path).rstrip() if append else ""
    if path.suffix.lower() == ".json":
        text = to_json([*to_table(from_json(old or "[]")), *rows], indent=2) + "\n"
    else:
        text = "".join(f"{line}\n" for line in (old, *map(to_json, rows)) if line)
    run.files.write_bytes(path, encoded(path.name, text, "utf-8"))
