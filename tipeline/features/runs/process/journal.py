"""The journal inside the run's process, with exact, typed values. The run's storage encrypts the values."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from tipeline.db.vault import keyed_digest
from tipeline.engine.basics.frames import Execution
from tipeline.engine.files.changes import Change
from tipeline.engine.host import EntryState, JournalEntry
from tipeline.features.runs.history.changes import Stored, describe, joining, packed
from tipeline.features.runs.history.recorder import Recorder
from tipeline.features.runs.history.statements import (
    AddChange,
    DropChange,
    ForgetEntry,
    KeepFilePart,
    MarkEntry,
    MarkUndone,
    SetResumeTick,
    WriteEntry,
)
from tipeline.features.runs.schemas import ChangeRow
from tipeline.features.runs.storage.attempt_config import AttemptConfig
from tipeline.features.runs.storage.records import RecordStorage
from tipeline.redaction.redactor import Redactor
from tipeline.sdk import Row
from tipeline.workflow.serialization import pack_with_currencies, unpack

_PART_BYTES = 4_000_000


def entry_write(entry: JournalEntry, data: Row) -> WriteEntry:
    facts = (entry.address, entry.tick, entry.kind, entry.state, entry.item, entry.fingerprint, entry.cleanup)
    return WriteEntry(*facts, pack_with_currencies(data))


class RunJournal:
    """Implements `engine.host.Journal`."""

    def __init__(
        self, records: RecordStorage, config: AttemptConfig, recorder: Recorder, redactor: Redactor, scratch: Path
    ) -> None:
        self._records = records
        self._preview = config.preview
        self._most_kept_bytes = config.most_kept_bytes
        self._batches = recorder.batches
        self._queue = recorder.write
        self._redactor = redactor
        self._scratch = scratch
        self._kept: set[str] = set()
        self._last_external: int | None = None
        self._change_id = records.last_change_id()
        self._hash_key = config.hash_key
        self.commit = recorder.batches.commit
        self.together = recorder.batches.together
        self.own: dict[bytes, JournalEntry] = {}
        self.inherited: dict[bytes, JournalEntry] = {}
        for entry in records.entries():
            (self.inherited if entry.inherited else self.own)[entry.address] = entry

    def digest(self, data: bytes) -> bytes:
        return keyed_digest(self._hash_key, data)

    def data(self, entry: JournalEntry) -> Row:
        with self._batches.aborting():
            found: Row = unpack(self._records.entry_data(bool(entry.inherited), entry.address))
        return found

    def write(self, entry: JournalEntry, data: Row) -> None:
        self._queue(entry_write(entry, data))

    def mark(self, entry: JournalEntry, state: EntryState) -> None:
        entry.state = state
        self._queue(MarkEntry(state, entry.inherited, entry.address))

    def forget(self, entry: JournalEntry) -> None:
        self._queue(ForgetEntry(entry.inherited, entry.address))

    def stops_at(self, tick: int) -> None:
        self._queue(SetResumeTick(tick))

    def keep(self, real: Path, digest: str) -> bool:
        if digest in self._kept:
            return True
        size = real.stat().st_size
        if size > self._most_kept_bytes:
            return False
        if self._preview:
            shutil.copyfile(real, self._scratch / digest)
        else:
            self._keep_parts(real, size, self.digest(digest.encode()))
        self._kept.add(digest)
        return True

    def kept(self, digest: str) -> Iterable[bytes]:
        self.commit()
        return [(self._scratch / digest).read_bytes()] if self._preview else joining(self._records.kept_part)(digest)

    def add_changes(self, entry: JournalEntry, execution: Execution, changes: Sequence[Change]) -> None:
        for change in changes:
            change.id, change.restoring = self._change_id + 1, entry.kind == "restore"
            self._add(
                entry, execution, "restore" if change.restoring else change.kind, Stored(describe(change), change)
            )

    def add_external(self, entry: JournalEntry, execution: Execution, sentence: str, note: str | None) -> None:
        self._add(entry, execution, "external", Stored(ChangeRow("external", sentence, note=note)))
        self._last_external = self._change_id

    def add_unmade(
        self, entry: JournalEntry, execution: Execution, kind: Literal["create", "replace"], path: str, note: str
    ) -> None:
        self._add(entry, execution, kind, Stored(ChangeRow(kind, path, note=note)))

    def drop_external(self) -> None:
        self._queue(DropChange(self._last_external))

    def changes_from(self, tick: int, until: int) -> list[Change]:
        self.commit()
        with self._batches.aborting():
            return self._records.changes_from(tick, until)

    def mark_rolled_back(self, changes: Sequence[Change]) -> None:
        for change in changes:
            self._queue(MarkUndone(change.id))
            self._queue(DropChange(change.id))

    def _keep_parts(self, real: Path, size: int, key: bytes) -> None:
        """Stores a copy of a file in parts. Part 0 is written last, so its presence proves the copy complete."""
        with real.open("rb") as file:
            for part in reversed(range(size // _PART_BYTES + 1)):
                file.seek(part * _PART_BYTES)
                self._queue(KeepFilePart(key, part, file.read(_PART_BYTES)))
                if part:
                    self.commit()

    def _add(self, entry: JournalEntry, execution: Execution, kind: str, stored: Stored) -> None:
        # A preview is checked by its own user, who needs to see the recipients.
        hide = self._redactor.mask_secrets if self._preview else self._redactor.text
        shown, step, label = stored.shown, execution.site.step, execution.block.label
        shown.target = hide(shown.target)
        shown.source, shown.item = shown.source and hide(shown.source), label and hide(label)
        shown.step, shown.action = step.name, step.action_name
        self._change_id += 1
        self._queue(AddChange(self._change_id, entry.address, entry.tick, kind, packed(stored)))
