"""The cells of an HTML table, where a browser puts them and with the text that it shows."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_ON_OWN_LINE = "br, p, div, li, h1, h2, h3, h4, h5, h6, td td, td th"
_UNSEEN = ":is(td, th) :is([hidden], [style*='display:none' i], [style*='display: none' i]):not(tr, td, th)"
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_BREAK = "\u2028"


class Placed(NamedTuple):
    """A cell, with the first row and column that it covers and the first that it does not."""

    node: "LexborNode"
    top: int
    left: int
    below: int
    beyond: int


def prepare(root: "LexborNode") -> None:
    """Removes hidden content and marks line breaks. Call this once on the tables' container, before `shown_text`."""
    root.strip_tags(["script", "style"])
    for unseen in reversed(root.css(_UNSEEN)):
        unseen.decompose()
    for raised in reversed(root.css(":is(td, th) sup")):  # Or 36 with the footnote 1 would be 361.
        raised.replace_with(raised.text().translate(RAISED))
    for struck in reversed(root.css(":is(td, th) :is(s, del, strike)")):
        cell = struck
        while cell.tag not in ("td", "th") and cell.parent:
            cell = cell.parent
        if struck.text().strip() != cell.text().strip():  # The old figure stands beside its correction.
            struck.decompose()
    for block in root.css(_ON_OWN_LINE):
        block.insert_before(_BREAK)
        block.insert_after(_BREAK)


def rows_of(table: "LexborNode") -> list["LexborNode"]:
    # Older pages write the footer before the body.
    sections = sorted(table.iter(), key=lambda section: {"thead": 0, "tfoot": 2}.get(section.tag or "", 1))
    return [row for section in sections for row in section.iter() if row.tag == "tr"]


def cells_of(row: "LexborNode") -> list["LexborNode"]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]


def is_heading(row: "LexborNode") -> bool:
    return bool(row.parent and row.parent.tag == "thead") or all(cell.tag == "th" for cell in cells_of(row))


def placed_cells(rows: Sequence["LexborNode"]) -> Iterator[Placed]:
    """Yields each cell with its position, row by row, so that the caller can stop at a limit."""
    sections = [row.parent.mem_id if row.parent else None for row in rows]  # Nodes themselves compare by their HTML.
    ends = {section: number + 1 for number, section in enumerate(sections)}
    reaching: dict[int, Placed] = {}
    for top, row in enumerate(rows):
        reaching = {left: cell for left, cell in reaching.items() if cell.below > top}
        left, end = 0, ends[sections[top]]
        for node in cells_of(row):
            while left in reaching:
                left = reaching[left].beyond
            attributes = node.attributes
            down, across = _span(attributes.get("rowspan")), _span(attributes.get("colspan"))
            cell = Placed(node, top, left, min(top + down, end) if down else end, left + (across or 1))
            yield cell
            if cell.below > top + 1:
                reaching[left] = cell
            left = cell.beyond


def shown_text(cell: "LexborNode") -> str:
    """Returns a cell's text. Only tags break a line; line breaks in the HTML source become spaces."""
    lines = (" ".join(line.split()) for line in cell.text().split(_BREAK))
    return "\n".join(filter(None, lines))


def _span(given: str | None) -> int:
    digits = given and re.match(r"\s*([0-9]{1,6})", given)
    return int(digits[1]) if digits else 1
