"""A Core that lives on another machine."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

from tipeline.core import Core
from tipeline.core.connections import ConnectionForm, endpoint_of, find_connection
from tipeline.core.endpoints import Endpoint
from tipeline.core.notices import Listener
from tipeline.core.pipelines import Pipelines
from tipeline.core.settings import SettingRow
from tipeline.remote import offers, parcels
from tipeline.remote.link import Link, dial
from tipeline.remote.unsent import Unsent
from tipeline.remote.wire import Parcel
from tipeline.workflow.exact import typed
from tipeline.workflow.problems import Refusal

PERSONAL_SETTINGS = ("theme", "notifications", "windowGeometry")

_STAY_HERE = ("connections", "picker")
"""Parts that are about the computer at which the user sits."""


class RemoteCore(Core):
    """Each operation that `offers` lists is made from its signature, and sent over the link. Any other is refused."""

    def __init__(self, here: Core, name: str, patience: float = 5.0) -> None:
        self._here = here
        self._closing = ExitStack()
        self._notices = _Notices()
        with here.store.reading():
            connection = find_connection(name)
        self.name: str = connection.name
        self.link = Link(Endpoint.of(here.store, connection), self._notices.tell, patience)
        self.on_close(self.link.close)
        self.on_close(here.notices.subscribe(lambda topics: self._notices.tell(topics & {"settings", "connections"})))
        self._unsent = Unsent(here.store, connection.id, self.link)
        # These are carried out here. A wait is a loop of short calls, which holds no thread of the server's.
        self._own: dict[str, Callable[..., Any]] = {
            "apps.save_draft": lambda app, document: self._unsent.save_draft("apps", app, document),
            "assistant.wait": self._wait_for_assistant,
            "background.news": lambda: here.background.news(),
            "pipelines.wait": partial(Pipelines.wait, self.pipelines),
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
            remote = cls(opened.enter_context(Core()), name, patience)
            opened.callback(remote._closing.close)
            remote._closing = opened.pop_all()
        return remote

    @property
    def here(self) -> Core:
        return self._here

    def _part(self, name: str) -> Any:
        if name not in Core.__annotations__:
            raise AttributeError(name)
        if name in _STAY_HERE:
            return getattr(self._here, name)
        return self._notices if name == "notices" else _Part(lambda method: self._operation(f"{name}.{method}"))

    if not TYPE_CHECKING:
        __getattr__ = _part

    def _operation(self, name: str) -> Callable[..., Any]:
        return self._own.get(name) or partial(self._call if name in offers.ROLES else self._not_offered, name)

    def _not_offered(self, name: str, /, *_: Any, **__: Any) -> NoReturn:
        raise Refusal(f"That can only be done on “{self.name}” itself, not over a connection.")

    def _call(self, name: str, /, *positional: Any, **named: Any) -> Any:
        offer = offers.offer(name)
        arguments = dict(offer.signature.bind(*positional, **named).arguments)
        parcel = None
        if name in offers.UPLOADS:
            parcel = parcels.wrap(self._here, Path(arguments["path"]), is_app=name == "apps.install")
        elif name in offers.DOWNLOADS:
            parcel = Parcel(Path(arguments["path"]).name)
        self._unsent.send()
        reply = self.link.call(name, arguments, parcel)
        if reply.parcel and name in offers.DOWNLOADS:
            parcels.unwrap(reply.parcel, Path(arguments["path"]))
        return typed(reply.result, offer.types["return"])

    def _wait_for_assistant(self, *positional: Any, **named: Any) -> Any:
        from tipeline.core.assistant import Assistant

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
    from tipeline.core.recipient import Recipient

    endpoint = endpoint_of(form)
    if form.reports:
        with Recipient(endpoint) as recipient:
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
