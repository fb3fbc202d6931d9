"""Saving apps, and finding their workflows. All of it is called inside a transaction."""

from itertools import count

from tipeline.apps.access import AppWorkflow, open_to_apps
from tipeline.apps.document import SCHEMA_VERSION, AppDocument, WorkflowRef, read_app
from tipeline.apps.passwords import without_passwords
from tipeline.core.apps.shapes import AppRow
from tipeline.store.apps import App
from tipeline.store.database import Store
from tipeline.store.hubs import TaskHubLink
from tipeline.store.library import Task
from tipeline.store.records import now
from tipeline.store.sources import find_task, folded, task_source
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import Refusal
from tipeline.workflow.source import Document


def save_app(row: App, document: Document) -> App:
    """A name that another app has gets a number."""
    app = read_app(document)
    if not (name := app.name.strip()):
        raise Refusal("An app needs a name.")
    taken = {folded(other.name) for other in App.select(App.id, App.name) if other.id != row.id}
    names = (name if number == 1 else f"{name} ({number})" for number in count(1))
    row.name = next(free for free in names if folded(free) not in taken)
    row.source = {"schemaVersion": SCHEMA_VERSION} | without_passwords(document) | {"name": row.name}
    row.description, row.author, row.version, row.updated_at = app.description, app.author, str(app.version), now()
    row.save()
    return row


def app_row(row: App) -> AppRow:
    project, title = (row.project.identifier, row.project.name) if row.project_id else (None, None)
    has_draft = bool(row.metadata.get("draft"))
    return AppRow(row.identifier, row.name, row.description, row.version, project, title, has_draft, row.updated_at)


def task_behind(row: App, ref: WorkflowRef) -> Task:
    """One from a hub is found again after it has been removed and installed anew."""
    identifier = row.metadata.get("links", {}).get(ref.key, ref.identifier)
    present = Task.select().where(Task.trashed_at.is_null())
    task: Task | None = present.where(Task.identifier == identifier).first()
    if task is None and ref.hub:
        task = present.join(TaskHubLink).where(TaskHubLink.identifier == ref.hub).first()
    if task:
        return task
    if identifier:
        return find_task(identifier)
    if ref.hub:
        raise Refusal(f"The workflow “{ref.hub}” is not installed. Install it from its hub.")
    raise Refusal(f"The workflow “{ref.file}” is not installed. Install the app from its file again.")


def describe_task(store: Store, catalog: Catalog, task: Task) -> AppWorkflow:
    return open_to_apps(compile_workflow(task_source(store, task), catalog))


def workflows_of(store: Store, catalog: Catalog, row: App, app: AppDocument) -> dict[str, AppWorkflow]:
    def described(alias: str, ref: WorkflowRef) -> AppWorkflow:
        try:
            return describe_task(store, catalog, task_behind(row, ref))
        except Refusal as refusal:
            return AppWorkflow(name=alias, problem=str(refusal))

    return {alias: described(alias, ref) for alias, ref in app.workflows.items()}
