"""Running a workflow's three sections, as the main one or as a sub-workflow; and asking for approval."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from tipeline.engine.caching import file_marks
from tipeline.engine.outside import PLATFORM
from tipeline.engine.scope import Scope
from tipeline.engine.signals import Canceled, Failed, Paused, Stopped
from tipeline.engine.trace import Block, Execution
from tipeline.sdk import Handle, Row, StepError, flow
from tipeline.workflow.bundle import call_fault
from tipeline.workflow.exact import pack
from tipeline.workflow.model import GLOBAL, Step, Workflow

if TYPE_CHECKING:
    from tipeline.engine.run import Run

MAX_DEPTH = 20


def new_scope(run: "Run", workflow: Workflow, depth: int, inputs: Row) -> Scope:
    if workflow.details.platform not in (None, PLATFORM):
        raise StepError(f"“{workflow.name}” runs only on {workflow.details.platform}, and this is {PLATFORM}.")
    scope = Scope(workflow, depth, run.host.secrets, run.outside.built_in)
    return run.guard.enter(scope, inputs, lambda: run.outside.new_scope(scope, inputs))


def run_sections(
    run: "Run", scope: Scope, owner: Execution | None, on_end: Callable[[Failed | Canceled | None], None] | None = None
) -> None:
    """The steps; On Error if they failed; then Finally. `on_end` hears how the steps ended before the other two run."""
    workflow = scope.workflow
    ending: Failed | Canceled | None = None
    block = run.steps.new_block("steps", "steps", owner, scope)
    try:
        with run.timeline.within(workflow.timeout, block.tick, workflow.name):
            run.steps.block(block, workflow.sections["steps"])
    except Stopped:
        pass
    except Failed as failed:
        ending, run.error = failed, failed.error
        if failed.owner == block.tick:
            failed.owner = None
    except Canceled as canceled:
        ending = canceled
    if on_end:
        on_end(ending)
    if isinstance(ending, Failed):
        _clean_up(run, "on_error", scope, owner)
    if ending := _first(ending, _clean_up(run, "finally", scope, owner)):
        raise ending


def _first(*endings: Failed | Canceled | None) -> Failed | Canceled | None:
    return next((ending for ending in endings if ending is not None), None)


def _clean_up(run: "Run", section: str, scope: Scope, owner: Execution | None) -> Failed | Canceled | None:
    """Each step runs, whether or not the one before it failed. Returns the first failure."""
    failures: list[Failed] = []
    error = run.error

    def each(step: Step, position: int, block: Block) -> None:
        run.error = error
        try:
            run.steps.step(step, position, block)
        except Failed as failed:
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


def call(run: "Run", execution: Execution, request: flow.Call) -> bool:
    caller = execution.block.scope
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
    scope = new_scope(run, called, caller.depth + 1, request.props)
    if called.cache:
        _run_cached(run, execution, scope)
    else:
        run_sections(run, scope, execution)
    for name, source in request.outputs.items():
        if source in scope:
            run.steps.assign(execution, name, scope[source])
        elif name.startswith(GLOBAL):
            run.outside.pending[name.removeprefix(GLOBAL)] = scope.pending[source]
        else:
            caller.suspend(name, scope.pending[source])
    return True


def _run_cached(run: "Run", execution: Execution, scope: Scope) -> None:
    workflow, memory = scope.workflow, run.host.memory
    assert workflow.cache
    open_to_callers = [v for v in workflow.variables.values() if v.visibility != "private" or v.output]
    names = workflow.cache.inputs or [variable.name for variable in open_to_callers if not variable.output]
    paths = [workflow.folder / scope[name] for name in names if workflow.variables[name].format in ("file", "folder")]
    same_call = [workflow.source.document, [scope[name] for name in names], file_marks(run.volume, paths)]
    key = run.host.journal.digest(pack(same_call))
    if found := run.replay.recall(execution, f"cache{execution.retries}", lambda: memory.cached(key) or {}):
        execution.note = "cached"
        run.host.secrets.remember(found["hidden"])
        for name, value in found["result"].items():
            scope.start(name, value)
        return
    unmended = run.tally.unmended
    run_sections(run, scope, execution)
    values = {variable.name: scope.get(variable.name) for variable in open_to_callers}
    whole = run.tally.unmended == unmended and not any(isinstance(value, Handle) for value in values.values())
    if whole and not run.timeline.replaying and not execution.block.trusted:
        hidden = [value for value in values.values() if isinstance(value, str) and run.host.secrets.knows(value)]
        data = {"result": values, "hidden": hidden}
        memory.cache(key, "workflow", workflow.name, workflow.name, workflow.cache.seconds, data)


def approval(run: "Run", execution: Execution, request: flow.Approval) -> Row:
    entry = run.replay.entry(execution, "", "reads")
    if run.setting.preview:
        run.host.journal.add_external(entry, execution, f"Wait for approval of {request.title}", "taken as approved")
        return {"approved": True, "comment": "", "decidedBy": "preview", "decidedAt": None}

    def ask() -> Row:
        if decision := run.host.decision(entry.address, request):
            return decision
        raise Paused("approval", entry.address.hex(), request.title, execution.site.step.name, execution.block.label)

    decision = run.replay.recall(execution, "", ask, pack([request.title, request.details]))
    if not decision["approved"] and request.stop_on_reject:
        execution.warn(f"Rejected by {decision['decidedBy']}. {decision['comment']}".strip())
        raise Canceled(execution.tick)
    return decision
