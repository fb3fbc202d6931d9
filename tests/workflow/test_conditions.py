from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipeline.sdk import DataError
from tipeline.workflow.templates import TemplateSyntaxError, UnknownName, compile_condition

NAMES = {
    "row": {"amount": 150, "paid": False, "text": "150.0", "Due date": date(2026, 3, 1), "note": None, "flag": "No"},
    "limit": 100,
    "tags": ["a", 2],
    "spaces": "  ",
    "noon": datetime(2026, 3, 1, 12),
    "text": "and",
}


def holds(condition, **names):
    return compile_condition(condition).evaluate(NAMES | names)


@pytest.mark.parametrize(
    "condition",
    [
        "row.amount > 100 and row.paid == false",
        "row.amount > limit",
        "row.amount>=150",
        "row.amount > -1.5",
        "row.text == 150",
        "row.text > '99'",
        "row['Due date'] < '2026-03-02'",
        "row['Due date'] == '2026-03-01'",
        "noon <= row['Due date']",
        "row['Due date'] != 'n/a' and '12,50' > '9,00' and '10:00' > '9:30'",
        "row.flag == false",
        "not row.paid",
        "not row.flag",
        "not (row.paid or row.amount < 5)",
        "(row.paid and limit == 1) or limit <> 2",
        "row.amount | times: 2 == 300",
        "row.amount | minus: limit | abs <= 50",
        "tags contains '2'",
        "tags.size == 2",
        "row contains 'paid'",
        "text == 'and'",
        "text contains 'an'",
        "row.note == nil",
        "row.note == ''",
        "row.note == empty",
        "spaces == blank",
        "tags != empty",
        "row.note != 0",
        "missing | default: 1 == 1",
        "'apple' < 'banana'",
        "'09:30' < '14:00'",
        "{{ row.amount > 100 }}",
        "{= row.amount > 100 =}",
        "row.amount > 100\nand limit == 100",
        "row.amount > 100 AND row.paid == FALSE",
        "row.paid == False Or limit == 1",
        "text == 'AND'",
        True,
    ],
)
def test_a_condition_holds(condition):
    assert holds(condition) is True


@pytest.mark.parametrize("condition", ["row.paid", "row.note", "row.flag", "'1.10' == '1.1'", "row.note == 0", False])
def test_a_condition_does_not_hold(condition):
    assert holds(condition) is False


@given(st.integers(-999, 999), st.integers(-999, 999))
def test_numbers_compare_by_value_also_as_text(left, right):
    assert holds("a < b", a=str(left), b=str(right)) == holds("a < b", a=left, b=str(right)) == (left < right)


def test_the_second_test_is_not_tried_when_the_first_settles_it():
    assert holds("row.note != nil and row.note > 1") is False


@pytest.mark.parametrize("condition", ["row.amont > 1", "limt", "not row.pad"])
def test_a_misspelt_name_fails(condition):
    with pytest.raises(UnknownName, match="Did you mean"):
        holds(condition)


@pytest.mark.parametrize(
    "condition",
    [
        "'n/a' > 1",
        "row.note > 1",
        "'1,250' > '9,000'",
        "'01/02/2026' < '03/01/2025'",
        "tags > 1",
        "text == 1",
        "row.paid < true",
    ],
)
def test_values_that_cannot_be_compared_fail(condition):
    with pytest.raises(DataError):
        holds(condition)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("a and b or c", "needs parentheses"),
        ("(a", "not closed"),
        ("a)", "not expected"),
        ("a >", "a value is missing"),
        ("a = 1", "write == to compare"),
        ("1 < a < 3", "not expected"),
        ("{{ a }} > 1", "without braces"),
        ("a && b", "“and”"),
        ("a == “b”", "straight quotes"),
        ("a * 2 > 1", "times"),
        ("(" * 2000 + "a" + ")" * 2000, "nested too deeply"),
        ("(a) and " * 9999 + "a", "limit of 10,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_condition_that_cannot_be_read_says_why(condition, message):
    with pytest.raises(TemplateSyntaxError) as failure:
        compile_condition(condition)
    assert message in failure.value.message.replace(f"“{condition}”", "")
