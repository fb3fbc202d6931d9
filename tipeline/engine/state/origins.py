"""What each value of a run was made from, so that a correction can reach the values that came from the old one.

It is kept only in a run that has a correction, or that is being stepped through. A replay builds it anew.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from tipeline.engine.basics.arguments import arguments_of, as_value, destination_of, evaluate
from tipeline.engine.basics.frames import Block, Execution
from tipeline.engine.basics.scope import Scope
from tipeline.sdk import Effect, Handle, Value, flow
from tipeline.workflow.data_flow import inputs_given, names_read, names_set
from tipeline.workflow.model import FOLLOWS, LOOPS, OPENS_CHAIN, Step, descend

NOT_KEPT = object()
"""Stands in for a list or an object. Holding on to the real value would keep a step from changing it in place."""
_GATES = ("flow.next", "flow.break", "flow.fail", "flow.stop")


@dataclass(eq=False)
class Origin:
    """One value of a variable or, without a name, what a step's test has decided."""

    scope: Scope
    name: str = ""
    step: Step | None = None
    calculate: Callable[[Scope], Value] | None = None
    """Calculates the value again. None if that cannot be done."""
    inputs: dict[str, "Origin"] = field(default_factory=dict)
    tests: list["Origin"] = field(default_factory=list)
    """The tests that decided whether a step set the variable."""
    sources: set["Origin"] = field(default_factory=set)
    """All values that went into this value, however indirectly, and could still be corrected."""
    value: Value = NOT_KEPT
    is_current: bool = True
    acted_on: int = 0
    """The tick of the last effect that the value went into."""

    def __post_init__(self) -> None:
        self.made_from = set(self.sources)
        """The sources, without the sources of the tests."""

    def fix(self, sources: set["Origin"]) -> None:
        """From now on the value cannot be calculated anew."""
        self.calculate, self.inputs, self.tests = None, {}, []
        self.sources, self.made_from = sources, set(sources)


def sources_of(origins: Iterable[Origin]) -> set[Origin]:
    return {source for origin in origins for source in (origin, *origin.sources) if source.is_current and source.name}


@dataclass
class _OpenStep:
    inputs: dict[str, Origin]
    tests: list[Origin]
    """The step's own test, after the tests of the earlier branches of its chain."""
    is_effect: bool = False
    outputs: dict[str, Origin] = field(default_factory=dict)


class Origins:
    def __init__(self) -> None:
        self._variables: dict[int, dict[str, Origin]] = {}
        self._open: dict[Execution, _OpenStep] = {}
        self._chains: dict[Execution | None, list[Origin]] = {}
        self._passes: dict[Block, dict[str, set[Origin]]] = {}
        """For each open pass: the sources that the variables had before the pass."""
        self.written: list[tuple[int, str, set[Origin]]] = []
        """The files and globals that the run has written to, outside finished items. Each with its tick and sources."""
        self.written_by_items: dict[str, set[Origin]] = {}
        """What finished items have written to, each with its sources."""
        self.sent: list[tuple[int, set[Origin]]] = []
        """What the run has sent, outside the finished items of its outermost loops. Each with its tick and sources."""
        self.gates: list[tuple[int, Origin]] = []
        """The tests that have let the run, or its open items, come this far. Each with its tick."""

    def of(self, scope: Scope, name: str) -> Origin:
        known = self._variables.setdefault(id(scope), {})
        return known.get(name) or known.setdefault(name, Origin(scope, name))

    def in_scope(self, scope: Scope) -> list[Origin]:
        return list(self._variables.get(id(scope), {}).values())

    def tests_around(self, execution: Execution) -> list[Origin]:
        """The tests that led to the step, less those of While loops, which test anew for each pass."""
        around = (place for place in execution.lineage() if place.site.step.action_name != "flow.conditionalLoop")
        tests = (test for place in around for test in self._open[place].tests)
        return [test for test in tests if test.step is not execution.site.step]

    def entered(self, scope: Scope, call: Execution | None, given: Collection[str]) -> None:
        if call:
            step, inputs = call.site.step, self._open[call].inputs
            used = {name: read for read, (name,) in inputs_given(step, set(inputs))}
            for name in given:
                sources = sources_of(inputs[read] for read in used.get(name, inputs))
                self._set(Origin(scope, name, step, partial(_prop, step, name), inputs, sources=sources))
        for name, template in scope.workflow.first_values.items():
            if name not in given:
                inputs = self._read(scope, {str(reference[0]) for reference in template.reads})
                self._set(Origin(scope, name, None, template.evaluate, inputs, sources=sources_of(inputs.values())))

    def left(self, scope: Scope, call: Execution, outputs: dict[str, str]) -> None:
        if not scope.workflow.cache:  # Its steps may not have run.
            self._open[call].outputs = {name: self.of(scope, source) for name, source in outputs.items()}
        for origin in self._variables.pop(id(scope), {}).values():
            origin.is_current = False

    def began(self, execution: Execution) -> None:
        step, block = execution.site.step, execution.block
        inputs = self._read(block.scope, names_read(step))
        tests = self._chains.get(block.owner, []) if step.action_name in FOLLOWS else []
        if tested := {name: inputs[name] for name in _names_tested(step) & inputs.keys()}:
            sources = sources_of(tested.values())
            tests = [*tests, Origin(block.scope, "", step, partial(_decision, step), tested, sources=sources)]
        if step.action_name in OPENS_CHAIN or step.action_name in FOLLOWS:
            self._chains[block.owner] = tests
        self._open[execution] = _OpenStep(inputs, tests)

    def acted(self, execution: Execution, written: Iterable[str] = (), anew: Collection[str] = ()) -> None:
        """The step has, or may have, changed a file or sent something. Its result is a fact, whatever led to it.

        `anew` are those of the `written` files and globals that keep nothing of what they held.
        """
        if opened := self._open.get(execution):
            opened.is_effect = True
            tests = [*self.tests_around(execution), *(test for _, test in self.gates)]
            for origin in sources_of([*opened.inputs.values(), *tests]):
                origin.acted_on = execution.tick
            if anew:
                self.written = [one for one in self.written if one[1] not in anew]
                for path in anew:
                    self.written_by_items.pop(path, None)
            self.written += [(execution.tick, path, sources_of(opened.inputs.values())) for path in written]

    def note_send(self, execution: Execution) -> None:
        if opened := self._open.get(execution):
            self.sent.append((execution.tick, sources_of(opened.inputs.values())))

    def ended(self, execution: Execution) -> None:
        self._chains.pop(execution, None)
        if (opened := self._open.pop(execution, None)) is None:
            return
        step, scope, tests = execution.site.step, execution.block.scope, opened.tests
        if execution.status == "failed":
            tests = [*tests, Origin(scope, "", step, sources=sources_of(opened.inputs.values()))]
        elif not execution.skipped:
            self._note_results(execution, opened)
        for name in _set_within([step]) if tests else ():
            origin = self.of(scope, name)
            origin.tests += tests
            origin.sources |= sources_of(tests)
        if execution.status != "failed" and any(inner.action_name in _GATES for inner in descend([step])):
            self.gates += [(execution.tick, test) for test in tests]

    def pass_began(self, block: Block) -> None:
        assert block.owner
        for name in names_set(block.owner.site.step) - {block.owner.site.step.destination}:
            self._set(Origin(block.scope, name))
        self._passes[block] = {origin.name: sources_of([origin]) for origin in self.in_scope(block.scope)}

    def pass_ended(self, block: Block) -> None:
        """What a pass has added to a total stays if the pass has also acted on it: an item was paid at the rate of its
        time.
        """
        before, scope = self._passes.pop(block), block.scope
        gates = sources_of(test for tick, test in self.gates if tick > block.tick)
        self.gates = [(tick, test) for tick, test in self.gates if tick < block.tick]
        for tick, path, sources in self.written:
            if tick >= block.tick:
                earlier = self.written_by_items.get(path, set())
                self.written_by_items[path] = {origin for origin in earlier | sources if origin.is_current}
        self.written = [one for one in self.written if one[0] < block.tick]
        if not self._passes:
            self.sent = [one for one in self.sent if one[0] < block.tick]
        handles = {name for name, value in scope.items() if isinstance(value, Handle)}
        for name in _set_within(block.steps) | handles:
            origin = self.of(scope, name)
            sources = origin.sources if name in handles else origin.sources | gates
            kept = {one for one in sources if one.acted_on < block.tick or one in before.get(name, ())}
            origin.fix({one for one in kept if one.is_current})

    def _note_results(self, execution: Execution, opened: _OpenStep) -> None:
        step, scope = execution.site.step, execution.block.scope
        sources = set() if opened.is_effect else sources_of(opened.inputs.values())
        if execution.site.edits or step.action.effect_of(step.fixed) is Effect.SESSION:
            handles = [scope[name] for name in opened.inputs if isinstance(scope.get(name), Handle)]
            for origin in sources:  # The workbook or page now holds what the step was given.
                if any(origin.scope.get(origin.name) is handle for handle in handles):
                    origin.fix(origin.sources | sources)
        calculates = execution.site.is_pure and not (execution.site.is_control_flow or execution.site.edits)
        calculates = (calculates and not step.action.takes_context) or step.action_name == "variable.set"
        calculate = partial(_result, step) if calculates and not step.action.updates else None
        names = _set_by(step) | ({"_previous"} if scope.workflow.uses_previous else set())
        for name in names - (names_set(step) - {step.destination} if step.action_name in LOOPS else set()):
            if name in opened.outputs:
                self._set(Origin(scope, name, step, sources=sources_of([opened.outputs[name]])))
            elif step.action_name == "approval.request":  # It is asked for again.
                self._set(Origin(scope, name, step))
            elif calculate and name != "_previous":
                self._set(Origin(scope, name, step, calculate, opened.inputs, sources=set(sources)))
            else:
                self._set(Origin(scope, name, step, sources=set(sources)))

    def _read(self, scope: Scope, names: Iterable[str]) -> dict[str, Origin]:
        inputs = {name: self.of(scope, name) for name in names}
        for name, origin in inputs.items():
            value = scope.get(name, NOT_KEPT)
            origin.value = NOT_KEPT if isinstance(value, list | dict | Handle) else value
        return inputs

    def _set(self, origin: Origin) -> None:
        self.of(origin.scope, origin.name).is_current = False
        self._variables[id(origin.scope)][origin.name] = origin


def _set_by(step: Step) -> set[str]:
    return names_set(step) | set(filter(None, [destination_of(step)]))


def _set_within(steps: Sequence[Step]) -> set[str]:
    return set[str]().union(*map(_set_by, descend(steps)))


def _is_branching(step: Step) -> bool:
    """Whether the step's settings decide which steps run."""
    return step.action_name in (*OPENS_CHAIN, *FOLLOWS, *LOOPS, "subtask.exec")


def _names_tested(step: Step) -> set[str]:
    keys = {"when", *(step.dynamic.keys() - {"props"} if _is_branching(step) else ())}
    return {str(reference[0]) for key, reference in step.reads() if key in keys}


def _decision(step: Step, scope: Scope) -> Value:
    if step.when and not step.when.evaluate(scope):
        return None
    if step.action_name in OPENS_CHAIN or step.action_name in FOLLOWS:
        return step.action.function(**arguments_of(step, evaluate(step, scope), scope))
    return [
        compiled.evaluate(scope) for key, compiled in step.dynamic.items() if key != "props" and _is_branching(step)
    ]


def _result(step: Step, scope: Scope) -> Value:
    result = step.action.function(**arguments_of(step, evaluate(step, scope), scope))
    return result.value if isinstance(result, flow.Assign) else as_value(result)


def _prop(step: Step, name: str, scope: Scope) -> Value:
    return arguments_of(step, evaluate(step, scope), scope)["props"][name]
