"""Models of what joins this home to other machines."""

import hashlib

from peewee import BlobField, BooleanField, CompositeKey, FloatField, ForeignKeyField, JSONField, TextField

from tipeline.db.models.base import Record, time_field
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.schedules import Trigger
from tipeline.db.times import now


def digest_of(secret: str) -> str:
    """Hashes a token or a webhook's address for storage. Both are long and random, so a fast hash is safe."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Token(Record):
    name = TextField()
    role = TextField()
    digest = TextField()
    created_at = time_field(default=now)
    last_used_at = time_field(null=True)
    labels = JSONField(default=list)
    """The labels of the workflows that a worker with this token may be given."""
    held = BooleanField(default=False)
    """The token is on hold, because it came from a backup and may have been revoked since."""
    predates_ties = BooleanField(default=False)
    """The token was made by version 0.1.0, in which several machines could share a token."""


class TokenMachine(Record):
    """A machine name under which a token may report and work. `token` is the token's name."""

    token = TextField()
    machine = TextField()

    class Meta:
        primary_key = CompositeKey("machine", "token")


class ConnectionRecord(Record):
    name = TextField()
    host = TextField()
    """A ws:// or wss:// address."""
    token = BlobField(null=True)
    """The token, encrypted with the home's key."""
    certificate = TextField(null=True)
    """A PEM certificate, trusted in place of the system's authorities."""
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
    """The identifier of a workflow if `part` is "tasks", or of an app if `part` is "apps"."""
    document = BlobField()
    """The draft, encrypted with the home's key."""

    class Meta:
        primary_key = CompositeKey("connection", "part", "owner")


class Outbox(Record):
    pipeline = ForeignKeyField(RunRecord)
    connection = ForeignKeyField(ConnectionRecord)


class Machine(Record):
    """A machine that reports to this home."""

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
