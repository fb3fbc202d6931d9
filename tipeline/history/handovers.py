"""Offering a run to the workers: at first, and again when the one that had it is lost. Call these with its lock."""

from typing import Any

from tipeline.engine.signals import Fault
from tipeline.history.endings import add_warnings, close_interrupted, close_run, last_heard_of
from tipeline.history.recovery import add_corrections, has_changed_files
from tipeline.store.assignments import Assignment, assignment_of, new_ticket
from tipeline.store.database import Store
from tipeline.store.records import now
from tipeline.store.runs import AFRESH, Pipeline

MOST_LOSSES = 5
"""So that a run which takes its machine down does not go through them all."""
_PLATFORMS = {"windows": "Windows", "macos": "macOS", "linux": "Linux"}


def offer(store: Store, pipeline_id: int, work: dict[str, Any]) -> None:
    with store.writing():
        new_ticket(pipeline_id, work)
        _wait(pipeline_id)


def abandoned(store: Store, pipeline: Pipeline) -> None:
    """Nobody is driving a run that is marked as running. One on the workers is resumed, under the same ticket."""
    with store.reading():
        assignment = assignment_of(pipeline.id)
    lost = f"The link to the worker “{pipeline.worker_id}” was lost"
    if assignment is None:
        close_interrupted(store, pipeline.id)
    elif pipeline.cancel_requested:
        close_run(store, pipeline.id, "canceled")
    elif pipeline.preview or assignment.losses >= MOST_LOSSES:
        cause = "The worker or the server was stopped, or the network between them failed."
        fix = (
            "Preview it again."
            if pipeline.preview
            else f"It has lost {MOST_LOSSES + 1} workers. Resume it once you know why."
        )
        close_interrupted(store, pipeline.id, Fault(f"{lost}.", cause, fix, exception="Interrupted"))
    else:
        _, seconds = last_heard_of(store, pipeline.id)
        with store.writing():
            add_corrections(store, pipeline, {}, "")
            add_warnings(store, pipeline.id, [f"{lost} during attempt {pipeline.attempt}, and the run was resumed."])
            again = Assignment.update(work={"resuming": True}, losses=Assignment.losses + 1, offered_at=now())
            again.where(Assignment.pipeline == pipeline.id).execute()
            _wait(pipeline.id, attempt=pipeline.attempt + 1, duration_seconds=seconds)


def is_pinned(assignment: Assignment) -> bool:
    """Whether only the worker that had it last can go on, since it has the files. Call it inside a transaction."""
    return bool(assignment.site and (assignment.errand or has_changed_files(assignment.pipeline_id)))


def awaited(assignment: Assignment) -> str:
    """Whom it waits for, in words. Call it inside a transaction."""
    if is_pinned(assignment):
        return f"the worker “{assignment.site_name}”, which has its files"
    label = f" with the label “{assignment.label}”" if assignment.label else ""
    return f"a worker{label}{f' on {_PLATFORMS[assignment.platform]}' if assignment.platform else ''}"


def _wait(pipeline_id: int, **columns: Any) -> None:
    waiting = f"Waiting for {awaited(Assignment.get_by_id(pipeline_id))}"
    pending = Pipeline.update(status="pending", current_step=waiting, **AFRESH, **columns)
    pending.where(Pipeline.id == pipeline_id).execute()
