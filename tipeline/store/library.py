"""Models of what users make: workflows, projects, tags, global variables and settings."""

from peewee import BlobField, BooleanField, CompositeKey, ForeignKeyField, JSONField, TextField

from tipeline.store.records import Record, now, time_field
from tipeline.workflow.identifiers import new_identifier


class Project(Record):
    identifier = TextField(default=new_identifier)
    name = TextField()
    description = TextField(default="")
    color = TextField(null=True)
    created_at = time_field(default=now)
    updated_at = time_field(default=now)
    redact = JSONField(default=list)
    redact_contacts = BooleanField(null=True)


class Task(Record):
    identifier = TextField(default=new_identifier)
    name = TextField()
    description = TextField(default="")
    author = TextField(default="")
    version = TextField(default="1.0.0")
    platform = TextField(null=True)
    metadata = JSONField(default=dict)
    source = JSONField()
    """Without the secrets that were typed into it; `sealed_source` is the whole document when there are any."""
    project = ForeignKeyField(Project, null=True)
    created_at = time_field(default=now)
    updated_at = time_field(default=now)
    sealed_source = BlobField(null=True)
    folder = TextField(null=True)
    trashed_at = time_field(null=True)


class Tag(Record):
    label = TextField()
    created_at = time_field(default=now)


class TaskTag(Record):
    task = ForeignKeyField(Task)
    tag = ForeignKeyField(Tag)

    class Meta:
        primary_key = CompositeKey("task", "tag")


class GlobalVariable(Record):
    identifier = TextField(default=new_identifier)
    name = TextField()
    description = TextField(default="")
    metadata = JSONField(default=dict)
    type = TextField()
    value = TextField(null=True)
    secret = BooleanField(default=False)
    readonly = BooleanField(default=False)
    created_by = TextField(null=True)
    created_at = time_field(default=now)
    updated_at = time_field(default=now)
    sealed_value = BlobField(null=True)


class Settings(Record):
    key = TextField(primary_key=True)
    value = TextField(null=True)
