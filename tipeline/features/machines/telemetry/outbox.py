"""Sends finished runs and heartbeats. A run leaves the outbox only once the other machine has it on its disk."""

import logging
import platform
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tipeline.db.change_feed import ChangeFeed
from tipeline.db.database import Store
from tipeline.db.models.machines import ConnectionRecord, Outbox
from tipeline.db.models.runs import RunRecord
from tipeline.features.alerts.service import AlertService
from tipeline.features.machines.endpoints import ServerEndpoint
from tipeline.features.machines.telemetry.heartbeat import Heartbeat
from tipeline.workflow.problems import UserError

if TYPE_CHECKING:
    from tipeline.features.machines.telemetry.client import TelemetryClient

BEAT_SECONDS = 30.0
_LOOK_SECONDS = 1.0
_AT_A_TIME = 100

logger = logging.getLogger(__name__)


class Reporter:
    def __init__(self, store: Store, alerts: AlertService) -> None:
        self._store = store
        self._alerts = alerts
        self._stopping, self._wakeup = threading.Event(), threading.Event()
        self._tried: dict[tuple[int, object], tuple[float, str | None]] = {}
        """When each connection was last tried, and which workflows this machine was running then."""

    @contextmanager
    def running(self, change_feed: ChangeFeed) -> Iterator[None]:
        self._stopping.clear()
        unsubscribe = change_feed.subscribe(self._notice)
        thread = threading.Thread(target=self._keep_sending, name="reporter", daemon=True)
        thread.start()
        try:
            yield
        finally:
            unsubscribe()
            self._stopping.set()
            self._wakeup.set()
            thread.join()

    def send(self, connection: ConnectionRecord, beat: Heartbeat | None = None) -> None:
        """Sends all runs in the connection's outbox. An error is stored as the connection's `problem`."""
        from tipeline.features.machines.telemetry.client import TelemetryClient

        problem = None
        try:
            with TelemetryClient(ServerEndpoint.of(self._store, connection)) as recipient:
                if beat:
                    recipient.beat(beat)
                while self._send_some(connection, recipient):
                    if beat:  # A long backlog must not look like silence.
                        recipient.beat(beat)
        except UserError as refusal:
            problem = str(refusal)
        if problem != connection.problem:
            with self._store.writing():
                ConnectionRecord.update(problem=problem).where(ConnectionRecord.id == connection.id).execute()

    def _send_some(self, connection: ConnectionRecord, recipient: "TelemetryClient") -> bool:
        """Sends one batch of runs. Returns True if more runs may be waiting."""
        from tipeline.features.machines.telemetry.client import Unwanted

        with self._store.reading():
            columns = (Outbox.id, RunRecord.run_id, RunRecord.worker_id, RunRecord.log_path)
            waiting = Outbox.select(*columns).join(RunRecord).where(Outbox.connection == connection)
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
                    self._alerts.raise_(f"unreported:{connection.id}", title, f"The run {run_id}. {refusal}")
        return len(runs) == _AT_A_TIME

    def _notice(self, topics: frozenset[str]) -> None:
        if "connections" in topics or (self._tried and "runs" in topics):
            self._wakeup.set()

    def _keep_sending(self) -> None:
        while not self._stopping.is_set():
            self._wakeup.clear()
            try:
                self._send_due()
            except Exception:
                logger.exception("Reporting failed, and will be tried again")
            if not self._stopping.wait(_LOOK_SECONDS):
                self._wakeup.wait(BEAT_SECONDS / 10 if self._tried else BEAT_SECONDS)

    def _send_due(self) -> None:
        """Sends to each connection that is due. An unreachable machine is tried again with each heartbeat."""
        with self._store.reading():
            connections = list(ConnectionRecord.select().where(ConnectionRecord.reports))
            have_mail = set(Outbox.select(Outbox.connection).distinct().scalars())
            running = RunRecord.select(RunRecord.flow_name).where(RunRecord.status == "running", ~RunRecord.preview)
            task = ", ".join(running.order_by(RunRecord.id).limit(3).scalars()) or None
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
