"""One attempt at one run, from its first step to its ending."""

import logging
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Literal

from tipeline.engine.access import Guard
from tipeline.engine.approvals import ApprovalSteps
from tipeline.engine.asking import Chosen
from tipeline.engine.builtin_variables import Outside
from tipeline.engine.calls import MAX_DEPTH
from tipeline.engine.carried_values import CarriedValues
from tipeline.engine.control_flow import Canceled, ErrorInfo, Paused, PreviewStop, StepFailed
from tipeline.engine.corrections import Corrections
from tipeline.engine.edits import Edits
from tipeline.engine.effects import Effects
from tipeline.engine.files.filesystem import Disk, Volume
from tipeline.engine.files.seen import WatchedOverlay
from tipeline.engine.files.write_locks import WriteLocks
from tipeline.engine.frames import Execution
from tipeline.engine.globals import Globals
from tipeline.engine.half_done import HalfDoneItems
from tipeline.engine.host import Host, Watcher
from tipeline.engine.lookalikes import Lookalikes
from tipeline.engine.numbering import Numbering
from tipeline.engine.origins import Origins
from tipeline.engine.overwriting import Overwriting
from tipeline.engine.replay import Replay
from tipeline.engine.scope import Scope
from tipeline.engine.sections import new_scope, run_sections
from tipeline.engine.sessions import Sessions
from tipeline.engine.sources import Sources
from tipeline.engine.step_rollback import Checkpoint
from tipeline.engine.steps import Steps
from tipeline.engine.timeline import Timeline
from tipeline.sdk import Row, StepError, Value
from tipeline.sdk.context import Network
from tipeline.sdk.tags import TagRegion
from tipeline.workflow.marking_loops import Marking, marking_loops
from tipeline.workflow.model import Step, Workflow
from tipeline.workflow.schema import MAX_NESTING

RECURSION_LIMIT = 12 * MAX_NESTING * (MAX_DEPTH + 1)
"""What a process needs for the deepest nesting that is allowed."""

logger = logging.getLogger(__name__)


@dataclass
class RunConfig:
    """What an attempt is given."""

    workflows: list[Workflow]
    """The main one first."""
    inputs: Row
    facts: Row
    """The part of `_run` that does not change."""
    worker: str
    first_run: str
    """Its own identifier or, in a retry, that of the first run of the chain."""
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
    """In place of the calendar's: the day of the preview that this run follows."""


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


@dataclass
class AttemptResult:
    status: Literal["completed", "failed", "canceled", "paused"]
    question: Paused | None = None
    fault: ErrorInfo | None = None
    """Of a failure outside any step, which nothing has recorded yet."""
    failed: StepFailed | None = None


class Run:
    def __init__(self, setting: RunConfig, host: Host, scratch: Path, answers: Answers) -> None:
        self.setting = setting
        self.host = host
        self.scratch = scratch
        self.answers = answers
        self.watcher: Watcher | None = None
        self.scope: Scope | None = None
        self.current: Execution | None = None
        self.tally = host.records.tally
        self.error: Value = None
        self.amounts: dict[str, set[float]] = {}
        """Those that were read with a currency's sign, by that sign."""
        self.failures: deque[Value] = deque(maxlen=1000)
        self.step_identifiers = {step.identifier for workflow in setting.workflows for step in workflow.steps()}
        self._status = "running"
        self._closing = ExitStack()
        self.corrections = Corrections(self)
        self.origins: Origins | None = None
        self.timeline = Timeline(host, setting.live_from, self.corrections.apply)
        locks = WriteLocks(setting.locks, self.timeline.check)
        self.volume: Volume = WatchedOverlay(scratch) if setting.preview else Disk(locks)
        self.overwriting = Overwriting(self)
        self.checkpoints: list[Checkpoint] = []
        """Of the open steps that may be tried again."""
        self.carried: list[CarriedValues] = []
        """Of the open items, outermost first."""
        self.guard = Guard(self)
        self.replay = Replay(self)
        self.sessions = Sessions(self)
        self.effects = Effects(self)
        self.edits = Edits(self)
        self.lookalikes = Lookalikes(self)
        self.claimed_at: dict[bytes, str] = {}
        """For the items of loops that mark them: where the run first met each."""
        self.adding_steps: set[Step] = set()
        """Those that add to a total, in loops that remember their items."""
        self.half_done = HalfDoneItems(self)
        self.numbering = Numbering(self)
        self.sources = Sources(self)
        self.long_values: dict[str, tuple[Value, str]] = {}
        """Those that the journal has for the items of inner loops, each with its key."""
        self.globals = Globals(self)
        self.outside = Outside(self)
        self.approvals = ApprovalSteps(self)
        self.steps = Steps(self)

    @cached_property
    def network(self) -> Network:
        from tipeline.connectors.network import GuardedNetwork

        return self._closing.enter_context(GuardedNetwork(self.guard.host))

    @cached_property
    def says_once(self) -> bool:
        return any(step.params.get("once") for workflow in self.setting.workflows for step in workflow.steps())

    @property
    def remembers_items(self) -> bool:
        return self.says_once or bool(self.marking)

    @cached_property
    def marking(self) -> dict[Step, Marking]:
        return marking_loops(self.setting.workflows)

    def on_close(self, close: Callable[[], object]) -> None:
        @self._closing.callback
        def without_failing() -> None:
            try:
                close()
            except Exception as error:  # noqa: BLE001  The steps are over, and their outcome must stand.
                logger.warning("Something that a step opened could not be closed: %s", type(error).__name__)

    def go(self) -> AttemptResult:
        with closing(TagRegion()) as tags, tags.active():
            return self._attempt()

    def _attempt(self) -> AttemptResult:
        self.approvals.begin()
        if self.watcher or self.timeline.has_corrections:
            self.origins = Origins(self)
        try:
            self.scope = new_scope(self, self.setting.workflows[0], None, self.setting.inputs)
        except StepError as error:
            self.host.journal.stops_at(0)
            return AttemptResult("failed", fault=self.host.diagnose(error))
        try:
            with self._closing:
                run_sections(self, self.scope, None, self._steps_ended)
        except StepFailed as failed:
            self.host.journal.stops_at(failed.tick)
            self.edits.run_ended(failed.tick)
            return AttemptResult("failed", failed=failed)
        except Canceled as canceled:
            self.host.journal.stops_at(canceled.tick)
            self.edits.run_ended(canceled.tick)
            return AttemptResult("failed", fault=owed) if (owed := self.edits.owed()) else AttemptResult("canceled")
        except Paused as question:
            return AttemptResult("paused", question)
        except PreviewStop:
            pass
        self.edits.run_ended(0)
        return AttemptResult("completed")

    def outputs(self) -> Row:
        scope: Row = self.scope or {}
        return {name: scope[name] for name in self.setting.workflows[0].output_names() if name in scope}

    def facts(self) -> Row:
        tally = self.tally
        items = {"total": tally.total, "done": tally.done, "failed": tally.failed}
        return self.setting.facts | {"status": self._status, "items": items, "failures": list(self.failures)}

    def note_amounts(self, amounts: dict[str, list[float]]) -> None:
        for sign, numbers in amounts.items():
            self.amounts.setdefault(sign, set()).update(numbers)

    def sleep(self, seconds: float) -> None:
        self.timeline.sleep(0 if self.setting.preview else seconds)

    def open_scopes(self) -> list[Scope]:
        """The main workflow's first."""
        places = self.current.lineage() if self.current else ()
        return list({id(place.block.scope): place.block.scope for place in places}.values())[::-1]

    def _steps_ended(self, ending: StepFailed | Canceled | None) -> None:
        if ending is None:
            self._status = "partial" if self.tally.failed else "success"
        else:
            self._status = "failed" if isinstance(ending, StepFailed) else "canceled"
            self.host.journal.stops_at(ending.tick)
