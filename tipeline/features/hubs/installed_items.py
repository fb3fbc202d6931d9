"""The items installed from hubs, and their releases to roll back to. Call these functions inside a transaction."""

from typing import Any, TypeAlias

import msgspec

from tipeline.db.database import Store
from tipeline.db.hub_access import asked_for
from tipeline.db.models.hubs import AppHubLink, Hub, HubRelease, PluginHubLink, WorkflowAccess, WorkflowHubLink
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.sources import folded
from tipeline.db.times import now
from tipeline.features.actors import user_name
from tipeline.features.hubs.catalog import CatalogItem
from tipeline.features.hubs.schemas import InstalledRow, access_rows
from tipeline.sdk import choices_hint
from tipeline.workflow.access import Permit
from tipeline.workflow.packages import Package
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Document
from tipeline.workflow.versions import is_newer

AnyLink: TypeAlias = WorkflowHubLink | PluginHubLink | AppHubLink

LINKS: dict[str, Any] = {"plugin": PluginHubLink, "task": WorkflowHubLink, "app": AppHubLink}
"""Plugins come first, since a workflow's update may need its plugin's update."""

KEPT_RELEASES = 10


class State(msgspec.Struct):
    """The parsed contents of a release. Workflows and files are keyed by their paths in the package."""

    permits: list[Permit]
    files: dict[str, str]
    """The checksum of each file."""
    documents: dict[str, Document] = {}
    members: dict[str, str] = {}
    """The identifier of each workflow in this home."""
    revisions: dict[str, int] = {}
    """For each workflow's identifier, the number of the saved version that the next release replaced."""
    set_aside: dict[str, str] = {}
    """For each file of the user's that the next release replaced, the name under which it was kept."""


def kind_of(link: AnyLink) -> str:
    return next(kind for kind, model in LINKS.items() if isinstance(link, model))


def all_links() -> list[AnyLink]:
    """Returns the links of all installed items, except workflows in the Trash."""
    tasks = WorkflowHubLink.select().join(WorkflowRecord).where(WorkflowRecord.trashed_at.is_null())
    return [*PluginHubLink.select(), *tasks, *AppHubLink.select()]


def link_to(hub: Hub, item: CatalogItem) -> AnyLink | None:
    model = LINKS.get(item.type)
    link: AnyLink | None = model and model.get_or_none(model.hub == hub, model.identifier == item.identifier)
    return link if link and not getattr(link.item, "trashed_at", None) else None


def find_link(ref: str, kind: str | None = None) -> AnyLink:
    """Finds an installed item by its identifier or name in this home, or by its identifier in the catalog."""
    links = [link for link in all_links() if kind in (None, kind_of(link))]
    found = [link for link in links if link.item.identifier == ref] or [
        link for link in links if folded(ref) in (folded(link.item.name), folded(link.identifier))
    ]
    if not found:
        hint = choices_hint(ref, (link.item.name for link in links))
        raise UserError(f"Nothing called “{ref}” is installed from a hub. {hint}")
    if len(found) > 1:
        identifiers = ", ".join(link.item.identifier for link in found)
        raise UserError(f"{len(found)} installed items are called “{ref}”. Give the identifier of one: {identifiers}.")
    return found[0]


def fresh(link: AnyLink) -> AnyLink:
    return find_link(link.item.identifier, kind_of(link))


def releases(link: AnyLink) -> list[HubRelease]:
    """Returns the item's releases newest first, without their content."""
    query = HubRelease.select(HubRelease.id, HubRelease.version).order_by(HubRelease.id.desc())
    return list(query.where(getattr(HubRelease, kind_of(link)) == link.item_id))


def state_of(release: HubRelease) -> State:
    return msgspec.json.decode(bytes(_column(release, HubRelease.state)), type=State)


def package_of(release: HubRelease) -> Package:
    return msgspec.msgpack.decode(bytes(_column(release, HubRelease.package)), type=Package)


def new_link(hub: Hub, item: CatalogItem, installed: Any, *, actor: str | None) -> AnyLink:
    model = LINKS[item.type]
    model.delete().where(
        (model.item == installed) | ((model.hub == hub) & (model.identifier == item.identifier))
    ).execute()
    columns = {"hub_version": item.version, "hub_user": user_name(actor), "last_synced_at": now()}
    link: AnyLink = model.create(item=installed, hub=hub, identifier=item.identifier, **columns)
    return link


def add_release(link: AnyLink, version: str, state: State, package: Package) -> None:
    content = {"state": msgspec.json.encode(state), "package": msgspec.msgpack.encode(package)}
    HubRelease.create(version=version, **content, **{kind_of(link): link.item_id})
    HubRelease.delete().where(HubRelease.id.in_([old.id for old in releases(link)[KEPT_RELEASES:]])).execute()
    settle(link, skipping=None)


def settle(link: AnyLink, skipping: str | None) -> None:
    link.held, link.skipped_version, link.updated_at = [], skipping, now()
    link.save()


def installed_row(store: Store, link: AnyLink) -> InstalledRow:
    current, *earlier = releases(link)
    access = WorkflowAccess.get_or_none(WorkflowAccess.task == link.item_id) if kind_of(link) == "task" else None
    offered = link.hub_status != "missing" and link.hub_version != link.skipped_version
    return InstalledRow(
        type=kind_of(link),
        identifier=link.item.identifier,
        name=link.item.name,
        version=current.version,
        hub=link.hub_id,
        hub_name=link.hub.name,
        item=link.identifier,
        hub_version=link.hub_version,
        status=link.hub_status,
        problem=link.problem,
        auto_update=link.auto_update,
        update=link.hub_version if offered and is_newer(link.hub_version, current.version) else None,
        held=link.held,
        earlier_version=earlier[0].version if earlier else None,
        asked=access_rows(asked_for(store, access)) if access else [],
    )


def _column(release: HubRelease, column: Any) -> Any:
    return HubRelease.select(column).where(HubRelease.id == release.id).scalar()
