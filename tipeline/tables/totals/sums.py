"""Whether a row's figures are the sums of the rows before it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import time, timedelta
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from tipeline.sdk import Value, number_parser
from tipeline.tables.common.prices import as_amount
from tipeline.tables.common.profile import DURATION, Cells

_SCALE = 10_000
"""Figures are whole ten-thousandths, so that sums are exact."""
CENT = _SCALE // 100
_LONGEST_UNMARKED_GROUP = 200
_MOST_TERMS = 3


class Match(NamedTuple):
    start: int
    """The first row that it takes in."""
    addends: int
    columns: int
    """In how many columns it adds up."""
    digits: int
    """Its significant digits. The more there are, the less likely that it adds up by chance."""
    differs: bool
    """In another column it does not add up."""
    loose: bool
    """Nothing marks the row at which it starts."""

    @property
    def strong(self) -> bool:
        return not self.loose and self.addends >= 2 and (self.addends >= 5 or self.digits >= max(3, 6 - self.addends))


@dataclass
class FigureColumn:
    """A column's figures, read with one decimal mark. 0 stands for anything that is no number."""

    column: int
    values: list[int]

    @cached_property
    def has_one_decimal(self) -> bool:
        return _SCALE // 10 <= math.gcd(_SCALE, *self.values) < _SCALE


def series_of(columns: Sequence[Cells], amounts: Collection[int]) -> list[FigureColumn]:
    """Where the decimal mark is still open, both readings are tried."""
    return [
        FigureColumn(column, list(map(reading.__getitem__, columns[column])))
        for column in sorted(amounts)
        for reading in _readings(set(columns[column]))
    ]


def _readings(cells: set[Value]) -> list[dict[Value, int]]:
    figures: dict[Value, int] = {
        cell: round(cell * _SCALE) for cell in cells if type(cell) is float and abs(cell) < 1e30
    }
    texts = [cell for cell in cells if type(cell) is str and cell[-1:].isdigit()]
    if plain := number_parser.parse_plain(texts):
        figures.update(zip(texts, (round(number * _SCALE) for number in next(iter(plain.values()))), strict=True))
    rest = cells - figures.keys()
    readings = [{cell: _figure(cell, mark) for cell in rest} for mark in number_parser.MARKS]
    fewest = min(list(reading.values()).count(None) for reading in readings)
    best = [reading for reading in readings if list(reading.values()).count(None) == fewest]
    best = best[:1] if best[0] == best[-1] else best
    return [figures | {cell: figure or 0 for cell, figure in reading.items()} for reading in best]


def significant_digits(figure: int) -> int:
    return len(str(abs(figure)).rstrip("0"))


def shown(figure: int) -> float:
    return figure / _SCALE


class RunningSums:
    """Goes through the rows in order. A sum starts at the top, after a gap, or after a row that was left out."""

    def __init__(self, series: Sequence[FigureColumn]) -> None:
        self._series = series
        self._sums = [[0, *accumulate(each.values)] for each in series]
        self._counts = [[0, *accumulate(map(bool, each.values))] for each in series]
        self._left_out = [(0, 0)] * len(series)
        self._starts: dict[int, list[tuple[int, int]]] = {}
        self._by_sum: list[dict[int, int]] = [{} for _ in series]
        self._last = 0
        self._skipped: dict[int, bool] = {}
        """The rows that were left out, each with whether that is sure."""
        self._adjustments = [0] * len(series)
        self._balance = [0] * len(series)
        self.start(0)

    def start(self, row: int) -> None:
        self._last, self._starts[row] = row, self._before(row)
        for starts, (total, _) in zip(self._by_sum, self._starts[row], strict=True):
            starts[total] = row

    def leave_out(self, row: int, *, is_sure: bool, is_balance: bool, is_adjustment: bool) -> None:
        figures = [each.values[row] for each in self._series]
        self._left_out = [(s + f, n + bool(f)) for (s, n), f in zip(self._left_out, figures, strict=True)]
        self._skipped[row] = is_sure
        self.start(row + 1)
        if is_adjustment:
            self._adjustments = [*map(sum, zip(self._adjustments, figures, strict=True))]
        if is_balance:
            self._balance = [figure - total for figure, (total, _) in zip(figures, self._before(row + 1), strict=True)]

    def follows_total(self, row: int) -> bool:
        return self._skipped.get(row - 1, False)

    def total_before(self, row: int) -> tuple[int, int, int] | None:
        """The column of the row's last figure, that figure, and what all data before it comes to there."""
        for each, (total, _) in reversed(list(zip(self._series, self._before(row), strict=True))):
            if each.values[row]:
                return each.column, each.values[row], total
        return None

    def derives(self, row: int) -> bool:
        """Whether a figure follows from the last totals and the data since, as a profit from sales and costs."""
        totals = list(islice(reversed(self._skipped), _MOST_TERMS))
        since = totals[0] + 1 if totals else 0
        for each, sums in zip(self._series, self._sums, strict=True):
            figure, pending = each.values[row], sums[row] - sums[since]
            first = next(filter(None, each.values[since : min(row, since + 5)]), 0)
            newest, *older = [*([pending] if pending else []), *(each.values[at] for at in totals), 0]
            results = {a + b for a in older if a for b in (newest, -newest)} | ({newest} if not pending else set())
            if figure and (figure in results or (pending != first and figure == first - (pending - first))):
                return True
        return False

    def summarized(self, row: int, *, only_sides: bool) -> int:
        """In how many columns it is the count or the average of the data before it, or the sum of one side of that."""
        columns = set()
        for each in self._series:
            data = [value for at, value in enumerate(each.values[:row]) if at not in self._skipped]
            if len(data) > 1 and (figure := each.values[row]):
                sides = [abs(sum(value for value in data if value * sign > 0)) for sign in (1, -1)]
                average = sum(data) / (len(data) - data.count(0) or 1)
                is_average = abs(average - figure) <= (_SCALE / 20 if figure % _SCALE else _SCALE / 200)
                is_count = figure == len(data) * _SCALE
                if (all(sides) and abs(figure) in sides) or (not only_sides and (is_average or is_count)):
                    columns.add(each.column)
        return len(columns)

    def match(self, row: int, *, labelled: bool, anywhere: bool) -> Match | None:
        """A `labelled` row may be off by rounding, and needs to add up in one column only."""
        now, figures = self._before(row), [each.values[row] for each in self._series]
        starts = [self._last, 0]
        if anywhere:
            starts += [by.get(total - f, 0) for by, (total, _), f in zip(self._by_sum, now, figures, strict=True)]
        spans = [(start, self._starts[start]) for start in dict.fromkeys(starts)]
        for added in (self._balance, self._adjustments):  # A total may take in the opening balance, or the tax.
            if any(added):
                spans.append((0, [(-figure, 0) for figure in added]))
        if matches := [m for start, then in spans if (m := self._compare(figures, now, then, start, labelled))]:
            return max(matches, key=lambda match: match.columns)
        if anywhere:
            for start in reversed(range(max(self._last + 1, row - _LONGEST_UNMARKED_GROUP), row)):
                if any(f and s[row] - s[start] == f for s, f in zip(self._sums, figures, strict=True)) and (
                    found := self._compare(figures, now, self._before(start), start, labelled)
                ):
                    return found._replace(loose=True)
        return None

    def _before(self, row: int) -> list[tuple[int, int]]:
        """For each series, the sum and the count of the data before a row."""
        return [
            (sums[row] - total, counts[row] - count)
            for sums, counts, (total, count) in zip(self._sums, self._counts, self._left_out, strict=True)
        ]

    def _compare(
        self, figures: list[int], now: list[tuple[int, int]], then: list[tuple[int, int]], start: int, labelled: bool
    ) -> Match | None:
        right: dict[int, tuple[int, int]] = {}
        wrong = set()
        for each, figure, (total, count), (earlier, counted) in zip(self._series, figures, now, then, strict=True):
            addends = count - counted
            slack = rounding(each, figure, addends) if labelled else 0
            if addends and abs(total - earlier - figure) <= slack and (figure or (labelled and addends > 1)):
                right[each.column] = addends, significant_digits(figure)
            elif figure:
                wrong.add(each.column)
        addends, wrong = max((n for n, _ in right.values()), default=0), wrong - right.keys()
        if not right or (not labelled and len(wrong) > (len(right) if addends > 1 else 0)):
            return None
        if wrong and not any(digits for _, digits in right.values()):
            return None
        return Match(start, addends, len(right), sum(n for _, n in right.values()), bool(wrong), False)


def rounding(series: FigureColumn, figure: int, addends: int) -> int:
    """How far a total may be off, where it was made before its parts were rounded."""
    is_whole = figure % _SCALE == 0 and abs(figure) >= 500 * _SCALE
    unit = _SCALE if is_whole else _SCALE // (10 if series.has_one_decimal else 100)
    return unit * math.isqrt(addends) if addends > 1 else 0


def _figure(cell: Value, mark: number_parser.Mark) -> int | None:
    if isinstance(cell, time):
        cell = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second)
    if isinstance(cell, timedelta):
        cell = round(cell.total_seconds())
    elif type(cell) is str:
        if clock := DURATION.fullmatch(cell := cell.strip()[:100]):
            cell = (int(clock[2]) * 3600 + int(clock[3]) * 60 + int(clock[4] or 0)) * (-1 if clock[1] else 1)
        else:
            cell = number_parser.parse(number_parser.with_side_spelled_out(as_amount(cell)), mark)
    return round(cell * _SCALE) if type(cell) in (int, float) and abs(cell) < 1e30 else None
