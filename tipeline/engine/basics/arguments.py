"""From a step's templates to the arguments of its action, and from the action's result to a value."""

from collections.abc import Callable, Mapping
from pathlib import PurePath

from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.scope import Scope
from tipeline.sdk import Handle, Row, StepError, Value
from tipeline.sdk.comparisons import Missing
from tipeline.sdk.parameters import bind
from tipeline.sdk.quoting import Filled, Part
from tipeline.workflow.model import Step
from tipeline.workflow.templates import Compiled, Extended, Names, UnknownName


def evaluate(step: Step, scope: Scope) -> Row:
    """The values of the parameters that hold templates, under their names in the workflow."""
    given = {}
    scope.lent.clear()
    for name, compiled in step.dynamic.items():
        try:
            given[name] = compiled.evaluate(_with_encoded(scope) if compiled.quotes else scope)
        except StepError as error:
            parameter = step.action.parameters[name]
            if not (parameter.details.may_be_missing and isinstance(error, UnknownName)):
                error.parameter = error.parameter or name
                raise
            given[name] = Missing(error)
        if scope.lent:
            _settle_parameter(step, name, given[name], scope)
    return given


def _settle_parameter(step: Step, name: str, value: Value, scope: Scope) -> None:
    """Settle a parameter that the action may keep, in a list or a handle. Other steps settle with their results."""
    action = step.action
    if action.parameters[name].argument == action.updates and step.dynamic[name].variable:
        scope.lent.clear()
    elif action.updates or action.takes_context or action.gives_handle:
        scope.settle(value)


def arguments_of(step: Step, given: Row, scope: Scope) -> Row:
    parameters = step.action.parameters
    arguments = step.fixed | bind(parameters, given, scope.workflow.folder)
    for name, compiled in step.deferred.items():
        arguments[parameters[name].argument] = _with_names(compiled, scope)
    return arguments


def handles_among(given: Row) -> list[Handle]:
    return [value for value in given.values() if isinstance(value, Handle)]


def updated_variable(step: Step) -> str | None:
    """The variable that was given, just as it is, to the parameter that the action changes in place."""
    for name, compiled in step.dynamic.items():
        if step.action.parameters[name].argument == step.action.updates:
            return compiled.variable
    return None


def destination_of(step: Step) -> str | None:
    return step.destination or (updated_variable(step) if step.action.writes_back else None)


def protect(execution: Execution, arguments: Row) -> None:
    """Give the action a copy of the value that it changes, unless nothing else holds that value."""
    step, scope = execution.site.step, execution.block.scope
    argument, variable = step.action.updates, updated_variable(step)
    if argument not in arguments or argument is None:
        return
    value = arguments[argument]
    if not variable or variable != destination_of(step):
        arguments[argument] = value.copy()
    elif not scope.owns(variable, value) or _is_previous_around(execution, value):
        arguments[argument] = value.copy()
        scope.own(variable, arguments[argument])


def _is_previous_around(execution: Execution, value: Value) -> bool:
    """Whether the value is the `_previous` of a block around the step's own block."""
    owner = execution.block.owner
    return owner is not None and any(place.block.previous is value for place in owner.lineage())


def as_value(result: Value) -> Value:
    """Actions may return paths, which workflows know as text."""
    if isinstance(result, PurePath):
        return str(result)
    if type(result) is list and result and isinstance(result[0], PurePath):
        return [str(path) for path in result]
    return result


def _with_encoded(scope: Scope) -> Names:
    marked = {
        name: Filled([Part(text, encoded=language)])
        for name, language in scope.workflow.encoded.items()
        if isinstance(text := scope.get(name), str)
    }
    return Extended(marked, scope) if marked else scope


def _with_names(compiled: Compiled, scope: Scope) -> Callable[[Mapping[str, Value]], Value]:
    return lambda names: compiled.evaluate(Extended(names, scope))
