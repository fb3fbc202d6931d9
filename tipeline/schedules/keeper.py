"""Keeps schedules and triggers going, in the one process that holds the home's lock."""

import logging

from tipeline.schedules.alarm import Alarm
from tipeline.schedules.deadlines import check_deadlines
from tipeline.schedules.firing import due_schedules, fire
from tipeline.schedules.plans import select_plans
from tipeline.schedules.runner import World
from tipeline.schedules.slots import release_waiting
from tipeline.schedules.triggers import KINDS
from tipeline.schedules.triggers.listener import Listener
from tipeline.store.library import Task
from tipeline.store.schedules import Trigger

logger = logging.getLogger(__name__)


class Keeper:
    def __init__(self, world: World) -> None:
        self._world = world
        self._since = world.now()
        self._alarm = Alarm(world.store, self._ring)
        self._listeners: dict[tuple[int, object], Listener] = {}

    def follow_changes(self) -> None:
        """Call it at first, and whenever schedules or workflows have changed."""
        self._alarm.follow_changes()
        with self._world.store.reading():
            triggers = select_plans(Trigger).where(Trigger.enabled, Task.trashed_at.is_null())
            wanted = {(trigger.id, trigger.updated_at): trigger for trigger in triggers}
        for gone in self._listeners.keys() - wanted.keys():
            self._listeners.pop(gone).stop()
        for new in wanted.keys() - self._listeners.keys():
            self._listeners[new] = KINDS[wanted[new].kind](self._world, wanted[new])
            self._listeners[new].start()

    def follow_runs(self) -> None:
        for listener in self._listeners.values():
            listener.stir()

    def go_round(self) -> None:
        """Call it every few seconds. It catches up after sleep, and on whatever the alarm failed to do."""
        self._alarm.look_at_clock()
        release_waiting(self._world)
        for identifier in due_schedules(self._world):
            self._ring(identifier)
        check_deadlines(self._world)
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
            fire(self._world, identifier, self._since)
            self._world.runner.launch_pending()
        except Exception:  # It stays due, and must not keep the others from their turn.
            logger.exception("A schedule could not fire")
