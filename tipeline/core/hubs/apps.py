"""A hub's app: installing and updating it, and taking it back. Call these inside a transaction.

Its workflows are items of the same hub, each with its own access list and its own updates.
"""

from collections.abc import Iterator

import msgspec

from tipeline.apps.document import read_app
from tipeline.apps.passwords import without_passwords
from tipeline.core.apps.records import save_app
from tipeline.core.hubs import links
from tipeline.core.hubs.delivery import MAIN, Delivery
from tipeline.core.hubs.shapes import Changes, Review
from tipeline.store.apps import App
from tipeline.store.hubs import HubRelease
from tipeline.workflow.diff import Difference
from tipeline.workflow.source import Document

_REPLACED = "replaced"
"""The key under which a release keeps the user's copy as the next one found it."""


def install(delivery: Delivery) -> links.AnyLink:
    link = links.new_link(delivery.hub, delivery.item, _save(App(metadata={}), delivery))
    links.add_release(link, delivery.item.version, delivery.state(), delivery.package)
    return link


def update(link: links.AnyLink, delivery: Delivery) -> None:
    old = links.state_of(release := links.releases(link)[0])
    old.documents[_REPLACED] = link.item.metadata.get("draft") or link.item.source
    HubRelease.update(state=msgspec.json.encode(old)).where(HubRelease.id == release.id).execute()
    _save(link.item, delivery, link.item.name if link.item.name != old.documents[MAIN]["name"] else "")
    links.add_release(link, delivery.item.version, delivery.state(), delivery.package)


def go_back(link: links.AnyLink) -> None:
    link.item.metadata = link.item.metadata | {"draft": None}
    save_app(link.item, links.state_of(links.releases(link)[1]).documents[_REPLACED])


def compare(review: Review, link: links.AnyLink, delivery: Delivery) -> None:
    base = links.state_of(links.releases(link)[0]).documents[MAIN]
    mine = list(_differences(base, link.item.metadata.get("draft") or link.item.source))
    review.edited, review.mine = bool(mine), [Changes(link.item.name, mine)] * bool(mine)
    review.theirs = [Changes(link.item.name, list(_differences(base, delivery.app or {})))]
    review.reasons += [f"It brings the workflow “{task.item.name}”." for task in delivery.tasks]


def _save(row: App, delivery: Delivery, name: str = "") -> App:
    assert delivery.app
    found = {key: links.link_to(delivery.hub, item) for key, item in delivery.uses.items()}
    tasks = {key: link.item.identifier for key, link in found.items() if link}
    row.metadata = row.metadata | {"links": row.metadata.get("links", {}) | tasks, "draft": None}
    return save_app(row, delivery.app | ({"name": name} if name else {}))


def _differences(before: Document, after: Document) -> Iterator[Difference]:
    old, new = _parts(before), _parts(after)
    for name in old | new:
        if old.get(name) != new.get(name):
            yield Difference("added" if name not in old else "changed" if name in new else "removed", "details", name)


def _parts(document: Document) -> dict[str, object]:
    """All but its name and version."""
    app = read_app(without_passwords(document))
    parts: dict[str, object] = {"Details": (app.description, app.author, app.state), "Workflows": app.workflows}
    for page in app.pages:
        parts[page.id] = (page.name, page.icon)
        parts |= {f"{page.id} › workflow {name}": runnable for name, runnable in page.runnables.items()}
        parts |= {f"{page.id} › {component.id}": component for component in page.components}
    return parts
