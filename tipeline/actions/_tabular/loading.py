"""From a file of any format to a grid."""

import re
from pathlib import Path

from tipeline.actions._tabular import limits
from tipeline.actions._tabular.delimited import parse_delimited
from tipeline.actions._tabular.documents import parse_html, parse_json
from tipeline.actions._tabular.grid import Grid
from tipeline.actions._tabular.options import Options
from tipeline.sdk import Context, DataError

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_WEB_PAGE = re.compile(r"\s*<(!doctype html|html|head|body|meta|style|table|div)\b", re.IGNORECASE)


def load_grid(run: Context, path: Path, options: Options) -> Grid:
    """The content decides the format, since an "Excel export" is often text or a web page."""
    if is_workbook(run, path):
        from tipeline.actions._tabular.sheets import read_sheet

        return read_sheet(run, path.name, run.files.read_bytes(path), options.sheet)
    text = run.files.read_decoded(path, options.encoding or None, options.locale).text
    if path.suffix.lower() in JSON_SUFFIXES or re.match(r'\s*(\[\s*)?\{\s*"', text):
        return parse_json(run, path.name, text, options.sheet)
    if "urn:schemas-microsoft-com:office:spreadsheet" in text[:2000] and text.startswith("<?xml"):
        from tipeline.actions._tabular.sheets import read_sheet
        from tipeline.actions._tabular.xlsx.calculation import as_xlsx

        return read_sheet(run, path.name, as_xlsx(run, path.name, run.files.read_bytes(path)), options.sheet)
    if _WEB_PAGE.match(text):
        return parse_html(run, path.name, text)
    if text.startswith(("%PDF-", "<?xml")):
        raise DataError(f"{path.name} is not a table file.", fix="Give a CSV, Excel, OpenDocument or JSON file.")
    return parse_delimited(path.name, text, options.delimiter)


def is_workbook(run: Context, path: Path) -> bool:
    limits.check_bytes(path.name, run.files.info(path).size)
    with run.files.readable(path).open("rb") as file:
        return file.read(4) in _WORKBOOK_SIGNATURES
