"""Calculating with and comparing the values that SQLite holds: numbers, NULL, and text, which dates are too."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from tipeline.actions.datetime.fields import within_calendar
from tipeline.sdk import DataError, Number, Value, arithmetic, describe, display, to_boolean, to_integer, to_number
from tipeline.sdk.comparisons import comparable_dates
from tipeline.sdk.durations import clock_seconds
from tipeline.sdk.series import is_blank, is_date, is_word, wall_clock
from tipeline.sdk.values import readings_of

_OPERATIONS: dict[str, Callable[[Value, Value], Value]] = {
    "+": arithmetic.with_durations(arithmetic.add),
    "-": arithmetic.with_durations(arithmetic.subtract),
    "*": arithmetic.multiply,
    "/": arithmetic.divide,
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


def key(cell: Value) -> str | None:
    """What 7 and '7' have in common."""
    return None if cell is None else display(cell)


def moment(cell: Value) -> Value:
    """For SQLite's date functions, which give NULL for what they cannot read, and count days in UTC."""
    if not isinstance(cell, str) or clock_seconds(cell) is not None:
        return cell
    return wall_clock(cell).isoformat(" ") if cell.strip() else None


def calculate(signs: str, result: Value, *operands: Value) -> Value:
    """From left to right."""
    for sign, operand in zip(signs, operands, strict=True):
        result = _operate(sign, result, operand)
    return result


def _operate(sign: str, left: Value, right: Value) -> Value:
    if is_blank(left) or is_blank(right):
        return None
    if sign in "+-" and isinstance(left, str) and len(left) == 10 and is_date(left):
        day = wall_clock(left).date()
        if sign == "-" and is_date(right):
            return (day - wall_clock(right).date()).days
        with within_calendar():
            return date.isoformat(day + timedelta(days=to_integer(right) * (1 if sign == "+" else -1)))
    return _OPERATIONS[sign](left, right)


def compare(sign: str, left: Value, right: Value) -> bool | None:
    if is_blank(left) or is_blank(right):
        return None
    if isinstance(left, str) or isinstance(right, str):
        left, right = _comparable(left, right)
    return _ORDERINGS[sign](left, right)


def _comparable(left: Value, right: Value) -> tuple[Any, Any]:
    if not (isinstance(left, str) and isinstance(right, str)):
        return to_number(left), to_number(right)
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
        return to_number(left), to_number(right)
    return left, right


def among(cell: Value, *constants: Value) -> bool:
    """An empty cell is equal to '' and different from all else, so that <> 'paid' keeps it."""
    return cell in constants or any(_equal(cell, constant) for constant in constants)


def _equal(cell: Value, constant: Value) -> bool:
    if is_blank(cell) or is_blank(constant):
        return is_blank(cell) and is_blank(constant)
    if not isinstance(constant, str):
        return bool(to_number(cell) == constant)
    if isinstance(cell, str):
        if is_date(constant) and is_date(cell) and "-" in (cell[4], constant[4]):
            return bool(compare("=", cell, constant))
        return ":" in constant and (seconds := clock_seconds(constant)) is not None and seconds == clock_seconds(cell)
    if cell in (0, 1) and is_word(constant):
        with suppress(DataError):
            return bool(cell == to_boolean(constant))
    return bool(readings_of(constant)) and to_number(constant) == cell
