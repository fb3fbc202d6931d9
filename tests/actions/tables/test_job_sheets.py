"""These are a repair firm's job sheets, with odd units, mistyped dates and rows that were pasted twice."""

from datetime import date, time

import openpyxl
import pytest

from tests.support.workbooks import save_rows
from tipeline.sdk import DataError
from tipeline.workflow.templates import compile_condition

JOBS = [{"Date": date(2026, 11, day), "Job": f"J-{200 + day}", "Hours": 2} for day in range(1, 31)]
NOVEMBER = "SELECT SUM(Hours) AS n FROM rows WHERE Date = '2026-11'"


def column(rows, name):
    return [row[name] for row in rows]


def listing(heading, cells):
    return f"Job,{heading}\n" + "".join(f"J-{101 + at},{cell}\n" for at, cell in enumerate(cells.split()))


def save_shown(path, heading, cells):
    book = openpyxl.Workbook()
    book.active.append(["Job", heading])
    for at, cell in enumerate(cells, 2):
        number, unit = cell if isinstance(cell, tuple) else (cell, "")
        book.active.append([f"J-{100 + at}", number])
        book.active.cell(at, 2).number_format = f'0"{unit}"' if unit else "General"
    book.save(path)
    return path.name


def with_date(at, day, rows=JOBS):
    return [*rows[:at], rows[at] | {"Date": day}, *rows[at + 1 :]]


@pytest.mark.parametrize(
    ("heading", "cells", "meant"),
    [
        ("Hours", [2, 3.5, (45, " min")], [2, 3.5, 0.75]), ("Hours", [(90, " min"), (45, " min")], [1.5, 0.75]),
        ("Parts", [40.5, 18, (85, "p")], [40.5, 18, 0.85]), ("Miles", [12, 30, (50, " km")], [12, 30, "50 km"]),
        ("Miles", [12, (30, " mi")], [12, 30]), ("Hours", [2, (3, " h")], [2, 3]),
        ("Price (p)", [40, (85, "p")], [40, 85]), ("Weight", [(12, " kg"), (5, " kg")], [12, 5]),
    ],
)  # fmt: skip
def test_a_unit_in_a_format_reads_as_if_it_were_typed(act, heading, cells, meant):
    assert column(act("table.read", path=save_shown(act.folder / "a.xlsx", heading, cells)), heading) == meant


@pytest.mark.parametrize(
    ("heading", "cells", "topic"),
    [("Time", [2, 3, (45, " min")], "units in “Time”"), ("Parts", [(85, "p"), (60, "p")], "figures in “p”")],
)
def test_a_unit_that_the_heading_does_not_explain_is_asked_about(act, heading, cells, topic):
    assert act.question("table.read", path=save_shown(act.folder / "a.xlsx", heading, cells)).topic == topic


def test_files_whose_formats_show_different_units_are_not_added_up(act):
    for unit in ("km", "mi"):
        save_shown(act.folder / f"{unit}.xlsx", "Way", [(12, unit), (ord(unit[0]), unit)])
    assert act.question("table.readFolder", folder=".").topic == "units in “Way”"


def test_a_row_of_units_that_contradicts_the_headings(act, read):
    text = "Job,Hours,Miles\n,(minutes),(km)\nJ-1,120,16.09344\nJ-2,45,0\n"
    rows = read(text, answers={"minutes under Hours": "convert", "km under Miles": "convert"})
    assert (column(rows, "Hours"), column(rows, "Miles")) == ([2, 0.75], [10, 0])
    assert act.question("table.read", path="table.csv").topic == "minutes under “Hours”"
    assert column(read("Job,Hours,Cost per mile\n,(h),(£)\nJ-1,2,1\nJ-2,3,4\n"), "Hours") == [2, 3]


def test_a_file_without_the_unit_is_asked_about_if_its_figures_are_of_another_size(act):
    (act.folder / "a.csv").write_text("Job,Time\n,(minutes)\nJ-1,120\nJ-2,210\n")
    (act.folder / "b.csv").write_text("Job,Time\nJ-3,5\nJ-4,2.5\n")
    assert act.question("table.readFolder", folder=".").topic == "units in “Time”"
    (act.folder / "b.csv").write_text("Job,Time\nJ-3,50\nJ-4,95\n")
    assert column(act("table.readFolder", folder="."), "Time") == [120, 210, 50, 95]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("at", "typed"),
    [
        (3, date(2026, 4, 11)), (11, date(2026, 12, 11)), (19, date(2026, 10, 20)), (19, date(2026, 12, 20)),
        (29, date(2026, 10, 30)), (0, date(2026, 1, 11)), (15, date(2026, 7, 3)),
    ],
)  # fmt: skip
def test_a_date_that_breaks_the_order_is_asked_about(act, at, typed, order):
    rows, topic = with_date(at, typed)[::order], f"month of {typed}"
    assert act.question("table.query", rows=rows, sql=NOVEMBER).topic == topic
    assert act("table.query", rows=rows, sql=NOVEMBER, answers={topic: "correct"}) == [{"n": 60}]
    assert act("table.query", rows=rows, sql=NOVEMBER, answers={topic: "keep"}) == [{"n": 58}]


def test_a_filter_and_totals_by_month_ask_about_such_dates_too(act):
    rows = with_date(3, date(2026, 4, 11), with_date(19, date(2025, 11, 20)))
    where, answers = compile_condition("row.Date >= '2026-11-01'").evaluate, {"month of 2026-04-11": "correct"}
    assert act.question("table.filter", rows=rows, where=where, answers=answers).topic == "year of 2025-11-20"
    assert act("table.filter", rows=rows, where=where, answers=answers | {"year of 2025-11-20": "correct"}) == JOBS
    sql = "SELECT strftime('%m', Date) AS m, SUM(Hours) FROM rows GROUP BY m"
    assert act.question("table.query", rows=rows, sql=sql).topic == "month of 2026-04-11"


@pytest.mark.parametrize(
    "rows", [with_date(3, date(2026, 10, 28)), [with_date(3, date(2026, 4, 11))[n * 17 % 30] for n in range(30)]]
)
def test_a_late_entry_and_a_list_in_another_order_raise_no_question(act, rows):
    assert act("table.query", rows=rows, sql=NOVEMBER) == [{"n": 58}]


@pytest.mark.parametrize(
    "rows", [JOBS + JOBS[-5:], JOBS * 2, [row | {"File": "a"} for row in JOBS] + [JOBS[4] | {"File": "b"}]]
)
def test_rows_pasted_twice_are_asked_about_before_a_total(act, rows):
    once = {"rows listed twice": "once"}
    assert "under “Job”" in act.question("table.query", rows=rows, sql=NOVEMBER).message
    assert act("table.query", rows=rows, sql=NOVEMBER, answers=once) == [{"n": 60}]
    assert act("table.query", rows=rows, sql=NOVEMBER, answers={"rows listed twice": "all"}) == [{"n": 2 * len(rows)}]
    assert act("table.summarize", rows=rows, sum=["Hours"], answers=once) == [{"Count": 30, "Hours": 60}]
    assert [len(each["rows"]) for each in act("table.group", rows=rows, by=["Hours"], answers=once)] == [30]
    assert act.question("table.pivot", rows=rows, by=["Job"], across="Date", value="Hours").topic == "rows listed twice"


@pytest.mark.parametrize(
    ("sql", "n"),
    [
        ("SELECT SUM(Hours) AS n FROM (SELECT DISTINCT * FROM rows)", 60),
        ("SELECT Job, SUM(Hours) AS n, COUNT(*) AS times FROM rows GROUP BY Job HAVING times > 1", 4),
        ("SELECT Job, COUNT(*) AS n FROM rows GROUP BY 1 ORDER BY n DESC", 2),
        ("SELECT COUNT(*) - COUNT(DISTINCT Job) AS n FROM rows", 1),
        ("SELECT SUM(Hours) AS n FROM rows WHERE Date < '2026-11-04'", 6),
    ],
)
def test_a_query_that_removes_seeks_or_passes_over_the_copies_does_not_ask(act, sql, n):
    assert act("table.query", rows=JOBS + JOBS[-1:], sql=sql)[0]["n"] == n


def test_equal_rows_count_where_no_reference_is_unique(act):
    for rows in ([{"Date": row["Date"], "Hours": 2} for row in JOBS], [row | {"Job": "J-1"} for row in JOBS]):
        assert act("table.query", rows=rows + rows[-1:], sql=NOVEMBER) == [{"n": 62}]
    assert act("table.summarize", rows=JOBS + JOBS[-1:], by=["Job"])[-1] == {"Job": "J-230", "Count": 2}


@pytest.mark.parametrize(
    ("cells", "total"), [("5 2.30 7.45 1.15 3.5", "20:00"), ("2.30 7.45 3.75", "14:00"), ("7.20 7.45 6.50", "21:55")]
)
def test_a_decimal_does_not_hide_hours_and_minutes(act, read, cells, total):
    rows = read(listing("Hours", cells), answers={"hours in Hours": "minutes", "decimals in Hours": "decimal"})
    assert act("table.summarize", rows=rows, sum=["Hours"])[0]["Hours"] == total
    assert act.question("table.read", path="table.csv").topic == "hours in “Hours”"


@pytest.mark.parametrize(
    ("heading", "cells", "meant"),
    [
        ("Hours", "2 1/2 3.5 ¾", [2, 0.5, 3.5, 0.75]), ("Hours", "2 1:30 3.5", [2, 1.5, 3.5]),
        ("Hours", "0.3 1.2 2.5 0.7", [0.3, 1.2, 2.5, 0.7]), ("Rate", "0.45 50 60", [0.45, 50, 60]),
        ("VAT", "0.4 0.2 12.34", [0.4, 0.2, 12.34]), ("Discount", "0.1 1 0.05", [0.1, 1, 0.05]),
    ],
)  # fmt: skip
def test_ordinary_hours_and_rates_raise_no_question(read, heading, cells, meant):
    assert column(read(listing(heading, cells)), heading) == meant


@pytest.mark.parametrize("hours", [[2, time(1, 30), 3.5], [time(2), time(1, 30), time(3, 30)]])
def test_times_and_decimal_hours_in_a_folder_add_up(act, hours):
    save_rows(act.folder / "a.xlsx", [["Job", "Hours"], *zip(["J-1", "J-2", "J-3"], hours, strict=True)])
    (act.folder / "b.csv").write_text(listing("Hours", "5 2.5"))
    assert column(act("table.readFolder", folder="."), "Hours") == [2, 1.5, 3.5, 5, 2.5]


@pytest.mark.parametrize(
    ("heading", "cells", "topic", "meant"),
    [
        ("Discount", "10 0.1 0.05 0.15", "percent", [0.1, 0.1, 0.05, 0.15]),
        ("VAT rate", "0.2 0.05 20", "percent", [0.2, 0.05, 0.2]),
        ("Discount %", "10 5 0.15 20", "fractions", [10, 5, 15, 20]),
    ],
)
def test_a_rate_on_another_scale_than_the_others_is_asked_about(act, read, heading, cells, topic, meant):
    assert column(read(listing(heading, cells), answers={f"{topic} in {heading}": "percent"}), heading) == meant
    assert act.question("table.read", path="table.csv").topic == f"{topic} in “{heading}”"


def test_messages_name_the_real_columns(act):
    with pytest.raises(DataError) as caught:
        act("table.query", rows=[{"Car miles": 5}, {"Car miles": "50 km"}], sql='SELECT SUM("Car miles") FROM rows')
    assert "“Car miles”" in caught.value.message
    rows = [{"Qty": 2, "Price": 3}, {"Qty": 50, "Price": None}]
    assert "“Qty” is 50" in act.question("table.query", rows=rows, sql="SELECT SUM(Qty * Price) FROM rows").message
