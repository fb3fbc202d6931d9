"""What the server and its workers share: connecting to Temporal, and a ticket's Temporal workflow."""

from dataclasses import dataclass
from datetime import timedelta

from temporalio import workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy
from temporalio.envconfig import ClientConfig

from tipeline.workflow.problems import UserError

ACTIVITY = "work_on"
FOR_EVER = timedelta(days=3650)


@dataclass
class TicketJob:
    """All that Temporal learns of a run."""

    ticket: str
    queue: str
    is_rollback: bool
    silence_seconds: int


@workflow.defn(name="TipelineTicket", sandboxed=False)
class Ticket:
    @workflow.run
    async def run(self, job: TicketJob) -> None:
        queue: str | None = job.queue
        while queue:
            queue = await workflow.execute_activity(
                ACTIVITY,
                job,
                task_queue=queue,
                start_to_close_timeout=FOR_EVER,
                heartbeat_timeout=timedelta(seconds=job.silence_seconds),
                retry_policy=RetryPolicy(maximum_interval=timedelta(seconds=5)),  # The server counts the losses.
            )


async def connect(address: str) -> Client:
    """The namespace, TLS and an API key come from Temporal's own environment variables and configuration file."""
    try:
        config = ClientConfig.load_client_connect_config()
        config["target_host"] = address.strip()
        return await Client.connect(**config)
    except (RuntimeError, ValueError) as error:
        raise UserError(f"Temporal cannot be reached at {address}. {error}") from error
