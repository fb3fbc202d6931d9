"""A page's table as rows."""

import re
from typing import TYPE_CHECKING

from tipeline.actions._grids import named_rows
from tipeline.actions.html.page import Source, page_help, parsed, select
from tipeline.sdk import Context, DataError, Effect, Row, action, describe

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

MOST_CELLS = 5_000_000
MOST_COLUMNS = 1_000

_ON_OWN_LINE = "br, p, div, li, h1, h2, h3, h4, h5, h6, td td, td th"
_BREAK = "\u2028"


@action(Effect.PURE, title="Read an HTML table", sentence="Read the table {selector} in {html}", result="rows",
        keywords="scrape rows json")  # fmt: skip
@page_help
def table_to_json(run: Context, html: Source, selector: str) -> list[Row]:
    """Gives a table's rows, with the text of each cell under its column's heading.

    A merged cell counts for every row and column that it covers.

    Args:
        selector: A CSS selector for the table or for what holds it, such as table or #orders.
    """
    table = next((found for node in select(parsed(html), selector) if (found := node.css_first("table"))), None)
    if table is None:
        raise DataError(f"The page has no table at {describe(selector)}.", fix="Check the page and the selector.")
    table.strip_tags(["script", "style"])
    for block in table.css(_ON_OWN_LINE):
        block.insert_before(_BREAK)
        block.insert_after(_BREAK)
    # Older pages write the footer before the body.
    sections = sorted(table.iter(), key=lambda section: {"thead": 0, "tfoot": 2}.get(section.tag or "", 1))
    rows = [row for section in sections for row in section.iter() if row.tag == "tr"]
    shown = [(row, line) for row, line in zip(rows, _grid(rows), strict=True) if any(line)]
    while len(shown) > 1 and len(_cells(shown[0][0])) == 1 < len(_cells(shown[1][0])):
        run.warn(f"The title {describe(shown.pop(0)[1][0])} above the headings was left out.")
    lines = [line for _, line in shown]
    height = next((index for index, (row, _) in enumerate(shown) if not _is_heading(row)), 1) or 1
    width = max(map(len, lines[:height]), default=0)
    stacks = ([line[column] for line in lines[:height] if column < len(line)] for column in range(width))
    return named_rows([" ".join(dict.fromkeys(stack)) for stack in stacks], lines[height:])


def _cells(row: "LexborNode") -> list["LexborNode"]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]


def _section(row: "LexborNode") -> int | None:
    return row.parent.mem_id if row.parent else None  # Nodes themselves compare by their HTML.


def _is_heading(row: "LexborNode") -> bool:
    return bool(row.parent and row.parent.tag == "thead") or all(cell.tag == "th" for cell in _cells(row))


def _grid(rows: list["LexborNode"]) -> list[list[str]]:
    """The texts by row and column, with merged cells written out."""
    grid: list[list[str]] = []
    reaching: dict[int, tuple[str, int]] = {}  # For each column, its text and the first row that it does not cover.
    width = 0
    for number, row in enumerate(rows):
        if number and _section(row) != _section(rows[number - 1]):  # No cell reaches beyond its section.
            reaching.clear()
        reaching = {column: cell for column, cell in reaching.items() if cell[1] > number}
        column = 0
        for cell in _cells(row):
            while column in reaching:
                column += 1
            end = column + (_span(cell, "colspan") or 1)
            width = max(width, end)
            if width > MOST_COLUMNS or width * len(rows) > MOST_CELLS:
                raise DataError(f"A table is limited to {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells.")
            height = _span(cell, "rowspan") or len(rows)  # 0 means all that follow.
            reaching |= dict.fromkeys(range(column, end), (_shown_text(cell), number + height))
        grid.append([reaching.get(column, ("", 0))[0] for column in range(max(reaching, default=-1) + 1)])
    return grid


def _span(cell: "LexborNode", name: str) -> int:
    given = cell.attributes.get(name)
    digits = given and re.match(r"\s*([0-9]{1,6})", given)
    return int(digits[1]) if digits else 1


def _shown_text(cell: "LexborNode") -> str:
    """As a browser lays it out: only the markup breaks a line."""
    lines = (" ".join(line.split()) for line in cell.text().split(_BREAK))
    return "\n".join(filter(None, lines))
