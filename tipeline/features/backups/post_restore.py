"""Keeps a restored home from repeating work that was done after the backup was made."""

from contextlib import closing
from datetime import datetime

from tipeline.db.database import Store
from tipeline.db.models.gaps import note_gap
from tipeline.db.models.journal import SnapshotRecord
from tipeline.db.models.machines import Token
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.schedules import Schedule, Slot, Trigger
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.times import now
from tipeline.features.run_status import ACTIVE
from tipeline.features.runs import lifecycle
from tipeline.features.schedules.deadlines import deadline_after
from tipeline.features.schedules.repository import TABLES, timing_of
from tipeline.features.schedules.timing import Times

_SUBJECTS = """
SELECT identifier FROM task UNION SELECT origin FROM pipeline WHERE raw_log IS NULL UNION SELECT origin FROM done_item
UNION SELECT identifier FROM pipeline JOIN pipeline_plan ON pipeline_id = id WHERE state != 'success'"""


def skip_the_gap(store: Store) -> None:
    """Marks active runs as interrupted, and skips past due times: both may have been dealt with after the backup."""
    moment = now()
    with store.writing():
        active = RunRecord.status.in_(ACTIVE)
        SnapshotRecord.delete().where(
            SnapshotRecord.pipeline.in_(RunRecord.select(RunRecord.id).where(active))
        ).execute()
        lifecycle.interrupt_all(store.database.connection(), ("pending", "running"))
        Slot.update(outcome="skipped", reason="A backup was restored.").where(Slot.outcome == "waiting").execute()
        for schedule in Schedule.select().where(Schedule.enabled, Schedule.next_due < moment):
            schedule.next_due = Times(timing_of(schedule)).after(moment)
            schedule.enabled = schedule.next_due is not None
            schedule.save()
        for table in TABLES:
            for plan in table.select().where(table.next_deadline < moment):
                plan.next_deadline = deadline_after(plan, moment)
                plan.save()


def hold_back(store: Store, made: datetime) -> list[str]:
    """Pauses triggers, holds tokens and makes runs ask first. Returns notes for the user.

    This is for a home that has no record of what happened after the backup was `made`.
    """
    when = f"{made.astimezone():%d %b %Y at %H:%M}"
    notes = [
        f"This home cannot know what was done after {when}. Unfinished runs, and workflows that go by what they have "
        "done before, ask before they go on."
    ]
    with closing(store.connect()) as database:
        note_gap(database, f"The home was restored from a backup of {when}, and knows nothing later", _SUBJECTS)
    with store.writing():
        if watching := sorted(
            set(Trigger.select(WorkflowRecord.name).join(WorkflowRecord).where(Trigger.enabled).scalars())
        ):
            Trigger.update(enabled=False, next_deadline=None).execute()
            notes.append(
                f"The triggers of these workflows are paused: {', '.join(watching)}. Before you resume one, take the "
                "files that have been dealt with out of its folder, and renew a webhook address that you had replaced."
            )
        if tokens := list(Token.select(Token.name).order_by(Token.name).scalars()):
            Token.update(held=True).execute()
            notes.append(
                f"These tokens may have been revoked since, and are on hold: {', '.join(tokens)}. "
                "Let each one in again with “tipeline token allow NAME”."
            )
    return notes
