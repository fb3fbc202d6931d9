"""Counting forwards and backwards in the local calendar."""

import calendar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, TypeAlias, get_args

from tipeline.actions._help import with_help
from tipeline.actions.datetime.fields import Moment, in_utc, moment_help, on_wall_clock, within_calendar
from tipeline.sdk import Effect, Field, Number, action

_Period: TypeAlias = Literal["day", "week", "month", "quarter", "year"]
_Weekday: TypeAlias = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_WeekStart: TypeAlias = Annotated[_Weekday, Field(label="Weeks start on", advanced=True)]

_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}

_duration_help = with_help(duration="Any of years, months, weeks, days, hours, minutes and seconds: {days: 30}.")
_period_help = with_help(unit="The kind of period, in local time.", week_start="The first day of a week.")


@dataclass(frozen=True)
class Duration:
    years: int = 0
    months: int = 0
    weeks: int = 0
    days: int = 0
    hours: Number = 0
    minutes: Number = 0
    seconds: Number = 0


@action(Effect.PURE, title="Add to a date", sentence="Add {duration} to {dateTime}", result="date",
        keywords="days months later due plus")  # fmt: skip
@_duration_help
@moment_help
def add(date_time: Moment, duration: Duration) -> str:
    """Gives a later time, in UTC. A month after 31 January is the last day of February."""
    return _shifted(date_time, duration, 1)


@action(Effect.PURE, title="Subtract from a date", sentence="Take {duration} from {dateTime}", result="date",
        keywords="days months earlier ago yesterday minus")  # fmt: skip
@_duration_help
@moment_help
def subtract(date_time: Moment, duration: Duration) -> str:
    """Gives an earlier time, in UTC. A month before 31 March is the last day of February."""
    return _shifted(date_time, duration, -1)


def _shifted(moment: datetime, by: Duration, sign: int) -> str:
    with within_calendar():
        if by.years or by.months or by.weeks or by.days:
            moment = _months_later(on_wall_clock(moment), sign * (12 * by.years + by.months))
            moment += sign * timedelta(weeks=by.weeks, days=by.days)
        return in_utc(moment.astimezone(UTC) + sign * timedelta(hours=by.hours, minutes=by.minutes, seconds=by.seconds))


def _months_later(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))


@action(Effect.PURE, title="Start of a period", sentence="The start of the {unit} of {dateTime}", result="start",
        keywords="first day month week midnight")  # fmt: skip
@_period_help
@moment_help
def start_of(date_time: Moment, unit: _Period, week_start: _WeekStart = "sunday") -> str:
    """Gives the first moment of the day, week, month, quarter or year that holds a date, in UTC."""
    with within_calendar():
        return in_utc(_start(date_time, unit, week_start))


@action(Effect.PURE, title="End of a period", sentence="The end of the {unit} of {dateTime}", result="end",
        keywords="last day month week")  # fmt: skip
@_period_help
@moment_help
def end_of(date_time: Moment, unit: _Period, week_start: _WeekStart = "sunday") -> str:
    """Gives the last millisecond of the day, week, month, quarter or year that holds a date, in UTC."""
    with within_calendar():
        following = _months_later(_start(date_time, unit, week_start), _MONTHS_IN.get(unit, 0))
        following += timedelta(days={"day": 1, "week": 7}.get(unit, 0))
        return in_utc(following.astimezone(UTC) - timedelta(milliseconds=1))


def _start(moment: datetime, unit: _Period, week_start: _Weekday) -> datetime:
    day = on_wall_clock(moment).replace(hour=0, minute=0, second=0, microsecond=0)
    if unit == "week":
        return day - timedelta(days=(day.weekday() - get_args(_Weekday).index(week_start)) % 7)
    return day if unit == "day" else day.replace(month=day.month - (day.month - 1) % _MONTHS_IN[unit], day=1)


@action(Effect.PURE, title="Time between two dates", sentence="The {unit} from {date2} to {date1}",
        result="difference", keywords="days age overdue elapsed")  # fmt: skip
def difference(
    date1: Annotated[datetime, Field(label="Date")],
    date2: Annotated[datetime, Field(label="Minus")],
    unit: Literal["milliseconds", "seconds", "minutes", "hours", "days"],
) -> int:
    """Gives how many whole units lie between two dates.

    Args:
        date1: The later date. When it is the earlier one, the result is negative.
        date2: The date to count from.
        unit: Days follow the local calendar, so a day on which the clocks change counts as one.
    """
    with within_calendar():
        span = on_wall_clock(date1) - on_wall_clock(date2) if unit == "days" else date1 - date2
    whole = abs(span) // timedelta(**{str(unit): 1})
    return -whole if span.days < 0 else whole
