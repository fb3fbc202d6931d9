"""What a long-lived process does unasked. Of all that have started it, the one with the home's lock does the work."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from tipeline.db.models.base import now
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.paging import Schema
from tipeline.db.settings import read_setting
from tipeline.features.machines.telemetry.outbox import Reporter
from tipeline.features.operations import Operations
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.mail_reports import MailReports
from tipeline.features.schedules.notifications import claim_news
from tipeline.features.schedules.repository import TABLES, select_plans
from tipeline.features.schedules.run_queue import RunQueue
from tipeline.features.schedules.schemas import News
from tipeline.features.schedules.slots import prune
from tipeline.workflow.identifiers import new_identifier

if TYPE_CHECKING:
    from tipeline.services import Services

ROUND_SECONDS = 3.0
TAKE_OVER_SECONDS = 1.0
CHORE_PAUSE_SECONDS = 60.0
HOUR, DAY = 3600.0, 86_400.0

logger = logging.getLogger(__name__)


class BackgroundStatus(Schema):
    in_charge: bool
    """This process holds the lock."""
    others: int
    """Other processes that fire the schedules, or would if this one ended."""
    schedules: int
    """That are on, triggers included."""

    @property
    def schedules_would_stop(self) -> bool:
        return self.schedules > 0 and not self.others


class Background(Operations):
    def __init__(self, services: "Services") -> None:
        super().__init__(services)
        self._runner = RunQueue(services)
        self._context = SchedulerContext(services.store, self._runner, now)
        self._lock = FileLock(services.home.locks / "background", thread_local=False)
        self._presence = FileLock(services.home.locks / f"present-{new_identifier()}", thread_local=False)
        self._thread = threading.Thread(target=self._stand_by, name="background", daemon=True)
        self._stopping, self._stirred = threading.Event(), threading.Event()
        self._plans_changed, self._runs_changed = threading.Event(), threading.Event()
        self._complaints: dict[Callable[[], object], str] = {}

    def start(self) -> None:
        """Returns at once. It ends when the Core is closed."""
        if self._thread.ident:
            return
        self._presence.acquire()
        self._services.processes.active()  # Made first, the pool is closed last: nothing is launched into a closed one.
        self._services.on_close(self._services.change_feed.subscribe(self._notice))
        self._services.on_close(self._stop)
        self._thread.start()

    def status(self) -> BackgroundStatus:
        with self._store.reading():
            count = sum(
                select_plans(table).where(table.enabled, WorkflowRecord.trashed_at.is_null()).count()
                for table in TABLES
            )
        others = set(self._services.home.locks.glob("present-*")) - {Path(self._presence.lock_file)}
        return BackgroundStatus(self._lock.is_locked, sum(map(_is_held, others)), count)

    def news(self) -> News | None:
        """What to tell the user now, if anything. Each piece is given once, to whichever process asks first."""
        return claim_news(self._store, now()) if read_setting(self._store, "notifications") else None

    def _notice(self, topics: frozenset[str]) -> None:
        if topics & {"schedules", "tasks"}:
            self._plans_changed.set()
        if "runs" in topics:
            self._runs_changed.set()
        if topics & {"schedules", "tasks", "runs", "settings"}:
            self._stirred.set()

    def _stop(self) -> None:
        self._stopping.set()
        self._stirred.set()
        self._thread.join()
        self._presence.release()
        Path(self._presence.lock_file).unlink(missing_ok=True)

    def _stand_by(self) -> None:
        while not self._stopping.is_set():
            self._attempt(self._take_charge)
            self._stopping.wait(TAKE_OVER_SECONDS)

    def _take_charge(self) -> None:
        with ExitStack() as held:
            try:
                held.enter_context(self._lock.acquire(blocking=False))
            except Timeout:
                return
            chores = threading.Thread(target=self._do_chores, args=(done := threading.Event(),), name="chores")
            chores.start()
            held.callback(chores.join)
            held.callback(done.set)
            held.enter_context(Reporter(self._services).running())
            self._go_round()

    def _go_round(self) -> None:
        from tipeline.features.schedules.scheduler import Scheduler

        with closing(Scheduler(self._context)) as keeper:
            self._plans_changed.set()
            self._runs_changed.set()
            while not self._stopping.is_set():
                self._stirred.clear()
                self._attempt(self._services.runs.tend)
                self._attempt(self._services.machines.note_silence)
                self._attend(self._runs_changed, self._runner.resume_interrupted, keeper.follow_runs)
                self._attend(self._plans_changed, keeper.follow_changes)
                self._attempt(keeper.go_round)
                self._attempt(self._runner.launch_pending)
                self._stopping.wait(0.2)  # A busy run stirs all the time.
                self._stirred.wait(ROUND_SECONDS)

    def _attend(self, change: threading.Event, *work: Callable[[], object]) -> None:
        if change.is_set():
            change.clear()
            if not all(map(self._attempt, work)):
                change.set()

    def _do_chores(self, done: threading.Event) -> None:
        """On a thread of their own, since they can take long. By the wall clock, which goes on during sleep."""
        chores: dict[Callable[[], object], float] = {
            lambda: self._services.retention.apply(): HOUR,
            MailReports(self._context).send_due: 0,
            lambda: prune(self._context): HOUR,
            lambda: self._services.policy.apply(): HOUR,
            lambda: self._services.hubs.check(): HOUR,
            lambda: self._services.backups.keep_good_copy(): DAY,
        }
        last = dict.fromkeys(chores, 0.0)
        while not done.wait(CHORE_PAUSE_SECONDS):
            for chore, every in chores.items():
                if abs(time.time() - last[chore]) >= every and not done.is_set():
                    last[chore] = time.time()
                    self._attempt(chore)

    def _attempt(self, work: Callable[[], object]) -> bool:
        """A full disk or a busy database must not end the schedules. The same complaint is logged once."""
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
