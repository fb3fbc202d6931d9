"""Locks by which the runs of one home take turns to change a file."""

import os
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor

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
        self._held: set[int] = set()

    @contextmanager
    def holding(self, paths: Iterable[str], *, patient: bool = False) -> Iterator[None]:
        """A `patient` wait is not ended by `check`: a rollback has to finish in a run that is being canceled."""
        by_number = {zlib.crc32(os.fsencode(path.casefold())) % _LOCKS: path for path in paths}
        with ExitStack() as taken:
            for number in sorted(by_number.keys() - self._held):
                # A FileLock would do the same at several times the cost, which each change to a file pays.
                descriptor = os.open(f"{self._folder}/file-{number}", os.O_RDWR | os.O_CREAT, 0o600)
                taken.callback(os.close, descriptor)
                if not self._take(number, descriptor, patient):
                    raise WriteConflict(by_number.values())
                taken.callback(unlock_descriptor, descriptor)
                self._held.add(number)
                taken.callback(self._held.remove, number)
            yield

    def _take(self, number: int, descriptor: int, patient: bool) -> bool:
        """Locks that are taken in rising order cannot deadlock. For any other, the wait is short."""
        in_order, began = number > max(self._held, default=-1), time.monotonic()
        while not lock_descriptor(descriptor, blocking=False):
            if not in_order and time.monotonic() - began > _OUT_OF_ORDER_SECONDS:
                return False
            if not patient:
                self._check()
            time.sleep(0.002)
        return True
