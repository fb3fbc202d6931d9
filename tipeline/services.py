"""One open home, with its operations grouped by noun."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from tipeline.db.database import Store
from tipeline.db.home import Home
from tipeline.db.models.runs import RunRecord
from tipeline.features.plugins.catalog import WithPlugins
from tipeline.workflow.model import Catalog

if TYPE_CHECKING:
    from tipeline.db.change_feed import ChangeFeed
    from tipeline.features.admin.doctor import Doctor
    from tipeline.features.admin.policy import Policy
    from tipeline.features.admin.system_service import SystemService
    from tipeline.features.alerts.service import AlertList
    from tipeline.features.apps.service import Apps
    from tipeline.features.assistant.mcp_access import McpAccess
    from tipeline.features.assistant.service import Assistant
    from tipeline.features.background.service import Background
    from tipeline.features.backups.service import Backups
    from tipeline.features.home.overview import Overview
    from tipeline.features.home.search import Search
    from tipeline.features.hubs.service import Hubs
    from tipeline.features.insights.service import Insights
    from tipeline.features.machines.assignments import Assignments
    from tipeline.features.machines.connections import Connections
    from tipeline.features.machines.service import Machines
    from tipeline.features.machines.tokens import Tokens
    from tipeline.features.plugins.service import Plugins
    from tipeline.features.runs.approvals import Approvals
    from tipeline.features.runs.cache import Cache
    from tipeline.features.runs.debugger import Debugger
    from tipeline.features.runs.details import RunDetails
    from tipeline.features.runs.done_items import DoneItems
    from tipeline.features.runs.previews import Previews
    from tipeline.features.runs.process_pool import ProcessPool
    from tipeline.features.runs.retention import Retention
    from tipeline.features.runs.service import Runs
    from tipeline.features.schedules.service import Schedules
    from tipeline.features.schedules.webhooks import Webhooks
    from tipeline.features.settings.service import Settings
    from tipeline.features.variables.accounts import MailAccounts
    from tipeline.features.variables.service import Variables
    from tipeline.features.workflows.actions import Actions
    from tipeline.features.workflows.gallery import Gallery
    from tipeline.features.workflows.picker import Picker
    from tipeline.features.workflows.projects import Projects
    from tipeline.features.workflows.service import Workflows


class Services:
    """Each part below is the class of that name in the module `tipeline.core.<part>`. It is imported and made when
    first used, so that a command pays only for what it calls.
    """

    accounts: "MailAccounts"
    actions: "Actions"
    alerts: "AlertList"
    approvals: "Approvals"
    apps: "Apps"
    assignments: "Assignments"
    assistant: "Assistant"
    background: "Background"
    backups: "Backups"
    cache: "Cache"
    connections: "Connections"
    debugger: "Debugger"
    doctor: "Doctor"
    done_items: "DoneItems"
    gallery: "Gallery"
    hubs: "Hubs"
    insights: "Insights"
    machines: "Machines"
    mcp_access: "McpAccess"
    change_feed: "ChangeFeed"
    overview: "Overview"
    picker: "Picker"
    runs: "Runs"
    plugins: "Plugins"
    policy: "Policy"
    previews: "Previews"
    projects: "Projects"
    retention: "Retention"
    schedules: "Schedules"
    search: "Search"
    system_service: "SystemService"
    settings: "Settings"
    workflows: "Workflows"
    run_details: "RunDetails"
    tokens: "Tokens"
    variables: "Variables"
    webhooks: "Webhooks"
    processes: "ProcessPool"

    def __init__(self, home: Home | None = None) -> None:
        self.home = home or Home.default()
        self.store = Store.open(self.home)
        self.catalog: Catalog = WithPlugins(self.store)
        self._making = threading.RLock()
        self._closing = ExitStack()
        self.on_close(self.store.close)
        with self.store.reading():
            unfinished = RunRecord.select().where(RunRecord.status == "running").exists()
        if unfinished:
            self.runs.close_interrupted()

    @property
    def here(self) -> "Services":
        """The Core of the computer at which the user sits. It is another one when this one is remote."""
        return self

    def on_close(self, callback: Callable[[], object]) -> None:
        """The last one given is called first."""
        self._closing.callback(callback)

    def close(self) -> None:
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _part(self, name: str) -> Any:
        if name not in Services.__annotations__:
            raise AttributeError(name)
        with self._making:
            if name not in vars(self):
                kind = part_class(name)
                setattr(self, name, kind(self.store if name == "change_feed" else self))
                if name == "change_feed":
                    self.on_close(self.change_feed.close)
        return vars(self)[name]

    if not TYPE_CHECKING:  # Type checkers should still catch a misspelt part.
        __getattr__ = _part


_WHERE = {
    "ChangeFeed": "tipeline.db.change_feed",
    "Doctor": "tipeline.features.admin.doctor",
    "Policy": "tipeline.features.admin.policy",
    "SystemService": "tipeline.features.admin.system_service",
    "AlertList": "tipeline.features.alerts.service",
    "Apps": "tipeline.features.apps.service",
    "McpAccess": "tipeline.features.assistant.mcp_access",
    "Assistant": "tipeline.features.assistant.service",
    "Background": "tipeline.features.background.service",
    "Backups": "tipeline.features.backups.service",
    "Overview": "tipeline.features.home.overview",
    "Search": "tipeline.features.home.search",
    "Hubs": "tipeline.features.hubs.service",
    "Insights": "tipeline.features.insights.service",
    "Assignments": "tipeline.features.machines.assignments",
    "Connections": "tipeline.features.machines.connections",
    "Machines": "tipeline.features.machines.service",
    "Tokens": "tipeline.features.machines.tokens",
    "Plugins": "tipeline.features.plugins.service",
    "Approvals": "tipeline.features.runs.approvals",
    "Cache": "tipeline.features.runs.cache",
    "Debugger": "tipeline.features.runs.debugger",
    "RunDetails": "tipeline.features.runs.details",
    "DoneItems": "tipeline.features.runs.done_items",
    "Previews": "tipeline.features.runs.previews",
    "ProcessPool": "tipeline.features.runs.process_pool",
    "Retention": "tipeline.features.runs.retention",
    "Runs": "tipeline.features.runs.service",
    "Schedules": "tipeline.features.schedules.service",
    "Webhooks": "tipeline.features.schedules.webhooks",
    "Settings": "tipeline.features.settings.service",
    "MailAccounts": "tipeline.features.variables.accounts",
    "Variables": "tipeline.features.variables.service",
    "Actions": "tipeline.features.workflows.actions",
    "Gallery": "tipeline.features.workflows.gallery",
    "Picker": "tipeline.features.workflows.picker",
    "Projects": "tipeline.features.workflows.projects",
    "Workflows": "tipeline.features.workflows.service",
}


def part_class(name: str) -> Any:
    kind = Services.__annotations__[name]
    return getattr(import_module(_WHERE[kind]), kind)


def attribute_of(operation: str) -> str:
    part, dot, method = operation.partition(".")
    return (
        {
            "pipelines": "runs",
            "tasks": "workflows",
            "timeline": "run_details",
            "service": "system_service",
            "workers": "processes",
        }.get(part, part)
        + dot
        + method
    )
