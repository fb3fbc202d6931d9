"""The client's end of a link to a server. It reconnects when the link drops."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import msgspec
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from tipeline import APP_NAME, __version__
from tipeline.api.operations import is_repeatable
from tipeline.api.wire import (
    MOST_ANSWER_BYTES,
    MOST_CALL_BYTES,
    RESEND_SECONDS,
    AttachedFile,
    ChangeNotice,
    FromServer,
    Hello,
    OperationCall,
    Reply,
    decode,
    encode,
)
from tipeline.features.machines.endpoints import API, ServerEndpoint
from tipeline.workflow.problems import UserError

LINK = "link"
"""The topic of the notice that the link has dropped or is back."""

_ANSWER_SECONDS = 8
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 10.0


class LinkDown(UserError):
    pass


@dataclass
class _Line:
    socket: ClientConnection
    hello: Hello


class RpcClient:
    """A call waits for a dropped link until the link has been down for `patience` seconds. Later calls fail at once."""

    def __init__(self, endpoint: ServerEndpoint, notify: Callable[[frozenset[str]], None], patience: float) -> None:
        self._endpoint, self._notify, self._patience = endpoint, notify, patience
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._replies: dict[str, Reply | None] = {}
        self._held = ExitStack()
        self._line: _Line | None = self._held.enter_context(dial(endpoint))
        self.hello = self._line.hello
        self.problem = ""
        """Why the link is down."""
        self._down_since = 0.0
        self._thread = threading.Thread(target=self._keep, name="link", daemon=True)
        self._thread.start()

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
            line = self._line
        if line:
            line.socket.close()
        self._thread.join()

    def call(self, operation: str, arguments: dict[str, Any], attachment: AttachedFile | None = None) -> Reply:
        call = OperationCall(secrets.token_hex(12), operation, arguments, attachment)
        if len(data := encode(call)) > MOST_CALL_BYTES:
            raise UserError(f"That is too large to send: the limit is {MOST_CALL_BYTES // 1_000_000} MB once encoded.")
        self._replies[call.id] = None
        try:
            reply = self._exchange(call, data)
        finally:
            with self._changed:
                del self._replies[call.id]
        reply.raise_refusal()
        return reply

    def _exchange(self, call: OperationCall, data: bytes) -> Reply:
        sent_to, began = None, time.time()  # By the wall clock, which goes on while a laptop sleeps.
        while line := self._wait_for_line():
            if sent_to and (sent_to != line.hello.boot or time.time() - began > RESEND_SECONDS):
                break
            if not is_repeatable(call.operation):
                sent_to = line.hello.boot
            with suppress(ConnectionClosed):
                line.socket.send(data, text=True)
            with self._changed:
                self._changed.wait_for(lambda: self._replies[call.id] or self._line is not line)
                if reply := self._replies[call.id]:
                    return reply
        if sent_to:
            raise LinkDown(f"The link to “{self._endpoint.name}” dropped, so this may or may not have been done.")
        raise LinkDown(self.problem or f"The link to “{self._endpoint.name}” is closed.")

    def _wait_for_line(self) -> _Line | None:
        with self._changed:
            seconds = self._down_since + self._patience - time.monotonic()
            self._changed.wait_for(lambda: self._line or self._closed.is_set(), max(seconds, 0))
            return None if self._closed.is_set() else self._line

    def _keep(self) -> None:
        with self._held:
            while line := self._line:
                self._read(line.socket)
                self._held.close()
                with self._changed:
                    self._line, self._down_since = None, time.monotonic()
                    self.problem = f"The link to “{self._endpoint.name}” has dropped."
                    self._changed.notify_all()
                if not self._closed.is_set():
                    self._notify(frozenset({LINK}))
                    self._mend()

    def _read(self, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed, ValueError):
            for data in socket:
                message = decode(data, FromServer)
                if isinstance(message, ChangeNotice):
                    self._notify(frozenset(message.topics))
                elif isinstance(message, Reply):
                    with self._changed:
                        if message.id in self._replies:
                            self._replies[message.id] = message
                            self._changed.notify_all()

    def _mend(self) -> None:
        pause = _FIRST_PAUSE
        while not self._closed.wait(pause):
            pause = min(2 * pause, _LONGEST_PAUSE)
            try:
                line = self._held.enter_context(dial(self._endpoint))
            except UserError as refusal:
                if not isinstance(refusal, LinkDown):  # The server refused, so fail calls at once and retry slowly.
                    pause, self._down_since = _LONGEST_PAUSE, -self._patience
                if self.problem != str(refusal):
                    self.problem = str(refusal)
                    self._notify(frozenset({LINK}))
                continue
            with self._changed:
                if self._closed.is_set():
                    return
                self._line, self.hello, self.problem = line, line.hello, ""
                self._changed.notify_all()
            self._notify(frozenset({LINK, *line.hello.topics}))  # Anything may have changed meanwhile.
            return


@contextmanager
def opened(endpoint: ServerEndpoint, route: str, patience: float) -> Iterator[ClientConnection]:
    with ExitStack() as held:
        try:
            opening = connect(
                f"{endpoint.address}{API}/{route}",
                ssl=endpoint.tls(),
                additional_headers={"Authorization": f"Bearer {endpoint.token}"},
                proxy=endpoint.proxy,
                compression=None,
                max_size=MOST_ANSWER_BYTES,
                open_timeout=patience,
                ping_interval=patience,
                ping_timeout=patience,
                close_timeout=1,
            )
            socket = held.enter_context(opening)
        except InvalidStatus as error:
            raise _turned_away(endpoint, error) from error
        except (OSError, ValueError, WebSocketException) as error:
            raise LinkDown(endpoint.explain(error)) from error
        yield socket


@contextmanager
def dial(endpoint: ServerEndpoint) -> Iterator[_Line]:
    with opened(endpoint, "core", _ANSWER_SECONDS) as socket:
        try:
            hello = decode(socket.recv(_ANSWER_SECONDS), Hello)
        except (OSError, ValueError, WebSocketException) as error:
            raise LinkDown(endpoint.explain(error)) from error
        if hello.version != __version__:
            raise UserError(
                f"“{endpoint.name}” has {APP_NAME} {hello.version} and this is {__version__}. They must match."
            )
        yield _Line(socket, hello)


def _turned_away(endpoint: ServerEndpoint, error: InvalidStatus) -> UserError:
    try:
        return UserError(f"“{endpoint.name}” refused: {msgspec.json.decode(error.response.body)['detail']}")
    except (msgspec.DecodeError, KeyError, TypeError):
        return LinkDown(f"{endpoint.address} answers {error.response.status_code}, as no {APP_NAME} server would.")
