"""Help for parameters that several actions share."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def with_help(**helps: str) -> Callable[[F], F]:
    """Add lines to the Args section of an action's docstring."""

    def extend(function: F) -> F:
        text = inspect.getdoc(function) or ""
        lines = "".join(f"\n    {name}: {help}" for name, help in helps.items())
        function.__doc__ = (text if "\nArgs:\n" in text else f"{text}\n\nArgs:") + lines
        return function

    return extend
