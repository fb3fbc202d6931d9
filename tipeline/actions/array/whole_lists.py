"""Cutting, combining and rearranging whole lists."""

import random
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from typing import Annotated, TypeAlias

from tipeline.actions.array.fields import Items, list_help
from tipeline.sdk import Effect, Field, Value, action
from tipeline.sdk.comparisons import item_keys
from tipeline.sdk.shared_help import with_help

_Lists: TypeAlias = Annotated[list[list[Value]], Field(label="Lists")]

_lists_help = with_help(arrays="Two or more lists.")


@action(Effect.PURE, title="Take part of a list", sentence="Take {array} from {start} to {end}", result="part",
        keywords="first top range")  # fmt: skip
@list_help
def slice_(array: Items, start: int = 0, end: int | None = None) -> list[Value]:
    """Gives the items between two positions. Negative positions count from the end.

    Args:
        start: The first position to take, counting from 0.
        end: Stop before this position. When empty, take the rest.
    """
    return array[start:end]


@action(Effect.PURE, title="Split into batches", sentence="Split {array} into batches of {size}", result="batches",
        keywords="pages")  # fmt: skip
@list_help
def chunk(array: Items, size: Annotated[int, Field(minimum=1)]) -> list[list[Value]]:
    """Cuts a list into shorter lists. The last one holds what is left.

    Args:
        size: How many items go in each.
    """
    return [array[start : start + size] for start in range(0, len(array), size)]


@action(Effect.PURE, title="Flatten a list", sentence="Flatten {array}", result="list", keywords="nested unnest")
@list_help
def flatten(array: Items, depth: Annotated[int, Field(minimum=0)] = 1) -> list[Value]:
    """Replaces lists inside a list by their items.

    Args:
        depth: How many levels of lists to open.
    """
    return list(_flat(array, depth))


def _flat(items: list[Value], depth: int) -> Iterator[Value]:
    for item in items:
        if depth and isinstance(item, list):
            yield from _flat(item, depth - 1)
        else:
            yield item


@action(Effect.PURE, title="Reverse a list", sentence="Reverse {array}", result="reversed", keywords="backwards")
@list_help
def reverse(array: Items) -> list[Value]:
    """Gives the items from last to first."""
    return array[::-1]


@action(Effect.READS, title="Shuffle a list", sentence="Shuffle {array}", result="shuffled", keywords="random mix")
@list_help
def shuffle(array: Items) -> list[Value]:
    """Gives the items in an order chosen by chance."""
    return random.sample(array, len(array))


@action(Effect.PURE, title="Remove empty items", sentence="Remove empty items from {array}", result="list",
        keywords="blank clean")  # fmt: skip
@list_help
def compact(array: Items) -> list[Value]:
    """Leaves out empty values and empty text. 0 and false stay."""
    return [item for item in array if item not in (None, "")]


@action(Effect.PURE, title="Remove repeated items", sentence="Remove repeats from {array}", result="list",
        keywords="duplicates distinct")  # fmt: skip
@list_help
def unique(array: Items) -> list[Value]:
    """Keeps the first of each value. Objects are compared by content."""
    return _distinct(array)


@action(Effect.PURE, title="Join lists", sentence="Join {arrays} into one list", result="list",
        keywords="append combine")  # fmt: skip
@_lists_help
def concat(arrays: _Lists) -> list[Value]:
    """Puts lists one after another."""
    return list(chain.from_iterable(arrays))


@action(Effect.PURE, title="Items in any list", sentence="The items in any of {arrays}", result="list",
        keywords="combine merge")  # fmt: skip
@_lists_help
def union(arrays: _Lists) -> list[Value]:
    """Gives each value that is in at least one of the lists, once."""
    return _distinct(chain.from_iterable(arrays))


@action(Effect.PURE, title="Items in every list", sentence="The items in all of {arrays}", result="common",
        keywords="both overlap")  # fmt: skip
@_lists_help
def intersection(arrays: _Lists) -> list[Value]:
    """Gives each value that is in all of the lists, once."""
    own, *others = item_keys(*arrays or [[]])
    common = set(own).intersection(*others)
    return _distinct(item for items in arrays[:1] for item, key in zip(items, own, strict=True) if key in common)


@action(Effect.PURE, title="Items not in another list", sentence="The items of {array} not in {exclude}",
        result="missing", keywords="except without")  # fmt: skip
@list_help
def difference(array: Items, exclude: list[Value]) -> list[Value]:
    """Gives the items that a second list does not hold.

    Args:
        exclude: The values to leave out.
    """
    own, others = item_keys(array, exclude)
    excluded = set(others)
    return [item for item, key in zip(array, own, strict=True) if key not in excluded]


def _distinct(values: Iterable[Value]) -> list[Value]:
    items = list(values)
    firsts: dict[Hashable, Value] = {}
    for item, key in zip(items, *item_keys(items), strict=True):
        firsts.setdefault(key, item)
    return list(firsts.values())
