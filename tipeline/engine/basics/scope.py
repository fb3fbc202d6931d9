"""The variables of one workflow in a run."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeAlias

from tipeline.engine.basics.control_flow import DependsOn
from tipeline.engine.basics.derivation import Derivation
from tipeline.sdk import StepError, Value
from tipeline.sdk.values import as_decimal
from tipeline.workflow.access import Grant
from tipeline.workflow.checks import name_problem
from tipeline.workflow.model import Workflow

_Rule: TypeAlias = tuple[Callable[[Value], Value] | None, bool]
"""How a variable's value is converted, and whether it is secret."""


class SecretTracker(Protocol):
    def remember(self, value: Value) -> None: ...

    def notice(self, value: Value) -> None:
        """Remember what stands under a key that looks secret."""

    def preview(self, value: Value) -> Value:
        """The value, redacted and cut to a few KB."""

    def mask_secrets(self, value: Value) -> Value:
        """Return the whole value, with only its secrets masked."""

    def secrets_in(self, value: Value) -> list[str]:
        """What a later run has to remember before it shows the value."""

    def hides(self, name: str) -> bool: ...
    def knows(self, value: Value) -> bool: ...


class LeftOver(NamedTuple):
    """A variable has the value that an earlier pass of a loop set, and the present pass has not set it yet."""

    first: Value
    """This is the value from before the loop."""
    last: Value
    carries: Callable[[str], bool]
    """It tells, for the variable's name, whether the earlier pass's value is meant. It may ask the user."""


class Scope(dict[str, Value]):
    """A plain dict to templates. Names such as `_run` are made by `built_in` when they are asked for.

    Variables share their values, so a step such as `array.push` changes a copy. The variable then *owns* that copy, and
    later steps change it in place, which keeps collecting in a loop linear. Ownership ends as soon as anything else may
    hold the value: code that keeps a variable's value calls `share`, and what templates give goes through `settle`.
    """

    __slots__ = (
        "_built_in",
        "_owned",
        "_rules",
        "_secrets",
        "depth",
        "derivations",
        "grants",
        "left_over",
        "lent",
        "pending",
        "workflow",
    )

    def __init__(
        self, workflow: Workflow, depth: int, secrets: SecretTracker, built_in: Callable[["Scope", str], Value]
    ) -> None:
        self.workflow = workflow
        self.depth = depth
        self.grants: tuple[Grant, ...] = ()
        """Each grant must allow what a step in this scope does."""
        self.pending: dict[str, str] = {}
        """In a preview: variables without a value, each with the step that was not run."""
        self.derivations: dict[str, Derivation] = {}
        self.left_over: dict[str, LeftOver] = {}
        self._secrets = secrets
        self._built_in = built_in
        self._rules: dict[str, _Rule] = {}
        self._owned: dict[str, Value] = {}
        self.lent: set[str] = set()
        """The variables whose owned values have been read since the last `settle`."""

    def __getitem__(self, name: str) -> Value:
        if name in self._owned:
            self.lent.add(name)
        return dict.__getitem__(self, name)

    def __missing__(self, name: str) -> Value:
        if name in self.pending:
            raise DependsOn(self.pending[name])
        if name == "_previous":
            self.lent.update(self._owned)
        return self._built_in(self, name)

    def start(self, name: str, value: Value) -> None:
        """Give a declared variable its first value."""
        variable = self.workflow.variables[name]
        if variable.secret or type(value) in (dict, list) or self._secrets.hides(name):
            self._hide(name, value)
        if not self.depth:  # A sub-workflow's inputs may be data.
            value = as_decimal(value)
        self[name] = variable.convert(value)

    def assign(self, name: str, value: Value) -> None:
        convert, secret = self._rules.get(name) or self._rule(name)
        if secret:
            self._hide(name, value)
        self[name] = convert(value) if convert else value
        self.left_over.pop(name, None)
        if self._owned.get(name, value) is not value:
            self.share(name)

    def suspend(self, name: str, step: str) -> None:
        self.pop(name, None)
        self.left_over.pop(name, None)
        self.pending[name] = step

    def reset_left_over(self, names: Iterable[object]) -> None:
        """Give these variables their values from before the loop, unless they are meant to carry over."""
        for name in sorted(self.left_over.keys() & names):
            if not self.left_over[name].carries(name):
                self[name] = self.left_over[name].first

    def own(self, name: str, copy: Value) -> None:
        """The copy is about to be assigned to the variable, and nothing else holds it."""
        self._owned[name] = copy

    def owns(self, name: str, value: Value) -> bool:
        return name in self._owned and self._owned[name] is value

    def share(self, *names: str) -> None:
        """Something else holds the values of these variables now."""
        for name in names:
            self._owned.pop(name, None)

    def settle(self, kept: Value) -> None:
        """End the ownership of the lent values that may be in `kept`."""
        while self.lent:
            name = self.lent.pop()
            if name in self._owned and _may_hold(kept, self._owned[name]):
                self.share(name)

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


def _may_hold(value: Value, owned: Value) -> bool:
    """Whether `value` may contain `owned`. A search that would take longer than copying `owned` answers yes."""
    waiting, budget = [value], len(owned)
    while waiting:
        part = waiting.pop()
        if part is owned:
            return True
        if isinstance(part, list | dict | tuple):
            if (budget := budget - len(part)) < 0:
                return True
            waiting += part.values() if isinstance(part, dict) else part
    return False
