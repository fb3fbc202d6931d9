"""Dates typed without their year, such as 31/3 or 3-Mar. They get one where the file leaves only one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from typing import TypeAlias

from tipeline.sdk import Value
from tipeline.sdk.month_names import month_number
from tipeline.sdk.strays import days_and_months
from tipeline.tables.common.dates import Order

Span: TypeAlias = tuple[date, date]

_NEAR = timedelta(days=92)
_MOST_YEARS = 10
_YEAR = re.compile(r"(?<![\d.,])(20\d\d)(?![\d]|[.,]\d\d?\b(?![.,]))")
_TWO_YEARS = re.compile(r"20\d\d ?[/–-] ?[2-9]\d(?![\d/-])|\bFY", re.IGNORECASE)
_NUMBERED_MONTH = re.compile(r"20\d\d[-_](0[1-9]|1[0-2])(?!\d)")
_WHOLE_DATE = re.compile(r"\b(\d\d?)[/.-](\d\d?)[/.-]20\d\d")


def with_years(values: list[Value], order: Order | None, *, has_points: bool = False) -> list[Value]:
    """By the column's other dates. Where they leave no year or several, the cell stays text."""
    texts = {text for text in {value for value in values if type(value) is str} if days_and_months(text)}
    days = [_day(value) for value in values if isinstance(value, date)] if texts else []
    if not days or max(days).year - min(days).year > _MOST_YEARS:
        return values
    first, last = min(days), max(days)
    is_in_order = len(days) > 2 and (days == sorted(days) or days == sorted(days, reverse=True))
    dated, passed = list(values), 0
    for at, value in enumerate(values):
        passed += isinstance(value, date)
        if type(value) is not str or value not in texts or (re.fullmatch(r"\d+\.\d+", value) and not has_points):
            continue
        found = set(_within(value, order, _widened((first, last))))
        if len(found) > 1 and is_in_order:
            beside = days[max(passed - 1, 0) : passed + 1]
            start, end = (min(beside), max(beside)) if len(beside) > 1 else _widened((beside[0], beside[0]))
            found = {day for day in found if start <= day <= end} or found
        if len(found) > 1 and first.year == last.year:
            found = {day for day in found if first <= day <= last}
        dated[at] = found.pop() if len(found) == 1 else value
    return dated


def with_title_year(values: list[Value], order: Order | None, title: str) -> list[Value]:
    """For a column in which no date has a year. Either all get one, or none."""
    texts = list(dict.fromkeys(value for value in values if type(value) is str and days_and_months(value)))
    if not texts or not (span := _span_in(title)):
        return values
    for each in (order,) if order else ("dmy", "mdy"):
        if not all(any(_within(text, each, span)) for text in texts):
            continue
        found = {text: set(_within(text, each, span)) for text in texts}
        other: Order = "mdy" if each == "dmy" else "dmy"
        rivals = {text: set(_within(text, other, span)) for text in texts}
        if any(len(days) > 1 for days in found.values()) or (not order and all(rivals.values()) and rivals != found):
            return values
        meant = {text: days.pop() for text, days in found.items()}
        if any(abs(later - earlier) > 3 * _NEAR for earlier, later in pairwise(meant.values())):
            return values  # The list goes on over New Year.
        return [meant.get(value, value) if type(value) is str else value for value in values]
    return values


def _span_in(title: str) -> Span | None:
    """The months around the one that it names, or else its year."""
    years = {int(year) for year in _YEAR.findall(title)}
    if len(years) != 1 or _TWO_YEARS.search(title) or not -_MOST_YEARS <= min(years) - date.today().year <= 1:
        return None
    [year] = years
    months = {month_number(word) or 0 for word in re.findall(r"([^\W\d_]{3,12})[\W_]+(?:\d\d?\W+)?20\d\d", title)}
    months |= set(map(int, _NUMBERED_MONTH.findall(title)))
    months |= {int(part) for parts in _WHOLE_DATE.findall(title) for part in parts}
    if months := {month for month in months if 1 <= month <= 12}:
        return _widened((date(year, min(months), 1), date(year, max(months), 28)))
    return date(year, 1, 1), date(year, 12, 31)


def _widened(span: Sequence[date]) -> Span:
    return max(span[0], date.min + _NEAR) - _NEAR, min(span[1], date.max - _NEAR) + _NEAR


def _within(text: str, order: Order | None, span: Span) -> Iterator[date]:
    readings = days_and_months(text)
    if order and not any(map(str.isalpha, text)):
        readings = {first: each for first, each in readings.items() if first == (order == "dmy")}
    for day, month in readings.values():
        for year in range(span[0].year, span[1].year + 1):
            may_be_month = text[0].isalpha() and text[-2:] == str(year)[2:] and order != "mdy"  # Mar 26
            with suppress(ValueError):
                if span[0] <= date(year, month, day) <= span[1] and not may_be_month:
                    yield date(year, month, day)


def _day(value: date) -> date:
    return date(value.year, value.month, value.day)
