"""Projects and tags. A project groups workflows, and can hide further fields in their runs' records."""

import builtins
import re

from peewee import fn

from tipeline.db.database import Store
from tipeline.db.models.workflows import Project, Tag, WorkflowRecord, WorkflowTag
from tipeline.db.paging import Schema
from tipeline.db.settings import to_names
from tipeline.db.times import now
from tipeline.rpc import operation
from tipeline.sdk import choices_hint
from tipeline.workflow.problems import UserError


class ProjectForm(Schema):
    name: str
    description: str = ""
    color: str | None = None
    """Such as #2f6fed."""
    redact: list[str] = []
    redact_contacts: bool | None = None
    """None follows the home's setting."""


class ProjectRow(ProjectForm, kw_only=True):
    identifier: str
    task_count: int


class TagRow(Schema):
    label: str
    task_count: int


class Projects:
    """`project` is an identifier or a name. A workflow joins a project through `Workflows.set_project`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @operation("view")
    def list(self) -> builtins.list[ProjectRow]:
        with self._store.reading():
            return sorted(map(_row, Project.select()), key=lambda row: row.name.casefold())

    @operation("view")
    def get(self, project: str) -> ProjectRow:
        with self._store.reading():
            return _row(find_project(project))

    @operation("admin")
    def create(self, form: ProjectForm) -> ProjectRow:
        with self._store.writing():
            return _save(Project(), form)

    @operation("admin")
    def update(self, project: str, form: ProjectForm) -> ProjectRow:
        with self._store.writing():
            return _save(find_project(project), form)

    @operation("admin")
    def remove(self, project: str) -> None:
        """Deletes the project. Its workflows are kept, in no project."""
        with self._store.writing():
            find_project(project).delete_instance()

    @operation("view")
    def tags(self) -> builtins.list[TagRow]:
        """Lists the tags of the workflows outside the Trash. A workflow gets its tags from its document."""
        with self._store.reading():
            used = (
                Tag.select(Tag.label, fn.COUNT(WorkflowRecord.id))
                .join(WorkflowTag)
                .join(WorkflowRecord)
                .where(WorkflowRecord.trashed_at.is_null())
            )
            return sorted((TagRow(*row) for row in used.group_by(Tag.id).tuples()), key=lambda t: t.label.casefold())


def find_project(ref: str) -> Project:
    projects: list[Project] = list(Project.select())
    for project in projects:
        if project.identifier == ref or project.name.casefold() == ref.strip().casefold():
            return project
    raise UserError(f"There is no project “{ref}”. {choices_hint(ref, (project.name for project in projects))}")


def _save(project: Project, form: ProjectForm) -> ProjectRow:
    if not (name := form.name.strip()):
        raise UserError("A project needs a name.")
    if any(other.name.casefold() == name.casefold() and other.id != project.id for other in Project.select()):
        raise UserError(f"There is already a project “{name}”.")
    if form.color and not re.fullmatch(r"#[0-9a-fA-F]{6}", form.color):
        raise UserError(f"“{form.color}” is not a colour such as #2f6fed.")
    project.name, project.description, project.color = name, form.description, form.color or None
    project.redact, project.redact_contacts, project.updated_at = to_names(form.redact), form.redact_contacts, now()
    project.save()
    return _row(project)


def _row(project: Project) -> ProjectRow:
    count = (
        WorkflowRecord.select().where(WorkflowRecord.project == project, WorkflowRecord.trashed_at.is_null()).count()
    )
    details = (project.name, project.description, project.color, project.redact, project.redact_contacts)
    return ProjectRow(*details, identifier=project.identifier, task_count=count)
