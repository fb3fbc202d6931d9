"""A page's table as rows."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tipeline.actions._shared.named_rows import named_rows
from tipeline.connectors.html.page import Source, page_help, parsed, select
from tipeline.connectors.html.tables import cells_of, is_heading, placed_cells, prepare, rows_of, shown_text
from tipeline.sdk import Choice, Context, DataError, Effect, Question, Row, action, describe

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

MOST_CELLS = 5_000_000
MOST_COLUMNS = 1_000
_MOST_CHOICES = 12


@action(Effect.PURE, title="Read an HTML table", sentence="Read the table {selector} in {html}", result="rows",
        keywords="scrape rows json")  # fmt: skip
@page_help
def table_to_json(run: Context, html: Source, selector: str) -> list[Row]:
    """Gives a table's rows, with the text of each cell under its column's heading.

    A merged cell counts for every row and column that it covers. Tables with the same headings are read as one.

    Args:
        selector: A CSS selector for the table or for what holds it, such as table or #orders.
    """
    found = {table.mem_id: table for node in select(parsed(html), selector) for table in node.css("table")}
    outermost = [table for table in found.values() if not any(up.mem_id in found for up in _ancestors(table))]
    if not outermost:
        raise DataError(f"The page has no table at {describe(selector)}.", fix="Check the page and the selector.")
    alike: dict[tuple[str, ...], list[Row]] = {}
    parts: dict[tuple[str, ...], list[LexborNode]] = {}
    for table in outermost:
        if rows := _rows(table):
            alike.setdefault(tuple(rows[0]), []).extend(rows)
            parts.setdefault(tuple(rows[0]), []).append(table)
    if len(alike) < 2:
        return next(iter(alike.values()), [])
    offered = dict(enumerate(list(alike)[:_MOST_CHOICES], 1))
    choices = [
        Choice(str(n), f"Read table {n}", {"selector": ", ".join(map(_selector, parts[key]))})
        for n, key in offered.items()
    ]
    shown: list[Row] = [{"Table": n, "Headings": ", ".join(key), "Rows": len(alike[key])} for n, key in offered.items()]
    message = f"The page has {len(alike)} different tables at {describe(selector)}. Which one is to be read?"
    return alike[offered[int(run.ask(Question("table", message, choices, shown)))]]


def _ancestors(node: "LexborNode") -> Iterator["LexborNode"]:
    while node.parent and node.parent.tag not in ("html", "-document"):
        node = node.parent
        yield node


def _selector(table: "LexborNode") -> str:
    """One that picks only this table: the way to it from the nearest element with an id."""
    steps = []
    for node in (table, *_ancestors(table)):
        if re.fullmatch(r"[A-Za-z][\w-]*", node.id or ""):
            steps.append(f"#{node.id}")
            break
        place, earlier = 1, node.prev
        while earlier:
            place, earlier = place + (earlier.tag == node.tag), earlier.prev
        steps.append(f"{node.tag}:nth-of-type({place})")
    return " > ".join(reversed(steps))


def _rows(table: "LexborNode") -> list[Row]:
    prepare(table)
    rows = rows_of(table)
    shown = [(row, line) for row, line in zip(rows, _grid(rows), strict=True) if any(line)]
    while len(shown) > 1 and len(cells_of(shown[0][0])) == 1 < len(cells_of(shown[1][0])):
        del shown[0]  # A title above the headings.
    lines = [line for _, line in shown]
    height = next((index for index, (row, _) in enumerate(shown) if not is_heading(row)), 1) or 1
    width = max(map(len, lines[:height]), default=0)
    stacks = ([line[column] for line in lines[:height] if column < len(line)] for column in range(width))
    return named_rows([" ".join(dict.fromkeys(stack)) for stack in stacks], lines[height:])


def _grid(rows: list["LexborNode"]) -> list[list[str]]:
    """The texts by row and column, with merged cells written out."""
    grid: list[list[str]] = [[] for _ in rows]
    for node, top, left, below, beyond in placed_cells(rows):
        if beyond > MOST_COLUMNS or beyond * len(rows) > MOST_CELLS:
            raise DataError(f"A table is limited to {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells.")
        text = shown_text(node)
        for line in grid[top:below]:
            line += [""] * (beyond - len(line))
            line[left:beyond] = [text] * (beyond - left)
    return grid
