"""Lists of objects, arranged by one of their parts."""

from collections.abc import Hashable
from typing import Annotated, Literal

from tipeline.actions.array.fields import Items, Key, list_help, values_at
from tipeline.sdk import Choice, Context, Effect, Field, Question, Row, Value, action, display
from tipeline.sdk.comparisons import item_keys
from tipeline.sdk.series import in_order, place_in, sort_keys
from tipeline.sdk.shared_help import with_help

_key_help = with_help(key="A name, or a path such as customer.name.")


@action(Effect.PURE, title="Take one column", sentence="Take {key} from each item of {array}", result="values",
        keywords="map extract")  # fmt: skip
@_key_help
@list_help
def pluck(array: Items, key: Key) -> list[Value]:
    """Lists one part of every item. An item without it gives an empty value."""
    return values_at(array, key)


@action(Effect.PURE, title="Group a list", sentence="Group {array} by {key}", result="groups",
        keywords="bucket category")  # fmt: skip
@_key_help
@list_help
def group_by(array: Items, key: Key) -> dict[str, list[Value]]:
    """Makes an object that holds, under each value of the key, the list of items that have it.

    Paid and PAID are one group, under the spelling that comes first.
    """
    names = list(map(_as_name, values_at(array, key)))
    spellings: dict[Hashable, str] = {}
    return _grouped(array, [spellings.setdefault(*pair) for pair in zip(*item_keys(names), names, strict=True)])


def _grouped(array: list[Value], names: list[str]) -> dict[str, list[Value]]:
    groups: dict[str, list[Value]] = {}
    for item, name in zip(array, names, strict=True):
        groups.setdefault(name, []).append(item)
    return groups


@action(Effect.PURE, title="Make a lookup", sentence="Index {array} by {key}", result="lookup",
        keywords="dictionary map index")  # fmt: skip
@_key_help
@list_help
def key_by(
    run: Context,
    array: Items,
    key: Key,
    if_several: Annotated[Literal["ask", "first", "last"], Field(advanced=True)] = "ask",
) -> Row:
    """Makes an object that holds each item under its value of the key.

    Args:
        if_several: Where different items have the same key: ask, or keep the first or the last of them.
    """
    groups = _grouped(array, list(map(_as_name, values_at(array, key))))
    clashes = {name: items for name, items in groups.items() if items.count(items[0]) < len(items)}
    keep: str = if_several
    if clashes and keep == "ask":
        name, items = next(iter(clashes.items()))
        others = f" So it is with {len(clashes) - 1:,} other values." if len(clashes) > 1 else ""
        message = f"{len(items):,} items have the {key} “{name}”, and a lookup holds only one.{others} Which one?"
        choices = [Choice(which, f"Keep the {which}", {"ifSeveral": which}) for which in ("first", "last")]
        shown = [item if isinstance(item, dict) else {"Item": item} for item in items[:10]]
        keep = run.ask(Question("repeated key", message, choices, shown))
    return {name: items[0 if keep == "first" else -1] for name, items in groups.items()}


def _as_name(value: Value) -> str:
    if isinstance(value, list):
        return ",".join(map(display, value))
    return display(value)


@action(Effect.PURE, title="Sort a list", sentence="Sort {array}", result="sorted", keywords="order arrange")
@list_help
def sort(
    array: Items,
    keys: Annotated[list[str] | None, Field(label="By")] = None,
    orders: Annotated[list[Literal["asc", "desc"]] | None, Field(label="Directions")] = None,
) -> list[Value]:
    """Puts a list in order, with empty values last. Numbers, durations and dates go by value, also when they are text.

    Other text is ordered by character code, so capitals come before small letters.

    Args:
        keys: The parts to sort by, the most important first. When empty, the items themselves.
        orders: For each key, asc (smallest first, the default) or desc.
    """
    columns = {key: values_at(array, key) for key in keys} if keys else {"": array}
    directions = dict(zip(keys or [""], orders or [], strict=False))
    positions = list(range(len(array)))
    for key, column in reversed(columns.items()):
        positions = in_order(positions, sort_keys(column, place_in(key)), descending=directions.get(key) == "desc")
    return [array[position] for position in positions]
