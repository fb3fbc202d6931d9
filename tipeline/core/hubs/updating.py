"""One installed item's life: the install, reviewing an update, carrying it out, and going back."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from tipeline.core.hubs import apps, links, plugins, workflows
from tipeline.core.hubs.comparing import Comparison
from tipeline.core.hubs.delivery import Delivery, deliver
from tipeline.core.hubs.files import changed_files
from tipeline.core.hubs.registry import listed_item
from tipeline.core.hubs.shapes import MORE_ACCESS, Review, access_rows
from tipeline.hubs.merging import Side
from tipeline.hubs.surveying import wider
from tipeline.hubs.versions import is_major, is_newer
from tipeline.store.hubs import TaskAccess, permits
from tipeline.workflow.problems import Refusal

if TYPE_CHECKING:
    from tipeline.core.core import Core

EDITED = "You have changed your copy."


@contextmanager
def all_or_nothing(core: "Core") -> Iterator[ExitStack]:
    """A transaction, with the ways to take back what is done to the disk in it."""
    with ExitStack() as undo:
        with core.store.writing():
            yield undo
        undo.pop_all()


def install(core: "Core", delivery: Delivery) -> links.AnyLink:
    with all_or_nothing(core) as undo:
        link = links.link_to(delivery.hub, delivery.item)
        if link and getattr(link.item, "status", None) != "missing":
            raise Refusal(f"“{link.item.name}” is installed already.")
        _bring_along(core, delivery, undo)
        if delivery.app:
            return apps.install(delivery)
        return (plugins.install if delivery.manifest else workflows.install)(core, delivery, undo)


def fetch_update(core: "Core", link: links.AnyLink) -> Delivery:
    with core.store.reading():
        hub, version = link.hub, links.releases(link)[0].version
        item = listed_item(hub, links.kind_of(link), link.identifier)
        if item is None:
            raise Refusal(f"“{link.item.name}” is no longer in the hub “{hub.name}”. Your copy goes on working.")
        if not item.problem and not is_newer(item.version, version):
            raise Refusal(f"“{link.item.name}” is at {version}, and the hub has nothing newer ({item.version}).")
    return deliver(core, hub, item)


def review(core: "Core", link: links.AnyLink, delivery: Delivery) -> Review:
    with core.store.reading():
        row = links.installed_row(core.store, link := links.fresh(link))
        old, new = links.state_of(links.releases(link)[0]), delivery.state()
        access = None if delivery.manifest or delivery.app else TaskAccess.get(TaskAccess.task == link.item_id)
        more = wider(delivery.all_permits, old.permits + (permits(access.allowed) if access else []))
        found = Review(row, delivery.item.version, [], access_rows(more), delivery.digest)
        found.files = changed_files(old.files, new.files)
        if is_major(found.version, row.version):
            found.reasons.append(f"{found.version} is a major version, which may work differently.")
        if more:
            found.reasons.append(f"{MORE_ACCESS}: to {'; to '.join(permit.words for permit in more)}.")
        if delivery.manifest:
            dropped = plugins.affected_by(link.item, delivery)
            found.edited, found.affected = plugins.is_edited(core, link), sorted(set().union(*dropped.values()))
            found.reasons += [_dropped(link, dropped)] if dropped else []
        elif delivery.app:
            apps.compare(found, link, delivery)
        else:
            comparison = Comparison(core, old, new)
            found.edited, found.conflicts = comparison.edited, comparison.merged({})[1]
            found.theirs, found.mine = comparison.their_changes(), comparison.my_changes()
            found.reasons += delivery.obstacles
        found.reasons += [EDITED] * found.edited
    return found


def update(
    core: "Core", link: links.AnyLink, delivery: Delivery, choices: Mapping[str, Side] | None, *,
    unedited: bool = False, check: Callable[[], None] = lambda: None,
) -> None:  # fmt: skip
    """`unedited` makes sure, at the last moment, that there is no work of the user's to replace.

    `check` sees a new plugin in its place, and can still refuse it.
    """

    def current() -> links.AnyLink:
        found = links.fresh(link)
        if not is_newer(delivery.item.version, links.releases(found)[0].version):
            raise Refusal(f"“{found.item.name}” has been updated in the meantime.")
        if unedited and review(core, found, delivery).edited:
            raise Refusal(f"{EDITED} Choose whether to merge, to keep yours or to take the hub's.")
        return found

    if not delivery.manifest:
        with all_or_nothing(core) as undo:
            _bring_along(core, delivery, undo)
            if delivery.app:
                return apps.update(current(), delivery)
            return workflows.update(core, current(), delivery, choices, undo)
    folder = core.home.plugins / link.item.path
    with plugins.staged(core, link.item, delivery.package, folder) as new, all_or_nothing(core) as undo:
        found = current()
        if new.declarations is not None:
            lost = plugins.affected(found.item, new.manifest.group, {action.name for action in new.declarations})
            if lost.keys() - plugins.affected_by(found.item, delivery).keys():
                raise Refusal(_dropped(found, lost))
        plugins.take_place(core, found.item, new, plugins.kept_folder(core, found.item, links.releases(found)[0]), undo)
        check()
        links.add_release(found, delivery.item.version, delivery.state(), delivery.package)
        return plugins.forget_folders(core, found)


def go_back(core: "Core", link: links.AnyLink) -> None:
    """The version that is left is not installed again on its own."""
    with core.store.reading():
        (current, *earlier), plugin = links.releases(link), link.item
        if not earlier:
            raise Refusal(f"“{link.item.name}” has not been updated, so there is nothing to go back to.")
        package = plugins.earlier_package(core, plugin, earlier[0]) if links.kind_of(link) == "plugin" else None
    with ExitStack() as stack:
        kept = plugins.kept_folder(core, plugin, earlier[0])
        old = package and stack.enter_context(plugins.staged(core, plugin, package, kept))
        with all_or_nothing(core) as undo:
            if links.releases(link := links.fresh(link))[0].id != current.id:
                raise Refusal(f"“{link.item.name}” has been changed in the meantime.")
            if old:
                plugins.take_place(core, link.item, old, plugins.kept_folder(core, plugin, current), undo)
            elif links.kind_of(link) == "app":
                apps.go_back(link)
            else:
                workflows.go_back(core, link, undo)
            current.delete_instance()
            links.settle(link, skipping=link.hub_version)


def _bring_along(core: "Core", delivery: Delivery, undo: ExitStack) -> None:
    for plugin in delivery.plugins:
        plugins.install(core, plugin, undo)
    for task in delivery.tasks:
        workflows.install(core, task, undo)


def _dropped(link: links.AnyLink, dropped: dict[str, list[str]]) -> str:
    parts = (f"{link.item.group}.{name}, which is used by “{'”, “'.join(users)}”" for name, users in dropped.items())
    return f"It drops {'; '.join(parts)}."
