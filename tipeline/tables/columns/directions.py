"""Which way amounts without signs go, as a running balance or a total shows it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, permutations
from typing import Literal, NamedTuple

from tipeline.sdk import Value, number_parser
from tipeline.sdk.number_parser import Mark
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.profile import cell_at
from tipeline.tables.common.words import subject_of
from tipeline.tables.totals.sums_by_key import signs_that_give

SAMPLE_ROWS = 200
_MOST_COLUMNS = 12
_MOST_MARKS = 20
_HALF_CENT = 0.005

Columns = Mapping[str, list[Value]]


class Directions(NamedTuple):
    amounts: str
    sides: list[int]
    """For each row: 1 for a credit, -1 for a debit, 0 if it has no mark."""
    teller: str
    """The column that tells."""
    marks: list[Value] | None
    """Its cells, unless it is the balance."""
    source: Literal["words", "credit notes", "balance", "total"] = "words"
    follows: bool = False
    """These are quantities, which go the same way as the amounts of their rows."""


def is_number(value: Value) -> bool:
    return type(value) in (int, float)


def stated_figures(grid: Grid, totals: Sequence[int], places: Mapping[str, int], mark: Mark) -> dict[str, list[float]]:
    """For each column, those of the totals and balances."""

    def figure(cell: Value) -> Value:
        return number_parser.parse(cell.strip(), mark) if type(cell) is str else cell

    rows = [grid.rows[at] for at in totals]
    return {name: [*filter(is_number, (figure(cell_at(row, at)) for row in rows))] for name, at in places.items()}


def by_balance(columns: Columns, stated: Mapping[str, list[float]]) -> Iterator[Directions]:
    numbers = [name for name, cells in columns.items() if any(map(is_number, cells[:5]))][-_MOST_COLUMNS:]
    for amounts, balance in permutations(numbers, 2):
        for order in (1, -1):
            values, figures = columns[amounts], columns[balance]
            if not _steps(values[:SAMPLE_ROWS][::order], figures[:SAMPLE_ROWS][::order]):
                continue
            if not (later := _steps(values[::order], figures[::order])):
                continue
            oldest, start = values[::order][0], figures[::order][0]
            first = next(filter(None, (_side(oldest, before, start) for before in [*stated[balance], 0])), 0)
            sides = [first, *later][::order]
            marked = next(_marking(amounts, sides, columns), None)
            yield marked or Directions(amounts, sides, balance, None, "balance")


def by_total(columns: Columns, stated: Mapping[str, list[float]]) -> Iterator[Directions]:
    """Where the last total, or the step from the opening to the closing balance, agrees only with signs."""
    for amounts, figures in stated.items():
        values = columns[amounts]
        if not figures or subject_of(amounts) in ("code", "date") or not any(map(is_number, values[:5])):
            continue
        whole, nets = sum(filter(is_number, values)), [figures[-1], figures[-1] - figures[0]]
        if any(abs(whole - abs(figure)) < max(1, whole / 1000) for figure in [*figures, *nets, sum(figures)]):
            continue
        for name, marks in _with_few_marks(columns, amounts):
            sums = defaultdict[Value, float](float)
            for mark, value in zip(marks, values, strict=True):
                sums[mark] += value if is_number(value) else 0
            if signs := next(filter(None, (signs_that_give(sums, net) for net in nets if net)), None):
                yield Directions(amounts, [signs[mark] for mark in marks], name, marks, "total")


def _steps(values: Sequence[Value], figures: Sequence[Value]) -> list[int]:
    """From the second row on, which way each amount moves the balance. Nothing unless all do, and not all one way."""
    sides = []
    for value, before, after in zip(islice(values, 1, None), figures, islice(figures, 1, None), strict=False):
        if not (side := _side(value, before, after)):
            return []
        sides.append(side)
    digits = {f"{value:g}" for value in values[1:SAMPLE_ROWS]}
    return sides if len(set(sides)) > 1 and (len(digits) > 3 or sum(map(len, digits)) > 3) else []


def _side(value: Value, before: Value, after: Value) -> int:
    if not all(map(is_number, (value, before, after))) or abs(abs(after - before) - value) > _HALF_CENT:
        return 0
    return 1 if after >= before else -1


def _marking(amounts: str, sides: list[int], columns: Columns) -> Iterator[Directions]:
    """The columns in which each text always goes with the same side, those with the fewest texts first."""
    for name, marks in sorted(_with_few_marks(columns, amounts), key=lambda column: len(set(column[1]))):
        pairs = {
            (mark, side) for mark, side, value in zip(marks, sides, columns[amounts], strict=True) if side and value
        }
        if len(by_mark := dict(pairs)) == len(pairs) and by_mark.keys() == set(marks):
            yield Directions(amounts, [by_mark[mark] for mark in marks], name, marks, "balance")


def _with_few_marks(columns: Columns, amounts: str) -> Iterator[tuple[str, list[Value]]]:
    for name, cells in columns.items():
        are_plain = all(cell is None or type(cell) in (str, int, bool) for cell in cells)
        if name != amounts and are_plain and 1 < len(set(cells)) <= min(_MOST_MARKS, len(cells) - 1):
            yield name, cells
