import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipeline.sdk import DataError, arithmetic

THOUSANDTHS = st.integers(-(10**7), 10**7)


@given(THOUSANDTHS, THOUSANDTHS)
def test_the_four_operations_agree_with_exact_fractions(left, right):
    one, other = Fraction(left, 1000), Fraction(right, 1000)
    assert arithmetic.add(left / 1000, right / 1000) == float(one + other)
    assert arithmetic.subtract(left / 1000, right / 1000) == float(one - other)
    assert arithmetic.multiply(left / 1000, right / 1000) == float(one * other)
    if right:
        assert arithmetic.divide(left / 1000, right / 1000) == float(one / other)


@given(THOUSANDTHS.map(lambda number: number * 5), st.integers(-3, 3))
def test_a_half_is_rounded_away_from_zero(thousandths, digits):
    unit = Fraction(10) ** -digits
    nearest = math.floor(Fraction(abs(thousandths), 1000) / unit + Fraction(1, 2)) * unit
    assert arithmetic.rounded(thousandths / 1000, digits) == math.copysign(float(nearest), thousandths)


def test_a_whole_result_is_an_integer_and_long_ones_keep_every_digit():
    assert repr(arithmetic.add(0.5, 2.5)) == "3"
    assert arithmetic.add("12345678901234567890", 1) == 12345678901234567891


@pytest.mark.parametrize(
    ("operation", "left", "right"),
    [(arithmetic.multiply, 1e308, 10), (arithmetic.power, 0, -1), (arithmetic.rounded, 1, 10**9)],
)
def test_a_result_that_is_no_number_is_refused(operation, left, right):
    with pytest.raises(DataError, match="too large"):
        operation(left, right)


def test_a_total_that_is_too_large_is_refused():
    with pytest.raises(DataError, match="too large"):
        arithmetic.total([1e308] * 20)
