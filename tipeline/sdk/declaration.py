"""`@action`: one function declares a step for the engine, validation, forms and the reference alike."""

import inspect
import re
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from tipeline.sdk.handles import Handle
from tipeline.sdk.parameters import REQUIRED, Parameter, camel_case, read_parameter
from tipeline.sdk.quoting import Language

if TYPE_CHECKING:
    from tipeline.sdk.context import Context


class Effect(StrEnum):
    """What a step does to the world. It decides how the step is previewed, resumed and retried."""

    PURE = "pure"
    """The result follows from the parameters alone."""
    READS = "reads"
    """Looks at the world (a file, the clock, chance) and changes nothing."""
    FILES = "files"
    """Changes files, through `run.files`."""
    SESSION = "session"
    """Opens or steers a connection."""
    EXTERNAL = "external"
    """Does what cannot be taken back."""


EffectRule: TypeAlias = Callable[[Mapping[str, Any]], Effect]
"""Chooses the effect from the arguments that were given, under their Python names."""
Check: TypeAlias = Callable[["Context", Mapping[str, Any]], object]
"""Given the same arguments, it looks at what the action would do or has done. It changes nothing."""


@dataclass(frozen=True, eq=False)
class Action:
    function: Callable[..., Any]
    name: str
    effect: Effect | EffectRule
    title: str
    sentence: str
    result: str | None
    keywords: tuple[str, ...]
    everyday: bool
    updates: str | None
    writes_back: bool
    encodes: Language | None = None
    check: Check | None = None
    is_there: Check | None = None
    appends: str | None = None
    updates_row: bool = False
    plugin: str = ""
    """The name of the plugin that it comes from."""

    @cached_property
    def takes_context(self) -> bool:
        return "run" in inspect.signature(self.function).parameters

    @cached_property
    def gives_handle(self) -> bool:
        returned = typing.get_type_hints(self.function).get("return")
        return returned in Handle.kinds.values()

    @cached_property
    def help(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\nArgs:\n")[0].strip()

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """By their names in workflow files."""
        hints = typing.get_type_hints(self.function, include_extras=True)
        described = (inspect.getdoc(self.function) or "").partition("\nArgs:\n")[2]
        helps = dict(re.findall(r"^    (\w+): (.+(?:\n {5,}.+)*)", described, re.MULTILINE))
        parameters = [
            read_parameter(
                name,
                hints.get(name, Any),
                REQUIRED if declared.default is declared.empty else declared.default,
                " ".join(helps.get(name, "").split()),
            )
            for name, declared in inspect.signature(self.function).parameters.items()
            if name != "run"
        ]
        return {parameter.name: parameter for parameter in parameters}

    def effect_of(self, arguments: Mapping[str, Any]) -> Effect:
        return self.effect if isinstance(self.effect, Effect) else self.effect(arguments)


def action(
    effect: Effect | EffectRule,
    *,
    title: str,
    sentence: str,
    name: str | None = None,
    result: str | None = None,
    keywords: str = "",
    everyday: bool = False,
    updates: str | None = None,
    writes_back: bool = False,
    encodes: Language | None = None,
    check: Check | None = None,
    is_there: Check | None = None,
    appends: str | None = None,
    updates_row: bool = False,
) -> Callable[[Callable[..., Any]], Action]:
    """Declare a function as an action.

    The docstring is its help, and an `Args:` section there the help of its parameters. Names become camelCase in
    workflow files, less a trailing underscore. A first parameter `run` receives the Context.

    Args:
        title: What the palette calls it: "Write a table".
        sentence: How a step reads, with parameters under their workflow names: "Write {rows} to {path}".
        name: The name in workflow files, where it is not the function's.
        result: A good variable name for the result; None where the result is of no use.
        keywords: Other words that people search for, separated by spaces.
        everyday: Shown in the palette without searching.
        updates: A list or object parameter whose top level the action changes in place and returns. It is handed a
            copy unless no other variable could notice, which keeps collecting results in a loop linear.
        writes_back: Without a destination, the result goes back to the variable that `updates` was given.
        encodes: The result is HTML, JSON or text encoded for an address, which a template does not encode again.
        check: What a preview calls in place of an EXTERNAL action, so that it fails where the real run would.
        is_there: Whether what the action added to a file is still in it, or None if it cannot tell. It is asked before
            a half-done item goes on without this step.
        appends: The list parameter whose entries it adds, wherever `is_there` can tell. A retry that cannot take back
            the earlier ones is given only those that are new.
        updates_row: The action writes its `values` into the row that `key` finds, in the table at `path`. The step
            fails if someone else has changed one of those cells since the run read the table.
    """

    def declare(function: Callable[..., Any]) -> Action:
        identifier = name or camel_case(function.__name__)
        words = tuple(keywords.split())
        return Action(
            function, identifier, effect, title, sentence, result, words, everyday, updates, writes_back, encodes,
            check, is_there, appends, updates_row,
        )  # fmt: skip

    return declare
