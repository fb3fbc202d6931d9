"""The one wrapper around every step: conditions, retry, time-out, fallback, `onError`, and the record."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from tipeline.engine.basics.arguments import arguments_of, as_value, destination_of, evaluate, protect
from tipeline.engine.basics.control_flow import (
    Aborted,
    ActionFailed,
    Canceled,
    DependsOn,
    Expired,
    LoopJump,
    Paused,
    StepFailed,
    Stopped,
)
from tipeline.engine.basics.frames import Block, CallSite, Execution
from tipeline.engine.basics.scope import Scope
from tipeline.engine.effects.context import StepContext
from tipeline.engine.effects.workbook_edits import WorkbookEdits
from tipeline.engine.interpreter.effect_steps import EffectSteps
from tipeline.engine.interpreter.failures import record_failure
from tipeline.engine.interpreter.preview import leave_out
from tipeline.engine.interpreter.step_rollback import StepRollback
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.origins import Origins
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.builtin_variables import BuiltinVariables
from tipeline.engine.variables.corrections import Corrections
from tipeline.engine.variables.globals import Globals
from tipeline.sdk import DataError, Row, Value, flow
from tipeline.sdk.likeness import are_alike
from tipeline.workflow.data_flow import names_read, names_set
from tipeline.workflow.model import FOLLOWS, GLOBAL, OPENS_CHAIN, Step
from tipeline.workflow.templates import UnknownName

_Instruction = TypeVar("_Instruction")


class Steps:
    def __init__(
        self,
        shared: SharedState,
        lane: Lane,
        edits: WorkbookEdits,
        globals_: Globals,
        builtins: BuiltinVariables,
        corrections: Corrections,
        step_rollback: StepRollback,
        effects: EffectSteps,
    ) -> None:
        self._shared = shared
        self._lane = lane
        self._edits = edits
        self._globals = globals_
        self._builtins = builtins
        self._corrections = corrections
        self._step_rollback = step_rollback
        self._effects = effects
        self._host = shared.host
        self._entries = lane.entries
        self._timeline = lane.timeline
        self._records = shared.host.records
        self._instructions: dict[type, Callable[[Execution, Any], Value]] = {
            flow.Assign: self._assign,
            flow.Branch: self._branch,
            flow.Switch: self._switch,
            flow.Case: self._case,
            flow.Jump: _jump,
            flow.Stop: self._stop,
        }

    def register(self, instruction: type[_Instruction], handler: Callable[[Execution, _Instruction], Value]) -> None:
        """For the instructions that are carried out elsewhere, such as a loop, which in turn runs steps."""
        self._instructions[instruction] = handler

    def new_block(self, kind: str, key: str, owner: Execution | None, scope: Scope) -> Block:
        return Block(kind, key, owner, scope, self._timeline.advance())

    def block(
        self, block: Block, steps: Sequence[Step], each: Callable[[Step, int, Block], None] | None = None
    ) -> None:
        each, block.steps = each or self.step, steps
        unhandled_failures = self._shared.tally.unhandled_failures
        self._records.opened(block)
        try:
            for position, step in enumerate(steps):
                each(step, position, block)
        except StepFailed:
            block.status = "failed"
            raise
        except Canceled:
            block.status = "canceled"
            raise
        except (Paused, Aborted):
            block.status = "running"
            raise
        finally:
            self._lane.current = block.owner
            if block.status != "running":
                if block.status == "done" and self._shared.tally.unhandled_failures != unhandled_failures:
                    block.status = "failed"
                self._records.closed(block, self._timeline.advance())

    def step(self, step: Step, position: int, block: Block) -> None:
        site = block.sites.get(step) or block.sites.setdefault(step, CallSite(step, block))
        self._lane.current = execution = Execution(site, block, position, self._timeline.advance())
        self._records.began(execution)
        result = None
        try:
            try:
                result = self._tries(execution) if step.retry and site.is_control_flow else self._try(execution)
            except StepFailed as failed:
                self._handle(execution, failed)
        except DependsOn as dependence:
            leave_out(self._shared, self._lane, execution, dependence)
        except Canceled:
            execution.status = "canceled"
            raise
        except (Paused, Aborted):
            execution.status = "paused"
            raise
        finally:
            if execution.status != "paused":
                self._records.ended(execution, result, self._timeline.advance())
                if self._lane.origins:
                    self._lane.origins.ended(execution)
                if self._globals.holds:
                    self._globals.step_ended(execution)
        if self._shared.watcher:
            self._shared.watcher.after(execution, result)

    def instruction(self, execution: Execution) -> Any:
        """Evaluate the step's templates and call its action, which only calculates."""
        step, scope = execution.site.step, execution.block.scope
        arguments = arguments_of(step, evaluate(step, scope), scope)
        for checkpoint in self._lane.checkpoints:
            checkpoint.keep_handles(arguments)
        if step.action.updates:
            protect(execution, arguments)
        if execution.site.edits:
            return self._edits.make(execution, arguments, partial(self._call, execution, arguments))
        return self._call(execution, arguments)

    def _call(self, execution: Execution, arguments: Row) -> Any:
        step = execution.site.step
        if not step.action.takes_context:
            return step.action.function(**arguments)
        context = StepContext(self._shared, self._lane, execution)
        try:
            return context.carry_out(partial(step.action.function, **arguments))
        finally:
            self._shared.note_amounts(context.amounts)
            context.close()

    def assign(self, execution: Execution, name: str, value: Value) -> None:
        if name.startswith(GLOBAL):
            self._builtins.write_global(execution, name.removeprefix(GLOBAL), value)
            if self._lane.origins:
                self._lane.origins.acted(execution, [name], [name])
                self._shared.outdated_files.discard([name])
        else:
            if self._lane.sending_items:
                value = self._lane.as_sent(execution, name, value)
            if self._lane.derivations.is_needed:
                self._lane.derivations.note_result(execution, name)
            execution.block.scope.assign(name, value)

    def _explained(self, execution: Execution, error: Exception) -> Exception:
        for name in names_read(execution.site.step) & self._lane.without_result.keys():
            skipped, block = self._lane.without_result[name], execution.block
            is_of_item = skipped.block.scope is block.scope and block.labels.startswith(skipped.block.labels)
            if isinstance(error, UnknownName) and is_of_item and not block.scope.get(name):
                return DataError(
                    f"This step needs “{name}”, the result of “{skipped.site.step.name}”. "
                    "That step was skipped, so there is no result.",
                    cause=skipped.skipped or "",
                    fix=f"Look the result up where it was sent. Then resume the run with it (--var {name}=…), or do "
                    "the rest by hand. If the step can do without it, add “| default: …” there and retry the run.",
                )
        return error

    def _tries(self, execution: Execution) -> Value:
        """Retry a step that has steps inside. Other steps are retried where their effect is journaled."""
        before_try: Callable[[], None] | None = None
        with self._step_rollback.checkpoint(execution) as go_back:
            while True:
                try:
                    return self._try(execution, before_try)
                except StepFailed as failed:
                    if failed.owner not in (None, execution.try_tick) or not execution.may_retry(failed.fault):
                        raise
                before_try = partial(go_back, execution.next_wait())
                execution.retries += 1
                execution.fault, execution.own_fault = None, False
                execution.try_tick = self._timeline.advance()

    def _try(self, execution: Execution, before_try: Callable[[], None] | None = None) -> Value:
        step, block = execution.site.step, execution.block
        try:
            if before_try:
                before_try()
            if self._timeline.needs_check:
                self._timeline.check()
            if self._lane.origins:
                self._follow(execution, self._lane.origins)
            execution.skipped = _reason_to_skip(step, block)
            if step in self._shared.adding_steps and not execution.skipped:
                execution.skipped = self._reason_not_to_add(execution)
            if execution.skipped:
                return None
            if block.scope.left_over:
                block.scope.reset_left_over(names_read(step) - (names_set(step) if step.body else set()))
            if self._shared.watcher:
                self._shared.watcher.before(execution)
                if self._lane.origins:  # It may have been corrected while it stood halted.
                    self._follow(execution, self._lane.origins)
            if not execution.site.is_pure:
                result = self._effects.perform(execution)
            elif step.timeout:
                with self._timeline.within(step.timeout, execution.try_tick, step.name):
                    result = self._carry_out(execution)
            else:
                result = self._carry_out(execution)
            if block.scope.lent:
                block.scope.settle(result)
            if not execution.skipped:
                if destination := destination_of(step):
                    self.assign(execution, destination, result)
                if block.scope.workflow.uses_previous:
                    block.previous = result
                    self._lane.derivations.note_result(execution, "_previous")
        except Expired as expired:
            raise record_failure(self._shared, self._lane, execution, expired.fault(), expired.owner) from None
        except ActionFailed as faulted:
            raise record_failure(self._shared, self._lane, execution, faulted.fault) from None
        except Exception as error:  # noqa: BLE001  Whatever an action raises is a failure of its step.
            raise record_failure(
                self._shared, self._lane, execution, self._host.diagnose(self._explained(execution, error))
            ) from None
        return result

    def _reason_not_to_add(self, execution: Execution) -> str | None:
        """A half-done item counts in the total of one run only, not again in the run that finishes the item."""
        entry = self._entries.entry(execution, "counted", "reads")
        is_counted = entry.address in self._host.journal.own
        is_counted |= execution.block.already_done and entry.address in self._host.journal.inherited
        if any([item.count(execution) for item in self._lane.open_items]) or is_counted:  # noqa: C419  Each takes note.
            self._entries.write(entry, {})
            return "The run that began this item has counted it."
        return None

    def _follow(self, execution: Execution, origins: Origins) -> None:
        if self._corrections.unsettled:
            self._corrections.settle(execution)
        origins.began(execution)

    def _carry_out(self, execution: Execution) -> Value:
        result = self.instruction(execution)
        return (
            self._instructions[type(result)](execution, result) if execution.site.is_control_flow else as_value(result)
        )

    def _handle(self, execution: Execution, failed: StepFailed) -> None:
        step, block = execution.site.step, execution.block
        execution.status, execution.fault = "failed", failed.fault
        if step.action_name in OPENS_CHAIN or step.action_name in FOLLOWS:
            block.chain = True  # After a test that could not be made, no other branch is known to be right.
        if failed.owner not in (None, execution.try_tick):
            raise failed
        failed.owner = None
        self._lane.error = failed.error
        if step.fallback and step not in failed.declined:
            try:
                return self.block(self.new_block("fallback", "fallback", execution, block.scope), step.fallback)
            except StepFailed as again:
                if again.owner:
                    raise
                failed, self._lane.error = again, again.error
        if step.on_error == "throw" or (step.on_error == "nextItem" and step.is_labelled_loop):
            raise failed
        self._shared.tally.unhandled_failures += 1
        if step.on_error == "nextItem":
            raise LoopJump(leaves_loop=False)
        return None

    def _assign(self, execution: Execution, assignment: flow.Assign) -> Value:
        execution.block.scope.settle(assignment.value)
        self.assign(execution, assignment.name, assignment.value)
        return assignment.value

    def _branch(self, execution: Execution, branch: flow.Branch) -> bool:
        block = execution.block
        if branch.taken:
            self.block(self.new_block("branch", "", execution, block.scope), execution.site.step.body)
            block.chain = True
        return branch.taken

    def _stop(self, execution: Execution, stop: flow.Stop) -> None:
        if stop.message:
            StepContext(self._shared, self._lane, execution).say(f"Stopped: {stop.message}")
        raise Stopped

    def _case(self, execution: Execution, case: flow.Case) -> bool:
        chosen = execution.block.switch
        return self._branch(execution, flow.Branch(chosen is not None and are_alike(chosen, case.match)))

    def _switch(self, execution: Execution, switch: flow.Switch) -> str:
        execution.block.switch = switch.value
        return switch.value


def _reason_to_skip(step: Step, block: Block) -> str | None:
    if step.action_name in OPENS_CHAIN:
        block.chain, block.switch = False, None
    if step.disabled:
        return "It is turned off."
    if step.action_name in FOLLOWS:
        if isinstance(block.chain, str):
            raise DependsOn(block.chain)
        if block.chain:
            return "An earlier branch was taken."
        if block.switch is None and "flow.switchConditional" in FOLLOWS[step.action_name]:
            return "The choice before it was skipped."
    if step.when and block.scope.left_over:
        block.scope.reset_left_over(reference[0] for reference in step.when.reads)
    if step.when and not step.when.evaluate(block.scope):
        return f"The condition does not hold: {step.when.source}"
    return None


def _jump(_: Execution, jump: flow.Jump) -> None:
    raise LoopJump(jump.leaves_loop)
