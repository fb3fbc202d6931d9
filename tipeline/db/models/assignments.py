"""Models of the runs that belong on the remote workers."""

from typing import TYPE_CHECKING, Literal, TypeAlias

from peewee import FloatField, ForeignKeyField, IntegerField, JSONField, TextField

from tipeline.db.models.base import Record, time_field
from tipeline.db.models.runs import RunRecord

if TYPE_CHECKING:
    pass


RollbackScope: TypeAlias = Literal["none", "unfinished", "all"]
"""Which of a run's file changes a worker is to roll back. "none" only checks that the worker answers."""


class Assignment(Record):
    pipeline = ForeignKeyField(RunRecord, primary_key=True)
    label = TextField(null=True)
    platform = TextField(null=True)
    site = TextField(null=True)
    """The id of the worker that had the run last."""
    site_name = TextField(null=True)
    ticket = TextField(null=True)
    """New each time that the run is offered. It travels through Temporal, and no worker gets the run without it."""
    offered_at = time_field(null=True)
    work = JSONField(null=True)
    """A `Continuation`, as plain data."""
    rollback = TextField(null=True, column_name="errand")
    obstacles = JSONField(null=True)
    """The changes that the worker could not roll back. None until the worker has reported."""
    turn = FloatField(default=0)
    """The `turn` of the latest `TicketClaim`: when Temporal offered the ticket."""
    losses = IntegerField(default=0)
    """The number of workers that were lost while they had this ticket."""


class RunMessageRecord(Record):
    """A log line of a run on a worker, kept until the process that follows the run has read it."""

    pipeline = ForeignKeyField(RunRecord)
    text = TextField()

    class Meta:
        table_name = "pipeline_message"
