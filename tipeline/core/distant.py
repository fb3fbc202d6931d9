"""Driving a run whose worker is on another machine. It is driven like any other, through a line to that machine."""

import queue
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any, Protocol

from filelock import BaseFileLock

from tipeline.core.driving import Drive
from tipeline.history.handovers import abandoned
from tipeline.store.assignments import keep_said
from tipeline.store.faults import StorageFault
from tipeline.store.runs import Pipeline
from tipeline.worker import messages
from tipeline.worker.clerk import Clerk
from tipeline.worker.serving import answer, parts_of

if TYPE_CHECKING:
    from tipeline.core.core import Core

_KILL_SECONDS = 10.0
"""A machine that takes longer to end a worker counts as lost."""


class Line(Protocol):
    @property
    def is_cut(self) -> bool: ...

    def send(self, message: messages.Message) -> None: ...

    def receive(self) -> messages.ToServer | None:
        """Waits for one. None once the line is cut."""

    def cut(self) -> None: ...


class DistantWorker:
    """Implements `driving.Worker`. `parts` gives what answers its calls, for as long as it lives."""

    def __init__(self, line: Line, parts: Callable[[ExitStack], Mapping[str, Any]]) -> None:
        self.inbox: queue.SimpleQueue[messages.ToParent | None] = queue.SimpleQueue()
        self.send = line.send
        self._line = line
        self._dismissed = False
        self._thread = threading.Thread(target=self._serve, args=(parts,), name="clerk", daemon=True)
        self._thread.start()

    def end(self) -> None:
        """From now on no call is answered, so it passes no barrier even if it cannot be killed."""
        self._dismissed = True
        self._line.send(messages.Kill())
        self._thread.join(_KILL_SECONDS)
        if self._thread.is_alive():
            self._line.cut()
            self._thread.join()

    def _serve(self, make_parts: Callable[[ExitStack], Mapping[str, Any]]) -> None:
        try:
            with ExitStack() as held:
                parts = make_parts(held)
                while (message := self._line.receive()) and not isinstance(message, messages.Ended | messages.Claim):
                    if not isinstance(message, messages.Call):
                        self.inbox.put(message)
                    elif not self._dismissed:
                        self._line.send(answer(parts, message))
        except StorageFault as fault:
            self.inbox.put(messages.GaveUp(str(fault)))
        finally:
            self.inbox.put(None)


class DistantDrive(Drive):
    def __init__(self, core: "Core", pipeline_id: int, order: messages.Order, lock: BaseFileLock, line: Line) -> None:
        super().__init__(core, pipeline_id, order, lock)
        self.line = line

    def _take(self) -> DistantWorker:
        return DistantWorker(self.line, self._parts)

    def _parts(self, held: ExitStack) -> dict[str, Any]:
        return parts_of(held.enter_context(closing(Clerk(self._core.store, self._id))), held)

    def _between_looks(self) -> None:
        """Whoever follows the run may be another process."""
        if said := [self.said.popleft() for _ in range(len(self.said))]:
            keep_said(self._core.store, self._id, said)

    def _break_off(self, pipeline: Pipeline) -> None:
        if self._interrupted:
            self.line.cut()
        if self.line.is_cut and not self.fault:
            abandoned(self._core.store, pipeline)
        else:
            super()._break_off(pipeline)
