"""Typed figures about a table that stand in a label or outside its columns: Total (2 items), a summary beside it."""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import islice

from tipeline.sdk import DataError
from tipeline.tables.common.addresses import address
from tipeline.tables.common.dates import month_numbers
from tipeline.tables.common.grid import ANOTHER_TABLE, Grid
from tipeline.tables.common.names import match_key
from tipeline.tables.common.profile import filled
from tipeline.tables.common.words import label_of, subject_of
from tipeline.tables.editing.exact_numbers import CellFigures, rounds_to
from tipeline.tables.editing.typed_total import Cell, TypedTotal
from tipeline.tables.reading.reader import FoundTable

_COUNT = re.compile(r"(?<![\w.,/-])(\d+)(?:\)| +([^\W\d]+))")
_FIGURE = re.compile(r"(?<![\w.,/-])(?P<minus>[-−]?)(?P<currency>[£$€]?)(?P<digits>\d+(?:[.,]\d+)*)(?![\w/%-]|[.,:]\d)")
_ROWS_LOOKED_AT = 60


def stated_totals(table: FoundTable, whole: Grid, figures: CellFigures, formulas: Container[Cell]) -> list[TypedTotal]:
    if not table.layout.body:
        return []
    found = [*_counts_in_labels(table, figures), *_around(table, whole, figures, formulas)]
    by_cell: dict[Cell, TypedTotal] = {}
    for total in found:
        first = by_cell.setdefault(total.cell, total)
        if first.around != total.around:
            raise DataError(
                f"{address(*total.cell)} of {whole.name} states several figures about the rows, which would get stale.",
                fix="Give each figure a cell of its own, or remove them.",
            )
    return [total for total in by_cell.values() if total.cell not in formulas]


def _counts_in_labels(table: FoundTable, figures: CellFigures) -> Iterator[TypedTotal]:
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


def _around(table: FoundTable, whole: Grid, figures: CellFigures, formulas: Container[Cell]) -> Iterator[TypedTotal]:
    """Those whose value is a total, a count, an average, or the total for one value of a column."""
    body, values = table.layout.body, dict(zip(table.positions.values(), table.values, strict=True))
    stated = [each for each in _stated(table, whole, figures) if each.cell not in formulas]
    if not stated:
        return
    numeric = [at for at in values if any(figures.at(row, at) for row in body[:_ROWS_LOOKED_AT])]
    columns = {at: {row: figures.at(row, at) for row in body} for at in numeric}
    numbers = {at: [part for part in parts.values() if part is not None] for at, parts in columns.items()}
    sums = {at: sum(numbers[at], Decimal(0)) for at in columns}
    keys = {at: list(map(match_key, values[at])) for at in values if at not in columns}
    places = {each.value: each.place for each in reversed(stated)}

    def explained(total: TypedTotal) -> Iterator[TypedTotal]:
        label, value = total.label, total.value
        meaning, key = getattr(label_of(label), "meaning", None), match_key(label)
        is_beside = not min(values) <= total.column <= max(values)
        sure = replace(total, label="")
        for at, parts in columns.items():
            if (meaning or len(numbers[at]) > 1) and rounds_to(sums[at], value):
                is_sure = meaning == "total" or (meaning and is_beside)
                yield replace(sure if is_sure else total, column=at, rule="sum", figures=parts)
            if sums[at] and places.get(value + sums[at], total.place) < total.place:
                taken = {row: part and -part for row, part in parts.items()}  # What is left of a budget.
                yield replace(total, column=at, rule="sum", figures=taken, signs={at: -1})
            if meaning == "statistic" and rounds_to(sums[at] / len(numbers[at]), value):
                yield replace(sure, column=at, rule="average", figures=parts)
            for named in (named for named in keys if key in keys[named]):
                own = {row: parts[row] if other == key else None for row, other in zip(body, keys[named], strict=True)}
                if rounds_to(sum(filter(None, own.values()), Decimal(0)), value):
                    yield replace(sure if is_beside else total, column=at, rule="sum", figures=own, only=(named, key))
        is_sure = meaning or subject_of(label) == "count" or (is_beside and subject_of(label) == "code")
        may_count = value > 1 and subject_of(label) != "date" and table.grid.left_out.get(total.place) != ANOTHER_TABLE
        if total.around and total.around[0].rstrip()[-1:].isalpha():  # Such as "Flat 3", or "March has 3 entries".
            is_sure, may_count = False, may_count and total.around[1].lstrip()[:1].isalpha()
        if value == len(body) and (is_sure or may_count):
            yield replace(sure if is_sure else total, column=min(values), rule="count", figures=dict.fromkeys(body))

    for total in stated:
        yield from islice(explained(total), 1)


def _stated(table: FoundTable, whole: Grid, figures: CellFigures) -> Iterator[TypedTotal]:
    """The figures above, beside and under the table. The label stands to the left, above, or in the same cell."""
    own, layout = range(min(table.positions.values()), max(table.positions.values()) + 1), table.layout
    header, last, totals = layout.header or 0, layout.body[-1], set(layout.totals)
    top = range(min(last + 1, _ROWS_LOOKED_AT))
    for at in (*top, *range(last + 1, min(len(whole.rows), last + _ROWS_LOOKED_AT))):
        row = whole.rows[at]
        for column in filled(row):
            is_own, cell = column in own, row[column]
            if (is_own and header <= at <= last) or (not is_own and at > last and totals):  # The latter may move.
                continue
            if value := figures.at(at, column):
                left = [row[place] for place in reversed(range(column)) if (place in own) == is_own]
                above = whole.rows[at - 1][column : column + 1] if at else []
                label = next((c for c in (*left[: None if is_own else 1], *above) if type(c) is str and c.strip()), "")
                if label and not (is_own and at in totals):
                    yield TypedTotal((at, column), column, value, None, {}, at, label=label.strip())
            elif type(cell) is str and (label := " ".join(re.findall(r"[^\W\d]+", cell))):
                for found in _FIGURE.finditer(cell):
                    before, after = cell[: found.start()], cell[found.end() :]
                    is_day = "".join(after.casefold().split()[:1]) in month_numbers("")
                    if not is_day and (value := figures.number(found["digits"])):
                        total = TypedTotal(
                            (at, column), column, -value if found["minus"] else value, None, {}, at, label=label
                        )
                        yield replace(
                            total, around=(before, after), spelled=found["digits"], currency=found["currency"]
                        )
