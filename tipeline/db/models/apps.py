"""The model of apps."""

from peewee import ForeignKeyField, JSONField, TextField

from tipeline.db.models.base import Record, time_field
from tipeline.db.models.workflows import Project
from tipeline.db.times import now
from tipeline.workflow.identifiers import new_identifier


class App(Record):
    identifier = TextField(default=new_identifier)
    name = TextField()
    description = TextField(default="")
    author = TextField(default="")
    version = TextField(default="1.0.0")
    metadata = JSONField(default=dict)
    """`links`: the installed workflow behind each `file` or `hub` of the document. `draft`: unsaved changes."""
    source = JSONField()
    project = ForeignKeyField(Project, null=True)
    created_at = time_field(default=now)
    updated_at = time_field(default=now)
