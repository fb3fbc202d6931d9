"""The runs that belong on the workers: what waits for one, and a worker's claim to it.

Temporal decides which worker gets a ticket, and when another gets it instead. The run itself never passes through it.
"""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from tipeline.core import errands
from tipeline.core.launching import holding
from tipeline.core.operations import Operations
from tipeline.history.handovers import awaited, is_pinned
from tipeline.history.shapes import ACTIVE
from tipeline.store.assignments import Assignment
from tipeline.store.records import now
from tipeline.store.runs import Pipeline
from tipeline.worker.messages import Claim, Done, Order
from tipeline.workflow.problems import Refusal

if TYPE_CHECKING:
    from tipeline.core.core import Core
    from tipeline.core.distant import Line
    from tipeline.core.tokens import Caller

LONG_WAIT = timedelta(minutes=10)


def shared_queue(label: str | None, platform: str | None) -> str:
    return f"tipeline/{platform or 'any'}/{label or ''}"


def own_queue(site: str) -> str:
    return f"tipeline@{site}"


class Assignments(Operations):
    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self._alerted: set[str] = set()

    def open_tickets(self) -> list[str]:
        """Those that wait for a worker or are with one, oldest first."""
        with self._store.reading():
            return [assignment.ticket for assignment in _open()]

    def route_of(self, ticket: str) -> tuple[str, bool] | None:
        """Its queue, and whether it is an errand."""
        with self._store.reading():
            if (found := Assignment.get_or_none(Assignment.ticket == ticket)) is None:
                return None
            queue = own_queue(found.site) if is_pinned(found) else shared_queue(found.label, found.platform)
        return queue, found.errand is not None

    def claim(self, claim: Claim, line: "Line", caller: "Caller") -> None:
        """Returns when the worker has no more to do. If the line is cut first, Temporal offers the ticket again."""
        with self._store.writing():
            found = next(iter(_open(Assignment.ticket == claim.ticket, Assignment.turn < claim.turn)), None)
            if found:
                self._core.tokens.require_worker(caller, claim.name, [found.label] if found.label else [])
                if is_pinned(found) and found.site == claim.site and found.site_name != claim.name:
                    raise Refusal(f"That run has its files on the worker “{found.site_name}”.")
                Assignment.update(turn=claim.turn).where(Assignment.ticket == claim.ticket).execute()
        hand_out = self._errand if found and found.errand else self._run
        line.send(hand_out(found, claim, line) if found else Done())

    def note_long_waits(self) -> None:
        """One alert for each kind of worker that is missing, until nothing waits long for it any more."""
        with self._store.reading():
            long_ago = Assignment.offered_at < now() - LONG_WAIT
            waiting = Assignment.select().join(Pipeline).where(Pipeline.status == "pending", long_ago)
            missing = {awaited(assignment) for assignment in waiting}
        for whom in missing - self._alerted:
            message = (
                "Check that it is running and has a free slot, that Temporal is, "
                "and that this machine runs “tipeline serve --listen”."
            )
            self._core.alerts.raise_(f"awaited:{whom}", f"Runs have waited ten minutes for {whom}", message)
        for whom in self._alerted - missing:
            self._core.alerts.resolve(f"awaited:{whom}")
        self._alerted = missing

    def _run(self, assignment: Assignment, claim: Claim, line: "Line") -> Done:
        from tipeline.core.distant import DistantDrive

        run = assignment.pipeline.identifier
        if isinstance(earlier := self._core.workers.drive_of(run), DistantDrive):
            earlier.line.cut()  # Temporal has given up on that worker.
            earlier.ended.wait()
        with holding(self._core, run) as held:
            with self._store.writing():
                mine = (Assignment.ticket == claim.ticket) & (Assignment.turn == claim.turn)
                if held.pipeline.status != "pending" or (found := Assignment.get_or_none(mine)) is None:
                    return Done()
                if found.site != claim.site and is_pinned(found):
                    return Done(own_queue(found.site))
                Assignment.update(site=claim.site, site_name=claim.name).where(mine).execute()
            order = Order("", None, run, held.pipeline.flow_name, **found.work)
            drive = DistantDrive(self._core, found.pipeline_id, order, held.lock, line)
            first = {"started_at": now()} if held.pipeline.attempt == 1 and not held.pipeline.step_count else {}
            held.drive(drive, worker_id=claim.name, current_step=None, **first)
        drive.ended.wait()
        return Done()

    def _errand(self, assignment: Assignment, claim: Claim, line: "Line") -> Done:
        from tipeline.core.distant import DistantWorker

        if assignment.site != claim.site:
            return Done(own_queue(assignment.site))
        worker = DistantWorker(line, lambda _: {"errand": errands.ErrandDesk(self._store, assignment)})
        worker.send(Order("", None, assignment.pipeline.identifier, "Putting files back", errand=True))
        while worker.inbox.get():
            pass
        with self._store.writing():
            Assignment.update(errand=None).where(Assignment.ticket == claim.ticket).execute()
        return Done()


def _open(*conditions: Any) -> list[Assignment]:
    """In two queries, each of which has an index."""
    every = Assignment.select(Assignment, Pipeline.id, Pipeline.identifier).join(Pipeline).order_by(Pipeline.id)
    every = every.where(Assignment.ticket.is_null(False), *conditions)
    recent = Assignment.offered_at > now() - timedelta(seconds=errands.WAIT_SECONDS)
    return [*every.where(Assignment.errand.is_null(False), recent), *every.where(Pipeline.status.in_(ACTIVE))]
