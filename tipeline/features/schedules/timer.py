"""The APScheduler thread, with a job for each enabled schedule.

A job only wakes the scheduler. What is due is decided from the database, which survives a restart.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from peewee import chunked

from tipeline.db.database import Store
from tipeline.db.models.schedules import Schedule
from tipeline.features.schedules.repository import timing_of
from tipeline.features.schedules.schemas import Timing
from tipeline.features.schedules.timing import Times


class _TimingTrigger(BaseTrigger):  # type: ignore[misc]
    __slots__ = ("_timing",)

    def __init__(self, timing: Timing) -> None:
        self._timing = timing

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime | None:
        """Returns only future times, or APScheduler would go through every missed time after a long sleep."""
        return Times(self._timing).after(max(previous_fire_time or now, now))


class Alarm:
    def __init__(self, store: Store, ring: Callable[[str], None]) -> None:
        self._store = store
        self._ring = ring
        self._versions: dict[int, str] = {}
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(1)},
            job_defaults={"misfire_grace_time": None, "coalesce": True, "max_instances": 100},
        )
        self._scheduler.start()

    def follow_changes(self) -> None:
        with self._store.reading():
            versions = dict(
                self._store.database.execute(Schedule.select(Schedule.id, Schedule.updated_at).where(Schedule.enabled))
            )
            changed = [key for key, version in versions.items() if self._versions.get(key) != version]
            schedules = [
                row for some in chunked(changed, 500) for row in Schedule.select().where(Schedule.id.in_(some))
            ]
        for gone in self._versions.keys() - versions.keys():
            with suppress(JobLookupError):  # APScheduler has already removed a job whose last time has passed.
                self._scheduler.remove_job(str(gone))
        for schedule in schedules:
            self._scheduler.add_job(
                self._ring,
                _TimingTrigger(timing_of(schedule)),
                [schedule.identifier],
                id=str(schedule.id),
                next_run_time=schedule.next_due,
                replace_existing=True,
            )
        self._versions = versions

    def look_at_clock(self) -> None:
        """Wakes APScheduler to check the clock, since its timer stands still while the computer sleeps."""
        self._scheduler.wakeup()

    def close(self) -> None:
        self._scheduler.shutdown()
