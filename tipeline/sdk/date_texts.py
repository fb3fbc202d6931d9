"""Dates as people write them, and patterns with % codes."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time

from tipeline.sdk.errors import DataError
from tipeline.sdk.month_names import month_number, spelled

_MONTH = r"(?P<month>[^\W\d_]{3,12})\.?"
_YEAR = r"(?P<year>(?:19|2\d)\d\d)"
_CLOCK = r"(?:,? (?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?"
_EITHER_WAY = re.compile(rf"(?P<day>\d\d?)([/-])(?P<month>\d\d?)\2{_YEAR}{_CLOCK}")
_ONE_WAY = (
    re.compile(rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}{_CLOCK}"),
    *(
        re.compile(spelling + _CLOCK, re.IGNORECASE)
        for spelling in (
            rf"{_YEAR}[/.](?P<month>\d\d?)[/.](?P<day>\d\d?)",
            rf"{_DAY}(?:\.|\.?[ -]| de ){_MONTH}(?:[ -]| de ){_YEAR}",
            rf"{_MONTH} {_DAY},? {_YEAR}",
        )
    ),
)
_CODE = re.compile(r"%[-_0^#]?(.?)", re.DOTALL)
_KNOWN_CODES = frozenset("aAbBcCdDefFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%")


def readings(text: str) -> dict[bool, date]:
    """The dates that a text can mean, each under whether its day stands first. With points, it always does."""
    if found := _EITHER_WAY.fullmatch(text):
        day, month = int(found["day"]), int(found["month"])
        both = {True: _date(found, month, day), False: _date(found, day, month)}
        return {day_first: each for day_first, each in both.items() if each}
    if found := next(filter(None, (spelling.fullmatch(text) for spelling in _ONE_WAY)), None):
        only = _date(found, _month(found), int(found["day"]))
        return {True: only, False: only} if only else {}
    return {}


def _month(found: re.Match[str]) -> int:
    """0 for a word that is no month."""
    return int(found["month"]) if found["month"].isdecimal() else month_number(found["month"]) or 0


def _date(found: re.Match[str], month: int, day: int) -> date | None:
    with suppress(ValueError):
        whole = date(int(found["year"]), month, day)
        if not found["hour"]:
            return whole
        return datetime.combine(whole, time(int(found["hour"]), int(found["minute"]), int(found["second"] or 0)))
    return None


def settled_dates(cells: Iterable[object]) -> dict[str, date]:
    """What texts such as 01/02/2026 mean, where others such as 31/03/2026 show it."""
    texts = {cell for cell in cells if type(cell) is str}
    found = {text: readings(text.strip()) for text in texts if _EITHER_WAY.fullmatch(text.strip())}
    orders = {next(iter(each)) for each in found.values() if len(each) == 1}
    if len(orders) != 1:
        return {}
    [day_first] = orders
    return {text: each[day_first] for text, each in found.items() if each}


def strftime(moment: datetime, pattern: str, locale: str = "") -> str:
    """Python's own would print what it does not know as it stands. `locale` is that of the names of months and days."""
    fix = "Write it like %d/%m/%Y %H:%M. %b and %B give the month's name."
    codes = _CODE.findall(pattern)
    if not codes or re.search(r"\b(yyyy|YYYY|MM|dd|DD)\b", pattern):
        raise DataError(f"The date pattern “{pattern}” needs % codes here.", fix=fix)
    if ("M" in codes and {"d", "y", "Y"} & set(codes) and not set(codes) & set("HIklmbB")) or re.search(
        "%[HI]:%m", pattern
    ):
        raise DataError(f"In the date pattern “{pattern}”, %m is the month and %M the minutes.", fix=fix)
    if unknown := [code for code in codes if code not in _KNOWN_CODES]:
        raise DataError(f"The date pattern “{pattern}” has the unknown code %{unknown[0]}.", fix=fix)
    if locale:
        month = "M" if {"d", "e"} & set(codes) else "L"  # Some languages decline it after a day.
        names = {"a": "EEE", "A": "EEEE", "b": month * 3, "h": month * 3, "B": month * 4}

        def named(code: re.Match[str]) -> str:
            name = spelled(moment, names[code[1]], locale) if code[1] in names else code[0]
            return name.upper() if code[1] in names and "^" in code[0] else name

        pattern = _CODE.sub(named, pattern)
    # Windows does not know %-d.
    unpadded = re.sub(r"%%|%-([dmHIMSj])", lambda f: str(int(moment.strftime(f"%{f[1]}"))) if f[1] else f[0], pattern)
    return moment.strftime(unpadded)
