"""A step that calls a sub-workflow."""

from typing import TYPE_CHECKING

from tipeline.engine.caching import run_cached
from tipeline.engine.frames import Execution
from tipeline.engine.sections import new_scope, run_sections
from tipeline.sdk import StepError, flow
from tipeline.workflow.bundle import call_fault
from tipeline.workflow.model import GLOBAL

if TYPE_CHECKING:
    from tipeline.engine.run import Run

MAX_DEPTH = 20


def call(run: "Run", execution: Execution, request: flow.Call) -> bool:
    caller = execution.block.scope
    caller.settle(request.props)
    called = run.host.sub_workflow(caller.workflow, request.identifier, request.path)
    if fault := call_fault(called, request.props, request.outputs.values()):
        raise StepError(fault, fix="Correct the inputs and results of this step.")
    if request.detached:
        given = {"identifier": called.name, "path": "", "props": request.props}
        run.effects.external(execution, given, lambda: run.host.start_run(called, request.props, caller.grants))
        return True
    if caller.depth >= MAX_DEPTH:
        raise StepError(
            f"Sub-workflows are nested deeper than the limit of {MAX_DEPTH} levels.",
            fix="Check that a workflow does not call itself without end.",
        )
    scope = new_scope(run, called, execution, request.props)
    try:
        if called.cache:
            run_cached(run, execution, scope)
        else:
            run_sections(run, scope, execution)
    finally:
        if run.origins:
            run.origins.left(scope, execution, request.outputs)
    for name, source in request.outputs.items():
        if source in scope:
            run.steps.assign(execution, name, scope[source])
        elif name.startswith(GLOBAL):
            run.globals.pending[name.removeprefix(GLOBAL)] = scope.pending[source]
        else:
            caller.suspend(name, scope.pending[source])
    return True
