"""Records a step's failure, together with what will handle the failure."""

from collections.abc import Callable
from datetime import datetime

from tipeline.engine.basics.control_flow import ErrorInfo, StepFailed
from tipeline.engine.basics.frames import CLEANUP, Block, Execution
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, Question
from tipeline.workflow.checks import may_send
from tipeline.workflow.model import Step, descend

_CHOICES = [Choice("fallback", "Run the fallback"), Choice("fail", "Let the step fail, without the fallback")]


def record_failure(
    shared: SharedState, lane: Lane, execution: Execution, fault: ErrorInfo, owner: int | None = None
) -> StepFailed:
    lane.current = execution
    if fault.fatal:
        owner = _outermost(execution.block).tick
    declined: list[Step] = []

    def falls_back(step: Step) -> bool:
        if fault.maybe_sent and not _confirm_fallback(lane, execution, step):
            declined.append(step)
        return step not in declined

    execution.handled = _handled_by(execution, fault, owner, falls_back)
    began_nothing = lane.timeline.tick == execution.tick
    tick = lane.timeline.advance()
    execution.fault, execution.own_fault = fault, True
    error = shared.host.secrets.mask_secrets(_error_of(fault, execution))
    if execution.handled:
        shared.failures.append(error)
        shared.host.records.failed(execution, fault, tick)
    return StepFailed(fault, execution.tick if began_nothing else tick, execution.tick, error, owner, declined)


def _confirm_fallback(lane: Lane, failed: Execution, step: Step) -> bool:
    """Return whether the fallback of `step` may run after a send that may have got through. Ask if it sends too."""
    may_repeat = any(one.retry and one.retry.even_if_sent for one in (step, failed.site.step))
    if may_repeat or not any(map(may_send, descend(step.fallback))):
        return True
    # The time is part of the question, so that an answer fits this one failure only.
    row = lane.entries.recall(failed, f"in doubt {failed.retries}", lambda: {"Failed at": datetime.now().astimezone()})
    message = (
        f"“{failed.site.step.name}” has failed, but may have got through. The fallback also sends something, "
        "so the work may be done twice. Check, then say what to do."
    )
    return lane.questions.choose(failed, Question("fallback", message, _CHOICES, [row])) == "fallback"


def _outermost(block: Block) -> Block:
    return _outermost(block.owner.block) if block.owner else block


def _error_of(fault: ErrorInfo, execution: Execution) -> dict[str, object]:
    return {
        "message": fault.message,
        "type": fault.type,
        "step": execution.site.step.name,
        "path": execution.site.path,
        "item": execution.block.label,
        "rootCause": fault.cause,
        "suggestedFix": fault.fix,
        "screenshot": fault.screenshot,
    }


def _handled_by(
    execution: Execution | None, fault: ErrorInfo, owner: int | None, falls_back: Callable[[Step], bool]
) -> str | None:
    """What will handle the failure, worked out ahead so that the live log can say so. None for a retry."""
    through: Block | None = None
    while execution:
        step, block = execution.site.step, execution.block
        if owner is None and through and through.kind == "item" and step.on_error == "nextItem":
            return "next_item"
        if owner in (None, execution.try_tick):
            owner = None
            if not (through and through.kind == "fallback"):
                if execution.site.is_control_flow and execution.may_retry(fault):
                    return None
                if step.fallback and falls_back(step):
                    return "fallback"
            if step.on_error == "continue":
                return "continued"
            if step.on_error == "nextItem" and not step.is_labelled_loop:
                return "next_item"
        if block.kind in CLEANUP:
            return "continued"
        if owner == block.tick:
            owner = None
        through, execution = block, block.owner
    return "stopped"
