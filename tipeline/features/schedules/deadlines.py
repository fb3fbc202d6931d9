"""Raises an alert when no run has succeeded by the time of day that its owner expects."""

from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from tipeline.db.models.runs import RunRecord
from tipeline.db.models.schedules import Schedule, ScheduleBase, Slot
from tipeline.features.run_status import ACTIVE
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.repository import TABLES, select_plans
from tipeline.features.schedules.zones import fixed_moment

_INSTANT = timedelta(microseconds=1)


def deadline_after(plan: ScheduleBase, moment: datetime) -> datetime | None:
    return next(found for found in _around(plan, moment) if found > moment) if plan.expect_by else None


def check_deadlines(context: SchedulerContext) -> None:
    """Raises and closes the overdue alerts. Call this after the due schedules have been given their slots."""
    now = context.now()
    for table in TABLES:
        with context.store.reading():
            due = select_plans(table).where(table.next_deadline.is_null(False))
            plans = list(due.where((table.next_deadline <= now) | table.overdue_since.is_null(False)))
            plans = [plan for plan in plans if plan.next_deadline <= now or _has_succeeded(plan, plan.overdue_since)]
        for plan in plans:
            with context.store.writing():
                if fresh := select_plans(table).where(table.id == plan.id, table.next_deadline.is_null(False)).first():
                    _check(context, fresh, now)


def _check(context: SchedulerContext, plan: ScheduleBase, now: datetime) -> None:
    key, name = f"overdue:{plan.identifier}", plan.task.name
    if plan.overdue_since and _has_succeeded(plan, plan.overdue_since):
        plan.overdue_since = None
        context.runner.resolve_alert(key)
    if plan.next_deadline <= now:
        if (since := _expected_since(plan, now)) and not _has_succeeded(plan, since) and not plan.task.trashed_at:
            plan.overdue_since = since
            if _runs(plan).where(RunRecord.status.in_([*ACTIVE, "paused"])).exists():
                message = "A run has not ended. If it hangs, cancel it: later runs may be held up by it."
            else:
                message = "No run has succeeded. The schedule's history shows what happened."
            context.runner.raise_alert(key, f"“{name}” was not done by {plan.expect_by}", message, name)
        plan.next_deadline = deadline_after(plan, now)
    plan.save()


def _expected_since(plan: ScheduleBase, now: datetime) -> datetime | None:
    """Returns the time from which a success counts for the deadline that has just passed, or None if no run was due.

    A trigger is expected to fire every day, and a schedule only on the days on which it has a time.
    """
    deadline = _latest(plan, now)
    if not isinstance(plan, Schedule):
        return _latest(plan, deadline - _INSTANT)
    unchecked = _latest(plan, plan.next_deadline - _INSTANT)
    slots = Slot.select().where(Slot.plan == plan.identifier, Slot.due_at >= unchecked, Slot.due_at < deadline)
    if (last := slots.order_by(Slot.due_at.desc()).first()) is None:
        return None
    first: datetime = slots.where(Slot.due_at >= _latest(plan, last.due_at)).order_by(Slot.due_at).first().due_at
    return first


def _latest(plan: ScheduleBase, moment: datetime) -> datetime:
    """The last deadline that is not after `moment`."""
    return max(found for found in _around(plan, moment) if found <= moment)


def _around(plan: ScheduleBase, moment: datetime) -> list[datetime]:
    zone, at = ZoneInfo(plan.zone), time.fromisoformat(plan.expect_by)
    day = moment.astimezone(zone).date()
    return [fixed_moment(datetime.combine(day + timedelta(days=shift), at), zone) for shift in range(-2, 3)]


def _has_succeeded(plan: ScheduleBase, since: datetime) -> bool:
    return bool(_runs(plan).where(RunRecord.state == "success", RunRecord.finished_at >= since).exists())


def _runs(plan: ScheduleBase) -> Any:
    """Returns the runs that can meet the deadline: manual runs and retries too, but not another schedule's runs."""
    others = Slot.select(Slot.run).where(Slot.task == plan.task, Slot.plan != plan.identifier, Slot.run.is_null(False))
    return RunRecord.select().where(
        RunRecord.task == plan.task, ~RunRecord.preview, RunRecord.identifier.not_in(others)
    )
