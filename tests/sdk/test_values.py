from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipeline.sdk import (
    DataError,
    describe,
    display,
    from_json,
    to_boolean,
    to_date,
    to_integer,
    to_json,
    to_list,
    to_moment,
    to_number,
    to_object,
    to_table,
    to_text,
)

NUMBERS = st.integers(-(10**30), 10**30) | st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("convert", "value", "expected"),
    [
        (display, None, ""),
        (display, 3.0, "3"),
        (display, -0.0, "0"),
        (display, 1e-7, "0.0000001"),
        (display, 1e16, "10000000000000000"),
        (display, [1, True, None, "a"], "1truea"),
        (display, {"due": date(2026, 3, 31)}, '{"due":"2026-03-31"}'),
        (to_text, 12.5, "12.5"),
        (to_number, "\xa0+12 ", 12),
        (to_number, ".5", 0.5),
        (to_number, "12345678901234567890", 12345678901234567890),
        (to_integer, "3.0", 3),
        (to_boolean, " Yes", True),
        (to_boolean, 0.0, False),
        (to_date, "2026-03-31", date(2026, 3, 31)),
        (to_date, " 2026-03-31 14:30 ", datetime(2026, 3, 31, 14, 30)),
        (to_date, "1767225600000", datetime(2026, 1, 1, tzinfo=UTC)),
        (to_moment, "2026-03-31", datetime(2026, 3, 31).astimezone()),
        (to_moment, "2026-03-31T14:30+02:00", datetime(2026, 3, 31, 12, 30, tzinfo=UTC)),
        (to_list, "[1]", [1]),
        (to_object, '{"a": null}', {"a": None}),
        (to_table, '[{"a": 1}]', [{"a": 1}]),
    ],
)
def test_a_value_is_converted(convert, value, expected):
    result = convert(value)
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("convert", "values"),
    [
        (to_text, [[], {}]),
        (
            to_number,
            [
                "1,250",
                "2.500",
                "12 kg",
                "CR-1042",
                "1,2,3",
                "1_000",
                "n/a",
                "",
                None,
                True,
                "nan",
                "1e999",
                "0x1f",
                "٣",
                [1],
            ],
        ),
        (to_integer, [1.5, "a"]),
        (to_boolean, ["", None, 2, "perhaps", []]),
        (to_date, ["03/04/2026", "20260331", "2026-02-30", "2026-W14-2", "", None, True, 1e30]),
        (to_moment, ["0001-01-01"]),
        (to_list, ["a, b", "{}", None]),
        (to_object, ["[]", "", 1]),
        (to_table, [[{"a": 1}, [1]]]),
    ],
)
def test_what_would_need_a_guess_is_refused(convert, values):
    for value in values:
        with pytest.raises(DataError) as failure:
            convert(value)
        assert failure.value.fix


@pytest.mark.parametrize("number", [46112, 20260331, 1767225600, 0.5])
def test_a_spreadsheets_day_number_is_not_taken_for_a_moment_in_1970(number):
    with pytest.raises(DataError, match="is not a date"):
        to_date(number)


def test_a_long_text_is_described_by_its_length_so_that_no_half_secret_shows():
    assert describe("x" * 1000) == "a text of 1,000 characters"


@given(NUMBERS)
def test_a_printed_number_reads_back_the_same(number):
    assert float(to_number(display(number))) == float(number)


@given(
    st.recursive(
        st.none() | st.booleans() | NUMBERS | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_json_reads_back_the_same(value):
    assert from_json(to_json(value)) == value
