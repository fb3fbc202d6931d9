"""An item that has been fetched from its hub, checked and read, but not yet installed."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tipeline.actions import BuiltIn
from tipeline.app_document.document import read_app
from tipeline.db.database import Store
from tipeline.db.models.hubs import Hub, Plugin
from tipeline.db.policy import read_policy
from tipeline.db.sources import load_source
from tipeline.features.hubs.catalog import CatalogItem
from tipeline.features.hubs.fetch import beside, fetch_package
from tipeline.features.hubs.installed_items import State, link_to
from tipeline.features.hubs.registry import items_of, listed_item, source_of, stored_item
from tipeline.features.language_models.endpoints import PROVIDERS, chosen_endpoint, complete_endpoint, host_of
from tipeline.features.plugins.manifest import Manifest, read_manifest
from tipeline.features.workflows.versions import stored_form
from tipeline.workflow.access import Permit, host_name
from tipeline.workflow.bundle import gather
from tipeline.workflow.identifiers import with_plugin_marks
from tipeline.workflow.model import Catalog, Workflow
from tipeline.workflow.packages import Package, checksum
from tipeline.workflow.permission_scan import plugin_groups, survey, tidy
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Document, Source
from tipeline.workflow.source_files import decode_text
from tipeline.workflow.yaml_text import parse_yaml

MAIN = ""
"""The key of the main workflow, whatever its file is called."""


@dataclass
class Download:
    hub: Hub
    item: CatalogItem
    package: Package
    permits: list[Permit] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    """A workflow's companion files, or all files of a plugin."""
    workflows: dict[str, Workflow] = field(default_factory=dict)
    manifest: Manifest | None = None
    plugins: list["Download"] = field(default_factory=list)
    """The plugins that the item's steps need and that are not installed yet."""
    app: Document | None = None
    uses: dict[str, CatalogItem] = field(default_factory=dict)
    """The item behind each of an app's workflows."""
    tasks: list["Download"] = field(default_factory=list)
    """The app's workflows that are not installed yet."""

    @property
    def digest(self) -> str:
        parts = [self.item.version, self.package.digest, *(other.digest for other in self.plugins + self.tasks)]
        return checksum(" ".join(parts).encode())

    @property
    def all_permits(self) -> list[Permit]:
        return tidy([*self.permits, *(permit for other in self.plugins + self.tasks for permit in other.permits)])

    @property
    def obstacles(self) -> list[str]:
        """The reasons why the item could not run on this computer."""
        workflows = (workflow for each in (self, *self.tasks) for workflow in each.workflows.values())
        problems = (problem for workflow in workflows for problem in workflow.problems)
        return list(dict.fromkeys(problem.message for problem in problems if problem.severity == "unavailable"))

    def state(self) -> State:
        documents = {key: stored_form(workflow.source.document) for key, workflow in self.workflows.items()}
        if self.app:
            documents = {task.item.identifier: task.state().documents[MAIN] for task in self.tasks} | {MAIN: self.app}
            return State(self.all_permits, {}, documents)
        return State(self.permits, {name: checksum(content) for name, content in self.files.items()}, documents, {})

    def require_consent(self, digest: str) -> None:
        if digest != self.digest:
            raise UserError(f"“{self.item.name}” has changed in the hub since it was shown. Look at it again.")


def download_item(store: Store, catalog: Catalog, hub: Hub, item: CatalogItem) -> Download:
    def find_workflow(identifier: str) -> CatalogItem | None:
        with store.reading():
            return listed_item(hub, "task", identifier)

    with source_of(store, hub) as source:
        download = Download(hub, item, fetch_package(source, item, find_workflow))
    match item.type:
        case "plugin":
            _read_plugin(store, download)
        case "task":
            _read_workflows(store, catalog, download)
        case "app":
            _read_app(store, catalog, download)
    return download


def companions_in(package: Package, state: State) -> dict[str, bytes]:
    top = posixpath.dirname(package.main)
    return {name: package.files[posixpath.join(top, name)] for name in state.files}


def _read_plugin(store: Store, download: Download) -> None:
    if not download.hub.managed:
        read_policy().require_unlocked("plugins", "plugins")
    with download.package.unpacked(store.home.scratch) as folder:
        download.manifest = manifest = read_manifest(folder, download.item.name)
    download.files = download.package.files
    download.permits = [Permit("plugin", manifest.group), *(Permit("library", name) for name in manifest.dependencies)]


def _read_app(store: Store, catalog: Catalog, download: Download) -> None:
    """Reads an app. The app may name only workflows of its own hub, so that it cannot start the user's others."""
    hub, name = download.hub, download.package.main
    document = parse_yaml(decode_text(download.package.files[name], name), name)[0]
    download.app = document | {"version": download.item.version}
    with store.reading():
        offered = [stored_item(row) for row in items_of(hub, "task")]
        for ref in read_app(document, name).workflows.values():
            file = beside(download.item.file, ref.file) if ref.file else None
            if not (item := next((each for each in offered if ref.key == each.identifier or file == each.file), None)):
                raise UserError(f"“{download.item.name}” needs the workflow “{ref.key}”, which is not in the hub.")
            download.uses[ref.key] = item
        absent = {item.identifier: item for item in download.uses.values() if not link_to(hub, item)}
    download.tasks = [download_item(store, catalog, hub, item) for item in absent.values()]
    download.plugins = list({each.item.identifier: each for task in download.tasks for each in task.plugins}.values())


def _read_workflows(store: Store, catalog: Catalog, download: Download) -> None:
    top, main = posixpath.split(download.package.main)
    inside = (name for name in download.package.files if name.startswith(posixpath.join(top, "")))
    files = {name.removeprefix(f"{top}/"): download.package.files[name] for name in inside}
    with store.reading():
        items = map(stored_item, items_of(download.hub, "plugin"))
        offered = {item.group or item.identifier: item for item in items}
        present = set(Plugin.select(Plugin.group).where(Plugin.status != "missing").scalars())
    groups = {*offered, *present} - set(BuiltIn().groups())

    def read(name: str) -> Source:
        document, lines = parse_yaml(decode_text(files[name], name), name)
        folder = Path(store.home.scratch, "item", posixpath.dirname(name))
        return Source(with_plugin_marks(document, groups), name, str(folder), lines)

    def load(caller: Source, identifier: str | None, path: str | None) -> Source:
        if identifier or caller.installed:
            return load_source(store, caller, identifier, path)
        if (name := beside(caller.origin, path)) is None or name not in files:
            raise UserError(f"The item has no file “{path}”.")
        return read(name)

    gathered = gather(read(main), load, catalog).require("error")
    own = {name: workflow for name, workflow in gathered.workflows.items() if not workflow.source.installed}
    download.workflows = {MAIN if name == main else name: workflow for name, workflow in own.items()}
    download.files = {name: content for name, content in files.items() if name not in own}
    download.permits = tidy([*survey(list(own.values())), *_model_permits(store, own.values())])
    for name, workflow in own.items():
        for companion in workflow.details.files:
            if Path(companion).suffix and not any(file.startswith(str(beside(name, companion))) for file in files):
                raise UserError(f"“{download.item.name}” is not complete: it has no file “{companion}”.")
    for group in (group for group in plugin_groups(own.values()) if group not in present):
        if group not in offered:
            raise UserError(f"“{download.item.name}” needs the plugin “{group}”, which is neither here nor in the hub.")
        download.plugins.append(download_item(store, catalog, download.hub, offered[group]))


def _model_permits(store: Store, workflows: Iterable[Workflow]) -> Iterator[Permit]:
    """Yields the permits for AI steps: the host and key of this home's model, which the item's author cannot know."""
    uses_model = any(step.action_name.startswith("ai.") for workflow in workflows for step in workflow.steps())
    if uses_model and (endpoint := chosen_endpoint(store)):
        yield Permit("host", host_name(host_of(complete_endpoint(endpoint).url)))
        if endpoint.key:
            yield Permit("secret", PROVIDERS[endpoint.provider].key_variable)
