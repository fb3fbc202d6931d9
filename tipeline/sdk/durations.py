"""Lengths of time as people write them."""

import re
from typing import Literal, TypeAlias

from tipeline.sdk.errors import DataError
from tipeline.sdk.values import Number, Value, describe, display

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_SPELLINGS = {"millisecond": "ms", "sec": "s", "second": "s", "min": "m", "minute": "m", "hr": "h", "hour": "h"}
_SPELLINGS |= {"day": "d", "week": "w"}
_PART = re.compile(r"(\d{1,12}(?:\.\d+)?)\s*([a-z]+)\s*")
_CLOCK = re.compile(r"\s*(-?)([0-9]{1,9}):([0-5][0-9])(?::([0-5][0-9]))?\s*")
_AM_PM = re.compile(r"\s*(0?[1-9]|1[0-2])(?:[:.]([0-5][0-9])(?::([0-5][0-9]))?)?\s?([ap])\.?m\.?\s*", re.IGNORECASE)
_IN_HOURS = re.compile(
    r"(?:/|divided_by:) *60\b|hour|hrs|\(h\)|std|stunde|heure|hora|uren|plan|target|soll|contract|standard",
    re.IGNORECASE,
)
_IN_MINUTES = re.compile(r"(?i:minut)|(?:(?<![a-zA-Z])(?i:min)|(?<=[a-z])Min)s?(?![a-zA-Z(])[.)\]'\"` ]*$")

TimeUnit: TypeAlias = Literal["hours", "minutes", "typed"]


def time_unit(operand: str) -> TimeUnit | None:
    """What a number counts beside a duration, going by how a calculation names it: 8, Planned, Break (min)."""
    if operand.isdecimal():
        return "typed" if int(operand) > 1 else None
    if _IN_MINUTES.search(operand) and not re.search(r"[*/]|times:|divided_by:|duration", operand):
        return "minutes"
    return "hours" if _IN_HOURS.search(operand) else None


def to_seconds(value: Value) -> float:
    """Seconds, or text such as 30s, 15m, 1h30m, 2 days."""
    text = display(value).strip().lower() if isinstance(value, str | int | float) else ""
    if re.fullmatch(r"\d{1,12}(\.\d+)?", text):
        return float(text)
    parts = [(float(number), _SPELLINGS.get(unit.removesuffix("s"), unit)) for number, unit in _PART.findall(text)]
    if not parts or _PART.sub("", text) or any(unit not in _UNITS for _, unit in parts):
        raise DataError(f"Cannot read {describe(value)} as a length of time. Write it like 30s, 15m, 1h or 2d.")
    return sum(number * _UNITS[unit] for number, unit in parts)


def clock_seconds(value: Value) -> int | None:
    """The seconds of a duration as a spreadsheet shows it: 08:30, 37:30:15, -0:45, or since midnight: 5:30 PM.

    None for any other value.
    """
    if not isinstance(value, str):
        return None
    if (found := _CLOCK.fullmatch(value)) is None:
        if (found := _AM_PM.fullmatch(value)) is None:
            return None
        return (int(found[1]) % 12 + 12 * (found[4] in "pP")) * 3600 + int(found[2] or 0) * 60 + int(found[3] or 0)
    seconds = int(found[2]) * 3600 + int(found[3]) * 60 + int(found[4] or 0)
    return -seconds if found[1] else seconds


def may_end_after_noon(start: Value, end: Value) -> bool:
    """As 9:00 to 5:00 does, rather than on the next morning."""
    if not isinstance(end, str) or not _CLOCK.fullmatch(end):
        return False
    first, last = clock_seconds(start) or 0, clock_seconds(end) or 0
    return 3600 <= last < first < 13 * 3600 and last < 12 * 3600


def clock_text(seconds: Number, *, with_seconds: bool = False) -> str:
    """As in 45:30, to the nearest second."""
    minutes, rest = divmod(int(abs(seconds) + 0.5), 60)
    sign = "-" if seconds <= -0.5 else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}" + (f":{rest:02}" if rest or with_seconds else "")
