"""A plugin's actions as plain data, so that forms and checks need not import the plugin's code."""

import dataclasses
from collections.abc import Callable
from typing import Any, Literal, cast

import msgspec

from tipeline.sdk import Action, Effect, Field, StepError, from_json, to_json
from tipeline.sdk.fields import Editor
from tipeline.sdk.parameters import REQUIRED, Parameter, read_parameter


class DeclaredParameter(msgspec.Struct):
    name: str
    argument: str
    label: str
    help: str
    editor: Editor
    required: bool
    default: Any
    details: dict[str, Any]
    choices: list[Any]
    item: "DeclaredParameter | None"
    options: "list[DeclaredParameter] | None"


class Declared(msgspec.Struct):
    name: str
    effect: Effect | None
    """None if the effect depends on the arguments."""
    title: str
    sentence: str
    help: str
    result: str | None
    keywords: tuple[str, ...]
    updates: str | None
    writes_back: bool
    parameters: list[DeclaredParameter]


def declare(action: Action) -> Declared:
    return Declared(
        action.name, action.effect if isinstance(action.effect, Effect) else None, action.title, action.sentence,
        action.help, action.result, action.keywords, action.updates, action.writes_back,
        [_declare_parameter(parameter) for parameter in action.parameters.values()],
    )  # fmt: skip


def stand_in(declared: Declared, plugin: str, failure: Callable[[], StepError]) -> Action:
    """Returns a placeholder action that can be shown and checked. Running the placeholder fails the step."""

    def refuse(**_: Any) -> None:
        raise failure()

    action = Action(
        refuse, declared.name, declared.effect or (lambda _: Effect.EXTERNAL), declared.title, declared.sentence,
        declared.result, declared.keywords, False, declared.updates, declared.writes_back, plugin=plugin,
    )  # fmt: skip
    # Set the cached properties that an Action would otherwise read from its function.
    vars(action).update(help=declared.help, parameters={p.name: _parameter(p) for p in declared.parameters})
    return action


def _declare_parameter(parameter: Parameter) -> DeclaredParameter:
    has_default = not parameter.required and not dataclasses.is_dataclass(parameter.default)
    return DeclaredParameter(
        parameter.name, parameter.argument, parameter.label, parameter.help, parameter.editor, parameter.required,
        from_json(to_json(parameter.default)) if has_default else None,
        vars(parameter.details) | {"convert": None},
        list(parameter.choices),
        _declare_parameter(parameter.item) if parameter.item else None,
        [_declare_parameter(option) for option in parameter.options.values()] if parameter.options else None,
    )  # fmt: skip


def _parameter(declared: DeclaredParameter) -> Parameter:
    """Rebuilds a parameter that checks only its choices. The real parameter converts other values during the run."""
    kind = cast(Any, Literal)[tuple(declared.choices)] if declared.choices else Any
    return dataclasses.replace(
        read_parameter(declared.argument, kind, REQUIRED if declared.required else declared.default, declared.help),
        name=declared.name,
        label=declared.label,
        editor=declared.editor,
        details=Field(**declared.details),
        item=_parameter(declared.item) if declared.item else None,
        options={option.name: _parameter(option) for option in declared.options} if declared.options else None,
    )
