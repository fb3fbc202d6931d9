"""For the builder: the values that a preview found, and stepping through a run."""

from typing import Any, Literal

import msgspec

from tipeline.features.operations import Operations
from tipeline.features.runs.history.lookup import find_run
from tipeline.features.runs.history.snapshot import load_snapshot
from tipeline.features.runs.process.messages import Continue
from tipeline.features.runs.requests import Halt, Samples


class Debugger(Operations):
    def samples(self, run: str) -> Samples:
        with self._store.reading():
            plan = load_snapshot(self._store, find_run(run).id)
        return msgspec.convert(plan.samples, Samples) if plan and plan.samples else Samples([], {})

    def halt(self, run: str) -> Halt | None:
        supervisor = self._services.processes.supervisor_of(run)
        return supervisor.halt if supervisor else None

    def proceed(
        self,
        run: str,
        how: Literal["into", "over", "continue"],
        variables: dict[str, Any] | None = None,
        breakpoints: list[str] | None = None,
    ) -> None:
        """Change variables if wished, and go on: to the very next step, past this one's inside, or to a breakpoint."""
        if supervisor := self._services.processes.supervisor_of(run):
            supervisor.proceed(Continue(how, variables or {}, breakpoints))
