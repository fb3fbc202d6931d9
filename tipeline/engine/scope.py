"""The variables of one workflow in a run."""

import sys
from collections.abc import Callable
from typing import Any, TypeAlias

from tipeline.engine.control_flow import DependsOn
from tipeline.engine.host import SecretTracker
from tipeline.sdk import Row, StepError, Value
from tipeline.sdk.values import note_decimal
from tipeline.workflow.access import Grant
from tipeline.workflow.checks import name_problem
from tipeline.workflow.model import Workflow

_Rule: TypeAlias = tuple[Callable[[Value], Value] | None, bool]
"""How a variable's value is converted, and whether it is secret."""


class Scope(dict[str, Value]):
    """A plain dict to templates. Names such as `_run` are made by `built_in` when they are asked for."""

    __slots__ = ("_built_in", "_rules", "_secrets", "depth", "grants", "pending", "workflow")

    def __init__(
        self, workflow: Workflow, depth: int, secrets: SecretTracker, built_in: Callable[["Scope", str], Value]
    ) -> None:
        self.workflow = workflow
        self.depth = depth
        self.grants: tuple[Grant, ...] = ()
        """Each of them must allow what a step here does."""
        self.pending: dict[str, str] = {}
        """In a preview: variables without a value, each with the step that was not run."""
        self._secrets = secrets
        self._built_in = built_in
        self._rules: dict[str, _Rule] = {}

    def __missing__(self, name: str) -> Value:
        if name in self.pending:
            raise DependsOn(self.pending[name])
        return self._built_in(self, name)

    def start(self, name: str, value: Value) -> None:
        """Give a declared variable its first value."""
        variable = self.workflow.variables[name]
        if variable.secret or type(value) in (dict, list) or self._secrets.hides(name):
            self._hide(name, value)
        if not self.depth:  # A sub-workflow's inputs may be data.
            note_decimal(value)
        self[name] = variable.convert(value)

    def assign(self, name: str, value: Value) -> None:
        convert, secret = self._rules.get(name) or self._rule(name)
        if secret:
            self._hide(name, value)
        self[name] = convert(value) if convert else value

    def suspend(self, name: str, step: str) -> None:
        self.pop(name, None)
        self.pending[name] = step

    def holds_alone(self, name: str, arguments: Row, argument: str) -> bool:
        """Whether nothing but this variable and these arguments refers to the value, so that it may change in place."""
        return self.get(name) is arguments[argument] and _references(arguments, argument) == _TWO_HOLDERS

    def _hide(self, name: str, value: Value) -> None:
        if name in self.workflow.variables and self.workflow.variables[name].secret:
            self._secrets.remember(value)
        else:
            self._secrets.notice({name: value})

    def _rule(self, name: str) -> _Rule:
        variable = self.workflow.variables.get(name)
        if variable is None and (problem := name_problem(name)):
            raise StepError(problem)
        if variable and variable.readonly:
            raise StepError(f"“{name}” is read-only.", fix="Put the value into another variable.")
        secret = bool(variable and variable.secret) or self._secrets.hides(name)
        self._rules[name] = (variable.convert if variable else None, secret)
        return self._rules[name]


def _references(holder: dict[str, Any], key: str) -> int:
    return sys.getrefcount(holder[key])


def _measure_two_holders() -> int:
    """Python versions differ in how many references the asking itself adds."""
    one: dict[str, Any] = {"value": []}
    other = dict(one)
    return _references(other, "value")


_TWO_HOLDERS = _measure_two_holders()
