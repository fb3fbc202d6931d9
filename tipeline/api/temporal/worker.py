"""A worker's part: it takes tickets from the queues that it fits, and tells Temporal that it is alive."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from tipeline.api.temporal.tickets import ACTIVITY, FOR_EVER, TicketJob, connect
from tipeline.api.worker_agent import WorkerAgent
from tipeline.engine.variables.builtin_variables import PLATFORM
from tipeline.features.machines.assignments import own_queue, shared_queue
from tipeline.features.machines.telemetry.client import TelemetryClient
from tipeline.features.machines.telemetry.outbox import BEAT_SECONDS, heartbeat
from tipeline.workflow.problems import UserError

_LOOK_SECONDS = 0.5
_HEARTBEAT = timedelta(seconds=1)
"""By default, Temporal sends a heartbeat only after 0.8 of the time-out, so a short delay would lose the run."""
_ROLLBACK_SLOTS = 2
"""The number of rollbacks that may run at once. A rollback needs no slot, because a person is waiting."""

logger = logging.getLogger(__name__)


class TemporalWorker:
    """`stops` counts the stop requests. The first stops the taking of tickets; the second abandons the current runs."""

    def __init__(self, site: WorkerAgent, labels: Sequence[str], slots: int, stops: Callable[[], int]) -> None:
        self._site, self._slots, self._stops = site, slots, stops
        self._queues = {shared_queue(label, os): slots for label in (None, *labels) for os in (None, PLATFORM)}
        self._queues[own_queue(site.id)] = slots + _ROLLBACK_SLOTS
        self._threads = ThreadPoolExecutor(sum(self._queues.values()), "ticket")
        self._runs = 0

    async def work(self, address: str, on_ready: Callable[[], object]) -> None:
        client = await connect(address)
        workers = [
            Worker(
                client,
                task_queue=queue,
                activities=[self.work_on],
                identity=self._site.name,
                max_concurrent_activities=most,
                activity_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
                max_heartbeat_throttle_interval=_HEARTBEAT,
                graceful_shutdown_timeout=FOR_EVER,
            )
            for queue, most in self._queues.items()
        ]
        polling = asyncio.gather(*(worker.run() for worker in workers))
        beating = asyncio.create_task(self._keep_beating())
        on_ready()
        while not polling.done() and not self._stops():
            await asyncio.wait([polling], timeout=_LOOK_SECONDS)
        ending = asyncio.gather(*(worker.shutdown() for worker in workers if worker.is_running))
        while not ending.done():
            if self._stops() > 1:
                await asyncio.to_thread(self._site.cut_lines)
            await asyncio.wait([ending], timeout=_LOOK_SECONDS)
        beating.cancel()
        self._threads.shutdown()
        try:
            await polling
        except RuntimeError as error:
            raise UserError(f"Temporal at {address} does not hand out runs. {error}") from error

    @activity.defn(name=ACTIVITY)
    async def work_on(self, job: TicketJob) -> str | None:
        slots = 0 if job.is_rollback else 1
        if self._runs + slots > self._slots:  # Each queue is asked for as many as there are slots in all.
            raise _try_again(f"“{self._site.name}” has no free slot.")
        turn = activity.info().current_attempt_scheduled_time.timestamp()
        working = asyncio.wrap_future(self._threads.submit(self._site.work_on, job.ticket, turn))
        self._runs += slots
        try:
            while not working.done():
                activity.heartbeat()
                with suppress(asyncio.CancelledError):  # The server disconnects if it reassigns the run.
                    await asyncio.wait([working], timeout=_LOOK_SECONDS)
            return working.result()
        except UserError as refusal:
            logger.warning("%s", refusal)
            raise _try_again(str(refusal)) from None
        finally:
            self._runs -= slots

    async def _keep_beating(self) -> None:
        """Sends heartbeats for the server's table of workers."""
        told, due = None, 0.0
        with TelemetryClient(self._site.server) as server:
            while True:
                task = ", ".join(dict.fromkeys(self._site.busy_with))[:500] or None
                if task != told or time.monotonic() >= due:
                    told, due = task, time.monotonic() + BEAT_SECONDS
                    try:
                        await asyncio.to_thread(server.beat, heartbeat(self._site.name, task))
                    except UserError as refusal:
                        logger.warning("%s", refusal)
                await asyncio.sleep(2 * _LOOK_SECONDS)


def _try_again(reason: str) -> ApplicationError:
    return ApplicationError(reason, next_retry_delay=timedelta(seconds=1), category=ApplicationErrorCategory.BENIGN)
