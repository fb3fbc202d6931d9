"""A Core that lives on another machine."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

from tipeline.api import file_transfer, permissions
from tipeline.api.draft_outbox import DraftOutbox
from tipeline.api.rpc_client import RpcClient, dial
from tipeline.api.wire import Attachment
from tipeline.db.change_feed import Listener
from tipeline.features.machines.connections import ConnectionForm, endpoint_of, find_connection
from tipeline.features.machines.endpoints import ServerEndpoint
from tipeline.features.runs.service import Runs
from tipeline.features.settings.service import SettingRow
from tipeline.services import Services
from tipeline.workflow.problems import UserError
from tipeline.workflow.serialization import typed

PERSONAL_SETTINGS = ("theme", "notifications", "windowGeometry")

_STAY_HERE = ("connections", "picker")
"""Parts that are about the computer at which the user sits."""


class RemoteServices(Services):
    """Each operation that `offers` lists is made from its signature, and sent over the link. Any other is refused."""

    def __init__(self, here: Services, name: str, patience: float = 5.0) -> None:
        self._here = here
        self._closing = ExitStack()
        self._notices = _Notices()
        with here.store.reading():
            connection = find_connection(name)
        self.name: str = connection.name
        self.link = RpcClient(ServerEndpoint.of(here.store, connection), self._notices.tell, patience)
        self.on_close(self.link.close)
        self.on_close(
            here.change_feed.subscribe(lambda topics: self._notices.tell(topics & {"settings", "connections"}))
        )
        self._unsent = DraftOutbox(here.store, connection.id, self.link)
        # These are carried out here. A wait is a loop of short calls, which holds no thread of the server's.
        self._own: dict[str, Callable[..., Any]] = {
            "apps.save_draft": lambda app, document: self._unsent.save_draft("apps", app, document),
            "assistant.wait": self._wait_for_assistant,
            "background.news": lambda: here.background.news(),
            "pipelines.wait": partial(Runs.wait, self.runs),
            "settings.get": partial(self._setting, "get"),
            "settings.set": partial(self._setting, "set"),
            "settings.list": self._settings,
            "tasks.save_draft": lambda task, document: self._unsent.save_draft("tasks", task, document),
            "workers.active": list,  # The server drives the runs, and they outlive the link.
            "workers.keep_spare": lambda: None,
            "workers.warm_up": lambda: None,
        }

    @classmethod
    def alone(cls, name: str, patience: float) -> Self:
        """For a process that has no Core of its own open."""
        with ExitStack() as opened:
            remote = cls(opened.enter_context(Services()), name, patience)
            opened.callback(remote._closing.close)
            remote._closing = opened.pop_all()
        return remote

    @property
    def here(self) -> Services:
        return self._here

    def _part(self, name: str) -> Any:
        if name not in Services.__annotations__:
            raise AttributeError(name)
        if name in _STAY_HERE:
            return getattr(self._here, name)
        return (
            self._notices
            if name == "change_feed"
            else _Part(lambda method: self._operation(f"{_WIRE.get(name, name)}.{method}"))
        )

    if not TYPE_CHECKING:
        __getattr__ = _part

    def _operation(self, name: str) -> Callable[..., Any]:
        return self._own.get(name) or partial(self._call if name in permissions.ROLES else self._not_offered, name)

    def _not_offered(self, name: str, /, *_: Any, **__: Any) -> NoReturn:
        raise UserError(f"That can only be done on “{self.name}” itself, not over a connection.")

    def _call(self, name: str, /, *positional: Any, **named: Any) -> Any:
        offer = permissions.offer(name)
        arguments = dict(offer.signature.bind(*positional, **named).arguments)
        attachment = None
        if name in permissions.UPLOADS:
            attachment = file_transfer.wrap(self._here, Path(arguments["path"]), is_app=name == "apps.install")
        elif name in permissions.DOWNLOADS:
            attachment = Attachment(Path(arguments["path"]).name)
        self._unsent.send()
        reply = self.link.call(name, arguments, attachment)
        if reply.attachment and name in permissions.DOWNLOADS:
            file_transfer.unwrap(reply.attachment, Path(arguments["path"]))
        return typed(reply.result, offer.types["return"])

    def _wait_for_assistant(self, *positional: Any, **named: Any) -> Any:
        from tipeline.features.assistant.service import Assistant

        return Assistant.wait(self.assistant, *positional, **named)

    def _setting(self, method: str, key: str, *positional: Any, **named: Any) -> Any:
        is_own = key in PERSONAL_SETTINGS
        operation = getattr(self._here.settings, method) if is_own else partial(self._call, f"settings.{method}")
        return operation(key, *positional, **named)

    def _settings(self) -> list[SettingRow]:
        own = {row.setting.key: row for row in self._here.settings.list() if row.setting.key in PERSONAL_SETTINGS}
        return [own.get(row.setting.key, row) for row in self._call("settings.list")]


def try_connection(form: ConnectionForm) -> None:
    """Raises a Refusal that says what is wrong with it."""
    from tipeline.features.machines.telemetry.client import TelemetryClient

    endpoint = endpoint_of(form)
    if form.reports:
        with TelemetryClient(endpoint) as recipient:
            recipient.check()
    else:
        with dial(endpoint):
            pass


class _Part:
    def __init__(self, operation: Callable[[str], Callable[..., Any]]) -> None:
        self._operation = operation

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._operation(name)


class _Notices:
    def __init__(self) -> None:
        self._listeners: list[Listener] = []

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def tell(self, topics: frozenset[str]) -> None:
        for listener in list(self._listeners) if topics else ():
            listener(topics)


_WIRE = {
    "runs": "pipelines",
    "workflows": "tasks",
    "run_details": "timeline",
    "system_service": "service",
    "processes": "workers",
}
