"""The hubs of a home, each with its last catalog."""

from contextlib import AbstractContextManager
from typing import Any

import msgspec

from tipeline.db.database import Store
from tipeline.db.hub_access import is_policys_own
from tipeline.db.models.hubs import Hub, HubItem
from tipeline.db.policy import read_policy
from tipeline.db.sources import folded
from tipeline.db.times import now
from tipeline.features.hubs.catalog import CATALOG, MAX_CATALOG_BYTES, NO_ITEMS, CatalogItem, read_items
from tipeline.features.hubs.installed_items import LINKS
from tipeline.features.hubs.schemas import HubRow
from tipeline.features.hubs.sources import STARTER, EmptyFolder, HubSource, is_address, open_source, tidy_target
from tipeline.sdk import choices_hint
from tipeline.workflow.packages import checksum
from tipeline.workflow.problems import UserError

_INSERT = "INSERT INTO hub_item (hub_id, type, identifier, words, data) VALUES (?, ?, ?, ?, ?)"


def find_hub(ref: int | str) -> Hub:
    hubs: list[Hub] = list(Hub.select())
    named = [hub for hub in hubs if folded(hub.name) == folded(str(ref)) and not isinstance(ref, int)]
    if not (found := named or [hub for hub in hubs if str(hub.id) == str(ref)]):
        raise UserError(f"There is no hub “{ref}”. {choices_hint(str(ref), (hub.name for hub in hubs))}")
    return found[0]


def usable_hubs() -> Any:
    return Hub.select().where(is_policys_own() if "hubs" in read_policy().lock else Hub.enabled).order_by(Hub.id)


def usable_hub(ref: int | str) -> Hub:
    hub = find_hub(ref)
    if not hub.managed:
        read_policy().require_unlocked("hubs", "other hubs than the office's own")
    if not hub.enabled:
        raise UserError(f"The hub “{hub.name}” is turned off. Enable it first.")
    return hub


def hub_row(hub: Hub) -> HubRow:
    count = HubItem.select().where(HubItem.hub == hub).count()
    usable = usable_hubs().where(Hub.id == hub.id).exists()
    is_folder = hub.type == "local_folder" and hub.target != STARTER
    return HubRow(
        hub.id, hub.name, hub.type, hub.target, usable, hub.managed, bool(hub.sealed_token), is_folder, count,
        hub.last_checked_at, hub.problem,
    )  # fmt: skip


def describe_hub(store: Store, hub: Hub, name: str, target: str, token: str | None) -> None:
    hub.name, hub.target = name.strip(), tidy_target(target)
    hub.type = "remote" if is_address(hub.target) else "local_folder"
    token = (token or "").strip()
    if not hub.name:
        raise UserError("A hub needs a name.")
    if not (token.isascii() and token.isprintable()):
        raise UserError("The token has signs in it that a token cannot have. Copy it again.")
    hub.sealed_token = store.vault.seal(token) if token else None


def follow_policy(store: Store) -> None:
    """Adds the policy's hubs to this home. A hub that the policy no longer names becomes the user's own."""
    policy = read_policy()
    wanted = {folded(entry.name): entry for entry in policy.hubs}
    with store.reading():
        managed = Hub.select().where(Hub.managed)
        have = {folded(hub.name): (hub.target, _token(store, hub), hub.policy_path) for hub in managed}
    due = {name: (tidy_target(entry.target), entry.token or None, policy.path) for name, entry in wanted.items()}
    if policy.problem or have == due:
        return
    with store.writing():
        its_own = set(Hub.select().where(is_policys_own()))
        Hub.update(managed=False).execute()
        known = {folded(hub.name): hub for hub in Hub.select()}
        for name, entry in wanted.items():
            hub = known.get(name) or Hub()
            if hub.id and hub not in its_own and hub.target != tidy_target(entry.target):
                # Rename the user's hub of that name, so that its items are not taken for items of the policy's hub.
                Hub.update(name=f"{hub.name} (yours, {hub.id})").where(Hub.id == hub.id).execute()
                hub = Hub()
            describe_hub(store, hub, entry.name, entry.target, entry.token)
            hub.managed, hub.enabled, hub.policy_path = True, True, policy.path
            hub.save()


def source_of(store: Store, hub: Hub) -> AbstractContextManager[HubSource]:
    return open_source(hub.target, _token(store, hub))


def refresh(store: Store, hub: Hub) -> None:
    """Fetches the catalog, and updates the installed items' status. A new or edited hub is saved only on success."""
    try:
        data = _catalog(store, hub)
        items = None if checksum(data) == hub.catalog_digest else read_items(data, f"“{hub.name}”")
    except UserError as refusal:
        if hub.id and not hub.is_dirty():
            with store.writing():
                Hub.update(problem=str(refusal), last_checked_at=now()).where(Hub.id == hub.id).execute()
                for model in LINKS.values():
                    model.update(hub_status="error", problem=str(refusal)).where(model.hub == hub).execute()
        raise
    with store.writing():
        hub.problem, hub.last_checked_at, hub.catalog_digest = None, now(), checksum(data)
        if not hub.save():
            raise UserError(f"The hub “{hub.name}” has been removed.")
        if items is not None:
            HubItem.delete().where(HubItem.hub == hub).execute()
            store.database.cursor().executemany(_INSERT, (_columns(hub, item) for item in items))
        _tell_links(hub)


def stored_item(row: HubItem) -> CatalogItem:
    return msgspec.json.decode(row.data, type=CatalogItem)


def items_of(hub: Hub, kind: str) -> Any:
    return HubItem.select().where(HubItem.hub == hub, HubItem.type == kind)


def listed_item(hub: Hub, kind: str, identifier: str) -> CatalogItem | None:
    row = items_of(hub, kind).where(HubItem.identifier == identifier).first()
    return stored_item(row) if row else None


def find_item(hub: Hub, kind: str, ref: str) -> CatalogItem:
    """Finds an item of the hub by its identifier or name."""
    if item := listed_item(hub, kind, ref):
        return item
    items = [stored_item(row) for row in items_of(hub, kind)]
    named = [item for item in items if folded(ref) in (folded(item.name), folded(item.identifier))]
    if len(named) != 1:
        noun = "workflow" if kind == "task" else kind
        hint = choices_hint(ref, (item.identifier for item in named or items))
        raise UserError(f"The hub “{hub.name}” has {'more than one' if named else 'no'} {noun} “{ref}”. {hint}")
    return named[0]


def _catalog(store: Store, hub: Hub) -> bytes:
    try:
        with source_of(store, hub) as source:
            return source.read(CATALOG, MAX_CATALOG_BYTES)
    except EmptyFolder:
        if hub.catalog_digest not in (None, checksum(NO_ITEMS)):
            raise  # The hub had items before, so the empty folder is a share that is not mounted.
        return NO_ITEMS


def _token(store: Store, hub: Hub) -> str | None:
    return str(store.vault.unseal(bytes(hub.sealed_token))) if hub.sealed_token else None


def _columns(hub: Hub, item: CatalogItem) -> tuple[object, ...]:
    words = folded(" ".join([item.name, item.identifier, item.description, item.author, item.group]))
    return hub.id, item.type, item.identifier, words, msgspec.json.encode(item).decode()


def _tell_links(hub: Hub) -> None:
    for kind, model in LINKS.items():
        for link in list(model.select().where(model.hub == hub)):
            item = listed_item(hub, kind, link.identifier)
            link.hub_status = "missing" if item is None else "error" if item.problem else "ok"
            link.problem, link.last_synced_at = (item and item.problem) or None, now()
            if link.hub_status != "ok" or (item and item.version != link.hub_version):
                link.held = []
            if item and not item.problem:
                link.hub_version = item.version
            link.save()
