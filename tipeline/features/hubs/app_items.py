"""Installs, updates and rolls back a hub's app. Call these functions inside a transaction.

The app's workflows are items of the same hub, each with its own access list and its own updates.
"""

from collections.abc import Iterator

import msgspec

from tipeline.app_document.document import read_app
from tipeline.app_document.passwords import without_passwords
from tipeline.db.models.apps import App
from tipeline.db.models.hubs import HubRelease
from tipeline.features.apps.repository import save_app
from tipeline.features.hubs import installed_items
from tipeline.features.hubs.download import MAIN, Download
from tipeline.features.hubs.schemas import Changes, Review
from tipeline.workflow.diff import Difference
from tipeline.workflow.source import Document

_REPLACED = "replaced"
"""The key in `State.documents` for the user's copy of the app, as it was just before the next update."""


def install(download: Download, *, actor: str | None) -> installed_items.AnyLink:
    link = installed_items.new_link(download.hub, download.item, _save(App(metadata={}), download), actor=actor)
    installed_items.add_release(link, download.item.version, download.state(), download.package)
    return link


def update(link: installed_items.AnyLink, download: Download) -> None:
    old = installed_items.state_of(release := installed_items.releases(link)[0])
    old.documents[_REPLACED] = link.item.metadata.get("draft") or link.item.source
    HubRelease.update(state=msgspec.json.encode(old)).where(HubRelease.id == release.id).execute()
    _save(link.item, download, link.item.name if link.item.name != old.documents[MAIN]["name"] else "")
    installed_items.add_release(link, download.item.version, download.state(), download.package)


def go_back(link: installed_items.AnyLink) -> None:
    link.item.metadata = link.item.metadata | {"draft": None}
    save_app(link.item, installed_items.state_of(installed_items.releases(link)[1]).documents[_REPLACED])


def compare(review: Review, link: installed_items.AnyLink, download: Download) -> None:
    base = installed_items.state_of(installed_items.releases(link)[0]).documents[MAIN]
    mine = list(_differences(base, link.item.metadata.get("draft") or link.item.source))
    review.edited, review.mine = bool(mine), [Changes(link.item.name, mine)] * bool(mine)
    review.theirs = [Changes(link.item.name, list(_differences(base, download.app or {})))]
    review.reasons += [f"It brings the workflow “{task.item.name}”." for task in download.tasks]


def _save(row: App, download: Download, name: str = "") -> App:
    assert download.app
    found = {key: installed_items.link_to(download.hub, item) for key, item in download.uses.items()}
    tasks = {key: link.item.identifier for key, link in found.items() if link}
    row.metadata = row.metadata | {"links": row.metadata.get("links", {}) | tasks, "draft": None}
    return save_app(row, download.app | ({"name": name} if name else {}))


def _differences(before: Document, after: Document) -> Iterator[Difference]:
    old, new = _parts(before), _parts(after)
    for name in old | new:
        if old.get(name) != new.get(name):
            yield Difference("added" if name not in old else "changed" if name in new else "removed", "details", name)


def _parts(document: Document) -> dict[str, object]:
    """Splits the app into named parts for comparing. The app's name and version are left out."""
    app = read_app(without_passwords(document))
    parts: dict[str, object] = {"Details": (app.description, app.author, app.state), "Workflows": app.workflows}
    for page in app.pages:
        parts[page.id] = (page.name, page.icon)
        parts |= {f"{page.id} › workflow {name}": runnable for name, runnable in page.runnables.items()}
        parts |= {f"{page.id} › {component.id}": component for component in page.components}
    return parts
