"""Keeps a restored home from repeating work that was done after the backup was made."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import closing
from datetime import datetime
from pathlib import Path

from tipeline.db.database import Store
from tipeline.db.models.gaps import ASKS_ABOUT, HistoryGap, note_gap
from tipeline.db.models.journal import ChangeRecord, SnapshotRecord
from tipeline.db.models.machines import Token
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.schedules import Schedule, Slot, Trigger
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.times import now
from tipeline.features.run_status import ACTIVE
from tipeline.features.runs import lifecycle
from tipeline.features.runs.history.changes import unseal
from tipeline.features.runs.history.lookup import ended_since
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


def note_older_files(store: Store, replaced: Collection[str], made: datetime) -> list[str]:
    """Makes a workflow ask first if the restore has taken its later work out of a file. Returns notes for the user.

    The workflow's items stay done, so nothing else would bring that work back.
    """
    files: dict[str, set[str]] = defaultdict(set)
    with store.writing():
        changes = ChangeRecord.select(ChangeRecord.data, RunRecord.origin).join(RunRecord)
        later = changes.where(~RunRecord.preview, RunRecord.finished_at.is_null() | ended_since(made))
        for data, origin in later.tuples() if replaced else ():
            if (target := unseal(store, data).shown.target) in replaced:
                files[origin].add(Path(target).name)
        for origin, names in files.items():
            reason = f"{_older(names)} Go on only if the newer files are back, or if that work is not needed."
            HistoryGap.replace(subject=f"{origin}{ASKS_ABOUT}files", reason=reason).execute()
    return [_older(set().union(*files.values()))] if files else []


def _older(names: set[str]) -> str:
    listed = ", ".join(sorted(names)[:10]) + (" and more" if len(names) > 10 else "")
    return (
        f"A restore has put back older copies of files that runs had changed since the backup: {listed}. "
        "The newer files are under .database/replaced in the home."
    )
