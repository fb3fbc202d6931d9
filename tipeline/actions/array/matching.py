"""The items of a list that pass a test."""

from typing import Annotated, TypeAlias

from tipeline.actions._comparing import Kind, Operator, Other
from tipeline.actions._help import with_help
from tipeline.actions._letter_case import ignores_case
from tipeline.actions._properties import lookup
from tipeline.actions._tabular.names import placed
from tipeline.actions.array.fields import Items, Key, values_at
from tipeline.sdk import Context, DataError, Effect, Field, Value, action, comparison
from tipeline.sdk.comparisons import PRESENCE_OPERATORS
from tipeline.sdk.series import is_blank, place_in, with_numerals

_IgnoreCase: TypeAlias = Annotated[bool | None, Field(label="Ignore upper and lower case", advanced=True)]

_TEST = "{key} {operator} {value}"
_test_help = with_help(
    array="The list.",
    operator="How the two sides are compared.",
    compare_as="Both sides are converted to this first. An item that cannot be fails the step, unless it is empty.",
    ignore_case="Treat “A” and “a” as the same. Unless given, the step asks where that decides about an item.",
    value="What to compare each item with.",
    key="The part of each item to test, such as Amount or customer.name. When empty, the item itself.",
)


def _matches(
    run: Context, array: list[Value], compare_as: str, operator: str, value: Value, key: str, ignore_case: bool | None
) -> list[Value]:
    places = _places(array, compare_as, operator, value, key, bool(ignore_case))
    if ignore_case is None and compare_as in ("string", "array") and not operator.endswith("Regex"):
        ignoring = _places(array, compare_as, operator, value, key, True)
        unsure = [
            array[at] if isinstance(array[at], dict) else {"Item": array[at]} for at in sorted({*places} ^ {*ignoring})
        ]
        if unsure and ignores_case(run, unsure, "items", {"ignoreCase": True}):
            places = ignoring
    return [array[at] for at in places]


def _places(array: list[Value], compare_as: str, operator: str, value: Value, key: str, ignore_case: bool) -> list[int]:
    passes = comparison(compare_as, operator, value, ignore_case)
    if not key:
        tested = array
    elif operator in PRESENCE_OPERATORS:
        tested = [lookup(item, key, None) for item in array]
    else:
        tested = values_at(array, key)
    matches = []
    for at, part in enumerate(with_numerals(tested) if compare_as == "number" else tested):
        try:
            found = passes(part)
        except DataError as error:
            if not is_blank(part):
                placed(error, place_in(key)(at))
                raise
            found = operator in ("neq", "notContains", "notHasKey")
        if found:
            matches.append(at)
    return matches


@action(Effect.PURE, title="Find an item", sentence=f"Find the item of {{array}} where {_TEST}", result="item",
        keywords="first search lookup")  # fmt: skip
@_test_help
def find(
    run: Context,
    array: Items,
    compare_as: Kind,
    operator: Operator,
    value: Other = None,
    key: Key = "",
    ignore_case: _IgnoreCase = None,
) -> Value:
    """Gives the first item that passes a test, or nothing."""
    return next(iter(_matches(run, array, compare_as, operator, value, key, ignore_case)), None)


@action(Effect.PURE, title="Filter a list", sentence=f"Keep the items of {{array}} where {_TEST}", result="matches",
        keywords="where select")  # fmt: skip
@_test_help
def filter_(
    run: Context,
    array: Items,
    compare_as: Kind,
    operator: Operator,
    value: Other = None,
    key: Key = "",
    ignore_case: _IgnoreCase = None,
) -> list[Value]:
    """Gives the items that pass a test."""
    return _matches(run, array, compare_as, operator, value, key, ignore_case)


@action(Effect.PURE, title="Does any item match?", sentence=f"Is there an item of {{array}} where {_TEST}?",
        result="found", keywords="any exists")  # fmt: skip
@_test_help
def some(
    run: Context,
    array: Items,
    compare_as: Kind,
    operator: Operator,
    value: Other = None,
    key: Key = "",
    ignore_case: _IgnoreCase = None,
) -> bool:
    """Tells whether at least one item passes a test."""
    return bool(_matches(run, array, compare_as, operator, value, key, ignore_case))


@action(Effect.PURE, title="Do all items match?", sentence=f"For every item of {{array}}: {_TEST}?", result="allMatch",
        keywords="all each")  # fmt: skip
@_test_help
def every(
    run: Context,
    array: Items,
    compare_as: Kind,
    operator: Operator,
    value: Other = None,
    key: Key = "",
    ignore_case: _IgnoreCase = None,
) -> bool:
    """Tells whether all items pass a test. For an empty list they do."""
    return len(_matches(run, array, compare_as, operator, value, key, ignore_case)) == len(array)


@action(Effect.PURE, title="Count matching items", sentence=f"Count the items of {{array}} where {_TEST}",
        result="count", keywords="countif")  # fmt: skip
@_test_help
def count(
    run: Context,
    array: Items,
    compare_as: Kind,
    operator: Operator,
    value: Other = None,
    key: Key = "",
    ignore_case: _IgnoreCase = None,
) -> int:
    """Gives the number of items that pass a test."""
    return len(_matches(run, array, compare_as, operator, value, key, ignore_case))
