"""The server's end of a worker's link: one WebSocket for each ticket, which carries `runs.process.messages`."""

import asyncio
import logging
import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from tipeline import APP_NAME, __version__
from tipeline.api.auth import Authenticator, token_of
from tipeline.api.rpc_server import let_in
from tipeline.features.machines.tokens import Caller
from tipeline.features.runs.process.messages import Message, TicketClaim, ToServer
from tipeline.features.runs.process.remote_storage import MOST_LINE_BYTES
from tipeline.services import Services
from tipeline.workflow.problems import UserError

MOST_LINES = 500
_MOST_CLAIM_BYTES = 10_000
_TOKEN_SECONDS = 2.0
_REFUSED = 1008

_decode = msgspec.json.Decoder(ToServer).decode

logger = logging.getLogger(__name__)


class WorkerChannels:
    def __init__(self, services: Services, gate: Authenticator) -> None:
        self._services, self._gate = services, gate
        self._threads = ThreadPoolExecutor(MOST_LINES, "line")

    def close(self) -> None:
        self._threads.shutdown()

    async def serve(self, socket: WebSocket) -> None:
        if (caller := await let_in(socket, self._gate, ("worker", "admin"))) is None:
            return
        line = _Line(socket)
        self._threads.submit(self._attend, line, caller)
        jobs = [asyncio.create_task(job) for job in (line.read(), line.write(), self._until_revoked(socket))]
        try:
            await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
        finally:
            line.cut()
            for job in jobs:
                job.cancel()
        with suppress(WebSocketDisconnect, RuntimeError):
            await socket.close(_REFUSED if line.refusal else 1000, line.refusal.encode()[:120].decode(errors="ignore"))

    def _attend(self, line: "_Line", caller: Caller) -> None:
        try:
            if not isinstance(claim := line.receive(), TicketClaim):
                raise UserError("A line starts with a claim.")
            if claim.version != __version__:
                raise UserError(f"The server has {APP_NAME} {__version__}, and its workers must have the same.")
            self._services.assignments.claim(claim, line, caller)
        except UserError as refusal:
            line.refusal = str(refusal)
        except Exception:
            logger.exception("A worker's claim failed")
        finally:
            line.cut()

    async def _until_revoked(self, socket: WebSocket) -> None:
        while await run_in_threadpool(self._services.tokens.identify, token_of(socket)):
            await asyncio.sleep(_TOKEN_SECONDS)


class _Line:
    """Implements `Channel`, for any thread. `read` and `write` run on the server's event loop."""

    def __init__(self, socket: WebSocket) -> None:
        self.is_cut = False
        self.refusal = ""
        self._socket = socket
        self._loop = asyncio.get_running_loop()
        self._in: queue.SimpleQueue[bytearray | None] = queue.SimpleQueue()
        self._out: asyncio.Queue[bytes | None] = asyncio.Queue()

    def send(self, message: Message) -> None:
        if not self.is_cut:
            self._post(message.line())

    def receive(self) -> ToServer | None:
        data = None if self.is_cut else self._in.get()
        try:
            message: ToServer | None = None if data is None or self.is_cut else _decode(data)
        except (msgspec.DecodeError, RecursionError):
            self.cut()
            return None
        return message

    def cut(self) -> None:
        """Closes the channel. Queued messages are still sent, but no more messages are received."""
        self.is_cut = True
        self._in.put(None)
        self._post(None)

    async def read(self) -> None:
        """A long message comes in several frames."""
        data, most = bytearray(), _MOST_CLAIM_BYTES
        while frame := (await self._socket.receive()).get("bytes"):
            if len(data) + len(frame) > most:
                self.refusal = "A message is too large."
                return
            data += frame
            if data.endswith(b"\n"):
                self._in.put(data)
                data, most = bytearray(), MOST_LINE_BYTES

    async def write(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            while data := await self._out.get():
                await self._socket.send_bytes(data)

    def _post(self, data: bytes | None) -> None:
        with suppress(RuntimeError):  # The server has stopped.
            self._loop.call_soon_threadsafe(self._out.put_nowait, data)
