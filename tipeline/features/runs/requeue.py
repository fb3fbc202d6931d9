"""Queues a run for the workers, at first and again when its worker is lost. The caller holds the run's lock."""

from typing import Any

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.assignments import Assignment
from tipeline.db.models.runs import RunRecord
from tipeline.db.times import now
from tipeline.engine.basics.control_flow import ErrorInfo
from tipeline.features.runs import lifecycle
from tipeline.features.runs.history.endings import add_warnings, close_interrupted, close_run, last_heard_of
from tipeline.features.runs.history.recovery import add_corrections, has_changed_files
from tipeline.features.runs.process.messages import Continuation
from tipeline.features.runs.worker_queue import assignment_of, new_ticket

MOST_LOSSES = 5
"""How often a run is queued again, so that a run which crashes its worker does not crash every worker."""
_PLATFORMS = {"windows": "Windows", "macos": "macOS", "linux": "Linux"}


def queue_for_workers(store: Store, run_pk: int, how: Continuation) -> None:
    with store.writing():
        new_ticket(run_pk, msgspec.to_builtins(how))
        _wait(run_pk)


def recover_abandoned_run(store: Store, record: RunRecord) -> None:
    """Handles a running run with no supervisor: closes a local run, and queues a remote run under the same ticket."""
    with store.reading():
        assignment = assignment_of(record.id)
    lost = f"The link to the worker “{record.worker_id}” was lost"
    if assignment is None:
        close_interrupted(store, record.id)
    elif record.cancel_requested:
        close_run(store, record.id, "canceled")
    elif record.preview or assignment.losses >= MOST_LOSSES:
        cause = "The worker or the server was stopped, or the network between them failed."
        fix = (
            "Preview it again."
            if record.preview
            else f"It has lost {MOST_LOSSES + 1} workers. Resume it once you know why."
        )
        close_interrupted(store, record.id, ErrorInfo(f"{lost}.", cause, fix, exception="Interrupted"))
    else:
        _, seconds = last_heard_of(store, record.id)
        with store.writing():
            add_corrections(store, record, {}, "")
            add_warnings(store, record.id, [f"{lost} during attempt {record.attempt}, and the run was resumed."])
            work = msgspec.to_builtins(Continuation(resuming=True))
            again = Assignment.update(work=work, losses=Assignment.losses + 1, offered_at=now())
            again.where(Assignment.pipeline == record.id).execute()
            _wait(record.id, attempt=record.attempt + 1, duration_seconds=seconds)


def is_pinned(assignment: Assignment) -> bool:
    """Whether only the run's last worker can continue, because it has the run's files. Call it inside a transaction."""
    return bool(assignment.site and (assignment.rollback or has_changed_files(assignment.pipeline_id)))


def awaited(assignment: Assignment) -> str:
    """Describes the worker that the run is waiting for. Call it inside a transaction."""
    if is_pinned(assignment):
        return f"the worker “{assignment.site_name}”, which has its files"
    label = f" with the label “{assignment.label}”" if assignment.label else ""
    return f"a worker{label}{f' on {_PLATFORMS[assignment.platform]}' if assignment.platform else ''}"


def _wait(run_pk: int, **columns: Any) -> None:
    lifecycle.wait_for_worker(run_pk, awaited(Assignment.get_by_id(run_pk)), **columns)
