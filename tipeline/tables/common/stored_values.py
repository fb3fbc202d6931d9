"""What a value becomes in a workbook's cell."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta

from tipeline.sdk import DataError, Row, Value, describe, display, to_text
from tipeline.sdk.durations import clock_seconds
from tipeline.sdk.number_parser import MAX_DIGITS
from tipeline.tables.common.limits import MAX_CELL_CHARACTERS

DATE_FORMAT = "yyyy-mm-dd"
DATE_TIME_FORMAT = "yyyy-mm-dd hh:mm:ss"
DURATION_FORMAT = "[h]:mm"

_LARGEST_EXACT = 10**MAX_DIGITS
_FIRST_YEAR = 1904  # Earlier days are not in every workbook's calendar, and Excel's 1900 has a day too many.


def storable(value: Value) -> Value:
    """None, text, a boolean, a number, a duration or a local date. What a cell cannot hold exactly becomes text."""
    kind = type(value)
    if kind is int:
        return value if abs(value) < _LARGEST_EXACT else str(value)
    if kind is float:
        return value if math.isfinite(value) else display(value)
    if value is None or kind in (bool, timedelta):
        return value
    if isinstance(value, date):
        if value.year < _FIRST_YEAR:
            return display(value)
        return value.astimezone().replace(tzinfo=None) if isinstance(value, datetime) and value.tzinfo else value
    text = as_text(value)
    if len(text) > MAX_CELL_CHARACTERS:
        raise DataError(
            f"A text of {len(text):,} characters does not fit into a cell, which holds {MAX_CELL_CHARACTERS:,}.",
            fix="Shorten it, or write a CSV file.",
        )
    return text or None


def are_durations(values: Iterable[Value]) -> bool:
    """Whether they are texts such as 7:30, which a sheet can add up and show. It cannot show negative ones."""
    found = False
    for value in values:
        if value is not None and value != "":
            if (seconds := clock_seconds(value)) is not None and seconds >= 0:
                found = True
            elif seconds is not None or type(value) is not str or any(map(str.isdigit, value)):
                return False
    return found


def cells_under(name: str, rows: Sequence[Row]) -> Iterator[Value]:
    """For a new column, in which texts such as 7:30 become durations."""
    values = (row.get(name) for row in rows)
    if not are_durations(row.get(name) for row in rows):
        return values
    return (value if (seconds := clock_seconds(value)) is None else timedelta(seconds=seconds) for value in values)


def as_text(value: Value) -> str:
    """A list of plain values is written as people would: red, green."""
    if not isinstance(value, list | dict):
        return to_text(value)
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        raise DataError(
            f"A cell holds one value, so it cannot hold {describe(value)}.", fix="Give one of the values inside it."
        )
    texts = list(map(to_text, items))
    return next((gap for gap in (", ", "; ") if not any(gap[0] in text for text in texts)), "\n").join(texts)


def serial(day: date | timedelta, epoch: datetime) -> float:
    if isinstance(day, timedelta):
        return day.total_seconds() / 86_400
    moment = day if isinstance(day, datetime) else datetime(day.year, day.month, day.day)
    return (moment - epoch).total_seconds() / 86_400


def fitted_widths(names: Sequence[str], rows: list[Row]) -> list[int]:
    """In characters, judged by rows spread over the whole table."""
    sample = rows[:: len(rows) // 1000 + 1]
    return [min(max([len(name), *(_width(row.get(name)) for row in sample)]) + 2, 60) for name in names]


def _width(value: Value) -> int:
    if isinstance(value, date):
        return len(DATE_TIME_FORMAT if isinstance(value, datetime) else DATE_FORMAT)
    return min(len(display(value)), 14) if isinstance(value, float) else len(as_text(value))
