"""Where a run is: the blocks and steps that are open."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from tipeline.engine.basics.control_flow import ErrorInfo
from tipeline.engine.basics.scope import Scope
from tipeline.sdk import Effect, Handle, Row, Value
from tipeline.workflow.model import SIGN_IN, Step, Workflow

CLEANUP = ("on_error", "finally")


class CallSite:
    """A step, as reached by one chain of calls. What is the same for each of its executions is worked out once."""

    __slots__ = (
        "edits",
        "inside",
        "is_control_flow",
        "is_pure",
        "path",
        "record",
        "section",
        "step",
        "subflow",
        "workflow",
    )

    def __init__(self, step: Step, block: "Block") -> None:
        self.step = step
        self.workflow: Workflow = block.scope.workflow
        self.subflow = self.workflow.name if block.scope.depth else None
        owner = block.owner
        self.path: str = f"{owner.site.path if owner else self.workflow.name} > {step.name}"
        self.section: str = owner.site.section if owner else block.kind
        self.inside: dict[Step, CallSite] = {}
        group = step.action_name.partition(".")[0]
        is_flow = group in ("flow", "subtask", "variable", "approval") or step.action_name == SIGN_IN
        self.is_control_flow = is_flow and step.action_name != "flow.wait"
        """The action only tells the engine what to do."""
        self.is_pure = self.is_control_flow or (
            step.action.effect is Effect.PURE and not (step.retry or step.timeout or step.cache)
        )
        """The action's function is simply called, and is called again in a replay."""
        self.edits = step.action.effect is Effect.PURE and step.action.gives_handle
        """The step may change an open workbook."""
        self.record: Any = None
        """For the Host's own use."""


@dataclass(slots=True, eq=False)
class Iteration:
    """One pass of a loop."""

    index: int
    of: int | None
    label: str | None = None
    labels: str = ""
    """The item's label with the labels of the items around it. These name the item, whichever steps lead to it."""
    value: Value = None
    variable: str | None = None
    already_done: bool = False
    """An earlier run of the retry chain has finished this item."""


class Block:
    """A list of steps being run."""

    __slots__ = (
        "chain", "cleanup", "in_loop", "iteration", "key", "kind", "loop", "owner", "previous", "reason", "scope",
        "sites", "started", "status", "steps", "switch", "tick", "try_number",
    )  # fmt: skip

    def __init__(self, kind: str, key: str, owner: "Execution | None", scope: Scope, tick: int) -> None:
        self.kind = kind
        self.key = key
        self.try_number = owner.retries if owner else 0
        self.owner = owner
        self.scope = scope
        self.tick = tick
        self.started = time.time()
        self.status = "done"
        self.steps: Sequence[Step] = ()
        self.reason: str | None = None
        self.iteration: int | None = None
        self.previous: Value = None
        self.chain: bool | str = False
        """Whether a branch of the open if or switch was taken; in a preview, the step that this depends on."""
        self.switch: str | None = None
        self.sites: dict[Step, CallSite] = owner.site.inside if owner else {}
        outer = owner.block if owner else None
        self.loop: Iteration | None = outer.loop if outer else None
        """The nearest item or, outside any, the nearest pass."""
        self.cleanup: bool = kind in CLEANUP or bool(outer and outer.cleanup)
        self.in_loop: bool = kind in ("item", "pass") or bool(outer and outer.in_loop and outer.scope is scope)

    @property
    def address(self) -> str:
        key = f"~{self.try_number}{self.key}" if self.try_number else self.key
        return f"{self.owner.address if self.owner else ''}/{key}"

    @property
    def place(self) -> str:
        return f"{self.owner.place if self.owner else ''}/{self.key}"

    @property
    def label(self) -> str | None:
        return self.loop.label if self.loop else None

    @property
    def labels(self) -> str:
        return self.loop.labels if self.loop else ""

    @property
    def already_done(self) -> bool:
        return bool(self.loop and self.loop.already_done)


class Appending(Protocol):
    """The rows that a step appends to a file. See `AppendedRows`."""

    def marks(self) -> list[int]: ...
    def keep(self, earlier: Row) -> bool: ...
    def missing(self) -> list[Value]: ...


def _cannot_tell() -> None:
    return None


class Execution:
    """One step being run."""

    __slots__ = (
        "appended", "arguments", "block", "fault", "handled", "handles", "is_there", "note", "own_fault", "position",
        "retries", "round", "session", "shown", "site", "skipped", "started", "status", "tick", "try_tick", "update",
        "warnings",
    )  # fmt: skip

    def __init__(self, site: CallSite, block: Block, position: int, tick: int) -> None:
        self.site = site
        self.block = block
        self.position = position
        self.tick = self.try_tick = tick
        self.started = time.time()
        self.status = "completed"
        self.retries = 0
        self.round = 0
        """How often the step's templates have been evaluated anew, as a While loop's are."""
        self.skipped: str | None = None
        self.note: str | None = None
        self.warnings: list[str] | None = None
        self.fault: ErrorInfo | None = None
        self.own_fault = False
        """The fault arose here, not in a step inside."""
        self.handled: str | None = None
        self.session: Handle | None = None
        """The stateful session that the step uses."""
        self.handles: Sequence[Handle] = ()
        """The handles among the arguments of a step that reads or changes files."""
        self.arguments: Row = {}
        """Of a step that is more than a calculation."""
        self.appended: Appending | None = None
        self.update: Row | None = None
        """The path, key and values, if the action updates a row."""
        self.shown: Value = None
        """The step's parameters, redacted. A later run with other values shows the difference."""
        self.is_there: Callable[[], bool | None] = _cannot_tell
        """Whether what the step added to a file in an earlier run is still in the file."""

    @property
    def address(self) -> str:
        """The step's path through the blocks. The path holds items' labels, so only a keyed hash of it is stored."""
        return f"{self.block.address}/{self.site.step.identifier}"

    @property
    def place(self) -> str:
        """Like the address, but the same in each try of the steps around this step."""
        return f"{self.block.place}/{self.site.step.identifier}"

    def lineage(self) -> Iterator["Execution"]:
        """This step, and then each step around it."""
        place: Execution | None = self
        while place:
            yield place
            place = place.block.owner

    def warn(self, message: str) -> None:
        self.warnings = [*(self.warnings or ()), message][:100]

    def may_retry(self, fault: ErrorInfo) -> bool:
        retry = self.site.step.retry
        if retry is None or self.retries >= retry.times or fault.type != "Technical":
            return False
        return retry.even_if_sent or not fault.maybe_sent

    def next_wait(self) -> float:
        retry = self.site.step.retry
        return min(retry.wait * retry.backoff**self.retries, 86_400) if retry else 0


@dataclass(slots=True)
class ItemTally:
    total: int = 0
    done: int = 0
    failed: int = 0
    inherited: int = 0
    """How many of the done items an earlier run of the retry chain did."""
    counted: bool = False
    """A labelled loop was reached."""
    unhandled_failures: int = 0
    """Failures that the run went on after, without a retry or a fallback making them good."""
