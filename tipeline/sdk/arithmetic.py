"""Arithmetic as a spreadsheet user expects it: decimal, with halves rounded away from zero."""

import decimal
import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import reduce

from tipeline.sdk.amounts import check_same_currency, scaled
from tipeline.sdk.currencies import UNITS, in_unit, unit_of
from tipeline.sdk.errors import DataError
from tipeline.sdk.values import Number, Value, to_number

_CONTEXT = decimal.Context(prec=60, rounding=decimal.ROUND_HALF_UP, Emax=308, Emin=-400)
_THOUSANDTH = Decimal("0.001")


def exact(value: Value) -> Decimal:
    """The decimal that a number is written as: 0.1, not the binary fraction nearest to it."""
    number = to_number(value)
    return Decimal(number) if isinstance(number, int) else Decimal(repr(number))


def from_exact(number: Decimal) -> Number:
    if not number.is_finite() or math.isinf(float(number)):
        raise _out_of_range()
    return int(number) if number == number.to_integral_value() else float(number)


def settled(number: Decimal, *operands: Decimal) -> Decimal:
    """Without the trace of a fraction that had to be cut off: 100 / 3 * 3 is 100, not 100.000000000000008.

    As in a spreadsheet, 15 digits count, of the largest of `operands` if that is larger. A number that is not round
    within those keeps all its digits for the next calculation, and so does an amount with up to three decimals.
    """
    if not number.is_finite() or number.adjusted() > 14 or number == _CONTEXT.quantize(number, _THOUSANDTH):
        return number
    last = min(max(each.adjusted() for each in (number, *operands) if each) - 14, -2)
    near = _CONTEXT.quantize(number, Decimal(1).scaleb(last))
    return near if near == _CONTEXT.quantize(near, Decimal(1).scaleb(last + 2)) else number


def _out_of_range() -> DataError:
    return DataError("The result is too large, or is not a number.", fix="Check the numbers in the calculation.")


def _calculate(
    operation: Callable[[Decimal, Decimal], Decimal], left: Value, right: Value, *, adds: bool = False
) -> Number:
    one, other = exact(left), exact(right)
    try:
        result = from_exact(settled(operation(one, other), one, other) if adds else settled(operation(one, other)))
    except decimal.DecimalException as error:
        raise _out_of_range() from error
    if not UNITS.entries:  # Reading an amount with a currency makes the first.
        return result
    if adds:
        return check_same_currency(left, right).given_to(result)
    if operation is _round:
        return in_unit(result, unit_of(left))
    return scaled(result, *((right, left) if operation == _CONTEXT.multiply and unit_of(right) else (left, right)))


def _divisor(value: Value) -> Number:
    number = to_number(value)
    if number == 0:
        raise DataError("A number cannot be divided by zero.", fix="Correct the divisor, or skip rows where it is 0.")
    return number


def add(left: Value, right: Value) -> Number:
    return _calculate(_CONTEXT.add, left, right, adds=True)


def subtract(left: Value, right: Value) -> Number:
    return _calculate(_CONTEXT.subtract, left, right, adds=True)


def multiply(left: Value, right: Value) -> Number:
    return _calculate(_CONTEXT.multiply, left, right)


def divide(left: Value, right: Value) -> Number:
    return _calculate(_CONTEXT.divide, left, _divisor(right))


def remainder(left: Value, right: Value) -> Number:
    """What is left after dividing; it has the sign of `left`."""
    return _calculate(_CONTEXT.remainder, left, _divisor(right))


def power(base: Value, exponent: Value) -> Number:
    return 1 if to_number(base) == 0 == to_number(exponent) else _calculate(_CONTEXT.power, base, exponent)


def total(values: Iterable[Value]) -> Number:
    try:
        return from_exact(settled(reduce(_CONTEXT.add, map(exact, values), Decimal(0))))
    except decimal.DecimalException as error:
        raise _out_of_range() from error


def rounded(value: Value, digits: int = 0) -> Number:
    return _calculate(_round, value, digits)


def for_reader(value: Value) -> Value:
    """A fraction that does not end, such as 100 / 3, with two decimals or three digits. All else stays as it is."""
    if type(value) is not float or not math.isfinite(value) or float(f"{value:.15g}") == float(f"{value:.12g}"):
        return value
    return rounded(value, max(2, 2 - exact(value).adjusted()))


def ceiling(value: Value) -> Number:
    return in_unit(math.ceil(settled(exact(value))), unit_of(value))


def floor(value: Value) -> Number:
    return in_unit(math.floor(settled(exact(value))), unit_of(value))


def absolute(value: Value) -> Number:
    return in_unit(abs(to_number(value)), unit_of(value))


def _round(number: Decimal, places: Decimal) -> Decimal:
    return _CONTEXT.scaleb(_CONTEXT.to_integral_value(_CONTEXT.scaleb(settled(number), places)), -places)
