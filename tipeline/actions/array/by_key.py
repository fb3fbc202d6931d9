"""Lists of objects, arranged by one of their parts."""

from datetime import date
from typing import Annotated, Literal

from tipeline.actions._help import with_help
from tipeline.actions.array.fields import Items, Key, list_help, values_at
from tipeline.sdk import Context, Effect, Field, Row, Value, action, display, to_moment

_key_help = with_help(key="A name, or a path such as customer.name.")


@action(Effect.PURE, title="Take one column", sentence="Take {key} from each item of {array}", result="values",
        keywords="map extract")  # fmt: skip
@_key_help
@list_help
def pluck(run: Context, array: Items, key: Key) -> list[Value]:
    """Lists one part of every item. An item without it gives an empty value."""
    return values_at(run, array, key)


@action(Effect.PURE, title="Group a list", sentence="Group {array} by {key}", result="groups",
        keywords="bucket category")  # fmt: skip
@_key_help
@list_help
def group_by(run: Context, array: Items, key: Key) -> dict[str, list[Value]]:
    """Makes an object that holds, under each value of the key, the list of items that have it."""
    groups: dict[str, list[Value]] = {}
    for item, value in zip(array, values_at(run, array, key), strict=True):
        groups.setdefault(_as_name(value), []).append(item)
    return groups


@action(Effect.PURE, title="Make a lookup", sentence="Index {array} by {key}", result="lookup",
        keywords="dictionary map index")  # fmt: skip
@_key_help
@list_help
def key_by(run: Context, array: Items, key: Key) -> Row:
    """Makes an object that holds each item under its value of the key. Of those with the same, the last is kept."""
    lookup = dict(zip(map(_as_name, values_at(run, array, key)), array, strict=True))
    if repeats := len(array) - len(lookup):
        run.warn(f"{repeats:,} of {len(array):,} items were replaced by a later one with the same “{key}”.")
    return lookup


def _as_name(value: Value) -> str:
    if isinstance(value, list):
        return ",".join(map(display, value))
    return "null" if value is None else display(value)


@action(Effect.PURE, title="Sort a list", sentence="Sort {array}", result="sorted", keywords="order arrange")
@list_help
def sort(
    run: Context,
    array: Items,
    keys: Annotated[list[str] | None, Field(label="By")] = None,
    orders: Annotated[list[Literal["asc", "desc"]] | None, Field(label="Directions")] = None,
) -> list[Value]:
    """Puts a list in order. Text is ordered by character code, so capitals come before small letters.

    Args:
        keys: The parts to sort by, the most important first. When empty, the items themselves.
        orders: For each key, asc (smallest first, the default) or desc.
    """
    columns = [values_at(run, array, key) for key in keys] if keys else [array]
    descending = {level for level, order in enumerate(orders or []) if order == "desc"}
    positions = list(range(len(array)))
    for level, column in reversed(list(enumerate(columns))):
        positions.sort(key=list(map(_rank, column)).__getitem__, reverse=level in descending)
    return [array[position] for position in positions]


def _rank(value: Value) -> tuple[int, Value]:
    if isinstance(value, int | float):
        return 0, value
    if isinstance(value, date):
        return 1, to_moment(value)
    return (3, 0) if value is None else (2, _as_name(value))
