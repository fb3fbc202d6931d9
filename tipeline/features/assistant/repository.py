"""Reads and writes the assistant's requests in the database. Call these functions inside a transaction."""

import os

import msgspec

from tipeline.db.models.assistant import AgentRun
from tipeline.db.times import now
from tipeline.features.assistant.schemas import Request, RequestDetails
from tipeline.workflow.problems import UserError


def find_request(request: int) -> Request:
    row: AgentRun | None = AgentRun.get_or_none(AgentRun.id == request) if 0 < request < 2**63 else None
    if row is None:
        raise UserError(f"There is no request {request}.")
    return request_of(row)


def request_of(row: AgentRun) -> Request:
    return Request(
        id=row.id,
        prompt=row.prompt,
        status=row.status,
        answer=row.answer or "",
        error=row.error,
        task=row.task_identifier,
        workflow=row.task_name,
        run=row.pipeline_identifier,
        created_at=row.created_at,
        finished_at=row.finished_at,
        details=msgspec.convert(row.details, RequestDetails),
    )


def save_request(request: Request) -> None:
    request.finished_at = now() if request.status in ("done", "error") else None
    AgentRun.update(
        status=request.status,
        answer=request.answer,
        error=request.error,
        task_identifier=request.task,
        task_name=request.workflow,
        pipeline_identifier=request.run,
        details=msgspec.to_builtins(request.details),
        process=os.getpid(),
        finished_at=request.finished_at,
    ).where(AgentRun.id == request.id).execute()


def abandoned() -> list[Request]:
    """Returns the requests that are marked as running although their process has ended."""
    import psutil

    running = AgentRun.select(AgentRun.id, AgentRun.process).where(AgentRun.status == "running")
    return [find_request(row.id) for row in running if not psutil.pid_exists(row.process)]
