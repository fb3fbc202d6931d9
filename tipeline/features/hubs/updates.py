"""One installed item's life: the install, reviewing an update, carrying it out, and going back."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from tipeline.db.models.hubs import WorkflowAccess, permits
from tipeline.features.hubs import apps, installed_items, plugins, workflows
from tipeline.features.hubs.comparison import Comparison
from tipeline.features.hubs.download import Download, download_item
from tipeline.features.hubs.files import changed_files
from tipeline.features.hubs.merge import Side
from tipeline.features.hubs.registry import listed_item
from tipeline.features.hubs.schemas import MORE_ACCESS, Review, access_rows
from tipeline.workflow.permission_scan import wider
from tipeline.workflow.problems import UserError
from tipeline.workflow.versions import is_major, is_newer

if TYPE_CHECKING:
    from tipeline.services import Services

EDITED = "You have changed your copy."


@contextmanager
def all_or_nothing(services: "Services") -> Iterator[ExitStack]:
    """A transaction, with the ways to take back what is done to the disk in it."""
    with ExitStack() as undo:
        with services.store.writing():
            yield undo
        undo.pop_all()


def install(services: "Services", download: Download) -> installed_items.AnyLink:
    with all_or_nothing(services) as undo:
        link = installed_items.link_to(download.hub, download.item)
        if link and getattr(link.item, "status", None) != "missing":
            raise UserError(f"“{link.item.name}” is installed already.")
        _bring_along(services, download, undo)
        if download.app:
            return apps.install(download)
        return (plugins.install if download.manifest else workflows.install)(services, download, undo)


def fetch_update(services: "Services", link: installed_items.AnyLink) -> Download:
    with services.store.reading():
        hub, version = link.hub, installed_items.releases(link)[0].version
        item = listed_item(hub, installed_items.kind_of(link), link.identifier)
        if item is None:
            raise UserError(f"“{link.item.name}” is no longer in the hub “{hub.name}”. Your copy goes on working.")
        if not item.problem and not is_newer(item.version, version):
            raise UserError(f"“{link.item.name}” is at {version}, and the hub has nothing newer ({item.version}).")
    return download_item(services, hub, item)


def review(services: "Services", link: installed_items.AnyLink, download: Download) -> Review:
    with services.store.reading():
        row = installed_items.installed_row(services.store, link := installed_items.fresh(link))
        old, new = installed_items.state_of(installed_items.releases(link)[0]), download.state()
        access = None if download.manifest or download.app else WorkflowAccess.get(WorkflowAccess.task == link.item_id)
        more = wider(download.all_permits, old.permits + (permits(access.allowed) if access else []))
        found = Review(row, download.item.version, [], access_rows(more), download.digest)
        found.files = changed_files(old.files, new.files)
        if is_major(found.version, row.version):
            found.reasons.append(f"{found.version} is a major version, which may work differently.")
        if more:
            found.reasons.append(f"{MORE_ACCESS}: to {'; to '.join(permit.words for permit in more)}.")
        if download.manifest:
            dropped = plugins.affected_by(link.item, download)
            found.edited, found.affected = plugins.is_edited(services, link), sorted(set().union(*dropped.values()))
            found.reasons += [_dropped(link, dropped)] if dropped else []
        elif download.app:
            apps.compare(found, link, download)
        else:
            comparison = Comparison(services, old, new)
            found.edited, found.conflicts = comparison.edited, comparison.merged({})[1]
            found.theirs, found.mine = comparison.their_changes(), comparison.my_changes()
            found.reasons += download.obstacles
        found.reasons += [EDITED] * found.edited
    return found


def update(
    services: "Services", link: installed_items.AnyLink, download: Download, choices: Mapping[str, Side] | None, *,
    unedited: bool = False, check: Callable[[], None] = lambda: None,
) -> None:  # fmt: skip
    """`unedited` makes sure, at the last moment, that there is no work of the user's to replace.

    `check` sees a new plugin in its place, and can still refuse it.
    """

    def current() -> installed_items.AnyLink:
        found = installed_items.fresh(link)
        if not is_newer(download.item.version, installed_items.releases(found)[0].version):
            raise UserError(f"“{found.item.name}” has been updated in the meantime.")
        if unedited and review(services, found, download).edited:
            raise UserError(f"{EDITED} Choose whether to merge, to keep yours or to take the hub's.")
        return found

    if not download.manifest:
        with all_or_nothing(services) as undo:
            _bring_along(services, download, undo)
            if download.app:
                return apps.update(current(), download)
            return workflows.update(services, current(), download, choices, undo)
    folder = services.home.plugins / link.item.path
    with plugins.staged(services, link.item, download.package, folder) as new, all_or_nothing(services) as undo:
        found = current()
        if new.declarations is not None:
            lost = plugins.affected(found.item, new.manifest.group, {action.name for action in new.declarations})
            if lost.keys() - plugins.affected_by(found.item, download).keys():
                raise UserError(_dropped(found, lost))
        plugins.take_place(
            services,
            found.item,
            new,
            plugins.kept_folder(services, found.item, installed_items.releases(found)[0]),
            undo,
        )
        check()
        installed_items.add_release(found, download.item.version, download.state(), download.package)
        return plugins.forget_folders(services, found)


def go_back(services: "Services", link: installed_items.AnyLink) -> None:
    """The version that is left is not installed again on its own."""
    with services.store.reading():
        (current, *earlier), plugin = installed_items.releases(link), link.item
        if not earlier:
            raise UserError(f"“{link.item.name}” has not been updated, so there is nothing to go back to.")
        package = (
            plugins.earlier_package(services, plugin, earlier[0]) if installed_items.kind_of(link) == "plugin" else None
        )
    with ExitStack() as stack:
        kept = plugins.kept_folder(services, plugin, earlier[0])
        old = package and stack.enter_context(plugins.staged(services, plugin, package, kept))
        with all_or_nothing(services) as undo:
            if installed_items.releases(link := installed_items.fresh(link))[0].id != current.id:
                raise UserError(f"“{link.item.name}” has been changed in the meantime.")
            if old:
                plugins.take_place(services, link.item, old, plugins.kept_folder(services, plugin, current), undo)
            elif installed_items.kind_of(link) == "app":
                apps.go_back(link)
            else:
                workflows.go_back(services, link, undo)
            current.delete_instance()
            installed_items.settle(link, skipping=link.hub_version)


def _bring_along(services: "Services", download: Download, undo: ExitStack) -> None:
    for plugin in download.plugins:
        plugins.install(services, plugin, undo)
    for task in download.tasks:
        workflows.install(services, task, undo)


def _dropped(link: installed_items.AnyLink, dropped: dict[str, list[str]]) -> str:
    parts = (f"{link.item.group}.{name}, which is used by “{'”, “'.join(users)}”" for name, users in dropped.items())
    return f"It drops {'; '.join(parts)}."
