"""One open home with its services. This module builds and closes them, and has no logic of its own.

A service is imported and built when it is first used, so that a command pays only for what it calls.
"""

import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING, Generic, Self, TypeVar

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
    from tipeline.features.alerts.service import AlertService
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
    from tipeline.features.machines.telemetry.outbox import Reporter
    from tipeline.features.machines.tokens import Tokens
    from tipeline.features.plugins.service import Plugins
    from tipeline.features.runs.approvals import Approvals
    from tipeline.features.runs.cache import Cache
    from tipeline.features.runs.debugger import Debugger
    from tipeline.features.runs.details import RunDetails
    from tipeline.features.runs.done_items import DoneItems
    from tipeline.features.runs.launcher import Launcher
    from tipeline.features.runs.previews import Previews
    from tipeline.features.runs.process_pool import ProcessPool
    from tipeline.features.runs.retention import Retention
    from tipeline.features.runs.service import Runs
    from tipeline.features.schedules.run_queue import RunQueue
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

T = TypeVar("T")


class _service(Generic[T]):
    """Like `functools.cached_property`, but two threads never build one service twice."""

    def __init__(self, build: Callable[["Services"], T]) -> None:
        self._build = build

    def __get__(self, services: "Services", _: type) -> T:
        built: dict[str, T] = vars(services)
        with services._building:
            if (name := self._build.__name__) not in built:
                built[name] = self._build(services)
        return built[name]


class Services:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.home = store.home
        self.catalog: Catalog = WithPlugins(store)
        self._building = threading.RLock()
        self._closing = ExitStack()
        self._closing.callback(store.close)

    @classmethod
    def open(cls, home: Home | None = None) -> Self:
        """Creates or migrates the database as needed, and closes the runs that were interrupted."""
        store = Store.open(home or Home.default())
        with store.reading():
            unfinished = RunRecord.select().where(RunRecord.status == "running").exists()
        if unfinished:
            from tipeline.features.runs.locked_run import close_interrupted_runs

            close_interrupted_runs(store)
        return cls(store)

    @property
    def here(self) -> "Services":
        """Those of the computer at which the user sits. They are others when these are remote."""
        return self

    def close(self) -> None:
        """Services close in the reverse order of their building, so each closes before those that it uses."""
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @_service
    def change_feed(self) -> "ChangeFeed":
        from tipeline.db.change_feed import ChangeFeed

        return self._closing.enter_context(closing(ChangeFeed(self.store)))

    @_service
    def alerts(self) -> "AlertService":
        from tipeline.features.alerts.service import AlertService

        return AlertService(self.store)

    @_service
    def settings(self) -> "Settings":
        from tipeline.features.settings.service import Settings

        return Settings(self.store)

    @_service
    def variables(self) -> "Variables":
        from tipeline.features.variables.service import Variables

        return Variables(self.store)

    @_service
    def accounts(self) -> "MailAccounts":
        from tipeline.features.variables.accounts import MailAccounts

        return self._closing.enter_context(closing(MailAccounts(self.store, self.variables)))

    @_service
    def plugins(self) -> "Plugins":
        from tipeline.features.plugins.service import Plugins

        return Plugins(self.store)

    @_service
    def actions(self) -> "Actions":
        from tipeline.features.workflows.actions import Actions

        return Actions(self.catalog)

    @_service
    def projects(self) -> "Projects":
        from tipeline.features.workflows.projects import Projects

        return Projects(self.store)

    @_service
    def workflows(self) -> "Workflows":
        from tipeline.features.workflows.service import Workflows

        return Workflows(self.store, self.catalog, self.variables)

    @_service
    def gallery(self) -> "Gallery":
        from tipeline.features.workflows.gallery import Gallery

        return Gallery(self.store, self.workflows)

    @_service
    def picker(self) -> "Picker":
        from tipeline.features.workflows.picker import Picker

        return self._closing.enter_context(closing(Picker()))

    @_service
    def processes(self) -> "ProcessPool":
        from tipeline.features.runs.process_pool import ProcessPool

        return self._closing.enter_context(closing(ProcessPool()))

    @_service
    def launcher(self) -> "Launcher":
        from tipeline.features.runs.launcher import Launcher

        return Launcher(self.store, self.processes, after_run=lambda: self.retention.apply_if_due())

    @_service
    def runs(self) -> "Runs":
        from tipeline.features.runs.service import Runs

        return Runs(self.store, self.catalog, self.processes, self.launcher)

    @_service
    def run_details(self) -> "RunDetails":
        from tipeline.features.runs.details import RunDetails

        return RunDetails(self.store)

    @_service
    def approvals(self) -> "Approvals":
        from tipeline.features.runs.approvals import Approvals

        return Approvals(self.store, self.runs)

    @_service
    def previews(self) -> "Previews":
        from tipeline.features.runs.previews import Previews

        return Previews(self.store, self.catalog, self.runs)

    @_service
    def debugger(self) -> "Debugger":
        from tipeline.features.runs.debugger import Debugger

        return Debugger(self.store, self.processes)

    @_service
    def cache(self) -> "Cache":
        from tipeline.features.runs.cache import Cache

        return Cache(self.store)

    @_service
    def done_items(self) -> "DoneItems":
        from tipeline.features.runs.done_items import DoneItems

        return DoneItems(self.store)

    @_service
    def retention(self) -> "Retention":
        from tipeline.features.runs.retention import Retention

        return Retention(self.store)

    @_service
    def insights(self) -> "Insights":
        from tipeline.features.insights.service import Insights

        return Insights(self.store)

    @_service
    def apps(self) -> "Apps":
        from tipeline.features.apps.service import Apps

        return Apps(self.store, self.catalog, self.workflows, self.runs)

    @_service
    def run_queue(self) -> "RunQueue":
        from tipeline.features.schedules.run_queue import RunQueue

        return RunQueue(self.store, self.alerts, self.runs)

    @_service
    def schedules(self) -> "Schedules":
        from tipeline.features.schedules.service import Schedules

        return Schedules(self.store, self.catalog, self.runs, self.run_queue)

    @_service
    def webhooks(self) -> "Webhooks":
        from tipeline.features.schedules.webhooks import Webhooks

        return Webhooks(self.store, self.run_queue, self.schedules)

    @_service
    def tokens(self) -> "Tokens":
        from tipeline.features.machines.tokens import Tokens

        return Tokens(self.store)

    @_service
    def machines(self) -> "Machines":
        from tipeline.features.machines.service import Machines

        return Machines(self.store, self.alerts)

    @_service
    def reporter(self) -> "Reporter":
        from tipeline.features.machines.telemetry.outbox import Reporter

        return Reporter(self.store, self.alerts)

    @_service
    def connections(self) -> "Connections":
        from tipeline.features.machines.connections import Connections

        return Connections(self.store, self.reporter)

    @_service
    def assignments(self) -> "Assignments":
        from tipeline.features.machines.assignments import Assignments

        return Assignments(self.store, self.alerts, self.processes, self.launcher, self.tokens)

    @_service
    def hubs(self) -> "Hubs":
        from tipeline.features.hubs.service import Hubs

        return Hubs(self.store, self.catalog, self.alerts, self.variables, self.plugins, self.workflows, self.apps)

    @_service
    def backups(self) -> "Backups":
        from tipeline.features.backups.service import Backups

        return Backups(self.store)

    @_service
    def background(self) -> "Background":
        from tipeline.features.background.service import DAY, HOUR, Background

        maintenance: dict[Callable[[], object], float] = {
            lambda: self.retention.apply(): HOUR,
            lambda: self.policy.apply(): HOUR,
            lambda: self.hubs.check(): HOUR,
            lambda: self.backups.keep_good_copy(): DAY,
        }
        background = Background(
            self.store, self.change_feed, self.approvals, self.run_queue, self.machines, self.reporter,
            self.assignments, maintenance,
        )  # fmt: skip
        return self._closing.enter_context(closing(background))

    @_service
    def policy(self) -> "Policy":
        from tipeline.features.admin.policy import Policy

        return Policy(self.store, self.catalog, self.alerts, self.plugins, self.schedules, self.hubs)

    @_service
    def system_service(self) -> "SystemService":
        from tipeline.features.admin.system_service import SystemService

        return SystemService(self.store, self.background)

    @_service
    def doctor(self) -> "Doctor":
        from tipeline.features.admin.doctor import Doctor

        return Doctor(self.store, self.schedules, self.system_service)

    @_service
    def overview(self) -> "Overview":
        from tipeline.features.home.overview import Overview

        return Overview(self.store, self.alerts, self.runs, self.run_details)

    @_service
    def search(self) -> "Search":
        from tipeline.features.home.search import Search

        return Search(self.store, self.actions, self.gallery, self.runs, self.apps)

    @_service
    def assistant(self) -> "Assistant":
        from tipeline.features.assistant.answers import Answering
        from tipeline.features.assistant.service import Assistant

        answering = partial(
            Answering, self.store, self.catalog, self.actions, self.workflows, self.gallery, self.runs,
            self.run_details, self.insights, self.schedules, self.hubs,
        )  # fmt: skip
        assistant = Assistant(
            self.store, self.settings, self.variables, self.workflows, self.gallery, self.runs, self.previews,
            self.schedules, self.hubs, answering,
        )  # fmt: skip
        return self._closing.enter_context(closing(assistant))

    @_service
    def mcp_access(self) -> "McpAccess":
        from tipeline.features.assistant.mcp_access import McpAccess

        return McpAccess(self.store, self.runs)
