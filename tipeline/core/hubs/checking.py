"""The hourly check. What goes wrong with one hub or item is noted on it, and the others go on."""

from typing import TYPE_CHECKING

from tipeline.core.hubs import links, registry, unattended
from tipeline.core.hubs.shapes import Checked
from tipeline.store.hubs import Hub
from tipeline.workflow.problems import Refusal

if TYPE_CHECKING:
    from tipeline.core.core import Core


def check(core: "Core", hubs: list[Hub]) -> Checked:
    checked = Checked([], [], [])
    for hub in hubs:
        try:
            registry.refresh(core.store, hub)
        except Refusal:
            pass  # The hub and its links keep it as their problem.
        else:
            _update_items(core, hub, checked)
        with core.store.reading():
            checked.hubs += [registry.hub_row(found) for found in Hub.select().where(Hub.id == hub.id)]
    return checked


def alert_key(link: links.AnyLink) -> str:
    return f"hub update {links.kind_of(link)} {link.item_id}"


def held_updates(core: "Core") -> dict[int, str]:
    """The item that each alert of a held update is about, by the alert's id."""
    held = (link for link in links.all_links() if link.held)
    return {alert: link.item.identifier for link in held if (alert := core.alerts.id_of(alert_key(link)))}


def _update_items(core: "Core", hub: Hub, checked: Checked) -> None:
    with core.store.reading():
        rows = [(link, links.installed_row(core.store, link)) for link in links.all_links() if link.hub.id == hub.id]
    for link, row in rows:
        if row.update and row.auto_update and row.status == "ok":
            unattended.advance(core, link)
        with core.store.reading():
            after = links.installed_row(core.store, links.fresh(link))
        if row.update:
            (checked.waiting if after.update else checked.updated).append(after)
        if after.held and after.held != row.held:
            title = f"An update of “{row.name}” waits for you"
            core.alerts.raise_(alert_key(link), title, " ".join(after.held), "info")
        elif row.held and not after.held:
            core.alerts.resolve(alert_key(link))
