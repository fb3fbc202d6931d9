"""Calling a run's storage from another machine. `remote/storage_server.py` is the other end."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn, Protocol, cast

from tipeline.db.errors import StorageError
from tipeline.engine.basics.control_flow import Aborted
from tipeline.features.alerts.board import AlertBoard
from tipeline.features.runs.history.batch_writer import Batch
from tipeline.features.runs.history.changes import Obstacles, Stored
from tipeline.features.runs.process.messages import StorageCall
from tipeline.features.runs.process.parent import ParentLink
from tipeline.features.runs.storage import RunStorage
from tipeline.features.runs.storage.items import ItemStorage
from tipeline.features.runs.storage.memory import MemoryStorage
from tipeline.features.runs.storage.records import RecordStorage
from tipeline.features.runs.storage.recovery import RecoveryStorage
from tipeline.features.runs.storage.workflows import WorkflowStorage
from tipeline.rpc import Proxy, operation, operations_of
from tipeline.sdk import DataError, Handle, Row, StepError
from tipeline.workflow.problems import UserError
from tipeline.workflow.serialization import pack_typed, unpack

MOST_LINE_BYTES = 256_000_000
"""The size limit of one encoded call or reply."""
FRESH_SECONDS = 2.0
"""Before an effect, the server's confirmation that this worker still has the run must be newer than this."""
ERRORS: tuple[type[Exception], ...] = (DataError, StepError, StorageError, UserError)
"""The exceptions that a call can raise, subclasses first."""


class AccountCalls(Protocol):
    @operation("worker")
    def names(self) -> list[str]: ...
    @operation("worker")
    def get(self, name: str) -> Row | None: ...

    @operation("worker")
    def hold(self, name: str) -> Row:
        """Locks the account and returns its value. No other run can renew the account until `let_go`."""

    @operation("worker")
    def let_go(self, name: str, before: Row, after: Row) -> None: ...


class BundledFileCalls(Protocol):
    @operation("worker")
    def digests(self, origin: str) -> dict[str, str]:
        """Returns the digests of a workflow's companion files, by path relative to the workflow's folder."""

    @operation("worker")
    def read(self, origin: str, name: str, start: int) -> bytes:
        """Returns part of a companion file from offset `start`, or empty bytes past the end."""


class RollbackCalls(Protocol):
    @operation("worker")
    def changes(self) -> list[Stored]: ...
    @operation("worker")
    def kept_part(self, digest: str, part: int) -> bytes | None: ...
    @operation("worker")
    def report(self, obstacles: Obstacles) -> None: ...


STORAGE_OPERATIONS = operations_of(
    {
        "storage": RunStorage,
        "records": RecordStorage,
        "recovery": RecoveryStorage,
        "memory": MemoryStorage,
        "items": ItemStorage,
        "workflows": WorkflowStorage,
        "alerts": AlertBoard,
        "accounts": AccountCalls,
        "companions": BundledFileCalls,
        "rollback": RollbackCalls,
    }
)


def packed(value: Any) -> bytes:
    return pack_typed(value, _stays_here)


def _stays_here(value: Any) -> NoReturn:
    what = f"An open {value.kind}" if isinstance(value, Handle) else f"A {type(value).__name__}"
    raise StepError(f"{what} cannot leave the worker that this run is on.", fix="Pass on its data or its path instead.")


def storage_proxy(link: ParentLink, part: str) -> Any:
    return Proxy(part, partial(_call, link))


def _call(link: ParentLink, name: str, /, *positional: Any, **named: Any) -> Any:
    declared = STORAGE_OPERATIONS[name]
    call = StorageCall(name, packed(declared.name_arguments(*positional, **named)))
    if len(call.arguments) > MOST_LINE_BYTES * 0.7:
        cause = "A worker sends each result that the run depends on to the server."
        raise Aborted("A step's result is too large for a worker: the limit is about 130 MB.", cause)
    answer = link.ask(call)
    if answer.error:
        kind, (message, *more) = next(k for k in ERRORS if k.__name__ == answer.error[0]), answer.error[1]
        raise kind(message, cause=more[0], fix=more[1]) if issubclass(kind, StepError) else kind(message)
    return declared.read_result(unpack(answer.result, handles=False))


class _RecordsProxy(Proxy):
    def __init__(self, link: ParentLink) -> None:
        super().__init__("records", partial(_call, link))
        self._lines: deque[bytes] = deque()

    def log(self, lines: bytes) -> None:
        self._lines.append(lines)

    def commit(self, batch: Batch, sync: bool) -> None:
        if self._lines:
            self._send("records.log", b"".join([self._lines.popleft() for _ in range(len(self._lines))]))
        while True:
            asked = time.time()  # By the wall clock, which goes on while a machine sleeps.
            self._send("records.commit", batch, sync)
            if not sync or time.time() - asked < FRESH_SECONDS:
                return
            batch = Batch()  # This worker may have been suspended and replaced since the server replied.


class _AccountsProxy(Proxy):
    def renew(self, name: str, renewed: Callable[[Row], Row]) -> Row:
        after: Row
        before = after = self._send("accounts.hold", name)
        try:
            after = renewed(before)
        finally:
            self._send("accounts.let_go", name, before, after)
        return after


class _RunStorageProxy(Proxy):
    def __init__(self, link: ParentLink) -> None:
        super().__init__("storage", partial(_call, link))
        self.records, self.accounts = _RecordsProxy(link), _AccountsProxy("accounts", partial(_call, link))
        self.recovery, self.memory = storage_proxy(link, "recovery"), storage_proxy(link, "memory")
        self.workflows, self.alerts = storage_proxy(link, "workflows"), storage_proxy(link, "alerts")
        self.items = storage_proxy(link, "items")


def remote_storage(link: ParentLink) -> RunStorage:
    return cast(RunStorage, _RunStorageProxy(link))
