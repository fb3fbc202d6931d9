"""A year of firings against a calculation that shares no code with the product and no library but zoneinfo."""

import random
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import pytest

from tests.support.schedules import Days, install
from tipeline.features.schedules.schemas import Timing
from tipeline.features.schedules.timing import Times

ZONES = ["Europe/Berlin", "America/New_York", "Australia/Sydney", "America/Santiago", "Australia/Lord_Howe"]
START, END = datetime(2026, 1, 1, tzinfo=UTC), datetime(2027, 1, 1, tzinfo=UTC)
TICK = timedelta(minutes=15)

FIXED = {
    "30 2 * * *": lambda t: (t.hour, t.minute) == (2, 30),
    "45 1 * * *": lambda t: (t.hour, t.minute) == (1, 45),
    "0 0 * * *": lambda t: (t.hour, t.minute) == (0, 0),
    "30 23 * * 6": lambda t: (t.hour, t.minute, t.weekday()) == (23, 30, 5),
    "0,15 0-3 * * 0": lambda t: t.minute <= 15 and t.hour <= 3 and t.weekday() == 6,
}
WILD = {
    "30 * * * *": lambda t: t.minute == 30,
    "*/15 0-2,23 * * 6,0": lambda t: t.hour in (0, 1, 2, 23) and t.weekday() >= 5,
}


@cache
def ticks(zone):
    """Each moment of the year, with what the clock on the wall shows."""
    moments = (START + number * TICK for number in range((END - START) // TICK + 1))
    return [(moment, moment.astimezone(ZoneInfo(zone)).replace(tzinfo=None)) for moment in moments]


@cache
def as_a_cron_daemon_would(cron, zone):
    """It looks at the clock on every tick. Fixed times go by a second clock, which catches up but never goes back."""
    (_, reached), *later = ticks(zone)
    fired = []
    for moment, wall in later:
        is_due = cron in WILD and WILD[cron](wall)
        while cron in FIXED and reached < wall:
            reached += TICK
            is_due |= FIXED[cron](reached)
        fired += [moment] * is_due
    return fired


@pytest.mark.parametrize("zone", ZONES)
def test_a_years_times_are_those_of_a_cron_daemon(zone):
    for cron in FIXED | WILD:
        assert list(Times(Timing(cron, zone=zone)).between(START + TICK, END)) == as_a_cron_daemon_would(cron, zone)


@pytest.mark.parametrize("zone", ZONES)
def test_a_year_of_sleeping_and_restarting_doubles_no_slot_and_loses_none(services, zone):
    days, chance = Days(services, START.isoformat()), random.Random(zone)
    install(services)
    schedules = {cron: days.schedule(when=Timing(cron, zone=zone)) for cron in FIXED}
    while days.now < END:
        sleep = timedelta(seconds=chance.choice([1, 1800, 40_000, 86_400, 2_000_000]) * chance.uniform(1, 2))
        days.wake(min(days.now + sleep, END).isoformat(), restarted=chance.random() < 0.5)
    for cron, schedule in schedules.items():
        slots = services.schedules.slots(schedule, limit=1000).rows[::-1]
        assert [slot.due_at for slot in slots] == as_a_cron_daemon_would(cron, zone)
    assert len(as_a_cron_daemon_would("30 2 * * *", zone)) == 365
