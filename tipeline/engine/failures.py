"""Putting a failure on record, with what will become of it."""

from typing import TYPE_CHECKING

from tipeline.engine.control_flow import ErrorInfo, StepFailed
from tipeline.engine.frames import CLEANUP, Block, Execution

if TYPE_CHECKING:
    from tipeline.engine.run import Run


def blame(run: "Run", execution: Execution, fault: ErrorInfo, owner: int | None = None) -> StepFailed:
    run.current = execution
    began_nothing = run.timeline.tick == execution.tick
    tick = run.timeline.advance()
    execution.fault, execution.own_fault = fault, True
    if fault.fatal:
        owner = _outermost(execution.block).tick
    execution.handled = _fate(execution, fault, owner)
    error = _error_of(fault, execution)
    if execution.handled:
        run.failures.append(error)
        run.host.records.failed(execution, fault, tick)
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


def _fate(execution: Execution | None, fault: ErrorInfo, owner: int | None) -> str | None:
    """Who will handle the failure, known before it happens so that the live log can say it. None for a retry."""
    through: Block | None = None
    while execution:
        step, block = execution.site.step, execution.block
        if owner is None and through and through.kind == "item" and step.on_error == "nextItem":
            return "next_item"
        if owner in (None, execution.try_tick):
            owner = None
            if not (through and through.kind == "fallback"):
                if execution.site.directs and execution.may_retry(fault):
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
