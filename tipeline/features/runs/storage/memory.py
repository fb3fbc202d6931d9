"""What outlasts a run, in the database: globals, the cache and approvals."""

import base64
import math
from datetime import timedelta

from filelock import BaseFileLock, FileLock, Timeout
from peewee import fn

from tipeline.db import globals as stored_globals
from tipeline.db.database import Store
from tipeline.db.globals import Global
from tipeline.db.models.journal import ApprovalRecord, CacheEntry
from tipeline.db.models.runs import RunRecord
from tipeline.db.settings import read_setting
from tipeline.db.times import now
from tipeline.features.runs.history.batch_writer import Batch
from tipeline.features.runs.history.statements import Write
from tipeline.features.runs.storage.records import RecordStorage
from tipeline.rpc import operation
from tipeline.sdk import Row, Value
from tipeline.sdk.flow import Approval as ApprovalRequest


class MemoryStorage:
    def __init__(self, store: Store, record: RunRecord, records: RecordStorage) -> None:
        self._store = store
        self._record = record
        self._records = records
        self._locks: dict[str, BaseFileLock] = {}

    def close(self) -> None:
        for name in list(self._locks):
            self.unlock_global(name)

    @operation("worker")
    def lock_global(self, name: str) -> bool:
        """Locks a global variable. Returns False if another run still holds the lock after a short wait."""
        path = self._store.home.locks / f"global-{self._store.vault.digest(name.encode()).hex()[:16]}"
        lock = FileLock(path, thread_local=False)
        try:
            lock.acquire(0.1, poll_interval=0.002)
        except Timeout:
            return False
        self._locks[name] = lock
        return True

    @operation("worker")
    def unlock_global(self, name: str) -> None:
        self._locks.pop(name).release()

    @operation("worker")
    def global_names(self) -> list[str]:
        return stored_globals.global_names(self._store)

    @operation("worker")
    def read_global(self, name: str) -> Global | None:
        return stored_globals.read_global(self._store, name)

    @operation("worker")
    def check_global(self, name: str, value: Value) -> Value:
        return stored_globals.check_global(self._store, name, value)

    @operation("worker")
    def write_global(self, name: str, value: Value, secret: bool, entry: Write) -> None:
        with self._store.writing():
            self._records.write(self._store.database.connection(), Batch([entry]))
            stored_globals.write_global(self._store, name, value, secret=secret, by=self._record.flow_name)

    @operation("worker")
    def cached(self, key: bytes) -> bytes | None:
        """Returns the cached result as packed bytes, or None if the entry is missing or has expired."""
        with self._store.reading():
            row = CacheEntry.get_or_none(CacheEntry.key == key.hex())
        if row is None or row.created_at + timedelta(seconds=row.ttl_seconds) <= now():
            return None
        return self._store.vault.decrypt(base64.b64decode(row.value))

    @operation("worker")
    def cache(self, key: bytes, kind: str, owner: str, label: str, seconds: float, packed: bytes) -> None:
        value = base64.b64encode(self._store.vault.encrypt(packed)).decode()
        room = read_setting(self._store, "cacheSizeMb") * 1_000_000 - len(value)
        if room < 0:
            return
        with self._store.writing():
            _evict(room)
            CacheEntry.replace(
                key=key.hex(), kind=kind, owner=owner, label=label, value=value, size_bytes=len(value),
                ttl_seconds=math.ceil(seconds), source_pipeline=self._record.identifier,
            ).execute()  # fmt: skip

    @operation("worker")
    def decision(self, address: bytes, request: ApprovalRequest) -> Row | None:
        """Records the approval request if it is new. Returns the decision, or None while nobody has answered."""
        with self._store.writing():
            row = self._request(address) or ApprovalRecord.create(
                pipeline=self._record.id,
                address=address,
                title=request.title,
                details=self._store.vault.seal(request.details),
                approvers=request.approvers,
                allow_self_approval=request.allow_self_approval,
                approve_on_timeout=request.approve_on_timeout,
                expires_at=now() + timedelta(seconds=request.seconds) if request.seconds else None,
            )
            if row.approved is None and row.expires_at and row.expires_at <= now():
                row.approved, row.decided_by, row.decided_at = row.approve_on_timeout, "time-out", row.expires_at
                row.save()
        if row.approved is None:
            return None
        decided_at = row.decided_at.astimezone()
        return {"approved": row.approved, "comment": row.comment, "decidedBy": row.decided_by, "decidedAt": decided_at}

    @operation("worker")
    def was_asked_otherwise(self, address: bytes, request: ApprovalRequest) -> bool:
        with self._store.reading():
            row = self._request(address)
        shown = row and (row.title, self._store.vault.unseal(bytes(row.details)))
        return bool(shown) and shown != (request.title, request.details)

    def _request(self, address: bytes) -> ApprovalRecord | None:
        row: ApprovalRecord | None = ApprovalRecord.get_or_none(pipeline=self._record.id, address=address)
        return row


def _evict(room: int) -> None:
    """Delete what has expired, and then what was used longest ago, until the rest fits into `room` bytes."""
    age = (fn.julianday("now") - fn.julianday(CacheEntry.created_at)) * 86_400
    if (CacheEntry.select(fn.total(CacheEntry.size_bytes)).scalar() or 0) <= room:
        return
    CacheEntry.delete().where(age > CacheEntry.ttl_seconds).execute()
    last_used = fn.coalesce(CacheEntry.last_hit_at, CacheEntry.created_at)
    for row in list(CacheEntry.select(CacheEntry.key, CacheEntry.size_bytes).order_by(last_used.desc())):
        room -= row.size_bytes
        if room < 0:
            row.delete_instance()
