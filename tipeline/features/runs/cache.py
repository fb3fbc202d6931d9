"""The stored results of cached steps and workflows."""

from datetime import datetime, timedelta

from tipeline.db.database import Store
from tipeline.db.models.journal import CacheEntry
from tipeline.db.paging import PAGE_SIZE, Page, Schema, page_of
from tipeline.rpc import operation


class CacheRow(Schema):
    key: str
    kind: str
    owner: str
    label: str
    size_bytes: int
    hits: int
    created_at: datetime
    expires_at: datetime


class Cache:
    def __init__(self, store: Store) -> None:
        self._store = store

    @operation("view")
    def list(self, offset: int = 0, limit: int = PAGE_SIZE) -> Page[CacheRow]:
        columns = [field for field in CacheEntry._meta.sorted_fields if field.name != "value"]
        with self._store.reading():
            return page_of(CacheEntry.select(*columns).order_by(CacheEntry.created_at.desc()), _row, offset, limit)

    @operation("admin")
    def clear(self, key: str | None = None) -> int:
        """Deletes the entry with this key, or all entries. Returns the number deleted."""
        with self._store.writing():
            query = CacheEntry.delete()
            return int((query.where(CacheEntry.key == key) if key else query).execute())


def _row(entry: CacheEntry) -> CacheRow:
    expires = entry.created_at + timedelta(seconds=entry.ttl_seconds)
    return CacheRow(
        entry.key, entry.kind, entry.owner, entry.label, entry.size_bytes, entry.hits, entry.created_at, expires
    )
