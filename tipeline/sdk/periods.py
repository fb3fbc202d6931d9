"""Texts whose order is the calendar's: Mar-26, March, Q1 2026, Week 9 2026, 12 Jan, Monday."""

import re
from collections.abc import Iterable
from itertools import pairwise

from tipeline.sdk.errors import DataError
from tipeline.sdk.month_names import month_number, weekday_number

_NAME = r"(?P<name>[^\W\d_]{3,12})\.?"
_DAY = r"(?P<day>0?[1-9]|[12]\d|3[01])(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|2\d)\d\d|\d\d)"
_WITH_YEAR = (
    re.compile(rf"{_NAME}(?:[ /-]?| ?['’]|, | de ){_YEAR}"),
    re.compile(rf"(?P<year>(?:19|2\d)\d\d)[ /-]{_NAME}"),
    re.compile(r"(?P<number>0?[1-9]|1[0-2])[/-](?P<year>(?:19|2\d)\d\d)"),
    re.compile(
        rf"(?P<unit>[qhpw]|qtr|quarter|period|wk|week) ?(?P<number>\d\d?)(?:[ /-]|, | ?['’])(?:fy ?)?{_YEAR}(?:/\d\d)?"
    ),
)
_WITH_DAY = (re.compile(rf"(?:[a-z]{{3,9}},? )?{_DAY}\.?[ /-]?{_NAME}"), re.compile(rf"{_NAME}[ /-]{_DAY}"))
_DAY_OR_YEAR = re.compile(r"[^\W\d_]+\.? \d\d")
_MONTH_KEY = re.compile(r"\d{4}-\d\d")
_MOST_IN_A_YEAR = {"q": 4, "h": 2, "p": 13, "w": 53}
_LONGEST = 30


def period_key(text: str) -> str | None:
    """Of a text by itself. It may be something else among other texts, as May and Sun are among names."""
    return _with_year(text) or _with_day(text) or _month(text) or _weekday(text) or _month_and_year(text)


def month_of(text: str) -> str | None:
    """2026-03 for Mar-26. None for Mar 26, which may be a day."""
    key = None if _DAY_OR_YEAR.fullmatch(text.strip()) else _with_year(text)
    return key if key and _MONTH_KEY.fullmatch(key) else None


def keys_of(cells: Iterable[object]) -> dict[str, str]:
    """By text, what puts it in order. Nothing unless all that are not empty are periods of one kind."""
    cells = [cell for cell in cells if cell is not None]
    if not all(isinstance(cell, str) for cell in cells):
        return {}
    texts = [text for text in dict.fromkeys(map(str, cells)) if text.strip()]
    for reading in (_with_year, _with_day, _month, _weekday, _month_and_year):
        if all(map(reading, texts)):
            keys = {text: reading(text) or "" for text in texts}
            if reading is _month_and_year and len({key[:4] for key in keys.values()}) > 2:
                return {}  # Days, as Americans write them.
            return _over_new_year(keys) if reading is _month else keys
    return {}


def _over_new_year(keys: dict[str, str]) -> dict[str, str]:
    """Months that are listed one after the other, as Nov, Dec, Jan, stay in that order."""
    months = [int(key[1:]) for key in dict.fromkeys(keys.values())]
    if len(months) < 3 or any(later != earlier % 12 + 1 for earlier, later in pairwise(months)):
        return keys
    return {text: f"~{key}" if int(key[1:]) < months[0] else key for text, key in keys.items()}


def check_order(keys: dict[str, str]) -> None:
    """Fails where the order depends on a year that the texts do not tell."""
    texts = sorted(keys, key=keys.__getitem__)
    days = [day for text in texts if (day := _with_day(text))]
    if len(days) < max(len(texts), 2):
        return
    fix = "Write the dates with their whole year, such as 12 Jan 2026."
    if days[0] != keys[texts[0]]:
        are_unsure = all(_DAY_OR_YEAR.fullmatch(text.strip()) for text in texts)
        years = sorted({int(key[:4]) for key in keys.values()})
        if are_unsure and days != sorted(days) and not (len(years) == 2 == years[1] - years[0] + 1):
            raise DataError(f"“{texts[0]}” may name a day or a year, and the order depends on which.", fix=fix)
        return
    months = [int(day[1:3]) for day in days]
    gap, at = max((later - earlier, at) for at, (earlier, later) in enumerate(pairwise(months)))
    if gap > max(12 + months[0] - months[-1], 3):
        raise DataError(f"“{texts[at]}” has no year, so it may be before or after “{texts[at + 1]}”.", fix=fix)


def period_keys(left: str, right: str) -> tuple[str, str] | None:
    """If both are periods, or one is a month and the other is like 2026-03 or 2026-03-01."""
    for one, other in ((left, right), (right, left)):
        if re.match(r"\d{4}-\d\d(-|$)", other) and (month := month_of(one)):
            return (month, other[:7]) if one is left else (other[:7], month)
    if not (period_key(left) and period_key(right) and (keys := keys_of((left, right)))):
        return None
    check_order(keys)
    return keys[left], keys[right]


def _with_year(text: str) -> str | None:
    if not (parts := _parts(text, _WITH_YEAR)):
        return None
    unit, year = parts.get("unit", "")[:1], int(parts["year"])
    number = month_number(parts["name"]) if "name" in parts else int(parts["number"])
    if not number or number > _MOST_IN_A_YEAR.get(unit, 12):
        return None
    return f"{year if year > 99 else year + (2000 if year < 69 else 1900)}-{unit}{number:02}"


def _month_and_year(text: str) -> str | None:
    found = re.fullmatch(r"(0[1-9]|1[0-2])/([23]\d)", text.strip())
    return f"20{found[2]}-{found[1]}" if found else None


def _with_day(text: str) -> str | None:
    parts = _parts(text, _WITH_DAY)
    return f"-{month:02}-{int(parts['day']):02}" if parts and (month := month_number(parts["name"])) else None


def _month(text: str) -> str | None:
    return f"-{month:02}" if _is_name(text) and (month := month_number(text)) else None


def _weekday(text: str) -> str | None:
    return f"--{day}" if _is_name(text) and (day := weekday_number(text)) else None


def _is_name(text: str) -> bool:
    return len(text) < _LONGEST and re.fullmatch(_NAME, text.strip()) is not None


def _parts(text: str, spellings: Iterable[re.Pattern[str]]) -> dict[str, str]:
    text = text.strip().casefold()
    found = next(filter(None, (each.fullmatch(text) for each in spellings)), None) if len(text) < _LONGEST else None
    return found.groupdict() if found else {}
