from datetime import UTC, date, datetime

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tipeline.sdk import DataError

PI_DAY = date(2026, 3, 14)


@pytest.fixture
def column(read):
    def column(*cells, **params):
        return [row["x"] for row in read("id\tx\n" + "".join(f"r\t{cell}\n" for cell in cells), **params)]

    return column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["14.00", "", "-0.5"], [14, None, -0.5]),
        (["1,234.56", "2,500"], [1234.56, 2500]),
        (["1.234,56", "2.500"], [1234.56, 2500]),
        (["12,50", "2,500"], [12.5, 2.5]),
        (["0.125", "2.500"], [0.125, 2.5]),
        (["1,234,567", "2,500"], [1234567, 2500]),
        (["1\u202f234,5", "1 000"], [1234.5, 1000]),
        (["1,250,000", "2,300,000"], [1250000, 2300000]),
        (["1.250.000"], [1250000]),
        (["1'234.50"], [1234.5]),
        (["1,23,456.70"], [123456.7]),
        (["(12.50)", "3.5-", "−4", "+5", ".5"], [-12.5, -3.5, -4, 5, 0.5]),
        (["1.5E-3", "2e+06"], [0.0015, 2000000]),
        (["7%", "12,5 %"], [0.07, 0.125]),
        (["１２．５"], [12.5]),
        (["0.30000000000000004"], [0.30000000000000004]),
        (["TRUE", "false"], [True, False]),
        (['="00742"', "'=1+1"], ["00742", "=1+1"]),
    ],
)
def test_numbers_are_read_however_they_are_written(act, column, cells, values):
    read = column(*cells)
    assert (read, list(map(type, read))) == (values, list(map(type, values)))
    assert act.warnings == []


@pytest.mark.parametrize(
    "cells",
    [
        ["00742", "123"],
        ["12345678901234567890"],
        ["4111111111111111"],
        ["3E5"],
        ["NA", "null", "NaN"],
        ["+4930123456"],
        ["555 123 456", "555 987 654"],
        ["192.168.100.200"],
        ["(1)", "(2)"],
        ["1.2.10"],
        ["20-12-34"],
        ["1/2", "3-4"],
        ["SEPT2", "MARCH1"],
        ["yes", "no"],
        ["1_000"],
        ["12:30"],
    ],
)
def test_what_only_resembles_a_number_or_date_stays_text(act, column, cells):
    assert column(*cells) == cells
    assert act.warnings == []


@pytest.mark.parametrize(
    "text",
    ["2026-03-14", "14/03/2026", "3/14/2026", "14.3.2026", "14-03-2026", "2026/03/14", "14 Mar 2026", "14-MAR-2026",
     "March 14th, 2026", "Saturday, 14 March 2026", "14. März 2026", "14 de marzo de 2026", "2026年3月14日",
     "2026-03-14 00:00:00.000"],
)  # fmt: skip
def test_a_date_is_read_however_it_is_written(act, column, text):
    assert column(text) == [PI_DAY]
    assert act.warnings == []


def test_times_of_day_and_zones_are_kept(column):
    assert column("3/14/2026 2:30 PM", "3/15/2026") == [datetime(2026, 3, 14, 14, 30), datetime(2026, 3, 15)]
    assert column("2026-03-14T00:00:00Z") == [datetime(2026, 3, 14, tzinfo=UTC)]


@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        ("03/04/2026", {"en-GB": date(2026, 4, 3), "en-US": date(2026, 3, 4)}),
        ("2.500", {"de-DE": 2500, "en-US": 2.5}),
        ("2,500", {"de-DE": 2.5, "en-US": 2500}),
    ],
)
def test_an_ambiguous_column_stays_text_until_a_locale_settles_it(act, column, text, meanings):
    assert column(text) == [text]
    [warning] = act.warnings
    assert f"“{text}” on line 2 can mean" in warning
    assert "Locale" in warning
    assert {locale: column(text, locale=locale)[0] for locale in meanings} == meanings
    with pytest.raises(DataError, match="can mean"):
        column(text, types={"x": "date" if "/" in text else "number"})


def test_one_column_shows_how_another_is_meant(read):
    assert read("a;b;c;d\n2.500;12,50;03/04/2026;25/04/2026\n") == [
        {"a": 2500, "b": 12.5, "c": date(2026, 4, 3), "d": date(2026, 4, 25)}
    ]
    assert read("Section;Quantity\n1.2;2.500\n")[0]["Quantity"] == "2.500"
    assert read("a\tb\tc\n1.5\t1,5\t2.500\n")[0]["c"] == "2.500"


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1", "n/a", "3"], "line 3 holds “n/a”"),
        (["2026-02-28", "2026-02-30", "2026-03-01"], "line 3 holds “2026-02-30”"),
        (["12,5", "12.5"], "contradict"),
        (["13/01/2026", "01/13/2026"], "contradict"),
        (["$5", "€5"], "both $ and €"),
    ],
)
def test_a_column_that_does_not_agree_stays_text_and_says_why(act, column, cells, cause):
    assert column(*cells) == cells
    assert cause in act.warnings[0]


@pytest.mark.parametrize(
    ("cells", "values", "told"),
    [
        (["$1,200.50", "-$3", "($4.00)"], [1200.5, -3, -4], "without their $"),
        (["3/14/26", "1/2/99"], [PI_DAY, date(1999, 1, 2)], "is read as 2026-03-14"),
        (["14-Mar-26"], [PI_DAY], "is read as 2026-03-14"),
    ],
)
def test_what_is_assumed_is_told(act, column, cells, values, told):
    assert column(*cells) == values
    assert told in act.warnings[0]


def test_types_and_empty_values_settle_a_column(column):
    assert column("1.50", "2", types={"X": "text"}) == ["1.50", "2"]
    assert column("007", "3E5", types={"x": "number"}) == [7, 300000]
    assert column("46095", "20260314", types={"x": "date"}) == [PI_DAY, PI_DAY]
    assert column("1", "n/a", emptyValues="n/a") == [1, None]
    with pytest.raises(DataError, match="line 3 holds “n/a”"):
        column("1", "n/a", types={"x": "number"})
    with pytest.raises(DataError, match="line 2 holds “-4”"):
        column("-4", types={"x": "date"})


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    numbers=st.lists(st.decimals(-(10**9), 10**9, places=3), min_size=1, max_size=4),
    days=st.lists(st.dates(date(1950, 1, 1), date(2049, 1, 1)), min_size=1, max_size=4),
    locale=st.sampled_from(["en_US", "en_GB", "de_DE", "de_CH", "fr_FR", "en_IN", "pt_BR", "sv_SE"]),
    length=st.sampled_from(["short", "medium", "long"]),
)
def test_a_value_is_right_with_its_locale_and_never_wrong_without(column, numbers, days, locale, length):
    for texts, values in (
        ([format_decimal(number, locale=locale) for number in numbers], list(map(float, numbers))),
        ([format_date(day, length, locale) for day in days], days),
    ):
        assert column(*texts, locale=locale) == values
        assert column(*texts) in (values, texts)


def test_a_date_with_points_that_could_be_either_way_is_read_day_first_and_says_so(act, column):
    assert column("03.04.2026", locale="de-DE") == [date(2026, 4, 3)]
    assert column("03.04.2026", "14.03.2026", "04.04.2026")[0] == date(2026, 4, 3)
    assert act.warnings == []
    assert column("04.04.2026", "03.04.2026")[1] == date(2026, 4, 3)
    [warning] = act.warnings
    assert "day first, though “03.04.2026” on line 3 can mean 2026-04-03 or 2026-03-04. Set Locale" in warning
