"""Sends finished runs and heartbeats. A run leaves the outbox only once the other machine has it on its disk."""

import logging
import platform
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tipeline.core.endpoints import Endpoint
from tipeline.core.machines import Heartbeat
from tipeline.store.machines import Connection, Outbox
from tipeline.store.runs import Pipeline
from tipeline.workflow.problems import Refusal

if TYPE_CHECKING:
    from tipeline.core.core import Core
    from tipeline.core.recipient import Recipient

BEAT_SECONDS = 30.0
_LOOK_SECONDS = 1.0
_AT_A_TIME = 100

logger = logging.getLogger(__name__)


class Reporter:
    def __init__(self, core: "Core") -> None:
        self._core, self._store = core, core.store
        self._stopping, self._stirred = threading.Event(), threading.Event()
        self._tried: dict[tuple[int, object], tuple[float, str | None]] = {}
        """When each connection last had its turn, and what this machine was doing then."""

    @contextmanager
    def running(self) -> Iterator[None]:
        unsubscribe = self._core.notices.subscribe(self._notice)
        thread = threading.Thread(target=self._keep_sending, name="reporter", daemon=True)
        thread.start()
        try:
            yield
        finally:
            unsubscribe()
            self._stopping.set()
            self._stirred.set()
            thread.join()

    def send(self, connection: Connection, beat: Heartbeat | None = None) -> None:
        """All that waits. What goes wrong is noted on the connection."""
        from tipeline.core.recipient import Recipient

        problem = None
        try:
            with Recipient(Endpoint.of(self._store, connection)) as recipient:
                if beat:
                    recipient.beat(beat)
                while self._send_some(connection, recipient):
                    if beat:  # A long backlog must not look like silence.
                        recipient.beat(beat)
        except Refusal as refusal:
            problem = str(refusal)
        if problem != connection.problem:
            with self._store.writing():
                Connection.update(problem=problem).where(Connection.id == connection.id).execute()

    def _send_some(self, connection: Connection, recipient: "Recipient") -> bool:
        """True if there may be more."""
        from tipeline.core.recipient import Unwanted

        with self._store.reading():
            columns = (Outbox.id, Pipeline.run_id, Pipeline.worker_id, Pipeline.log_path)
            waiting = Outbox.select(*columns).join(Pipeline).where(Outbox.connection == connection)
            runs = list(waiting.order_by(Outbox.id).limit(_AT_A_TIME).tuples())
        for id, run_id, worker_id, log_path in runs:
            if self._stopping.is_set():
                return False
            refusal = None
            try:
                recipient.report(worker_id, self._store.home.root / log_path)
            except Unwanted as unwanted:
                refusal = str(unwanted)
            with self._store.writing():
                if Outbox.delete().where(Outbox.id == id).execute() and refusal:
                    title = f"A run could not be reported to “{connection.name}”"
                    self._core.alerts.raise_(f"unreported:{connection.id}", title, f"The run {run_id}. {refusal}")
        return len(runs) == _AT_A_TIME

    def _notice(self, topics: frozenset[str]) -> None:
        if "connections" in topics or (self._tried and "runs" in topics):
            self._stirred.set()

    def _keep_sending(self) -> None:
        while not self._stopping.is_set():
            self._stirred.clear()
            try:
                self._go_round()
            except Exception:
                logger.exception("Reporting failed, and will be tried again")
            if not self._stopping.wait(_LOOK_SECONDS):
                self._stirred.wait(BEAT_SECONDS / 10 if self._tried else BEAT_SECONDS)

    def _go_round(self) -> None:
        """A machine that cannot be reached is tried again with each heartbeat."""
        with self._store.reading():
            connections = list(Connection.select().where(Connection.reports))
            have_mail = set(Outbox.select(Outbox.connection).distinct().scalars())
            running = Pipeline.select(Pipeline.flow_name).where(Pipeline.status == "running", ~Pipeline.preview)
            task = ", ".join(running.order_by(Pipeline.id).limit(3).scalars()) or None
        for connection in connections:
            key = (connection.id, connection.updated_at)
            at, last_task = self._tried.get(key, (None, None))
            has_news = connection.id in have_mail or task != last_task
            if at is None or time.monotonic() - at >= BEAT_SECONDS or (has_news and not connection.problem):
                self._tried[key] = (time.monotonic(), task)
                self.send(connection, heartbeat(socket.gethostname(), task))


def heartbeat(name: str, task: str | None) -> Heartbeat:
    import psutil

    memory = psutil.virtual_memory()
    ram = f"{(memory.total - memory.available) / 2**30:.1f} / {memory.total / 2**30:.1f} GB"
    return Heartbeat(name, name, None, f"{platform.system()} {platform.release()}", psutil.cpu_percent(), ram, task)
