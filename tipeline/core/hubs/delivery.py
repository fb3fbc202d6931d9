"""An item as its hub has just given it: fetched, checked and read. Nothing has been installed yet."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tipeline.actions import BuiltIn
from tipeline.apps.document import read_app
from tipeline.assistant.endpoints import PROVIDERS, chosen_endpoint, complete_endpoint, host_of
from tipeline.core.hubs.links import State, link_to
from tipeline.core.hubs.registry import items_of, listed_item, source_of, stored_item
from tipeline.core.library.saving import stored_form
from tipeline.hubs.catalog import Item
from tipeline.hubs.packages import Package, beside, checksum, fetch_package
from tipeline.hubs.plugins.manifest import Manifest, read_manifest
from tipeline.hubs.surveying import plugin_groups, survey, tidy
from tipeline.store.hubs import Hub, Plugin
from tipeline.store.policy import read_policy
from tipeline.store.sources import load_source
from tipeline.workflow.access import Permit, host_name
from tipeline.workflow.bundle import gather
from tipeline.workflow.identifiers import with_plugin_marks
from tipeline.workflow.model import Workflow
from tipeline.workflow.problems import Refusal
from tipeline.workflow.source import Document, Source, decode_text
from tipeline.workflow.yaml_text import parse_yaml

if TYPE_CHECKING:
    from tipeline.core.core import Core

MAIN = ""
"""The key of the main workflow, whatever its file is called."""


@dataclass
class Delivery:
    hub: Hub
    item: Item
    package: Package
    permits: list[Permit] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    """A workflow's companions, or all of a plugin."""
    workflows: dict[str, Workflow] = field(default_factory=dict)
    manifest: Manifest | None = None
    plugins: list["Delivery"] = field(default_factory=list)
    """Those that its steps need and that are not here yet."""
    app: Document | None = None
    uses: dict[str, Item] = field(default_factory=dict)
    """The item behind each of an app's workflows."""
    tasks: list["Delivery"] = field(default_factory=list)
    """Those of them that are not here yet."""

    @property
    def digest(self) -> str:
        parts = [self.item.version, self.package.digest, *(other.digest for other in self.plugins + self.tasks)]
        return checksum(" ".join(parts).encode())

    @property
    def all_permits(self) -> list[Permit]:
        return tidy([*self.permits, *(permit for other in self.plugins + self.tasks for permit in other.permits)])

    @property
    def obstacles(self) -> list[str]:
        """Why it could not run on this computer as it is."""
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
            raise Refusal(f"“{self.item.name}” has changed in the hub since it was shown. Look at it again.")


def deliver(core: "Core", hub: Hub, item: Item) -> Delivery:
    def find_workflow(identifier: str) -> Item | None:
        with core.store.reading():
            return listed_item(hub, "task", identifier)

    with source_of(core.store, hub) as source:
        delivery = Delivery(hub, item, fetch_package(source, item, find_workflow))
    {"plugin": _read_plugin, "task": _read_workflows, "app": _read_app}[item.type](core, delivery)
    return delivery


def companions_in(package: Package, state: State) -> dict[str, bytes]:
    top = posixpath.dirname(package.main)
    return {name: package.files[posixpath.join(top, name)] for name in state.files}


def _read_plugin(core: "Core", delivery: Delivery) -> None:
    if not delivery.hub.managed:
        read_policy().require_unlocked("plugins", "plugins")
    with delivery.package.unpacked(core.home.scratch) as folder:
        delivery.manifest = manifest = read_manifest(folder, delivery.item.name)
    delivery.files = delivery.package.files
    delivery.permits = [Permit("plugin", manifest.group), *(Permit("library", name) for name in manifest.dependencies)]


def _read_app(core: "Core", delivery: Delivery) -> None:
    """It can name only workflows of its own hub, so that it cannot start the user's others."""
    hub, name = delivery.hub, delivery.package.main
    document = parse_yaml(decode_text(delivery.package.files[name], name), name)[0]
    delivery.app = document | {"version": delivery.item.version}
    with core.store.reading():
        offered = [stored_item(row) for row in items_of(hub, "task")]
        for ref in read_app(document, name).workflows.values():
            file = beside(delivery.item.file, ref.file) if ref.file else None
            if not (item := next((each for each in offered if ref.key == each.identifier or file == each.file), None)):
                raise Refusal(f"“{delivery.item.name}” needs the workflow “{ref.key}”, which is not in the hub.")
            delivery.uses[ref.key] = item
        absent = {item.identifier: item for item in delivery.uses.values() if not link_to(hub, item)}
    delivery.tasks = [deliver(core, hub, item) for item in absent.values()]
    delivery.plugins = list({each.item.identifier: each for task in delivery.tasks for each in task.plugins}.values())


def _read_workflows(core: "Core", delivery: Delivery) -> None:
    top, main = posixpath.split(delivery.package.main)
    inside = (name for name in delivery.package.files if name.startswith(posixpath.join(top, "")))
    files = {name.removeprefix(f"{top}/"): delivery.package.files[name] for name in inside}
    with core.store.reading():
        items = map(stored_item, items_of(delivery.hub, "plugin"))
        offered = {item.group or item.identifier: item for item in items}
        present = set(Plugin.select(Plugin.group).where(Plugin.status != "missing").scalars())
    groups = {*offered, *present} - set(BuiltIn().groups())

    def read(name: str) -> Source:
        document, lines = parse_yaml(decode_text(files[name], name), name)
        folder = Path(core.home.scratch, "item", posixpath.dirname(name))
        return Source(with_plugin_marks(document, groups), name, str(folder), lines)

    def load(caller: Source, identifier: str | None, path: str | None) -> Source:
        if identifier or caller.installed:
            return load_source(core.store, caller, identifier, path)
        if (name := beside(caller.origin, path)) is None or name not in files:
            raise Refusal(f"The item has no file “{path}”.")
        return read(name)

    gathered = gather(read(main), load, core.catalog).require("error")
    own = {name: workflow for name, workflow in gathered.workflows.items() if not workflow.source.installed}
    delivery.workflows = {MAIN if name == main else name: workflow for name, workflow in own.items()}
    delivery.files = {name: content for name, content in files.items() if name not in own}
    delivery.permits = tidy([*survey(list(own.values())), *_model_permits(core, own.values())])
    for name, workflow in own.items():
        for companion in workflow.details.files:
            if Path(companion).suffix and not any(file.startswith(str(beside(name, companion))) for file in files):
                raise Refusal(f"“{delivery.item.name}” is not complete: it has no file “{companion}”.")
    for group in (group for group in plugin_groups(own.values()) if group not in present):
        if group not in offered:
            raise Refusal(f"“{delivery.item.name}” needs the plugin “{group}”, which is neither here nor in the hub.")
        delivery.plugins.append(deliver(core, delivery.hub, offered[group]))


def _model_permits(core: "Core", workflows: Iterable[Workflow]) -> Iterator[Permit]:
    """AI steps talk to the model that is set up here, which the item cannot know."""
    uses_model = any(step.action_name.startswith("ai.") for workflow in workflows for step in workflow.steps())
    if uses_model and (endpoint := chosen_endpoint(core.store)):
        yield Permit("host", host_name(host_of(complete_endpoint(endpoint).url)))
        if endpoint.key:
            yield Permit("secret", PROVIDERS[endpoint.provider].key_variable)
