"""Working days, from a country's weekend and holidays and the user's own days off."""

import calendar
import threading
from collections.abc import Iterable
from datetime import date
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from tipeline.features.schedules.schemas import EVERY_WORKING_DAY
from tipeline.sdk import choices_hint
from tipeline.sdk.regional_holidays import needs_region, widely_kept
from tipeline.workflow.problems import UserError

if TYPE_CHECKING:
    from holidays import HolidayBase

_loading = threading.Lock()  # The library imports a country on first use, and not safely from two threads.


class Workdays:
    def __init__(self, place: str, days_off: Iterable[date], working_day: int | None) -> None:
        self._place = place
        self._days_off = frozenset(days_off)
        self._working_day = working_day

    def allow(self, day: date) -> bool:
        if self._working_day is None:
            return day not in self._days_off and not (self._place and day in _year(self._place, day.year))
        if not self._is_worked(day):
            return False
        if self._working_day == EVERY_WORKING_DAY:
            return True
        last = calendar.monthrange(day.year, day.month)[1]
        counted = range(1, day.day + 1) if self._working_day > 0 else range(day.day, last + 1)
        return sum(self._is_worked(day.replace(day=number)) for number in counted) == abs(self._working_day)

    def _is_worked(self, day: date) -> bool:
        if day in self._days_off:
            return False
        return _year(self._place, day.year).is_working_day(day) if self._place else day.weekday() < 5


@cache
def countries() -> dict[str, str]:
    """Returns the countries' names by code."""
    from babel import Locale
    from holidays.registry import COUNTRIES

    names = Locale("en").territories
    return {code: str(names.get(code, name)) for name, code, *_ in COUNTRIES.values()}


def regions(country: str) -> dict[str, str]:
    """Returns names by code, for the regions of a country that have holidays of their own."""
    known = _year(country, date.today().year)
    names = {code: name for name, code in reversed(known.subdivisions_aliases.items())}
    return {code: names.get(code, code) for code in known.subdivisions}


def place_code(typed: str) -> str:
    """Returns a code such as US or DE-BY, from codes or names in any letter case."""
    if not (typed := typed.strip()):
        return ""
    known = countries() | {"UK": "UK", "USA": "USA"}
    if whole := _code(typed, known):
        country, region = whole, ""
    else:
        country, _, region = typed.partition("-")
    if not (code := _code(country, known)):
        raise UserError(f"No holidays are known for “{typed}”. Give a country's code, such as US, GB-ENG or DE-BY.")
    code = {"UK": "GB", "USA": "US"}.get(code, code)
    if not region:
        return code
    if not (part := _code(region, regions(code))):
        raise UserError(f"{code} has no region “{region}”. {choices_hint(region, regions(code), most=60)}")
    return f"{code}-{part}"


def whole_place(typed: str) -> str:
    """As `place_code`, but a country whose usual holidays are regional needs its region."""
    place = place_code(typed)
    if place and "-" not in place and needs_region(place):
        codes = ", ".join(f"{place}-{code}" for code in regions(place))
        raise UserError(f"The holidays of {place} differ by region. Choose one: {codes}.")
    return place


def _code(typed: str, names: dict[str, str]) -> str | None:
    wanted = typed.strip().casefold()
    return next((code for code, name in names.items() if wanted in (code.casefold(), name.casefold())), None)


@lru_cache(maxsize=256)
def _year(place: str, year: int) -> "HolidayBase":
    country, _, region = place.partition("-")
    with _loading:
        import holidays

        known = holidays.country_holidays(country, subdiv=region or None, years=year, expand=False)
        if not region:
            known.update(*widely_kept(country, year))
        return known
