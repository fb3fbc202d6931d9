"""Records a step's failure, together with what will handle the failure."""

from tipeline.engine.basics.control_flow import ErrorInfo, StepFailed
from tipeline.engine.basics.frames import CLEANUP, Block, Execution
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState


def record_failure(
    shared: SharedState, lane: Lane, execution: Execution, fault: ErrorInfo, owner: int | None = None
) -> StepFailed:
    lane.current = execution
    began_nothing = lane.timeline.tick == execution.tick
    tick = lane.timeline.advance()
    execution.fault, execution.own_fault = fault, True
    if fault.fatal:
        owner = _outermost(execution.block).tick
    execution.handled = _handled_by(execution, fault, owner)
    error = _error_of(fault, execution)
    if execution.handled:
        shared.failures.append(error)
        shared.host.records.failed(execution, fault, tick)
    return StepFailed(fault, execution.tick if began_nothing else tick, execution.tick, error, owner)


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


def _handled_by(execution: Execution | None, fault: ErrorInfo, owner: int | None) -> str | None:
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
                if step.fallback:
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
