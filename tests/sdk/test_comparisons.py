from datetime import date

import pytest

from tipeline.sdk import DataError, StepError, comparison
from tipeline.sdk.comparisons import Missing


@pytest.mark.parametrize(
    ("kind", "operator", "second", "passing", "failing"),
    [
        ("string", "eq", "7", 7.0, "70"),
        ("string", "contains", "b", "abc", "adc"),
        ("string", "notStartsWith", "a", "ba", "ab"),
        ("string", "endsWith", "a", "ba", "ab"),
        ("string", "matchesRegex", r"^\d+$", "12", "12a"),
        ("string", "lengthGte", "2", "ab", "a"),
        ("number", "gt", "9", "10", 9),
        ("number", "neq", 1, 2, "1.0"),
        ("number", "isValid", None, "1.5", "1,500"),
        ("date", "eq", "2026-03-31", "2026-03-31 00:00", "2026-04-01 00:01"),
        ("date", "afterOrEqual", date(2026, 3, 31), "2026-03-31", "2026-03-30 23:59"),
        ("boolean", "isFalse", None, "No", "ON"),
        ("array", "contains", "2", [1, 2], [12]),
        ("array", "contains", {"a": 1, "b": 2}, [{"b": 2, "a": 1}], [{"a": 1}]),
        ("array", "lengthEq", 0, "[]", [None]),
        ("object", "hasKey", "a", {"a": None}, {"A": 1}),
        ("any", "exists", None, "", None),
        ("any", "empty", None, {}, 0),
    ],
)
def test_an_operator_tells_these_apart(kind, operator, second, passing, failing):
    passes = comparison(kind, operator, second)
    assert (passes(passing), passes(failing)) == (True, False)


@pytest.mark.parametrize(
    ("kind", "operator", "first", "second"),
    [
        ("string", "eq", "STRASSE", "straße"),
        ("string", "matchesRegex", "AB", r"^\Db$"),
        ("array", "contains", ["Ann"], "ANN"),
        ("object", "hasKey", {"Name": 1}, "NAME"),
    ],
)
def test_letter_case_can_be_ignored(kind, operator, first, second):
    assert comparison(kind, operator, second, ignore_case=True)(first)
    assert not comparison(kind, operator, second, ignore_case=False)(first)


def test_a_side_that_cannot_be_converted_fails_instead_of_being_unequal():
    with pytest.raises(DataError, match="not a number"):
        comparison("number", "neq", 1)("")
    with pytest.raises(DataError, match="not a date"):
        comparison("date", "neq", "03/04/2026")


def test_a_missing_name_can_only_be_asked_whether_it_is_there():
    missing = Missing(StepError("There is no “totl”."))
    assert comparison("any", "notExists", None)(missing)
    assert comparison("string", "empty", None)(missing)
    with pytest.raises(StepError, match="totl"):
        comparison("string", "eq", "")(missing)
