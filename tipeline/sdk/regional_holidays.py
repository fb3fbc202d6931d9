"""Holidays that most of a country keeps, though they are not national: Easter Monday in the United Kingdom."""

from collections import Counter
from datetime import date
from functools import cache

_USUAL_YEAR = 2026


@cache
def widely_kept(country: str, year: int) -> dict[date, bool]:
    """The working days that at least two thirds of the regions have off, each with whether all of them have."""
    import holidays

    if year != _USUAL_YEAR and not needs_region(country):  # Which saves working out dozens of regions for each year.
        return {}
    national = holidays.country_holidays(country, years=year)
    regions = national.subdivisions
    kept = Counter(day for code in regions for day in holidays.country_holidays(country, subdiv=code, years=year))
    return {
        day: count == len(regions)
        for day, count in kept.items()
        if count > 1 and 3 * count >= 2 * len(regions) and national.is_working_day(day)
    }


def needs_region(country: str) -> bool:
    return bool(widely_kept(country, _USUAL_YEAR))
