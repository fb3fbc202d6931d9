"""Models of the runs that belong on the remote workers."""

from typing import TYPE_CHECKING, Literal, TypeAlias

from peewee import FloatField, ForeignKeyField, IntegerField, JSONField, TextField

from tipeline.db.models.base import Record, time_field
from tipeline.db.models.runs import RunRecord

if TYPE_CHECKING:
    pass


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
