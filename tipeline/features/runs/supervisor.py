"""Watches over one run's worker: passes on a cancel, enforces deadlines, and closes the run if the worker dies."""

import math
import queue
import shutil
import threading
import time
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

import msgspec
from filelock import BaseFileLock

from tipeline.db.errors import StorageError
from tipeline.db.models.runs import RunRecord
from tipeline.engine.control_flow import ErrorInfo
from tipeline.features.runs.locks import remove_lock_files
from tipeline.features.runs.process import messages
from tipeline.features.runs.requests import Halt
from tipeline.sdk import Row

if TYPE_CHECKING:
    from tipeline.services import Services

GRACE_SECONDS = 2.0
"""How long a step may ignore a cancel or a deadline before its worker is killed."""
FINALLY_SECONDS = 60.0
"""How long Finally may take after a cancel."""
_POLL_SECONDS = 0.1


class SupervisedProcess(Protocol):
    @property
    def inbox(self) -> "queue.SimpleQueue[messages.ToParent | None]":
        """Ends with None when the worker has ended."""

    def send(self, message: messages.Message) -> None: ...
    def end(self) -> None: ...


class RunSupervisor(threading.Thread):
    def __init__(self, services: "Services", run_pk: int, order: messages.StartRun, lock: BaseFileLock) -> None:
        super().__init__(name="supervisor", daemon=True)
        self.ended = threading.Event()
        self.said: deque[str] = deque(maxlen=10_000)
        self.halt: Halt | None = None
        self.fault: str | None = None
        """Why the run's ending could not be recorded."""
        self.worker: SupervisedProcess | None = None
        self._services = services
        self._order = order
        self._id = run_pk
        self._lock = lock
        self._cause = ""
        self._interrupted = False
        self._cancel_by = self._expires_at = math.inf
        self._expiring: int | None = None
        self._canceling = False

    def interrupt(self) -> None:
        self._interrupted = True

    def proceed(self, message: messages.Continue) -> None:
        if self.halt and self.worker:
            self._show(None)
            self.worker.send(message)

    def run(self) -> None:
        try:
            while verdict := self._watch():
                from tipeline.features.runs.history.recovery import record_interrupt

                record_interrupt(self._services.store, self._id, verdict)
                self._order = messages.StartRun(self._order.home, self._order.key, self._order.run, self._order.title)
            self._close()
        except StorageError as fault:
            self.fault = self.fault or str(fault)
        finally:
            shutil.rmtree(self._services.home.scratch_of(self._id), ignore_errors=True)
            self._lock.release()
            try:
                with suppress(StorageError):  # It is no fault of this run, and the next pass tries again.
                    self._services.retention.apply_if_due()
            finally:
                self.ended.set()

    def _take(self) -> SupervisedProcess:
        return self._services.processes.take()

    def _between_looks(self) -> None:
        self._services.processes.replenish()  # Not sooner, since loading would slow this run's start.

    def _watch(self) -> Row | None:
        """Until the worker has ended. If it had to be killed, returns what the next one is to meet in its place."""
        self.worker = worker = self._take()
        self._expires_at, next_look = math.inf, time.monotonic() + _POLL_SECONDS
        try:
            worker.send(self._order)
            while not self._interrupted:
                try:
                    if (message := worker.inbox.get(timeout=_POLL_SECONDS)) is None:
                        break
                    self._hear(message)
                except queue.Empty:
                    pass
                if (moment := time.monotonic()) < next_look:
                    continue
                next_look = moment + _POLL_SECONDS
                self._between_looks()
                if self._heed_cancel(worker) or (moment > self._cancel_by and self._canceling):
                    break
                if moment > self._cancel_by:
                    self._hear(messages.Canceling())
                    return {"cancel": True}
                if moment > self._expires_at and worker.inbox.empty():
                    return {"expire": self._expiring}
        finally:
            self.halt = None
            worker.end()
            self._between_looks()
        return None

    def _hear(self, message: messages.ToParent) -> None:
        match message:
            case messages.LogLine(text):
                self.said.append(text)
            case messages.Deadline(owner, seconds):
                self._expiring = owner
                self._expires_at = math.inf if owner is None else time.monotonic() + seconds + GRACE_SECONDS
            case messages.Canceling():
                self._canceling, self._cancel_by = True, time.monotonic() + FINALLY_SECONDS
            case messages.BreakpointHit(halt):
                self._show(msgspec.convert(halt, Halt))
            case messages.Started(run):
                self._services.runs.launch(run)
            case messages.FatalError(reason, cause):
                self.fault, self._cause = reason, cause

    def _show(self, halt: Halt | None) -> None:
        self.halt = halt
        with self._services.store.writing():  # For the change notice.
            RunRecord.update(current_step=RunRecord.current_step).where(RunRecord.id == self._id).execute()

    def _heed_cancel(self, worker: SupervisedProcess) -> bool:
        """Whether the run is to end at once. A cancel comes through the database, from any process."""
        with self._services.store.reading():
            wish = RunRecord.select(RunRecord.cancel_requested).where(RunRecord.id == self._id).scalar()
        if wish and self._cancel_by == math.inf:
            self._cancel_by = time.monotonic() + GRACE_SECONDS
            worker.send(messages.Cancel())
        return bool(wish == 2)

    def _close(self) -> None:
        store = self._services.store
        with store.reading():
            record = RunRecord.get_or_none(RunRecord.id == self._id)
        if record and record.status == "running":
            if record.cancel_requested:
                from tipeline.features.runs.history.endings import close_run

                close_run(store, self._id, "canceled")
            else:
                self._break_off(record)
        elif record is None or record.status == "completed" or record.preview:
            remove_lock_files(self._services.home, self._id)
        self.fault = None

    def _break_off(self, record: RunRecord) -> None:
        from tipeline.features.runs.history.endings import INTERRUPTED, close_interrupted

        stopped = self.fault and ErrorInfo(self.fault, self._cause, "Then resume the run.")
        close_interrupted(self._services.store, record.id, stopped or INTERRUPTED)
