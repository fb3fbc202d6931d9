"""This module finds the dates that seem mistyped, judging by the dates above and below them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from tipeline.sdk import Row

_FAR, _NEAR, _TWO_MONTHS = timedelta(days=180), timedelta(days=7), timedelta(days=62)
_FEWEST_DATES = 4
_NEIGHBOURS = 3
_LONGEST_STRETCH = 5


class Slip(NamedTuple):
    places: list[int]
    """These rows follow each other and have the same date."""
    meant: date
    part: Literal["year", "month", "order", "date"]
    """With "date", no single slip explains it, and `meant` is only the date of a neighbour."""


def slips_in(rows: list[Row], name: str, *, orders_the_list: bool) -> list[Slip]:
    """A column such as Due follows the list's order only roughly, so another month is no slip there."""
    cells = [row.get(name) for row in rows]
    if {date, datetime}.isdisjoint(map(type, cells)):
        return []
    dated = [
        (at, cell.date() if isinstance(cell, datetime) else cell)
        for at, cell in enumerate(cells)
        if isinstance(cell, date)
    ]
    found = {slip.places[0]: slip for slip in _lone_year(dated)}
    for _, of_one_file in groupby(dated, key=lambda each: rows[each[0]].get("File")):
        for slip in (*_out_of_order(own := list(of_one_file)), *_odd_stretches(own)):
            if orders_the_list or slip.part in ("year", "order"):
                found.setdefault(slip.places[0], slip)
    return sorted(found.values())


def _lone_year(dated: Sequence[tuple[int, date]]) -> Iterator[Slip]:
    """A date may be far from all others, and stand where it would in their year. The list need not be in order."""
    days = sorted(day for _, day in dated)
    for lone, nearest in ((days[0], days[1]), (days[-1], days[-2])) if len(days) >= _FEWEST_DATES else ():
        if abs(lone - nearest) < _FAR:
            continue
        place = next(place for place, (_, day) in enumerate(dated) if day == lone)
        beside = [day for _, day in dated[max(place - 1, 0) : place + 2] if day != lone]
        for year in sorted({day.year for day in beside} - {lone.year}) if max(beside) - min(beside) < _FAR / 3 else ():
            with suppress(ValueError):
                if min(beside) - _NEAR <= (meant := lone.replace(year=year)) <= max(beside) + _NEAR:
                    yield Slip([dated[place][0]], meant, "year")


def _out_of_order(dated: Sequence[tuple[int, date]]) -> Iterator[Slip]:
    starts = [at for at in range(len(dated)) if not at or dated[at][1] != dated[at - 1][1]]
    days = [dated[at][1] for at in starts]
    falls = sum(later < earlier for earlier, later in pairwise(days))
    breaks = min(falls, len(days) - 1 - falls)
    if len(days) < _FEWEST_DATES or breaks > max(1, len(days) // 5):
        return
    runs = list(pairwise([*starts, len(dated)]))
    if falls > breaks:
        days, runs = days[::-1], runs[::-1]
    is_strict = breaks <= max(1 + (len(days) >= 10), len(days) // 20)
    odd = {at for at in range(1, len(days) - 1) if _stands_out(*days[at - 1 : at + 2])}
    for at in sorted({0, *odd, len(days) - 1}):
        before = [days[each] for each in range(max(at - _NEIGHBOURS, 0), at) if each not in odd]
        after = [days[each] for each in range(at + 1, min(at + 1 + _NEIGHBOURS, len(days))) if each not in odd]
        around = before + after
        if len(around) < 2 or around != sorted(around):
            continue
        if (found := _correction(days[at], before, after)) and (is_strict or found.part in ("year", "order")):
            yield found._replace(places=[place for place, _ in dated[slice(*runs[at])]])


def _odd_stretches(dated: Sequence[tuple[int, date]]) -> Iterator[Slip]:
    """Whoever mistypes a year or a month may do so for a few rows running."""
    months = [list(rows) for _, rows in groupby(dated, key=lambda each: (each[1].year, each[1].month))]
    for at, stretch in enumerate(months):
        if not 1 < len(stretch) <= min(_LONGEST_STRETCH, len(dated) // 4):
            continue
        before = [month[-1][1] for month in months[max(at - 1, 0) : at]]
        after = [month[0][1] for month in months[at + 1 : at + 2]]
        own, usual = stretch[0][1], (before + after)[0]
        if len({(day.year, day.month) for day in before + after}) > 1:
            continue
        if own.month != usual.month and not (before and after and own.year == usual.year):
            continue
        with suppress(ValueError):
            meant = [day.replace(usual.year, usual.month) for _, day in stretch]
            if (line := [*before, *meant, *after]) in (sorted(line), sorted(line, reverse=True)):
                part: Literal["year", "month"] = "year" if own.month == usual.month else "month"
                yield from (Slip([place], day, part) for (place, _), day in zip(stretch, meant, strict=True))


def _stands_out(before: date, day: date, after: date) -> bool:
    return before <= after <= before + _TWO_MONTHS and not before <= day <= after


def _correction(day: date, before: list[date], after: list[date]) -> Slip | None:
    """A receipt that was entered a few weeks late is no slip, unless another month would put it just in its place."""
    beside = before[-1:] + after[:1]
    if any((day.year, day.month) == (other.year, other.month) for other in beside):
        swapped = day.replace(month=day.day, day=day.month) if day.day <= 12 else day
        is_swapped = before and after and before[-1] <= swapped <= after[0] and not before[-1] <= day <= after[0]
        return Slip([], swapped, "order") if is_swapped else None
    first, last = before[-1] if before else after[0] - _NEAR, after[0] if after else before[-1] + _NEAR
    is_in_order = sorted(line := [*before, day, *after]) == line
    if is_in_order and min(abs(day - other) for other in beside) <= max(before + after) - min(before + after) + _NEAR:
        return None
    readings: list[tuple[Literal["year", "month", "order"], int, int, int]] = [("order", day.year, day.day, day.month)]
    for other in (first, last) if not is_in_order else ():
        readings.append(("year", other.year, day.month, day.day))
        if last - first <= 2 * _NEAR:
            readings.append(("month", day.year, other.month, day.day))
    for part, *numbers in readings:
        with suppress(ValueError):
            if first <= (meant := date(*numbers)) <= last:
                return Slip([], meant, part)
    is_far = before and after and last - first <= 2 * _NEAR and min(abs(day - first), abs(day - last)) > _TWO_MONTHS
    return Slip([], first, "date") if is_far else None
