"""From stored workflows to what front ends see. Call these inside a transaction."""

from collections.abc import Iterator
from typing import Any

from tipeline.core.library.shapes import LastRun, TaskDetails, TaskRow
from tipeline.store.database import Store
from tipeline.store.library import Project, Tag, Task, TaskDraft, TaskTag, TaskVersion
from tipeline.store.runs import Pipeline
from tipeline.store.sources import read_document, working_folder


def light_tasks() -> Any:
    """A query of workflows without their documents, which can be large."""
    return Task.select(*(field for field in Task._meta.sorted_fields if not field.name.endswith("source")))


def tags_by_task() -> dict[int, list[str]]:
    tags: dict[int, list[str]] = {}
    for task_id, label in TaskTag.select(TaskTag.task, Tag.label).join(Tag).order_by(Tag.label).tuples():
        tags.setdefault(task_id, []).append(label)
    return tags


def task_rows(store: Store, tasks: list[Task]) -> list[TaskRow]:
    return [TaskRow(**fields) for fields in _fields(store, tasks)]


def task_details(store: Store, task: Task) -> TaskDetails:
    draft = TaskDraft.get_or_none(TaskDraft.task == task)
    return TaskDetails(
        **next(_fields(store, [task])),
        document=read_document(store, task),
        draft=draft and read_document(store, draft),
        draft_at=draft and draft.updated_at,
        revision=latest_number(task),
        used_by=sorted(caller.name for caller in callers(task)),
    )


def latest_number(task: Task) -> int:
    numbers = TaskVersion.select(TaskVersion.number).where(TaskVersion.task == task)
    return int(numbers.order_by(TaskVersion.number.desc()).scalar() or 0)


def callers(task: Task) -> list[Task]:
    """The other workflows outside the Trash that call it."""
    others = light_tasks().where(Task.trashed_at.is_null(), Task.id != task.id)
    return [other for other in others if task.identifier in other.metadata.get("calls", ())]


def _fields(store: Store, tasks: list[Task]) -> Iterator[dict[str, Any]]:
    tags = tags_by_task()
    projects = {project.id: project for project in Project.select()}
    drafts = {task_id for (task_id,) in TaskDraft.select(TaskDraft.task).tuples()}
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


def _last_run(task: Task) -> LastRun | None:
    columns = (Pipeline.identifier, Pipeline.state, Pipeline.started_at, Pipeline.items_total, Pipeline.items_failed)
    undone = Pipeline.undone_at.is_null(False).converter(bool)
    runs = Pipeline.select(*columns, undone).where(Pipeline.task == task.id, ~Pipeline.preview)
    found = runs.order_by(Pipeline.started_at.desc()).tuples().first()
    return LastRun(*found) if found else None
