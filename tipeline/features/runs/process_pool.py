"""The run processes that this process has started, with their supervisors."""

import threading
from collections import OrderedDict

from tipeline.features.runs.process.handle import RunProcess
from tipeline.features.runs.supervisor import RunSupervisor

_REMEMBERED = 50


class ProcessPool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._spare: RunProcess | None = None
        self._keeps_spare = self._closed = False
        self._supervisors: OrderedDict[str, RunSupervisor] = OrderedDict()

    def keep_spare(self) -> None:
        """Have a process waiting from now on, so that a run's first step starts at once."""
        self._keeps_spare = True
        self.warm_up()

    def warm_up(self, started: RunProcess | None = None) -> None:
        """Have a process waiting for the next run: one that has been `started` already, or a new one."""
        with self._lock:
            if self._spare is None and not self._closed:
                self._spare = started or RunProcess()

    def active(self) -> list[str]:
        with self._lock:
            return [run for run, supervisor in self._supervisors.items() if not supervisor.ended.is_set()]

    def supervise(self, run: str, supervisor: RunSupervisor) -> None:
        """Registers and starts a supervisor, which watches the run in the background until the run ends."""
        with self._lock:
            self._supervisors[run] = supervisor
            self._supervisors.move_to_end(run)
            ended = [name for name, found in self._supervisors.items() if found.ended.is_set()]
            for name in ended[:-_REMEMBERED]:
                del self._supervisors[name]
            if self._closed:
                supervisor.interrupt()
        supervisor.start()

    def supervisor_of(self, run: str) -> RunSupervisor | None:
        with self._lock:
            return self._supervisors.get(run)

    def take(self) -> RunProcess:
        with self._lock:
            process, self._spare = self._spare, None
        if process and not process.alive:
            process.end()
            process = None
        return process or RunProcess()

    def replenish(self) -> None:
        if self._keeps_spare:
            self.warm_up()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            spare, self._spare, supervisors = self._spare, None, list(self._supervisors.values())
        for supervisor in supervisors:
            supervisor.interrupt()
        for supervisor in supervisors:
            supervisor.join()
        if spare:
            spare.end()
