"""The server's part: each open ticket in the database is a workflow in Temporal."""

import asyncio
import time
from collections.abc import AsyncIterator
from datetime import timedelta

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import Worker

from tipeline.api.temporal.tickets import Ticket, TicketJob, connect
from tipeline.db.models.machines import digest_of
from tipeline.db.settings import read_setting
from tipeline.services import Services
from tipeline.workflow.problems import UserError

REPEAT_SECONDS = 60.0
"""Open tickets are submitted again this often, so that no run is lost if Temporal loses its data."""
_OWN_QUEUE = "tipeline"
_PATIENCE = timedelta(seconds=10)


class Dispatch:
    """Submits tickets to Temporal for the life of one connection."""

    def __init__(self, services: Services, address: str) -> None:
        self._services, self._address = services, address
        self._handed_in: dict[str, float] = {}

    async def go_on(self, rounds: AsyncIterator[None]) -> None:
        """Submits the open tickets each time `rounds` yields. Raises a UserError when Temporal fails."""
        client = await connect(self._address)
        namespace = DescribeNamespaceRequest(namespace=client.namespace)
        try:
            await client.workflow_service.describe_namespace(namespace, timeout=_PATIENCE)
            async with Worker(client, task_queue=_OWN_QUEUE, workflows=[Ticket], no_remote_activities=True):
                async for _ in rounds:
                    await self._go_round(client)
        except (RPCError, RuntimeError) as error:
            raise UserError(f"Temporal at {self._address} does not take runs. {error}") from error

    async def _go_round(self, client: Client) -> None:
        tickets = await asyncio.to_thread(self._services.assignments.open_tickets)
        due = time.monotonic() - REPEAT_SECONDS
        for ticket in tickets:
            if self._handed_in.get(ticket, due) <= due:
                await self._hand_in(client, ticket)
        for ticket in self._handed_in.keys() - tickets:
            if self._handed_in[ticket] <= due - REPEAT_SECONDS:
                await self._withdraw(client, ticket)

    async def _hand_in(self, client: Client, ticket: str) -> None:
        if job := await asyncio.to_thread(self._job, ticket):
            await client.start_workflow(
                Ticket.run, job, id=_name(ticket), task_queue=_OWN_QUEUE, rpc_timeout=_PATIENCE,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            )  # fmt: skip
            self._handed_in[ticket] = time.monotonic()

    async def _withdraw(self, client: Client, ticket: str) -> None:
        """Removes a ticket from Temporal, or a canceled run's ticket would stay queued until a worker took it."""
        try:
            await client.get_workflow_handle(_name(ticket)).terminate(
                reason="Its run has ended.", rpc_timeout=_PATIENCE
            )
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
        del self._handed_in[ticket]

    def _job(self, ticket: str) -> TicketJob | None:
        silence = read_setting(self._services.store, "workerSilenceSeconds")
        return (route := self._services.assignments.route_of(ticket)) and TicketJob(ticket, *route, silence)


def _name(ticket: str) -> str:
    return f"tipeline-{digest_of(ticket)[:24]}"
