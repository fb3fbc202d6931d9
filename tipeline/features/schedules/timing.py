"""The times at which a schedule is due. All of them are in UTC."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from tipeline.features.schedules.cron import Cron, checked_cron
from tipeline.features.schedules.schemas import Timing
from tipeline.features.schedules.workdays import Workdays, whole_place
from tipeline.features.schedules.zones import fixed_moment, in_utc, wall_time, zone_name
from tipeline.workflow.problems import UserError

DAY = 86_400
MAX_INTERVAL = 3660 * DAY
MAX_WORKING_DAY = 23
MAX_DAYS_OFF = 2000
YEARS = range(1970, 2200)

_MOST_DAYS_PASSED_OVER = 3000
_CALENDAR_CYCLE = 28
"""Years after which the dates fall on the same weekdays again."""
_INSTANT = timedelta(microseconds=1)


class Times:
    """Calculates a timing's due times. Not thread-safe. The timing must come from `checked`."""

    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._zone = ZoneInfo(timing.zone)
        self._cron = Cron(timing.cron, self._zone) if timing.cron else None
        self._days = Workdays(timing.holidays, timing.days_off, timing.working_day)

    def after(self, moment: datetime) -> datetime | None:
        """The first time that is later than `moment`."""
        moment = moment.astimezone(UTC)
        for _ in range(_MOST_DAYS_PASSED_OVER):
            if (found := self._on_any_day(moment)) is None or found.year not in YEARS:
                break
            day = found.astimezone(self._zone).date()
            if self._days.allow(day):
                return found
            moment = max(found, fixed_moment(datetime.combine(day + timedelta(days=1), time()), self._zone) - _INSTANT)
        return None

    def following(self, moment: datetime) -> Iterator[datetime]:
        while found := self.after(moment):
            yield (moment := found)

    def between(self, first: datetime, last: datetime) -> Iterator[datetime]:
        """Yields the due times from `first` to `last`, both included."""
        return takewhile(lambda found: found <= last, self.following(first - _INSTANT))

    def latest(self, first: datetime, last: datetime, most: int) -> list[datetime]:
        """Returns the last `most` times of `between`, at a cost that does not depend on the number of earlier times."""
        found = list(islice(self.between(first, last), most + 1))
        if len(found) <= most:
            return found
        found, span = [], timedelta(seconds=most)
        while len(found) < most:
            start = max(first, last - span)
            found[:0] = self.between(start, last)
            last, span = start - _INSTANT, span * 2
        return found[-most:]

    def _on_any_day(self, moment: datetime) -> datetime | None:
        timing = self._timing
        if self._cron:
            return self._cron.after(moment)
        if not (timing.every_seconds and timing.starts_at):
            return timing.run_at if timing.run_at and timing.run_at > moment else None
        step = timedelta(seconds=timing.every_seconds)
        passed = (moment - timing.starts_at) // step
        if not timing.keeps_time:
            return timing.starts_at + max(passed + 1, 0) * step
        wall = wall_time(timing.starts_at, self._zone) + max(passed - 1, 0) * step
        while (found := fixed_moment(wall, self._zone)) <= moment:
            wall += step
        return found


def checked(timing: Timing, now: datetime) -> Timing:
    """Returns the timing normalized, with its defaults filled in. Refuses a timing that would never be due."""
    if sum(part is not None for part in (timing.cron, timing.every_seconds, timing.run_at)) != 1:
        raise UserError("A schedule needs exactly one of a cron expression, an interval and a single time.")
    if timing.every_seconds is not None and not 1 <= timing.every_seconds <= MAX_INTERVAL:
        raise UserError("An interval must be between one second and ten years.")
    if abs(timing.working_day or 0) > MAX_WORKING_DAY:
        raise UserError(f"Working days are counted up to {MAX_WORKING_DAY} in a month.")
    if len(timing.days_off) > MAX_DAYS_OFF:
        raise UserError(f"A schedule can have {MAX_DAYS_OFF:,} days off at most.")
    if any(moment and moment.year not in YEARS for moment in (timing.run_at, timing.starts_at, now)):
        raise UserError(f"Give a date between the years {YEARS[0]} and {YEARS[-1]}.")
    zone = ZoneInfo(zone_name(timing.zone))
    timing = replace(
        timing,
        zone=zone.key,
        cron=None if timing.cron is None else checked_cron(timing.cron),
        run_at=timing.run_at and in_utc(timing.run_at, zone),
        starts_at=in_utc(timing.starts_at or now.replace(microsecond=0), zone) if timing.every_seconds else None,
        keeps_time=timing.keeps_time and (timing.every_seconds or 1) % DAY == 0,
        holidays=whole_place(timing.holidays),
        days_off=sorted(set(timing.days_off)),
    )
    if timing.run_at and timing.run_at <= now:
        raise UserError(f"{timing.run_at.astimezone(zone):%Y-%m-%d %H:%M} has already passed in {zone.key}.")
    first = Times(timing).after(now)
    if first is None or (timing.cron and first.year > now.year + _CALENDAR_CYCLE):
        what = f"“{timing.cron}”" if timing.cron and timing.working_day is None else "This schedule"
        raise UserError(f"{what} would never run: there is no such day, or it is always a day off.")
    return timing
