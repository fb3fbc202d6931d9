"""SQL's date functions. SQLite's own count in UTC, run over the end of a month, and give NULL for a mistake."""

import calendar
import re
from datetime import UTC, datetime, timedelta

from tipeline.actions.datetime.fields import within_calendar
from tipeline.sdk import DataError, Value, date_texts, describe, display, to_date
from tipeline.sdk.durations import clock_seconds
from tipeline.sdk.series import is_blank, wall_clock

_EPOCH, _JULIAN_EPOCH, _FIRST_JULIAN_DAY = datetime(1970, 1, 1), 2440587.5, 1721425.5
_SPAN = re.compile(r"([+-]?) *(\d+(?:\.\d+)?) *(second|minute|hour|day|week|month|year)s?")
_STARTS = {"start of day": {}, "start of month": {"day": 1}, "start of year": {"month": 1, "day": 1}}


def moment(cell: Value, *modifiers: Value) -> str | None:
    """The date with its modifiers applied, as a text that SQLite reads."""
    if is_blank(cell) or None in modifiers:
        return None
    changes = [display(each).strip().lower() for each in modifiers]
    with within_calendar():
        if changes[:1] == ["unixepoch"]:
            found, is_local = _EPOCH + timedelta(seconds=float(cell)), False
            del changes[0]
        else:
            found, is_local = _read(cell)
        for change in changes:
            found = found if change == "localtime" and is_local else _changed(found, change)
    return found.isoformat(" ")


def _read(cell: Value) -> tuple[datetime, bool]:
    """With whether it is known to be in local time."""
    if not isinstance(cell, str) and _FIRST_JULIAN_DAY <= cell < 1e7:
        return _EPOCH + timedelta(milliseconds=round((cell - _JULIAN_EPOCH) * 86_400_000)), False
    if display(cell).lower() == "now":
        return datetime.now(), True
    if (seconds := clock_seconds(cell)) is not None and 0 <= seconds <= 86_400:
        return datetime(2000, 1, 1) + timedelta(seconds=seconds), False
    day = to_date(cell)
    return wall_clock(day), not isinstance(day, datetime) or day.tzinfo is not None


def _changed(found: datetime, change: str) -> datetime:
    if span := _SPAN.fullmatch(change):
        count, unit = float(span[1] + span[2]), span[3]
        if unit not in ("month", "year"):
            return found + timedelta(**{f"{unit}s": count})
        if (months := count * (12 if unit == "year" else 1)).is_integer():
            year, month = divmod(found.year * 12 + found.month - 1 + int(months), 12)
            return found.replace(year, month + 1, min(found.day, calendar.monthrange(year, month + 1)[1]))
    if change in _STARTS:
        day = found.date().replace(**_STARTS[change])
        return datetime(day.year, day.month, day.day)
    if re.fullmatch("weekday [0-6]", change):
        return found + timedelta(days=(int(change[-1]) - found.isoweekday()) % 7)
    if (seconds := clock_seconds(change.removeprefix("+"))) is not None:
        return found + timedelta(seconds=seconds)
    if change == "localtime":
        return wall_clock(found.replace(tzinfo=UTC))
    if change == "utc":
        return found.astimezone(UTC).replace(tzinfo=None)
    fix = "Write it like '+30 days', '-1 month', 'start of month' or 'weekday 1'."
    raise DataError(f"A date cannot be changed by {describe(change)}.", fix=fix)


def strftime(pattern: Value, text: str | None) -> str | None:
    if pattern is None or text is None:
        return None
    found = datetime.fromisoformat(text)
    seconds = (found - _EPOCH).total_seconds()
    own = {"%f": f"{found:%S.%f}"[:6], "%s": str(int(seconds)), "%J": display(seconds / 86_400 + _JULIAN_EPOCH)}
    if pattern in own:
        return own[pattern]
    return date_texts.strftime(found, re.sub("%.", lambda code: own.get(code[0], code[0]), display(pattern)))
