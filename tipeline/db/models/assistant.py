"""The requests that the assistant was given."""

from peewee import IntegerField, JSONField, TextField

from tipeline.db.models.base import Record, time_field
from tipeline.db.times import now
from tipeline.workflow.identifiers import new_identifier


class AgentRun(Record):
    correlation_id = TextField(default=new_identifier)
    prompt = TextField()
    answer = TextField(null=True)
    status = TextField(default="running")
    task_identifier = TextField(null=True)
    task_name = TextField(null=True)
    pipeline_identifier = TextField(null=True)
    error = TextField(null=True)
    details = JSONField(default=dict)
    """An `assistant.schemas.RequestDetails`. Like the prompt and the answer, it holds no secrets."""
    process = IntegerField(null=True)
    """The id of the process that is working on the request."""
    created_at = time_field(default=now)
    finished_at = time_field(null=True)
