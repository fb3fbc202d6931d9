"""Models of what joins this home to other machines."""

import hashlib

from peewee import BlobField, BooleanField, CompositeKey, FloatField, ForeignKeyField, JSONField, TextField

from tipeline.db.models.base import Record, time_field
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.schedules import Trigger
from tipeline.db.times import now


def digest_of(secret: str) -> str:
    """How a token or a webhook's address is stored. They are random and long, so a fast hash gives nothing away."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Token(Record):
    name = TextField()
    role = TextField()
    digest = TextField()
    created_at = time_field(default=now)
    last_used_at = time_field(null=True)
    labels = JSONField(default=list)
    """Those of the workflows that a worker with this token may be given."""
    held = BooleanField(default=False)
    """It came from a backup, and may have been revoked since."""
    predates_ties = BooleanField(default=False)
    """Made by 0.1.0, where several machines could share one."""


class TokenMachine(Record):
    """A machine's name, under which the token of that name may report and work."""

    token = TextField()
    machine = TextField()

    class Meta:
        primary_key = CompositeKey("machine", "token")


class ConnectionRecord(Record):
    name = TextField()
    host = TextField()
    """A ws:// or wss:// address."""
    token = BlobField(null=True)
    """Sealed."""
    certificate = TextField(null=True)
    """In PEM, trusted in place of the system's authorities."""
    reports = BooleanField(default=False)
    problem = TextField(null=True)
    """Why the last report did not get through."""
    created_at = time_field(default=now)
    updated_at = time_field(default=now)

    class Meta:
        table_name = "connections"


class UnsentDraft(Record):
    """An edit to another machine's workflow or app, made while the link was down."""

    connection = ForeignKeyField(ConnectionRecord)
    part = TextField()
    owner = TextField()
    """The identifier of a workflow or an app, as `part` is tasks or apps."""
    document = BlobField()
    """Sealed."""

    class Meta:
        primary_key = CompositeKey("connection", "part", "owner")


class Outbox(Record):
    pipeline = ForeignKeyField(RunRecord)
    connection = ForeignKeyField(ConnectionRecord)


class Machine(Record):
    """One that reports to this home."""

    id = TextField(primary_key=True)
    name = TextField(null=True)
    ip_address = TextField(null=True)
    os_info = TextField(null=True)
    current_task = TextField(null=True)
    cpu_percent = FloatField(null=True)
    ram_usage = TextField(null=True)
    last_heartbeat = time_field()
    silence_noted = BooleanField(default=False)

    class Meta:
        table_name = "worker"


class WebhookAddress(Record):
    trigger = ForeignKeyField(Trigger, primary_key=True)
    digest = TextField()

    class Meta:
        table_name = "webhook"
