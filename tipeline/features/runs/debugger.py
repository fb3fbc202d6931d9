"""For the builder: the values that a preview found, and stepping through a run."""

from typing import Any, Literal

import msgspec

from tipeline.db.database import Store
from tipeline.features.runs.history.lookup import find_run
from tipeline.features.runs.history.snapshot import load_snapshot
from tipeline.features.runs.process.messages import Continue
from tipeline.features.runs.process_pool import ProcessPool
from tipeline.features.runs.requests import Halt, Samples
from tipeline.rpc import operation


class Debugger:
    def __init__(self, store: Store, processes: ProcessPool) -> None:
        self._store = store
        self._processes = processes

    @operation("admin", repeatable=True)
    def samples(self, run: str) -> Samples:
        with self._store.reading():
            snapshot = load_snapshot(self._store, find_run(run).id)
        return msgspec.convert(snapshot.samples, Samples) if snapshot and snapshot.samples else Samples([], {})

    @operation("admin", repeatable=True)
    def halt(self, run: str) -> Halt | None:
        supervisor = self._processes.supervisor_of(run)
        return supervisor.halt if supervisor else None

    @operation("admin")
    def proceed(
        self,
        run: str,
        how: Literal["into", "over", "continue"],
        variables: dict[str, Any] | None = None,
        breakpoints: list[str] | None = None,
    ) -> None:
        """Sets `variables`, then runs to the next step (into), past this step's children (over) or to a breakpoint."""
        if supervisor := self._processes.supervisor_of(run):
            supervisor.proceed(Continue(how, variables or {}, breakpoints))
