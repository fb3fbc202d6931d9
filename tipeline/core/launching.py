"""Handing a run to a worker. Whoever holds its lock, and only they, may change its status."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from filelock import BaseFileLock

from tipeline.core.driving import Drive
from tipeline.history.runs import find_run
from tipeline.store.runs import Pipeline
from tipeline.worker.locks import take_run
from tipeline.worker.messages import Order
from tipeline.workflow.problems import Refusal

if TYPE_CHECKING:
    from tipeline.core.core import Core

_LETTING_GO_SECONDS = 10.0
"""A worker that has recorded its ending still writes the final log."""


class Busy(Refusal):
    pass


@contextmanager
def holding(core: "Core", run: str) -> Iterator[tuple[Pipeline, Callable[..., None]]]:
    """The run, locked and freshly read, and the way to launch it with the fields of an Order."""
    found, lock = _locked(core, run)
    launched = False

    def launch(**fields: Any) -> None:
        nonlocal launched
        order = Order(str(core.home.root), core.store.vault.key, found.id, **fields)
        ending = dict.fromkeys(("finished_at", "failure_id", "question", "dismissed_at"))
        with core.store.writing():
            running = Pipeline.update(status="running", interrupted=False, **ending)
            running.where(Pipeline.id == found.id).execute()
        core.workers.drive(found.identifier, Drive(core, order, lock))
        launched = True

    try:
        with core.store.reading():
            pipeline = Pipeline.get_by_id(found.id)
        if pipeline.status == "running":
            from tipeline.history.endings import close_interrupted

            close_interrupted(core.store, found.id)
            with core.store.reading():
                pipeline = Pipeline.get_by_id(found.id)
        yield pipeline, launch
    finally:
        if not launched:
            lock.release()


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
