"""Hubs: their catalogs, and installing, updating and publishing their items."""

import builtins
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from peewee import fn

from tipeline.db.database import Store
from tipeline.db.hub_access import access_of, asked_for, permits
from tipeline.db.models.hubs import Hub, HubItem, Plugin, WorkflowAccess
from tipeline.db.paging import PAGE_SIZE, Page, page_of
from tipeline.db.policy import read_policy
from tipeline.db.settings import to_names
from tipeline.db.sources import find_workflow, folded
from tipeline.db.times import now
from tipeline.features.alerts.service import AlertService
from tipeline.features.apps.service import Apps
from tipeline.features.hubs import app_publishing, installed_items, publishing, registry, updates
from tipeline.features.hubs.catalog import TYPES, CatalogItem
from tipeline.features.hubs.download import MAIN, Download, download_item
from tipeline.features.hubs.merge import Side
from tipeline.features.hubs.policy_items import is_required
from tipeline.features.hubs.schemas import (
    CatalogRow,
    HubRow,
    InstalledRow,
    InstallOffer,
    InstallOutcome,
    Permissions,
    Publication,
    Resolution,
    Review,
    UpdateCheck,
    access_rows,
)
from tipeline.features.hubs.update_check import alert_key, check
from tipeline.features.plugins.manifest import MANIFEST
from tipeline.features.plugins.service import Plugins
from tipeline.features.variables.service import Variables
from tipeline.features.workflows.service import Workflows
from tipeline.rpc import operation
from tipeline.sdk import choices_hint
from tipeline.workflow.access import Permit
from tipeline.workflow.model import Catalog
from tipeline.workflow.permission_scan import tidy
from tipeline.workflow.problems import UserError


class Hubs:
    """`hub` is a hub's id or name. `item` is an identifier or a name: in the catalog, or of what is installed."""

    def __init__(
        self,
        store: Store,
        catalog: Catalog,
        alerts: AlertService,
        variables: Variables,
        plugins: Plugins,
        workflows: Workflows,
        apps: Apps,
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._alerts = alerts
        self._variables = variables
        self._plugins = plugins
        self._workflows = workflows
        self._apps = apps

    @operation("view")
    def list(self) -> builtins.list[HubRow]:
        self._catch_up()
        with self._store.reading():
            return [registry.hub_row(hub) for hub in Hub.select().order_by(Hub.id)]

    @operation("admin")
    def add(self, name: str, target: str, token: str | None = None) -> HubRow:
        """Adds a hub at a folder or an address. Fails unless the hub's catalog can be read or its folder is empty."""
        read_policy().require_unlocked("hubs", "adding hubs")
        registry.describe_hub(self._store, hub := Hub(), name, target, token)
        if any(folded(other.name) == folded(name) for other in self.list()):
            raise UserError(f"There is a hub “{hub.name}” already. Choose another name.")
        registry.refresh(self._store, hub)
        with self._store.reading():
            return registry.hub_row(hub)

    @operation("admin")
    def edit(self, hub: int | str, target: str | None = None, token: str | None = None) -> HubRow:
        """Changes a hub's location or token. The old token is dropped, so it is never sent to a new location."""
        read_policy().require_unlocked("hubs", "changing hubs")
        with self._store.reading():
            row = self._own(hub)
        registry.describe_hub(self._store, row, row.name, target or row.target, token)
        row.updated_at = now()
        registry.refresh(self._store, row)
        with self._store.reading():
            return registry.hub_row(row)

    @operation("admin")
    def set_enabled(self, hub: int | str, enabled: bool) -> HubRow:
        if enabled:
            read_policy().require_unlocked("hubs", "other hubs than the office's own")
        with self._store.writing():
            row = self._own(hub)
            row.enabled, row.updated_at = enabled, now()
            row.save()
            return registry.hub_row(row)

    @operation("admin")
    def remove(self, hub: int | str) -> None:
        """Removes the hub. Items installed from the hub stay, with their limits, and get no more updates."""
        with self._store.writing():
            self._own(hub).delete_instance()

    @operation("view")
    def catalog(
        self, hub: int | str | None = None, search: str = "", offset: int = 0, limit: int = PAGE_SIZE
    ) -> Page[CatalogRow]:
        """Lists the last fetched items of one hub, or of all enabled hubs. An item must have each word of `search`."""
        self._catch_up()
        with self._store.reading():
            hubs = {row.id: row for row in (registry.usable_hubs() if hub is None else [registry.find_hub(hub)])}
            query = HubItem.select().where(HubItem.hub.in_([*hubs])).order_by(HubItem.hub.desc(), HubItem.id)
            for word in folded(search).split()[:20]:
                query = query.where(fn.instr(HubItem.words, word) > 0)
            installed = self._versions()
            return page_of(query, lambda r: _row(hubs[r.hub_id], registry.stored_item(r), installed), offset, limit)

    @operation("admin")
    def refresh(self, hub: int | str) -> HubRow:
        """Fetches the catalog and installs nothing. A failure is returned in the row's `problem`."""
        registry.follow_policy(self._store)
        with self._store.reading():
            row = registry.usable_hub(hub)
        with suppress(UserError):
            registry.refresh(self._store, row)
        with self._store.reading():
            return registry.hub_row(registry.find_hub(row.id))

    @operation("admin")
    def check(self, hub: int | str | None = None) -> UpdateCheck:
        """Fetch the catalogs, install the updates that need no review, and hold the others."""
        registry.follow_policy(self._store)
        self._plugins.rescan()
        with self._store.reading():
            hubs = builtins.list(registry.usable_hubs()) if hub is None else [registry.usable_hub(hub)]
        return check(self._store, self._catalog, self._alerts, self._plugins, hubs)

    # Installing

    @operation("admin")
    def offer(self, hub: int | str, kind: str, item: str) -> InstallOffer:
        """Returns what an install would add, and the access that the item would get."""
        download = self._download(hub, kind, item)
        with self._store.reading():
            row = _row(download.hub, download.item, self._versions())
        workflows = download.workflows | {task.item.identifier: task.workflows[MAIN] for task in download.tasks}
        return InstallOffer(
            item=row,
            access=access_rows(download.all_permits),
            sub_workflows=[workflow.name for key, workflow in workflows.items() if key != MAIN],
            files=sorted(name for each in (download, *download.tasks) for name in each.files),
            plugins=[plugin.item.name for plugin in download.plugins],
            needs=self._unset([name for workflow in workflows.values() for name in workflow.details.needs]),
            digest=download.digest,
        )

    @operation("admin")
    def install(self, hub: int | str, kind: str, item: str, digest: str, *, actor: str | None = None) -> InstallOutcome:
        """Installs an item. `digest` comes from the offer that the user has accepted."""
        download = self._download(hub, kind, item)
        download.require_consent(digest)
        return self._outcome(updates.install(self._store, self._catalog, download, actor=actor))

    @operation("view")
    def installed(self) -> builtins.list[InstalledRow]:
        with self._store.reading():
            rows = [installed_items.installed_row(self._store, link) for link in installed_items.all_links()]
        return sorted(rows, key=lambda row: row.name.casefold())

    @operation("admin")
    def uninstall(self, item: str) -> None:
        """Removes an installed item. A workflow goes to the Trash."""
        link = self._link(item)
        if is_required(link.hub.name, installed_items.kind_of(link), link.identifier):
            raise UserError(f"Your administrator has “{link.item.name}” installed on this computer.")
        removals = {
            "task": self._workflows.trash,
            "plugin": self._plugins.remove,
            "app": self._apps.remove,
        }
        removals[installed_items.kind_of(link)](link.item.identifier)
        self._alerts.resolve(alert_key(link))

    # Updating

    @operation("admin")
    def set_auto_update(self, item: str, on: bool) -> InstalledRow:
        with self._store.writing():
            link = installed_items.find_link(item)
            link.auto_update, link.updated_at = on, now()
            link.save()
            return installed_items.installed_row(self._store, link)

    @operation("admin")
    def review(self, item: str) -> Review:
        link = self._link(item, refreshed=True)
        return updates.review(self._store, self._catalog, link, updates.fetch_update(self._store, self._catalog, link))

    @operation("admin")
    def update(
        self,
        item: str,
        digest: str,
        how: Resolution | None = None,
        choices: Mapping[str, Side] | None = None,
        *,
        actor: str | None = None,
    ) -> InstallOutcome:
        """Installs the update whose review has this `digest`.

        `how` is required if the user has edited the item. `choices` settles conflicts by their keys.
        """
        link = self._link(item, refreshed=how != "mine")
        if how == "mine":
            with self._store.writing():
                installed_items.settle(link, skipping=link.hub_version)
        else:
            download = updates.fetch_update(self._store, self._catalog, link)
            download.require_consent(digest)
            if (
                how == "merge"
                and not download.workflows
                and updates.review(self._store, self._catalog, link, download).edited
            ):
                what = "an app" if download.app else "a plugin's code"
                raise UserError(f"Changes to {what} cannot be merged here. Keep yours, or take the hub's.")
            merging = (choices or {}) if how == "merge" else None
            updates.update(self._store, self._catalog, link, download, merging, unedited=how is None, actor=actor)
        self._alerts.resolve(alert_key(link))
        return self._outcome(link)

    @operation("admin")
    def roll_back(self, item: str) -> InstallOutcome:
        """Undoes the last update, without contacting the hub."""
        updates.go_back(self._store, self._catalog, link := self._link(item))
        self._alerts.resolve(alert_key(link))
        return self._outcome(link)

    # What a workflow may do

    @operation("view")
    def permissions(self, task: str) -> Permissions:
        with self._store.reading():
            access = self._access(task)
            lists = (permits(access.accepted), permits(access.allowed), asked_for(self._store, access))
            return Permissions(access.task.identifier, access.task.name, *map(access_rows, lists))

    @operation("admin")
    def set_allowed(self, task: str, allowed: builtins.list[Permit]) -> Permissions:
        """Sets what the workflow may do beyond the access accepted at install, and clears its requests for access."""
        with self._store.writing():
            access = self._access(task)
            access.allowed, access.sealed_asked = msgspec.to_builtins(tidy(allowed)), None
            access.save()
            return self.permissions(task)

    # Publishing

    @operation("admin")
    def next_version(self, hub: int | str, task: str) -> str:
        """Returns the workflow's or app's version if that is newer than the hub's, or else the hub's next minor one."""
        if app := app_publishing.app_meant(self._store, task):
            return app_publishing.next_version(self._store, self._folder(hub), app)
        return publishing.next_version(self._store, self._folder(hub), task)

    @operation("admin")
    def publish(self, hub: int | str, source: str, version: str | None = None) -> Publication:
        """`source` is a workflow, an app, a workflow file or a plugin's folder. `hub` may also be a folder."""
        folder, plugin = self._folder(hub), Path(source).expanduser()
        if app := app_publishing.app_meant(self._store, source):
            item = app_publishing.publish_app(self._store, self._catalog, self._workflows, folder, app, version)
        elif not (plugin / MANIFEST).is_file():
            item = publishing.publish_workflow(self._store, self._catalog, folder, source, version)
        elif version:
            raise UserError(f"A plugin's version is the one in its {MANIFEST}.")
        else:
            item = publishing.publish_plugin(self._store, folder, plugin)
        with self._store.reading():
            added = builtins.list(Hub.select().where(Hub.target == str(folder)))
        for row in added:
            registry.refresh(self._store, row)
        return Publication(str(folder), item.type, item.identifier, item.name, item.version, item.file, item.checksum)

    def _catch_up(self) -> None:
        """Fetches the catalogs of hubs that were never checked. A hub that was not added by hand starts without one."""
        registry.follow_policy(self._store)
        with self._store.reading():
            unread = builtins.list(registry.usable_hubs().where(Hub.last_checked_at.is_null()))
        for hub in unread:
            with suppress(UserError):  # The error is stored as the hub's `problem`.
                registry.refresh(self._store, hub)

    def _own(self, hub: int | str) -> Hub:
        row = registry.find_hub(hub)
        if row.managed:
            raise UserError(f"Your administrator has set up the hub “{row.name}”, so it cannot be changed here.")
        return row

    def _folder(self, hub: int | str) -> Path:
        if isinstance(hub, str) and all(folded(row.name) != folded(hub) for row in self.list()) and not hub.isdigit():
            path = Path(hub).expanduser().absolute()
            if path.is_dir() or Path(hub).name != hub:
                return path
        with self._store.reading():
            row = registry.hub_row(registry.find_hub(hub))
        if not row.can_publish:
            raise UserError(
                f"“{row.name}” is not a folder of yours. Publish to the folder that a web hub is served from."
            )
        return Path(row.target)

    def _versions(self) -> dict[tuple[int, str, str], str]:
        present = (link for link in installed_items.all_links() if getattr(link.item, "status", None) != "missing")
        return {
            (link.hub_id, installed_items.kind_of(link), link.identifier): installed_items.releases(link)[0].version
            for link in present
        }

    def _download(self, hub: int | str, kind: str, item: str) -> Download:
        if (kind := {"workflow": "task"}.get(kind.lower(), kind.lower())) not in TYPES:
            raise UserError(f"There is no type of item “{kind}”. {choices_hint(kind, TYPES)}")
        registry.follow_policy(self._store)
        with self._store.reading():
            row = registry.usable_hub(hub)
        registry.refresh(self._store, row)
        with self._store.reading():
            found = registry.find_item(row, kind, item)
        return download_item(self._store, self._catalog, row, found)

    def _link(self, item: str, *, refreshed: bool = False) -> installed_items.AnyLink:
        with self._store.reading():
            link = installed_items.find_link(item)
            hub = registry.usable_hub(link.hub.id) if refreshed else link.hub
        if refreshed:
            registry.refresh(self._store, hub)
        return self._link(link.item.identifier) if refreshed else link

    def _access(self, task: str) -> WorkflowAccess:
        row = find_workflow(task)
        if not (access := access_of(row.metadata.get("partOf", row.identifier))):
            raise UserError(f"“{row.name}” did not come from a hub, so nothing limits it.")
        return access

    def _unset(self, names: builtins.list[str]) -> builtins.list[str]:
        have = {row.name for row in self._variables.list(limit=1_000_000).rows if row.has_value}
        return [name for name in dict.fromkeys(names) if name not in have]

    def _outcome(self, link: installed_items.AnyLink) -> InstallOutcome:
        with self._store.reading():
            state = installed_items.state_of(installed_items.releases(link := installed_items.fresh(link))[0])
            groups = [permit.target for permit in state.permits if permit.kind == "plugin"]
            off = Plugin.select(Plugin.identifier).where(Plugin.group.in_(groups), ~Plugin.enabled).scalars()
            needs = [name for document in state.documents.values() for name in to_names(document.get("needs") or [])]
            return InstallOutcome(installed_items.installed_row(self._store, link), self._unset(needs), [*off])


def _row(hub: Hub, item: CatalogItem, installed: Mapping[tuple[int, str, str], str]) -> CatalogRow:
    return CatalogRow(
        hub.id, hub.name, item.type, item.identifier, item.name, item.version, item.description, item.author,
        item.group, item.problem or None, installed.get((hub.id, item.type, item.identifier)),
    )  # fmt: skip
