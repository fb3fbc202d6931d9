"""Models of what users make: workflows, projects, tags, global variables and settings."""

from peewee import BlobField, BooleanField, CompositeKey, ForeignKeyField, IntegerField, JSONField, TextField

from tipeline.db.models.base import Record, time_field
from tipeline.db.times import now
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


class HoldsDocument(Record):
    """Read and write the document through `db.sources`."""

    source = JSONField()
    """The document without its typed secrets. If it has any secrets, `sealed_source` holds the whole document."""
    sealed_source = BlobField(null=True)


class WorkflowRecord(HoldsDocument):
    identifier = TextField(default=new_identifier)
    name = TextField()
    description = TextField(default="")
    author = TextField(default="")
    version = TextField(default="1.0.0")
    platform = TextField(null=True)
    metadata = JSONField(default=dict)
    """`links`: the installed sub-workflow for each `path`. `installedFrom`: the workflow's file. `cameAlong`: the
    workflow was installed together with a workflow that calls it. `companions`: the checksum that each companion
    file's original had when it was last installed.
    """
    project = ForeignKeyField(Project, null=True)
    created_at = time_field(default=now)
    updated_at = time_field(default=now)
    folder = TextField(null=True)
    """The working folder, relative to the home's files folder if it lies in there, so that a home can be moved."""
    trashed_at = time_field(null=True)

    class Meta:
        table_name = "task"


class WorkflowVersion(HoldsDocument):
    task = ForeignKeyField(WorkflowRecord)
    number = IntegerField()
    note = TextField(default="")
    created_at = time_field(default=now)

    class Meta:
        table_name = "task_version"


class WorkflowDraft(HoldsDocument):
    task = ForeignKeyField(WorkflowRecord, primary_key=True)
    updated_at = time_field(default=now)

    class Meta:
        table_name = "task_draft"


class Tag(Record):
    label = TextField()
    created_at = time_field(default=now)


class WorkflowTag(Record):
    task = ForeignKeyField(WorkflowRecord)
    tag = ForeignKeyField(Tag)

    class Meta:
        primary_key = CompositeKey("task", "tag")
        table_name = "task_tag"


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


class SettingRecord(Record):
    key = TextField(primary_key=True)
    value = TextField(null=True)

    class Meta:
        table_name = "settings"
