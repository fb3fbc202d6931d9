"""The services of another machine."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Self, cast

from tipeline.api import file_transfer
from tipeline.api.draft_outbox import DraftOutbox
from tipeline.api.operations import OPERATIONS, wire_name
from tipeline.api.rpc_client import RpcClient, dial
from tipeline.api.wire import AttachedFile
from tipeline.db.change_feed import Listener
from tipeline.features.assistant.service import Assistant
from tipeline.features.machines.connections import ConnectionForm, endpoint_of, find_connection
from tipeline.features.machines.endpoints import ServerEndpoint
from tipeline.features.runs.service import Runs
from tipeline.features.settings.service import SettingRow
from tipeline.rpc import Proxy
from tipeline.services import Services
from tipeline.workflow.problems import UserError

PERSONAL_SETTINGS = ("theme", "notifications", "windowGeometry")


class RemoteServices:
    """Has the same attributes as `Services`. An `@operation` is sent over the link, and other methods are refused."""

    def __init__(self, here: Services, name: str, patience: float = 5.0) -> None:
        self.here = here
        self.connections, self.picker = here.connections, here.picker  # Both concern the user's own computer.
        self._closing = ExitStack()
        self.change_feed = _RemoteChangeFeed()
        with here.store.reading():
            connection = find_connection(name)
        self.name: str = connection.name
        self.link = RpcClient(ServerEndpoint.of(here.store, connection), self.change_feed.tell, patience)
        self._closing.callback(self.link.close)
        self._closing.callback(
            here.change_feed.subscribe(lambda topics: self.change_feed.tell(topics & {"settings", "connections"}))
        )
        self._drafts = DraftOutbox(here.store, connection.id, self.link)
        # These operations run locally. A wait is a loop of short calls, so it blocks no server thread.
        self._own: dict[str, Callable[..., Any]] = {
            "apps.save_draft": lambda app, document: self._drafts.save_draft("apps", app, document),
            "assistant.wait": partial(Assistant.wait, self.assistant),
            "background.news": lambda: here.background.news(),
            "pipelines.wait": partial(Runs.wait, self.runs),
            "settings.get": partial(self._setting, "get"),
            "settings.set": partial(self._setting, "set"),
            "settings.list": self._settings,
            "tasks.save_draft": lambda task, document: self._drafts.save_draft("tasks", task, document),
            "processes.active": list,  # The server supervises the runs, which outlive the link.
            "processes.keep_spare": lambda: None,
            "processes.warm_up": lambda: None,
        }

    @classmethod
    def alone(cls, name: str, patience: float) -> Self:
        """Opens the local services too, for a process that has not opened them."""
        with ExitStack() as opened:
            remote = cls(opened.enter_context(Services.open()), name, patience)
            opened.callback(remote._closing.close)
            remote._closing = opened.pop_all()
        return remote

    def as_services(self) -> Services:
        """Casts to `Services`, because the window and the command line use local and remote services alike."""
        return cast(Services, self)

    def close(self) -> None:
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getattr__(self, service: str) -> Any:
        if service.startswith("_") or service not in vars(Services):
            raise AttributeError(service)
        return Proxy(wire_name(service), self._carry_out)

    def _carry_out(self, name: str, /, *positional: Any, **named: Any) -> Any:
        return (self._own.get(name) or partial(self._call, name))(*positional, **named)

    def _call(self, name: str, /, *positional: Any, **named: Any) -> Any:
        if (declared := OPERATIONS.get(name)) is None:
            raise UserError(f"That can only be done on “{self.name}” itself, not over a connection.")
        arguments, attachment = declared.name_arguments(*positional, **named), None
        if declared.file == "upload":
            attachment = file_transfer.wrap(self.here, Path(arguments["path"]), is_app=name == "apps.install")
        elif declared.file == "download":
            attachment = AttachedFile(Path(arguments["path"]).name)
        self._drafts.send()
        reply = self.link.call(name, arguments, attachment)
        if reply.attachment and declared.file == "download":
            file_transfer.unwrap(reply.attachment, Path(arguments["path"]))
        return declared.read_result(reply.result)

    def _setting(self, method: str, key: str, *positional: Any, **named: Any) -> Any:
        is_own = key in PERSONAL_SETTINGS
        operation = getattr(self.here.settings, method) if is_own else partial(self._call, f"settings.{method}")
        return operation(key, *positional, **named)

    def _settings(self) -> list[SettingRow]:
        own = {row.setting.key: row for row in self.here.settings.list() if row.setting.key in PERSONAL_SETTINGS}
        return [own.get(row.setting.key, row) for row in self._call("settings.list")]


def try_connection(form: ConnectionForm) -> None:
    """Tests the connection, and raises a UserError that says what is wrong."""
    from tipeline.features.machines.telemetry.client import TelemetryClient

    endpoint = endpoint_of(form)
    if form.reports:
        with TelemetryClient(endpoint) as recipient:
            recipient.check()
    else:
        with dial(endpoint):
            pass


class _RemoteChangeFeed:
    def __init__(self) -> None:
        self._listeners: list[Listener] = []

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def tell(self, topics: frozenset[str]) -> None:
        for listener in list(self._listeners) if topics else ():
            listener(topics)
