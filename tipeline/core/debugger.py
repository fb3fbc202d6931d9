"""For the builder: the values that a preview found, and stepping through a run."""

from typing import Any, Literal

import msgspec

from tipeline.core.operations import Operations
from tipeline.core.requests import Halt, Samples
from tipeline.history.plans import load_plan
from tipeline.history.runs import find_run
from tipeline.worker.messages import Proceed


class Debugger(Operations):
    def samples(self, run: str) -> Samples:
        with self._store.reading():
            plan = load_plan(self._store, find_run(run).id)
        return msgspec.convert(plan.samples, Samples) if plan and plan.samples else Samples([], {})

    def halt(self, run: str) -> Halt | None:
        drive = self._core.workers.drive_of(run)
        return drive.halt if drive else None

    def proceed(
        self,
        run: str,
        how: Literal["into", "over", "continue"],
        variables: dict[str, Any] | None = None,
        breakpoints: list[str] | None = None,
    ) -> None:
        """Change variables if wished, and go on: to the very next step, past this one's inside, or to a breakpoint."""
        if drive := self._core.workers.drive_of(run):
            drive.proceed(Proceed(how, variables or {}, breakpoints))
