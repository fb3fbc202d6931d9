"""The one wrapper around every step: conditions, retry, time-out, fallback, `onError`, and the record."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from tipeline.engine.arguments import arguments_of, as_value, destination_of, evaluate, protect
from tipeline.engine.calls import call
from tipeline.engine.context import StepContext
from tipeline.engine.control_flow import (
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
from tipeline.engine.failures import blame
from tipeline.engine.frames import Block, CallSite, Execution
from tipeline.engine.loops import Looping
from tipeline.engine.origins import Origins
from tipeline.engine.preview import leave_out
from tipeline.engine.scope import Scope
from tipeline.engine.step_rollback import Checkpoint
from tipeline.sdk import DataError, Row, Value, flow
from tipeline.sdk.likeness import are_alike
from tipeline.workflow.data_flow import names_read
from tipeline.workflow.model import FOLLOWS, GLOBAL, OPENS_CHAIN, Step
from tipeline.workflow.templates import UnknownName

if TYPE_CHECKING:
    from tipeline.engine.run import Run


class Steps:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._timeline = run.timeline
        self._records = run.host.records
        self._without_result: dict[str, Execution] = {}
        """By their variables: the steps that were skipped at the user's word."""
        self._instructions: dict[type, Callable[[Execution, Any], Value]] = {
            flow.Assign: self._assign,
            flow.Branch: self._branch,
            flow.Switch: self._switch,
            flow.Case: self._case,
            flow.Jump: _jump,
            flow.Stop: self._stop,
            flow.Loop: lambda execution, loop: Looping(run, execution, loop).go(),
            flow.Call: partial(call, run),
            flow.Approval: run.approvals.request,
        }

    def new_block(self, kind: str, key: str, owner: Execution | None, scope: Scope) -> Block:
        return Block(kind, key, owner, scope, self._timeline.advance())

    def block(
        self, block: Block, steps: Sequence[Step], each: Callable[[Step, int, Block], None] | None = None
    ) -> None:
        each, block.steps = each or self.step, steps
        unmended = self._run.tally.unmended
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
            self._run.current = block.owner
            if block.status != "running":
                if block.status == "done" and self._run.tally.unmended != unmended:
                    block.status = "failed"
                self._records.closed(block, self._timeline.advance())

    def step(self, step: Step, position: int, block: Block) -> None:
        run = self._run
        site = block.sites.get(step) or block.sites.setdefault(step, CallSite(step, block))
        run.current = execution = Execution(site, block, position, self._timeline.advance())
        self._records.began(execution)
        result = None
        try:
            try:
                result = self._tries(execution) if step.retry and site.directs else self._try(execution)
            except StepFailed as failed:
                self._handle(execution, failed)
        except DependsOn as dependence:
            leave_out(run, execution, dependence)
        except Canceled:
            execution.status = "canceled"
            raise
        except (Paused, Aborted):
            execution.status = "paused"
            raise
        finally:
            if execution.status != "paused":
                self._records.ended(execution, result, self._timeline.advance())
                if run.origins:
                    run.origins.ended(execution)
                if run.globals.holds:
                    run.globals.step_ended(execution)
        if run.watcher:
            run.watcher.after(execution, result)

    def instruction(self, execution: Execution) -> Any:
        """Evaluate the step's templates and call its action, which only calculates."""
        step, scope = execution.site.step, execution.block.scope
        arguments = arguments_of(step, evaluate(step, scope), scope)
        for checkpoint in self._run.checkpoints:
            checkpoint.keep_handles(arguments)
        if step.action.updates:
            protect(execution, arguments)
        if execution.site.edits:
            return self._run.edits.make(execution, arguments, partial(self._call, execution, arguments))
        return self._call(execution, arguments)

    def _call(self, execution: Execution, arguments: Row) -> Any:
        step = execution.site.step
        if not step.action.takes_context:
            return step.action.function(**arguments)
        context = StepContext(self._run, execution)
        try:
            return context.carry_out(partial(step.action.function, **arguments))
        finally:
            self._run.note_amounts(context.amounts)
            context.close()

    def assign(self, execution: Execution, name: str, value: Value) -> None:
        if name.startswith(GLOBAL):
            self._run.outside.write_global(execution, name.removeprefix(GLOBAL), value)
            if self._run.origins:
                self._run.origins.acted(execution)
        else:
            execution.block.scope.assign(name, value)

    def note_no_result(self, execution: Execution, name: str) -> None:
        """No later step is to take an older value of the variable for this step's result."""
        self._without_result[name] = execution
        if name not in execution.block.scope.workflow.variables:
            execution.block.scope.pop(name, None)

    def _explained(self, execution: Execution, error: Exception) -> Exception:
        for name in names_read(execution.site.step) & self._without_result.keys():
            skipped, block = self._without_result[name], execution.block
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
        """Retry of a step with steps inside. Other steps are retried where their effect is journaled."""
        with Checkpoint(self._run, execution) as checkpoint:
            while True:
                try:
                    return self._try(execution, checkpoint)
                except StepFailed as failed:
                    if failed.owner not in (None, execution.try_tick) or not execution.may_retry(failed.fault):
                        raise
                checkpoint.wait = execution.next_wait()
                execution.retries += 1
                execution.fault, execution.own_fault = None, False
                execution.try_tick = self._timeline.advance()

    def _try(self, execution: Execution, checkpoint: Checkpoint | None = None) -> Value:
        run, step, block = self._run, execution.site.step, execution.block
        try:
            if checkpoint and execution.retries:
                checkpoint.rewind()
            if self._timeline.eventful:
                self._timeline.check()
            if run.origins:
                self._follow(execution, run.origins)
            execution.skipped = _reason_to_skip(step, block)
            if step in run.adding_steps and not execution.skipped:
                execution.skipped = self._reason_not_to_add(execution)
            if execution.skipped:
                return None
            if run.watcher:
                run.watcher.before(execution)
                if run.origins:  # It may have been corrected while it stood halted.
                    self._follow(execution, run.origins)
            if not execution.site.plain:
                result = run.effects.perform(execution)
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
        except Expired as expired:
            raise blame(run, execution, expired.fault(), expired.owner) from None
        except ActionFailed as faulted:
            raise blame(run, execution, faulted.fault) from None
        except Exception as error:  # noqa: BLE001  Whatever an action raises is a failure of its step.
            raise blame(run, execution, run.host.diagnose(self._explained(execution, error))) from None
        return result

    def _reason_not_to_add(self, execution: Execution) -> str | None:
        """A half-done item is in the total of one run, not also in that of the run that finishes it."""
        replay = self._run.replay
        entry = replay.entry(execution, "counted", "reads")
        is_counted = entry.address in replay.journal.own
        is_counted |= execution.block.trusted and entry.address in replay.journal.inherited
        if any([item.count(execution) for item in replay.progress]) or is_counted:  # noqa: C419  Each takes note.
            replay.write(entry, {})
            return "The run that began this item has counted it."
        return None

    def _follow(self, execution: Execution, origins: Origins) -> None:
        if self._run.corrections.unsettled:
            self._run.corrections.settle(execution)
        origins.began(execution)

    def _carry_out(self, execution: Execution) -> Value:
        result = self.instruction(execution)
        return self._instructions[type(result)](execution, result) if execution.site.directs else as_value(result)

    def _handle(self, execution: Execution, failed: StepFailed) -> None:
        step, block = execution.site.step, execution.block
        execution.status, execution.fault = "failed", failed.fault
        if step.action_name in OPENS_CHAIN or step.action_name in FOLLOWS:
            block.chain = True  # After a test that could not be made, no other branch is known to be right.
        if failed.owner not in (None, execution.try_tick):
            raise failed
        failed.owner = None
        self._run.error = failed.error
        if step.fallback:
            try:
                return self.block(self.new_block("fallback", "fallback", execution, block.scope), step.fallback)
            except StepFailed as again:
                if again.owner:
                    raise
                failed, self._run.error = again, again.error
        if step.on_error == "throw" or (step.on_error == "nextItem" and step.is_labelled_loop):
            raise failed
        self._run.tally.unmended += 1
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
            StepContext(self._run, execution).say(f"Stopped: {stop.message}")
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
    if step.when and not step.when.evaluate(block.scope):
        return f"The condition does not hold: {step.when.source}"
    return None


def _jump(_: Execution, jump: flow.Jump) -> None:
    raise LoopJump(jump.leaves_loop)
