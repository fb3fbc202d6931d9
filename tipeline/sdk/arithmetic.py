"""Arithmetic as a spreadsheet user expects it: decimal, with halves rounded away from zero."""

import decimal
import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import reduce

from tipeline.sdk.durations import clock_seconds, clock_text
from tipeline.sdk.errors import DataError
from tipeline.sdk.values import Number, Value, to_number

_CONTEXT = decimal.Context(prec=60, rounding=decimal.ROUND_HALF_UP, Emax=308, Emin=-400)


def exact(value: Value) -> Decimal:
    """The decimal that a number is written as: 0.1, not the binary fraction nearest to it."""
    number = to_number(value)
    return Decimal(number) if isinstance(number, int) else Decimal(repr(number))


def from_exact(number: Decimal) -> Number:
    if not number.is_finite() or math.isinf(float(number)):
        raise _out_of_range()
    return int(number) if number == number.to_integral_value() else float(number)


def _out_of_range() -> DataError:
    return DataError("The result is too large, or is not a number.", fix="Check the numbers in the calculation.")


def _calculate(operation: Callable[[Decimal, Decimal], Decimal], left: Value, right: Value) -> Number:
    try:
        return from_exact(operation(exact(left), exact(right)))
    except decimal.DecimalException as error:
        raise _out_of_range() from error


def _divisor(value: Value) -> Number:
    number = to_number(value)
    if number == 0:
        raise DataError("A number cannot be divided by zero.", fix="Correct the divisor, or skip rows where it is 0.")
    return number


def add(left: Value, right: Value) -> Number:
    return _calculate(_CONTEXT.add, left, right)


def subtract(left: Value, right: Value) -> Number:
    return _calculate(_CONTEXT.subtract, left, right)


def multiply(left: Value, right: Value) -> Number:
    return _calculate(_CONTEXT.multiply, left, right)


def divide(left: Value, right: Value) -> Number:
    return _calculate(_CONTEXT.divide, left, _divisor(right))


def remainder(left: Value, right: Value) -> Number:
    """What is left after dividing; it has the sign of `left`."""
    return _calculate(_CONTEXT.remainder, left, _divisor(right))


def power(base: Value, exponent: Value) -> Number:
    return 1 if to_number(base) == 0 == to_number(exponent) else _calculate(_CONTEXT.power, base, exponent)


def with_durations(operation: Callable[[Value, Value], Number]) -> Callable[[Value, Value], Value]:
    """Adding or subtracting that also takes two durations: 08:30 and 0:45 give 09:15."""

    def calculate(left: Value, right: Value) -> Value:
        if not (isinstance(left, str) and ":" in left) and not (isinstance(right, str) and ":" in right):
            return operation(left, right)
        one, other = (0 if side == 0 else clock_seconds(side) for side in (left, right))
        if one is None or other is None:
            return operation(left, right)
        return clock_text(operation(one, other), with_seconds=2 in (str(left).count(":"), str(right).count(":")))

    return calculate


def total(values: Iterable[Value]) -> Number:
    try:
        return from_exact(reduce(_CONTEXT.add, map(exact, values), Decimal(0)))
    except decimal.DecimalException as error:
        raise _out_of_range() from error


def rounded(value: Value, digits: int = 0) -> Number:
    return _calculate(_round, value, digits)


def _round(number: Decimal, places: Decimal) -> Decimal:
    return _CONTEXT.scaleb(_CONTEXT.to_integral_value(_CONTEXT.scaleb(number, places)), -places)
