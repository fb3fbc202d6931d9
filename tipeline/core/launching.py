"""Handing a run to a worker. Whoever holds its lock, and only they, may change its status."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from filelock import BaseFileLock

from tipeline.core.driving import Drive
from tipeline.history.runs import find_run
from tipeline.store.assignments import assignment_of
from tipeline.store.runs import AFRESH, Pipeline
from tipeline.worker.locks import take_run
from tipeline.worker.messages import Order
from tipeline.workflow.problems import Refusal

if TYPE_CHECKING:
    from tipeline.core.core import Core

_LETTING_GO_SECONDS = 10.0
"""A worker that has recorded its ending still writes the final log."""


class Busy(Refusal):
    pass


@dataclass
class Held:
    """A run that is locked, as it was read after locking it."""

    core: "Core"
    pipeline: Pipeline
    lock: BaseFileLock
    driven: bool = False

    def launch(self, **fields: Any) -> None:
        """With the fields of an Order. One that belongs on the workers joins their queue."""
        store = self.core.store
        with store.reading():
            assigned = assignment_of(self.pipeline.id)
        if assigned:
            from tipeline.history.handovers import offer

            offer(store, self.pipeline.id, fields)
        else:
            order = Order(str(store.home.root), store.vault.key, self.pipeline.id, **fields)
            self.drive(Drive(self.core, self.pipeline.id, order, self.lock))

    def drive(self, drive: Drive, **columns: Any) -> None:
        """The lock is the drive's from now on."""
        with self.core.store.writing():
            running = Pipeline.update(status="running", **AFRESH, **columns)
            running.where(Pipeline.id == self.pipeline.id).execute()
        self.core.workers.drive(self.pipeline.identifier, drive)
        self.driven = True


@contextmanager
def holding(core: "Core", run: str) -> Iterator[Held]:
    held = Held(core, *_locked(core, run))
    try:
        with core.store.reading():
            held.pipeline = Pipeline.get_by_id(held.pipeline.id)
        if held.pipeline.status == "running":
            from tipeline.history.handovers import abandoned

            abandoned(core.store, held.pipeline)
            with core.store.reading():
                held.pipeline = Pipeline.get_by_id(held.pipeline.id)
        yield held
    finally:
        if not held.driven:
            held.lock.release()


def _locked(core: "Core", run: str) -> tuple[Pipeline, BaseFileLock]:
    give_up = time.monotonic() + _LETTING_GO_SECONDS
    while True:
        with core.store.reading():
            found = find_run(run)
        if lock := take_run(core.home, found.id):
            return found, lock
        if found.status == "running" or time.monotonic() > give_up:
            raise Busy(f"The run {found.run_id} is at work just now.")
        time.sleep(0.02)
