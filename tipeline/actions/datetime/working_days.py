"""Working days, with a country's weekend and public holidays."""

import re
from datetime import date, timedelta
from functools import cache
from typing import TYPE_CHECKING, Annotated, TypeAlias

from tipeline.actions.datetime.fields import Day, moment_help, within_calendar
from tipeline.sdk import Choice, Context, DataError, Effect, Field, Question, action, choices_hint
from tipeline.sdk.comparisons import local_day
from tipeline.sdk.regional_holidays import widely_kept
from tipeline.sdk.shared_help import with_help

if TYPE_CHECKING:
    from holidays import HolidayBase

_DaysOff: TypeAlias = Annotated[list[date] | None, Field(label="Other days off", advanced=True)]

_calendar_help = with_help(
    country="The code of the country whose weekend and public holidays count, such as US, GB or DE. "
    "When empty, only Saturday and Sunday are off.",
    region="The code of a state or province with holidays of its own, such as BY, CA or ENG. When empty, the run asks "
    "on meeting a day that most regions have off.",
    days_off="Further dates on which nobody works, such as company holidays.",
)


@action(Effect.PURE, title="Add working days", sentence="Add {days} working days to {dateTime}", result="date",
        keywords="business holidays workday due deadline")  # fmt: skip
@_calendar_help
@moment_help
def add_working_days(
    run: Context,
    date_time: Day,
    days: Annotated[int, Field(label="Working days", minimum=-100_000, maximum=100_000)],
    country: str = "",
    region: str = "",
    days_off: _DaysOff = None,
) -> date:
    """Gives the date some working days later, as a spreadsheet's WORKDAY does.

    Args:
        days: A negative number counts backwards: -1 from the first of a month is the last working day before it.
    """
    day, off = local_day(date_time), set(map(local_day, days_off or []))
    step, left = timedelta(days=1 if days > 0 else -1), abs(days)
    with within_calendar():
        while left:
            day += step
            if day not in off:
                region = region or _region_for(run, day, country)
                left -= _is_worked(day, country, region)
    return day


@action(Effect.PURE, title="Is it a working day?", sentence="Is {dateTime} a working day?", result="working",
        keywords="business holiday weekend workday")  # fmt: skip
@_calendar_help
@moment_help
def is_working_day(
    run: Context, date_time: Day, country: str = "", region: str = "", days_off: _DaysOff = None
) -> bool:
    """Tells whether a date is neither at the weekend nor a public holiday."""
    day = local_day(date_time)
    if day in map(local_day, days_off or []):
        return False
    return _is_worked(day, country, region or _region_for(run, day, country))


def _region_for(run: Context, day: date, country: str) -> str:
    """Empty unless the day is a holiday in most regions, but not in all."""
    if not country:
        return ""
    national = _holidays(country.strip().upper(), "")
    if widely_kept(national.country, day.year).get(day, True):
        return ""
    names = {code: name for name, code in reversed(national.subdivisions_aliases.items())}
    choices = [Choice(code, names.get(code, code), {"region": code}) for code in national.subdivisions]
    message = f"{day} is a holiday in most of {national.country}, but not everywhere. Which region counts?"
    return run.ask(Question("region", message, choices))


def _is_worked(day: date, country: str, region: str) -> bool:
    if not country and not region:
        return day.weekday() < 5
    known = _holidays(country.strip().upper(), region.strip())
    if not known.start_year <= day.year <= known.end_year:
        raise DataError(
            f"The holidays of {country} are known only from {known.start_year} to {known.end_year}.",
            fix="Check the date, or leave the country empty and list the days off.",
        )
    return known.is_working_day(day) and (bool(region) or day not in widely_kept(known.country, day.year))


@cache
def _holidays(country: str, region: str) -> "HolidayBase":
    import holidays

    if not (re.fullmatch("[A-Z]{2,3}", country) and hasattr(getattr(holidays, country, None), "country")):
        raise DataError(f"“{country}” is not a country code.", fix="Give two letters, such as US, GB or DE.")
    national = holidays.country_holidays(country)
    if not region:
        return national
    regions = {name.casefold(): name for name in (*national.subdivisions, *national.subdivisions_aliases)}
    if region.casefold() not in regions:
        raise DataError(f"{country} has no region “{region}”. {choices_hint(region, national.subdivisions, most=60)}")
    return holidays.country_holidays(country, subdiv=regions[region.casefold()])
