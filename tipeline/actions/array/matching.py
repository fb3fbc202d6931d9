"""The items of a list that pass a test."""

from collections.abc import Callable
from itertools import compress

from tipeline.actions._shared.comparison_fields import IgnoreCase, Kind, Operator, Other, comparing_help
from tipeline.actions._shared.property_paths import lookup
from tipeline.actions.array.fields import Items, Key, values_at
from tipeline.actions.table.leading_zeros import LeadingZeros, passing, zeros_help
from tipeline.sdk import Context, DataError, Effect, Value, action, comparison
from tipeline.sdk.comparisons import PRESENCE_OPERATORS
from tipeline.sdk.series import is_blank, place_in, with_numerals
from tipeline.sdk.shared_help import with_help
from tipeline.tables.common.names import placed

_TEST = "{key} {operator} {value}"
_test_help = with_help(
    array="The list.",
    compare_as="Both sides are converted to this first. An item that cannot be fails the step, unless it is empty.",
    value="What to compare each item with.",
    key="The part of each item to test, such as Amount or customer.name. When empty, the item itself.",
)


def _matches(
    run: Context,
    array: list[Value],
    compare_as: str,
    operator: str,
    value: Value,
    key: str,
    ignore_case: bool | None,
    leading_zeros: str,
) -> list[Value]:
    passes = comparison(compare_as, operator, value, ignore_case)
    passed = passing(run, array, lambda: _passed(array, passes, compare_as, operator, key), leading_zeros)
    return list(compress(array, passed))


def _passed(
    array: list[Value], passes: Callable[[Value], bool], compare_as: str, operator: str, key: str
) -> list[bool]:
    if not key:
        parts = array
    elif operator in PRESENCE_OPERATORS:
        parts = [lookup(item, key, None) for item in array]
    else:
        parts = values_at(array, key)
    passed = []
    for at, part in enumerate(with_numerals(parts) if compare_as == "number" else parts):
        try:
            found = passes(part)
        except DataError as error:
            if not is_blank(part):
                placed(error, place_in(key)(at))
                raise
            found = operator in ("neq", "notContains", "notHasKey")
        passed.append(found)
    return passed


@action(Effect.PURE, title="Find an item", sentence=f"Find the item of {{array}} where {_TEST}", result="item",
        keywords="first search lookup")  # fmt: skip
@comparing_help
@zeros_help
@_test_help
def find(
    run: Context,
    array: Items,
    compare_as: Kind,
    operator: Operator,
    value: Other = None,
    key: Key = "",
    ignore_case: IgnoreCase = None,
    leading_zeros: LeadingZeros = "ask",
) -> Value:
    """Gives the first item that passes a test, or nothing."""
    return next(iter(_matches(run, array, compare_as, operator, value, key, ignore_case, leading_zeros)), None)


@action(Effect.PURE, title="Filter a list", sentence=f"Keep the items of {{array}} where {_TEST}", result="matches",
        keywords="where select")  # fmt: skip
@comparing_help
@zeros_help
@_test_help
def filter_(
    run: Context,
    array: Items,
    compare_as: Kind,
    operator: Operator,
    value: Other = None,
    key: Key = "",
    ignore_case: IgnoreCase = None,
    leading_zeros: LeadingZeros = "ask",
) -> list[Value]:
    """Gives the items that pass a test."""
    return _matches(run, array, compare_as, operator, value, key, ignore_case, leading_zeros)


@action(Effect.PURE, title="Does any item match?", sentence=f"Is there an item of {{array}} where {_TEST}?",
        result="found", keywords="any exists")  # fmt: skip
@comparing_help
@zeros_help
@_test_help
def some(
    run: Context,
    array: Items,
    compare_as: Kind,
    operator: Operator,
    value: Other = None,
    key: Key = "",
    ignore_case: IgnoreCase = None,
    leading_zeros: LeadingZeros = "ask",
) -> bool:
    """Tells whether at least one item passes a test."""
    return bool(_matches(run, array, compare_as, operator, value, key, ignore_case, leading_zeros))


@action(Effect.PURE, title="Do all items match?", sentence=f"For every item of {{array}}: {_TEST}?", result="allMatch",
        keywords="all each")  # fmt: skip
@comparing_help
@zeros_help
@_test_help
def every(
    run: Context,
    array: Items,
    compare_as: Kind,
    operator: Operator,
    value: Other = None,
    key: Key = "",
    ignore_case: IgnoreCase = None,
    leading_zeros: LeadingZeros = "ask",
) -> bool:
    """Tells whether all items pass a test. For an empty list they do."""
    return len(_matches(run, array, compare_as, operator, value, key, ignore_case, leading_zeros)) == len(array)


@action(Effect.PURE, title="Count matching items", sentence=f"Count the items of {{array}} where {_TEST}",
        result="count", keywords="countif")  # fmt: skip
@comparing_help
@zeros_help
@_test_help
def count(
    run: Context,
    array: Items,
    compare_as: Kind,
    operator: Operator,
    value: Other = None,
    key: Key = "",
    ignore_case: IgnoreCase = None,
    leading_zeros: LeadingZeros = "ask",
) -> int:
    """Gives the number of items that pass a test."""
    return len(_matches(run, array, compare_as, operator, value, key, ignore_case, leading_zeros))
