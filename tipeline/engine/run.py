"""One attempt at one run. Builds the engine's parts, wires them together, and runs the main workflow."""

from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

from tipeline.engine.basics.control_flow import Canceled, ErrorInfo, Paused, PreviewStop, StepFailed
from tipeline.engine.effects.file_rollback import FileRollback
from tipeline.engine.effects.global_locks import GlobalLocks
from tipeline.engine.effects.lost_writes import LostWrites
from tipeline.engine.effects.numbering import Numbering
from tipeline.engine.effects.overwrites import OverwriteCheck
from tipeline.engine.effects.own_writes import OwnWrites
from tipeline.engine.effects.prior_effects import PriorEffects
from tipeline.engine.effects.replay import Replay
from tipeline.engine.effects.source_tables import SourceTables
from tipeline.engine.effects.template_checks import template_checks
from tipeline.engine.effects.workbook_edits import WorkbookEdits
from tipeline.engine.host import Host, Watcher
from tipeline.engine.interpreter.effect_steps import EffectSteps
from tipeline.engine.interpreter.loops import Loops
from tipeline.engine.interpreter.step_rollback import StepRollback
from tipeline.engine.interpreter.steps import Steps
from tipeline.engine.interpreter.workflows import MAX_DEPTH, WorkflowRunner
from tipeline.engine.items.journal_items import JournalItems
from tipeline.engine.state.config import Answers, RunConfig
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.origins import Origins
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.approvals import ApprovalSteps
from tipeline.engine.variables.builtin_variables import BuiltinVariables
from tipeline.engine.variables.corrections import Corrections
from tipeline.engine.variables.globals import Globals
from tipeline.sdk import Row, StepError, flow
from tipeline.sdk.row_checks import checking_rows
from tipeline.sdk.tags import TagRegion
from tipeline.workflow.schema import MAX_NESTING

RECURSION_LIMIT = 12 * MAX_NESTING * (MAX_DEPTH + 1)
"""What a process needs for the deepest nesting that is allowed."""


@dataclass
class AttemptResult:
    status: Literal["completed", "failed", "canceled", "paused"]
    question: Paused | None = None
    fault: ErrorInfo | None = None
    """A failure outside any step, which nothing has recorded yet."""
    failed: StepFailed | None = None


class Run:
    def __init__(self, config: RunConfig, host: Host, scratch: Path, answers: Answers) -> None:
        # The state is built first, so it reaches the lane and the corrections through these three lambdas.
        self.shared: SharedState = SharedState(
            config,
            host,
            scratch,
            answers,
            current_step=lambda: self.lane.current,
            check=lambda: self.lane.timeline.check(),
        )
        self.lane: Lane = Lane(self.shared, correct=lambda variables: corrections.apply(variables))
        shared, lane = self.shared, self.lane

        # Each part takes only parts that are above it in this list.
        locks = GlobalLocks(host.memory, lane.timeline)
        numbering = Numbering(shared, lane, locks)
        overwrites = OverwriteCheck(shared, lane)
        own_writes = OwnWrites(lane)
        sources = SourceTables(shared, lane, overwrites)
        lost_writes = LostWrites(shared, lane, sources)
        file_rollback = FileRollback(shared, lane, numbering, overwrites)
        self._prior = prior = PriorEffects(shared, lane, file_rollback)
        edits = WorkbookEdits(shared, lane, prior)
        replay = Replay(shared, lane, sources, prior, edits)

        approvals = ApprovalSteps(shared, lane)
        globals_ = Globals(shared, lane, locks, numbering, prior, approvals)
        builtins = BuiltinVariables(shared, lane, globals_)
        corrections = Corrections(shared, lane, approvals, builtins)

        journal_items = JournalItems(shared, lane, prior)
        step_rollback = StepRollback(
            shared, lane, overwrites, own_writes, lost_writes, file_rollback, edits, replay, approvals, globals_
        )
        effects = EffectSteps(
            shared,
            lane,
            numbering,
            overwrites,
            own_writes,
            lost_writes,
            sources,
            file_rollback,
            prior,
            edits,
            replay,
            globals_,
            approvals,
        )
        steps = Steps(shared, lane, edits, globals_, builtins, corrections, step_rollback, effects)
        workflows = WorkflowRunner(shared, lane, builtins, effects, steps)
        loops = Loops(
            shared, lane, steps, journal_items, replay, prior, edits, numbering, globals_, approvals, corrections
        )
        # Loops and sub-workflows run steps, and steps start them.
        steps.register(flow.Loop, loops.run)
        steps.register(flow.Call, workflows.call)
        steps.register(flow.Approval, approvals.request)

        self.builtins = builtins
        self._approvals = approvals
        self._edits = edits
        self._workflows = workflows

    def run(self, watcher: Watcher | None = None) -> AttemptResult:
        self.shared.watcher = watcher
        checks = cache(partial(template_checks, self.shared, self.lane))
        with (
            closing(TagRegion()) as tags,
            tags.active(),
            checking_rows(lambda: checks() if self.lane.current else None),
        ):
            return self._attempt()

    def outputs(self) -> Row:
        scope: Row = self.shared.main_scope or {}
        return {name: scope[name] for name in self.shared.config.workflows[0].output_names() if name in scope}

    def _attempt(self) -> AttemptResult:
        shared = self.shared
        self._approvals.begin()
        if shared.watcher or self.lane.timeline.has_corrections:
            self.lane.origins = Origins()
        try:
            shared.main_scope = self._workflows.new_scope(shared.config.workflows[0], None, shared.config.inputs)
        except StepError as error:
            shared.host.journal.stops_at(0)
            return AttemptResult("failed", fault=shared.host.diagnose(error))
        try:
            with shared.closing:
                self._workflows.run_sections(shared.main_scope, None, self._steps_ended)
        except StepFailed as failed:
            shared.host.journal.stops_at(failed.tick)
            self._edits.run_ended(failed.tick)
            return AttemptResult("failed", failed=failed)
        except Canceled as canceled:
            shared.host.journal.stops_at(canceled.tick)
            self._edits.run_ended(canceled.tick)
            unsaved = self._edits.unsaved_error() or self._prior.unwritten_error()
            return AttemptResult("failed", fault=unsaved) if unsaved else AttemptResult("canceled")
        except Paused as question:
            return AttemptResult("paused", question)
        except PreviewStop:
            pass
        self._edits.run_ended(0)
        return AttemptResult("completed")

    def _steps_ended(self, ending: StepFailed | Canceled | None) -> None:
        if ending is None:
            self.shared.status = "partial" if self.shared.tally.failed else "success"
        else:
            self.shared.status = "failed" if isinstance(ending, StepFailed) else "canceled"
            self.shared.host.journal.stops_at(ending.tick)
