"""Following a name such as `order.rows[0].price` to its value."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from tipeline.sdk import StepError, Value, choices_hint, describe, display
from tipeline.sdk.same_text import only_alike

Names: TypeAlias = Mapping[str, Value]

_MOST_HEADINGS = 500


class UnknownName(StepError):
    """A name, column or position that does not exist."""


class Extended(dict[str, Value]):
    """Names that take precedence over the names of an outer scope."""

    __slots__ = ("outer",)

    def __init__(self, extra: Names, outer: Names) -> None:
        super().__init__(extra)
        self.outer = outer

    def __missing__(self, name: str) -> Value:
        return self.outer[name]

    def __iter__(self) -> Iterator[str]:
        return iter({**dict.fromkeys(self.keys()), **dict.fromkeys(self.outer)})


class Lazy(Mapping[str, Value]):
    """An object such as `_global`, whose parts are fetched only when a template asks for them."""

    def __init__(self, fetch: Callable[[str], Value], names: Callable[[], Iterable[str]]) -> None:
        self._fetch = fetch
        self._names = names

    def __getitem__(self, name: str) -> Value:
        return self._fetch(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(list(self._names()))


def follow(names: Names, path: Sequence[Value], keys: Container[int] = ()) -> Value:
    """Returns the value at `path`.

    Column names match in any letter case, except at the positions in `keys`: those parts come from data, and may be
    codes.
    """
    try:
        value = names[path[0]]
    except (KeyError, TypeError):
        raise UnknownName(
            f"There is no variable “{path[0]}”. {choices_hint(str(path[0]), names)}",
            cause=f"No earlier step or input has given “{path[0]}” a value.",
            fix="Correct the name, or set the variable before this step.",
        ) from None
    for depth in range(1, len(path)):
        segment = path[depth]
        try:
            is_there = type(value) is dict and segment in value
            value = value[segment] if is_there else _part(value, segment, depth in keys)
        except (LookupError, TypeError):
            raise _no_part(value, ".".join(map(str, path[:depth])), segment) from None
    return dict(value) if type(value) is Lazy else value


def _part(value: Value, segment: Value, exact: bool) -> Value:
    if isinstance(segment, float) and segment.is_integer():
        segment = int(segment)
    if isinstance(value, Mapping):
        try:
            return value[display(segment)]
        except KeyError:
            is_row = isinstance(value, dict) and len(value) <= _MOST_HEADINGS
            if is_row and not exact and (alike := only_alike(display(segment), value)) is not None:
                return value[alike]
            # A column "Size" must not be answered with the number of columns.
            if segment != "size" or any(str(key).casefold() == "size" for key in value):
                raise
    if segment == "size":
        return len(value)
    if not isinstance(value, list | tuple):  # A `for` over an object gives pairs.
        raise KeyError(segment)
    return value[0 if segment == "first" else -1 if segment == "last" else segment]


def _no_part(value: Value, owner: str, segment: Value) -> UnknownName:
    if type(value) is Lazy and owner == "_global":
        return UnknownName(
            f"There is no global variable “{segment}”." + f" {choices_hint(str(segment), value)}" * bool(value),
            cause="It has not been set in this home.",
            fix=f"Add it under Variables or with “tipeline variable set {segment}”, or correct the name in the step.",
        )
    if isinstance(value, Mapping):
        message = f"{owner} has no “{segment}”. {choices_hint(str(segment), value)}"
    elif isinstance(value, list):
        message = f"{owner} has no “{segment}”: it is a list of {len(value):,}, counted from 0."
    else:
        message = f"{owner} has no “{segment}”: it is {describe(value)}."
    return UnknownName(
        message,
        cause=f"The step asks for “{segment}”, which the data does not have.",
        fix="Correct the name in the step, or the heading in the file.",
    )
