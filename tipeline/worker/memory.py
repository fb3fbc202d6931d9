"""What outlasts a run, in the database: globals, the cache, and the items of loops with `once`."""

import base64
import math
from datetime import timedelta

from peewee import fn

from tipeline.engine.host import Entry
from tipeline.history.batches import Batches
from tipeline.history.journal import StoredJournal
from tipeline.history.plans import Plan
from tipeline.history.redaction import Redactor
from tipeline.sdk import Row, Value
from tipeline.store import globals as stored_globals
from tipeline.store.database import Store
from tipeline.store.records import now, time_text
from tipeline.store.replay import CacheEntry, DoneItem
from tipeline.store.runs import Pipeline
from tipeline.store.settings import read_setting

_MINE = "origin = ? AND key = ? AND pipeline_identifier = ?"


class StoredMemory:
    """Implements `engine.host.Memory`."""

    def __init__(
        self, store: Store, pipeline: Pipeline, plan: Plan, batches: Batches, journal: StoredJournal, redactor: Redactor
    ) -> None:
        self._store = store
        self._pipeline = pipeline
        self._plan = plan
        self._batches = batches
        self._journal = journal
        self._redactor = redactor
        self._previewed_globals: Row = {}
        self._previewed_items: set[bytes] = set()

    def global_names(self) -> list[str]:
        return sorted({*stored_globals.global_names(self._store), *self._previewed_globals})

    def read_global(self, name: str) -> tuple[Value, bool]:
        with self._batches.aborting():
            found = stored_globals.read_global(self._store, name)
        if name in self._previewed_globals:
            return self._previewed_globals[name], bool(found and found.secret)
        if found is None:
            raise KeyError(name)
        return found.value, found.secret

    def write_global(self, name: str, value: Value, entry: Entry | None) -> None:
        self._redactor.notice({name: value})
        with self._batches.aborting():
            found = stored_globals.read_global(self._store, name)
            if found and found.secret:
                self._redactor.remember(value)
            value = stored_globals.check_global(self._store, name, value)
        if entry is None:
            self._previewed_globals[name] = value
            return
        self._batches.commit()
        with self._batches.aborting(), self._store.writing():
            secret = self._redactor.knows(value)
            stored_globals.write_global(self._store, name, value, secret=secret, by=self._pipeline.flow_name)
            self._store.database.execute_sql(*self._journal.statement(entry, {"name": name}))

    def cached(self, key: bytes) -> Row | None:
        if self._plan.cache != "use":
            return None
        with self._batches.aborting(), self._store.reading():
            row = CacheEntry.get_or_none(CacheEntry.key == key.hex())
        if row is None or row.created_at + timedelta(seconds=row.ttl_seconds) <= now():
            return None
        if not self._pipeline.preview:
            hit = "UPDATE cache_entries SET hits = hits + 1, last_hit_at = ? WHERE key = ?"
            self._journal.queue(hit, time_text(now()), row.key)
        found: Row = self._store.vault.unseal(base64.b64decode(row.value))
        return found

    def cache(self, key: bytes, kind: str, owner: str, label: str, seconds: float, data: Row) -> None:
        if self._plan.cache == "off" or self._pipeline.preview:
            return
        value = base64.b64encode(self._store.vault.seal(data)).decode()
        room = read_setting(self._store, "cacheSizeMb") * 1_000_000 - len(value)
        if room < 0:
            return
        with self._batches.aborting(), self._store.writing():
            _evict(room)
            CacheEntry.replace(
                key=key.hex(), kind=kind, owner=owner, label=label, value=value, size_bytes=len(value),
                ttl_seconds=math.ceil(seconds), source_pipeline=self._pipeline.identifier,
            ).execute()  # fmt: skip

    def claim(self, key: bytes, label: str, *, force: bool = False) -> str | None:
        pipeline = self._pipeline
        self._batches.commit()
        with self._batches.aborting(), self._store.writing():
            row = DoneItem.get_or_none((DoneItem.origin == pipeline.origin) & (DoneItem.key == key))
            if key in self._previewed_items:
                return "An item of this name comes earlier in this run."
            if row and not force:
                if row.finished:
                    return f"It was done on {row.done_at.astimezone():%Y-%m-%d at %H:%M}."
                if row.pipeline_identifier not in (pipeline.identifier, *self._plan.chain):
                    return "Another run has begun it and not finished. Resume that run, or forget the item."
            if not pipeline.preview:
                sealed = self._store.vault.seal(self._redactor.mask_secrets(label))
                mine = {"pipeline_identifier": pipeline.identifier, "finished": False}
                DoneItem.replace(origin=pipeline.origin, key=key, label=sealed, **mine).execute()
        return None

    def release(self, key: bytes, *, done: bool) -> None:
        mine = (self._pipeline.origin, key, self._pipeline.identifier)
        if self._pipeline.preview:
            (self._previewed_items.add if done else self._previewed_items.discard)(key)
        elif done:
            self._journal.queue(
                f"UPDATE done_item SET finished = 1, done_at = ? WHERE {_MINE}", time_text(now()), *mine
            )
        else:
            self._journal.queue(f"DELETE FROM done_item WHERE {_MINE}", *mine)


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
