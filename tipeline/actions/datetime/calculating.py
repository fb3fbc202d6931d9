"""Counting forwards and backwards in the local calendar."""

import calendar
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Literal, TypeAlias, get_args

from tipeline.actions.datetime.fields import Day, moment_help, within_calendar
from tipeline.sdk import Effect, Field, Number, action
from tipeline.sdk.comparisons import comparable_dates
from tipeline.sdk.series import wall_clock
from tipeline.sdk.shared_help import with_help
from tipeline.sdk.values import to_moment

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
def add(date_time: Day, duration: Duration) -> date:
    """Gives a later date. A month after 31 January is the last day of February."""
    return _shifted(date_time, duration, 1)


@action(Effect.PURE, title="Subtract from a date", sentence="Take {duration} from {dateTime}", result="date",
        keywords="days months earlier ago yesterday minus")  # fmt: skip
@_duration_help
@moment_help
def subtract(date_time: Day, duration: Duration) -> date:
    """Gives an earlier date. A month before 31 March is the last day of February."""
    return _shifted(date_time, duration, -1)


def _shifted(day: date, by: Duration, sign: int) -> date:
    with within_calendar():
        clock = sign * timedelta(hours=by.hours, minutes=by.minutes, seconds=by.seconds)
        moment = day if isinstance(day, datetime) else wall_clock(day)
        if by.years or by.months or by.weeks or by.days:
            moment = _months_later(wall_clock(moment), sign * (12 * by.years + by.months))
            moment += sign * timedelta(weeks=by.weeks, days=by.days)
        return (moment.astimezone(UTC) + clock).astimezone() if clock or isinstance(day, datetime) else moment.date()


def _months_later(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))


@action(Effect.PURE, title="Start of a period", sentence="The start of the {unit} of {dateTime}", result="start",
        keywords="first day month week midnight")  # fmt: skip
@_period_help
@moment_help
def start_of(date_time: Day, unit: _Period, week_start: _WeekStart = "sunday") -> date:
    """Gives the first day of the week, month, quarter or year that holds a date; for a time, its first moment."""
    with within_calendar():
        start = _start(date_time, unit, week_start)
        return start.astimezone() if isinstance(date_time, datetime) else start.date()


@action(Effect.PURE, title="End of a period", sentence="The end of the {unit} of {dateTime}", result="end",
        keywords="last day month week")  # fmt: skip
@_period_help
@moment_help
def end_of(date_time: Day, unit: _Period, week_start: _WeekStart = "sunday") -> date:
    """Gives the last day of the week, month, quarter or year that holds a date; for a time, its last millisecond."""
    with within_calendar():
        following = _months_later(_start(date_time, unit, week_start), _MONTHS_IN.get(unit, 0))
        following += timedelta(days={"day": 1, "week": 7}.get(unit, 0))
        if not isinstance(date_time, datetime):
            return following.date() - timedelta(days=1)
        return (following.astimezone(UTC) - timedelta(milliseconds=1)).astimezone()


def _start(moment: date, unit: _Period, week_start: _Weekday) -> datetime:
    day = wall_clock(moment).replace(hour=0, minute=0, second=0, microsecond=0)
    if unit == "week":
        return day - timedelta(days=(day.weekday() - get_args(_Weekday).index(week_start)) % 7)
    return day if unit == "day" else day.replace(month=day.month - (day.month - 1) % _MONTHS_IN[unit], day=1)


@action(Effect.PURE, title="Time between two dates", sentence="The {unit} from {date2} to {date1}",
        result="difference", keywords="days age overdue elapsed")  # fmt: skip
def difference(
    date1: Day,
    date2: Annotated[date, Field(label="Minus")],
    unit: Literal["milliseconds", "seconds", "minutes", "hours", "days"],
) -> int:
    """Gives how many whole units lie between two dates.

    Args:
        date1: The later date. When it is the earlier one, the result is negative.
        date2: The date to count from.
        unit: Days follow the local calendar, so a day on which the clocks change counts as one. Where a date
            has no time, only the days of the two count.
    """
    with within_calendar():
        if unit == "days":
            later, earlier = map(wall_clock, comparable_dates(date1, date2))
        else:
            later, earlier = to_moment(date1), to_moment(date2)
        span = later - earlier
    whole = abs(span) // timedelta(**{str(unit): 1})
    return -whole if span.days < 0 else whole
