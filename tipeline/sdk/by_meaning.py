"""Comparing two values by what they mean: "10" is more than 9. Values that cannot be compared raise DataError."""

import operator
from collections.abc import Callable
from datetime import date
from typing import Any

from tipeline.sdk.amounts import check_same_currency
from tipeline.sdk.comparisons import comparable_dates, is_empty, is_item
from tipeline.sdk.currencies import UNITS
from tipeline.sdk.durations import clock_seconds
from tipeline.sdk.errors import DataError
from tipeline.sdk.likeness import are_alike, is_found
from tipeline.sdk.operations import hours
from tipeline.sdk.periods import period_keys
from tipeline.sdk.series import is_word, natural
from tipeline.sdk.strays import check_testable
from tipeline.sdk.values import Value, describe, display, plain, readings_of, to_boolean, to_date, to_number
from tipeline.sdk.yes_no import Initial, StrayAnswer, is_same_answer, says_no

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SIGNS = frozenset({"==", "!=", "<>", "contains", *_ORDERINGS})


def comparison(sign: str) -> Callable[[Value, Value], bool]:
    if sign in _ORDERINGS:
        return lambda left, right: bool(_ORDERINGS[sign](*_in_order(left, right)))
    if sign == "contains":
        return _contains
    return _equal if sign == "==" else lambda left, right: not _equal(left, right)


def is_blank(value: Value) -> bool:
    return is_empty(value.strip() if isinstance(value, str) else value)


def is_true(value: Value) -> bool:
    if says_no(value):
        return False
    if isinstance(value, StrayAnswer | Initial):
        return True
    return to_boolean(value) if _converts(value, to_boolean) else bool(value)


def _converts(value: Value, convert: Callable[[Value], Any]) -> bool:
    try:
        convert(value)
    except DataError:
        return False
    return True


def _alike(left: Value, right: Value) -> tuple[Any, Any]:
    """Both sides as the kind of value that the more telling one is."""
    if isinstance(left, bool) or isinstance(right, bool):
        return to_boolean(left), to_boolean(right)
    if isinstance(left, date) or isinstance(right, date):
        return comparable_dates(left, right)
    if isinstance(left, int | float) or isinstance(right, int | float):
        numbers = hours(left), hours(right)
        if UNITS.entries:
            check_same_currency(*numbers)
        return numbers
    if isinstance(left, str) and isinstance(right, str):
        durations = clock_seconds(left), clock_seconds(right)
        return (left, right) if None in durations else durations
    if type(left) is not type(right):
        raise _incomparable(left, right)
    return plain(left), plain(right)


def _incomparable(left: Value, right: Value) -> DataError:
    return DataError(f"Cannot compare {describe(left)} with {describe(right)}.", fix="Correct the value, or the test.")


def _equal(left: Value, right: Value) -> bool:
    if left in (None, "") or right in (None, ""):
        return left in (None, "") and right in (None, "")
    if {type(left), type(right)} in ({int}, {int, str}) and str(left).isdecimal() and str(right).isdecimal():
        return are_alike(str(left), str(right))
    check_testable(left, right)
    check_testable(right, left)
    return _same(*_alike(left, right))


def _same(left: Value, right: Value) -> bool:
    are_texts = isinstance(left, str) and isinstance(right, str)
    return (are_alike(left, right) or is_same_answer(left, right)) if are_texts else bool(left == right)


def equals_wanted(value: Value, wanted: Value) -> bool:
    """As ==, against a value that the workflow names. No number or date is "n/a", so such cells can be found."""
    if isinstance(wanted, str) and wanted and is_word(wanted) and not isinstance(value, bool):
        return _same(value, wanted)
    return _equal(value, wanted)


def _in_order(left: Value, right: Value) -> tuple[Any, Any]:
    if isinstance(left, str) and isinstance(right, str):
        if months := period_keys(left, right):
            return months
        if _is_number(left) or _is_number(right):
            check_same_currency(left, right)
            return hours(left), hours(right)
        if _converts(left, to_date) or _converts(right, to_date):
            return comparable_dates(left, right)
        if None not in (durations := (clock_seconds(left), clock_seconds(right))):
            return durations
        # Dates in another spelling would be put in the order of their characters.
        if not (left[:1].isalpha() and right[:1].isalpha()):
            raise _incomparable(left, right)
        return natural(left), natural(right)
    pair = _alike(left, right)
    if pair[0] is None or isinstance(pair[0], bool | list | dict):
        raise _incomparable(left, right)
    return pair


def _is_number(text: str) -> bool:
    return _converts(text, to_number) or bool(readings_of(text))


def _contains(whole: Value, part: Value) -> bool:
    if isinstance(whole, list):
        return any(is_item(item, part) for item in whole)
    if isinstance(whole, dict):
        return display(part) in whole
    check_testable(whole, display(part))
    return is_found(operator.contains, display(whole), display(part))
