"""Converts stored workflows for front ends. Call these functions inside a transaction."""

from collections.abc import Iterator
from typing import Any

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.workflows import Project, Tag, WorkflowDraft, WorkflowRecord, WorkflowTag, WorkflowVersion
from tipeline.db.sources import read_document, working_folder
from tipeline.features.workflows.schemas import LastRun, WorkflowDetails, WorkflowRow


def light_workflows() -> Any:
    """A query of workflows without their documents, which can be large."""
    return WorkflowRecord.select(
        *(field for field in WorkflowRecord._meta.sorted_fields if not field.name.endswith("source"))
    )


def tags_by_workflow() -> dict[int, list[str]]:
    tags: dict[int, list[str]] = {}
    for task_id, label in WorkflowTag.select(WorkflowTag.task, Tag.label).join(Tag).order_by(Tag.label).tuples():
        tags.setdefault(task_id, []).append(label)
    return tags


def workflow_rows(store: Store, tasks: list[WorkflowRecord]) -> list[WorkflowRow]:
    return [WorkflowRow(**fields) for fields in _fields(store, tasks)]


def workflow_details(store: Store, task: WorkflowRecord) -> WorkflowDetails:
    draft = WorkflowDraft.get_or_none(WorkflowDraft.task == task)
    return WorkflowDetails(
        **next(_fields(store, [task])),
        document=read_document(store, task),
        draft=draft and read_document(store, draft),
        draft_at=draft and draft.updated_at,
        revision=latest_number(task),
        used_by=sorted(caller.name for caller in callers(task)),
    )


def latest_number(task: WorkflowRecord) -> int:
    numbers = WorkflowVersion.select(WorkflowVersion.number).where(WorkflowVersion.task == task)
    return int(numbers.order_by(WorkflowVersion.number.desc()).scalar() or 0)


def callers(task: WorkflowRecord) -> list[WorkflowRecord]:
    """Returns the other workflows outside the Trash that call this workflow."""
    others = light_workflows().where(WorkflowRecord.trashed_at.is_null(), WorkflowRecord.id != task.id)
    return [other for other in others if task.identifier in other.metadata.get("calls", ())]


def _fields(store: Store, tasks: list[WorkflowRecord]) -> Iterator[dict[str, Any]]:
    tags = tags_by_workflow()
    projects = {project.id: project for project in Project.select()}
    drafts = {task_id for (task_id,) in WorkflowDraft.select(WorkflowDraft.task).tuples()}
    for task in tasks:
        project = projects.get(task.project_id)
        yield {
            "identifier": task.identifier,
            "name": task.name,
            "description": task.description,
            "author": task.author,
            "version": task.version,
            "platform": task.platform,
            "helper": task.metadata.get("helper", False),
            "step_count": task.metadata.get("steps", 0),
            "project": project and project.identifier,
            "project_name": project and project.name,
            "project_color": project and project.color,
            "tags": tags.get(task.id, []),
            "folder": str(working_folder(store, task)),
            "has_draft": task.id in drafts,
            "created_at": task.created_at,
            "updated_at": task.updated_at,
            "trashed_at": task.trashed_at,
            "last_run": _last_run(task),
        }


def _last_run(task: WorkflowRecord) -> LastRun | None:
    columns = (
        RunRecord.identifier,
        RunRecord.state,
        RunRecord.started_at,
        RunRecord.items_total,
        RunRecord.items_failed,
    )
    undone = RunRecord.undone_at.is_null(False).converter(bool)
    runs = RunRecord.select(*columns, undone).where(RunRecord.task == task.id, ~RunRecord.preview)
    found = runs.order_by(RunRecord.started_at.desc()).tuples().first()
    return LastRun(*found) if found else None
