"""Stored schedules and triggers. Everything here works inside a transaction."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.schedules import Schedule, ScheduleBase, Trigger
from tipeline.db.models.workflows import Tag, WorkflowRecord, WorkflowTag
from tipeline.features.schedules.schemas import Timing, When
from tipeline.sdk import Row
from tipeline.workflow.problems import UserError
from tipeline.workflow.schema import DRAFT_TAG

TABLES = (Schedule, Trigger)

_TIMING = [name for name in Timing.__struct_fields__ if name != "days_off"]


def select_plans(table: type[ScheduleBase]) -> Any:
    """Returns a query of schedules or triggers, joined with their workflows' names but not the documents."""
    return table.select(
        table, WorkflowRecord.id, WorkflowRecord.identifier, WorkflowRecord.name, WorkflowRecord.trashed_at
    ).join(WorkflowRecord)


def find_plan(identifier: str) -> ScheduleBase | None:
    found = (select_plans(table).where(table.identifier == identifier).first() for table in TABLES)
    return next(filter(None, found), None)


def plans_of(task: WorkflowRecord) -> Iterator[ScheduleBase]:
    for table in TABLES:
        yield from select_plans(table).where(table.task == task).order_by(table.id)


def timing_of(schedule: Schedule) -> Timing:
    days_off = [date.fromisoformat(day) for day in schedule.days_off]
    return Timing(days_off=days_off, **{name: getattr(schedule, name) for name in _TIMING})


def timing_columns(timing: Timing) -> dict[str, Any]:
    return {name: getattr(timing, name) for name in _TIMING} | {"days_off": list(map(str, timing.days_off))}


def when_of(plan: ScheduleBase) -> When:
    if isinstance(plan, Trigger):
        when: When = msgspec.convert(plan.settings, When)
        return when
    assert isinstance(plan, Schedule)
    return timing_of(plan)


def inputs_of(store: Store, plan: ScheduleBase) -> Row:
    return dict(store.vault.unseal(bytes(plan.sealed_variables)) if plan.sealed_variables else plan.variables)


def refuse_draft(task: WorkflowRecord) -> None:
    """Raises if the workflow is tagged as a draft: nobody has checked a draft, so it must not run unattended."""
    tags = Tag.select(Tag.label).join(WorkflowTag).where(WorkflowTag.task == task).scalars()
    if DRAFT_TAG in map(str.casefold, tags):
        raise UserError(f"“{task.name}” is a draft. Check it, then mark it as ready by removing its tag “{DRAFT_TAG}”.")


def is_spent(plan: ScheduleBase) -> bool:
    """Returns whether the schedule is off because its last time has passed, and not because a person paused it."""
    return isinstance(plan, Schedule) and plan.next_due is None
