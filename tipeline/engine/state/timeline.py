"""A run's clock: ticks, which a replay counts the same way, and what interrupts the run at one of them."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tipeline.engine.basics.control_flow import Canceled, Expired
from tipeline.engine.host import Host, JournalEntry
from tipeline.sdk import Row


class _Deadline(NamedTuple):
    at: float
    owner: int
    name: str
    seconds: float


class Timeline:
    """Interruptions come from outside, so they are journaled as events, and a replay meets each at the same tick.

    An event is {cancel: true}, {expire: the tick of the step whose time is up} or {correct: variables}. The parent
    process writes one for a worker that it had to kill, and one is written wherever a run is resumed.
    """

    def __init__(self, host: Host, live_from: int, correct: Callable[[Row], None]) -> None:
        self.tick = 0
        self.needs_check = True
        """Whether `check` has anything to look at: the one test that an ordinary step pays for."""
        self._host = host
        self._live_from = live_from
        self._correct = correct
        self._canceled = threading.Event()
        self._uninterruptible = 0
        self._deadlines: list[_Deadline] = []
        journal = host.journal
        found = [(entry.tick, journal.data(entry)) for entry in journal.own.values() if entry.kind == "event"]
        self._events = sorted(found, key=lambda event: event[0])
        self._resumed_at = {tick for tick, event in found if "correct" in event}
        self.has_corrections = any(event.get("correct") for _, event in found)
        self._canceled_at = {tick for tick, event in found if "cancel" in event}

    def advance(self) -> int:
        self.tick += 1
        return self.tick

    @property
    def replaying(self) -> bool:
        return self.tick < self._live_from

    @property
    def seconds_left(self) -> float | None:
        return max(0.0, min(self._deadlines).at - time.monotonic()) if self._deadlines else None

    def resumes_next(self) -> bool:
        """Whether the user has resumed the run at the coming tick."""
        return self.tick + 1 in self._resumed_at

    def canceled_here(self) -> bool:
        """Whether the user has canceled the run while it waited in the present step, even a step of Finally."""
        return self.tick in self._canceled_at

    def has_interrupt(self) -> bool:
        """Whether the process was killed in the present step, because the step's own time was up."""
        return any(event.get("expire") == self.tick for _, event in self._events)

    def cancel(self) -> None:
        """Cancel the run. May be called from any thread."""
        self._canceled.set()
        self.needs_check = True

    def check(self) -> None:
        self._apply_events()
        if self.replaying:
            return
        if self._canceled.is_set() and not self._uninterruptible:
            self._journal({"cancel": True})
            raise self._cancellation()
        if self._deadlines and (nearest := min(self._deadlines)).at <= time.monotonic():
            if nearest.owner != self.tick:  # A step's own time-out is journaled as its failure.
                self._journal({"expire": nearest.owner})
            raise Expired(nearest.owner, nearest.name, nearest.seconds)
        self.needs_check = bool(self._events or self._deadlines)
        if self._canceled.is_set():  # Read last, since another thread sets it.
            self.needs_check = True

    def sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.check()
        while not self.replaying and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.05))
            self.check()

    @contextmanager
    def within(self, seconds: float | None, owner: int, name: str) -> Iterator[None]:
        if seconds is None:
            yield
            return
        self._set_deadlines([*self._deadlines, _Deadline(time.monotonic() + seconds, owner, name, seconds)])
        try:
            yield
        finally:
            self._set_deadlines(self._deadlines[:-1])

    @contextmanager
    def uninterruptible(self) -> Iterator[None]:
        """For On Error and Finally, which run although the time is up or the run was canceled."""
        before = self._deadlines
        self._uninterruptible += 1
        self._set_deadlines([])
        try:
            yield
        finally:
            self._uninterruptible -= 1
            self._set_deadlines(before)

    @contextmanager
    def deadlines_paused(self) -> Iterator[None]:
        """While the user looks at a halted run, its deadlines wait."""
        before, since = self._deadlines, time.monotonic()
        self._set_deadlines([])
        yield
        self._set_deadlines([deadline._replace(at=deadline.at + time.monotonic() - since) for deadline in before])

    def correct_now(self, variables: Row) -> None:
        if variables:
            self._correct(variables)
            self._journal({"correct": variables})

    def _set_deadlines(self, deadlines: list[_Deadline]) -> None:
        changed = deadlines != self._deadlines
        self._deadlines, self.needs_check = deadlines, True
        if changed:
            self._host.expect(min(deadlines).owner if deadlines else None, self.seconds_left or 0)

    def _apply_events(self) -> None:
        while self._events and self._events[0][0] <= self.tick:
            event = self._events[0][1]
            deadline = next((found for found in self._deadlines if found.owner == event.get("expire")), None)
            if deadline is None and event.get("expire") == self.tick:
                return  # The step has yet to set the deadline.
            del self._events[0]
            if deadline:
                raise Expired(deadline.owner, deadline.name, deadline.seconds)
            if "correct" in event:
                self._correct(event["correct"])
            elif "cancel" in event and not self._uninterruptible:
                raise self._cancellation()

    def _cancellation(self) -> Canceled:
        self._host.canceling()
        return Canceled(self.tick)

    def _journal(self, event: Row) -> None:
        self._host.journal.write(JournalEntry(os.urandom(16), self.tick, "event", "done"), event)
