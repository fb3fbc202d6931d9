"""Reads the parts of a document against the schema, and collects every problem instead of stopping at the first."""

import typing
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, TypeVar

import msgspec

from tipeline.sdk import StepError, choices_hint, describe, display, to_boolean, to_seconds
from tipeline.workflow.problems import Problem, ProblemCode, Severity
from tipeline.workflow.source import Source

T = TypeVar("T")
S = TypeVar("S", bound=msgspec.Struct)

_NOUNS = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "a mapping",
}


class Reading:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.problems: list[Problem] = []

    def report(self, place: str, message: str, severity: Severity = "error", code: ProblemCode | None = None) -> None:
        line = self.source.line_of(place)
        self.problems.append(Problem(self.source.title, line, message, severity, place, code or msgspec.UNSET))

    def attempt(self, place: str, work: Callable[[], T]) -> T | None:
        try:
            return work()
        except StepError as error:
            self.report(place, error.message, code=error.code)
            return None

    def seconds(self, place: str, value: str | float | None) -> float | None:
        return None if value is None else self.attempt(place, lambda: to_seconds(value))

    def keys(self, place: str, value: Any, kind: type[S], noun: str) -> S | None:
        """Returns `value` as a struct without its faulty keys, or None if a required key is faulty or missing."""
        if not isinstance(value, dict):
            self.report(place, f"{noun} should be a mapping of keys and values, not {describe(value)}.")
            return None
        fields = _fields(kind)
        good = {}
        for key, given in value.items():
            inner = f"{place}/{key}" if place else key
            if key not in fields:
                self.report(inner, f"{noun} has no key “{key}”. {choices_hint(key, fields, most=20)}")
            elif given is not None:
                try:
                    good[fields[key].name] = _converted(given, fields[key].type)
                except (msgspec.ValidationError, StepError):
                    self.report(inner, _mismatch(key, given, fields[key].type))
        for key, field in fields.items():
            if field.required and value.get(key) is None:
                self.report(place, f"{noun} needs “{key}”.")
        return kind(**good) if all(field.name in good for field in fields.values() if field.required) else None


@cache
def _fields(kind: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(kind)}


def _options(kind: Any) -> tuple[Any, ...]:
    return typing.get_args(kind) if type(kind).__name__.startswith(("Union", "_Union")) else (kind,)


def _converted(value: Any, kind: Any) -> Any:
    """Converts values as people type them: `required: yes`, `label: 2026`, `times: "3"`, `type: Number`, `tags: a`."""
    options = _options(kind)
    if bool in options and str not in options:
        return to_boolean(value)
    if str in options and type(value) in (int, float) and float not in options:
        return display(value)
    if list[str] in options and not isinstance(value, dict):
        return [_converted(item, str) for item in (value if isinstance(value, list) else [value])]
    if typing.get_origin(options[0]) is Literal and isinstance(value, str):
        value = next((word for word in typing.get_args(options[0]) if word.lower() == value.strip().lower()), value)
    return msgspec.convert(value, kind, strict=str in options)


def _mismatch(key: str, value: Any, kind: Any) -> str:
    first = _options(kind)[0]
    if typing.get_origin(first) is Literal:
        return f"“{key}” cannot be {describe(value)}. {choices_hint(display(value), typing.get_args(first))}"
    if first == list[str]:
        return f"“{key}” should be a list of texts."
    return f"“{key}” should be {_NOUNS[typing.get_origin(first) or first]}, not {describe(value)}."
