"""Rows that a reader may take for data, but above which new rows belong."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from tipeline.sdk import Value
from tipeline.tables.common.grid import is_blank
from tipeline.tables.common.words import label_of
from tipeline.tables.editing.footer_lines import FooterLine
from tipeline.tables.reading.reader import FoundTable

_MOST_FOOTER_ROWS = 6


def with_all_totals(table: FoundTable) -> FoundTable:
    return _with_footer(_with_lone_total(table))


def says_total(row: Sequence[Value]) -> bool:
    labels = (label_of(cell) for cell in row if type(cell) is str)
    return any(label is not None and label.meaning == "total" for label in labels)


def _with_lone_total(table: FoundTable) -> FoundTable:
    """A form without rows has "Total 0" under its headings, which has no rows to be told apart from."""
    body = table.layout.body
    if len(body) != 1 or not says_total(table.grid.rows[body[0]]):
        return table
    if any(type(cells[0]) in (int, float) and cells[0] for cells in table.values):
        return table
    return replace(table, layout=replace(table.layout, body=[], totals=body), values=[[] for _ in table.values])


def _with_footer(table: FoundTable) -> FoundTable:
    """A discount and a tax between a subtotal and the total are no second group of rows."""
    layout, rows = table.layout, table.grid.rows
    first = next((row for row in layout.totals if layout.body and row > layout.body[0]), len(rows))
    body = [row for row in layout.body if row < first]
    lines = [FooterLine(Decimal(0), rows[row]) for row in layout.body[len(body) :][: _MOST_FOOTER_ROWS + 1]]
    if len(lines) > _MOST_FOOTER_ROWS or not any(line.rates or line.is_tax for line in lines):
        return table
    fewest = min(_filled(rows[row]) for row in body)
    if not all(_filled(line.cells) < fewest or (line.is_tax and _filled(line.cells) == 2) for line in lines):
        return table
    layout = replace(layout, body=body, totals=sorted({*layout.totals, *layout.body[len(body) :]}))
    return replace(table, layout=layout, values=[values[: len(body)] for values in table.values])


def _filled(cells: Sequence[Value]) -> int:
    return sum(not is_blank(cell) for cell in cells)
