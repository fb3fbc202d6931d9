"""Calling a run's clerk from another machine. `worker.serving` is the other end."""

import time
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NoReturn, Protocol, cast, get_type_hints

from tipeline.db.errors import StorageError
from tipeline.engine.control_flow import Aborted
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
from tipeline.sdk import DataError, Handle, Row, StepError
from tipeline.workflow.problems import UserError
from tipeline.workflow.serialization import pack_typed, typed, unpack

MOST_LINE_BYTES = 256_000_000
"""Of one call or answer, encoded."""
FRESH_SECONDS = 2.0
"""How old the server's word may be that a worker still has its run, when it goes on to an effect."""
ERRORS: tuple[type[Exception], ...] = (DataError, StepError, StorageError, UserError)
"""What a call can raise, the more special ones first."""


class AccountCalls(Protocol):
    def names(self) -> list[str]: ...
    def get(self, name: str) -> Row | None: ...

    def hold(self, name: str) -> Row:
        """Its value. Nobody else renews it until `let_go`."""

    def let_go(self, name: str, before: Row, after: Row) -> None: ...


class BundledFileCalls(Protocol):
    def digests(self, origin: str) -> dict[str, str]:
        """Of a workflow's companion files, by their paths from its folder."""

    def read(self, origin: str, name: str, start: int) -> bytes:
        """A part of one. Empty past its end."""


class RollbackCalls(Protocol):
    def changes(self) -> list[Stored]: ...
    def kept_part(self, digest: str, part: int) -> bytes | None: ...
    def report(self, obstacles: Obstacles) -> None: ...


_OFFERED: dict[str, tuple[type, str]] = {
    "storage": (RunStorage, "config"),
    "records": (
        RecordStorage,
        "commit log keep_picture entries entry_data last_change_id changes_from kept_part keep_samples pause end "
        "break_off",
    ),
    "recovery": (RecoveryStorage, "ticks close_gap inputs accept_stale_inputs changes strike drop warn"),
    "memory": (
        MemoryStorage,
        "global_names read_global check_global write_global lock_global unlock_global cached cache decision",
    ),
    "items": (
        ItemStorage,
        "remembered remembered_by half_done leave_half_done other_sender undone_sender stopped_in claim release",
    ),
    "library": (WorkflowStorage, "sub_workflow start_run grants refused model"),
    "alerts": (AlertBoard, "raise_ resolve"),
    "accounts": (AccountCalls, "names get hold let_go"),
    "companions": (BundledFileCalls, "digests read"),
    "rollback": (RollbackCalls, "changes kept_part report"),
}


@cache
def types_of(operation: str) -> tuple[Any, Any]:
    """Of its arguments together, and of its result. Raises a KeyError for what is not offered."""
    part, _, name = operation.partition(".")
    kind, names = _OFFERED[part]
    hints = get_type_hints({each: getattr(kind, each) for each in names.split()}[name])
    result = hints.pop("return")
    return cast(Any, tuple)[tuple(hints.values())], result


def packed(value: Any) -> bytes:
    return pack_typed(value, _stays_here)


def _stays_here(value: Any) -> NoReturn:
    what = f"An open {value.kind}" if isinstance(value, Handle) else f"A {type(value).__name__}"
    raise StepError(f"{what} cannot leave the worker that this run is on.", fix="Pass on its data or its path instead.")


class StorageProxy:
    """Each method is the operation of that name in one part of the clerk."""

    def __init__(self, link: ParentLink, part: str) -> None:
        self._link, self._part = link, part

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(self._call, name)

    def _call(self, name: str, *arguments: Any) -> Any:
        call = StorageCall(f"{self._part}.{name}", packed(arguments))
        if len(call.arguments) > MOST_LINE_BYTES * 0.7:
            cause = "A worker sends each result that the run depends on to the server."
            raise Aborted("A step's result is too large for a worker: the limit is about 130 MB.", cause)
        answer = self._link.ask(call)
        if answer.error:
            kind, (message, *more) = next(k for k in ERRORS if k.__name__ == answer.error[0]), answer.error[1]
            raise kind(message, cause=more[0], fix=more[1]) if issubclass(kind, StepError) else kind(message)
        return typed(unpack(answer.result, handles=False), types_of(call.operation)[1])


class _RecordsProxy(StorageProxy):
    def __init__(self, link: ParentLink) -> None:
        super().__init__(link, "records")
        self._lines: deque[bytes] = deque()

    def log(self, lines: bytes) -> None:
        self._lines.append(lines)

    def commit(self, batch: Batch, sync: bool) -> None:
        if self._lines:
            self._call("log", b"".join([self._lines.popleft() for _ in range(len(self._lines))]))
        while True:
            asked = time.time()  # By the wall clock, which goes on while a machine sleeps.
            self._call("commit", batch, sync)
            if not sync or time.time() - asked < FRESH_SECONDS:
                return
            batch = Batch()  # This machine may have stood still since the answer was sent, and been replaced.


class _AccountsProxy(StorageProxy):
    def renew(self, name: str, renewed: Callable[[Row], Row]) -> Row:
        after: Row
        before = after = self._call("hold", name)
        try:
            after = renewed(before)
        finally:
            self._call("let_go", name, before, after)
        return after


class _RunStorageProxy(StorageProxy):
    def __init__(self, link: ParentLink) -> None:
        super().__init__(link, "storage")
        self.records, self.accounts = _RecordsProxy(link), _AccountsProxy(link, "accounts")
        self.recovery, self.memory = StorageProxy(link, "recovery"), StorageProxy(link, "memory")
        self.library, self.alerts = StorageProxy(link, "library"), StorageProxy(link, "alerts")
        self.items = StorageProxy(link, "items")


def remote_storage(link: ParentLink) -> RunStorage:
    return cast(RunStorage, _RunStorageProxy(link))
