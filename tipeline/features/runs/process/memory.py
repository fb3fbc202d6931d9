"""A run's access to globals, the cache and done items. Keeps a preview's changes in memory, and notes secrets."""

from tipeline.db.times import now, time_text
from tipeline.engine.basics.remembered import (
    Claim,
    DoneBy,
    Fields,
    Force,
    HalfDone,
    Identity,
    ItemProgress,
    Remembered,
    StoppedRun,
)
from tipeline.engine.files.changes import Change
from tipeline.engine.host import JournalEntry
from tipeline.features.runs.history.item_progress import packed_progress
from tipeline.features.runs.history.recorder import Recorder
from tipeline.features.runs.history.statements import CountCacheHit, FinishItem, KeepItemProgress, ReleaseItem
from tipeline.features.runs.process.journal import entry_write
from tipeline.features.runs.storage.attempt_config import AttemptConfig
from tipeline.features.runs.storage.items import ItemStorage
from tipeline.features.runs.storage.memory import MemoryStorage
from tipeline.redaction.redactor import Redactor
from tipeline.sdk import Row, Value, to_json
from tipeline.workflow.serialization import pack_with_currencies, unpack


class RunMemory:
    """Implements `engine.host.Memory`."""

    def __init__(
        self, stored: MemoryStorage, items: ItemStorage, config: AttemptConfig, recorder: Recorder, redactor: Redactor
    ) -> None:
        self._stored = stored
        self._items = items
        self._preview = config.preview
        self._cache = config.snapshot.cache
        self._batches = recorder.batches
        self._queue = recorder.write
        self._redactor = redactor
        self._previewed_globals: Row = {}
        self._previewed_items: set[bytes] = set()

    def global_names(self) -> list[str]:
        return sorted({*self._stored.global_names(), *self._previewed_globals})

    def read_global(self, name: str) -> tuple[Value, bool]:
        with self._batches.aborting():
            found = self._stored.read_global(name)
        if name in self._previewed_globals:
            return self._previewed_globals[name], bool(found and found.secret)
        if found is None:
            raise KeyError(name)
        return found.value, found.secret

    def write_global(self, name: str, value: Value, entry: JournalEntry | None, data: Row) -> None:
        self._redactor.notice({name: value})
        with self._batches.aborting():
            found = self._stored.read_global(name)
            if found and found.secret:
                self._redactor.remember(value)
            value = self._stored.check_global(name, value)
        if entry is None:
            self._previewed_globals[name] = value
            return
        self._batches.commit()
        with self._batches.aborting():
            self._stored.write_global(name, value, self._redactor.knows(value), entry_write(entry, data))

    def lock_global(self, name: str) -> bool:
        with self._batches.aborting():
            return self._stored.lock_global(name)

    def unlock_global(self, name: str) -> None:
        with self._batches.aborting():
            self._stored.unlock_global(name)

    def cached(self, key: bytes) -> Row | None:
        if self._cache != "use":
            return None
        with self._batches.aborting():
            packed = self._stored.cached(key)
        if packed is None:
            return None
        if not self._preview:
            self._queue(CountCacheHit(time_text(now()), key.hex()))
        found: Row = unpack(packed)
        return found

    def cache(self, key: bytes, kind: str, owner: str, label: str, seconds: float, data: Row) -> None:
        if self._cache != "off" and not self._preview:
            packed = pack_with_currencies(data)
            with self._batches.aborting():
                self._stored.cache(key, kind, owner, label, seconds, packed)

    def remembered(self, name: bytes) -> list[Remembered]:
        self._batches.commit()
        with self._batches.aborting():
            return self._items.remembered(name)

    def remembered_by(self, workflow: str, with_done: bool) -> list[Remembered]:
        self._batches.commit()
        with self._batches.aborting():
            return self._items.remembered_by(workflow, with_done)

    def half_done(self, key: bytes | None = None) -> list[HalfDone]:
        self._batches.commit()
        with self._batches.aborting():
            return self._items.half_done(key)

    def leave_half_done(self, key: bytes) -> None:
        if not self._preview:
            with self._batches.aborting():
                self._items.leave_half_done(key)

    def other_sender(self, address: bytes, item: bytes | None) -> str | None:
        with self._batches.aborting():
            return self._items.other_sender(address, item)

    def updated_cells(self, run: str, path: str) -> list[Change]:
        self._batches.commit()
        with self._batches.aborting():
            return self._items.updated_cells(run, path)

    def undone_sender(self, path: str, digest: str, size: int) -> str | None:
        with self._batches.aborting():
            return self._items.undone_sender(path, digest, size)

    def stopped_in(self, loop: str) -> StoppedRun | None:
        with self._batches.aborting():
            return self._items.stopped_in(loop)

    def failed_around(self, item: bytes, labels: bytes) -> str | None:
        with self._batches.aborting():
            return self._items.failed_around(item, labels)

    def has_other_runs(self) -> bool:
        with self._batches.aborting():
            return self._items.has_other_runs()

    def unfinished_retry(self) -> str | None:
        with self._batches.aborting():
            return self._items.unfinished_retry()

    def claim(self, identity: Identity, label: str, force: Force = "no") -> Claim:
        self._batches.commit()
        if identity.key in self._previewed_items and force == "no":
            return Claim("The same item comes earlier in this run.", is_done=True, done_by=DoneBy("", is_own=True))
        with self._batches.aborting():
            return self._items.claim(identity, self._redactor.mask_secrets(label), force)

    def note_lost_writes(self) -> None:
        with self._batches.aborting():
            self._items.note_lost_writes()

    def finish(self, key: bytes, content: str | None, unmarked: Fields | None = None, has_acted: bool = False) -> None:
        if self._preview:
            self._previewed_items.add(key)
        else:
            given = {"content": content, "unmarked": unmarked, "has_acted": has_acted}
            marks = {name: value for name, value in given.items() if value}
            self._queue(FinishItem(key, time_text(now()), to_json(marks) if marks else None))

    def release(self, key: bytes, progress: ItemProgress | None) -> None:
        if self._preview:
            self._previewed_items.discard(key)
        elif progress:
            self._queue(KeepItemProgress(key, packed_progress(progress)))
        else:
            self._queue(ReleaseItem(key))

    def release_later(self, key: bytes, progress: ItemProgress | None) -> None:
        if self._preview:
            self._previewed_items.discard(key)
            return
        self._batches.commit()
        with self._batches.aborting():
            self._items.release(key, progress)
