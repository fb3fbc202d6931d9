"""Dates as people write them: 2026-03-14, 14/03/2026, 3/14/26 2:30 PM, 14.03.2026, 14 März 2026."""

import re
from collections.abc import Collection, Sequence
from datetime import date, datetime, time
from functools import cache
from typing import Literal, TypeAlias

Order: TypeAlias = Literal["dmy", "mdy", "ymd"]
"""The order of day, month and year in a date that is all digits."""
ORDERS: tuple[Order, ...] = ("dmy", "mdy")

_MONTH_LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt", "sv", "da")
_CLOCK = r"(?:,?\s+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?\s*(?P<half>[AaPp][Mm])?)?"
_NAME = r"(?P<name>[^\W\d_]{3,12})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_WEEKDAY = r"(?:[^\W\d_]{2,12}\.?, )?"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?[+-]\d\d:?\d\d)?)?", re.ASCII)
_DIGITS = re.compile(rf"(?P<first>\d\d?)(?P<gap>[/.-]) ?(?P<middle>\d\d?)(?P=gap) ?(?P<last>\d{{4}}|\d\d){_CLOCK}")
_UNMISTAKABLE = (
    re.compile(rf"(?P<year>\d{{4}})(?P<gap>[/.-]) ?(?P<month>\d\d?)(?P=gap) ?(?P<day>\d\d?)\.?{_CLOCK}"),
    re.compile(rf"(?P<year>\d{{4}})[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]{_CLOCK}"),
    re.compile(rf"{_WEEKDAY}{_DAY}\.?(?:[ /-]| de )?{_NAME}(?:,? |[/-]| de )?(?P<year>\d{{4}}){_CLOCK}"),
    re.compile(rf"{_WEEKDAY}{_NAME} {_DAY},? (?P<year>\d{{4}}){_CLOCK}"),
    re.compile(rf"{_DAY}[ -]{_NAME}[ -](?P<year>\d\d){_CLOCK}"),
)
_AFTER_WEEKDAY = re.compile(r"([^\W\d_]{2,12})\.?,? (\d.*)")
_SHORT_YEAR = re.compile(r"(?:^|^\D+ )\d\d?[ /.-]\w+[ /.-]\d\d(?![\d:])")


def parse(text: str, order: Order, language: str = "", *, expected: bool = False) -> date | None:
    """`expected` says that a date is known to be there, so that 20-12-34 is not a code, nor 1.2.10 a version.

    A year of two digits is taken for one of this century.
    """
    if (weekday := _AFTER_WEEKDAY.fullmatch(text)) and weekday[1].casefold() in _weekdays():
        text = weekday[2]
    try:
        if _ISO.fullmatch(text):
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
        if match := _DIGITS.fullmatch(text):
            return _from_digits(match, order, expected)
        for pattern in _UNMISTAKABLE:
            if match := pattern.fullmatch(text):
                name = match.groupdict().get("name")
                month = month_numbers(language).get(name.casefold(), 0) if name else int(match["month"])
                return _moment(match, match["year"], month, int(match["day"]))
    except ValueError:
        pass  # There is no such day or time.
    return None


def parse_all(
    texts: Collection[str], orders: Sequence[Order], language: str = "", *, expected: bool = False
) -> dict[Order, list[date | None]]:
    """What each text means in each order."""
    first = [parse(text, orders[0], language, expected=expected) for text in texts]
    if not any(map(_DIGITS.search, texts)):
        return dict.fromkeys(orders, first)
    others = {order: [parse(text, order, language, expected=expected) for text in texts] for order in orders[1:]}
    return {orders[0]: first} | others


def first_of_month(text: str, language: str = "") -> date | None:
    """What a spreadsheet makes of Apr 2026, Apr-26, 04/2026 and 2026-04."""
    if found := re.fullmatch(rf"{_NAME}(?:[ /-](?P<long>\d{{4}})|-(?P<short>\d\d))", text):
        return parse(f"1 {found['name']} {found['long'] or '20' + found['short']}", "dmy", language)
    if re.fullmatch(r"\d\d?[/.-]\d{4}", text):
        return parse(f"1{text[-5]}{text}", "dmy")
    return parse(f"{text}-01", "dmy") if re.fullmatch(r"\d{4}-\d\d", text) else None


def looks_like_date(text: str) -> bool:
    return any(parse(text, order) for order in ORDERS)


def has_short_year(text: str) -> bool:
    return _SHORT_YEAR.search(text) is not None


def may_start_with_year(texts: Collection[str]) -> bool:
    """Whether texts such as 26-04-15 lie much closer to each other and to today with the year first than last."""
    short = []
    for found in filter(None, map(_DIGITS.fullmatch, texts)):
        if len(found["last"]) == 4 or (first := parse(found[0], "ymd", expected=True)) is None:
            return False
        short.append((first.year, 2000 + int(found["last"])))
    if not short:
        return False
    firsts, lasts = map(set, zip(*short, strict=True))
    today = date.today().year
    near, far = (max(today, *years) - min(today, *years) for years in (firsts, lasts))
    return far > 2 * near + 3 or (near <= min(far, 1) and (near < far or len(firsts) < len(lasts)))


def uses_points(text: str) -> bool:
    """Whether it is written like 03.04.2026, which has the day first wherever it is the custom."""
    match = _DIGITS.search(text)
    return match is not None and match["gap"] == "."


def of_one_kind(days: list[date]) -> list[date]:
    """Bare dates if none has a time of day, and otherwise all with one."""
    if all(not isinstance(day, datetime) or (day.tzinfo is None and day.time() == time()) for day in days):
        return [day.date() if isinstance(day, datetime) else day for day in days]
    return [day if isinstance(day, datetime) else datetime(day.year, day.month, day.day) for day in days]


def _from_digits(match: re.Match[str], order: Order, expected: bool) -> date | None:
    first, gap, middle, last = match.group("first", "gap", "middle", "last")
    if len(last) == 2 and not expected and (gap == "-" or (gap == "." and len(first + middle) < 4)):
        return None
    if order == "ymd":
        return _moment(match, first, int(middle), int(last)) if len(first) == len(last) else None
    day, month = (first, middle) if order == "dmy" else (middle, first)
    return _moment(match, last, int(month), int(day))


def _moment(match: re.Match[str], year: str, month: int, day: int) -> date | None:
    full_year = int(year) if len(year) == 4 else 2000 + int(year)
    if full_year < 1583:  # Before our calendar: an article number.
        return None
    if match["hour"] is None:
        return date(full_year, month, day)
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    return datetime(full_year, month, day, hour, int(match["minute"]), int(match["second"] or 0))


@cache
def month_numbers(language: str) -> dict[str, int]:
    from babel.dates import get_month_names

    return {"sept": 9, "mrz": 3, "mär": 3} | {
        name.casefold().rstrip("."): number
        for each in (*_MONTH_LANGUAGES, language)
        if each
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for number, name in get_month_names(width, context, each).items()
    }


@cache
def _weekdays() -> set[str]:
    from babel.dates import get_day_names

    names = (
        name
        for each in _MONTH_LANGUAGES
        for width in ("wide", "abbreviated", "short")
        for name in get_day_names(width, locale=each).values()
    )
    return {name.casefold().rstrip(".") for name in names}
