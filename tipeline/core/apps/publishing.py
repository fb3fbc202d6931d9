"""An app as an item of a folder hub, with its workflows as items of their own."""

from pathlib import Path
from typing import TYPE_CHECKING

from tipeline.apps.document import read_app
from tipeline.apps.passwords import without_passwords
from tipeline.core.apps.packages import workflow_files
from tipeline.core.apps.records import task_behind
from tipeline.core.hubs import publishing
from tipeline.hubs.catalog import Item
from tipeline.hubs.plugins.manifest import files_digest
from tipeline.hubs.publishing import published_items, require_newer, write_item
from tipeline.hubs.versions import is_newer, next_minor
from tipeline.sdk.names import slug
from tipeline.store.apps import App
from tipeline.store.hubs import AppHubLink, TaskHubLink
from tipeline.store.library import Task
from tipeline.store.sources import folded
from tipeline.workflow.problems import Refusal
from tipeline.workflow.yaml_text import dump_yaml

if TYPE_CHECKING:
    from tipeline.core.core import Core


def app_meant(core: "Core", source: str) -> App | None:
    """A name that a workflow has too means the workflow."""
    with core.store.reading():
        is_task = any(folded(task.name) == folded(source) for task in Task.select(Task.name))
        named = (app for app in App.select() if folded(app.name) == folded(source) and not is_task)
        found: App | None = App.get_or_none(App.identifier == source) or next(named, None)
    return found


def next_version(core: "Core", folder: Path, row: App) -> str:
    last = _listed(folder, "app").get(_identifier(core, folder, row))
    return str(row.version if last is None or is_newer(row.version, last.version) else next_minor(last.version))


def publish_app(core: "Core", folder: Path, row: App, version: str | None) -> Item:
    version = publishing.checked_version(version or row.version)
    item = Item("app", _identifier(core, folder, row), row.name, version, "", row.description, row.author)
    require_newer(folder, item)
    document = without_passwords(row.source)
    publishing.refuse_secrets(core, row.name, {row.name: dump_yaml(document).encode()})
    with core.store.reading():
        tasks = {alias: task_behind(row, ref) for alias, ref in read_app(row.source).workflows.items()}
    sent = dict(row.metadata.get("sent", {}))
    refs = {alias: {"hub": _publish_workflow(core, folder, task, sent)} for alias, task in tasks.items()}
    write_item(folder, item, dump_yaml(document | {"version": version, "workflows": refs}).encode(), ".yaml")
    with core.store.writing():
        row = App.get_by_id(row.id)
        row.metadata = row.metadata | {"publishedAs": item.identifier, "sent": sent}
        row.save()
    return item


def _publish_workflow(core: "Core", folder: Path, task: Task, sent: dict[str, str]) -> str:
    """Only if the hub lacks it, or it is the user's own and has changed since it was last `sent` along."""
    identifier = publishing.item_identifier(core, folder, task.identifier, task.name)
    with core.store.reading():
        came_from_there = TaskHubLink.get_or_none(TaskHubLink.item == task, TaskHubLink.identifier == identifier)
    listed = identifier in _listed(folder, "task")
    if listed and came_from_there:
        return identifier
    if listed and task.metadata.get("publishedAs") != identifier:
        raise Refusal(f"The hub has another workflow called “{task.name}”. Rename yours, or publish it first.")
    key, digest = f"{folder} {task.identifier}", files_digest(workflow_files(core, task.identifier))
    if not listed or sent.get(key) != digest:
        version = core.hubs.next_version(str(folder), task.identifier)
        identifier, sent[key] = publishing.publish_workflow(core, folder, task.identifier, version).identifier, digest
    else:
        publishing.publish_plugins_of(core, folder, task.identifier)
    return identifier


def _identifier(core: "Core", folder: Path, row: App) -> str:
    """It stays the same item when it is renamed, or published from a copy that came from the hub."""
    with core.store.reading():
        link = AppHubLink.get_or_none(AppHubLink.item == row)
    known = (row.metadata.get("publishedAs"), link and link.identifier)
    listed = _listed(folder, "app")
    return str(next((name for name in known if name in listed), f"{slug(row.name).replace('_', '-')}-app"))


def _listed(folder: Path, kind: str) -> dict[str, Item]:
    return {item.identifier: item for item in published_items(folder) if item.type == kind}
