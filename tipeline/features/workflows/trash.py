"""The Trash. Sub-workflows that were installed with a workflow are trashed, restored and purged with it."""

from tipeline.db.models.runs import RunRecord
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.times import now
from tipeline.features.run_status import ACTIVE
from tipeline.features.workflows.rows import callers, light_workflows
from tipeline.features.workflows.versions import drop_unused_tags
from tipeline.workflow.problems import UserError


def move_to_trash(task: WorkflowRecord) -> None:
    moment = now()
    going = [task]
    for gone in going:
        WorkflowRecord.update(trashed_at=moment).where(WorkflowRecord.id == gone.id).execute()
        called = [other for other in _called_by(gone) if other.metadata.get("cameAlong") and not other.trashed_at]
        going += [other for other in called if not callers(other)]


def take_out_of_trash(task: WorkflowRecord) -> None:
    WorkflowRecord.update(trashed_at=None).where(
        WorkflowRecord.id.in_([found.id for found in _trashed_with(task)])
    ).execute()


def purge(task: WorkflowRecord) -> None:
    """Deletes a trashed workflow for good. Its runs stay in the history, and its working folder stays on the disk."""
    if not task.trashed_at:
        raise UserError(f"“{task.name}” is not in the Trash.")
    ids = [found.id for found in _trashed_with(task)]
    unended = RunRecord.status.in_(ACTIVE) | ((RunRecord.status == "paused") & ~RunRecord.preview)
    if RunRecord.select().where(RunRecord.task.in_(ids), unended).exists():
        raise UserError(f"A run of “{task.name}” has not ended. Cancel it first.")
    WorkflowRecord.delete().where(WorkflowRecord.id.in_(ids)).execute()
    drop_unused_tags()


def _trashed_with(task: WorkflowRecord) -> list[WorkflowRecord]:
    found = [task]
    for caller in found:
        found += [other for other in _called_by(caller) if other.trashed_at == task.trashed_at and other not in found]
    return found


def _called_by(task: WorkflowRecord) -> list[WorkflowRecord]:
    return list(light_workflows().where(WorkflowRecord.identifier.in_(task.metadata.get("calls", []))))
