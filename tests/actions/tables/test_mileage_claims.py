"""Mileage claims, with dates, names and units as the claimants type them."""

import time
from datetime import date

import openpyxl
import pytest

from tipeline.sdk import DataError

HEAD = ["Date", "Employee", "Journey", "Vehicle", "Miles", "Parking"]
MILES = {"Ann Bell": 318, "Raj Patel": 112.5, "Mia Wong": 63}
BY_EMPLOYEE = "SELECT Employee, SUM(Miles) AS Miles FROM rows GROUP BY Employee"


def trips():
    return [
        [date(2026, 11, 2), "Ann Bell", "Leeds to York", "Car", 48, 4.5],
        [date(2026, 11, 5), "Ann Bell", "Leeds to Hull", "Car", 122, None],
        [date(2026, 11, 9), "Raj Patel", "Site visit Otley", "Motorcycle", 23, None],
        [date(2026, 11, 13), "Raj Patel", "Leeds to Selby", "Car", 41.5, 3.2],
        [date(2026, 11, 17), "Mia Wong", "Town hall", "Bicycle", 6, None],
        [date(2026, 11, 20), "Mia Wong", "Leeds to Ripon", "Car", 57, 6],
        [date(2026, 11, 24), "Ann Bell", "Leeds to Derby", "Car", 148, 12],
        [date(2026, 11, 30), "Raj Patel", "Leeds to York", "Car", 48, 5.5],
    ]


def changed(row, **cells):
    rows = trips()
    for name, cell in cells.items():
        rows[row][HEAD.index(name)] = cell
    return rows


def records(rows):
    return [dict(zip(HEAD, row, strict=True)) for row in rows]


def save(act, rows, name="a.xlsx"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    (act.folder / name).parent.mkdir(exist_ok=True)
    book.save(act.folder / name)
    return name


def column(act, rows, name, **params):
    return [row[name] for row in act("table.read", path=save(act, rows), **params)]


def listed(heading, cells):
    return [["Vehicle", heading], *zip(("Car", "Van", "Bicycle"), cells, strict=True)]


def totals(rows):
    return {row["Employee"]: row["Miles"] for row in rows}


@pytest.fixture(params=["table.query", "table.summarize"])
def grouping(request):
    is_query = request.param == "table.query"
    return request.param, {"sql": BY_EMPLOYEE} if is_query else {"by": ["Employee"], "sum": ["Miles"]}


@pytest.mark.parametrize("typed", ["9.11.26", "9-11-26", "Mon 9.11.26", "9/11", "9 Nov", "9,11,26", "9-10/11/26"])
def test_a_trip_whose_miles_equal_those_above_is_no_total(act, typed):
    assert column(act, [HEAD, *changed(2, Date=typed, Miles=170)], "Miles") == [48, 122, 170, 41.5, 6, 57, 148, 48]


def test_a_whole_record_with_a_word_for_its_date_is_not_dropped_unasked(act):
    question = act.question("table.read", path=save(act, [HEAD, *changed(2, Date="Monday", Vehicle="Car", Miles=170)]))
    assert "total" in question.message


@pytest.mark.parametrize("miles", [23, 170])
@pytest.mark.parametrize("count", [4, 8])
def test_all_dates_are_typed_short(act, miles, count):
    rows = [[f"{row[0].day}.11.26", *row[1:]] for row in changed(2, Miles=miles)[:count]]
    total = ["Total", None, None, None, sum(row[4] for row in rows)]
    assert column(act, [HEAD, *rows, total], "Date") == [row[0] for row in trips()[:count]]


@pytest.mark.parametrize("typed", ["5/11/26", "11/5/26"])
def test_the_dates_around_it_tell_what_a_typed_date_means(act, typed):
    assert column(act, [HEAD, *changed(1, Date=typed)], "Date")[1] == date(2026, 11, 5)


def test_a_date_that_fits_neither_way_is_asked_about(act):
    assert act.question("table.read", path=save(act, [HEAD, *changed(1, Date="5/6/26")])).topic == "date order"


def test_a_name_on_the_first_row_of_that_person_s_file_holds_for_all(act):
    for name in MILES:
        first, *rest = [row for row in trips() if row[1] == name]
        rest = [[row[0], None, *row[2:]] for row in rest]
        save(act, [HEAD, first, *rest, ["Total", None, None, None, MILES[name]]], f"claims/{name}.xlsx")
    assert totals(act("table.query", sql=BY_EMPLOYEE, rows=act("table.readFolder", folder="claims"))) == MILES


def test_names_on_first_rows_are_asked_about(act):
    rows = [HEAD, *([row[0], None if at % 2 else row[1], *row[2:]] for at, row in enumerate(trips()[:6]))]
    fill = act.question("table.read", path=save(act, rows)).choices[0].params
    assert column(act, rows, "Employee", **fill) == [row[1] for row in trips()[:6]]


def test_a_remark_on_the_first_row_stays_there(act):
    rows = [[*HEAD, "Reason"], [*trips()[0], "Audit"], *trips()[1:]]
    assert column(act, rows, "Reason") == ["Audit", *[None] * 7]


def test_a_forgotten_key_is_asked_about(act, grouping):
    name, step = grouping[0], grouping[1] | {"rows": records(changed(1, Employee=None))}
    above, apart = act.question(name, **step).choices
    assert totals(act(name, **step, **above.params)) == MILES
    assert totals(act(name, **step, **apart.params))[None] == 122


def test_a_row_without_a_date_is_in_no_month(act):
    sql = "SELECT strftime('%Y-%m', Date) AS Month, SUM(Miles) FROM rows GROUP BY Month"
    assert act.question("table.query", sql=sql, rows=records(changed(1, Date=None))).topic == "empty “Date”"


def test_a_key_is_not_taken_from_another_file(act, grouping):
    rows = [row | {"File": "b.csv" if at else "a.csv"} for at, row in enumerate(records(changed(1, Employee=None)))]
    question = act.question(grouping[0], rows=rows, **grouping[1])
    assert [choice.key for choice in question.choices] == ["skip"]
    assert "b.csv" in question.message


@pytest.mark.parametrize("typed", [None, "Ann Bel"])
def test_a_key_on_a_row_that_the_query_leaves_out_raises_no_question(act, typed):
    sql = BY_EMPLOYEE.replace("GROUP", "WHERE Miles <> 122 GROUP")
    assert totals(act("table.query", sql=sql, rows=records(changed(1, Employee=typed))))["Ann Bell"] == 196


@pytest.mark.parametrize(
    "typed", ["Bell, Ann", "Bell Ann", "Ann Bel", "Anne Bell", "A. Bell", "Mrs Ann Bell", "AnnBell"]
)
def test_two_spellings_of_a_name_are_asked_about(act, grouping, typed):
    name, step = grouping[0], grouping[1] | {"rows": records(changed(6, Employee=typed))}
    same, different, _ = act.question(name, **step).choices
    assert totals(act(name, **step, **same.params)) == MILES
    assert totals(act(name, **step, **different.params))[typed] == 148


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("table.group", {"by": ["Employee"]}),
        ("table.pivot", {"by": ["Vehicle"], "across": "Employee", "value": "Miles"}),
        ("table.summarize", {"distinct": ["Employee"]}),
        ("table.query", {"sql": "SELECT COUNT(DISTINCT Employee) FROM rows"}),
        ("table.query", {"sql": "SELECT TRIM(Employee) AS Who, SUM(Miles) FROM rows GROUP BY 1"}),
    ],
)
def test_other_ways_of_grouping_ask_too(act, name, step):
    assert "Ann Bel”" in act.question(name, rows=records(changed(6, Employee="Ann Bel")), **step).message


@pytest.mark.parametrize(
    "keys",
    [
        ["Jan Meyer", "Jana Meyer", "Jana Meyer"], ["Jan Meyer", "Jane Meyer", "Jane Meyer"], ["Part A1", "Part A2"],
        ["ALFKI", "ALFKA"], ["Juni", "Juli"], ["Mar-26", "May-26"], ["Team A", "Team B"], ["Iceland", "Ireland"],
        ["Leeds to York", "York to Leeds"], ["EUR/USD", "USD/EUR"], ["Mr Lee", "Mrs Lee"], ["Acme Ltd", "Acme GmbH"],
        ["C", "C++"], ["Grade A+", "Grade A-"], ["Phase VII", "Phase VIII"], ["Martin", "Martina"], ["Car", "Car park"],
        ["North East", "North West"], ["Male", "Female"], ["Paid", "Unpaid"],
    ],
)  # fmt: skip
def test_keys_that_really_differ_raise_no_question(act, grouping, keys):
    rows = [{"Employee": key, "Miles": at + 1} for at, key in enumerate([keys[0], keys[0], *keys])]
    assert len(act(grouping[0], rows=rows, **grouping[1])) == 2


def test_two_names_of_the_staff_list_differ(act):
    tables = {"t": records(changed(6, Employee="Anne Bell")), "s": [{"Name": name} for name in [*MILES, "Anne Bell"]]}
    sql = "SELECT Employee, SUM(Miles) AS Miles FROM t JOIN s ON Name = Employee GROUP BY Employee"
    assert totals(act("table.query", sql=sql, tables=tables))["Anne Bell"] == 148


def test_a_hundred_thousand_keys_are_not_held_against_each_other(act):
    names = (f"Ann {str(number).translate(str.maketrans('0123456789', 'bdfhjkqvwz'))}" for number in range(100_000))
    rows, start = [{"Employee": name, "Miles": 1} for name in names], time.process_time()
    assert len(act("table.summarize", rows=rows, by=["Employee"], sum=["Miles"])) == 100_000
    assert time.process_time() - start < 15


@pytest.mark.parametrize("title", ["Distances in km", "Travel claim (km)", "All distances are in kilometres"])
def test_a_title_that_contradicts_a_heading_is_asked_about(act, title):
    rows = [[title], [], HEAD, *trips()]
    convert, keep, _ = act.question("table.read", path=save(act, rows)).choices
    assert column(act, rows, "Miles", **convert.params)[0] == pytest.approx(29.8258, abs=1e-4)
    assert column(act, rows, "Miles", **keep.params)[0] == 48


@pytest.mark.parametrize(
    "rows",
    [
        [HEAD, *trips(), [], ["Note: all distances in km"]],
        listed("Miles", ["48 km", "12 km", "7 km"]),
        [["Weights in lb"], [], *listed("Load (kg)", [48, 12, 7])],
        [["Amounts in EUR"], [], *listed("Cost (£)", [48, 12, 7])],
    ],
)
def test_other_contradictions_are_asked_about(act, rows):
    assert "contradicts" in act.question("table.read", path=save(act, rows)).message


@pytest.mark.parametrize("title", ["Distances in miles", "Trips to the 10 km race", "Loads in kg", "Claims in May"])
def test_a_title_that_contradicts_nothing_raises_no_question(act, title):
    assert column(act, [[title], [], HEAD, *trips()], "Miles")[0] == 48


@pytest.mark.parametrize("in_title", [False, True])
def test_files_in_different_units_are_asked_about(act, in_title):
    for unit, figures in (("km", (48, 12, 7)), ("miles", (5, 31, 9))):
        rows = listed("Distance", figures if in_title else [f"{figure} {unit}" for figure in figures])
        save(act, [[f"Distances in {unit}"], [], *rows] if in_title else rows, f"claims/{unit}.xlsx")
    assert act.question("table.readFolder", folder="claims").topic == "units in “Distance”"


@pytest.mark.parametrize(
    ("heading", "cells", "meant"),
    [
        ("Miles", [48, "23 miles", "1 mile"], [48, 23, 1]),
        ("Miles", ["48 mi", "41.5 mi", "6mi"], [48, 41.5, 6]),
        ("Distance", ["48 km", "41,5 km", "nil"], [48, 41.5, 0]),
        ("Weight (kg)", [2, "3.5kg", "7 kilos"], [2, 3.5, 7]),
        ("Nights", [2, "3 nights", "1 night"], [2, 3, 1]),
        ("Days", [2, "3 days", "1 day"], [2, 3, 1]),
        ("Qty", ["12 pcs", "3 pcs", "1 pc"], [12, 3, 1]),
        ("Rate", ["45p", "24p", "20p"], [0.45, 0.24, 0.2]),
        ("Rate", ["45p per mile", "24p/mile", "12.5p a mile"], [0.45, 0.24, 0.125]),
        ("Rate", ["£0.45 per mile", "24p per mile", "20p per mile"], [0.45, 0.24, 0.2]),
        ("Rate (p)", [45, "24p", 20], [45, 24, 20]),
        ("P&P", ["85p", "60p", "95p"], [0.85, 0.6, 0.95]),
        ("Parking", [4.5, "nil", "NIL"], [4.5, 0, 0]),
        ("Miles", [48, "23 km", 6], [48, "23 km", 6]),
    ],
)
def test_figures_with_a_word(act, heading, cells, meant):
    assert column(act, listed(heading, cells), heading) == meant


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Distance", ["48 mi", "23 km", "6 mi"]), ("Distance", [48, "23 km", 6]), ("Size", ["500 g", "250 g", "100 g"]),
        ("Rate", ["45p per mile", "24p per km", "20p per mile"]), ("Rate per km", ["45p per mile"] * 3),
        ("Terms", ["30 days", "60 days", "14 days"]), ("Sales", ["3m", "4m", "9m"]), ("Damage", ["nil", "Dent", "nil"]),
        ("Screen", ["720p", "1080p", "480p"]), ("Address", ["12 High", "14 High", "3 High"]),
    ],
)  # fmt: skip
def test_words_that_matter_stay(act, heading, cells):
    assert column(act, listed(heading, cells), heading) == cells


def test_a_total_takes_in_figures_with_a_unit(act):
    rows = [HEAD, *([*row[:4], f"{row[4]} mi", row[5]] for row in trips()), ["Total", None, None, None, 493.5, 31.2]]
    assert sum(column(act, rows, "Miles")) == 493.5
    assert column(act, rows, "Miles", types={"Miles": "text"}, keepAllRows=True)[0] == "48 mi"


def test_a_file_with_nothing_but_nil(act):
    save(act, listed("Parking", [4.5, 2, 3]), "claims/a.xlsx")
    save(act, listed("Parking", ["nil"] * 3), "claims/b.xlsx")
    assert [row["Parking"] for row in act("table.readFolder", folder="claims")] == [4.5, 2, 3, 0, 0, 0]


@pytest.mark.parametrize("count", [1, 4, 30])
@pytest.mark.parametrize("foot", [[], [["Total", None, None, None, 493.5, 31.2]]])
def test_a_form_s_spare_rows_are_left_out(act, count, foot):
    rows = [HEAD, *trips(), *[[None, "Ann Bell", None, "Car", 0, None]] * count, *foot]
    assert column(act, rows, "Miles") == [row[4] for row in trips()]


def test_a_last_row_with_a_name_of_its_own_is_no_spare_row(act):
    act.answers["empty first cells"] = "keep"
    assert column(act, [HEAD, *trips(), [None, "Tom Hill", None, "Car", 0, None]], "Employee")[-1] == "Tom Hill"


@pytest.mark.parametrize("cell", ["23 km", "tbc"])
def test_an_error_names_the_file_and_does_not_advise_dropping_the_row(act, cell):
    save(act, [HEAD, *changed(2, Miles=cell)], "claims/Nov.xlsx")
    with pytest.raises(DataError) as caught:
        act("table.query", sql=BY_EMPLOYEE, rows=act("table.readFolder", folder="claims"))
    assert "in Nov.xlsx, the row “2026-11-09, Raj Patel, Site visit Otley”" in caught.value.message
    assert "WHERE" not in caught.value.fix


def test_miles_times_a_rate_per_km_are_asked_about(act):
    rows = [{"Miles": 10, "Rate per km": 0.3, "Rate per mile": 0.45}]
    assert "per km" in act.question("table.query", sql='SELECT Miles * "Rate per km" FROM rows', rows=rows).message
    sql = 'SELECT Miles * "Rate per mile" AS A, Miles * "Rate per km" * 1.6 AS B FROM rows'
    assert act("table.query", sql=sql, rows=rows) == [{"A": 4.5, "B": 4.8}]


def test_a_plural_in_a_title_is_no_unit(act):
    assert column(act, [["Employee(s) on site"], [], *listed("Hours", [7, 8, 4])], "Hours") == [7, 8, 4]
