"""Converts stored schedules, triggers and slots for front ends. Call these functions inside a transaction."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from peewee import JOIN, fn

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.schedules import Schedule, ScheduleBase, Slot, Trigger
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.times import time_of
from tipeline.features.runs.history.lookup import standing_retry
from tipeline.features.schedules.description import describe
from tipeline.features.schedules.repository import inputs_of, select_plans, timing_of, when_of
from tipeline.features.schedules.schemas import DayEntry, ScheduleRow, SlotRow, Timing
from tipeline.features.schedules.timing import Times
from tipeline.features.schedules.triggers import KINDS
from tipeline.features.schedules.zones import fixed_moment

MOST_COUNTED = 24
"""At most this many of one schedule's coming times in a day are counted."""


def schedule_row(store: Store, plan: ScheduleBase) -> ScheduleRow:
    when, inputs = when_of(plan), inputs_of(store, plan)
    schedule = plan if isinstance(plan, Schedule) else None
    trigger = plan if isinstance(plan, Trigger) and plan.enabled else None
    last = slots_of(plan).first()
    return ScheduleRow(
        identifier=plan.identifier,
        task=plan.task.identifier,
        workflow=plan.task.name,
        when=when,
        description=describe(when) if isinstance(when, Timing) else KINDS[when.kind].describe(when),
        enabled=plan.enabled,
        inputs={name: value for name, value in inputs.items() if name in plan.variables},
        secret_inputs=[name for name in inputs if name not in plan.variables],
        missed=schedule.missed if schedule else "all",
        overlap=plan.overlap,
        expect_by=plan.expect_by,
        next_run_at=schedule.next_due if schedule and plan.enabled else None,
        last_run_at=plan.last_run_at,
        last_slot=last and slot_row(last),
        problem=trigger.problem if trigger else None,
        problem_since=trigger.problem_since if trigger else None,
        overdue_since=plan.overdue_since,
    )


def slots_of(plan: ScheduleBase) -> Any:
    slots = _with_runs(Slot.select(Slot, RunRecord.state, RunRecord.run_id)).where(Slot.plan == plan.identifier)
    return slots.order_by(Slot.due_at.desc(), Slot.id.desc()).objects()


def slot_row(slot: Any) -> SlotRow:
    row = SlotRow(slot.id, slot.due_at, slot.outcome, slot.late, slot.label, slot.reason, slot.run, slot.state)
    row = msgspec.structs.replace(row, run_id=slot.run_id)
    retry = standing_retry(slot.run) if slot.state not in (None, "success") else None
    return msgspec.structs.replace(row, retry_status=retry.state) if retry else row


def live_schedules() -> Any:
    return select_plans(Schedule).where(Schedule.enabled, WorkflowRecord.trashed_at.is_null())


def day_bounds(day: date, zone: ZoneInfo) -> tuple[datetime, datetime]:
    first, following = (fixed_moment(datetime.combine(day + timedelta(days=n), time()), zone) for n in (0, 1))
    return first, following - timedelta(microseconds=1)


def past_entries(day: date, zone: ZoneInfo) -> Iterator[DayEntry]:
    columns = (
        fn.MIN(Slot.due_at).coerce(False),
        fn.COUNT(Slot.id),
        Slot.plan,
        WorkflowRecord.name,
        Slot.outcome,
        Slot.run,
    )
    slots = _with_runs(Slot.select(*columns, RunRecord.state).join(WorkflowRecord))
    slots = slots.where(Slot.due_at.between(*day_bounds(day, zone)), WorkflowRecord.trashed_at.is_null())
    for at, count, *rest in slots.group_by(Slot.plan, Slot.outcome, RunRecord.state).tuples():
        yield DayEntry(day, time_of(at), count, False, *rest)


def coming_entries(schedule: Schedule, first: date, last: date, zone: ZoneInfo) -> Iterator[DayEntry]:
    timing = msgspec.json.encode(timing_of(schedule))
    for day, at, count in _counts_by_day(timing, schedule.next_due, first, last, zone):
        more = count > MOST_COUNTED
        yield DayEntry(day, at, min(count, MOST_COUNTED), more, schedule.identifier, schedule.task.name, None)


@lru_cache(maxsize=2048)
def _counts_by_day(
    timing: bytes, next_due: datetime, first: date, last: date, zone: ZoneInfo
) -> list[tuple[date, datetime, int]]:
    """Returns each day's first time and count of times. Cached, since an open week view asks after every run."""
    times, counts = Times(msgspec.json.decode(timing, type=Timing)), []
    moment = times.after(max(next_due, day_bounds(first, zone)[0]) - timedelta(microseconds=1))
    while moment and (day := moment.astimezone(zone).date()) <= last:
        at, count, end = moment, 0, max(moment, day_bounds(day, zone)[1])
        while moment and moment <= end:
            count += 1
            moment = times.after(end if count > MOST_COUNTED else moment)
        counts.append((day, at, count))
    return counts


def _with_runs(slots: Any) -> Any:
    return slots.join_from(Slot, RunRecord, JOIN.LEFT_OUTER, on=Slot.run == RunRecord.identifier)
