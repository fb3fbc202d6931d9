"""Calculating with and comparing the values that SQLite holds: numbers, NULL, and text, which dates are too."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import reduce
from typing import Any

from tipeline.sdk import (
    DataError,
    Number,
    Value,
    arithmetic,
    describe,
    display,
    operations,
    to_boolean,
    to_integer,
    to_number,
)
from tipeline.sdk.amounts import check_same_currency
from tipeline.sdk.comparisons import comparable_dates
from tipeline.sdk.durations import clock_seconds, clock_text
from tipeline.sdk.number_parser import is_identifier
from tipeline.sdk.periods import month_of, period_keys
from tipeline.sdk.same_text import is_wording, text_key, wording
from tipeline.sdk.series import is_blank, is_date, is_word, natural, wall_clock
from tipeline.sdk.strays import check_testable
from tipeline.sdk.values import readings_of
from tipeline.sdk.yes_no import is_same_answer

_OPERATIONS: dict[str, Callable[..., Value]] = {
    "+": operations.plus,
    "-": operations.minus,
    "*": operations.times,
    "×": operations.times_24,
    "/": operations.divided_by,
    "%": arithmetic.remainder,
}
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq,
}  # fmt: skip
_PERIOD = re.compile(r"\d{4}(-\d\d){0,2}")


def number(cell: Value) -> Number | None:
    return None if is_blank(cell) else to_number(cell)


def whole(cell: Value) -> int | None:
    return None if is_blank(cell) else int(to_number(cell))


def rounded(cell: Value, digits: Value = 0) -> Number | None:
    return None if is_blank(cell) or digits is None else arithmetic.rounded(cell, to_integer(digits))


def truth(cell: Value) -> Value:
    return None if is_blank(cell) else to_boolean(cell) if isinstance(cell, str) else cell


def folded(text: str) -> str:
    """What 'Ann' and 'ann ' have in common, and 8:00 and 08:00."""
    seconds = clock_seconds(text) if ":" in text else None
    return text_key(text) if seconds is None else clock_text(seconds)


def key(cell: Value) -> str | None:
    """As `folded`, and the same for 7 and '7'."""
    return None if cell is None else folded(display(cell))


def for_like(cell: Value, pattern: Value) -> str | None:
    if cell is None:
        return None
    text = display(cell).casefold()
    return wording(text) if is_wording(display(pattern)) else text


def collate(left: str, right: str) -> int:
    left, right = folded(left), folded(right)
    return (left > right) - (left < right)


def grouped(number: str) -> str:
    return re.sub(r"\d+", lambda digits: f"{int(digits[0]):,}", number, count=1)


def on_text(change: Callable[[str], str]) -> Callable[[Value], str | None]:
    return lambda cell: None if cell is None else change(display(cell))


def unless_empty(function: Callable[..., Value]) -> Callable[..., Value]:
    return lambda *cells: None if any(map(is_blank, cells)) else function(*cells)


def negated(cell: Value) -> Value:
    return _operate("-", 0, cell)


def calculate(signs: str, result: Value, *operands: Value) -> Value:
    """From left to right."""
    for sign, operand in zip(signs.split(), operands, strict=True):
        result = _operate(sign, result, operand)
    return result


def _with_zeros(sign: str, left: Value, right: Value) -> tuple[Value, Value]:
    """An empty cell as 0, if the sign has a 0 on its side and the other is a figure, or a date that it is added to."""

    def filled(cell: Value, other: Value) -> Value:
        if not is_blank(cell) or is_blank(other):
            return cell
        if is_date(other):
            return 0 if "+" in sign else cell
        return cell if isinstance(other, str) and is_word(other) and not {"+", "-"} & set(sign) else 0

    return filled(left, right) if sign[0] == "0" else left, filled(right, left) if sign[-1] == "0" else right


def _operate(sign: str, left: Value, right: Value) -> Value:
    """After a colon, the sign may say what a number counts beside a duration."""
    sign, _, unit = sign.partition(":")
    if is_blank(left) or is_blank(right):
        if sign.startswith("0-") and clock_seconds(right):
            fix = "For a shift, write until(Start, End). To count it as 0, write COALESCE(Hours, 0)."
            raise DataError(f"An empty value minus {right} could be a shift that has no end.", fix=fix)
        left, right = _with_zeros(sign, left, right)
        if is_blank(left) or is_blank(right):
            return None
    operation = _OPERATIONS[sign.strip("0")]
    result = operation(left, right, unit=unit) if unit else operation(left, right)
    if isinstance(result, date):
        return wall_clock(result).isoformat(" ") if isinstance(result, datetime) else result.isoformat()
    return result


def compare(sign: str, left: Value, right: Value) -> bool | None:
    if is_blank(left) or is_blank(right):
        left, right = _with_zeros(sign, left, right)
        if is_blank(left) or is_blank(right):
            return None
    if isinstance(left, str) or isinstance(right, str):
        left, right = _comparable(left, right)
    return _ORDERINGS[sign.strip("0")](left, right)


def equal(sign: str, left: Value, right: Value) -> bool | None:
    """Two cells. Unlike `compare`, it takes text among numbers."""
    if is_blank(left) != is_blank(right):
        is_zero, other = (sign[0] == "0", right) if is_blank(left) else (sign[-1] == "0", left)
        return (other == 0 or clock_seconds(other) == 0) if is_zero and not is_date(other) else None
    if left is None or right is None:
        return None
    if isinstance(left, str) == isinstance(right, str):
        return bool(left == right) or key(left) == key(right)
    if clock_seconds(left) is None and clock_seconds(right) is None:
        return key(left) == key(right)
    return operations.hours(left) == operations.hours(right)


def extreme(name: str, *cells: Value) -> Value:
    """MIN or MAX of several values in one row."""
    if any(map(is_blank, cells)):
        return None
    if any(clock_seconds(cell) is not None for cell in cells):
        return reduce(operations.at_most if name == "min" else operations.at_least, cells)
    return reduce(lambda best, cell: cell if compare("<" if name == "min" else ">", cell, best) else best, cells)


def _comparable(left: Value, right: Value) -> tuple[Any, Any]:
    if not (isinstance(left, str) and isinstance(right, str)):
        return operations.hours(left), operations.hours(right)
    if months := period_keys(left, right):
        return months
    if is_date(left) or is_date(right):
        # A year or a month takes in all of its days, as a day does all of its hours.
        if periods := [len(side) for side in (left, right) if len(side) < 10 and _PERIOD.fullmatch(side)]:
            left, right = (
                side if len(side) == periods[0] else str(wall_clock(side))[: periods[0]] for side in (left, right)
            )
            return left, right
        return comparable_dates(left, right)
    if None not in (durations := (clock_seconds(left), clock_seconds(right))):
        return durations
    if durations != (None, None):
        other = left if durations[0] is None else right
        raise DataError(
            f"It is compared with a duration, but {describe(other)} is not one.", fix="Write it like 08:30."
        )
    if readings_of(left) or readings_of(right):
        check_same_currency(left, right)
        return to_number(left), to_number(right)
    return natural(left), natural(right)


def among(cell: Value, *constants: Value) -> bool:
    """An empty cell is equal to '' and different from all else, so that <> 'paid' keeps it."""
    return cell in constants or any(_equal(cell, constant) for constant in constants)


def _is_code(value: Value) -> bool:
    """007 is not 7, but 03 is the third month."""
    return isinstance(value, str) and len(value) > 2 and is_identifier(value)


def _equal(cell: Value, constant: Value) -> bool:
    if is_blank(cell) or is_blank(constant):
        return is_blank(cell) and is_blank(constant)
    if isinstance(cell, str) != isinstance(constant, str) and (_is_code(cell) or _is_code(constant)):
        return False
    if not isinstance(constant, str):
        return bool(operations.hours(cell) == constant)
    if isinstance(cell, str):
        if not collate(cell, constant) or is_same_answer(cell, constant):
            return True
        if cell.isdecimal() and constant.isdecimal():
            return not (_is_code(cell) or _is_code(constant)) and cell.lstrip("0") == constant.lstrip("0")
        if month := month_of(cell):
            return month == month_of(constant) or constant in (month, f"{month}-01")
        check_testable(cell, constant)
        if is_date(cell) and (month := month_of(constant)):
            constant = month
        is_day = is_date(cell) and (is_date(constant) or bool(_PERIOD.fullmatch(constant)))
        is_day = is_day and "-" in (cell[4], constant[4:5])
        return is_day and bool(compare("=", cell, constant))
    if cell in (0, 1) and is_word(constant):
        with suppress(DataError):
            return bool(cell == to_boolean(constant))
    return bool(readings_of(constant)) and to_number(constant) == cell
