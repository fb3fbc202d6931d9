"""Supervising a run whose process is on a remote worker, through a channel to that machine."""

import queue
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from typing import Any, Protocol

from tipeline.db.database import Store
from tipeline.db.errors import StorageError
from tipeline.db.models.runs import RunRecord
from tipeline.features.runs.locked_run import LockedRun
from tipeline.features.runs.process import messages
from tipeline.features.runs.remote.storage_server import answer, parts_of
from tipeline.features.runs.requeue import recover_abandoned_run
from tipeline.features.runs.storage import RunStorage
from tipeline.features.runs.supervisor import RunSupervisor, SupervisorHooks
from tipeline.features.runs.worker_queue import keep_messages

_KILL_SECONDS = 10.0
"""A worker that takes longer to kill the run's process counts as lost."""


class Channel(Protocol):
    @property
    def is_cut(self) -> bool: ...

    def send(self, message: messages.Message) -> None: ...

    def receive(self) -> messages.ToServer | None:
        """Waits for the next message. Returns None once the connection is closed."""

    def cut(self) -> None: ...


class RemoteProcess:
    """Implements `SupervisedProcess`. `parts` builds the objects that answer the process's storage calls."""

    def __init__(self, line: Channel, parts: Callable[[ExitStack], Mapping[str, Any]]) -> None:
        self.inbox: queue.SimpleQueue[messages.ToParent | None] = queue.SimpleQueue()
        self.send = line.send
        self._line = line
        self._dismissed = False
        self._thread = threading.Thread(target=self._serve, args=(parts,), name="storage", daemon=True)
        self._thread.start()

    def end(self) -> None:
        """Kills the process. Its calls go unanswered from now on, so it can cause no new effect even if it survives."""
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
        self, store: Store, hooks: SupervisorHooks, run: LockedRun, job: messages.StartRun, line: Channel
    ) -> None:
        super().__init__(store, hooks, run, job)
        self.line = line

    def _get_process(self) -> RemoteProcess:
        return RemoteProcess(self.line, self._parts)

    def _parts(self, held: ExitStack) -> dict[str, Any]:
        return parts_of(held.enter_context(closing(RunStorage(self._store, self._id))), held)

    def _poll(self) -> None:
        """Stores the run's log lines in the database, because another process may be displaying them."""
        if log_lines := [self.log_lines.popleft() for _ in range(len(self.log_lines))]:
            keep_messages(self._store, self._id, log_lines)

    def _close_interrupted(self, record: RunRecord) -> None:
        if self._interrupted:
            self.line.cut()
        if self.line.is_cut and not self.fault:
            recover_abandoned_run(self._store, record)
        else:
            super()._close_interrupted(record)
