"""What an attempt is given: its workflows, inputs and the user's answers."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

import msgspec

from tipeline.sdk import Row, Value
from tipeline.workflow.data_flow import names_set
from tipeline.workflow.marking_loops import Marking, marking_loops
from tipeline.workflow.model import LOOPS, Step, Workflow
from tipeline.workflow.sends import written_back_by


class Chosen(msgspec.Struct):
    """An answer. It lasts as long as the run and its retries, since a step that only calculates asks in each replay."""

    question: str
    """A keyed digest of the step and of all that the question says."""
    choice: str
    topic: str | None = None
    """A keyed digest of the step and the topic, if the answer is also for later questions."""


@dataclass
class RunConfig:
    """What an attempt is given."""

    workflows: list[Workflow]
    """The main workflow comes first."""
    inputs: Row
    facts: Row
    """The part of `_run` that does not change."""
    worker: str
    first_run: str
    """The run's own identifier or, in a retry, the identifier of the first run of the chain."""
    locks: Path
    """The folder of the locks that the runs on this computer share."""
    preview: bool = False
    trigger_data: Value = None
    attempt: int = 1
    live_from: int = 0
    """The ticks before this one are a replay."""
    chosen: list[Chosen] = field(default_factory=list)
    """The answers to actions' questions, oldest first."""
    today: date | None = None
    """The day of the preview that this run follows, used in place of the calendar's day."""

    @cached_property
    def step_identifiers(self) -> set[str]:
        return {step.identifier for workflow in self.workflows for step in workflow.steps()}

    @cached_property
    def has_once(self) -> bool:
        """Whether any loop has `once`."""
        return any(step.params.get("once") for workflow in self.workflows for step in workflow.steps())

    @cached_property
    def marking(self) -> dict[Step, Marking]:
        """The loops that mark each item as done, in the list that the item came from."""
        return marking_loops(self.workflows)

    @cached_property
    def writing_back(self) -> set[str]:
        """The identifiers of the steps that write to a store what was calculated from it, as a balance is."""
        items = (
            names_set(step) for workflow in self.workflows for step in workflow.steps() if step.action_name in LOOPS
        )
        return set[str]().union(*written_back_by(self.workflows, but=set[str]().union(*items)).values())

    @property
    def remembers_items(self) -> bool:
        return self.has_once or bool(self.marking)


@dataclass
class Answers:
    """What the user has said, for this attempt alone."""

    kind: str | None = None
    key: str | None = None
    """None stands for the first question of that kind."""
    answer: str | None = None
    for_all: dict[str, str] = field(default_factory=dict)

    def take(self, kind: str, key: str) -> str | None:
        if kind == self.kind and self.key in (None, key):
            self.kind = None
            return self.answer
        return self.for_all.get(kind)
