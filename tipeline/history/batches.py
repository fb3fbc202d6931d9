"""A worker's way into the database: writes are queued, and committed in order and in batches."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from tipeline.engine.signals import Aborted
from tipeline.store.database import Store
from tipeline.store.faults import StorageFault, storage_fault

BATCH_SECONDS = 0.08

Statement: TypeAlias = tuple[str, Sequence[Any]]


class Batches:
    """The run's own thread commits while it is busy. A second one takes over only during a slow step: it would
    otherwise have to win the GIL back after every row.
    """

    def __init__(self, store: Store, write: Callable[[sqlite3.Connection, list[Any]], None]) -> None:
        self.queue: deque[Any] = deque()
        self.due = time.time() + BATCH_SECONDS
        self._store = store
        self._write = write
        self._connection = store.connect()
        self._synchronous = True
        self._lock = threading.Lock()
        self._fault: Aborted | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._during_slow_steps, daemon=True)
        self._thread.start()

    def commit(self, *, sync: bool = False) -> None:
        with self._lock, self.aborting():
            self.due = time.time() + BATCH_SECONDS
            if not self.queue:
                return
            if sync != self._synchronous:
                self._connection.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
                self._synchronous = sync
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                self._write(self._connection, [self.queue.popleft() for _ in range(len(self.queue))])
            self.due = time.time() + BATCH_SECONDS

    def select(self, sql: str, *parameters: Any) -> list[Any]:
        with self._lock, self.aborting():
            return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def aborting(self) -> Iterator[None]:
        """Once one write is lost, the run must not go on: no later effect could be recorded truthfully."""
        if self._fault:
            raise self._fault
        try:
            yield
        except (sqlite3.Error, OSError, StorageFault) as error:
            fault = error if isinstance(error, StorageFault) else storage_fault(self._store.home, error)
            self._fault = Aborted(str(fault or f"The run cannot be recorded: {error}."))
            raise self._fault from error

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._connection.close()

    def _during_slow_steps(self) -> None:
        while not self._closed.wait(BATCH_SECONDS / 4):
            if self.queue and time.time() > self.due + BATCH_SECONDS / 8:
                try:
                    self.commit()
                except Aborted:
                    return  # The run's own thread meets it at its next commit.
