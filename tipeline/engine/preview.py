"""What a preview does with the steps that it cannot run."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tipeline.engine.arguments import destination_of
from tipeline.engine.context import StepContext, Work
from tipeline.engine.control_flow import DependsOn
from tipeline.engine.frames import Execution
from tipeline.sdk import Action, Effect, Row, StepError
from tipeline.workflow.checks import has_effect
from tipeline.workflow.data_flow import assigned_names
from tipeline.workflow.model import FOLLOWS, GLOBAL, OPENS_CHAIN, Step

if TYPE_CHECKING:
    from tipeline.engine.run import Run


def leave_out(run: "Run", execution: Execution, dependence: DependsOn) -> None:
    """The step has no result, so whatever it or the steps inside would have set has no value either."""
    step, block = execution.site.step, execution.block
    listed = execution.skipped is not None
    execution.skipped = execution.skipped or f"It depends on “{dependence.step}”, which a preview does not run."
    block.previous = dependence
    if step.action_name in OPENS_CHAIN or step.action_name in FOLLOWS:
        block.chain = dependence.step
    for inner in _with_inner(step):
        for name in filter(None, [destination_of(inner), *(name for _, name in assigned_names(inner))]):
            if name.startswith(GLOBAL):
                run.globals.pending[name.removeprefix(GLOBAL)] = dependence.step
            else:
                block.scope.suspend(name, dependence.step)
        changes = has_effect(inner) and inner.action.effect_of(inner.fixed) is not Effect.SESSION
        if changes or inner.action_name == "subtask.exec":
            run.effects.left_out.add(inner.action)
        if not listed and (changes or inner.action_name == "subtask.exec"):
            entry = run.replay.entry(execution, "", "external")
            run.host.journal.add_external(entry, execution, inner.name, f"depends on “{dependence.step}”")


def check_of(run: "Run", action: Action, arguments: Row) -> Work:
    """The action's own check. A file may be missing only because the step that makes it was left out."""

    def work(context: StepContext) -> None:
        assert action.check
        try:
            action.check(context, arguments)
        except StepError as error:
            if not (isinstance(error.__cause__, FileNotFoundError) and run.effects.left_out - {action}):
                raise

    return work


def _with_inner(step: Step) -> Iterator[Step]:
    if not step.disabled:
        yield step
        for inner in step.body:
            yield from _with_inner(inner)
