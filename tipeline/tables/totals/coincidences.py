"""In a log of a few names and small numbers, rows often add up by chance."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from tipeline.tables.totals.odd_rows import OddRow
from tipeline.tables.totals.sums import FigureColumn, Match

_UNLIKELY = 0.001


def entries_among(
    peers: Mapping[int, Match], rows: Mapping[int, OddRow], series: Sequence[FigureColumn], totals: set[int]
) -> set[int]:
    """Of rows that add up, those that have an ordinary row's name and shape, if chance explains their figures."""
    if any(rows[at].lacks for at in peers):
        return set()
    others = [at for at in rows if at not in peers and at not in totals]
    names = {rows[at].label for at in others}
    names |= {rows[at].label for at in peers if at + 1 in peers and rows[at + 1].label == rows[at].label}
    alike = {at: match for at, match in peers.items() if rows[at].label and rows[at].label in names}
    closing = {at for at, match in alike.items() if _closes_its_name(rows, at, match)}
    if not alike or not others or (len(closing) > 1 and len(closing) == len(alike)):
        return set()
    scales = [(each.values, math.gcd(*each.values), max(abs(each.values[at]) for at in others)) for each in series]
    chances: dict[int, float] = {}
    for at, match in alike.items():
        figures = [(abs(values[at]), unit, largest) for values, unit, largest in scales if values[at]]
        if all(figure <= 2 * largest + unit for figure, unit, largest in figures):  # Else too large for an entry.
            # Any of the rows that it takes in might have been the one, and each has about figure / unit values.
            each = sorted(min(1, match.addends * unit / figure) for figure, unit, _ in figures)
            chances[at] = math.prod(each[: match.columns])
    # The likeliest entries go first, since they spoil the sums of real totals. A word for "total" has large figures.
    likely, large = chances.keys() - closing or set(chances), _with_large_figures(rows, series[-1].values)
    likely = {at for at in likely if rows[at].label not in large} or likely
    return likely if math.prod(chances[at] for at in likely) > _UNLIKELY else set()


def _with_large_figures(rows: Mapping[int, OddRow], values: Sequence[int]) -> set[str]:
    figures = defaultdict[str, list[int]](list)
    for at, row in rows.items():
        figures[row.label].append(abs(values[at]))
    usual = fmean(abs(values[at]) for at in rows)
    return {label for label, own in figures.items() if fmean(own) > 1.3 * usual}


def _closes_its_name(rows: Mapping[int, OddRow], at: int, match: Match) -> bool:
    """As the last "North" does that adds up all rows of that name."""
    before, *labels, after = (row and row.label for row in map(rows.get, range(match.start - 1, at + 2)))
    return set(labels) == {rows[at].label} and rows[at].label not in (before, after)
