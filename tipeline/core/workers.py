"""The worker processes that this process has started."""

import threading
from collections import OrderedDict
from typing import TYPE_CHECKING

from tipeline.worker.process import WorkerProcess

if TYPE_CHECKING:
    from tipeline.core.core import Core
    from tipeline.core.driving import Drive

_REMEMBERED = 50


class Workers:
    def __init__(self, core: "Core") -> None:
        self._core = core
        self._lock = threading.Lock()
        self._spare: WorkerProcess | None = None
        self._keeps_spare = self._closed = False
        self._drives: OrderedDict[str, Drive] = OrderedDict()
        core.on_close(self._close)

    def keep_spare(self) -> None:
        """Have a worker waiting from now on, so that a run's first step starts at once."""
        self._keeps_spare = True
        self.warm_up()

    def warm_up(self, started: WorkerProcess | None = None) -> None:
        """Have a worker waiting for the next run: one that has been `started` already, or a new one."""
        with self._lock:
            if self._spare is None and not self._closed:
                self._spare = started or WorkerProcess()

    def active(self) -> list[str]:
        with self._lock:
            return [run for run, drive in self._drives.items() if not drive.ended.is_set()]

    def drive(self, run: str, drive: "Drive") -> None:
        """Have it see the run through to its ending in the background."""
        with self._lock:
            self._drives[run] = drive
            self._drives.move_to_end(run)
            ended = [name for name, found in self._drives.items() if found.ended.is_set()]
            for name in ended[:-_REMEMBERED]:
                del self._drives[name]
            if self._closed:
                drive.interrupt()
        drive.start()

    def drive_of(self, run: str) -> "Drive | None":
        with self._lock:
            return self._drives.get(run)

    def take(self) -> WorkerProcess:
        with self._lock:
            worker, self._spare = self._spare, None
        if worker and not worker.alive:
            worker.end()
            worker = None
        return worker or WorkerProcess()

    def replenish(self) -> None:
        if self._keeps_spare:
            self.warm_up()

    def _close(self) -> None:
        with self._lock:
            self._closed = True
            spare, self._spare, drives = self._spare, None, list(self._drives.values())
        for drive in drives:
            drive.interrupt()
        for drive in drives:
            drive.join()
        if spare:
            spare.end()
