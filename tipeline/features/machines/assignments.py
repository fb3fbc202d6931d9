"""The runs that are assigned to workers: listing those that wait, and handling a worker's claim to a run.

Temporal decides which worker gets a ticket, and when another worker gets the ticket instead. The run itself never
passes through Temporal.
"""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.assignments import Assignment
from tipeline.db.models.runs import RunRecord
from tipeline.db.times import now
from tipeline.features.alerts.service import AlertService
from tipeline.features.machines.tokens import Tokens
from tipeline.features.run_status import ACTIVE
from tipeline.features.runs.launcher import Launcher
from tipeline.features.runs.locked_run import lock_run
from tipeline.features.runs.process.messages import Continuation, Done, RollBackFiles, StartRun, TicketClaim
from tipeline.features.runs.process_pool import ProcessPool
from tipeline.features.runs.remote import rollback
from tipeline.features.runs.requeue import awaited, is_pinned
from tipeline.workflow.problems import UserError

if TYPE_CHECKING:
    from tipeline.features.machines.tokens import Caller
    from tipeline.features.runs.remote.supervisor import Channel

LONG_WAIT = timedelta(minutes=10)


def shared_queue(label: str | None, platform: str | None) -> str:
    return f"tipeline/{platform or 'any'}/{label or ''}"


def own_queue(site: str) -> str:
    return f"tipeline@{site}"


class Assignments:
    def __init__(
        self, store: Store, alerts: AlertService, processes: ProcessPool, launcher: Launcher, tokens: Tokens
    ) -> None:
        self._store = store
        self._alerts = alerts
        self._processes = processes
        self._launcher = launcher
        self._tokens = tokens
        self._alerted: set[str] = set()

    def open_tickets(self) -> list[str]:
        """Returns the tickets that wait for a worker or are held by a worker, oldest first."""
        with self._store.reading():
            return [assignment.ticket for assignment in _open()]

    def route_of(self, ticket: str) -> tuple[str, bool] | None:
        """Returns the ticket's queue, and whether the ticket is only for rolling back files."""
        with self._store.reading():
            if (found := Assignment.get_or_none(Assignment.ticket == ticket)) is None:
                return None
            queue = own_queue(found.site) if is_pinned(found) else shared_queue(found.label, found.platform)
        return queue, found.rollback is not None

    def claim(self, claim: TicketClaim, line: "Channel", caller: "Caller") -> None:
        """Hands the ticket's work to the worker, and returns when the work is done.

        If the connection is lost before that, Temporal offers the ticket again.
        """
        with self._store.writing():
            found = next(iter(_open(Assignment.ticket == claim.ticket, Assignment.turn < claim.turn)), None)
            if found:
                self._tokens.require_worker(caller, claim.name, [found.label] if found.label else [])
                if is_pinned(found) and found.site == claim.site and found.site_name != claim.name:
                    raise UserError(f"That run has its files on the worker “{found.site_name}”.")
                Assignment.update(turn=claim.turn).where(Assignment.ticket == claim.ticket).execute()
        hand_out = self._rollback if found and found.rollback else self._run
        line.send(hand_out(found, claim, line) if found else Done())

    def note_long_waits(self) -> None:
        """Raises one alert for each kind of missing worker, and closes the alert once no run has waited long."""
        with self._store.reading():
            long_ago = Assignment.offered_at < now() - LONG_WAIT
            waiting = Assignment.select().join(RunRecord).where(RunRecord.status == "pending", long_ago)
            missing = {awaited(assignment) for assignment in waiting}
        for whom in missing - self._alerted:
            message = (
                "Check that it is running and has a free slot, that Temporal is, "
                "and that this machine runs “tipeline serve --listen”."
            )
            self._alerts.raise_(f"awaited:{whom}", f"Runs have waited ten minutes for {whom}", message)
        for whom in self._alerted - missing:
            self._alerts.resolve(f"awaited:{whom}")
        self._alerted = missing

    def _run(self, assignment: Assignment, claim: TicketClaim, line: "Channel") -> Done:
        from tipeline.features.runs.remote.supervisor import RemoteSupervisor

        run = assignment.pipeline.identifier
        if isinstance(earlier := self._processes.supervisor_of(run), RemoteSupervisor):
            earlier.line.cut()  # Temporal has given up on that worker.
            earlier.ended.wait()
        with lock_run(self._store, run) as held:
            with self._store.writing():
                mine = (Assignment.ticket == claim.ticket) & (Assignment.turn == claim.turn)
                if held.record.status != "pending" or (found := Assignment.get_or_none(mine)) is None:
                    return Done()
                if found.site != claim.site and is_pinned(found):
                    return Done(own_queue(found.site))
                Assignment.update(site=claim.site, site_name=claim.name).where(mine).execute()
            job = StartRun("", None, run, held.record.flow_name, msgspec.convert(found.work, Continuation))
            supervisor = RemoteSupervisor(self._store, self._launcher.hooks, held, job, line)
            first = {"started_at": now()} if held.record.attempt == 1 and not held.record.step_count else {}
            self._launcher.supervise(held, supervisor, worker_id=claim.name, current_step=None, **first)
        supervisor.ended.wait()
        return Done()

    def _rollback(self, assignment: Assignment, claim: TicketClaim, line: "Channel") -> Done:
        from tipeline.features.runs.remote.supervisor import RemoteProcess

        if assignment.site != claim.site:
            return Done(own_queue(assignment.site))
        worker = RemoteProcess(line, lambda _: {"rollback": rollback.RollbackStorage(self._store, assignment)})
        worker.send(RollBackFiles("", None, assignment.pipeline.identifier, "Putting files back"))
        while worker.inbox.get():
            pass
        with self._store.writing():
            Assignment.update(rollback=None).where(Assignment.ticket == claim.ticket).execute()
        return Done()


def _open(*conditions: Any) -> list[Assignment]:
    """Returns the open assignments. Two queries are used, so that each can use an index."""
    every = Assignment.select(Assignment, RunRecord.id, RunRecord.identifier).join(RunRecord).order_by(RunRecord.id)
    every = every.where(Assignment.ticket.is_null(False), *conditions)
    recent = Assignment.offered_at > now() - timedelta(seconds=rollback.WAIT_SECONDS)
    return [*every.where(Assignment.rollback.is_null(False), recent), *every.where(RunRecord.status.in_(ACTIVE))]
