"""The base class of triggers. Each has its own thread, so that a hung trigger holds up no other, and a health check."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from tipeline.db.models.schedules import Trigger
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.repository import select_plans, when_of
from tipeline.workflow.problems import UserError

LOOK_SECONDS = 1.0
HANG_SECONDS = 120.0
ALERT_SECONDS = 300.0
"""A shorter outage raises no alert: a network share is briefly gone each time the computer wakes."""

_RESTS_PER_LOOK = 50
"""A listener rests this many times the CPU time of a look, so that a huge folder never takes much of the processor."""

logger = logging.getLogger(__name__)


class _Superseded(Exception):
    """The trigger was changed, paused or removed."""


class Listener(ABC):
    patience: ClassVar[float] = 0
    """Extra seconds to rest between looks. A change to any run cuts this rest short."""
    least_rest: ClassVar[float] = 0

    def __init__(self, context: SchedulerContext, trigger: Trigger) -> None:
        self.context = context
        self.trigger = trigger
        self.when: Any = when_of(trigger)
        self._stopping, self._wakeup = threading.Event(), threading.Event()
        self._looking_since: float | None = None
        self._alerted = False
        self._thread = threading.Thread(target=self._listen, name=f"trigger {trigger.kind}", daemon=True)

    @staticmethod  # noqa: B027
    def reach(when: Any, base: Path) -> None:
        """Raises if the watched source is unreachable. This may be slow, so is called before the saving transaction."""

    @staticmethod
    @abstractmethod
    def checked(when: Any, task: WorkflowRecord, base: Path) -> Any:
        """Returns the settings in their stored form, or raises a UserError. Called inside a transaction."""

    @staticmethod
    @abstractmethod
    def describe(when: Any) -> str:
        """Returns the trigger's condition in words. Called inside a transaction."""

    @abstractmethod
    def begin(self, earlier: Any) -> None:
        """Sets the trigger's starting point, in the transaction that saves it. `earlier` is any old settings."""

    @abstractmethod
    def look(self) -> None:
        """Passes new events to `admit`, inside `admitting()`. A UserError says why the trigger cannot work now."""

    @contextmanager
    def admitting(self) -> Iterator[Trigger]:
        with self.context.store.writing():
            same = (Trigger.id == self.trigger.id) & (Trigger.updated_at == self.trigger.updated_at)
            if (trigger := select_plans(Trigger).where(same).first()) is None or trigger.task.trashed_at:
                raise _Superseded
            yield trigger
        self.context.runner.launch_pending()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._wakeup.set()

    def stir(self) -> None:
        self._wakeup.set()

    def join(self) -> None:
        """Waits briefly for the thread to end, since a thread that hangs on a dead network share cannot be stopped."""
        self._thread.join(5)

    def check_pulse(self) -> None:
        if (since := self._looking_since) and time.monotonic() - since > HANG_SECONDS:
            self._report("There has been no answer for minutes. Check the network.")

    def look_once(self) -> None:
        problem = None
        self._looking_since = time.monotonic()
        try:
            self.look()
        except _Superseded:
            return
        except UserError as refusal:
            problem = str(refusal)
        except Exception as error:
            if (problem := f"Something unexpected went wrong ({error}).") != self.trigger.problem:
                logger.exception("A trigger failed")
        finally:
            self._looking_since = None
        self._report(problem)

    def _listen(self) -> None:
        while not self._stopping.is_set():
            self._wakeup.clear()
            began = time.thread_time()
            try:
                self.look_once()
            except Exception:  # The database may be locked or full for a while, which the thread must outlast.
                logger.exception("A trigger's state could not be recorded")
            rest = min(max(LOOK_SECONDS, (time.thread_time() - began) * _RESTS_PER_LOOK), 30)
            if not self._stopping.wait(max(rest, self.least_rest)):
                self._wakeup.wait(self.patience)

    def _report(self, problem: str | None) -> None:
        trigger, now = self.trigger, self.context.now()
        key, name = f"trigger:{trigger.identifier}", trigger.task.name
        if problem != trigger.problem:
            since = (trigger.problem_since or now) if problem else None
            with self.context.store.writing():
                Trigger.update(problem=problem, problem_since=since).where(Trigger.id == trigger.id).execute()
                if not problem:
                    self.context.runner.resolve_alert(key)
            trigger.problem, trigger.problem_since, self._alerted = problem, since, False
        if problem and not self._alerted and (now - trigger.problem_since).total_seconds() >= ALERT_SECONDS:
            self.context.runner.raise_alert(key, f"The trigger of “{name}” does not work", problem, name)
            self._alerted = True
