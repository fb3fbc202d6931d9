"""What a front end asks of a run, and what it gets to see while stepping through one."""

from datetime import date, datetime
from typing import Any, Literal

from tipeline.db.paging import Schema


class RunRequest(Schema):
    task: str | None = None
    """An installed workflow's identifier or name. Give this or `file`."""
    file: str | None = None
    document: dict[str, Any] | None = None
    """A draft to run in place of the task's saved version."""
    inputs: dict[str, Any] = {}
    base: str | None = None
    """The folder against which relative paths in the inputs are resolved."""
    preview: bool = False
    cache: Literal["use", "off", "refresh"] = "use"
    trigger: str = "manual"
    trigger_data: Any = None
    """What templates see as `_trigger`."""
    scheduled_for: datetime | None = None
    """The scheduled time, in the schedule's time zone. Its date is `_run.today`."""
    until: str | None = None
    """The identifier of a step after which a preview ends."""
    breakpoints: list[str] | None = None
    """Step through the run, halting before these steps. An empty list halts before the first step."""
    answered_in: str | None = None
    """The identifier of a preview whose answers hold for this run too."""
    hidden: list[Any] = []
    """Values among the inputs that the records treat as secrets, such as those of an app's password fields."""
    day: date | None = None
    """`_run.today`, for a run that inherits its day from another run."""


class ResumeRequest(Schema):
    variables: dict[str, Any] = {}
    """Corrections, which apply from the point of resuming."""
    base: str | None = None
    answer: Literal["retry", "skip"] | None = None
    """The answer to the question that the run is waiting on."""
    for_all: bool = False
    """Give the same answer to later questions of the same kind."""
    choice: str | None = None
    """The key of a choice, where a step has asked about its data."""
    question: str | None = None
    """The key of the question that the user saw. If the run now waits on another question, the request is refused."""


class Sample(Schema):
    """A value for the builder to show, with secrets masked and long lists and texts cut."""

    name: str
    type: str
    value: Any
    size: int | None = None
    """The real length of a list."""


class Samples(Schema):
    variables: list[Sample]
    """Each variable's last value; for a loop's variable, its first."""
    results: dict[str, Sample]
    """The first result of each step, by its identifier."""


class Halt(Schema):
    """The step before which the debugger has halted a run."""

    step: str
    name: str
    origin: str
    item: str | None
    variables: list[Sample]
    refusal: str | None = None
    """Why the last change of variables was refused."""
