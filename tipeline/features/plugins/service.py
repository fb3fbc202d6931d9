"""Plugins: the folders under plugins/, and which of them may run."""

import builtins
import shutil
from pathlib import Path

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.hubs import Plugin, PluginHubLink
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.paging import Schema
from tipeline.db.policy import read_policy
from tipeline.db.sources import folded
from tipeline.db.times import now
from tipeline.features.plugins.catalog import permitted_plugins
from tipeline.features.plugins.declarations import Declared
from tipeline.features.plugins.manifest import MANIFEST, Manifest, group_fault, own_files, read_manifest
from tipeline.features.plugins.preparation import prepare
from tipeline.features.plugins.scaffold import scaffold
from tipeline.rpc import operation
from tipeline.sdk import choices_hint
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.packages import Package, files_digest
from tipeline.workflow.problems import UserError

_UNREAD = "folder:"
"""The prefix of the identifier for a folder whose manifest cannot be used."""


class PluginRow(Schema):
    identifier: str
    group: str
    name: str
    description: str
    author: str
    version: str
    enabled: bool
    status: str
    """ok, missing or error."""
    problem: str | None
    path: str
    actions: list[str]
    """The titles of the plugin's actions, known once the plugin has been enabled."""
    used_by: list[str]
    hub: str | None


class Plugins:
    """`plugin` is an identifier, a group or a name."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @operation("view")
    def list(self) -> builtins.list[PluginRow]:
        """Lists the plugins that the last rescan found."""
        with self._store.reading():
            return sorted(map(self._row, Plugin.select()), key=lambda row: row.name.casefold())

    @operation("admin")
    def rescan(self) -> builtins.list[PluginRow]:
        """Finds new and vanished folders, and reads the actions of enabled plugins whose files have changed."""
        self._scan()
        with self._store.reading():
            enabled = builtins.list(permitted_plugins().where(Plugin.enabled, Plugin.status != "missing"))
        for plugin in enabled:
            if plugin.digest != files_digest(own_files(self._folder(plugin))):
                self._load(plugin)
        return self.list()

    @operation("admin")
    def new(self, group: str) -> PluginRow:
        """Creates a working plugin with a test, to build on. Like every plugin, it starts disabled."""
        read_policy().require_unlocked("plugins", "plugins")
        if fault := group_fault(group):
            raise UserError(fault)
        folder = self._store.home.plugins / group
        if folder.exists() or any(group in (row.identifier, row.group) for row in self.list()):
            raise UserError(f"There is a plugin “{group}” already.")
        Package(MANIFEST, scaffold(group)).write_to(folder)
        self._scan()
        return self._get(group)

    @operation("admin")
    def enable(self, plugin: str) -> PluginRow:
        """Enables the plugin, installs its libraries and reads its actions. No code of a plugin runs before this."""
        self._scan()
        with self._store.reading():
            row = _find(plugin)
            if not permitted_plugins().where(Plugin.id == row.id).exists():
                read_policy().require_unlocked("plugins", "plugins")
            if other := Plugin.get_or_none(Plugin.enabled, Plugin.group == row.group, Plugin.id != row.id):
                raise UserError(f"The plugin “{other.name}” has the group “{row.group}” too. Disable that one first.")
        if row.status == "missing":
            raise UserError(f"The folder of “{row.name}” is gone: {self._folder(row)}.")
        if problem := row.problem if row.identifier.startswith(_UNREAD) else self._load(row):
            raise UserError(problem)
        return self._turn(row.identifier, enabled=True)

    @operation("admin")
    def disable(self, plugin: str) -> PluginRow:
        """Disables the plugin. Workflows keep its steps, and cannot run until the plugin is enabled again."""
        return self._turn(plugin, enabled=False)

    @operation("admin")
    def remove(self, plugin: str) -> None:
        """Deletes a hub's plugin, or forgets a plugin whose folder is gone. The user's own code is never deleted."""
        with self._store.writing():
            row = _find(plugin)
            folder = self._folder(row)
            if folder.exists() and not PluginHubLink.get_or_none(PluginHubLink.item == row):
                raise UserError(f"“{row.name}” did not come from a hub. To remove it, delete the folder {folder}.")
            row.delete_instance()
        for path in (folder, folder.with_name(".earlier") / str(row.id)):
            shutil.rmtree(path, ignore_errors=True)

    def _scan(self) -> None:
        with self._store.writing():  # The write lock keeps the scan from seeing a half-done update.
            rows = {row.identifier: row for row in Plugin.select()}
            known = {row.path: row.identifier for row in rows.values()}
            folders = (
                path for path in self._store.home.plugins.iterdir() if path.name[0] not in "._" and path.is_dir()
            )
            seen: set[str] = set()
            for folder in sorted(folders, key=lambda path: (path.name not in known, path.name)):
                seen.add(_note_folder(folder, rows, known.get(folder.name), seen))
            for row in (row for identifier, row in rows.items() if identifier not in seen):
                if row.identifier.startswith(_UNREAD):
                    row.delete_instance()
                else:
                    _change(row, status="missing", problem=None)

    def _load(self, plugin: Plugin) -> str | None:
        """Prepares the plugin and stores its declarations. Returns the error message, or None."""
        folder = self._folder(plugin)
        try:
            keep_declarations(plugin, prepare(folder, read_manifest(folder)), folder)
        except UserError as refusal:
            plugin.status, plugin.problem, plugin.digest = "error", str(refusal), files_digest(own_files(folder))
        with self._store.writing():
            plugin.save()
        return plugin.problem or None

    def _turn(self, plugin: str, *, enabled: bool) -> PluginRow:
        with self._store.writing():
            _change(row := _find(plugin), enabled=enabled)
            return self._row(row)

    def _get(self, plugin: str) -> PluginRow:
        with self._store.reading():
            return self._row(_find(plugin))

    def _folder(self, plugin: Plugin) -> Path:
        return self._store.home.plugins / str(plugin.path)

    def _row(self, plugin: Plugin) -> PluginRow:
        link = PluginHubLink.get_or_none(PluginHubLink.item == plugin)
        enabled = plugin.enabled and permitted_plugins().where(Plugin.id == plugin.id).exists()
        return PluginRow(
            plugin.identifier, plugin.group, plugin.name, plugin.description, plugin.author, plugin.version, enabled,
            plugin.status, plugin.problem, str(self._folder(plugin)),
            [action.title for action in msgspec.json.decode(plugin.declarations, type=builtins.list[Declared])],
            sorted({name for names in users_of(plugin.group).values() for name in names}), link and link.hub.name,
        )  # fmt: skip


def users_of(group: str) -> dict[str, list[str]]:
    """For each action of a group, the names of the workflows that use it."""
    users: dict[str, list[str]] = {}
    mentions = WorkflowRecord.source.cast("TEXT").contains(f'"{group}"')
    for task in (
        WorkflowRecord.select(WorkflowRecord.name, WorkflowRecord.source)
        .where(WorkflowRecord.trashed_at.is_null(), mentions)
        .order_by(WorkflowRecord.name)
    ):
        for name in {str(step["name"]) for _, step, _ in walk_steps(task.source) if step.get("group") == group}:
            users.setdefault(name, []).append(task.name)
    return users


def describe_plugin(plugin: Plugin, manifest: Manifest, path: str) -> None:
    for name, value in (_columns(manifest) | {"path": path, "status": "ok", "problem": None, "digest": None}).items():
        setattr(plugin, name, value)
    plugin.updated_at = now()


def keep_declarations(plugin: Plugin, declarations: list[Declared], folder: Path) -> None:
    plugin.declarations, plugin.digest = msgspec.json.encode(declarations).decode(), files_digest(own_files(folder))
    plugin.status, plugin.problem = "ok", None


def _columns(manifest: Manifest) -> dict[str, object]:
    return {name: value for name, value in msgspec.structs.asdict(manifest).items() if name != "dependencies"}


def _note_folder(folder: Path, rows: dict[str, Plugin], earlier: str | None, seen: set[str]) -> str:
    """Creates or updates the plugin's row from its folder, and returns the row's identifier."""
    try:
        manifest = read_manifest(folder)
        if manifest.identifier in seen:
            raise UserError(f"Another folder holds the plugin “{manifest.identifier}” already.")
    except UserError as refusal:
        identifier = earlier if earlier and earlier not in seen else _UNREAD + folder.name
        row = rows.get(identifier) or Plugin(identifier=identifier, group="", name=folder.name, version="")
        _change(row, path=folder.name, status="error", problem=str(refusal), digest=None)
        return identifier
    row = rows.get(manifest.identifier) or Plugin()
    fails_to_load = row.status == "error" and row.digest and row.digest == files_digest(own_files(folder))
    _change(row, **_columns(manifest), path=folder.name, **({} if fails_to_load else {"status": "ok", "problem": None}))
    return manifest.identifier


def _change(plugin: Plugin, **columns: object) -> None:
    """Saves the columns only if they differ, since each write makes every window refresh."""
    if plugin.id is None or any(getattr(plugin, name) != value for name, value in columns.items()):
        for name, value in (columns | {"updated_at": now()}).items():
            setattr(plugin, name, value)
        plugin.save()


def _find(ref: str) -> Plugin:
    plugins: list[Plugin] = list(Plugin.select())
    found = [plugin for plugin in plugins if plugin.identifier == ref] or [
        plugin for plugin in plugins if folded(ref) in (folded(plugin.group), folded(plugin.name), folded(plugin.path))
    ]
    if len(found) != 1:
        hint = choices_hint(ref, (plugin.identifier for plugin in found or plugins))
        raise UserError(f"There is {'more than one' if found else 'no'} plugin “{ref}”. {hint}")
    return found[0]
