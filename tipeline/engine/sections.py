"""Running a workflow's three sections, as the main one or as a sub-workflow."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from tipeline.engine.builtin_variables import PLATFORM
from tipeline.engine.control_flow import Canceled, StepFailed, Stopped
from tipeline.engine.frames import Block, Execution
from tipeline.engine.scope import Scope
from tipeline.sdk import Row, StepError
from tipeline.workflow.model import Step, Workflow

if TYPE_CHECKING:
    from tipeline.engine.run import Run


def new_scope(run: "Run", workflow: Workflow, call: Execution | None, inputs: Row) -> Scope:
    if workflow.details.platform not in (None, PLATFORM):
        raise StepError(f"“{workflow.name}” runs only on {workflow.details.platform}, and this is {PLATFORM}.")
    depth = call.block.scope.depth + 1 if call else 0
    scope = Scope(workflow, depth, run.host.secrets, run.outside.built_in)
    with run.guard.entering(scope, inputs):
        run.outside.give_first_values(scope, inputs)
    if run.origins:
        run.origins.entered(scope, call, inputs)
    return scope


def run_sections(
    run: "Run",
    scope: Scope,
    owner: Execution | None,
    on_end: Callable[[StepFailed | Canceled | None], None] | None = None,
) -> None:
    """The steps; On Error if they failed; then Finally. `on_end` hears how the steps ended before the other two run."""
    workflow = scope.workflow
    ending: StepFailed | Canceled | None = None
    block = run.steps.new_block("steps", "steps", owner, scope)
    try:
        with run.timeline.within(workflow.timeout, block.tick, workflow.name):
            run.steps.block(block, workflow.sections["steps"])
    except Stopped:
        pass
    except StepFailed as failed:
        ending, run.error = failed, failed.error
        if failed.owner == block.tick:
            failed.owner = None
    except Canceled as canceled:
        ending = canceled
    if on_end:
        on_end(ending)
    if isinstance(ending, StepFailed):
        _clean_up(run, "on_error", scope, owner)
    if ending := _first(ending, _clean_up(run, "finally", scope, owner)):
        raise ending


def _first(*endings: StepFailed | Canceled | None) -> StepFailed | Canceled | None:
    return next((ending for ending in endings if ending is not None), None)


def _clean_up(run: "Run", section: str, scope: Scope, owner: Execution | None) -> StepFailed | Canceled | None:
    """Each step runs, whether or not the one before it failed. Returns the first failure."""
    failures: list[StepFailed] = []
    error = run.error

    def each(step: Step, position: int, block: Block) -> None:
        run.error = error
        try:
            run.steps.step(step, position, block)
        except StepFailed as failed:
            block.status = "failed"
            failures.append(failed)

    if steps := scope.workflow.sections[section]:
        try:
            with run.timeline.shielded():
                run.steps.block(run.steps.new_block(section, section, owner, scope), steps, each)
        except Stopped:
            pass
        except Canceled as rejected:
            return rejected
    return _first(*failures)
