"""Runs a workflow's three sections, as the main workflow or as a sub-workflow that a step calls."""

from collections.abc import Callable

from tipeline.engine.basics.control_flow import Canceled, StepFailed, Stopped
from tipeline.engine.basics.derivation import Derivation
from tipeline.engine.basics.frames import Block, Execution
from tipeline.engine.basics.scope import Scope
from tipeline.engine.effects.caching import file_marks
from tipeline.engine.interpreter.effect_steps import EffectSteps
from tipeline.engine.interpreter.steps import Steps
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.builtin_variables import PLATFORM, BuiltinVariables
from tipeline.sdk import Handle, Row, StepError, flow
from tipeline.workflow.bundle import call_fault
from tipeline.workflow.model import GLOBAL, Step, Workflow
from tipeline.workflow.serialization import pack

MAX_DEPTH = 20


class WorkflowRunner:
    def __init__(
        self, shared: SharedState, lane: Lane, builtins: BuiltinVariables, effects: EffectSteps, steps: Steps
    ) -> None:
        self._shared = shared
        self._lane = lane
        self._builtins = builtins
        self._effects = effects
        self._steps = steps
        self._host = shared.host
        self._timeline = lane.timeline

    def new_scope(self, workflow: Workflow, call: Execution | None, inputs: Row) -> Scope:
        if workflow.details.platform not in (None, PLATFORM):
            raise StepError(f"“{workflow.name}” runs only on {workflow.details.platform}, and this is {PLATFORM}.")
        depth = call.block.scope.depth + 1 if call else 0
        scope = Scope(workflow, depth, self._host.secrets, self._builtins.built_in)
        with self._shared.guard.entering(scope, inputs):
            self._builtins.give_first_values(scope, inputs)
        if self._lane.origins:
            self._lane.origins.entered(scope, call, inputs)
        return scope

    def run_sections(
        self,
        scope: Scope,
        owner: Execution | None,
        on_end: Callable[[StepFailed | Canceled | None], None] | None = None,
    ) -> None:
        """The steps; On Error if they failed; then Finally. `on_end` first hears how the steps ended."""
        workflow = scope.workflow
        ending: StepFailed | Canceled | None = None
        block = self._steps.new_block("steps", "steps", owner, scope)
        try:
            with self._timeline.within(workflow.timeout, block.tick, workflow.name):
                self._steps.block(block, workflow.sections["steps"])
        except Stopped:
            pass
        except StepFailed as failed:
            ending, self._lane.error = failed, failed.error
            if failed.owner == block.tick:
                failed.owner = None
        except Canceled as canceled:
            ending = canceled
        if on_end:
            on_end(ending)
        if isinstance(ending, StepFailed):
            self._clean_up("on_error", scope, owner)
        if ending := _first(ending, self._clean_up("finally", scope, owner)):
            raise ending

    def call(self, execution: Execution, request: flow.Call) -> bool:
        caller = execution.block.scope
        caller.settle(request.props)
        called = self._host.sub_workflow(caller.workflow, request.identifier, request.path)
        if fault := call_fault(called, request.props, request.outputs.values()):
            raise StepError(fault, fix="Correct the inputs and results of this step.")
        if request.detached:
            given = {"identifier": called.name, "path": "", "props": request.props}
            self._effects.external(execution, given, lambda: self._host.start_run(called, request.props, caller.grants))
            return True
        if caller.depth >= MAX_DEPTH:
            raise StepError(
                f"Sub-workflows are nested deeper than the limit of {MAX_DEPTH} levels.",
                fix="Check that a workflow does not call itself without end.",
            )
        scope = self.new_scope(called, execution, request.props)
        if self._lane.derivations.is_needed:
            self._lane.derivations.note_call(execution, scope)
        try:
            if called.cache:
                self._run_cached(execution, scope)
            else:
                self.run_sections(scope, execution)
        finally:
            if self._lane.origins:
                self._lane.origins.left(scope, execution, request.outputs)
        for name, source in request.outputs.items():
            if source in scope:
                self._steps.assign(execution, name, scope[source])
                caller.derivations[name] = scope.derivations.get(source, Derivation({}))
            elif name.startswith(GLOBAL):
                self._shared.pending_globals[name.removeprefix(GLOBAL)] = scope.pending[source]
            else:
                caller.suspend(name, scope.pending[source])
        return True

    def _run_cached(self, execution: Execution, scope: Scope) -> None:
        workflow, memory = scope.workflow, self._host.memory
        assert workflow.cache
        open_to_callers = [v for v in workflow.variables.values() if v.visibility != "private" or v.output]
        names = workflow.cache.inputs or [variable.name for variable in open_to_callers if not variable.output]
        paths = [
            workflow.folder / scope[name] for name in names if workflow.variables[name].format in ("file", "folder")
        ]
        same_call = [workflow.source.document, [scope[name] for name in names], file_marks(self._shared.volume, paths)]
        key = self._host.journal.digest(pack(same_call))
        if found := self._lane.entries.recall(execution, f"cache{execution.retries}", lambda: memory.cached(key) or {}):
            execution.note = "cached"
            self._host.secrets.remember(found["hidden"])
            for name, value in found["result"].items():
                scope.start(name, value)
            return
        unhandled_failures = self._shared.tally.unhandled_failures
        self.run_sections(scope, execution)
        values = {variable.name: scope.get(variable.name) for variable in open_to_callers}
        has_handle = any(isinstance(value, Handle) for value in values.values())
        whole = self._shared.tally.unhandled_failures == unhandled_failures and not has_handle
        # An answer may have gone into it, in a step that was replayed from the journal and so has not asked again.
        if whole and not (self._timeline.replaying or execution.block.already_done or self._shared.config.chosen):
            data = {"result": values, "hidden": self._host.secrets.secrets_in(list(values.values()))}
            memory.cache(key, "workflow", workflow.name, workflow.name, workflow.cache.seconds, data)

    def _clean_up(self, section: str, scope: Scope, owner: Execution | None) -> StepFailed | Canceled | None:
        """Run On Error or Finally. Each step runs even if the step before has failed. Returns the first failure."""
        failures: list[StepFailed] = []
        error = self._lane.error

        def each(step: Step, position: int, block: Block) -> None:
            self._lane.error = error
            try:
                self._steps.step(step, position, block)
            except StepFailed as failed:
                block.status = "failed"
                failures.append(failed)

        if steps := scope.workflow.sections[section]:
            try:
                with self._timeline.uninterruptible():
                    self._steps.block(self._steps.new_block(section, section, owner, scope), steps, each)
            except Stopped:
                pass
            except Canceled as rejected:
                return rejected
        return _first(*failures)


def _first(*endings: StepFailed | Canceled | None) -> StepFailed | Canceled | None:
    return next((ending for ending in endings if ending is not None), None)
