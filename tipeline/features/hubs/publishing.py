"""Makes an item of a workflow or a plugin, and makes sure that no secret is in it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tipeline.db.database import Store
from tipeline.db.globals import value_of
from tipeline.db.models.hubs import Plugin, WorkflowHubLink
from tipeline.db.models.workflows import GlobalVariable
from tipeline.db.sources import find_workflow, folded, load_source, workflow_source
from tipeline.features.hubs.catalog import CatalogItem
from tipeline.features.hubs.fetch import fetch_package
from tipeline.features.hubs.folder_hub import published_items, require_newer, write_item
from tipeline.features.hubs.sources import open_source
from tipeline.features.hubs.text_extraction import searchable
from tipeline.features.plugins.manifest import MANIFEST, own_files, read_manifest
from tipeline.features.runs.history.changes import filled_by_runs
from tipeline.features.workflows.archives import export_to
from tipeline.features.workflows.installation import gather_file, place_within
from tipeline.sdk import Value
from tipeline.sdk.names import slug
from tipeline.workflow.bundle import Gathered, gather
from tipeline.workflow.bundled_files import companions
from tipeline.workflow.identifiers import walk_steps, with_identifiers, with_plugin_marks
from tipeline.workflow.model import Catalog, Workflow
from tipeline.workflow.numbering import WRITERS
from tipeline.workflow.packages import checksum, unzipped, zipped
from tipeline.workflow.permission_scan import plugin_groups
from tipeline.workflow.problems import UserError
from tipeline.workflow.secrets import looks_secret, split_secrets
from tipeline.workflow.source import Document
from tipeline.workflow.versions import is_newer, next_minor, version_key

_SHORTEST_SECRET = 6
"""Shorter secrets, such as a PIN, turn up in any text by chance."""


def publish_plugin(store: Store, folder: Path, plugin_folder: Path) -> CatalogItem:
    manifest, files = read_manifest(plugin_folder), own_files(plugin_folder)
    refuse_secrets(store, manifest.name, files)
    item = CatalogItem("plugin", manifest.identifier, manifest.name, manifest.version, group=manifest.group)
    item.description, item.author, item.image = manifest.description, manifest.author, manifest.image or ""
    return write_item(folder, item, zipped(files), ".zip")


def publish_workflow(store: Store, catalog: Catalog, folder: Path, source: str, version: str | None) -> CatalogItem:
    gathered = _gathered(store, catalog, source).require("error")
    main, details = gathered.main, gathered.main.details
    version = checked_version(version or details.version)
    for workflow in gathered.workflows.values():
        emptied, secrets = split_secrets(workflow.source.document, catalog)
        if secrets:
            raise UserError(
                f"“{workflow.name}” has a password, a webhook's address or another secret typed into it "
                f"({', '.join(_places_of_secrets(workflow, emptied))}), so it was not published. "
                "Keep the value in a secret global variable, use that in the step, and list its name under “needs”."
            )
        marked = with_plugin_marks(workflow.source.document, workflow.plugin_groups())
        workflow.source.document = with_identifiers(marked)
    _refuse_records(store, gathered)
    main.source.document["version"] = version
    suffix = ".yaml" if len(gathered.workflows) == 1 and not details.files else ".zip"
    with TemporaryDirectory(dir=store.home.scratch) as scratch:
        export_to(gathered, catalog, file := Path(scratch, f"workflow{suffix}"))
        content = file.read_bytes()
    refuse_secrets(store, main.name, unzipped(content, main.name) if suffix == ".zip" else {main.name: content})
    item = CatalogItem(
        "task", item_identifier(store, folder, source, main.name, details.identifier), main.name, version
    )
    item.description, item.author, item.image = details.description, details.author, details.image or ""
    require_newer(folder, item)
    publish_plugins_of(store, catalog, folder, source)
    write_item(folder, item, content, suffix)
    if main.source.installed:
        with store.writing():
            task = find_workflow(main.source.origin)
            task.metadata = task.metadata | {"publishedAs": item.identifier}
            task.save()
    return item


def _refuse_records(store: Store, gathered: Gathered) -> None:
    """A companion file that runs have filled, such as a register, would take this office's records to every other."""
    files = [file for workflow in gathered.workflows.values() for file, _ in companions(workflow)]
    if written := filled_by_runs(store, gathered.main.source.origin, files) or _changed_register(store, gathered):
        raise UserError(
            f"Runs of “{gathered.main.name}” have written to {written}, so it may hold your records. Nothing was "
            "published. Publish the workflow's YAML file from a folder where that file has no records."
        )


def _changed_register(store: Store, gathered: Gathered) -> Path | None:
    """A companion file that a step writes to, and that is not as it was installed. The history may no longer tell."""
    if not gathered.main.source.installed:
        return None
    with store.reading():
        installed = find_workflow(gathered.main.source.origin).metadata.get("companions", {})
    for workflow in gathered.workflows.values():
        writers = (step for step in workflow.steps() if step.action_name in WRITERS)
        written = {str(step.params.get("path") or step.params.get("src")) for step in writers}
        for file, name in companions(workflow):
            then = installed.get(str(place_within(workflow, gathered.main) / name))
            if str(name) in written and then not in (None, checksum(file.read_bytes())):
                return file
    return None


def checked_version(version: str) -> str:
    version = version.strip()
    if version_key(version) is None or version.count(".") < 2 or not version[0].isdigit():
        raise UserError(f"The version should be three numbers, such as 1.0.0, not “{version}”.")
    return version


def item_identifier(store: Store, folder: Path, source: str, name: str, written: str | None = None) -> str:
    """Returns the workflow's identifier in the hub, which is the same after a rename and for a copy from that hub."""
    listed = [item for item in published_items(folder) if item.type == "task"]
    known = [written]
    if not _is_file(source):
        with store.reading():
            task = find_workflow(source)
            link = WorkflowHubLink.get_or_none(WorkflowHubLink.item == task)
        known = [task.metadata.get("publishedAs"), link and link.identifier]
    same = [item for item in listed if item.identifier in known]
    same += [item for item in listed if folded(item.name) == folded(name)]
    if same:
        return same[0].identifier
    taken = {item.identifier for item in listed}
    usual = written or slug(name).replace("_", "-")
    return next(free for free in (usual, *(f"{usual}-{n}" for n in range(2, len(taken) + 3))) if free not in taken)


def _is_file(source: str) -> bool:
    return source.lower().endswith((".yaml", ".yml", ".json"))


def _gathered(store: Store, catalog: Catalog, source: str) -> Gathered:
    if _is_file(source):
        return gather_file(store, catalog, Path(source))
    with store.reading():
        return gather(
            workflow_source(store, find_workflow(source)),
            partial(load_source, store),
            catalog,
        )


def publish_plugins_of(store: Store, catalog: Catalog, folder: Path, source: str) -> None:
    """Publishes the plugins that the workflow needs, if the hub lacks them or has an older version."""
    gathered = _gathered(store, catalog, source)
    listed = {item.group or item.identifier: item for item in published_items(folder) if item.type == "plugin"}
    due = []
    for group in plugin_groups(gathered.workflows.values()):
        with store.reading():
            plugin = Plugin.get_or_none(Plugin.group == group, Plugin.status == "ok")
        if plugin is None and group not in listed:
            raise UserError(f"“{gathered.main.name}” needs the plugin “{group}”, which is neither here nor in the hub.")
        if plugin and _is_ahead(own := store.home.plugins / plugin.path, folder, listed.get(group)):
            due.append(own)
    for own in due:
        publish_plugin(store, folder, own)


def _is_ahead(own: Path, folder: Path, listed: CatalogItem | None) -> bool:
    manifest = read_manifest(own)
    if listed is None or is_newer(manifest.version, listed.version):
        return True
    if not is_newer(listed.version, manifest.version):
        with open_source(str(folder), None) as hub:
            if fetch_package(hub, listed, lambda _: None).files != own_files(own):
                raise UserError(
                    f"The plugin “{manifest.name}” has changed since the hub got its version {listed.version}, so "
                    f"nobody would get the change. Raise the version in {own / MANIFEST}, then publish again."
                )
    return False


def _places_of_secrets(workflow: Workflow, emptied: Document) -> list[str]:
    """Names the parameters that hold secrets, with the step numbers that the builder shows."""
    numbers = {step.place: step.number for step in workflow.steps()}
    pairs = zip(walk_steps(workflow.source.document), walk_steps(emptied), strict=True)
    places = [
        f"“{name}” in step {numbers.get(place, place)}"
        for (place, whole, _), (_, clear, _) in pairs
        for name, value in (whole.get("params") or {}).items()
        if name != "actions" and value != clear["params"][name]
    ]
    return places[:10] or ["a variable's value"]


def refuse_secrets(store: Store, title: str, files: dict[str, bytes]) -> None:
    with store.reading():
        rows = list(GlobalVariable.select().where(GlobalVariable.secret))
    texts = {name: searchable(content) for name, content in files.items()} if rows else {}
    for row in rows:
        for secret in _secrets_in(value_of(store, row)):
            if file := next((name for name, text in texts.items() if secret.encode() in text), None):
                raise UserError(
                    f"{file} holds the value of the secret variable “{row.name}”, so “{title}” was not published."
                )


def _secrets_in(value: Value) -> Iterator[str]:
    """Yields the secret texts in a variable's value. In an account, only the password and the tokens count."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _secrets_in(part) if isinstance(part, dict) or looks_secret(key) else ()
    elif isinstance(value, list):
        yield from (secret for part in value for secret in _secrets_in(part))
    elif isinstance(value, str | int) and len(str(value)) >= _SHORTEST_SECRET:
        yield str(value)


def next_version(store: Store, folder: Path, task: str) -> str:
    """Returns the workflow's own version if that is newer than the hub's, or else the hub's next minor version."""
    with store.reading():
        row = find_workflow(task, trashed=True)
    identifier = item_identifier(store, folder, row.identifier, row.name)
    same = (item.version for item in published_items(folder) if (item.type, item.identifier) == ("task", identifier))
    last = next(same, None)
    return str(row.version if last is None or is_newer(row.version, last) else next_minor(last))
