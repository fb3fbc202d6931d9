"""What a template is compiled into. Nothing here needs Liquid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from tipeline.sdk import StepError, Value
from tipeline.sdk.quoting import Language
from tipeline.workflow.templates.lookup import Names

Evaluate: TypeAlias = Callable[[Names], Value]
Reference: TypeAlias = tuple[str | int, ...]
"""A name that a template reads: ("row", "Amount")."""
Prose: TypeAlias = Literal["mail", "file"] | None
"""Where a text goes, if it is written for people to read."""

ENCODERS: dict[str, Language] = {"escape": "html", "escape_once": "html", "url_encode": "url", "json": "json"}
"""The filters after which a value is not encoded again."""


class MayBeMissing(tuple[str | int, ...]):
    """A reference that has a default, or is only tested."""


class TemplateSyntaxError(StepError):
    pass


@dataclass(frozen=True, slots=True)
class Compiled:
    evaluate: Evaluate
    reads: tuple[Reference, ...]
    source: Value
    variable: str | None = None
    """The variable's name, when the whole value is just `{= name =}`."""
    quotes: bool = False
    """Whether the value is a text whose inserted values are kept apart from the typed text, so as to be quoted."""

    @property
    def references(self) -> tuple[Reference, ...]:
        """The names in `reads` that must exist."""
        return tuple(reference for reference in self.reads if not isinstance(reference, MayBeMissing))


def has_template(value: Value) -> bool:
    if isinstance(value, str):
        return "{{" in value or "{%" in value or ("{=" in value and "=}" in value)
    if isinstance(value, list | dict):
        return any(map(has_template, value.values() if isinstance(value, dict) else value))
    return False
