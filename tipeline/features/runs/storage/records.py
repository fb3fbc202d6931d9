"""A run's history, journal and log, up to its ending."""

import sqlite3
import threading
import time
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Literal

import msgspec

from tipeline.db.database import Store
from tipeline.db.errors import StorageError, storage_error, storage_errors
from tipeline.db.models.journal import SnapshotRecord
from tipeline.db.models.runs import ROW_SPAN, FailureRecord, RunRecord, VariableRecord
from tipeline.engine.basics.control_flow import ErrorInfo
from tipeline.engine.files.changes import Change
from tipeline.engine.files.seen import Seen
from tipeline.engine.host import JournalEntry
from tipeline.features.runs.history.batch_writer import Batch, RunWriter
from tipeline.features.runs.history.changes import kept_part, unseal
from tipeline.features.runs.history.endings import close_interrupted, close_run
from tipeline.features.runs.history.live_log import drop_torn_line
from tipeline.features.runs.history.snapshot import load_snapshot, save_snapshot
from tipeline.features.runs.schemas import RunQuestion
from tipeline.rpc import operation
from tipeline.sdk import Row

_IS_CURRENT = "SELECT 1 FROM pipeline WHERE id = ? AND attempt = ? AND status = 'running'"


class Replaced(StorageError):
    def __init__(self) -> None:
        super().__init__("Another worker has taken this run over.")


class RunOutcome(msgspec.Struct):
    """The result of an ended run. All fields have been redacted."""

    status: Literal["completed", "failed", "canceled"]
    outputs: bytes
    """The workflow's outputs, as bytes from `pack`."""
    variables: list[tuple[str, str, str]]
    """Each variable's name, type, and value as JSON."""
    minutes_saved: float | None
    blamed: int | None
    """The tick of the step whose failure stopped the run."""
    fault: ErrorInfo | None
    """A failure before any step."""


class RecordStorage:
    def __init__(self, store: Store, record: RunRecord) -> None:
        self._began = time.time()
        self._store = store
        self._record = record
        self._id: int = record.id
        self._writer = RunWriter(self._id)
        self._closing = ExitStack()
        self._lock = threading.Lock()
        self._synchronous = True
        with storage_errors(store.home):
            self._connection = store.connect()
        self._closing.callback(self._connection.close)

    def close(self) -> None:
        self._closing.close()

    @operation("worker")
    def commit(self, batch: Batch, sync: bool) -> None:
        """Commits a batch, only for the run's current attempt. With `sync`, this is the barrier before an effect."""
        connection = self._connection
        try:
            with self._lock:
                if sync != self._synchronous:
                    connection.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
                    self._synchronous = sync
                with connection:
                    connection.execute("BEGIN IMMEDIATE")
                    self.write(connection, batch)
        except sqlite3.Error as error:
            raise self._fault(error) from error

    def write(self, connection: sqlite3.Connection, batch: Batch) -> None:
        """Writes a batch within the caller's transaction."""
        if not connection.execute(_IS_CURRENT, (self._id, self._record.attempt)).fetchone():
            raise Replaced
        self._writer.write(connection, self._store.vault, batch)

    @operation("worker")
    def log(self, lines: bytes) -> None:
        try:
            self._log.write(lines)
        except OSError as error:
            raise self._fault(error) from error

    @operation("worker")
    def keep_picture(self, png: bytes, tick: int) -> str:
        path = self._log_path.with_name(f"{self._log_path.stem}_{self._record.attempt}_{tick}.png")
        with storage_errors(self._store.home):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(png)
        return str(path)

    @operation("worker")
    def entries(self) -> list[JournalEntry]:
        columns = "address, tick, kind, state, item, fingerprint, cleanup, inherited"
        rows = self._select(f"SELECT {columns} FROM journal WHERE pipeline_id = ? ORDER BY id")
        return [JournalEntry(*row) for row in rows]

    @operation("worker")
    def entry_data(self, inherited: bool, address: bytes) -> bytes:
        """Returns a journal entry's data, decrypted, as bytes for `unpack`."""
        sql = "SELECT data FROM journal WHERE pipeline_id = ? AND inherited = ? AND address = ?"
        ((data,),) = self._select(sql, inherited, address)
        return self._store.vault.decrypt(data)

    @operation("worker")
    def last_change_id(self) -> int:
        ((last,),) = self._select("SELECT max(id) FROM pipeline_change WHERE pipeline_id = ?")
        return int(last or self._id * ROW_SPAN)

    @operation("worker")
    def changes_from(self, tick: int, until: int) -> list[Change]:
        sql = "SELECT data FROM pipeline_change WHERE pipeline_id = ? AND tick BETWEEN ? AND ? AND NOT taken_back"
        changes = (unseal(self._store, data).change for (data,) in self._select(f"{sql} ORDER BY id DESC", tick, until))
        return [change for change in changes if change and not change.restoring]

    @operation("worker")
    def kept_part(self, digest: str, part: int) -> bytes | None:
        return kept_part(self._store, digest, part)

    @operation("worker")
    def keep_samples(self, samples: Row, seen: Seen | None) -> None:
        if snapshot := load_snapshot(self._store, self._id):
            save_snapshot(self._store, self._id, msgspec.structs.replace(snapshot, samples=samples, seen=seen))

    @operation("worker")
    def pause(self, question: RunQuestion, at_a_step: bool) -> None:
        with self._store.writing():
            if at_a_step:  # The run continues from that step, even in the middle of On Error.
                SnapshotRecord.update(resume_tick=None).where(SnapshotRecord.pipeline == self._id).execute()
            columns = {"question": msgspec.to_builtins(question), "duration_seconds": self._seconds()}
            close_run(self._store, self._id, "paused", **columns)

    @operation("worker")
    def end(self, outcome: RunOutcome) -> None:
        columns: dict[str, Any] = {"outputs": self._store.vault.encrypt(outcome.outputs)}
        if outcome.minutes_saved is not None:
            columns["minutes_saved"] = outcome.minutes_saved
        with self._store.writing():
            VariableRecord.delete().where(VariableRecord.pipeline == self._id).execute()
            for name, kind, value in outcome.variables:
                VariableRecord.create(pipeline=self._id, name=name, value=value, type=kind, scope="task")
            if outcome.blamed is not None:
                blamed = FailureRecord.step_result_id == self._id * ROW_SPAN + outcome.blamed
                query = FailureRecord.select(FailureRecord.id).where(
                    (FailureRecord.execution_id == self._record.identifier) & blamed
                )
                columns["failure_id"] = query.order_by(FailureRecord.id.desc()).scalar()
        with storage_errors(self._store.home):
            close_run(self._store, self._id, outcome.status, outcome.fault, duration_seconds=self._seconds(), **columns)

    @operation("worker")
    def break_off(self, fault: ErrorInfo) -> None:
        """Closes the run as interrupted, so that it can be resumed."""
        close_interrupted(self._store, self._id, fault)

    @property
    def _log_path(self) -> Path:
        return self._store.home.root / str(self._record.live_log)

    @cached_property
    def _log(self) -> BinaryIO:
        self._log_path.parent.mkdir(parents=True, exist_ok=True)
        drop_torn_line(self._log_path)
        return self._closing.enter_context(self._log_path.open("ab", buffering=0))

    def _seconds(self) -> float:
        """Returns the total duration of all attempts, without the pauses between them."""
        return float(self._record.duration_seconds or 0) + time.time() - self._began

    def _select(self, sql: str, *values: Any) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(sql, (self._id, *values)).fetchall()
        except sqlite3.Error as error:
            raise self._fault(error) from error

    def _fault(self, error: Exception) -> StorageError:
        return storage_error(self._store.home, error) or StorageError(f"The run cannot be recorded: {error}.")
