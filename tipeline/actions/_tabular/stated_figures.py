"""Typed figures about a table that stand in a label or outside its columns: Total (2 items), a summary beside it."""

import re
from collections.abc import Container, Iterator
from decimal import Decimal

from tipeline.actions._tabular.dates import month_numbers
from tipeline.actions._tabular.figures import Figures, rounds_to
from tipeline.actions._tabular.grid import Grid, is_blank
from tipeline.actions._tabular.names import match_key
from tipeline.actions._tabular.reading import FoundTable
from tipeline.actions._tabular.typed_total import Cell, TypedTotal
from tipeline.actions._tabular.words import label_of, subject_of

_COUNT = re.compile(r"(?<![\w.,/-])(\d+)(?:\)| +([^\W\d]+))")
_ROWS_LOOKED_AT = 60


def stated_totals(table: FoundTable, whole: Grid, figures: Figures, formulas: Container[Cell]) -> list[TypedTotal]:
    if not table.layout.body:
        return []
    found = [*_counts_in_labels(table, figures), *_beside(table, whole, figures, formulas)]
    return [total for total in found if total.cell not in formulas]


def _counts_in_labels(table: FoundTable, figures: Figures) -> Iterator[TypedTotal]:
    """Of all rows, of those in its group, or of their quantities. “Total 2 March” and “(week 2)” have none."""
    layout = table.layout
    quantities = [at for name, at in table.positions.items() if subject_of(name) == "count"]
    for previous, row in zip([-1, *layout.totals], layout.totals, strict=False):
        for column, cell in enumerate(table.grid.rows[row]):
            found = _COUNT.search(cell) if type(cell) is str and re.search(r"[^\W\d]{3}", cell) else None
            if not found or (found[2].casefold() in month_numbers("") if found[2] else f"({found[0]}" not in cell):
                continue
            number, around = Decimal(found[1]), (cell[: found.start()], cell[found.end(1) :])
            groups = [[at for at in layout.body if start < at < row] for start in (-1, previous)]
            for source, rows in ((source, rows) for source in (column, *quantities) for rows in groups):
                parts = {at: figures.at(at, source) for at in rows}
                if number == (len(rows) if source == column else sum(filter(None, parts.values()))):
                    yield TypedTotal(
                        (row, column), source, number, "count" if source == column else "sum", parts, row, around=around
                    )
                    break


def _beside(table: FoundTable, whole: Grid, figures: Figures, formulas: Container[Cell]) -> Iterator[TypedTotal]:
    """Those whose label and value both fit: a total, a count, an average, or the total for one value of a column."""
    body, values = table.layout.body, dict(zip(table.positions.values(), table.values, strict=True))
    cells = [
        (cell, label) for cell, label in _labelled_cells(table, whole) if cell not in formulas and figures.at(*cell)
    ]
    if not cells:
        return
    numeric = [at for at in values if any(figures.at(row, at) for row in body[:_ROWS_LOOKED_AT])]
    columns = {at: {row: figures.at(row, at) for row in body} for at in numeric}
    keys = {at: list(map(match_key, values[at])) for at in values if at not in columns}

    def explained(cell: Cell, label: str, value: Decimal) -> Iterator[TypedTotal]:
        meaning, key = getattr(label_of(label), "meaning", None), match_key(label)
        for at, parts in columns.items():
            numbers = [part for part in parts.values() if part is not None]
            if meaning and rounds_to(sum(numbers, Decimal(0)), value):
                yield TypedTotal(cell, at, value, "sum", parts, cell[0])
            if meaning == "statistic" and rounds_to(sum(numbers, Decimal(0)) / len(numbers), value):
                yield TypedTotal(cell, at, value, "average", parts, cell[0])
            for named in (named for named in keys if key in keys[named]):
                own = {row: parts[row] if other == key else None for row, other in zip(body, keys[named], strict=True)}
                if rounds_to(sum(filter(None, own.values()), Decimal(0)), value):
                    yield TypedTotal(cell, at, value, "sum", own, cell[0], only=(named, key))
        if value == len(body) and (meaning or subject_of(label) in ("count", "code")):
            yield TypedTotal(cell, min(values), value, "count", dict.fromkeys(body), cell[0])

    for cell, label in cells:
        yield from list(explained(cell, label, figures.at(*cell) or Decimal(0)))[:1]


def _labelled_cells(table: FoundTable, whole: Grid) -> Iterator[tuple[Cell, str]]:
    """The label stands to the left or above."""
    own, layout = range(min(table.positions.values()), max(table.positions.values()) + 1), table.layout
    end = layout.body[-1] + 1 if layout.totals else len(whole.rows)  # What is further down may move.
    for at, row in enumerate(whole.rows[: min(end, _ROWS_LOOKED_AT)]):
        for column in (column for column, cell in enumerate(row) if column not in own and not is_blank(cell)):
            left = row[column - 1 : column] if column - 1 not in own else []
            above = whole.rows[at - 1][column : column + 1] if at else []
            if label := next((cell for cell in (*left, *above) if type(cell) is str and cell.strip()), ""):
                yield (at, column), label
