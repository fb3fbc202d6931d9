"""What the built-in flow actions return: instructions that the engine carries out. Not part of the public API."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypeAlias

from tipeline.sdk.fields import Field, Formula
from tipeline.sdk.values import Row, Value

Steps: TypeAlias = Annotated[object, Field(editor="steps")]
"""The steps inside a flow step. They stay with the engine."""


class Instruction:
    __slots__ = ()


@dataclass(slots=True)
class Assign(Instruction):
    name: str
    value: Value


@dataclass(slots=True)
class Branch(Instruction):
    taken: bool


@dataclass(slots=True)
class Switch(Instruction):
    value: str


@dataclass(slots=True)
class Case(Instruction):
    match: str


@dataclass(slots=True)
class Loop(Instruction):
    """Goes through `values`. Without any, it is asked again before each pass whether it still `holds`."""

    values: Sequence[Value] | None
    variable: str | None
    index_variable: str | None
    item_label: Formula | None
    once: bool
    stop_after_failures: int | None
    holds: bool = True
    max_passes: int = 0
    once_key: Formula | None = None
    if_changed: str = "ask"
    if_unmarked: str = "ask"


@dataclass(slots=True)
class Jump(Instruction):
    leaves_loop: bool


@dataclass(slots=True)
class Stop(Instruction):
    message: str


@dataclass(slots=True)
class Call(Instruction):
    identifier: str | None
    path: str | None
    props: Row
    outputs: dict[str, str]
    detached: bool


@dataclass(slots=True)
class Approval(Instruction):
    title: str
    details: str
    seconds: float | None
    approve_on_timeout: bool
    approvers: list[str]
    allow_self_approval: bool
    stop_on_reject: bool
