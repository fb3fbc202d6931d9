"""Watches one run's process: passes on a cancel, enforces deadlines, and closes the run if the process dies."""

import math
import queue
import shutil
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import msgspec

from tipeline.db.database import Store
from tipeline.db.errors import StorageError
from tipeline.db.models.runs import RunRecord
from tipeline.engine.basics.control_flow import ErrorInfo
from tipeline.features.runs import lifecycle
from tipeline.features.runs.locked_run import LockedRun
from tipeline.features.runs.locks import remove_lock_files
from tipeline.features.runs.process import messages
from tipeline.features.runs.requests import Halt
from tipeline.sdk import Row

GRACE_SECONDS = 2.0
"""How long a step may ignore a cancel or a deadline before its process is killed."""
FINALLY_SECONDS = 60.0
"""How long Finally may take after a cancel."""
_POLL_SECONDS = 0.1


class SupervisedProcess(Protocol):
    @property
    def inbox(self) -> "queue.SimpleQueue[messages.ToParent | None]":
        """Messages from the process, followed by None when the process has ended."""

    def send(self, message: messages.Message) -> None: ...
    def end(self) -> None: ...


@dataclass(frozen=True)
class SupervisorHooks:
    child_created: Callable[[str], object]
    """Gets the identifier of a pending run that this run has put on record."""
    finished: Callable[[], object]


class RunSupervisor(threading.Thread, ABC):
    def __init__(self, store: Store, hooks: SupervisorHooks, run: LockedRun, job: messages.StartRun) -> None:
        super().__init__(name="supervisor", daemon=True)
        self.ended = threading.Event()
        self.log_lines: deque[str] = deque(maxlen=10_000)
        self.halt: Halt | None = None
        self.fault: str | None = None
        """Why the run's ending could not be recorded."""
        self.process: SupervisedProcess | None = None
        self._store, self._hooks = store, hooks
        self._job = job
        self._id = run.record.id
        self._lock = run.lock
        self._cause = ""
        self._interrupted = False
        self._cancel_by = self._expires_at = math.inf
        self._expiring: int | None = None
        self._canceling = False

    def interrupt(self) -> None:
        self._interrupted = True

    def proceed(self, message: messages.Continue) -> None:
        if self.halt and self.process:
            self._show(None)
            self.process.send(message)

    def run(self) -> None:
        try:
            while interrupt_event := self._watch():
                from tipeline.features.runs.history.recovery import record_interrupt

                record_interrupt(self._store, self._id, interrupt_event)
                self._job = msgspec.structs.replace(self._job, how=messages.Continuation())
            self._close()
        except StorageError as fault:
            self.fault = self.fault or str(fault)
        finally:
            shutil.rmtree(self._store.home.scratch_of(self._id), ignore_errors=True)
            self._lock.release()
            try:
                with suppress(StorageError):  # A failed cleanup is not this run's fault, and is tried again.
                    self._hooks.finished()
            finally:
                self.ended.set()

    @abstractmethod
    def _get_process(self) -> SupervisedProcess:
        """Returns a process that is waiting for its job."""

    @abstractmethod
    def _poll(self) -> None:
        """Called several times a second while the run is under way, and once when its process has ended."""

    def _watch(self) -> Row | None:
        """Watches the process until it ends.

        If the process had to be killed, returns the cancel or time-out event that its replacement must replay.
        """
        self.process = process = self._get_process()
        self._expires_at, next_look = math.inf, time.monotonic() + _POLL_SECONDS
        try:
            process.send(self._job)
            while not self._interrupted:
                try:
                    if (message := process.inbox.get(timeout=_POLL_SECONDS)) is None:
                        break
                    self._receive(message)
                except queue.Empty:
                    pass
                if (moment := time.monotonic()) < next_look:
                    continue
                next_look = moment + _POLL_SECONDS
                self._poll()
                if self._pass_on_cancel(process) or (moment > self._cancel_by and self._canceling):
                    break
                if moment > self._cancel_by:
                    self._receive(messages.Canceling())
                    return {"cancel": True}
                if moment > self._expires_at and process.inbox.empty():
                    return {"expire": self._expiring}
        finally:
            self.halt = None
            process.end()
            self._poll()
        return None

    def _receive(self, message: messages.ToParent) -> None:
        match message:
            case messages.LogLine(text):
                self.log_lines.append(text)
            case messages.Deadline(owner, seconds):
                self._expiring = owner
                self._expires_at = math.inf if owner is None else time.monotonic() + seconds + GRACE_SECONDS
            case messages.Canceling():
                self._canceling, self._cancel_by = True, time.monotonic() + FINALLY_SECONDS
            case messages.BreakpointHit(halt):
                self._show(msgspec.convert(halt, Halt))
            case messages.Started(run):
                self._hooks.child_created(run)
            case messages.FatalError(reason, cause):
                self.fault, self._cause = reason, cause

    def _show(self, halt: Halt | None) -> None:
        self.halt = halt
        with self._store.writing():  # This write changes nothing, but triggers a change notice.
            RunRecord.update(current_step=RunRecord.current_step).where(RunRecord.id == self._id).execute()

    def _pass_on_cancel(self, process: SupervisedProcess) -> bool:
        """Forwards a cancel, which any process may have put in the database. Returns whether to end the run at once."""
        with self._store.reading():
            wish = RunRecord.select(RunRecord.cancel_requested).where(RunRecord.id == self._id).scalar()
        if wish and self._cancel_by == math.inf:
            self._cancel_by = time.monotonic() + GRACE_SECONDS
            process.send(messages.Cancel())
        return bool(wish == lifecycle.STOP_AT_ONCE)

    def _close(self) -> None:
        store = self._store
        with store.reading():
            record = RunRecord.get_or_none(RunRecord.id == self._id)
        if record and record.status == "running":
            if record.cancel_requested:
                from tipeline.features.runs.history.endings import close_run

                close_run(store, self._id, "canceled")
            else:
                self._close_interrupted(record)
        elif record is None or record.status == "completed" or record.preview:
            remove_lock_files(self._store.home, self._id)
        self.fault = None

    def _close_interrupted(self, record: RunRecord) -> None:
        from tipeline.features.runs.history.endings import INTERRUPTED, close_interrupted

        stopped = self.fault and ErrorInfo(self.fault, self._cause, "Then resume the run.")
        close_interrupted(self._store, record.id, stopped or INTERRUPTED)
