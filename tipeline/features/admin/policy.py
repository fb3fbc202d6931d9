"""Brings a home into line with the machine's policy."""

from collections.abc import Callable
from functools import partial

import msgspec

from tipeline.db.database import Store
from tipeline.db.paging import Schema
from tipeline.db.policy import PolicyItem, read_policy
from tipeline.db.settings import accepted, find_setting
from tipeline.db.sources import find_workflow
from tipeline.features.alerts.service import AlertService
from tipeline.features.hubs import installed_items, registry
from tipeline.features.hubs.policy_items import kind_of_entry
from tipeline.features.hubs.service import Hubs
from tipeline.features.hubs.unattended import why_unrunnable
from tipeline.features.plugins.service import Plugins
from tipeline.features.schedules.schemas import ScheduleRequest
from tipeline.features.schedules.service import Schedules
from tipeline.rpc import operation
from tipeline.sdk import DataError
from tipeline.workflow.model import Catalog
from tipeline.workflow.packages import checksum
from tipeline.workflow.problems import UserError

_ALERT = "policy"


class PolicyStatus(Schema):
    path: str | None
    """None where the machine has no policy."""
    locked: list[str]
    settings: list[str]
    problems: list[str]
    installed: list[str] = []
    """The names of the items that `Policy.apply` has just installed."""


class Policy:
    def __init__(
        self, store: Store, catalog: Catalog, alerts: AlertService, plugins: Plugins, schedules: Schedules, hubs: Hubs
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._alerts = alerts
        self._plugins = plugins
        self._schedules = schedules
        self._hubs = hubs

    @operation("view")
    def get(self) -> PolicyStatus:
        policy = read_policy()
        return PolicyStatus(policy.path, [*policy.lock], [*policy.settings], [policy.problem] if policy.problem else [])

    @operation("admin")
    def apply(self) -> PolicyStatus:
        """Installs what the policy lists, without asking for consent. A faulty entry does not stop the others."""
        policy, status = read_policy(), self.get()
        jobs: list[Callable[[], object]] = [
            partial(registry.follow_policy, self._store),
            *(partial(_check_setting, key, value) for key, value in policy.settings.items()),
            *(partial(self._provide, entry, status) for entry in sorted(policy.install, key=kind_of_entry)),
        ]
        for job in jobs:
            try:
                job()
            except UserError as refusal:
                status.problems.append(str(refusal))
        if status.problems:
            self._alerts.raise_(_ALERT, "The policy could not be applied in full", " ".join(status.problems))
        else:
            self._alerts.resolve(_ALERT)
        return status

    def _provide(self, entry: PolicyItem, status: PolicyStatus) -> None:
        kind = kind_of_entry(entry)
        with self._store.reading():
            if not (hub := registry.find_hub(entry.hub)).managed:
                raise UserError(f"The policy installs from “{entry.hub}”, which is not among its own hubs.")
            mine = (link for link in installed_items.all_links() if getattr(link.item, "status", None) != "missing")
            wanted = (hub.id, kind, entry.item)
            link = next(
                (link for link in mine if (link.hub_id, installed_items.kind_of(link), link.identifier) == wanted), None
            )
        if link is None:
            offer = self._hubs.offer(hub.id, kind, entry.item)
            if offer.item.identifier != entry.item:
                raise UserError(f"The policy must name “{entry.item}” by its identifier, {offer.item.identifier}.")
            status.installed.append(self._hubs.install(hub.id, kind, entry.item, offer.digest).item.name)
            return self._provide(entry, status)
        with self._store.reading():
            groups = {
                p.target
                for p in installed_items.state_of(installed_items.releases(link)[0]).permits
                if p.kind == "plugin"
            }
            identifier = link.item.identifier
        for plugin in self._plugins.list():
            if plugin.group in groups and plugin.hub == hub.name and not plugin.enabled:
                self._plugins.enable(plugin.identifier)
        if kind == "task":
            self._schedule(entry, identifier)
            with self._store.reading():
                if reason := why_unrunnable(self._store, self._catalog, task := find_workflow(identifier)):
                    raise UserError(f"“{task.name}” cannot run on this computer. {reason}")
        return None

    def _schedule(self, entry: PolicyItem, identifier: str) -> None:
        """Sets the entry's schedule only when the entry is new or changed, so that a user can pause the schedule."""
        schedules = self._schedules
        mark = checksum(msgspec.json.encode([entry.schedule, entry.inputs]))
        with self._store.writing():
            before = find_workflow(identifier).metadata.get("policySchedule", {})
            if before.get("mark") == mark:
                return
            own = next((row for row in schedules.list(identifier).rows if row.identifier == before.get("id")), None)
            if entry.schedule:
                timing = schedules.read_words(entry.schedule)
                own = schedules.save(ScheduleRequest(identifier, timing, own.identifier if own else None, entry.inputs))
            elif own:
                schedules.remove(own.identifier)
            task = find_workflow(identifier)
            task.metadata = task.metadata | {"policySchedule": {"mark": mark, "id": own.identifier if own else None}}
            task.save()


def _check_setting(key: str, value: object) -> None:
    try:
        accepted(find_setting(key), value)
    except DataError as error:
        raise UserError(f"The policy's setting {key}: {error.message}") from None
