"""The tests behind If, While and the list filters: convert both sides, then compare."""

import json
import operator as op
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any, Literal, TypeAlias

from tipeline.sdk import values
from tipeline.sdk.amounts import check_same_currency
from tipeline.sdk.currencies import UNITS
from tipeline.sdk.errors import DataError, StepError, choices_hint
from tipeline.sdk.likeness import are_alike, is_cased_code, is_found, strictness, without_zeros
from tipeline.sdk.patterns import PATTERN_SECONDS, user_pattern
from tipeline.sdk.same_text import text_key
from tipeline.sdk.values import Value

CompareAs: TypeAlias = Literal["string", "number", "date", "boolean", "array", "object", "any"]
_Convert: TypeAlias = Callable[[Value], Any]
_Test: TypeAlias = Callable[[Any, Any], bool]


@dataclass(frozen=True)
class Missing:
    """Stands for a name that does not exist, where a test may ask about just that."""

    error: StepError


def is_empty(value: Value) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def same(left: Value, right: Value) -> bool:
    """Whether two values are equal by content; 2 is the same as "2"."""
    return content_key(left) == content_key(right)


def content_key(value: Value) -> Hashable:
    """What values that are the `same` have in common, for finding them in a set or dict."""
    if isinstance(value, list | dict):
        return (json.dumps(values.plain(value), sort_keys=True),)
    return None if value is None else values.display(value)


def is_item(item: Value, wanted: Value) -> bool:
    """As `same`, but texts need only be alike."""
    one, other = content_key(item), content_key(wanted)
    return are_alike(one, other) if isinstance(one, str) and isinstance(other, str) else one == other


def item_keys(*lists: list[Value]) -> list[list[Hashable]]:
    """For each list, what its items share with those that are alike. 101 is not 0101 where one list has both."""
    exact = [list(map(content_key, items)) for items in lists]
    texts = [{key for key in keys if isinstance(key, str)} for keys in exact]
    loose = {text: without_zeros(text_key(text)) or text for text in set[str]().union(*texts)}
    codes = [set(filter(is_cased_code, loose)), *({text for text in own if text.isdecimal()} for own in texts)]
    apart = {key for own in codes for key, count in Counter(map(loose.get, own)).items() if count > 1}
    shared: dict[Hashable, Hashable] = {text: key for text, key in loose.items() if key not in apart}
    return [[shared.get(key, key) for key in keys] for keys in exact]


def comparable_dates(left: Value, right: Value) -> tuple[date, date]:
    """Two moments, or two days where one has no time: up to 31 March takes in all of that day."""
    one, other = values.to_date(left), values.to_date(right)
    if isinstance(one, datetime) and isinstance(other, datetime):
        return (
            (one, other) if bool(one.tzinfo) == bool(other.tzinfo) else (values.to_moment(one), values.to_moment(other))
        )
    return local_day(one), local_day(other)


def local_day(day: date) -> date:
    return (day.astimezone() if day.tzinfo else day).date() if isinstance(day, datetime) else day


def _on_amounts(test: _Test) -> _Test:
    def checked(left: Value, right: Value) -> bool:
        if UNITS.entries:
            check_same_currency(left, right)
        return test(left, right)

    return checked


def _on_dates(test: _Test) -> _Test:
    return lambda left, right: test(*comparable_dates(left, right))


def _matches(text: str, pattern: str, flags: str = "") -> bool:
    with user_pattern(pattern, flags) as compiled:
        return compiled.search(text, timeout=PATTERN_SECONDS) is not None


def _negated(test: _Test) -> _Test:
    return lambda left, right: not test(left, right)


def _on_length(test: _Test) -> _Test:
    return lambda left, right: test(len(left), right)


def _with_opposites(tests: dict[str, _Test]) -> dict[str, _Test]:
    return tests | {f"not{name[0].upper()}{name[1:]}": _negated(test) for name, test in tests.items()}


_EQUALITY: dict[str, _Test] = {"eq": op.eq, "neq": op.ne}
_ORDER: dict[str, _Test] = _EQUALITY | {"gt": op.gt, "gte": op.ge, "lt": op.lt, "lte": op.le}
_LENGTH = {f"length{name.capitalize()}": _on_length(test) for name, test in _ORDER.items()}
_SEARCHES: dict[str, _Test] = {"contains": op.contains, "startsWith": str.startswith, "endsWith": str.endswith}
_TEXT = {"eq": are_alike, "neq": _negated(are_alike)} | _with_opposites(
    {name: partial(is_found, search) for name, search in _SEARCHES.items()} | {"matchesRegex": _matches}
)
_TIME: dict[str, _Test] = {"after": op.gt, "afterOrEqual": op.ge, "before": op.lt, "beforeOrEqual": op.le}
_TRUTH: dict[str, _Test] = {"isTrue": lambda left, _: left, "isFalse": lambda left, _: not left}
_HOLDS = _with_opposites({"contains": lambda items, wanted: any(is_item(item, wanted) for item in items)})
_PRESENCE = _with_opposites({"exists": lambda left, _: left is not None, "empty": lambda left, _: is_empty(left)})


def _unchanged(value: Value) -> Value:
    return value


# For each kind: how the left side is converted, how the right side is, and the tests.
_KINDS: dict[str, tuple[_Convert, _Convert, dict[str, _Test]]] = {
    "string": (values.to_text, values.to_text, _TEXT | _LENGTH),
    "number": (values.to_number, values.to_number, {name: _on_amounts(test) for name, test in _ORDER.items()}),
    "date": (values.to_date, values.to_date, {name: _on_dates(test) for name, test in (_EQUALITY | _TIME).items()}),
    "boolean": (values.to_boolean, values.to_boolean, _TRUTH | _EQUALITY),
    "array": (values.to_list, _unchanged, _HOLDS | _LENGTH),
    "object": (values.to_object, values.to_text, _with_opposites({"hasKey": op.contains})),
    "any": (_unchanged, _unchanged, {}),
}

OPERATORS: dict[str, tuple[str, ...]] = {
    kind: (*tests, *_PRESENCE, "isValid") for kind, (_, _, tests) in _KINDS.items()
}
PRESENCE_OPERATORS = frozenset(_PRESENCE)
UNARY_OPERATORS = frozenset({*_TRUTH, *_PRESENCE, "isValid"})


def comparison(
    compare_as: str, operator: str, second: Value, ignore_case: bool | None = None
) -> Callable[[Value], bool]:
    """A test of any first operand against `second`. A side that cannot be converted raises DataError.

    Texts compare as in a condition. If `ignore_case` is false, letter case and leading zeros count.
    """
    convert_left, convert_right, tests = _KINDS[compare_as]
    if operator not in OPERATORS[compare_as]:
        hint = choices_hint(operator, OPERATORS[compare_as], most=30)
        raise StepError(f"“{operator}” is not a way to compare as {compare_as}. {hint}")
    if operator in _PRESENCE:
        return lambda first: _PRESENCE[operator](None if isinstance(first, Missing) else first, None)
    if operator == "isValid":
        return lambda first: _converts(_present(first), convert_left)

    test = tests[operator]
    right = None if operator in _TRUTH else values.to_number(second) if operator in _LENGTH else convert_right(second)
    if ignore_case and operator in ("matchesRegex", "notMatchesRegex"):
        return lambda first: _matches(convert_left(_present(first)), str(right), "i") == (operator == "matchesRegex")
    fold = _folded if ignore_case and operator not in _LENGTH else _unchanged
    right = fold(right)

    def passes(first: Value) -> bool:
        return test(fold(convert_left(_present(first))), right)

    def passes_exactly(first: Value) -> bool:
        with strictness(case=True, zeros=True):
            return passes(first)

    return passes_exactly if ignore_case is False else passes


def _present(value: Value) -> Value:
    if isinstance(value, Missing):
        raise value.error
    return value


def _converts(value: Value, convert: _Convert) -> bool:
    try:
        convert(value)
    except DataError:
        return False
    return value is not None


def _folded(value: Value) -> Value:
    if isinstance(value, list):
        return [_folded(item) for item in value]
    if isinstance(value, dict):
        return {key.casefold(): _folded(item) for key, item in value.items()}
    return value.casefold() if isinstance(value, str) else value
