"""One open home, with its operations grouped by noun."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from tipeline.hubs.plugins.catalog import WithPlugins
from tipeline.store.database import Store
from tipeline.store.home import Home
from tipeline.store.runs import Pipeline
from tipeline.workflow.model import Catalog

if TYPE_CHECKING:
    from tipeline.core.accounts import Accounts
    from tipeline.core.actions import Actions
    from tipeline.core.alerts import Alerts
    from tipeline.core.approvals import Approvals
    from tipeline.core.apps import Apps
    from tipeline.core.assignments import Assignments
    from tipeline.core.assistant import Assistant
    from tipeline.core.background import Background
    from tipeline.core.backups import Backups
    from tipeline.core.cache import Cache
    from tipeline.core.connections import Connections
    from tipeline.core.debugger import Debugger
    from tipeline.core.doctor import Doctor
    from tipeline.core.done_items import DoneItems
    from tipeline.core.gallery import Gallery
    from tipeline.core.hubs import Hubs
    from tipeline.core.insights import Insights
    from tipeline.core.machines import Machines
    from tipeline.core.mcp_access import McpAccess
    from tipeline.core.notices import Notices
    from tipeline.core.overview import Overview
    from tipeline.core.picker import Picker
    from tipeline.core.pipelines import Pipelines
    from tipeline.core.plugins import Plugins
    from tipeline.core.policy import Policy
    from tipeline.core.previews import Previews
    from tipeline.core.projects import Projects
    from tipeline.core.retention import Retention
    from tipeline.core.schedules import Schedules
    from tipeline.core.search import Search
    from tipeline.core.service import Service
    from tipeline.core.settings import Settings
    from tipeline.core.tasks import Tasks
    from tipeline.core.timeline import Timeline
    from tipeline.core.tokens import Tokens
    from tipeline.core.variables import Variables
    from tipeline.core.webhooks import Webhooks
    from tipeline.core.workers import Workers


class Core:
    """Each part below is the class of that name in the module `tipeline.core.<part>`. It is imported and made when
    first used, so that a command pays only for what it calls.
    """

    accounts: "Accounts"
    actions: "Actions"
    alerts: "Alerts"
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
    notices: "Notices"
    overview: "Overview"
    picker: "Picker"
    pipelines: "Pipelines"
    plugins: "Plugins"
    policy: "Policy"
    previews: "Previews"
    projects: "Projects"
    retention: "Retention"
    schedules: "Schedules"
    search: "Search"
    service: "Service"
    settings: "Settings"
    tasks: "Tasks"
    timeline: "Timeline"
    tokens: "Tokens"
    variables: "Variables"
    webhooks: "Webhooks"
    workers: "Workers"

    def __init__(self, home: Home | None = None) -> None:
        self.home = home or Home.default()
        self.store = Store.open(self.home)
        self.catalog: Catalog = WithPlugins(self.store)
        self._making = threading.RLock()
        self._closing = ExitStack()
        self.on_close(self.store.close)
        with self.store.reading():
            unfinished = Pipeline.select().where(Pipeline.status == "running").exists()
        if unfinished:
            self.pipelines.close_interrupted()

    @property
    def here(self) -> "Core":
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
        if name not in Core.__annotations__:
            raise AttributeError(name)
        with self._making:
            if name not in vars(self):
                kind = getattr(import_module(f"tipeline.core.{name}"), Core.__annotations__[name])
                setattr(self, name, kind(self))
        return vars(self)[name]

    if not TYPE_CHECKING:  # Type checkers should still catch a misspelt part.
        __getattr__ = _part
