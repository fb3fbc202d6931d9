"""Keeps schedules and triggers going, in the one process that holds the home's lock."""

import logging

from tipeline.db.models.schedules import Trigger
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.deadlines import check_deadlines
from tipeline.features.schedules.firing import due_schedules, fire
from tipeline.features.schedules.repository import select_plans
from tipeline.features.schedules.slots import release_waiting
from tipeline.features.schedules.timer import Alarm
from tipeline.features.schedules.triggers import KINDS
from tipeline.features.schedules.triggers.listener import Listener

logger = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, context: SchedulerContext) -> None:
        self._context = context
        self._since = context.now()
        self._alarm = Alarm(context.store, self._ring)
        self._listeners: dict[tuple[int, object], Listener] = {}

    def follow_changes(self) -> None:
        """Updates the timers and listeners. Call it at the start, and whenever schedules or workflows change."""
        self._alarm.follow_changes()
        with self._context.store.reading():
            triggers = select_plans(Trigger).where(Trigger.enabled, WorkflowRecord.trashed_at.is_null())
            wanted = {(trigger.id, trigger.updated_at): trigger for trigger in triggers}
        for gone in self._listeners.keys() - wanted.keys():
            self._listeners.pop(gone).stop()
        for new in wanted.keys() - self._listeners.keys():
            self._listeners[new] = KINDS[wanted[new].kind](self._context, wanted[new])
            self._listeners[new].start()

    def follow_runs(self) -> None:
        for listener in self._listeners.values():
            listener.stir()

    def tick(self) -> None:
        """Fires what is due. Call it every few seconds, to catch up after sleep or a missed timer."""
        self._alarm.look_at_clock()
        release_waiting(self._context)
        for identifier in due_schedules(self._context):
            self._ring(identifier)
        check_deadlines(self._context)
        for listener in self._listeners.values():
            listener.check_pulse()

    def close(self) -> None:
        self._alarm.close()
        for listener in self._listeners.values():
            listener.stop()
        for listener in self._listeners.values():
            listener.join()

    def _ring(self, identifier: str) -> None:
        try:
            fire(self._context, identifier, self._since)
            self._context.runner.launch_pending()
        except Exception:  # The schedule stays due, and must not hold up the others.
            logger.exception("A schedule could not fire")
