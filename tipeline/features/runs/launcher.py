"""Handing a run to a worker. Whoever holds its lock, and only they, may change its status."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from filelock import BaseFileLock

from tipeline.db.models.assignments import assignment_of
from tipeline.db.models.runs import AFRESH, RunRecord
from tipeline.features.runs.history.lookup import find_run
from tipeline.features.runs.locks import take_run
from tipeline.features.runs.process.messages import StartRun
from tipeline.features.runs.supervisor import RunSupervisor
from tipeline.workflow.problems import UserError

if TYPE_CHECKING:
    from tipeline.services import Services

_LETTING_GO_SECONDS = 10.0
"""A worker that has recorded its ending still writes the final log."""


class RunBusy(UserError):
    pass


@dataclass
class LockedRun:
    """A run that is locked, as it was read after locking it."""

    services: "Services"
    record: RunRecord
    lock: BaseFileLock
    supervised: bool = False

    def launch(self, **fields: Any) -> None:
        """With the fields of an Order. One that belongs on the workers joins their queue."""
        store = self.services.store
        with store.reading():
            assigned = assignment_of(self.record.id)
        if assigned:
            from tipeline.features.runs.remote.requeue import offer

            offer(store, self.record.id, fields)
        else:
            order = StartRun(str(store.home.root), store.vault.key, self.record.id, **fields)
            self.supervisor(RunSupervisor(self.services, self.record.id, order, self.lock))

    def supervisor(self, supervisor: RunSupervisor, **columns: Any) -> None:
        """The lock is the drive's from now on."""
        with self.services.store.writing():
            running = RunRecord.update(status="running", **AFRESH, **columns)
            running.where(RunRecord.id == self.record.id).execute()
        self.services.processes.supervisor(self.record.identifier, supervisor)
        self.supervised = True


@contextmanager
def lock_run(services: "Services", run: str) -> Iterator[LockedRun]:
    held = LockedRun(services, *_locked(services, run))
    try:
        with services.store.reading():
            held.record = RunRecord.get_by_id(held.record.id)
        if held.record.status == "running":
            from tipeline.features.runs.remote.requeue import abandoned

            abandoned(services.store, held.record)
            with services.store.reading():
                held.record = RunRecord.get_by_id(held.record.id)
        yield held
    finally:
        if not held.supervised:
            held.lock.release()


def _locked(services: "Services", run: str) -> tuple[RunRecord, BaseFileLock]:
    give_up = time.monotonic() + _LETTING_GO_SECONDS
    while True:
        with services.store.reading():
            found = find_run(run)
        if lock := take_run(services.home, found.id):
            return found, lock
        if found.status == "running" or time.monotonic() > give_up:
            raise RunBusy(f"The run {found.run_id} is at work just now.")
        time.sleep(0.02)
