"""Which runs belong on the workers. A run that has no assignment stays on this machine, in every attempt."""

import secrets
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from peewee import FloatField, ForeignKeyField, IntegerField, JSONField, TextField, fn

from tipeline.db.database import Store
from tipeline.db.models.base import Record, time_field
from tipeline.db.models.runs import RunRecord
from tipeline.db.settings import read_setting
from tipeline.db.times import now
from tipeline.workflow.worker_labels import SERVER_LABEL, label_of

if TYPE_CHECKING:
    from tipeline.workflow.schema import TopLevel

MOST_MESSAGES = 1000

RollbackScope: TypeAlias = Literal["none", "unfinished", "all"]
"""Which of a run's file changes a worker is to put back. With none, it only shows that it is there."""


class Assignment(Record):
    pipeline = ForeignKeyField(RunRecord, primary_key=True)
    label = TextField(null=True)
    platform = TextField(null=True)
    site = TextField(null=True)
    """Of the worker that had the run last."""
    site_name = TextField(null=True)
    ticket = TextField(null=True)
    """New each time that the run is offered. It travels through Temporal, and no worker gets the run without it."""
    offered_at = time_field(null=True)
    work = JSONField(null=True)
    """A `Continuation`, as plain data."""
    rollback = TextField(null=True, column_name="errand")
    obstacles = JSONField(null=True)
    """Once the worker has put the files back."""
    turn = FloatField(default=0)
    """Of the latest claim to the ticket."""
    losses = IntegerField(default=0)
    """Workers that were lost with this ticket."""


class RunMessageRecord(Record):
    """What a run on a worker has said, until the process that follows the run has read it."""

    pipeline = ForeignKeyField(RunRecord)
    text = TextField()

    class Meta:
        table_name = "pipeline_message"


def assignment_of(run_pk: int) -> Assignment | None:
    found: Assignment | None = Assignment.get_or_none(Assignment.pipeline == run_pk)
    return found


def assign_if_set_up(store: Store, run_pk: int, details: "TopLevel") -> None:
    if read_setting(store, "temporalAddress").strip():
        assign(run_pk, details)


def assign(run_pk: int, details: "TopLevel", beside: Assignment | None = None) -> None:
    """`beside` is that of a run on whose files this one builds."""
    if beside:
        same = {name: getattr(beside, name) for name in ("label", "platform", "site", "site_name")}
        Assignment.create(pipeline=run_pk, **same)
    elif (label := label_of(details.worker_label)) != SERVER_LABEL:
        Assignment.create(pipeline=run_pk, label=label, platform=details.platform)


def new_ticket(run_pk: int, work: dict[str, Any] | None = None, rollback: RollbackScope | None = None) -> None:
    columns = {"work": work, "rollback": rollback, "obstacles": None, "turn": 0, "losses": 0}
    offered = Assignment.update(ticket=secrets.token_urlsafe(24), offered_at=now(), **columns)
    offered.where(Assignment.pipeline == run_pk).execute()


def is_offered() -> Any:
    """The condition that a run has been launched, and to the workers."""
    return fn.EXISTS(Assignment.select().where(Assignment.pipeline == RunRecord.id, Assignment.ticket.is_null(False)))


def keep_messages(store: Store, run_pk: int, texts: list[str]) -> None:
    mine = RunMessageRecord.pipeline == run_pk
    newest = (
        RunMessageRecord.select(RunMessageRecord.id).where(mine).order_by(-RunMessageRecord.id).limit(MOST_MESSAGES)
    )
    with store.writing():
        RunMessageRecord.insert_many({"pipeline": run_pk, "text": text} for text in texts[-MOST_MESSAGES:]).execute()
        RunMessageRecord.delete().where(mine, RunMessageRecord.id.not_in(newest)).execute()


def take_messages(store: Store, run: str) -> list[str]:
    with store.reading():
        said = (
            RunMessageRecord.select().join(RunRecord).where(RunRecord.identifier == run).order_by(RunMessageRecord.id)
        )
        rows = list(said)
    if rows:
        with store.writing():
            RunMessageRecord.delete().where(RunMessageRecord.id.in_([row.id for row in rows])).execute()
    return [row.text for row in rows]
