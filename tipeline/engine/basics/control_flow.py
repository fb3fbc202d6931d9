"""The ways in which a step ends other than with a result.

They pass through actions' code, so none of them is an `Exception` that an action might catch by accident.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import msgspec


class ErrorInfo(msgspec.Struct):
    """What went wrong, in the user's words."""

    message: str
    cause: str = ""
    fix: str = ""
    type: str = "Technical"
    exception: str = "StepError"
    maybe_sent: bool = False
    parameter: str | None = None
    screenshot: str = ""
    fatal: bool = False
    """No retry, fallback or `onError` may handle the failure."""


class Signal(BaseException):
    pass


@dataclass(eq=False)
class ActionFailed(Signal):
    """An action has failed, now or in the journal. The failure is not yet on record for its step."""

    fault: ErrorInfo


@dataclass(eq=False)
class StepFailed(Signal):
    """A step has failed, and the failure is on record. Travels outward to a step that handles it."""

    fault: ErrorInfo
    tick: int
    """Where a resumed run starts again."""
    blamed: int
    """The tick of the step that the failure is recorded for."""
    error: dict[str, object]
    """What templates see as `_error`."""
    owner: int | None = None
    """The tick of the first step or block that may handle the failure: the one whose time is up or, for a fatal fault,
    the main block.
    """
    declined: Sequence[object] = ()
    """The user has said that the fallbacks of these steps must not run."""


@dataclass(eq=False)
class Expired(Signal):
    owner: int
    name: str
    seconds: float
    maybe_sent: bool = False

    def fault(self) -> ErrorInfo:
        return ErrorInfo(
            f"“{self.name}” took longer than its limit of {self.seconds:g} s.",
            "The time-out was reached before the work was done.",
            "Check that what it waits for is available, or give it a longer time-out.",
            exception="TimeoutError",
            maybe_sent=self.maybe_sent,
        )


@dataclass(eq=False)
class Canceled(Signal):
    tick: int


@dataclass(eq=False)
class Paused(Signal):
    """The run needs a person. Nothing more runs, not even Finally."""

    kind: Literal["approval", "unknown", "changed", "labels", "stale", "data"]
    key: str
    message: str
    step: str | None = None
    item: str | None = None
    lines: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Aborted(Signal):
    """The run cannot be recorded any more, so nothing more may run."""

    message: str
    cause: str = "The run could not be recorded."


@dataclass(eq=False)
class LoopJump(Signal):
    leaves_loop: bool


class Stopped(Signal):
    """The workflow, or sub-workflow, ends here as completed."""


class PreviewStop(Signal):
    """A preview has reached the step that it was to end with."""


@dataclass(eq=False)
class DependsOn(Signal):
    """In a preview, a step needs the result of one that was not run."""

    step: str
