"""Declared variables, and converting a value to a variable's type."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Literal, TypeAlias

import msgspec

from tipeline import sdk
from tipeline.sdk import DataError, Handle, StepError, Value
from tipeline.sdk.values import as_decimal

VariableType: TypeAlias = Literal[
    "string", "number", "boolean", "date", "array", "object", "oauthToken",
    "workbook", "browser", "dbConnection", "sshConnection", "image", "audio", "video",
]  # fmt: skip

_CONVERTERS: dict[str, Callable[[Value], Value]] = {
    "string": sdk.to_text,
    "number": sdk.to_number,
    "boolean": sdk.to_boolean,
    "date": sdk.to_date,
    "array": sdk.to_list,
    "object": sdk.to_object,
    "oauthToken": sdk.to_object,
}
_EMPTY: dict[str, Callable[[], Value]] = {"string": str, "number": int, "boolean": bool, "array": list, "object": dict}

_IN_PERCENT = re.compile(r"%|per ?cent|pct|prozent", re.IGNORECASE)


class Variable(msgspec.Struct, rename="camel", omit_defaults=True):
    name: str
    type: VariableType
    value: Value = None
    label: str | None = None
    description: str | None = None
    required: bool = False
    readonly: bool = False
    secret: bool = False
    output: bool = False
    visibility: Literal["public", "protected", "private"] = "private"
    scope: str | None = None
    value_from_env: str | None = None
    value_from_env_file: str | None = None
    value_from_global: str | None = None
    choices: list[Value] | None = None
    format: Literal["file", "folder", "multiline"] | None = None

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def is_asked_for(self) -> bool:
        """Whether the run form has a field for this variable."""
        return self.visibility == "public" and not self.output and not self.readonly

    @property
    def has_outside_source(self) -> bool:
        return bool(self.value_from_global or self.value_from_env or self.value_from_env_file)

    def convert(self, value: Value) -> Value:
        try:
            return convert_to(self.type, value)
        except StepError as error:
            if self.secret:
                raise DataError(f"{self.title}: The value is not of the type {self.type}.") from None
            error.about(self.name, self.title)
            raise

    def accept(self, value: Value) -> Value:
        """Converts a value that is given at the start of a run, and checks it against `choices`."""
        refuse_percent_sign(self.title, self.type, value, usual=self.value)
        converted = self.convert(as_decimal(value))
        if self.choices and not sdk.is_empty(converted) and not any(sdk.same(converted, c) for c in self.choices):
            hint = sdk.choices_hint(sdk.display(converted), map(sdk.display, self.choices))
            raise DataError(f"{self.title}: {sdk.describe(converted)} is not one of the choices. {hint}")
        return converted

    def empty_value(self, now: Callable[[], datetime]) -> Value:
        return now() if self.type == "date" else _EMPTY[self.type]() if self.type in _EMPTY else None


def refuse_percent_sign(name: str, kind: str, value: Value, usual: Value) -> None:
    """20% is 0.2, but a number that is named VAT (%), or that has been 19 so far, is meant to be 20."""
    is_whole = abs(usual) >= 1 if isinstance(usual, int | float) and usual else _IN_PERCENT.search(name)
    if is_whole and has_percent_sign(kind, value):
        raise percent_sign_error(name, value)


def has_percent_sign(kind: str, value: Value) -> bool:
    return kind == "number" and isinstance(value, str) and value.rstrip().endswith("%")


def percent_sign_error(name: str, value: str) -> DataError:
    figure = value.rstrip(" %")
    return DataError(
        f"{name}: {value} would count as {figure} divided by 100, which may not be meant here.",
        fix=f"Type {figure} without the sign, or type the fraction if the workflow needs that.",
    )


def convert_to(kind: str, value: Value) -> Value:
    if value is None:
        return None
    if kind in _CONVERTERS:
        return _CONVERTERS[kind](value)
    if not isinstance(value, Handle) or value.kind != kind:
        raise DataError(f"This needs an open {kind}, not {sdk.describe(value)}.")
    return value


def type_of(value: Value) -> str:
    """The variable type that holds a value as it is."""
    if isinstance(value, Handle):
        return value.kind
    kinds = {"bool": "boolean", "int": "number", "float": "number", "list": "array", "dict": "object"}
    return (kinds | {"date": "date", "datetime": "date"}).get(type(value).__name__, "string")
