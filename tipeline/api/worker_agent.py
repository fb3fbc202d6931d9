"""A remote worker's agent. It starts each run's process, and connects that process to the server by a WebSocket."""

import hashlib
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import msgspec
from filelock import FileLock, Timeout
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection

from tipeline import __version__
from tipeline.api.rpc_client import LinkDown, opened
from tipeline.features.machines.endpoints import ServerEndpoint
from tipeline.features.runs.locks import remove_lock_files
from tipeline.features.runs.process import messages
from tipeline.features.runs.process.handle import RunProcess
from tipeline.services import Services
from tipeline.workflow.problems import UserError

_FRAME_BYTES = 1_000_000
_PING_SECONDS = 20

_decode = msgspec.json.Decoder(messages.FromServer).decode


class WorkerAgent:
    def __init__(self, services: Services, server: ServerEndpoint, name: str) -> None:
        self.name = name
        self.server = server
        self.id = hashlib.sha256(f"{name}\0{services.home.root}".encode(errors="replace")).hexdigest()[:24]
        """The worker's id. A run that has changed files continues only on a worker with the same name and home."""
        self._services = services
        self._lock = threading.Lock()
        self._hosted: dict[int | str, _HostedRun] = {}
        self._sockets: set[ClientConnection] = set()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        home = self._services.home
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(home.locks / "site", blocking=False))
            except Timeout:
                raise UserError(f"A worker is at work in {home.root} already. Give that one more --slots.") from None
            for left in home.scratch.glob("run-*"):  # Left by a worker that was killed.
                if not left.name.removeprefix("run-").isdigit():
                    shutil.rmtree(left, ignore_errors=True)
            self._services.processes.keep_spare()
            yield

    @property
    def busy_with(self) -> list[str]:
        with self._lock:
            return [hosted.title for hosted in self._hosted.values()]

    def work_on(self, ticket: str, turn: float) -> str | None:
        """Works on a ticket. Returns a queue if the ticket must go there instead.

        Raises a UserError if the link drops.
        """
        with ExitStack() as held, ExitStack() as hosting:
            socket = held.enter_context(opened(self.server, "work", _PING_SECONDS))
            self._sockets.add(socket)
            held.callback(self._sockets.discard, socket)
            try:
                socket.send(messages.TicketClaim(ticket, turn, self.id, self.name, __version__).line())
                hosted = None
                while not isinstance(message := _decode(socket.recv()), messages.Done):
                    if isinstance(message, messages.Job | messages.Kill):
                        hosting.close()
                    if isinstance(message, messages.Job):
                        hosted = hosting.enter_context(self._hosting(message, socket))
                    elif hosted and not isinstance(message, messages.Kill):
                        hosted.process.send(message)
            except ConnectionClosed as closed:
                reason = closed.rcvd.reason if closed.rcvd else ""
                raise LinkDown(f"The line to “{self.server.name}” was cut. {reason}".strip()) from closed
        return message.elsewhere

    def cut_lines(self) -> None:
        """Closes all connections. The runs stop at once, and the server offers them again."""
        for socket in list(self._sockets):
            socket.close()

    @contextmanager
    def _hosting(self, job: messages.Job, socket: ClientConnection) -> Iterator["_HostedRun"]:
        home, run = self._services.home, job.run
        with self._lock:
            if earlier := self._hosted.get(run):  # An earlier process of this run has not ended yet.
                earlier.end()
            self._hosted[run] = hosted = _HostedRun(self._services.processes.take(), job, socket)
        hosted.process.send(msgspec.structs.replace(job, home=str(home.root)))
        self._services.processes.replenish()
        try:
            yield hosted
        finally:
            with self._lock:
                hosted.end()
                if self._hosted.get(run) is hosted:
                    del self._hosted[run]
                    shutil.rmtree(home.scratch_of(run), ignore_errors=True)
                    remove_lock_files(home, run)
            hosted.passing_on.join()


class _HostedRun:
    """A run's process on this worker. All its messages are forwarded to the server."""

    def __init__(self, process: RunProcess, job: messages.Job, socket: ClientConnection) -> None:
        self.process, self.title = process, job.title
        self._has_ended = False
        self.passing_on = threading.Thread(target=self._pass_on, args=(socket,), name="guest", daemon=True)
        self.passing_on.start()

    def end(self) -> None:
        if not self._has_ended:
            self._has_ended = True
            self.process.end()

    def _pass_on(self, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed):  # The thread that reads the socket handles the closing.
            while message := self.process.inbox.get():
                line = message.line()
                for start in range(0, len(line), _FRAME_BYTES):
                    socket.send(line[start : start + _FRAME_BYTES])
            socket.send(messages.Ended().line())
