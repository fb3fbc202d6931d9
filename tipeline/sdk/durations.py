"""Lengths of time as people write them."""

import re

from tipeline.sdk.errors import DataError
from tipeline.sdk.values import Value, describe, display

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_SPELLINGS = {"millisecond": "ms", "sec": "s", "second": "s", "min": "m", "minute": "m", "hr": "h", "hour": "h"}
_SPELLINGS |= {"day": "d", "week": "w"}
_PART = re.compile(r"(\d{1,12}(?:\.\d+)?)\s*([a-z]+)\s*")


def to_seconds(value: Value) -> float:
    """Seconds, or text such as 30s, 15m, 1h30m, 2 days."""
    text = display(value).strip().lower() if isinstance(value, str | int | float) else ""
    if re.fullmatch(r"\d{1,12}(\.\d+)?", text):
        return float(text)
    parts = [(float(number), _SPELLINGS.get(unit.removesuffix("s"), unit)) for number, unit in _PART.findall(text)]
    if not parts or _PART.sub("", text) or any(unit not in _UNITS for _, unit in parts):
        raise DataError(f"Cannot read {describe(value)} as a length of time. Write it like 30s, 15m, 1h or 2d.")
    return sum(number * _UNITS[unit] for number, unit in parts)
