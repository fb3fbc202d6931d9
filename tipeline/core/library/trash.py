"""The Trash. Sub-workflows that came along with a workflow go, return and are purged with it."""

from tipeline.core.library.rows import callers, light_tasks
from tipeline.core.library.saving import drop_unused_tags
from tipeline.history.shapes import ACTIVE
from tipeline.store.library import Task
from tipeline.store.records import now
from tipeline.store.runs import Pipeline
from tipeline.workflow.problems import Refusal


def move_to_trash(task: Task) -> None:
    moment = now()
    going = [task]
    for gone in going:
        Task.update(trashed_at=moment).where(Task.id == gone.id).execute()
        called = [other for other in _called_by(gone) if other.metadata.get("cameAlong") and not other.trashed_at]
        going += [other for other in called if not callers(other)]


def take_out_of_trash(task: Task) -> None:
    Task.update(trashed_at=None).where(Task.id.in_([found.id for found in _trashed_with(task)])).execute()


def purge(task: Task) -> None:
    """Its runs stay in the history, and its working folder on the disk."""
    if not task.trashed_at:
        raise Refusal(f"“{task.name}” is not in the Trash.")
    ids = [found.id for found in _trashed_with(task)]
    unended = Pipeline.status.in_(ACTIVE) | ((Pipeline.status == "paused") & ~Pipeline.preview)
    if Pipeline.select().where(Pipeline.task.in_(ids), unended).exists():
        raise Refusal(f"A run of “{task.name}” has not ended. Cancel it first.")
    Task.delete().where(Task.id.in_(ids)).execute()
    drop_unused_tags()


def _trashed_with(task: Task) -> list[Task]:
    found = [task]
    for caller in found:
        found += [other for other in _called_by(caller) if other.trashed_at == task.trashed_at and other not in found]
    return found


def _called_by(task: Task) -> list[Task]:
    return list(light_tasks().where(Task.identifier.in_(task.metadata.get("calls", []))))
