"""The present, timestamps, and which of two moments comes first."""

import operator
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, TypeAlias

from tipeline.actions.datetime.fields import Day, Moment, moment_help, within_calendar
from tipeline.sdk import DataError, Effect, Field, Number, Value, action, to_date
from tipeline.sdk.comparisons import comparable_dates
from tipeline.sdk.shared_help import with_help

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_Other: TypeAlias = Annotated[date, Field(label="Compared with")]
_other_help = with_help(date_time_to_compare="The other date. Where one of the two has no time, only their days count.")


@action(Effect.READS, title="Get the date and time", sentence="Get the date and time", result="now",
        keywords="today now clock current")  # fmt: skip
def get_current_date_time() -> datetime:
    """Gives the local time with its zone, such as 2026-03-31T14:30:00+02:00."""
    return datetime.now().astimezone().replace(microsecond=0)


@action(Effect.READS, name="nowISO", title="Get the time in UTC", sentence="Get the time in UTC", result="now",
        keywords="today now iso gmt")  # fmt: skip
def now_iso() -> str:
    """Gives the time as web services want it, such as 2026-03-31T12:30:00.000Z."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@action(Effect.PURE, title="Turn a date into a timestamp", sentence="Turn {dateTime} into a timestamp",
        result="timestamp", keywords="epoch unix milliseconds")  # fmt: skip
@moment_help
def to_timestamp(date_time: Moment) -> int:
    """Gives the milliseconds since the start of 1970 in UTC."""
    return (date_time - _EPOCH) // timedelta(milliseconds=1)


@action(Effect.PURE, title="Turn a timestamp into a date", sentence="Turn {timestamp} into a date", result="date",
        keywords="epoch unix milliseconds")  # fmt: skip
def from_timestamp(timestamp: Number) -> datetime:
    """Gives the local time that a timestamp stands for.

    Args:
        timestamp: Milliseconds since the start of 1970. Multiply seconds by 1000 first.
    """
    with within_calendar():
        return (_EPOCH + timedelta(milliseconds=timestamp)).astimezone()


@action(Effect.PURE, title="Is the date later?", sentence="Is {dateTime} after {dateTimeToCompare}?", result="later",
        keywords="compare overdue")  # fmt: skip
@_other_help
@moment_help
def is_after(date_time: Day, date_time_to_compare: _Other) -> bool:
    """Tells whether one date comes after another."""
    return bool(operator.gt(*comparable_dates(date_time, date_time_to_compare)))


@action(Effect.PURE, title="Is the date earlier?", sentence="Is {dateTime} before {dateTimeToCompare}?",
        result="earlier", keywords="compare")  # fmt: skip
@_other_help
@moment_help
def is_before(date_time: Day, date_time_to_compare: _Other) -> bool:
    """Tells whether one date comes before another."""
    return bool(operator.lt(*comparable_dates(date_time, date_time_to_compare)))


@action(Effect.PURE, title="Are the dates the same?", sentence="Is {dateTime} the same as {dateTimeToCompare}?",
        result="same", keywords="compare equal")  # fmt: skip
@_other_help
@moment_help
def is_equal(date_time: Day, date_time_to_compare: _Other) -> bool:
    """Tells whether two dates are the same day or moment, in whichever zones they are written."""
    return bool(operator.eq(*comparable_dates(date_time, date_time_to_compare)))


@action(Effect.PURE, title="Is it a date?", sentence="Is {dateTime} a date?", result="valid", keywords="check valid")
def is_valid(date_time: Annotated[Value, Field(label="Value")]) -> bool:
    """Tells whether the other date steps would accept a value.

    Args:
        date_time: The value. Text counts only with the year first: 03/04/2026 could be March or April.
    """
    try:
        to_date(date_time)
    except DataError:
        return False
    return True
