"""The locks by which runs take turns with a global variable, or with a file that numbers are counted on from."""

import time
from pathlib import Path

from tipeline.engine.host import Memory
from tipeline.engine.state.timeline import Timeline
from tipeline.sdk import StepError

WAIT_SECONDS = 600.0
_WAIT_WHILE_HOLDING_SECONDS = 30.0
"""The other run may be waiting for a variable that this run holds."""


class GlobalLocks:
    def __init__(self, memory: Memory, timeline: Timeline) -> None:
        self._memory = memory
        self._timeline = timeline
        self.variables: set[str] = set()
        """The global variables that are locked now."""

    def lock_variable(self, name: str) -> None:
        if name not in self.variables:
            self._wait_for(name, f"the global variable “{name}”")
            self.variables.add(name)

    def unlock_variable(self, name: str) -> None:
        if name in self.variables:
            self.variables.remove(name)
            self._memory.unlock_global(name)

    def lock_file(self, path: Path) -> None:
        self._wait_for(f"/{path}", path.name)

    def unlock_file(self, path: Path) -> None:
        self._memory.unlock_global(f"/{path}")

    def _wait_for(self, lock: str, what: str) -> None:
        seconds = _WAIT_WHILE_HOLDING_SECONDS if self.variables else WAIT_SECONDS
        give_up = time.monotonic() + seconds
        while not self._memory.lock_global(lock):
            if time.monotonic() > give_up:
                raise StepError(
                    f"Another run is still using {what}.",
                    cause=f"That run has read it and has yet to write it. This one has waited {seconds:g} seconds.",
                    fix="Resume this run when the other one has ended.",
                )
            self._timeline.check()
