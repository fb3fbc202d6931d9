"""A run's history, journal and log, up to its ending."""

import sqlite3
import threading
import time
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Literal

import msgspec

from tipeline.engine.files.changes import Change
from tipeline.engine.files.seen import Seen
from tipeline.engine.signals import Fault
from tipeline.history.changes import kept_part, unseal
from tipeline.history.endings import close_interrupted, close_run
from tipeline.history.live_log import drop_torn_line
from tipeline.history.plans import load_plan, save_plan
from tipeline.history.shapes import Question
from tipeline.history.writing import Batch, RunWriter
from tipeline.sdk import Row
from tipeline.store.database import Store
from tipeline.store.faults import StorageFault, storage_fault, storage_faults
from tipeline.store.replay import PipelinePlan
from tipeline.store.runs import ROW_SPAN, Failure, Pipeline, PipelineVariable

_IS_CURRENT = "SELECT 1 FROM pipeline WHERE id = ? AND attempt = ? AND status = 'running'"


class Replaced(StorageFault):
    def __init__(self) -> None:
        super().__init__("Another worker has taken this run over.")


class Outcome(msgspec.Struct):
    """How a run has ended. All of it has been redacted."""

    status: Literal["completed", "failed", "canceled"]
    outputs: bytes
    """Packed."""
    variables: list[tuple[str, str, str]]
    """Each one's name, type, and value as JSON."""
    minutes_saved: float | None
    blamed: int | None
    """The tick of the step whose failure stopped it."""
    fault: Fault | None
    """A failure before any step."""


class Records:
    def __init__(self, store: Store, pipeline: Pipeline) -> None:
        self._began = time.time()
        self._store = store
        self._pipeline = pipeline
        self._id: int = pipeline.id
        self._writer = RunWriter(self._id)
        self._closing = ExitStack()
        self._lock = threading.Lock()
        self._synchronous = True
        with storage_faults(store.home):
            self._connection = store.connect()
        self._closing.callback(self._connection.close)

    def close(self) -> None:
        self._closing.close()

    def commit(self, batch: Batch, sync: bool) -> None:
        """With `sync` this is the barrier, which only the run's present attempt passes."""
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
        """Within the caller's transaction."""
        if not connection.execute(_IS_CURRENT, (self._id, self._pipeline.attempt)).fetchone():
            raise Replaced
        self._writer.write(connection, self._store.vault, batch)

    def log(self, lines: bytes) -> None:
        try:
            self._log.write(lines)
        except OSError as error:
            raise self._fault(error) from error

    def keep_picture(self, png: bytes, tick: int) -> str:
        path = self._log_path.with_name(f"{self._log_path.stem}_{self._pipeline.attempt}_{tick}.png")
        with storage_faults(self._store.home):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(png)
        return str(path)

    def entries(self) -> list[tuple[Any, ...]]:
        """The fields of each `engine.host.Entry`."""
        columns = "address, tick, kind, state, item, fingerprint, cleanup, inherited"
        return self._select(f"SELECT {columns} FROM journal WHERE pipeline_id = ? ORDER BY id")

    def entry_data(self, inherited: bool, address: bytes) -> bytes:
        """Packed."""
        sql = "SELECT data FROM journal WHERE pipeline_id = ? AND inherited = ? AND address = ?"
        ((data,),) = self._select(sql, inherited, address)
        return self._store.vault.decrypt(data)

    def last_change_id(self) -> int:
        ((last,),) = self._select("SELECT max(id) FROM pipeline_change WHERE pipeline_id = ?")
        return int(last or self._id * ROW_SPAN)

    def changes_from(self, tick: int, until: int) -> list[Change]:
        sql = "SELECT data FROM pipeline_change WHERE pipeline_id = ? AND tick BETWEEN ? AND ? AND NOT taken_back"
        changes = (unseal(self._store, data).change for (data,) in self._select(f"{sql} ORDER BY id DESC", tick, until))
        return [change for change in changes if change and not change.restoring]

    def kept_part(self, digest: str, part: int) -> bytes | None:
        return kept_part(self._store, digest, part)

    def keep_samples(self, samples: Row, seen: Seen | None) -> None:
        if plan := load_plan(self._store, self._id):
            save_plan(self._store, self._id, msgspec.structs.replace(plan, samples=samples, seen=seen))

    def pause(self, question: Question, at_a_step: bool) -> None:
        with self._store.writing():
            if at_a_step:  # It goes on from that very step, even in the middle of On Error.
                PipelinePlan.update(resume_tick=None).where(PipelinePlan.pipeline == self._id).execute()
            columns = {"question": msgspec.to_builtins(question), "duration_seconds": self._seconds()}
            close_run(self._store, self._id, "paused", **columns)

    def end(self, outcome: Outcome) -> None:
        columns: dict[str, Any] = {"outputs": self._store.vault.encrypt(outcome.outputs)}
        if outcome.minutes_saved is not None:
            columns["minutes_saved"] = outcome.minutes_saved
        with self._store.writing():
            PipelineVariable.delete().where(PipelineVariable.pipeline == self._id).execute()
            for name, kind, value in outcome.variables:
                PipelineVariable.create(pipeline=self._id, name=name, value=value, type=kind, scope="task")
            if outcome.blamed is not None:
                blamed = Failure.step_result_id == self._id * ROW_SPAN + outcome.blamed
                query = Failure.select(Failure.id).where((Failure.execution_id == self._pipeline.identifier) & blamed)
                columns["failure_id"] = query.order_by(Failure.id.desc()).scalar()
        with storage_faults(self._store.home):
            close_run(self._store, self._id, outcome.status, outcome.fault, duration_seconds=self._seconds(), **columns)

    def break_off(self, fault: Fault) -> None:
        """The run can be resumed."""
        close_interrupted(self._store, self._id, fault)

    @property
    def _log_path(self) -> Path:
        return self._store.home.root / str(self._pipeline.live_log)

    @cached_property
    def _log(self) -> BinaryIO:
        self._log_path.parent.mkdir(parents=True, exist_ok=True)
        drop_torn_line(self._log_path)
        return self._closing.enter_context(self._log_path.open("ab", buffering=0))

    def _seconds(self) -> float:
        """Of all attempts together, without the pauses between them."""
        return float(self._pipeline.duration_seconds or 0) + time.time() - self._began

    def _select(self, sql: str, *values: Any) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(sql, (self._id, *values)).fetchall()
        except sqlite3.Error as error:
            raise self._fault(error) from error

    def _fault(self, error: Exception) -> StorageFault:
        return storage_fault(self._store.home, error) or StorageFault(f"The run cannot be recorded: {error}.")
