"""The hourly check for updates. An error is recorded on its hub or item, and the check goes on with the others."""

from tipeline.db.database import Store
from tipeline.db.models.hubs import Hub
from tipeline.features.alerts.service import AlertService
from tipeline.features.hubs import installed_items, registry, unattended
from tipeline.features.hubs.schemas import UpdateCheck
from tipeline.features.plugins.service import Plugins
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import UserError


def check(store: Store, catalog: Catalog, alerts: AlertService, plugins: Plugins, hubs: list[Hub]) -> UpdateCheck:
    checked = UpdateCheck([], [], [])
    for hub in hubs:
        try:
            registry.refresh(store, hub)
        except UserError:
            pass  # The error is stored as the `problem` of the hub and of its installed items.
        else:
            _update_items(store, catalog, alerts, plugins, hub, checked)
        with store.reading():
            checked.hubs += [registry.hub_row(found) for found in Hub.select().where(Hub.id == hub.id)]
    return checked


def alert_key(link: installed_items.AnyLink) -> str:
    return f"hub update {installed_items.kind_of(link)} {link.item_id}"


def held_updates(alerts: AlertService) -> dict[int, str]:
    """The item that each alert of a held update is about, by the alert's id."""
    held = (link for link in installed_items.all_links() if link.held)
    return {alert: link.item.identifier for link in held if (alert := alerts.id_of(alert_key(link)))}


def _update_items(
    store: Store, catalog: Catalog, alerts: AlertService, plugins: Plugins, hub: Hub, checked: UpdateCheck
) -> None:
    with store.reading():
        rows = [
            (link, installed_items.installed_row(store, link))
            for link in installed_items.all_links()
            if link.hub.id == hub.id
        ]
    for link, row in rows:
        if row.update and row.auto_update and row.status == "ok":
            unattended.advance(store, catalog, plugins, link)
        with store.reading():
            after = installed_items.installed_row(store, installed_items.fresh(link))
        if row.update:
            (checked.waiting if after.update else checked.updated).append(after)
        if after.held and after.held != row.held:
            title = f"An update of “{row.name}” waits for you"
            alerts.raise_(alert_key(link), title, " ".join(after.held), "info")
        elif row.held and not after.held:
            alerts.resolve(alert_key(link))
