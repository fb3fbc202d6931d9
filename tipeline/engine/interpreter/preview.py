"""What a preview does with the steps that it cannot run."""

from collections.abc import Iterator

from tipeline.engine.basics.arguments import destination_of
from tipeline.engine.basics.control_flow import DependsOn
from tipeline.engine.basics.frames import Execution
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Effect
from tipeline.workflow.checks import has_effect
from tipeline.workflow.data_flow import assigned_names
from tipeline.workflow.model import FOLLOWS, GLOBAL, OPENS_CHAIN, Step


def leave_out(shared: SharedState, lane: Lane, execution: Execution, dependence: DependsOn) -> None:
    """Leave a step out of a preview. The variables that the step, or the steps inside, would have set have no value."""
    step, block = execution.site.step, execution.block
    listed = execution.skipped is not None
    execution.skipped = execution.skipped or f"It depends on “{dependence.step}”, which a preview does not run."
    block.previous = dependence
    if step.action_name in OPENS_CHAIN or step.action_name in FOLLOWS:
        block.chain = dependence.step
    for inner in _with_inner(step):
        for name in filter(None, [destination_of(inner), *(name for _, name in assigned_names(inner))]):
            if name.startswith(GLOBAL):
                shared.pending_globals[name.removeprefix(GLOBAL)] = dependence.step
            else:
                block.scope.suspend(name, dependence.step)
        changes = has_effect(inner) and inner.action.effect_of(inner.fixed) is not Effect.SESSION
        if changes or inner.action_name == "subtask.exec":
            shared.left_out.add(inner.action)
        if not listed and (changes or inner.action_name == "subtask.exec"):
            entry = lane.entries.entry(execution, "", "external")
            shared.host.journal.add_external(entry, execution, inner.name, f"depends on “{dependence.step}”")


def _with_inner(step: Step) -> Iterator[Step]:
    if not step.disabled:
        yield step
        for inner in step.body:
            yield from _with_inner(inner)
