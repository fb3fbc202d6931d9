"""The routes on which other machines report. They are Kinenix's, so its workers can report here too."""

import asyncio
import queue
import threading
from concurrent.futures import Future

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse

from tipeline.core import Core
from tipeline.core.endpoints import MOST_LOG_BYTES
from tipeline.core.machines import Heartbeat
from tipeline.core.tokens import Role
from tipeline.history.receiving import receive
from tipeline.history.reported import read_report
from tipeline.remote.gate import Gate, address_of, body_of
from tipeline.store.faults import StorageFault
from tipeline.workflow.problems import Refusal

_ROLES: tuple[Role, ...] = ("worker", "admin")
_MOST_BEAT_BYTES = 16_000
_MOST_PER_COMMIT = 50


class Intake:
    """One thread stores the runs. Those that have come in meanwhile share a commit, and are answered after it."""

    def __init__(self, core: Core, gate: Gate) -> None:
        self._core, self._gate = core, gate
        self._room = asyncio.Semaphore(2 * _MOST_PER_COMMIT)
        self._waiting: queue.SimpleQueue[tuple[bytes, Future[str]] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._keep_storing, name="intake", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    async def check_token(self, request: Request) -> JSONResponse:
        await self._gate.admit(request, _ROLES)
        return JSONResponse({"status": "ok"})

    async def heartbeat(self, request: Request) -> JSONResponse:
        await self._gate.admit(request, _ROLES)
        try:
            beat = msgspec.json.decode(await body_of(request, _MOST_BEAT_BYTES), type=Heartbeat, strict=False)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise Refusal(f"That is not a heartbeat: {error}.") from None
        beat.ip_address = beat.ip_address or address_of(request)
        await run_in_threadpool(self._core.machines.hear, beat)
        return JSONResponse({"status": "ok", "worker_id": beat.worker_id})

    async def telemetry(self, request: Request) -> JSONResponse:
        await self._gate.admit(request, _ROLES)
        async with self._room:
            stored: Future[str] = Future()
            self._waiting.put((await body_of(request, MOST_LOG_BYTES), stored))
            return JSONResponse({"status": "recorded", "execution_id": await asyncio.wrap_future(stored)})

    def _keep_storing(self) -> None:
        while first := self._waiting.get():
            batch = [first]
            while len(batch) < _MOST_PER_COMMIT and not self._waiting.empty():
                if (following := self._waiting.get()) is None:
                    self._waiting.put(None)
                    break
                batch.append(following)
            self._store([(body, stored) for body, stored in batch if stored.set_running_or_notify_cancel()])

    def _store(self, batch: list[tuple[bytes, Future[str]]]) -> None:
        try:
            with self._core.store.writing():
                identifiers = [receive(read_report(body)) for body, _ in batch]
        except Exception as error:  # noqa: BLE001
            if len(batch) == 1 or isinstance(error, StorageFault):
                for _, stored in batch:
                    stored.set_exception(error)
            else:  # One bad log must not cost the others their place.
                for one in batch:
                    self._store([one])
        else:
            for (_, stored), identifier in zip(batch, identifiers, strict=True):
                stored.set_result(identifier)
