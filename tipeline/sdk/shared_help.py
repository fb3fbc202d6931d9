"""Help for parameters that several actions share."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def with_help(**helps: str) -> Callable[[F], F]:
    """Help for those of an action's parameters that its docstring does not explain. Other names are ignored."""
    shared = "".join(f"    {name}: {help}\n" for name, help in helps.items())

    def extend(function: F) -> F:
        summary, _, own = (inspect.getdoc(function) or "").partition("\nArgs:\n")
        function.__doc__ = f"{summary.rstrip()}\n\nArgs:\n{shared}{own}"  # Of two lines for a name, the later counts.
        return function

    return extend
