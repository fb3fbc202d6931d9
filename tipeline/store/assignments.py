"""Which runs belong on the workers. A run that has no assignment stays on this machine, in every attempt."""

import secrets
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from peewee import FloatField, ForeignKeyField, IntegerField, JSONField, TextField, fn

from tipeline.store.database import Store
from tipeline.store.records import Record, now, time_field
from tipeline.store.runs import Pipeline
from tipeline.store.settings import read_setting

if TYPE_CHECKING:
    from tipeline.workflow.schema import TopLevel

SERVER_LABEL = "server"
"""A workflow with this label does not go to the workers."""
MOST_SAID = 1000

Errand: TypeAlias = Literal["none", "unfinished", "all"]
"""Which of a run's file changes a worker is to put back. With none, it only shows that it is there."""


class Assignment(Record):
    pipeline = ForeignKeyField(Pipeline, primary_key=True)
    label = TextField(null=True)
    platform = TextField(null=True)
    site = TextField(null=True)
    """Of the worker that had the run last."""
    site_name = TextField(null=True)
    ticket = TextField(null=True)
    """New each time that the run is offered. It travels through Temporal, and no worker gets the run without it."""
    offered_at = time_field(null=True)
    work = JSONField(null=True)
    """The fields of the Order."""
    errand = TextField(null=True)
    obstacles = JSONField(null=True)
    """Once the errand has been run."""
    turn = FloatField(default=0)
    """Of the latest claim to the ticket."""
    losses = IntegerField(default=0)
    """Workers that were lost with this ticket."""


class PipelineMessage(Record):
    """What a run on a worker has said, until the process that follows the run has read it."""

    pipeline = ForeignKeyField(Pipeline)
    text = TextField()


def label_of(typed: str | None) -> str | None:
    return " ".join((typed or "").split()).casefold() or None


def assignment_of(pipeline_id: int) -> Assignment | None:
    found: Assignment | None = Assignment.get_or_none(Assignment.pipeline == pipeline_id)
    return found


def assign_if_set_up(store: Store, pipeline_id: int, details: "TopLevel") -> None:
    if read_setting(store, "temporalAddress").strip():
        assign(pipeline_id, details)


def assign(pipeline_id: int, details: "TopLevel", beside: Assignment | None = None) -> None:
    """`beside` is that of a run on whose files this one builds."""
    if beside:
        same = {name: getattr(beside, name) for name in ("label", "platform", "site", "site_name")}
        Assignment.create(pipeline=pipeline_id, **same)
    elif (label := label_of(details.worker_label)) != SERVER_LABEL:
        Assignment.create(pipeline=pipeline_id, label=label, platform=details.platform)


def new_ticket(pipeline_id: int, work: dict[str, Any] | None = None, errand: Errand | None = None) -> None:
    columns = {"work": work, "errand": errand, "obstacles": None, "turn": 0, "losses": 0}
    offered = Assignment.update(ticket=secrets.token_urlsafe(24), offered_at=now(), **columns)
    offered.where(Assignment.pipeline == pipeline_id).execute()


def is_offered() -> Any:
    """The condition that a Pipeline has been launched, and to the workers."""
    return fn.EXISTS(Assignment.select().where(Assignment.pipeline == Pipeline.id, Assignment.ticket.is_null(False)))


def keep_said(store: Store, pipeline_id: int, texts: list[str]) -> None:
    mine = PipelineMessage.pipeline == pipeline_id
    newest = PipelineMessage.select(PipelineMessage.id).where(mine).order_by(-PipelineMessage.id).limit(MOST_SAID)
    with store.writing():
        PipelineMessage.insert_many({"pipeline": pipeline_id, "text": text} for text in texts[-MOST_SAID:]).execute()
        PipelineMessage.delete().where(mine, PipelineMessage.id.not_in(newest)).execute()


def take_said(store: Store, run: str) -> list[str]:
    with store.reading():
        said = PipelineMessage.select().join(Pipeline).where(Pipeline.identifier == run).order_by(PipelineMessage.id)
        rows = list(said)
    if rows:
        with store.writing():
            PipelineMessage.delete().where(PipelineMessage.id.in_([row.id for row in rows])).execute()
    return [row.text for row in rows]
