"""Taking a run's lock. Only the holder of the lock may change the run's status."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from filelock import BaseFileLock

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.features.runs.history.lookup import find_run
from tipeline.features.runs.locks import try_lock_run
from tipeline.workflow.problems import UserError

_LETTING_GO_SECONDS = 10.0
"""How long to wait for the lock of an ended run, whose process may still be writing the final log."""


class RunBusy(UserError):
    pass


@dataclass
class LockedRun:
    record: RunRecord
    """The run's row, read after taking the lock."""
    lock: BaseFileLock
    supervised: bool = False
    """A supervisor has taken the lock over, and will release it."""


@contextmanager
def lock_run(store: Store, run: str) -> Iterator[LockedRun]:
    """Locks a run. A run marked as running whose lock was free is first closed as interrupted, or queued again."""
    held = LockedRun(*_take_lock(store, run))
    try:
        with store.reading():
            held.record = RunRecord.get_by_id(held.record.id)
        if held.record.status == "running":
            from tipeline.features.runs.requeue import recover_abandoned_run

            recover_abandoned_run(store, held.record)
            with store.reading():
                held.record = RunRecord.get_by_id(held.record.id)
        yield held
    finally:
        if not held.supervised:
            held.lock.release()


def close_interrupted_runs(store: Store) -> None:
    """Close the runs that are marked as running although no process is at work on them."""
    with store.reading():
        running = list(RunRecord.select(RunRecord.id, RunRecord.identifier).where(RunRecord.status == "running"))
    for record in running:
        with suppress(RunBusy), lock_run(store, record.identifier):
            shutil.rmtree(store.home.scratch_of(record.id), ignore_errors=True)


def _take_lock(store: Store, run: str) -> tuple[RunRecord, BaseFileLock]:
    give_up = time.monotonic() + _LETTING_GO_SECONDS
    while True:
        with store.reading():
            found = find_run(run)
        if lock := try_lock_run(store.home, found.id):
            return found, lock
        if found.status == "running" or time.monotonic() > give_up:
            raise RunBusy(f"The run {found.run_id} is at work just now.")
        time.sleep(0.02)
