"""Installs an item, reviews and installs its updates, and rolls them back."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

from tipeline.db.database import Store
from tipeline.db.hub_access import permits
from tipeline.db.models.hubs import WorkflowAccess
from tipeline.features.hubs import app_items, installed_items, plugin_items, workflow_items
from tipeline.features.hubs.comparison import Comparison
from tipeline.features.hubs.download import Download, download_item
from tipeline.features.hubs.files import changed_files
from tipeline.features.hubs.merge import Side
from tipeline.features.hubs.registry import listed_item
from tipeline.features.hubs.schemas import Review, access_rows
from tipeline.workflow.model import Catalog
from tipeline.workflow.permission_scan import wider
from tipeline.workflow.problems import UserError
from tipeline.workflow.versions import is_major, is_newer

EDITED = "You have changed your copy."


@contextmanager
def all_or_nothing(store: Store) -> Iterator[ExitStack]:
    """A write transaction that yields a stack of callbacks, which undo the file changes if the transaction fails."""
    with ExitStack() as undo:
        with store.writing():
            yield undo
        undo.pop_all()


def install(store: Store, catalog: Catalog, download: Download, *, actor: str | None) -> installed_items.AnyLink:
    with all_or_nothing(store) as undo:
        link = installed_items.link_to(download.hub, download.item)
        if link and getattr(link.item, "status", None) != "missing":
            raise UserError(f"“{link.item.name}” is installed already.")
        _bring_along(store, catalog, download, undo, actor=actor)
        if download.app:
            return app_items.install(download, actor=actor)
        if download.manifest:
            return plugin_items.install(store, download, undo, actor=actor)
        return workflow_items.install(store, catalog, download, undo, actor=actor)


def fetch_update(store: Store, catalog: Catalog, link: installed_items.AnyLink) -> Download:
    with store.reading():
        hub, version = link.hub, installed_items.releases(link)[0].version
        item = listed_item(hub, installed_items.kind_of(link), link.identifier)
        if item is None:
            raise UserError(f"“{link.item.name}” is no longer in the hub “{hub.name}”. Your copy goes on working.")
        if not item.problem and not is_newer(item.version, version):
            raise UserError(f"“{link.item.name}” is at {version}, and the hub has nothing newer ({item.version}).")
    return download_item(store, catalog, hub, item)


def review(store: Store, catalog: Catalog, link: installed_items.AnyLink, download: Download) -> Review:
    with store.reading():
        row = installed_items.installed_row(store, link := installed_items.fresh(link))
        old, new = installed_items.state_of(installed_items.releases(link)[0]), download.state()
        access = None if download.manifest or download.app else WorkflowAccess.get(WorkflowAccess.task == link.item_id)
        more = wider(download.all_permits, old.permits + (permits(access.allowed) if access else []))
        found = Review(row, download.item.version, [], access_rows(more), download.digest)
        found.files = changed_files(old.files, new.files)
        if is_major(found.version, row.version):
            found.reasons.append(f"{found.version} is a major version, which may work differently.")
        if more:
            found.reasons.append(found.access_reason)
        if download.manifest:
            dropped = plugin_items.affected_by(link.item, download)
            found.edited, found.affected = plugin_items.is_edited(store, link), sorted(set().union(*dropped.values()))
            found.reasons += [_dropped(link, dropped)] if dropped else []
        elif download.app:
            app_items.compare(found, link, download)
        else:
            comparison = Comparison(store, catalog, old, new)
            found.edited, found.conflicts = comparison.edited, comparison.merged({})[1]
            found.theirs, found.mine = comparison.their_changes(), comparison.my_changes()
            found.reasons += download.obstacles
        found.reasons += [EDITED] * found.edited
    return found


def update(
    store: Store,
    catalog: Catalog,
    link: installed_items.AnyLink,
    download: Download,
    choices: Mapping[str, Side] | None,
    *,
    unedited: bool = False,
    check: Callable[[], None] = lambda: None,
    actor: str | None,
) -> None:
    """Installs the update. With `unedited`, refuses at the last moment if the user has edited the item.

    `check` is called once a new plugin is in place, and can still refuse the update by raising.
    """

    def current() -> installed_items.AnyLink:
        found = installed_items.fresh(link)
        if not is_newer(download.item.version, installed_items.releases(found)[0].version):
            raise UserError(f"“{found.item.name}” has been updated in the meantime.")
        if unedited and review(store, catalog, found, download).edited:
            raise UserError(f"{EDITED} Choose whether to merge, to keep yours or to take the hub's.")
        return found

    if not download.manifest:
        with all_or_nothing(store) as undo:
            _bring_along(store, catalog, download, undo, actor=actor)
            if download.app:
                return app_items.update(current(), download)
            return workflow_items.update(store, catalog, current(), download, choices, undo)
    folder = store.home.plugins / link.item.path
    with plugin_items.staged(store, link.item, download.package, folder) as new, all_or_nothing(store) as undo:
        found = current()
        if new.declarations is not None:
            lost = plugin_items.affected(found.item, new.manifest.group, {action.name for action in new.declarations})
            if lost.keys() - plugin_items.affected_by(found.item, download).keys():
                raise UserError(_dropped(found, lost))
        plugin_items.take_place(
            store,
            found.item,
            new,
            plugin_items.kept_folder(store, found.item, installed_items.releases(found)[0]),
            undo,
        )
        check()
        installed_items.add_release(found, download.item.version, download.state(), download.package)
        return plugin_items.forget_folders(store, found)


def go_back(store: Store, catalog: Catalog, link: installed_items.AnyLink) -> None:
    """Rolls back the last update. The version that is rolled back is not installed automatically again."""
    with store.reading():
        (current, *earlier), plugin = installed_items.releases(link), link.item
        if not earlier:
            raise UserError(f"“{link.item.name}” has not been updated, so there is nothing to go back to.")
        package = (
            plugin_items.earlier_package(store, plugin, earlier[0])
            if installed_items.kind_of(link) == "plugin"
            else None
        )
    with ExitStack() as stack:
        kept = plugin_items.kept_folder(store, plugin, earlier[0])
        old = package and stack.enter_context(plugin_items.staged(store, plugin, package, kept))
        with all_or_nothing(store) as undo:
            if installed_items.releases(link := installed_items.fresh(link))[0].id != current.id:
                raise UserError(f"“{link.item.name}” has been changed in the meantime.")
            if old:
                plugin_items.take_place(store, link.item, old, plugin_items.kept_folder(store, plugin, current), undo)
            elif installed_items.kind_of(link) == "app":
                app_items.go_back(link)
            else:
                workflow_items.go_back(store, catalog, link, undo)
            current.delete_instance()
            installed_items.settle(link, skipping=link.hub_version)


def _bring_along(store: Store, catalog: Catalog, download: Download, undo: ExitStack, *, actor: str | None) -> None:
    for plugin in download.plugins:
        plugin_items.install(store, plugin, undo, actor=actor)
    for task in download.tasks:
        workflow_items.install(store, catalog, task, undo, actor=actor)


def _dropped(link: installed_items.AnyLink, dropped: dict[str, list[str]]) -> str:
    parts = (f"{link.item.group}.{name}, which is used by “{'”, “'.join(users)}”" for name, users in dropped.items())
    return f"It drops {'; '.join(parts)}."
