"""The journal in SQLite: exact, typed and encrypted."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tipeline.engine.files.changes import Change
from tipeline.engine.host import Entry, EntryState
from tipeline.engine.trace import Execution
from tipeline.history.batches import Batches
from tipeline.history.changes import Stored, describe, kept_content, seal, unseal
from tipeline.history.recorder import STATEMENT
from tipeline.history.redaction import Redactor
from tipeline.history.shapes import ChangeRow
from tipeline.sdk import Row
from tipeline.store.database import Store
from tipeline.store.runs import ROW_SPAN, Pipeline
from tipeline.store.settings import read_setting

_PART_BYTES = 4_000_000
_ONE = "pipeline_id = ? AND inherited = ? AND address = ?"
_WRITE = """
INSERT INTO journal (pipeline_id, address, tick, kind, state, item, fingerprint, cleanup, data)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    (tick, state, fingerprint, data) = (excluded.tick, excluded.state, excluded.fingerprint, excluded.data)"""
_UNDONE = """
UPDATE journal SET state = 'undone' WHERE pipeline_id = ?1 AND inherited = 0 AND kind = 'files' AND state = 'done'
    AND address = (SELECT address FROM pipeline_change WHERE id = ?2)"""


class StoredJournal:
    """Implements `engine.host.Journal`."""

    def __init__(self, store: Store, pipeline: Pipeline, batches: Batches, redactor: Redactor, scratch: Path) -> None:
        self._store = store
        self._id: int = pipeline.id
        self._preview: bool = pipeline.preview
        self._batches = batches
        self._redactor = redactor
        self._scratch = scratch
        self._kept: set[str] = set()
        self._last_external: int | None = None
        self.digest = store.vault.digest
        self.commit = batches.commit
        self.own: dict[bytes, Entry] = {}
        self.inherited: dict[bytes, Entry] = {}
        columns = "address, tick, kind, state, item, fingerprint, cleanup, inherited"
        for row in batches.select(f"SELECT {columns} FROM journal WHERE pipeline_id = ? ORDER BY id", self._id):
            (self.inherited if row[-1] else self.own)[row[0]] = Entry(*row)
        ((last,),) = batches.select("SELECT max(id) FROM pipeline_change WHERE pipeline_id = ?", self._id)
        self._change_id: int = last or self._id * ROW_SPAN

    def queue(self, sql: str, *parameters: Any) -> None:
        self._batches.queue.append((STATEMENT, 0, (sql, parameters)))

    def data(self, entry: Entry) -> Row:
        ((data,),) = self._batches.select(f"SELECT data FROM journal WHERE {_ONE}", *self._key(entry))
        found: Row = self._store.vault.unseal(data)
        return found

    def statement(self, entry: Entry, data: Row) -> tuple[str, tuple[Any, ...]]:
        facts = (entry.address, entry.tick, entry.kind, entry.state, entry.item, entry.fingerprint, entry.cleanup)
        return _WRITE, (self._id, *facts, self._store.vault.seal(data))

    def write(self, entry: Entry, data: Row) -> None:
        sql, parameters = self.statement(entry, data)
        self.queue(sql, *parameters)

    def mark(self, entry: Entry, state: EntryState) -> None:
        entry.state = state
        self.queue(f"UPDATE journal SET state = ? WHERE {_ONE}", state, *self._key(entry))

    def forget(self, entry: Entry) -> None:
        self.queue(f"DELETE FROM journal WHERE {_ONE}", *self._key(entry))

    def stops_at(self, tick: int) -> None:
        self.queue("UPDATE pipeline_plan SET resume_tick = ? WHERE pipeline_id = ?", tick, self._id)

    def keep(self, real: Path, digest: str) -> bool:
        if digest in self._kept:
            return True
        size = real.stat().st_size
        if size > read_setting(self._store, "keptFileMb") * 1_000_000:
            return False
        if self._preview:
            shutil.copyfile(real, self._scratch / digest)
        else:
            self._keep_parts(real, size, self.digest(digest.encode()))
        self._kept.add(digest)
        return True

    def kept(self, digest: str) -> Iterable[bytes]:
        self.commit()
        return [(self._scratch / digest).read_bytes()] if self._preview else kept_content(self._store, digest)

    def add_changes(self, entry: Entry, execution: Execution, changes: Sequence[Change]) -> None:
        for change in changes:
            change.id, change.restoring = self._change_id + 1, entry.kind == "restore"
            self._add(
                entry, execution, "restore" if change.restoring else change.kind, Stored(describe(change), change)
            )

    def add_external(self, entry: Entry, execution: Execution, sentence: str, note: str | None) -> None:
        self._add(entry, execution, "external", Stored(ChangeRow("external", sentence, note=note)))
        self._last_external = self._change_id

    def drop_external(self) -> None:
        self.queue("DELETE FROM pipeline_change WHERE id = ?", self._last_external)

    def changes_from(self, tick: int, until: int) -> list[Change]:
        self.commit()
        sql = "SELECT data FROM pipeline_change WHERE pipeline_id = ? AND tick BETWEEN ? AND ? AND NOT taken_back"
        rows = self._batches.select(f"{sql} ORDER BY id DESC", self._id, tick, until)
        changes = (unseal(self._store, data).change for (data,) in rows)
        return [change for change in changes if change and not change.restoring]

    def took_back(self, changes: Sequence[Change]) -> None:
        for change in changes:
            self.queue(_UNDONE, self._id, change.id)
            self.queue("DELETE FROM pipeline_change WHERE id = ?", change.id)

    def _key(self, entry: Entry) -> tuple[Any, ...]:
        return self._id, entry.inherited, entry.address

    def _keep_parts(self, real: Path, size: int, key: bytes) -> None:
        """Part 0 goes in last, so that it stands for a whole copy."""
        with real.open("rb") as file:
            for part in reversed(range(size // _PART_BYTES + 1)):
                file.seek(part * _PART_BYTES)
                data = self._store.vault.encrypt(file.read(_PART_BYTES))
                self.queue("INSERT OR IGNORE INTO kept_file VALUES (NULL, ?, ?, ?, ?)", self._id, key, part, data)
                if part:
                    self.commit()

    def _add(self, entry: Entry, execution: Execution, kind: str, stored: Stored) -> None:
        # A preview is checked by its own user, who needs to see the recipients.
        hide = self._redactor.mask_secrets if self._preview else self._redactor.text
        shown, step, label = stored.shown, execution.site.step, execution.block.label
        shown.target = hide(shown.target)
        shown.source, shown.item = shown.source and hide(shown.source), label and hide(label)
        shown.step, shown.action = step.name, step.action_name
        self._change_id += 1
        row = (self._change_id, self._id, entry.address, entry.tick, kind, seal(self._store, stored))
        self.queue("INSERT INTO pipeline_change VALUES (?, ?, ?, ?, ?, 0, ?)", *row)
