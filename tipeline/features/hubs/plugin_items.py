"""Installs, updates and rolls back a hub's plugin.

The new folder is prepared beside the old folder and then replaces it. The old folder is kept with its libraries, so
that a rollback needs no network.
"""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tipeline.db.database import Store
from tipeline.db.models.hubs import HubRelease, Plugin
from tipeline.features.hubs import installed_items
from tipeline.features.hubs.download import Download
from tipeline.features.plugins.declarations import Declared
from tipeline.features.plugins.loader import LIBRARIES
from tipeline.features.plugins.manifest import Manifest, own_files, read_manifest, written_actions
from tipeline.features.plugins.preparation import prepare
from tipeline.features.plugins.service import describe_plugin, keep_declarations, users_of
from tipeline.sdk import legal_filename
from tipeline.workflow.packages import Package, checksum
from tipeline.workflow.problems import UserError


@dataclass
class Staged:
    folder: Path
    manifest: Manifest
    declarations: list[Declared] | None
    """None for a plugin that is disabled, whose code has not run."""


def install(store: Store, download: Download, undo: ExitStack, *, actor: str | None) -> installed_items.AnyLink:
    """Installs the plugin, disabled. Call it inside `store.writing()`."""
    manifest = download.manifest
    assert manifest
    plugin = Plugin.get_or_none(Plugin.identifier == manifest.identifier) or Plugin()
    if plugin.id and (store.home.plugins / plugin.path).exists():
        raise UserError(f"The plugin “{plugin.name}” is here already, in {store.home.plugins / plugin.path}.")
    name = legal_filename(manifest.identifier)
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folder = next(path for free in names if not (path := store.home.plugins / free).exists())
    undo.callback(shutil.rmtree, folder, ignore_errors=True)
    download.package.write_to(folder)
    describe_plugin(plugin, manifest, folder.name)
    plugin.enabled = False
    plugin.save()
    link = installed_items.new_link(download.hub, download.item, plugin, actor=actor)
    installed_items.add_release(link, download.item.version, download.state(), download.package)
    return link


def is_edited(store: Store, link: installed_items.AnyLink) -> bool:
    folder = store.home.plugins / link.item.path
    files = own_files(folder) if folder.is_dir() else None
    base = installed_items.state_of(installed_items.releases(link)[0]).files
    return files is not None and {name: checksum(content) for name, content in files.items()} != base


def affected(plugin: Plugin, group: str, actions: set[str]) -> dict[str, list[str]]:
    """For each action that the plugin's new version lacks, returns the workflows that use the action."""
    return {
        name: users for name, users in users_of(plugin.group).items() if group != plugin.group or name not in actions
    }


def affected_by(plugin: Plugin, download: Download) -> dict[str, list[str]]:
    assert download.manifest
    return affected(plugin, download.manifest.group, written_actions(download.files))


@contextmanager
def staged(store: Store, plugin: Plugin, package: Package, like: Path) -> Iterator[Staged]:
    """Prepares the package in a temporary folder. This takes long, so call it outside a transaction.

    The libraries in the folder `like` are reused if they still fit.
    """
    with TemporaryDirectory(dir=store.home.plugins, prefix=".") as scratch:
        package.write_to(folder := Path(scratch, plugin.path))
        manifest = read_manifest(folder)
        if manifest.identifier != plugin.identifier:
            raise UserError(f"The hub's “{manifest.name}” is another plugin than the installed “{plugin.name}”.")
        if (like / LIBRARIES).is_dir():
            shutil.copytree(like / LIBRARIES, folder / LIBRARIES)
        yield Staged(folder, manifest, prepare(folder, manifest) if plugin.enabled else None)


def take_place(store: Store, plugin: Plugin, new: Staged, keep_as: Path, undo: ExitStack) -> None:
    """Moves the plugin's folder to `keep_as`, and the staged folder into its place. Call inside `store.writing()`."""
    if plugin.enabled and Plugin.get_or_none(
        Plugin.enabled, Plugin.group == new.manifest.group, Plugin.id != plugin.id
    ):
        raise UserError(f"Another plugin has the group “{new.manifest.group}”.")
    folder = store.home.plugins / plugin.path
    try:
        shutil.rmtree(keep_as, ignore_errors=True)
        keep_as.parent.mkdir(parents=True, exist_ok=True)
        if folder.exists():
            undo.callback(folder.rename(keep_as).rename, folder)
        undo.callback(new.folder.rename(folder).rename, new.folder)
    except OSError as error:
        raise UserError(f"The folder {folder} cannot be replaced: {error.strerror}. A run may be using it.") from error
    describe_plugin(plugin, new.manifest, plugin.path)
    if new.declarations is not None:
        keep_declarations(plugin, new.declarations, folder)
    plugin.save()


def kept_folder(store: Store, plugin: Plugin, release: HubRelease) -> Path:
    return store.home.plugins / ".earlier" / str(plugin.id) / str(release.id)


def earlier_package(store: Store, plugin: Plugin, release: HubRelease) -> Package:
    """Returns the plugin's files from just before the update, with the user's edits if the kept folder still exists."""
    package, kept = installed_items.package_of(release), kept_folder(store, plugin, release)
    return Package(package.main, own_files(kept)) if kept.is_dir() else package


def forget_folders(store: Store, link: installed_items.AnyLink) -> None:
    """Deletes the kept folders of releases that are too old to roll back to."""
    releases = installed_items.releases(link)
    for folder in kept_folder(store, link.item, releases[0]).parent.iterdir():
        if int(folder.name) < releases[-1].id:
            shutil.rmtree(folder, ignore_errors=True)
