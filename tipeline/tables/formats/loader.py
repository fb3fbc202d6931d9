"""From a file of any format to a grid. Each format's reader is imported when a file needs it."""

import re
from dataclasses import replace
from pathlib import Path

from tipeline.sdk import Context, DataError
from tipeline.sdk.text import region_of
from tipeline.tables.common import limits
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.formats.alphabets import with_chosen_letters
from tipeline.tables.formats.delimited import check_size, parse_delimited
from tipeline.tables.formats.json_lists import parse_json
from tipeline.tables.formats.markup import as_declared, markup_of, pages_of
from tipeline.tables.formats.passwords import COMPOUND_FILE

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", COMPOUND_FILE)
_BARE_XLS = re.compile(rb"\x09[\x00\x02\x04\x08][\x04-\x10]\x00..\x10\x00", re.DOTALL)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')


def load_grid(run: Context, path: Path, options: ReadOptions) -> Grid:
    grid = _load(run, path, options)
    grid.region = _region(run, options)
    return grid


def _load(run: Context, path: Path, options: ReadOptions) -> Grid:
    """The content decides the format, since an "Excel export" is often text or a web page."""
    if is_workbook(run, path):
        from tipeline.tables.formats.sheets import read_sheet

        grid = read_sheet(run, path.name, run.files.read_bytes(path), options)
        grid.drop_padding()
        return grid
    beginning = _beginning(run, path)
    if beginning.startswith(b"%PDF-"):
        from tipeline.tables.formats.pdf import read_pdf_table

        return read_pdf_table(run, path, options)
    try:
        if _BARE_XLS.match(beginning):
            from tipeline.tables.formats.bare_xls import read_bare_sheet

            return read_bare_sheet(path.name, run.files.read_bytes(path), options.encoding, _region(run, options))
        return _read_text(run, path, options)
    except UnicodeError as error:
        raise DataError(
            f"{path.name} is not in the encoding that it names.", cause=str(error), fix="Name the file's encoding."
        ) from error


def is_workbook(run: Context, path: Path) -> bool:
    return _beginning(run, path).startswith(_WORKBOOK_SIGNATURES)


def check_text_size(run: Context, path: Path, delimiter: str) -> None:
    """Refuses too large a table by its bytes, since decoding them would take far longer."""
    beginning = _beginning(run, path).decode("latin-1").removeprefix("ï»¿")
    if run.files.info(path).size <= limits.MAX_CELLS:
        return
    content = run.files.read_bytes(path)
    if _is_json(path, beginning):
        limits.check_values(path.name, content.count(b'":') or content.count(b","))
    elif markup_of(beginning):
        limits.check_markup(path.name, len(content))
    else:
        check_size(path.name, content, delimiter)


def _read_text(run: Context, path: Path, options: ReadOptions) -> Grid:
    check_text_size(run, path, options.delimiter)
    decoded = run.files.read_decoded(path, options.encoding or None, options.locale)
    if decoded.rivals and not markup_of(decoded.text):
        decoded = with_chosen_letters(run, path, decoded, options.answers)
    if _is_json(path, decoded.text):
        return parse_json(run, path.name, decoded.text, options.sheet)
    markup = markup_of(decoded.text)
    if markup is None:
        return parse_delimited(path.name, decoded.text, options.delimiter)
    if markup == "xml":
        raise _no_table(path)
    content = run.files.read_bytes(path)
    text = decoded.text if options.encoding else as_declared(content, decoded)
    if markup == "workbook":
        return _read_xml(run, path.name, text, options)
    from tipeline.tables.formats.web_pages import read_web_table

    pages = pages_of(content, _region(run, options)) if markup == "archive" else [text]
    return read_web_table(run, path.name, pages, options)


def _read_xml(run: Context, name: str, text: str, options: ReadOptions) -> Grid:
    from tipeline.tables.formats.sheets import complete, read_sheet
    from tipeline.tables.formats.xml_2003 import read_xml_sheet
    from tipeline.tables.xlsx.calculation import as_xlsx, can_calculate

    grid, findings, title = read_xml_sheet(run, name, text, options)
    if findings.uncalculated and can_calculate():
        content = ('<?xml version="1.0"?>' + re.sub(r"^[^<]*(<\?xml\s[^>]*>)?", "", text)).encode()
        return read_sheet(run, name, as_xlsx(run, "book.xml", content), replace(options, sheet=title))
    return complete(grid, findings)


def _beginning(run: Context, path: Path) -> bytes:
    limits.check_bytes(path.name, run.files.info(path).size)
    with run.files.readable(path).open("rb") as file:
        return file.read(20_000)


def _is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in JSON_SUFFIXES or _JSON.match(text) is not None


def _region(run: Context, options: ReadOptions) -> str:
    return region_of(options.locale) or run.files.region


def _no_table(path: Path) -> DataError:
    return DataError(f"{path.name} is not a table file.", fix="Give a CSV, Excel, OpenDocument, PDF or JSON file.")
