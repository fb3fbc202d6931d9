"""What a template is compiled into. Nothing here needs Liquid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from tipeline.sdk import StepError, Value
from tipeline.workflow.templates.lookup import Names

Evaluate: TypeAlias = Callable[[Names], Value]
Reference: TypeAlias = tuple[str | int, ...]
"""A name that a template reads: ("row", "Amount")."""


class TemplateSyntaxError(StepError):
    pass


@dataclass(frozen=True, slots=True)
class Compiled:
    evaluate: Evaluate
    references: tuple[Reference, ...]
    source: Value
    variable: str | None = None
    """The variable's name, when the whole value is just `{= name =}`."""


def has_template(value: Value) -> bool:
    if isinstance(value, str):
        return "{{" in value or "{%" in value or ("{=" in value and "=}" in value)
    if isinstance(value, list | dict):
        return any(map(has_template, value.values() if isinstance(value, dict) else value))
    return False
