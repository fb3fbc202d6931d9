import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tipeline.sdk import DataError

RESULTS = [
    ("math.add", {"augend": 0.1, "addend": "0.2"}, 0.3),
    ("math.subtract", {"minuend": 1, "subtrahend": 0.9}, 0.1),
    ("math.multiply", {"multiplier": 19.99, "multiplicand": 3}, 59.97),
    ("math.divide", {"dividend": 7, "divisor": 2}, 3.5),
    ("math.divide", {"dividend": 6, "divisor": 2}, 3),
    ("math.mod", {"dividend": -7, "divisor": 3}, -1),
    ("math.mod", {"dividend": 5.5, "divisor": 2}, 1.5),
    ("math.pow", {"base": 1.1, "exponent": 2}, 1.21),
    ("math.pow", {"base": 9, "exponent": 0.5}, 3),
    ("math.pow", {"base": 0, "exponent": 0}, 1),
    ("math.increment", {"number": "41"}, 42),
    ("math.decrement", {"number": 1, "step": 0.7}, 0.3),
    ("math.percentage", {"value": 30, "total": 120}, 25),
    ("math.abs", {"number": "-2.5"}, 2.5),
    ("math.sign", {"number": -0.1}, -1),
    ("math.sign", {"number": 0}, 0),
    ("math.round", {"number": 2.5}, 3),
    ("math.round", {"number": -2.5}, -3),
    ("math.round", {"number": 2.675, "digits": 2}, 2.68),
    ("math.round", {"number": 1250, "digits": -2}, 1300),
    ("math.round", {"number": 1e100, "digits": 2}, 10**100),
    ("math.ceil", {"number": -1.2}, -1),
    ("math.floor", {"number": -1.2}, -2),
    ("math.trunc", {"number": -2.7}, -2),
    ("math.toFixed", {"number": 1.005, "digits": 2}, "1.01"),
    ("math.toFixed", {"number": 1234.5, "digits": 0}, "1235"),
    ("math.toFixed", {"number": -0.001, "digits": 2}, "0.00"),
    ("math.formatNumber", {"number": 1234567.8915, "locale": "en-US"}, "1,234,567.892"),
    ("math.formatNumber", {"number": 1234.5, "locale": "de-DE", "minimumFractionDigits": 2}, "1.234,50"),
    ("math.formatNumber", {"number": 1234566.5, "locale": "en-IN", "maximumFractionDigits": 0}, "12,34,567"),
    ("math.sum", {"array": [0.1] * 10}, 1),
    ("math.sum", {"array": []}, 0),
    ("math.mean", {"array": [1, "2", 6]}, 3),
    ("math.median", {"array": [9, 1, 4]}, 4),
    ("math.median", {"array": [10, 1, 4, 5]}, 4.5),
    ("math.max", {"array": ["9", "10"]}, 10),
    ("math.min", {"array": "[3, -1.5]"}, -1.5),
    ("math.clamp", {"value": 12, "min": 0, "max": 10}, 10),
    ("math.inRange", {"value": 10, "min": 0, "max": 10}, True),
    ("math.inRange", {"value": -1, "min": 0, "max": 10}, False),
]

REFUSALS = [
    ("math.multiply", {"multiplier": "1,250", "multiplicand": 2}, "“1,250” could be 1.25 or 1250"),
    ("math.add", {"augend": "", "addend": 2}, "An empty value is not a number"),
    ("math.add", {"augend": True, "addend": 2}, "not a number"),
    ("math.divide", {"dividend": 1, "divisor": 0}, "divided by zero"),
    ("math.mod", {"dividend": 1, "divisor": "0"}, "divided by zero"),
    ("math.percentage", {"value": 1, "total": 0}, "divided by zero"),
    ("math.pow", {"base": 10, "exponent": 10**9}, "too large"),
    ("math.pow", {"base": -8, "exponent": 0.5}, "not a number"),
    ("math.sum", {"array": [1, "n/a"]}, "Item 2: “n/a” is not a number"),
    ("math.mean", {"array": []}, "no numbers"),
    ("math.toFixed", {"number": 1, "digits": 21}, "the most is 20"),
    ("math.formatNumber", {"number": 1, "locale": "german"}, "not a known locale"),
    ("math.clamp", {"value": 1, "min": 5, "max": 2}, "above the upper end"),
]


@pytest.mark.parametrize(("identifier", "params", "expected"), RESULTS)
def test_the_result_is_what_a_spreadsheet_gives(act, identifier, params, expected):
    result = act(identifier, **params)
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize(("identifier", "params", "message"), REFUSALS)
def test_what_has_no_answer_is_refused(act, identifier, params, message):
    with pytest.raises(DataError, match=message):
        act(identifier, **params)


def test_empty_cells_do_not_pull_an_average_down(act):
    assert act("math.mean", array=[4, None, "", 8]) == 6
    assert act.warnings == []


@pytest.mark.parametrize(
    ("text", "locale", "number"),
    [("1,200.00 EUR", "", 1200), ("1,200", "en-GB", 1200), ("1,200", "de-DE", 1.2), ("1.234", "de", 1234),
     ("(12.50)", "de-DE", -12.5), ("1 200,5", "fr-FR", 1200.5), (1.234, "de-DE", 1.234)],
)  # fmt: skip
def test_a_number_is_read_from_text(act, text, locale, number):
    assert act("math.parseNumber", text=text, locale=locale) == number


def test_text_with_two_readings_needs_a_locale(act):
    with pytest.raises(DataError, match=r"“1.234” could be 1.234 or 1234"):
        act("math.parseNumber", text="1.234")


def test_random_numbers_spread_over_their_range(act):
    numbers = [act("math.random", min=5, max=7) for _ in range(200)]
    assert 5 <= min(numbers) < 5.5
    assert 6.5 < max(numbers) < 7


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(-(10**11), 10**11), max_size=40))
def test_amounts_add_up_to_the_cent(act, cents):
    assert act("math.sum", array=[amount / 100 for amount in cents]) == sum(cents) / 100
