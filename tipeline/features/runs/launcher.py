"""Handing a run to a process: one on this computer, or one on a remote worker."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.db.times import now
from tipeline.features.runs import lifecycle
from tipeline.features.runs.locked_run import LockedRun, RunBusy, lock_run
from tipeline.features.runs.process.messages import Continuation, StartRun
from tipeline.features.runs.process_pool import ProcessPool
from tipeline.features.runs.supervisor import RunSupervisor, SupervisedProcess, SupervisorHooks
from tipeline.features.runs.worker_queue import assignment_of, is_offered


class Launcher:
    def __init__(self, store: Store, processes: ProcessPool, after_run: Callable[[], object]) -> None:
        self._store, self._processes = store, processes
        self.hooks = SupervisorHooks(self.launch_pending, after_run)

    def launch_pending(self, run: str) -> None:
        """Starts a pending run, unless another process has started it."""
        with suppress(RunBusy), lock_run(self._store, run) as held:
            with self._store.writing():
                unstarted = (RunRecord.id == held.record.id) & (RunRecord.status == "pending") & ~is_offered()
                starts = RunRecord.update(started_at=now()).where(unstarted).execute()
            if starts:
                self.launch(held, Continuation())

    def launch(self, run: LockedRun, how: Continuation) -> None:
        """Starts the run in a local process or, if the run is assigned to remote workers, queues it for them."""
        store, run_pk = self._store, run.record.id
        with store.reading():
            assigned = assignment_of(run_pk)
        if assigned:
            from tipeline.features.runs.requeue import queue_for_workers

            queue_for_workers(store, run_pk, how)
        else:
            job = StartRun(str(store.home.root), store.vault.key, run_pk, how=how)
            self.supervise(run, _LocalSupervisor(store, self.hooks, run, job, self._processes))

    def supervise(self, run: LockedRun, supervisor: RunSupervisor, **columns: Any) -> None:
        """Marks the run as running and starts its supervisor, which takes over the run's lock."""
        with self._store.writing():
            lifecycle.start(run.record.id, **columns)
        self._processes.supervise(run.record.identifier, supervisor)
        run.supervised = True


class _LocalSupervisor(RunSupervisor):
    def __init__(
        self, store: Store, hooks: SupervisorHooks, run: LockedRun, job: StartRun, processes: ProcessPool
    ) -> None:
        super().__init__(store, hooks, run, job)
        self._processes = processes

    def _get_process(self) -> SupervisedProcess:
        return self._processes.take()

    def _poll(self) -> None:
        self._processes.replenish()  # Starting a spare process sooner would slow this run's start.
