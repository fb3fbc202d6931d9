"""Queues a run's records, and commits them in order and in batches."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tipeline.db.errors import StorageError
from tipeline.engine.basics.control_flow import Aborted
from tipeline.features.runs.history.batch_writer import Batch

BATCH_SECONDS = 0.08


class Batches:
    """The run's own thread normally commits the batches. A background thread commits only during a slow step, because
    it would otherwise compete for the GIL after every row.
    """

    def __init__(self, gather: Callable[[list[Any]], Batch], commit: Callable[[Batch, bool], None]) -> None:
        self.queue: deque[Any] = deque()
        self.due = time.time() + BATCH_SECONDS
        self._gather = gather
        self._commit = commit
        self._lock = threading.Lock()
        self._fault: Aborted | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._during_slow_steps, daemon=True)
        self._thread.start()

    def commit(self, *, sync: bool = False) -> None:
        with self._lock, self.aborting():
            if self.queue:
                self._commit(self._gather([self.queue.popleft() for _ in range(len(self.queue))]), sync)
            self.due = time.time() + BATCH_SECONDS

    @contextmanager
    def together(self) -> Iterator[None]:
        """Puts all records queued inside the `with` block into one batch. Do not commit inside the block."""
        with self._lock:
            yield

    @contextmanager
    def aborting(self) -> Iterator[None]:
        """Aborts the run on a storage error: after a lost write, no later effect could be recorded correctly."""
        if self._fault:
            raise self._fault
        try:
            yield
        except StorageError as fault:
            self._fault = Aborted(str(fault))
            raise self._fault from fault

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _during_slow_steps(self) -> None:
        while not self._closed.wait(BATCH_SECONDS / 4):
            if self.queue and time.time() > self.due + BATCH_SECONDS / 8:
                try:
                    self.commit()
                except Aborted:
                    return  # The run's own thread raises the error at its next commit.
