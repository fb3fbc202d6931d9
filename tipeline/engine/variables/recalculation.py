"""After a correction: what came from the old value is calculated anew, or else the run stops before its next step."""

from collections.abc import Iterator
from dataclasses import dataclass

from tipeline.engine.basics.control_flow import ActionFailed, DependsOn, ErrorInfo
from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.scope import Scope
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.origins import NOT_KEPT, Origin
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.builtin_variables import BuiltinVariables
from tipeline.sdk import StepError, Value
from tipeline.workflow.data_flow import names_needed, names_read, names_set

_SAME_ALL_RUN = ("today", "_today", "_trigger", "_core")


@dataclass
class _Stale(Exception):
    origin: Origin


class Recalculation:
    def __init__(
        self, shared: SharedState, lane: Lane, builtins: BuiltinVariables, corrected: dict[Origin, Value]
    ) -> None:
        """`corrected` holds the values from before the correction."""
        self._shared = shared
        self._lane = lane
        self._builtins = builtins
        assert lane.origins
        self._origins = lane.origins
        self._corrected = corrected
        self._new: dict[Origin, Value] = {origin: origin.scope[origin.name] for origin in corrected}

    def changes(self, execution: Execution) -> dict[Origin, Value]:
        """The variables that get another value. Fails if a variable that is still needed cannot be calculated anew."""
        stale, changes = [], {}
        for scope in self._lane.open_scopes():
            needed = set(_still_needed(execution, scope))
            for origin in self._origins.in_scope(scope):
                try:
                    if self._is_affected(origin) and (value := self._now(origin)) != self._then(origin):
                        changes[origin] = value
                except _Stale as found:
                    stale += [found.origin] * (origin.name in needed)
        for test in [*self._origins.tests_around(execution), *(test for _, test in self._origins.gates)]:
            try:
                self._now(test)
            except _Stale as found:
                stale.append(found.origin)
        if stale and not self._shared.config.preview:
            raise ActionFailed(self._fault(stale[0]))
        return changes

    def _is_affected(self, origin: Origin) -> bool:
        return origin not in self._corrected and not origin.sources.isdisjoint(self._corrected)

    def _then(self, origin: Origin) -> Value:
        if origin in self._corrected:
            return self._corrected[origin]
        return origin.scope.get(origin.name, NOT_KEPT) if origin.is_current else origin.value

    def _now(self, origin: Origin) -> Value:
        if origin not in self._new:
            self._new[origin] = self._anew(origin) if self._is_affected(origin) else self._then(origin)
        return self._new[origin]

    def _anew(self, origin: Origin) -> Value:
        for test in origin.tests:
            self._now(test)
        if origin.made_from.isdisjoint(self._corrected):
            return self._then(origin)
        if origin.calculate is None:
            raise _Stale(origin)
        inputs = {name: self._now(one) for name, one in origin.inputs.items()}
        then = self._calculated(origin, {name: self._then(one) for name, one in origin.inputs.items()})
        now = self._calculated(origin, inputs)
        is_repeatable = not origin.name or self._then(origin) is NOT_KEPT or then == self._then(origin)
        if not is_repeatable or (now != then and (origin.acted_on or not origin.name)):
            raise _Stale(origin)
        return now

    def _calculated(self, origin: Origin, inputs: dict[str, Value]) -> Value:
        assert origin.calculate
        home = next(iter(origin.inputs.values())).scope if origin.inputs else origin.scope

        def built_in(scope: Scope, name: str) -> Value:
            if name in _SAME_ALL_RUN:
                return self._builtins.built_in(scope, name)
            raise _Stale(origin)

        scope = Scope(home.workflow, home.depth, self._shared.host.secrets, built_in)
        scope.update({name: value for name, value in inputs.items() if value is not NOT_KEPT})
        variable = origin.scope.workflow.variables.get(origin.name)
        try:
            value = origin.calculate(scope)
            return variable.convert(value) if variable else value
        except (StepError, DependsOn):
            raise _Stale(origin) from None

    def _fault(self, stale: Origin) -> ErrorInfo:
        names = ", ".join(sorted({f"“{origin.name}”" for origin in stale.sources & self._corrected.keys()}))
        step = f"“{stale.step.name}”" if stale.step else "An earlier step"
        if not stale.name:
            message = f"{step} has gone by the old value of {names}."
        else:
            message = f"“{stale.name}” still comes from the old value of {names}."
        if stale.acted_on:
            cause = "Something has been sent or written with it, so it cannot simply be calculated anew."
        else:
            cause = f"{step} ran before the correction, and a resume does not repeat it."
        fix = "Retry the run. A retry starts with the corrected inputs, and does not repeat what is done."
        return ErrorInfo(message, cause, fix, "Business", fatal=True)


def _still_needed(execution: Execution, scope: Scope) -> Iterator[str]:
    """The variables of an open workflow whose present values a step may yet read, or that it gives back."""
    for place in (place for place in execution.lineage() if place.block.scope is scope):
        block, owner = place.block, place.block.owner
        later = block.steps[place.position + (place is not execution) :]
        yield from names_needed(later)
        yield from names_needed(place.site.step.fallback)
        if owner and block.kind in ("item", "pass"):
            loop = owner.site.step
            yield from names_needed(block.steps, names_set(loop) | (loop.item_variables - loop.set_before))
            yield from names_read(loop) if loop.action_name == "flow.conditionalLoop" else ()
        elif block.kind == "steps":
            yield from names_needed([*scope.workflow.sections["on_error"], *scope.workflow.sections["finally"]])
            results = (owner.site.step.fixed.get("outputs") or {}).values() if owner else scope.workflow.output_names()
            yield from set(results).difference(*(names_set(step) for step in later if not step.when))
