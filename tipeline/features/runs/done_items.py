"""The items that loops with `once` remember as done."""

import builtins
from datetime import datetime
from pathlib import Path

from tipeline.db.database import Store
from tipeline.db.models.journal import DoneItem
from tipeline.db.paging import PAGE_SIZE, Page, Schema, page_of
from tipeline.db.sources import find_workflow
from tipeline.rpc import operation


class DoneRow(Schema):
    id: int
    label: str
    run: str
    done_at: datetime
    finished: bool
    """False if a run began the item and then failed or was interrupted."""


class DoneItems:
    def __init__(self, store: Store) -> None:
        self._store = store

    @operation("view")
    def list(self, task: str, search: str = "", offset: int = 0, limit: int = PAGE_SIZE) -> Page[DoneRow]:
        """Lists the items, newest first. `task` is an installed workflow or the path of a workflow file."""
        with self._store.reading():
            origin = str(Path(task).resolve()) if Path(task).is_file() else find_workflow(task, trashed=True).identifier
            query = DoneItem.select().where(DoneItem.origin == origin).order_by(DoneItem.id.desc())
            if not search:
                return page_of(query, self._row, offset, limit)
            # Labels are encrypted, so SQLite cannot search them.
            rows = [row for row in map(self._row, query.iterator()) if search.casefold() in row.label.casefold()]
        return Page(rows[offset : offset + limit], len(rows), offset)

    @operation("admin")
    def forget(self, ids: builtins.list[int]) -> None:
        """Forgets these items, so that the next run processes them again."""
        with self._store.writing():
            for item in ids:
                DoneItem.delete_by_id(item)

    def _row(self, item: DoneItem) -> DoneRow:
        label = self._store.vault.unseal(bytes(item.label))
        return DoneRow(item.id, label, item.pipeline_identifier, item.done_at, item.finished)
