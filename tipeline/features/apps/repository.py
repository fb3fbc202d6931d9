"""Saves apps, and finds their workflows. Call these functions inside a transaction."""

from itertools import count

from tipeline.app_document.access import AppWorkflow, open_to_apps
from tipeline.app_document.document import SCHEMA_VERSION, AppDocument, WorkflowRef, read_app
from tipeline.app_document.passwords import without_passwords
from tipeline.db.database import Store
from tipeline.db.models.apps import App
from tipeline.db.models.hubs import WorkflowHubLink
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.sources import find_workflow, folded, workflow_source
from tipeline.db.times import now
from tipeline.features.apps.schemas import AppRow
from tipeline.sdk import choices_hint
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Document


def save_app(row: App, document: Document) -> App:
    """Saves the document in the row. If another app has the same name, a number is added to the name."""
    app = read_app(document)
    if not (name := app.name.strip()):
        raise UserError("An app needs a name.")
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


def workflow_behind(row: App, ref: WorkflowRef) -> WorkflowRecord:
    """Returns the installed workflow that `ref` names. A hub's workflow is found even after a reinstall."""
    identifier = row.metadata.get("links", {}).get(ref.key, ref.identifier)
    present = WorkflowRecord.select().where(WorkflowRecord.trashed_at.is_null())
    task: WorkflowRecord | None = present.where(WorkflowRecord.identifier == identifier).first()
    if task is None and ref.hub:
        task = present.join(WorkflowHubLink).where(WorkflowHubLink.identifier == ref.hub).first()
    if task:
        return task
    if identifier:
        return find_workflow(identifier)
    if ref.hub:
        raise UserError(f"The workflow “{ref.hub}” is not installed. Install it from its hub.")
    raise UserError(f"The workflow “{ref.file}” is not installed. Install the app from its file again.")


def describe_workflow(store: Store, catalog: Catalog, task: WorkflowRecord) -> AppWorkflow:
    return open_to_apps(compile_workflow(workflow_source(store, task), catalog))


def workflows_of(store: Store, catalog: Catalog, row: App, app: AppDocument) -> dict[str, AppWorkflow]:
    def described(alias: str, ref: WorkflowRef) -> AppWorkflow:
        try:
            return describe_workflow(store, catalog, workflow_behind(row, ref))
        except UserError as refusal:
            return AppWorkflow(name=alias, problem=str(refusal))

    return {alias: described(alias, ref) for alias, ref in app.workflows.items()}


def find_app(ref: str) -> App:
    """Finds an app by its identifier, or by its name in any letter case."""
    apps = list(App.select(App.id, App.identifier, App.name))
    for app in apps:
        if app.identifier == ref or folded(app.name) == folded(ref):
            found: App = App.get_by_id(app.id)
            return found
    raise UserError(f"There is no app “{ref}”. {choices_hint(ref, (app.name for app in apps))}".strip())
