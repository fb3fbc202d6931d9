"""One item of a list."""

import random
from typing import Annotated, Literal, TypeAlias

from tipeline.actions.array.fields import Items, list_help
from tipeline.sdk import DataError, Effect, Field, Value, action
from tipeline.sdk.comparisons import is_item, same
from tipeline.sdk.shared_help import with_help

_Index: TypeAlias = Annotated[int, Field(label="Position")]

_index_help = with_help(index="0 is the first item, -1 the last.")
_wanted_help = with_help(value="What to look for. The number 2 matches the text “2”, and Paid matches PAID.")


@action(Effect.PURE, title="Add to a list", sentence="Add {value} to {array}", result="list",
        keywords="append collect keep row", everyday=True, updates="array")  # fmt: skip
@list_help
def push(
    array: Items, value: Value, position: Annotated[Literal["start", "end"], Field(advanced=True)] = "end"
) -> list[Value]:
    """Gives the list with one more item. To collect results in a loop, save it under the list's own name.

    Args:
        value: The new item, such as a row.
        position: Where it goes.
    """
    array.insert(0 if position == "start" else len(array), value)
    return array


@action(Effect.PURE, title="Get an item", sentence="Get item {index} of {array}", result="item", keywords="first last")
@_index_help
@list_help
def get(array: Items, index: _Index, default_value: Value = None) -> Value:
    """Gives the item at a position.

    Args:
        default_value: What to give when the list is too short.
    """
    return array[index] if -len(array) <= index < len(array) else default_value


@action(Effect.PURE, title="Replace an item", sentence="Set item {index} of {array} to {value}", result="list",
        keywords="change", updates="array")  # fmt: skip
@_index_help
@list_help
def set_(array: Items, index: _Index, value: Value) -> list[Value]:
    """Gives the list with one item replaced.

    Args:
        value: The new item.
    """
    array[_existing(array, index)] = value
    return array


@action(Effect.PURE, title="Remove an item", sentence="Remove item {index} from {array}", result="list",
        keywords="delete", updates="array")  # fmt: skip
@_index_help
@list_help
def remove(array: Items, index: _Index) -> list[Value]:
    """Gives the list without the item at a position."""
    del array[_existing(array, index)]
    return array


def _existing(array: list[Value], index: int) -> int:
    if not -len(array) <= index < len(array):
        raise DataError(
            f"There is no position {index} in a list of {len(array):,}.", fix="Count from 0: the first item is 0."
        )
    return index


@action(Effect.PURE, title="Count the items", sentence="Count the items of {array}", result="count",
        keywords="size rows")  # fmt: skip
@list_help
def length(array: Items) -> int:
    """Gives the number of items in a list, or of rows in a table."""
    return len(array)


@action(Effect.PURE, title="Is it in the list?", sentence="Is {value} in {array}?", result="found",
        keywords="includes has")  # fmt: skip
@_wanted_help
@list_help
def contains(array: Items, value: Value) -> bool:
    """Tells whether a list holds a value."""
    return any(is_item(item, value) for item in array)


@action(Effect.PURE, title="Position in a list", sentence="The position of {value} in {array}", result="position",
        keywords="find")  # fmt: skip
@_wanted_help
@list_help
def index_of(array: Items, value: Value) -> int:
    """Gives the first position of a value, counting from 0, or -1 when the list does not hold it."""
    return next((index for test in (same, is_item) for index, item in enumerate(array) if test(item, value)), -1)


@action(Effect.READS, title="Pick an item at random", sentence="Pick one of {array}", result="item",
        keywords="chance draw")  # fmt: skip
@list_help
def sample(array: Items) -> Value:
    """Gives one item by chance, or nothing when the list is empty."""
    return random.choice(array) if array else None
