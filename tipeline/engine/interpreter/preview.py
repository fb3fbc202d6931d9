"""What a preview does with the steps that it cannot run."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from tipeline.engine.basics.arguments import destination_of
from tipeline.engine.basics.control_flow import DependsOn, Paused
from tipeline.engine.basics.frames import Execution
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Effect, StepError, display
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
            note = f"depends on “{dependence.step}”"
            if path := _file_written(inner, execution):
                kind: Literal["create", "replace"] = "replace" if shared.volume.kind(path) else "create"
                shared.host.journal.add_unmade(entry, execution, kind, str(path), note)
            else:
                shared.host.journal.add_external(entry, execution, inner.name, note)


def _file_written(step: Step, execution: Execution) -> Path | None:
    """The one file that the step would write, if its name is known."""
    action = step.action
    editor = "inputFile" if action.updates_row else "outputFile"
    files = [name for name in step.params if action.parameters[name].editor in ("inputFile", "outputFile", "folder")]
    if (
        action.effect_of(step.fixed) is Effect.FILES
        and len(files) == 1
        and action.parameters[files[0]].editor == editor
    ):
        if files[0] not in step.dynamic:
            return execution.site.workflow.folder / Path(step.params[files[0]]).expanduser()
        with suppress(StepError, DependsOn, Paused):
            if step is execution.site.step:  # A step inside would have other variables.
                name = display(step.dynamic[files[0]].evaluate(execution.block.scope))
                return execution.site.workflow.folder / Path(name).expanduser()
    return None


def _with_inner(step: Step) -> Iterator[Step]:
    if not step.disabled:
        yield step
        for inner in step.body:
            yield from _with_inner(inner)
