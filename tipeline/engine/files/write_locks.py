"""Locks by which the runs of one home take turns to change a file."""

import os
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from tipeline.engine.files.changes import Change

_LOCKS = 1024
"""Paths share this many lock files, so that none ever has to be deleted while someone may be waiting for it."""
_OUT_OF_ORDER_SECONDS = 0.5


class WriteConflict(BaseException):
    """Someone else got to these files between a step's look and its change. The step is to start anew."""

    def __init__(self, paths: Iterable[str], unmade: Sequence[Change] = ()) -> None:
        self.paths = set(paths)
        self.unmade = unmade
        """Changes that are on record already."""


class WriteLocks:
    def __init__(self, folder: Path, check: Callable[[], None] = lambda: None) -> None:
        self._folder = folder
        self._check = check
        self._locks: dict[int, BaseFileLock] = {}
        self._held: dict[int, BaseFileLock] = {}

    @contextmanager
    def holding(self, paths: Iterable[str], *, patient: bool = False) -> Iterator[None]:
        """A `patient` wait is not ended by `check`: a rollback has to finish in a run that is being canceled."""
        by_number = {zlib.crc32(os.fsencode(path.casefold())) % _LOCKS: path for path in paths}
        numbers = sorted(by_number.keys() - self._held.keys())
        try:
            for number in numbers:
                if not self._take(number, patient):
                    raise WriteConflict(by_number.values())
            yield
        finally:
            for number in numbers:
                if lock := self._held.pop(number, None):
                    lock.release()

    def _take(self, number: int, patient: bool) -> bool:
        """Locks that are taken in rising order cannot deadlock. For any other, the wait is short."""
        in_order, began = number > max(self._held, default=-1), time.monotonic()
        if (lock := self._locks.get(number)) is None:
            lock = self._locks[number] = FileLock(self._folder / f"file-{number}", thread_local=False)
        while in_order or time.monotonic() - began < _OUT_OF_ORDER_SECONDS:
            try:
                lock.acquire(0.1, poll_interval=0.002)
            except Timeout:
                if not patient:
                    self._check()
            else:
                self._held[number] = lock
                return True
        return False
