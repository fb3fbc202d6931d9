"""Driving a run whose worker is on another machine. It is driven like any other, through a line to that machine."""

import queue
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any, Protocol

from filelock import BaseFileLock

from tipeline.db.errors import StorageError
from tipeline.db.models.assignments import keep_messages
from tipeline.db.models.runs import RunRecord
from tipeline.features.runs.process import messages
from tipeline.features.runs.remote.requeue import abandoned
from tipeline.features.runs.remote.storage_server import answer, parts_of
from tipeline.features.runs.storage import RunStorage
from tipeline.features.runs.supervisor import RunSupervisor

if TYPE_CHECKING:
    from tipeline.services import Services

_KILL_SECONDS = 10.0
"""A machine that takes longer to end a worker counts as lost."""


class Channel(Protocol):
    @property
    def is_cut(self) -> bool: ...

    def send(self, message: messages.Message) -> None: ...

    def receive(self) -> messages.ToServer | None:
        """Waits for one. None once the line is cut."""

    def cut(self) -> None: ...


class RemoteProcess:
    """Implements `driving.Worker`. `parts` gives what answers its calls, for as long as it lives."""

    def __init__(self, line: Channel, parts: Callable[[ExitStack], Mapping[str, Any]]) -> None:
        self.inbox: queue.SimpleQueue[messages.ToParent | None] = queue.SimpleQueue()
        self.send = line.send
        self._line = line
        self._dismissed = False
        self._thread = threading.Thread(target=self._serve, args=(parts,), name="storage", daemon=True)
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
                while (message := self._line.receive()) and not isinstance(
                    message, messages.Ended | messages.TicketClaim
                ):
                    if not isinstance(message, messages.StorageCall):
                        self.inbox.put(message)
                    elif not self._dismissed:
                        self._line.send(answer(parts, message))
        except StorageError as fault:
            self.inbox.put(messages.FatalError(str(fault)))
        finally:
            self.inbox.put(None)


class RemoteSupervisor(RunSupervisor):
    def __init__(
        self, services: "Services", run_pk: int, order: messages.StartRun, lock: BaseFileLock, line: Channel
    ) -> None:
        super().__init__(services, run_pk, order, lock)
        self.line = line

    def _take(self) -> RemoteProcess:
        return RemoteProcess(self.line, self._parts)

    def _parts(self, held: ExitStack) -> dict[str, Any]:
        return parts_of(held.enter_context(closing(RunStorage(self._services.store, self._id))), held)

    def _between_looks(self) -> None:
        """Whoever follows the run may be another process."""
        if said := [self.said.popleft() for _ in range(len(self.said))]:
            keep_messages(self._services.store, self._id, said)

    def _break_off(self, record: RunRecord) -> None:
        if self._interrupted:
            self.line.cut()
        if self.line.is_cut and not self.fault:
            abandoned(self._services.store, record)
        else:
            super()._break_off(record)
