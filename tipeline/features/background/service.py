"""The background loop. Several processes may start it, but only the holder of the home's lock does the work."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path

from filelock import FileLock, Timeout

from tipeline.db.change_feed import ChangeFeed
from tipeline.db.database import Store
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.paging import Schema
from tipeline.db.settings import read_setting
from tipeline.db.times import now
from tipeline.features.machines.assignments import Assignments
from tipeline.features.machines.service import Machines
from tipeline.features.machines.telemetry.outbox import Reporter
from tipeline.features.runs.approvals import Approvals
from tipeline.features.runs.locked_run import close_interrupted_runs
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.mail_reports import MailReports
from tipeline.features.schedules.notifications import claim_news
from tipeline.features.schedules.repository import TABLES, select_plans
from tipeline.features.schedules.run_queue import RunQueue
from tipeline.features.schedules.schemas import News
from tipeline.features.schedules.slots import prune
from tipeline.rpc import operation
from tipeline.workflow.identifiers import new_identifier

ROUND_SECONDS = 3.0
TAKE_OVER_SECONDS = 1.0
MAINTENANCE_PAUSE_SECONDS = 60.0
HOUR, DAY = 3600.0, 86_400.0

logger = logging.getLogger(__name__)


class BackgroundStatus(Schema):
    in_charge: bool
    """This process holds the lock."""
    others: int
    """Other processes that fire the schedules, or would if this one ended."""
    schedules: int
    """The number of enabled schedules and triggers."""

    @property
    def schedules_would_stop(self) -> bool:
        return self.schedules > 0 and not self.others


class Background:
    def __init__(
        self,
        store: Store,
        change_feed: ChangeFeed,
        approvals: Approvals,
        run_queue: RunQueue,
        machines: Machines,
        reporter: Reporter,
        assignments: Assignments,
        maintenance: Mapping[Callable[[], object], float],
    ) -> None:
        """`maintenance` maps the housekeeping jobs of other features to their intervals in seconds."""
        self._store = store
        self._change_feed = change_feed
        self._approvals = approvals
        self._machines = machines
        self._reporter = reporter
        self._assignments = assignments
        self._queue = run_queue
        self._context = SchedulerContext(store, self._queue, now)
        self._lock = FileLock(store.home.locks / "background", thread_local=False)
        self._presence = FileLock(store.home.locks / f"present-{new_identifier()}", thread_local=False)
        self._thread = threading.Thread(target=self._stand_by, name="background", daemon=True)
        self._stopping, self._wakeup = threading.Event(), threading.Event()
        self._plans_changed, self._runs_changed = threading.Event(), threading.Event()
        self._maintenance = maintenance
        self._complaints: dict[Callable[[], object], str] = {}

    def start(self) -> None:
        """Starts the background thread and returns at once. The thread ends when the services are closed."""
        if self._thread.ident:
            return
        self._presence.acquire()
        self._unsubscribe = self._change_feed.subscribe(self._notice)
        self._thread.start()

    @operation("view")
    def status(self) -> BackgroundStatus:
        with self._store.reading():
            count = sum(
                select_plans(table).where(table.enabled, WorkflowRecord.trashed_at.is_null()).count()
                for table in TABLES
            )
        others = set(self._store.home.locks.glob("present-*")) - {Path(self._presence.lock_file)}
        return BackgroundStatus(self._lock.is_locked, sum(map(_is_held, others)), count)

    def news(self) -> News | None:
        """Returns the notification to show now, if any. Each is given only once, to the process that asks first."""
        return claim_news(self._store, now()) if read_setting(self._store, "notifications") else None

    def _notice(self, topics: frozenset[str]) -> None:
        if topics & {"schedules", "tasks"}:
            self._plans_changed.set()
        if "runs" in topics:
            self._runs_changed.set()
        if topics & {"schedules", "tasks", "runs", "settings"}:
            self._wakeup.set()

    def close(self) -> None:
        if not self._thread.ident:
            return
        self._unsubscribe()
        self._stopping.set()
        self._wakeup.set()
        self._thread.join()
        self._presence.release()
        Path(self._presence.lock_file).unlink(missing_ok=True)

    def _stand_by(self) -> None:
        while not self._stopping.is_set():
            self._attempt(self._become_leader)
            self._stopping.wait(TAKE_OVER_SECONDS)

    def _become_leader(self) -> None:
        with ExitStack() as held:
            try:
                held.enter_context(self._lock.acquire(blocking=False))
            except Timeout:
                return
            jobs = threading.Thread(target=self._maintain, args=(done := threading.Event(),), name="maintenance")
            jobs.start()
            held.callback(jobs.join)
            held.callback(done.set)
            held.enter_context(self._reporter.running(self._change_feed))
            self._lead()

    def _lead(self) -> None:
        from tipeline.features.schedules.scheduler import Scheduler

        with closing(Scheduler(self._context)) as scheduler:
            self._plans_changed.set()
            self._runs_changed.set()
            while not self._stopping.is_set():
                self._wakeup.clear()
                self._attempt(self._close_interrupted)
                self._attempt(self._assignments.note_long_waits)
                self._attempt(self._approvals.resume_overdue)
                self._attempt(self._machines.note_silence)
                self._if_changed(self._runs_changed, self._queue.resume_interrupted, scheduler.follow_runs)
                self._if_changed(self._plans_changed, scheduler.follow_changes)
                self._attempt(scheduler.tick)
                self._attempt(self._queue.launch_pending)
                self._stopping.wait(0.2)  # Limits the rounds, since a busy run sets `_wakeup` all the time.
                self._wakeup.wait(ROUND_SECONDS)

    def _close_interrupted(self) -> None:
        close_interrupted_runs(self._store)

    def _if_changed(self, change: threading.Event, *work: Callable[[], object]) -> None:
        if change.is_set():
            change.clear()
            if not all(map(self._attempt, work)):
                change.set()

    def _maintain(self, done: threading.Event) -> None:
        """Runs the housekeeping jobs, on a thread of their own since they can take long.

        Intervals are measured by the wall clock, which goes on while the computer sleeps.
        """
        jobs: dict[Callable[[], object], float] = {
            MailReports(self._context).send_due: 0,
            lambda: prune(self._context): HOUR,
            **self._maintenance,
        }
        last = dict.fromkeys(jobs, 0.0)
        while not done.wait(MAINTENANCE_PAUSE_SECONDS):
            for job, every in jobs.items():
                if abs(time.time() - last[job]) >= every and not done.is_set():
                    last[job] = time.time()
                    self._attempt(job)

    def _attempt(self, work: Callable[[], object]) -> bool:
        """Runs `work` and returns whether it succeeded. A repeated error is logged only once.

        Errors are not raised, since a full disk or a busy database must not stop the schedules.
        """
        try:
            work()
        except Exception as error:
            if self._complaints.get(work) != repr(error):
                logger.exception("Background work failed, and will be tried again")
            self._complaints[work] = repr(error)
        else:
            self._complaints.pop(work, None)
        return work not in self._complaints


def _is_held(path: Path) -> bool:
    try:
        with FileLock(path, blocking=False):
            pass
    except Timeout:
        return True
    path.unlink(missing_ok=True)
    return False
