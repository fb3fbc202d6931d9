"""An item as its hub has just given it: fetched, checked and read. Nothing has been installed yet."""

import posixpath
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tipeline.actions import BuiltIn
from tipeline.core.hubs.links import State
from tipeline.core.hubs.registry import items_of, listed_item, source_of, stored_item
from tipeline.core.library.saving import stored_form
from tipeline.hubs.catalog import Item
from tipeline.hubs.packages import Package, beside, checksum, fetch_package
from tipeline.hubs.plugins.manifest import Manifest, read_manifest
from tipeline.hubs.surveying import plugin_groups, survey, tidy
from tipeline.store.hubs import Hub, Plugin
from tipeline.store.policy import read_policy
from tipeline.store.sources import load_source
from tipeline.workflow.access import Permit
from tipeline.workflow.bundle import gather
from tipeline.workflow.identifiers import with_plugin_marks
from tipeline.workflow.model import Workflow
from tipeline.workflow.problems import Refusal
from tipeline.workflow.source import Source, decode_text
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

    @property
    def digest(self) -> str:
        parts = [self.item.version, self.package.digest, *(plugin.digest for plugin in self.plugins)]
        return checksum(" ".join(parts).encode())

    @property
    def all_permits(self) -> list[Permit]:
        return tidy([*self.permits, *(permit for plugin in self.plugins for permit in plugin.permits)])

    def state(self) -> State:
        documents = {key: stored_form(workflow.source.document) for key, workflow in self.workflows.items()}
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
    (_read_plugin if item.type == "plugin" else _read_workflows)(core, delivery)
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
    delivery.permits = survey(list(own.values()))
    for name, workflow in own.items():
        for companion in workflow.details.files:
            if Path(companion).suffix and not any(file.startswith(str(beside(name, companion))) for file in files):
                raise Refusal(f"“{delivery.item.name}” is not complete: it has no file “{companion}”.")
    for group in (group for group in plugin_groups(own.values()) if group not in present):
        if group not in offered:
            raise Refusal(f"“{delivery.item.name}” needs the plugin “{group}”, which is neither here nor in the hub.")
        delivery.plugins.append(deliver(core, delivery.hub, offered[group]))
