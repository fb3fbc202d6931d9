"""Describes a schedule in words."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from tipeline.features.schedules.cron_presets import LAST, MONTHS, WEEKDAYS, Routine
from tipeline.features.schedules.schemas import EVERY_WORKING_DAY, Timing

_UNITS = (("week", 604_800), ("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))
_WEEKS = {(0, 1, 2, 3, 4): "weekday", tuple(range(7)): "day", (): "day"}
_MOST_TIMES = 6


def describe(timing: Timing) -> str:
    text = _rule(timing)
    off = [f"{timing.holidays} holidays"] * bool(timing.holidays)
    if count := len(timing.days_off):
        off.append(f"{count} day{'s' * (count > 1)} off")
    if off:
        text += f", {'not counting' if timing.working_day else 'except on'} {_listed(off)}"
    return text[0].upper() + text[1:]


def _rule(timing: Timing) -> str:
    zone = ZoneInfo(timing.zone)
    routine = Routine.of(timing.cron) if timing.cron else None
    if routine and len(routine.times) <= _MOST_TIMES:
        at = _listed(f"{at:%H:%M}" for at in routine.times)
        if timing.working_day is None:
            return f"{_days(routine)} at {at}"
        if not routine.days and not routine.weekdays:
            return f"{_working_days(timing.working_day, routine.months)} at {at}"
    if timing.cron:
        text = _any_cron(timing.cron)
    elif timing.run_at:
        text = f"once, on {_moment(timing.run_at.astimezone(zone))}"
    else:
        text = f"every {_interval(timing.every_seconds or 0)}"
        if timing.keeps_time and timing.starts_at:
            start = timing.starts_at.astimezone(zone)
            text += f" on {WEEKDAYS[start.weekday()]}" * ("week" in text) + f" at {start:%H:%M}"
    return text if timing.working_day is None else f"{text}, on {_working_days(timing.working_day, ())}"


def _days(routine: Routine) -> str:
    weekdays = _WEEKS.get(routine.weekdays) or _listed(WEEKDAYS[day] for day in routine.weekdays)
    if routine.week:
        return f"the {_nth(routine.week)} {weekdays} of {_months(routine.months)}"
    if routine.days:
        days = "last day" if routine.days == (LAST,) else _listed(map(ordinal, routine.days))
        short = ", if it has one," if max(routine.days) > 28 and not routine.months else ""
        return f"the {days} of {_months(routine.months)}{short}"
    return f"every {weekdays}" + f" in {_months(routine.months)}" * bool(routine.months)


def _working_days(number: int, months: tuple[int, ...]) -> str:
    if number == EVERY_WORKING_DAY:
        return "every working day" + f" in {_months(months)}" * bool(months)
    return f"the {_nth(number)} working day of {_months(months)}"


def _months(months: tuple[int, ...]) -> str:
    return _listed(MONTHS[month - 1] for month in months) or "the month"


def _nth(number: int) -> str:
    return {1: "first", LAST: "last"}.get(number) or ordinal(abs(number)) + " last" * (number < 0)


def ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _interval(seconds: int) -> str:
    unit, size = next((unit, size) for unit, size in _UNITS if seconds % size == 0)
    return unit if seconds == size else f"{seconds // size:,} {unit}s"


def _moment(moment: datetime) -> str:
    clock = f"{moment:%H:%M:%S}".removesuffix(":00")
    return f"{WEEKDAYS[moment.weekday()]} {moment.day} {MONTHS[moment.month - 1]} {moment.year} at {clock}"


def _listed(words: Iterable[str]) -> str:
    *others, last = list(words) or [""]
    return f"{', '.join(others)} and {last}" if others else last


@lru_cache(maxsize=1024)
def _any_cron(cron: str) -> str:
    from cron_descriptor import ExpressionDescriptor, FormatError, Options

    def words(fields: list[str]) -> str:
        options = Options(use_24hour_time_format=True, locale_code="en_US")
        return str(ExpressionDescriptor(" ".join(fields), options).get_description())

    *clock, days, months, weekdays = cron.upper().split()
    weekdays = re.sub(r"L(\d)", r"\1L", weekdays)  # The two libraries spell "last Friday" differently.
    try:
        if days[0] in "*?" or weekdays[0] in "*?":
            return words([*clock, days, months, weekdays])
        # Either field is enough for cron, which the library would word as if both had to match.
        other = words([*clock, "*", months, weekdays]).replace("only on", "on")
        return f"{words([*clock, days, months, '*'])}; and also {other[0].lower()}{other[1:]}"
    except FormatError:
        return f"by the cron expression {cron}"
