"""Methods that another machine may call. `@operation` declares one, and `Operation` checks and converts its calls.

People call the services in this way (`api/`), and a run on a remote worker calls its storage (`features/runs/remote/`).
An operation takes and gives plain data, may be called from any thread, and raises a `UserError` for the user.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias, TypeVar, get_type_hints

from tipeline.workflow.serialization import typed

Role: TypeAlias = Literal["view", "run", "admin", "worker"]
Method = TypeVar("Method", bound=Callable[..., Any])

_RANKS: tuple[Role, ...] = ("view", "run", "admin")


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    role: Role
    repeatable: bool
    file: Literal["upload", "download"] | None
    secrets: Literal["hidden", "given", "required"]

    def allows(self, role: Role) -> bool:
        if role in _RANKS and self.role in _RANKS:
            return _RANKS.index(role) >= _RANKS.index(self.role)
        return role == self.role

    @cached_property
    def takes_actor(self) -> bool:
        return "actor" in inspect.signature(self.function).parameters

    @cached_property
    def signature(self) -> inspect.Signature:
        """What a caller may give. That is never the `actor`, whom the server knows by their token."""
        whole = inspect.signature(self.function)
        return whole.replace(parameters=[p for p in whole.parameters.values() if p.name not in ("self", "actor")])

    @cached_property
    def types(self) -> dict[str, Any]:
        """Of each parameter, and of "return"."""
        return get_type_hints(self.function)

    def name_arguments(self, /, *positional: Any, **named: Any) -> dict[str, Any]:
        return dict(self.signature.bind(*positional, **named).arguments)

    def read_arguments(self, received: Mapping[str, Any]) -> dict[str, Any]:
        """Raises a TypeError or a `msgspec.ValidationError` for arguments that do not fit."""
        return {name: typed(value, self.types[name]) for name, value in self.name_arguments(**received).items()}

    def read_result(self, received: Any) -> Any:
        return typed(received, self.types["return"])


def operation(
    role: Role,
    *,
    repeatable: bool = False,
    file: Literal["upload", "download"] | None = None,
    secrets: Literal["hidden", "given", "required"] = "hidden",
) -> Callable[[Method], Method]:
    """A method without this decorator cannot be called from another machine.

    A method that records who did something has the keyword `actor`: the token's name, or None for the local user.

    Args:
        role: The least role that may call it. Only remote workers have the role worker.
        repeatable: It changes nothing, so a call may be sent again after a dropped link. All of the role view are.
        file: Its `path` is on the caller's computer, and the file travels with the call or with the reply.
        secrets: The secrets that were typed into a workflow stay on the server, and callers get placeholders.
            With "given", the method gets the secrets back in an admin's document. With "required", the call is
            also refused if a placeholder is left. With "hidden", the placeholders stay.
    """

    def declare(function: Method) -> Method:
        reads = repeatable or role == "view" or file == "download"
        vars(function)["operation"] = Operation(function, role, reads, file, secrets)
        return function

    return declare


def operations_of(classes: Mapping[str, type]) -> dict[str, Operation]:
    """By the name under which each is called: its class's key, a dot and its own name."""
    return {
        f"{key}.{name}": method.operation
        for key, kind in classes.items()
        for name, method in vars(kind).items()
        if inspect.isfunction(method) and hasattr(method, "operation")
    }


class Proxy:
    """Stands for an object on another machine. `send` gets the name of each operation, and then its arguments."""

    def __init__(self, key: str, send: Callable[..., Any]) -> None:
        self._key, self._send = key, send

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return partial(self._send, f"{self._key}.{name}")
