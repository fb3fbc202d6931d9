from contextlib import suppress
from datetime import UTC, date, datetime

import pytest
import xlsxwriter
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.actions.conftest import Asked
from tipeline.sdk import DataError
from tipeline.sdk.currencies import without_unit

PI_DAY = date(2026, 3, 14)


@pytest.fixture
def column(read):
    def column(*cells, heading="x", gap="\t", **params):
        text = f"name{gap}{heading}\n" + "".join(f'r{gap}"{cell.replace(chr(34), chr(34) * 2)}"\n' for cell in cells)
        return [row[heading] for row in read(text, **params)]

    return column


@pytest.fixture
def answered(column):
    """The question about a column, and what each of its answers makes of it once it is written into the step."""

    def answered(*cells, **params):
        with pytest.raises(Asked) as asked:
            column(*cells, **params)
        question = asked.value.question
        return question.message, {choice.key: column(*cells, **params, **choice.params) for choice in question.choices}

    return answered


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
        (["$1,200.50", "-$3", "($4.00)", "5 USD"], [1200.5, -3, -4, 5]),
        (["500.00 CR", "200.00 Dr.", "1,200.50Cr", "DR 5.00", "-7.00 DR"], [500, -200, 1200.5, -5, -7]),
        (["100.00", "20.00 DR"], [100, -20]),
        (["-100.00", "20.00 CR"], [-100, 20]),
        (["100,00 H", "20,50 S"], [100, -20.5]),
        (["100+", "20-", "1.50+"], [100, -20, 1.5]),
        (["12,5", "12.5"], [12.5, 12.5]),
        (["9.5", "n/a", "1,200.00", "-20"], [9.5, "n/a", 1200, -20]),
        (["n/a", "-", "N/A", "90"], ["n/a", None, "N/A", 90]),
        (["$1,200.00", "$-", "$(45.00)"], [1200, 0, -45]),
        (["12,50 €", "8,- €", "1.299,- €"], [12.5, 8, 1299]),
        (["△500", "1,200,000円"], [-500, 1200000]),
        (["12.50", "1O.00", "7.25"], [12.5, "1O.00", 7.25]),
        (["5", "18", "65+"], [5, 18, "65+"]),
        (["12.5", "8.50", "7"], [12.5, 8.5, 7]),
        (["1.10", "1.20", "2.05"], [1.1, 1.2, 2.05]),
        (["TRUE", "false"], [True, False]),
        (['="00742"', "'=1+1"], ["00742", "=1+1"]),
    ],
)
def test_numbers_are_read_however_they_are_written(act, column, cells, values):
    read = column(*cells)
    assert (read, [type(without_unit(cell)) for cell in read]) == (values, list(map(type, values)))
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
        ["12", "14", "14a"],
        ["1.1", "1.2", "1.10"],
        ["1", "1.1", "1.1.1"],
        ["CR-1042", "CR-1043"],
        ["21.50 C", "19.00 C"],
    ],
)
def test_what_only_resembles_a_number_or_date_stays_text(act, column, cells):
    assert column(*cells) == cells
    assert act.warnings == []


@pytest.mark.parametrize(
    "text",
    ["2026-03-14", "14/03/2026", "3/14/2026", "14.3.2026", "14-03-2026", "2026/03/14", "14 Mar 2026", "14-MAR-2026",
     "Sat 14/03/2026", "2026. 03. 14.",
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
    ("cells", "meanings"),
    [
        (["03/04/2026"], {"day-first": [date(2026, 4, 3)], "month-first": [date(2026, 3, 4)]}),
        (["2.500"], {"point": [2.5], "comma": [2500]}),
        (["2,500", "n/a"], {"point": [2500, "n/a"], "comma": [2.5, "n/a"]}),
        (["2.500", "12,5", "12.5"], {"point": [2.5, 12.5, 12.5], "comma": [2500, 12.5, 12.5]}),
        (["1.10", "3.4", "1.1"], {"text": ["1.10", "3.4", "1.1"], "number": [1.1, 3.4, 1.1]}),
        (["4,00638E+12"], {"keep": ["4,00638E+12"], "number": [4006380000000]}),
        (["$5", "€5"], {"split": [5, 5], "text": ["5 ($)", "5 (€)"]}),
        (["50.00 CR", "100.00"], {"negative": [-50, 100], "positive": [50, -100]}),
        (["14/3/55"], {"past": [date(1955, 3, 14)], "future": [date(2055, 3, 14)]}),
    ],
)
def test_a_column_with_two_meanings_is_asked_about(answered, cells, meanings):
    message, found = answered(*cells)
    assert found == meanings
    assert "“x”" in message


def test_a_locale_settles_a_column(column):
    assert column("03/04/2026", locale="en-GB") == column("04/03/2026", locale="en-US") == [date(2026, 4, 3)]
    assert column("2.500", locale="de-DE") == column("2,500", locale="en-US") == [2500]


def test_one_column_shows_how_another_is_meant(act, read):
    assert read("a;b;c;d\n2.500;12,50;03/04/2026;25/04/2026\n") == [
        {"a": 2500, "b": 12.5, "c": date(2026, 4, 3), "d": date(2026, 4, 25)}
    ]
    assert read("Rechnung;Betrag\n2026.110;1.320,41\n")[0]["Rechnung"] == "2026.110"
    assert read("From 04/01/2026 to 04/30/2026\n\nDay,Sum\n04/03/2026,1\n")[0]["Day"] == date(2026, 4, 3)
    assert read("a,b\n03/04/2026,04/25/2026\n", answers={"date order": "day-first"})[0]["a"] == date(2026, 3, 4)
    for text in ("Section;Quantity\n1.2;2.500\n", "a\tb\tc\n1.5\t1,5\t2.500\n"):
        with pytest.raises(Asked, match=r"“2\.500” under"):
            read(text)


@pytest.mark.parametrize(
    ("gap", "heading", "cells", "values"),
    [
        (";", "x", ["2.500", "1.250", "800"], [2500, 1250, 800]),
        (";", "Betrag", ["2.500"], [2500]),
        (",", "Amount", ["2,500"], [2500]),
        (",", "Rate", ["1.085"], [1.085]),
        (",", "Version", ["1.10", "1.20"], ["1.10", "1.20"]),
        (",", "Account", ["1.000", "1.200"], ["1.000", "1.200"]),
        (",", "Amount", ["1.1", "1.2", "1.10"], [1.1, 1.2, 1.1]),
        (",", "Amount", ["0012.50", "0100.00"], [12.5, 100]),
        (",", "Revenue", ["1.5E+12"], [1.5e12]),
        (",", "orderDate", ["46095"], [PI_DAY]),
        (",", "Datum", ["20260314"], [PI_DAY]),
        (";", "Pos.", ["01.01.01", "01.01.02"], ["01.01.01", "01.01.02"]),
        (",", "x", ["8,000", "250,000"], [8000, 250000]),
        (",", "Date of birth", ["14/3/55"], [date(1955, 3, 14)]),
        (",", "Expires", ["14/3/55"], [date(2055, 3, 14)]),
        (",", "Date", ["14-03-26"], [PI_DAY]),
    ],
)
def test_the_heading_and_the_delimiter_settle_what_a_clerk_would_be_sure_of(column, gap, heading, cells, values):
    assert column(*cells, heading=heading, gap=gap) == values


def test_a_text_among_dates_stays_in_its_own_cell(column):
    assert column("2026-03-14", "2026-02-30", "14 Mar 2026", "open") == [PI_DAY, "2026-02-30", PI_DAY, "open"]
    assert column("13/01/2026", "01/13/2026") == [date(2026, 1, 13)] * 2
    assert column("3/14/26", "1/2/99") == [PI_DAY, date(1999, 1, 2)]
    assert column("04.04.2026", "03.04.2026")[1] == date(2026, 4, 3)


def test_the_step_may_make_credits_negative(column):
    assert column("5.00 CR", "2.00 DR", credit="negative") == [-5, 2]


def test_a_shortened_id_is_asked_about_even_in_a_column_of_text(answered):
    assert answered("4.00638E+12", types={"x": "text"})[1] == {"keep": ["4.00638E+12"]}


def test_the_currency_gets_a_column_of_its_own(read):
    rows = read("Item,Amount\na,$5\nb,7 EUR\n", answers={"currencies in Amount": "split"})
    assert [(row["Amount"], row["Amount currency"]) for row in rows] == [(5, "$"), (7, "EUR")]


def test_what_a_number_format_shows_counts(act):
    def save(*cells):
        with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write("A1", "x")
            for at, (value, shown) in enumerate(cells, 1):
                sheet.write(at, 0, value, book.add_format({"num_format": shown}))
        return [row["x"] for row in act("table.read", path="a.xlsx")]

    assert save((742, "00000"), (90210, "00000")) == ["00742", "90210"]
    assert save((90210, "00000")) == ["90210"]
    assert save((500, '0.00" Cr"'), (200, '0.00" Dr"'), (-3, '0" Dr";0" Cr"')) == [500, -200, 3]
    assert save(("1.10", "@"), ("1.1", "@")) == ["1.10", "1.1"]
    with pytest.raises(Asked, match=r"amounts in \$ and ¥"):
        save((100, '"$"#,##0.00'), (15000, "[$¥-411]#,##0"))
    with pytest.raises(Asked, match="last digits Excel has dropped"):
        save((4111111111111110, "0"))
    swapped = (date(2026, 2, 3), "mm/dd/yyyy"), ("25/03/2026", "@")
    with pytest.raises(Asked, match="swaps day and month"):
        save(*swapped)
    act.answers["swapped dates in “x”"] = "swap"
    assert save(*swapped) == [date(2026, 3, 2), date(2026, 3, 25)]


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
    days=st.lists(st.dates(date(1970, 1, 1), date(2035, 1, 1)), min_size=1, max_size=4),
    locale=st.sampled_from(["en_US", "en_GB", "de_DE", "de_CH", "fr_FR", "en_IN", "pt_BR", "sv_SE"]),
    length=st.sampled_from(["short", "medium", "long"]),
)
def test_a_value_is_right_with_its_locale_and_never_wrong_without(column, numbers, days, locale, length):
    for texts, values in (
        ([format_decimal(number, locale=locale) for number in numbers], list(map(float, numbers))),
        ([format_date(day, length, locale) for day in days], days),
    ):
        assert column(*texts, locale=locale) == values
        with suppress(Asked):
            assert column(*texts) in (values, texts)
