"""Answers the calls of a worker on another machine, and gives it only the secrets that its run's workflows name."""

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tipeline.db.errors import StorageError
from tipeline.db.globals import Global
from tipeline.engine.files.filesystem import Disk
from tipeline.features.runs.history.statements import Write
from tipeline.features.runs.process.messages import StorageCall, StorageReply
from tipeline.features.runs.process.remote_storage import ERRORS, STORAGE_OPERATIONS, packed
from tipeline.features.runs.storage import RunStorage
from tipeline.sdk import Row, StepError, Value
from tipeline.sdk.models import Endpoint
from tipeline.workflow.bundled_files import companions
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.model import Workflow
from tipeline.workflow.permission_scan import survey
from tipeline.workflow.serialization import unpack
from tipeline.workflow.source import Bundle

_PART_BYTES = 4_000_000

logger = logging.getLogger(__name__)


def answer(parts: Mapping[str, Any], call: StorageCall) -> StorageReply:
    """Executes a storage call. `parts` maps a prefix to an object, or a full operation name to a function."""
    try:
        arguments = STORAGE_OPERATIONS[call.operation].read_arguments(unpack(call.arguments, handles=False))
        part, _, name = call.operation.partition(".")
        return StorageReply(packed((parts.get(call.operation) or getattr(parts[part], name))(**arguments)))
    except ERRORS as error:
        texts = [error.message, error.cause, error.fix] if isinstance(error, StepError) else [str(error)]
        return StorageReply(error=(next(kind for kind in ERRORS if isinstance(error, kind)).__name__, texts))
    except Exception as error:
        logger.exception("A worker's call failed")
        message = f"The server could not carry out “{call.operation[:50]}” ({type(error).__name__})."
        return StorageReply(error=(StorageError.__name__, [message]))


def parts_of(storage: RunStorage, held: ExitStack) -> dict[str, Any]:
    guard = _Guard(storage)
    return {
        "storage": storage,
        "records": storage.records,
        "recovery": storage.recovery,
        "alerts": storage.alerts,
        "items": storage.items,
        "memory": storage.memory,
        "memory.read_global": guard.read_global,
        "memory.write_global": guard.write_global,
        "workflows": storage.workflows,
        "workflows.sub_workflow": guard.sub_workflow,
        "workflows.model": guard.model,
        "accounts": _Accounts(storage, guard, held.enter_context(ExitStack())),
        "companions": _Companions(guard.workflow),
    }


class _Guard:
    def __init__(self, storage: RunStorage) -> None:
        self._storage = storage
        self._workflows: dict[str, Workflow] = {}
        self._needs: set[str] | None = None
        self._written: set[str] = set()

    def workflow(self, origin: str) -> Workflow:
        if origin not in self._workflows:
            self._workflows[origin] = compile_workflow(
                self._storage.workflows.sources[origin], self._storage.workflows.catalog
            )
        return self._workflows[origin]

    def may_have(self, name: str) -> bool:
        if name in self._written or (found := self._storage.memory.read_global(name)) is None or not found.secret:
            return True
        if self._needs is None:
            permits = survey([self.workflow(origin) for origin in self._storage.workflows.sources])
            self._needs = {permit.target for permit in permits if permit.kind in ("secret", "variable")}
        return name in self._needs

    def require(self, name: str) -> None:
        if not self.may_have(name):
            raise StepError(
                f"The secret “{name}” is not given to the worker that this run is on.",
                cause="A worker gets only the secrets that the workflow names, and this name came from a template.",
                fix=f"List it in the workflow as “needs: [{name}]”, then retry the run.",
            )

    def read_global(self, name: str) -> Global | None:
        self.require(name)
        return self._storage.memory.read_global(name)

    def write_global(self, name: str, value: Value, secret: bool, entry: Write) -> None:
        self.require(name)
        self._storage.memory.write_global(name, value, secret, entry)
        self._written.add(name)

    def sub_workflow(self, caller: str, identifier: str | None, path: str | None) -> Bundle:
        calls = (step for step in self.workflow(caller).steps() if step.action_name == "subtask.exec")
        if all(step.fixed.get("identifier") or step.fixed.get("path") for step in calls):
            raise StepError("This workflow names no sub-workflow through a template.")
        self._needs = None
        return self._storage.workflows.sub_workflow(caller, identifier, path)

    def model(self) -> Endpoint | None:
        steps = (step for origin in self._storage.workflows.sources for step in self.workflow(origin).steps())
        if not any(step.action_name.startswith("ai.") or step.action.plugin for step in steps):
            raise StepError("This workflow has no step that asks a model.")
        return self._storage.workflows.model()


class _Accounts:
    """Implements `AccountCalls`."""

    def __init__(self, storage: RunStorage, guard: _Guard, holding: ExitStack) -> None:
        self._accounts, self._guard, self._holding = storage.accounts, guard, holding

    def names(self) -> list[str]:
        return [name for name in self._accounts.names() if self._guard.may_have(name)]

    def get(self, name: str) -> Row | None:
        self._guard.require(name)
        return self._accounts.get(name)

    def hold(self, name: str) -> Row:
        self._guard.require(name)
        return self._holding.enter_context(self._accounts.held(name))

    def let_go(self, name: str, before: Row, after: Row) -> None:
        with self._holding:
            self._guard.require(name)
            self._accounts.replace(name, before, after)


class _Companions:
    """Implements `BundledFileCalls`. A `.env` file is never sent to a worker."""

    def __init__(self, workflow: Callable[[str], Workflow]) -> None:
        self._workflow = workflow
        self._files: dict[str, dict[str, Path]] = {}

    def digests(self, origin: str) -> dict[str, str]:
        found = companions(self._workflow(origin))
        self._files[origin] = {str(name): file for file, name in found if name.name != ".env"}
        return {name: str(Disk().digest(file.resolve())) for name, file in self._files[origin].items()}

    def read(self, origin: str, name: str, start: int) -> bytes:
        with self._files[origin][name].open("rb") as file:
            file.seek(start)
            return file.read(_PART_BYTES)
