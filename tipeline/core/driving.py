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

from tipeline.core.requests import Halt
from tipeline.engine.signals import Fault
from tipeline.sdk import Row
from tipeline.store.faults import StorageFault
from tipeline.store.runs import Pipeline
from tipeline.worker import messages
from tipeline.worker.locks import remove_lock_files

if TYPE_CHECKING:
    from tipeline.core.core import Core

GRACE_SECONDS = 2.0
"""How long a step may ignore a cancel or a deadline before its worker is killed."""
FINALLY_SECONDS = 60.0
"""How long Finally may take after a cancel."""
_POLL_SECONDS = 0.1


class Worker(Protocol):
    @property
    def inbox(self) -> "queue.SimpleQueue[messages.ToParent | None]":
        """Ends with None when the worker has ended."""

    def send(self, message: messages.Message) -> None: ...
    def end(self) -> None: ...


class Drive(threading.Thread):
    def __init__(self, core: "Core", pipeline_id: int, order: messages.Order, lock: BaseFileLock) -> None:
        super().__init__(name="drive", daemon=True)
        self.ended = threading.Event()
        self.said: deque[str] = deque(maxlen=10_000)
        self.halt: Halt | None = None
        self.fault: str | None = None
        """Why the run's ending could not be recorded."""
        self.worker: Worker | None = None
        self._core = core
        self._order = order
        self._id = pipeline_id
        self._lock = lock
        self._cause = ""
        self._interrupted = False
        self._cancel_by = self._expires_at = math.inf
        self._expiring: int | None = None
        self._canceling = False

    def interrupt(self) -> None:
        self._interrupted = True

    def proceed(self, message: messages.Proceed) -> None:
        if self.halt and self.worker:
            self._show(None)
            self.worker.send(message)

    def run(self) -> None:
        try:
            while verdict := self._watch():
                from tipeline.history.recovery import add_verdict

                add_verdict(self._core.store, self._id, verdict)
                self._order = messages.Order(self._order.home, self._order.key, self._order.run, self._order.title)
            self._close()
        except StorageFault as fault:
            self.fault = self.fault or str(fault)
        finally:
            shutil.rmtree(self._core.home.scratch_of(self._id), ignore_errors=True)
            self._lock.release()
            try:
                with suppress(StorageFault):  # It is no fault of this run, and the next pass tries again.
                    self._core.retention.apply_if_due()
            finally:
                self.ended.set()

    def _take(self) -> Worker:
        return self._core.workers.take()

    def _between_looks(self) -> None:
        self._core.workers.replenish()  # Not sooner, since loading would slow this run's start.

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
            case messages.Said(text):
                self.said.append(text)
            case messages.Deadline(owner, seconds):
                self._expiring = owner
                self._expires_at = math.inf if owner is None else time.monotonic() + seconds + GRACE_SECONDS
            case messages.Canceling():
                self._canceling, self._cancel_by = True, time.monotonic() + FINALLY_SECONDS
            case messages.Halted(halt):
                self._show(msgspec.convert(halt, Halt))
            case messages.Started(run):
                self._core.pipelines.launch(run)
            case messages.GaveUp(reason, cause):
                self.fault, self._cause = reason, cause

    def _show(self, halt: Halt | None) -> None:
        self.halt = halt
        with self._core.store.writing():  # For the change notice.
            Pipeline.update(current_step=Pipeline.current_step).where(Pipeline.id == self._id).execute()

    def _heed_cancel(self, worker: Worker) -> bool:
        """Whether the run is to end at once. A cancel comes through the database, from any process."""
        with self._core.store.reading():
            wish = Pipeline.select(Pipeline.cancel_requested).where(Pipeline.id == self._id).scalar()
        if wish and self._cancel_by == math.inf:
            self._cancel_by = time.monotonic() + GRACE_SECONDS
            worker.send(messages.Cancel())
        return bool(wish == 2)

    def _close(self) -> None:
        store = self._core.store
        with store.reading():
            pipeline = Pipeline.get_or_none(Pipeline.id == self._id)
        if pipeline and pipeline.status == "running":
            if pipeline.cancel_requested:
                from tipeline.history.endings import close_run

                close_run(store, self._id, "canceled")
            else:
                self._break_off(pipeline)
        elif pipeline is None or pipeline.status == "completed" or pipeline.preview:
            remove_lock_files(self._core.home, self._id)
        self.fault = None

    def _break_off(self, pipeline: Pipeline) -> None:
        from tipeline.history.endings import INTERRUPTED, close_interrupted

        stopped = self.fault and Fault(self.fault, self._cause, "Then resume the run.")
        close_interrupted(self._core.store, pipeline.id, stopped or INTERRUPTED)
