"""Publishes an app to a folder hub, with each of its workflows as a separate item."""

from pathlib import Path

from tipeline.app_document.document import read_app
from tipeline.app_document.passwords import without_passwords
from tipeline.db.database import Store
from tipeline.db.models.apps import App
from tipeline.db.models.hubs import AppHubLink, WorkflowHubLink
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.sources import folded
from tipeline.features.apps.archives import workflow_files
from tipeline.features.apps.repository import workflow_behind
from tipeline.features.hubs import publishing
from tipeline.features.hubs.catalog import CatalogItem
from tipeline.features.hubs.folder_hub import published_items, require_newer, write_item
from tipeline.features.workflows.service import Workflows
from tipeline.sdk.names import slug
from tipeline.workflow.model import Catalog
from tipeline.workflow.packages import files_digest
from tipeline.workflow.problems import UserError
from tipeline.workflow.versions import is_newer, next_minor
from tipeline.workflow.yaml_text import dump_yaml


def app_meant(store: Store, source: str) -> App | None:
    """Returns the app that `source` names, or None. If a workflow has the same name, the workflow is meant."""
    with store.reading():
        is_task = any(folded(task.name) == folded(source) for task in WorkflowRecord.select(WorkflowRecord.name))
        named = (app for app in App.select() if folded(app.name) == folded(source) and not is_task)
        found: App | None = App.get_or_none(App.identifier == source) or next(named, None)
    return found


def next_version(store: Store, folder: Path, row: App) -> str:
    last = _listed(folder, "app").get(_identifier(store, folder, row))
    return str(row.version if last is None or is_newer(row.version, last.version) else next_minor(last.version))


def publish_app(
    store: Store, catalog: Catalog, workflows: Workflows, folder: Path, row: App, version: str | None
) -> CatalogItem:
    version = publishing.checked_version(version or row.version)
    item = CatalogItem("app", _identifier(store, folder, row), row.name, version, "", row.description, row.author)
    require_newer(folder, item)
    document = without_passwords(row.source)
    publishing.refuse_secrets(store, row.name, {row.name: dump_yaml(document).encode()})
    with store.reading():
        tasks = {alias: workflow_behind(row, ref) for alias, ref in read_app(row.source).workflows.items()}
    sent = dict(row.metadata.get("sent", {}))
    refs = {
        alias: {"hub": _publish_workflow(store, catalog, workflows, folder, task, sent)}
        for alias, task in tasks.items()
    }
    write_item(folder, item, dump_yaml(document | {"version": version, "workflows": refs}).encode(), ".yaml")
    with store.writing():
        row = App.get_by_id(row.id)
        row.metadata = row.metadata | {"publishedAs": item.identifier, "sent": sent}
        row.save()
    return item


def _publish_workflow(
    store: Store, catalog: Catalog, workflows: Workflows, folder: Path, task: WorkflowRecord, sent: dict[str, str]
) -> str:
    """Publishes an app's workflow if needed, and returns the workflow's identifier in the hub.

    Publishing is needed if the hub lacks the workflow, or if it is the user's own and differs from its digest in
    `sent`.
    """
    identifier = publishing.item_identifier(store, folder, task.identifier, task.name)
    with store.reading():
        came_from_there = WorkflowHubLink.get_or_none(
            WorkflowHubLink.item == task, WorkflowHubLink.identifier == identifier
        )
    listed = identifier in _listed(folder, "task")
    if listed and came_from_there:
        return identifier
    if listed and task.metadata.get("publishedAs") != identifier:
        raise UserError(f"The hub has another workflow called “{task.name}”. Rename yours, or publish it first.")
    key, digest = f"{folder} {task.identifier}", files_digest(workflow_files(store, workflows, task.identifier))
    if not listed or sent.get(key) != digest:
        version = publishing.next_version(store, folder, task.identifier)
        identifier, sent[key] = (
            publishing.publish_workflow(store, catalog, folder, task.identifier, version).identifier,
            digest,
        )
    else:
        publishing.publish_plugins_of(store, catalog, folder, task.identifier)
    return identifier


def _identifier(store: Store, folder: Path, row: App) -> str:
    """Returns the app's identifier in the hub, which is the same after a rename and for a copy from that hub."""
    with store.reading():
        link = AppHubLink.get_or_none(AppHubLink.item == row)
    known = (row.metadata.get("publishedAs"), link and link.identifier)
    listed = _listed(folder, "app")
    return str(next((name for name in known if name in listed), f"{slug(row.name).replace('_', '-')}-app"))


def _listed(folder: Path, kind: str) -> dict[str, CatalogItem]:
    return {item.identifier: item for item in published_items(folder) if item.type == kind}
