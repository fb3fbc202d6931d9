"""Tables in JSON and in web pages."""

import json
import math
import re

from tipeline.actions._tabular import limits
from tipeline.actions._tabular.addresses import Area
from tipeline.actions._tabular.grid import Grid, listed
from tipeline.actions._tabular.names import columns_of
from tipeline.sdk import Context, DataError, Row, Value

_SPACE = re.compile(r"\s*")


def parse_json(run: Context, name: str, text: str, key: str = "") -> Grid:
    """A list of objects or of lists, an object that holds such a list under `key`, or one object on each line."""
    documents = _documents(run, name, text)
    items = documents[0] if len(documents) == 1 else documents
    if isinstance(items, dict):
        items = _list_within(run, name, items, key)
    if isinstance(items, list) and items and all(isinstance(item, list) for item in items):
        return Grid(name, [[_cell(value) for value in item] for item in items])
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise DataError(f"{name} does not hold a table.", fix='Give a list of objects: [{"name": "Ann"}, …].')
    names = columns_of(items)
    limits.check_cells(name, len(items), len(names))
    rows = [[_cell(item.get(column)) for column in names] for item in items]
    return Grid(name, [list(names), *rows], "item", range(len(items) + 1))


def _documents(run: Context, name: str, text: str) -> list[Value]:
    repeated: set[str] = set()

    def to_object(pairs: list[tuple[str, Value]]) -> Row:
        row = dict(pairs)
        if len(row) < len(pairs):
            repeated.update(key for key, value in pairs if value != row[key])
        return row

    decoder = json.JSONDecoder(object_pairs_hook=to_object, parse_constant=str, parse_float=_finite, strict=False)
    documents, text, position = [], text.rstrip(), 0
    try:
        while position < len(text):
            space = _SPACE.match(text, position)
            document, position = decoder.raw_decode(text, space.end() if space else position)
            documents.append(document)
    except json.JSONDecodeError as error:
        found = text[error.pos : error.pos + 20].partition("\n")[0]
        raise DataError(
            f"{name} is not valid JSON: line {error.lineno} " + (f"has “{found}”." if found else "ends too early."),
            cause=str(error),
            fix="Correct that place. JSON allows no comments, no text around it, and no comma before ] or }.",
        ) from error
    except (ValueError, RecursionError) as error:
        raise DataError(f"{name} is nested too deeply, or has too long a number, to be read as JSON.") from error
    if repeated:
        run.warn(f"An object in {name} has {listed(sorted(repeated))} more than once. The last value is used.")
    return documents


def _finite(text: str) -> float | str:
    return number if math.isfinite(number := float(text)) else text


def _list_within(run: Context, name: str, document: Row, key: str) -> Value:
    tables = [k for k, value in document.items() if isinstance(value, list) and all(type(v) is dict for v in value)]
    if not tables and not key:
        return [document]
    if key not in tables and (key or len(tables) > 1):
        raise DataError(f"The tables in {name} are: {listed(tables) or 'none'}.", fix="Name one of them as the Sheet.")
    if not key and len(document) > 1:
        run.warn(f"The rows of {name} are those under “{tables[0]}”. What is beside them is left out.")
    return document[key or tables[0]]


def _cell(value: Value) -> Value:
    return "" if value is None else value


def parse_html(run: Context, name: str, text: str) -> Grid:
    """What many web applications hand out as an .xls file."""
    from lxml import html

    page = html.document_fromstring(text.encode(), html.HTMLParser(encoding="utf-8", huge_tree=True))
    tables = [table for table in page.iter("table") if table.find(".//table") is None]
    if not tables:
        raise DataError(f"{name} is a web page without a table.", fix="Check that the download worked.")
    if len(tables) > 1:
        run.warn(f"{name} has {len(tables)} tables. Only the longest is read.")
    for line_break in page.iter("br"):
        line_break.tail = "\n" + (line_break.tail or "")
    grid = Grid(name, [])
    spanning: list[Area] = []
    longest = max(tables, key=lambda table: len(table.findall(".//tr")))
    for top, row in enumerate(longest.iter("tr")):
        cells: list[Value] = []
        spanning = [area for area in spanning if area.bottom >= top]
        for cell in row.iterchildren("td", "th"):
            while any(area.holds(top, len(cells)) for area in spanning):
                cells.append("")
            down, across = (_span(cell.get(direction, "")) for direction in ("rowspan", "colspan"))
            if down * across > 1:
                spanning.append(Area(top, len(cells), top + down - 1, len(cells) + across - 1))
                grid.merged.append(spanning[-1])
            cells += [str(cell.text_content())] + [""] * (across - 1)
            limits.check_cells(name, top + 1, len(cells))
        grid.rows.append(cells + [""] * (max((area.right + 1 for area in spanning), default=0) - len(cells)))
    return grid


def _span(text: str) -> int:
    return int(text) if re.fullmatch("[1-9][0-9]{0,2}", text) else 1
