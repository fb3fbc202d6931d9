"""Models of what a run needs to be resumed, retried or undone, and of what it leaves for later runs."""

from peewee import BlobField, BooleanField, ForeignKeyField, IntegerField, JSONField, TextField

from tipeline.db.models.base import Record, time_field
from tipeline.db.models.runs import RunRecord
from tipeline.db.times import now


class SnapshotRecord(Record):
    """What the run was started with. Without this row, it can be neither resumed nor retried."""

    pipeline = ForeignKeyField(RunRecord, primary_key=True)
    resume_tick = IntegerField(null=True)
    flushed_tick = IntegerField(default=0)
    data = BlobField()

    class Meta:
        table_name = "pipeline_plan"


class JournalRecord(Record):
    pipeline = ForeignKeyField(RunRecord)
    address = BlobField()
    tick = IntegerField()
    kind = TextField()
    state = TextField()
    item = BlobField(null=True)
    fingerprint = BlobField(null=True)
    cleanup = BooleanField(default=False)
    inherited = BooleanField(default=False)
    data = BlobField(null=True)

    class Meta:
        table_name = "journal"


class ChangeRecord(Record):
    pipeline = ForeignKeyField(RunRecord)
    address = BlobField()
    tick = IntegerField()
    kind = TextField()
    taken_back = BooleanField(default=False)
    data = BlobField()

    class Meta:
        table_name = "pipeline_change"


class KeptFile(Record):
    pipeline = ForeignKeyField(RunRecord)
    digest = BlobField()
    part = IntegerField()
    data = BlobField()


class ApprovalRecord(Record):
    pipeline = ForeignKeyField(RunRecord)
    address = BlobField()
    title = TextField()
    details = BlobField()
    approvers = JSONField()
    allow_self_approval = BooleanField()
    approve_on_timeout = BooleanField()
    created_at = time_field(default=now)
    expires_at = time_field(null=True)
    approved = BooleanField(null=True)
    comment = TextField(default="")
    decided_by = TextField(null=True)
    decided_at = time_field(null=True)

    class Meta:
        table_name = "approval"


class Alert(Record):
    key = BlobField()
    title = TextField()
    message = TextField()
    level = TextField()
    count = IntegerField(default=1)
    flow_name = TextField(null=True)
    pipeline_identifier = TextField(null=True)
    created_at = time_field(default=now)
    updated_at = time_field(default=now)
    resolved_at = time_field(null=True)


class DoneItem(Record):
    """An item of a loop with `once`: claimed by a run at work on it, `finished`, or `failed` after an effect."""

    origin = TextField()
    key = BlobField()
    label = BlobField()
    pipeline_identifier = TextField()
    finished = BooleanField()
    done_at = time_field(default=now)
    name = BlobField(null=True)
    loop = TextField(null=True)
    fields = JSONField(null=True)
    marks = JSONField(null=True)
    failed = BooleanField(default=False)
    progress = BlobField(null=True)


class CacheEntry(Record):
    key = TextField(primary_key=True)
    kind = TextField()
    owner = TextField()
    label = TextField()
    size_bytes = IntegerField()
    ttl_seconds = IntegerField()
    hits = IntegerField(default=0)
    source_pipeline = TextField(null=True)
    created_at = time_field(default=now)
    last_hit_at = time_field(null=True)
    value = TextField()

    class Meta:
        table_name = "cache_entries"
