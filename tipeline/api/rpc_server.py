"""The server's end of a link: calls in, replies and change notices out."""

import asyncio
import secrets
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.websockets import WebSocket, WebSocketDisconnect

from tipeline import __version__
from tipeline.api.auth import Authenticator, token_of
from tipeline.api.dispatch import Dispatcher
from tipeline.api.operations import is_repeatable
from tipeline.api.wire import (
    MOST_ANSWER_BYTES,
    RESEND_SECONDS,
    ChangeNotice,
    Hello,
    OperationCall,
    Reply,
    decode,
    encode,
)
from tipeline.features.machines.tokens import Caller
from tipeline.rpc import Role
from tipeline.services import Services

MOST_CALLS_AT_ONCE = 8
"""The limit for each link. Further calls wait, unread."""
_THREADS = 32
_NOT_A_MESSAGE, _REVOKED = 1007, 1008


class RpcServer:
    def __init__(self, services: Services, gate: Authenticator) -> None:
        self._services, self._gate = services, gate
        self._dispatcher = Dispatcher(services)
        self._threads = ThreadPoolExecutor(_THREADS, "remote-operation")
        self._boot = secrets.token_hex(8)
        self._replies: dict[tuple[str, str], asyncio.Future[bytes]] = {}

    def close(self) -> None:
        self._threads.shutdown()

    async def serve(self, socket: WebSocket) -> None:
        if (caller := await let_in(socket, self._gate, ("view", "run", "admin"))) is None:
            return
        loop, changes = asyncio.get_running_loop(), _Changes()
        unsubscribe = self._services.change_feed.subscribe(lambda topics: changes.add_from_thread(loop, topics))
        try:
            hello = Hello(__version__, self._boot, caller.name, caller.role, self._services.change_feed.topics)
            await _send(socket, encode(hello))
            async with asyncio.TaskGroup() as tasks:
                telling = tasks.create_task(self._tell(socket, changes))
                await self._listen(socket, tasks)
                telling.cancel()
        finally:
            unsubscribe()

    async def _listen(self, socket: WebSocket, tasks: asyncio.TaskGroup) -> None:
        room = asyncio.Semaphore(MOST_CALLS_AT_ONCE)
        while (message := await socket.receive())["type"] == "websocket.receive":
            try:
                call = decode(message.get("bytes") or message.get("text") or b"", OperationCall)
            except ValueError:
                await _close(socket, _NOT_A_MESSAGE)
                return
            await room.acquire()
            tasks.create_task(self._answer(socket, call)).add_done_callback(lambda _: room.release())

    async def _answer(self, socket: WebSocket, call: OperationCall) -> None:
        if (caller := await self._still_welcome(socket)) is None:
            return
        key, loop = (caller.name, call.id), asyncio.get_running_loop()
        if (reply := self._replies.get(key)) is None:
            reply = loop.run_in_executor(self._threads, self._encoded_reply, call, caller)
            if not is_repeatable(call.operation):
                self._replies[key] = reply
                loop.call_later(2 * RESEND_SECONDS, self._replies.pop, key)
        await _send(socket, await asyncio.shield(reply))

    def _encoded_reply(self, call: OperationCall, caller: Caller) -> bytes:
        data = encode(self._dispatcher.answer(call, caller))
        if len(data) > MOST_ANSWER_BYTES:
            return encode(Reply(call.id, refusal="The answer is too large to send. Ask for less at a time."))
        return data

    async def _tell(self, socket: WebSocket, changes: "_Changes") -> None:
        while True:
            topics = await changes.take()
            if "tokens" in topics and not await self._still_welcome(socket):
                return
            await _send(socket, encode(ChangeNotice(sorted(topics))))

    async def _still_welcome(self, socket: WebSocket) -> Caller | None:
        loop = asyncio.get_running_loop()
        caller = await loop.run_in_executor(self._threads, self._services.tokens.identify, token_of(socket))
        if caller is None:
            await _close(socket, _REVOKED)
        return caller


async def let_in(socket: WebSocket, gate: Authenticator, roles: Collection[Role]) -> Caller | None:
    """Accepts the WebSocket and returns its caller, or sends the reason for refusing and returns None."""
    try:
        caller = await gate.admit(socket, roles)
    except HTTPException as error:
        await socket.send_denial_response(JSONResponse({"detail": error.detail}, error.status_code, error.headers))
        return None
    await socket.accept()
    return caller


class _Changes:
    """Merges the changed topics into one set, so that no queue builds up for a slow client."""

    def __init__(self) -> None:
        self._topics: set[str] = set()
        self._any = asyncio.Event()

    def add_from_thread(self, loop: asyncio.AbstractEventLoop, topics: frozenset[str]) -> None:
        def add() -> None:
            self._topics |= topics
            self._any.set()

        loop.call_soon_threadsafe(add)

    async def take(self) -> set[str]:
        await self._any.wait()
        self._any.clear()
        topics, self._topics = self._topics, set()
        return topics


async def _send(socket: WebSocket, data: bytes) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # The link has dropped, and the client will ask again.
        await socket.send_text(data.decode())


async def _close(socket: WebSocket, code: int) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.close(code)
