"""The routes on which other machines report. They are Kinenix's, so its workers can report here too."""

import asyncio
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from tipeline.api.auth import Authenticator, address_of, body_of
from tipeline.db.errors import StorageError
from tipeline.features.machines.endpoints import MOST_LOG_BYTES
from tipeline.features.machines.telemetry.heartbeat import Heartbeat
from tipeline.features.machines.telemetry.log_schema import read_report
from tipeline.features.machines.telemetry.run_import import receive
from tipeline.features.machines.token_ties import NotTheirs
from tipeline.features.machines.tokens import Caller
from tipeline.rpc import Role
from tipeline.services import Services
from tipeline.workflow.problems import UserError

_ROLES: tuple[Role, ...] = ("worker", "admin")
_MOST_BEAT_BYTES = 16_000
_MOST_PER_COMMIT = 50
_SMALL_LOG_BYTES = 1_000_000
_TRUST_SECONDS = 2
_GAP_SECONDS = 0.02
"""The pause between commits. A commit costs more than a small log, and SQLite does not queue other writers."""


class _Job(NamedTuple):
    write: Callable[[], Any]
    outcome: Future[Any]


class Intake:
    """Stores reports on one thread. Reports that arrive during a commit share the next, and are answered after it."""

    def __init__(self, services: Services, gate: Authenticator) -> None:
        self._services, self._gate = services, gate
        self._room, self._room_for_large = asyncio.Semaphore(2 * _MOST_PER_COMMIT), asyncio.Semaphore(4)
        self._waiting: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._keep_storing, name="intake", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    async def check_token(self, request: Request) -> JSONResponse:
        """Checks a starting worker's token, name and labels, so the worker learns at once what its token forbids."""
        caller = await self._gate.admit(request, _ROLES)
        if machine := request.query_params.get("machine", "")[:200]:
            labels = request.query_params.getlist("label")
            await self._commit(lambda: self._services.tokens.require_worker(caller, machine, labels))
        return JSONResponse({"status": "ok"})

    async def heartbeat(self, request: Request) -> JSONResponse:
        caller = await self._gate.admit(request, _ROLES)
        try:
            beat = msgspec.json.decode(await body_of(request, _MOST_BEAT_BYTES), type=Heartbeat, strict=False)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise UserError(f"That is not a heartbeat: {error}.") from None
        beat.ip_address = beat.ip_address or address_of(request)
        await self._commit(lambda: self._hear(caller, beat))
        return JSONResponse({"status": "ok", "worker_id": beat.worker_id})

    async def telemetry(self, request: Request) -> JSONResponse:
        caller = await self._gate.admit(request, _ROLES, _TRUST_SECONDS)
        is_small = int(request.headers.get("content-length", MOST_LOG_BYTES)) <= _SMALL_LOG_BYTES
        async with self._room if is_small else self._room_for_large:
            body = await body_of(request, MOST_LOG_BYTES)
            run = await self._commit(lambda: self._receive(caller, body))
        return JSONResponse({"status": "recorded", "execution_id": run})

    def _hear(self, caller: Caller, beat: Heartbeat) -> None:
        self._services.tokens.require_worker(caller, beat.worker_id)
        self._services.machines.hear(beat)

    def _receive(self, caller: Caller, body: bytes) -> str:
        report = read_report(body)
        self._services.tokens.require_worker(caller, report.worker_id)
        return receive(report)

    async def _commit(self, write: Callable[[], Any]) -> Any:
        self._waiting.put(job := _Job(write, Future()))
        try:
            return await asyncio.wrap_future(job.outcome)
        except NotTheirs as refusal:  # Unlike after a 422, the sender keeps the run until this is put right.
            raise HTTPException(403, str(refusal)) from None

    def _keep_storing(self) -> None:
        while first := self._waiting.get():
            batch, began = [first], time.monotonic()
            while len(batch) < _MOST_PER_COMMIT and not self._waiting.empty():
                if (following := self._waiting.get()) is None:
                    self._waiting.put(None)
                    break
                batch.append(following)
            self._store([job for job in batch if job.outcome.set_running_or_notify_cancel()])
            time.sleep(min(_GAP_SECONDS + (time.monotonic() - began) / 10, 0.1))

    def _store(self, batch: list[_Job]) -> None:
        try:
            with self._services.store.writing():
                results = [job.write() for job in batch]
        except Exception as error:  # noqa: BLE001
            if len(batch) == 1 or isinstance(error, StorageError):
                for job in batch:
                    job.outcome.set_exception(error)
            else:  # Store each log alone, so that a bad log does not fail the others.
                for job in batch:
                    self._store([job])
        else:
            for job, result in zip(batch, results, strict=True):
                job.outcome.set_result(result)
