"""Timesheets and claims as staff hand them in."""

from datetime import date, datetime, time, timedelta
from itertools import product

import openpyxl
import pytest

from tests.runs.steps import step, steps
from tests.support.workbooks import cells_of, save_rows
from tipeline.sdk import DataError
from tipeline.workflow.templates import render

HOURS = {"Ann Bell": [8, 7], "Bob Ray": [6, 5.5, 9], "Cy Fox": [4, 3]}
TITLES = ["Employee: {}", "Employee:,{}", "{}", "Name,{}", "Name,{},Staff No,E101", "Timesheet\nEmployee:,{}"]
SHAPES = {"Date,Hours": "{}/04/2026,{}", "Task,Hours": "Job {},{}", "Date,Site,Hours": "{}/04/2026,Ely,{}"}


@pytest.mark.parametrize(("title", "headings"), list(product(TITLES, SHAPES)))
def test_a_block_for_each_person_loses_nobody(read, title, headings):
    for gap, has_total, end in product(("", "\n"), (True, False), ("", "\n")):
        text = ""
        for name, hours in HOURS.items():
            text += f"{title.format(name)}\n{gap}{headings}\n"
            text += "".join(SHAPES[headings].format(*row) + "\n" for row in enumerate(hours, 13))
            text += f"Total{',' * headings.count(',')}{sum(hours)}\n" * has_total + end
        rows = read(text, answers={"lines over headings": "title"})
        assert [row.get("Hours") for row in rows] == [8, 7, 6, 5.5, 9, 4, 3], text
        assert "Ann Bell" in rows[1]["Group"], text
        assert "Bob Ray" in rows[2]["Group"], text


@pytest.mark.parametrize("first", ["13/04/2026,8\n14/04/2026,7\nTotal,15", "13/04/2026,8"])
def test_rows_over_other_headings_do_not_vanish(act, first):
    (act.folder / "a.csv").write_text(f"Employee:,Ann\nDay,Time\n{first}\n\nDate,Hours\n13/04/2026,6\n14/04/2026,5\n")
    assert act.question("table.read", path="a.csv").topic == "table"


def test_a_single_undated_row_over_other_headings_does_not_vanish(act):
    (act.folder / "a.csv").write_text("Item,Amount\nTaxi,30\n\nItem,Cost\nBus,4\nMeal,12\n")
    assert act.question("table.read", path="a.csv").topic == "table"


def test_a_line_of_names_and_values_is_no_part_of_the_headings(act):
    days = [[date(2026, 4, day), time(9), time(17), 8] for day in (13, 14)]
    save_rows(
        act.folder / "a.xlsx", [["Name", "Ann Bell", "Staff No", "E101"], ["Date", "Start", "End", "Hours"], *days]
    )
    assert act("table.read", path="a.xlsx") == [
        {"Date": date(2026, 4, day), "Start": "09:00", "End": "17:00", "Hours": 8} for day in (13, 14)
    ]


def formatted(path, heading, cells):
    """A sheet with names, and a column of values with their number formats."""
    book = openpyxl.Workbook()
    book.active.append(["Staff", heading])
    for at, (value, format_) in enumerate(cells, 2):
        book.active.append(["Ann", value])
        book.active.cell(at, 2).number_format = format_
    book.save(path)
    return path


def shift(start, end):
    return float(render("{{ start | until: end | hours }}", {"start": start, "end": end}))


@pytest.mark.parametrize(
    ("start", "end", "hours"),
    [
        ("9am", "5pm", 8), ("12:30 AM", "8:30 a.m.", 8), ("8:00 AM", "12:00 PM", 4), ("9:00", "5:00 AM", 20),
        ("0830", "1700", 8.5), (2200, "0600", 8), (830, 1700, 8.5), (8.3, 17, 8.5), (9.15, 17.45, 8.5),
        ("22:00", "30:00", 8), ("22:00", "6:00", 8), ("12:00", "00:30", 12.5), (1600, 0, 8),
    ],
)  # fmt: skip
def test_shifts_as_people_type_them(start, end, hours):
    assert shift(start, end) == hours


@pytest.mark.parametrize("times", [("9:00", "5:00"), (9, 5), (8.5, 17), (8.25, 17), (9, 1730), (0.3, 0.7), (875, 1700)])
def test_a_shift_with_two_readings_fails(times):
    with pytest.raises(DataError, match=r"could be 08:00 or 20:00|A time of day is needed"):
        shift(*times)


@pytest.mark.parametrize(("answer", "hours"), [("afternoon", [8, 8, 8]), ("morning", [20, 8, 8])])
def test_nine_to_five_is_asked_about(act, read, answer, hours):
    act.answers["end in “End”"] = answer
    rows = read("Staff,Start,End\nAnn,9:00,5:00\nBob,22:00,6:00\nCy,9:00,17:00\n")
    assert [shift(row["Start"], row["End"]) for row in rows] == hours


@pytest.mark.parametrize(
    ("heading", "cells", "answer", "expected"),
    [
        ("Hours", ["7h30", "7.5h", "7 1/2", "8 hrs", "7h 15m", "45 min"], None, [7.5, 7.5, 7.5, 8, 7.25, 0.75]),
        ("Hours", ["7:30", "8h15", "sick"], None, ["7:30", "08:15", "sick"]),
        ("Hours", ["7.5", "7.3", "8.25"], None, [7.5, 7.3, 8.25]),
        ("Hours", ["7.30", "7.45", "8"], "minutes", ["07:30", "07:45", "08:00"]),
        ("Hours", ["7.30", "7.45", "8"], "decimal", [7.3, 7.45, 8]),
        ("Hours (h.mm)", ["7.30", "7.05", "8.50"], None, ["07:30", "07:05", "08:50"]),
        ("Rate for hours", ["12.30", "14.45"], None, [12.3, 14.45]),
        ("Break (min)", ["30", "0:30", "1:00"], None, [30, 30, 60]),
        ("Call (min)", ["3:30", "0:45"], "seconds", [3.5, 0.75]),
    ],
)
def test_hours_and_minutes(act, read, heading, cells, answer, expected):
    act.answers = {f"{unit} in “{heading}”": answer for unit in ("hours", "minutes") if answer}
    rows = read(f"Date,{heading}\n" + "".join(f"2026-04-{day},{cell}\n" for day, cell in enumerate(cells, 13)))
    assert [row[heading] for row in rows] == expected


def test_more_than_a_day_in_a_format_for_times(act):
    formatted(act.folder / "a.xlsx", "Hours", [(hours / 24, "h:mm") for hours in (26, 24, 7.5)])
    assert [row["Hours"] for row in act("table.read", path="a.xlsx")] == ["26:00", "24:00", "07:30"]


@pytest.mark.parametrize("old", [None, [], [(0.25, "h:mm")]])
def test_hours_reach_a_workbook_as_durations(act, old):
    path = act.folder / "a.xlsx"
    if old is not None:
        formatted(path, "Hours", old)
    rows = [{"Staff": "Bob", "Hours": "7:30"}, {"Staff": "Cy", "Hours": "37:15"}]
    act("table.write", path="a.xlsx", mode="append", rows=rows)
    assert cells_of(path)[-2][1] in (time(7, 30), timedelta(hours=7.5))
    assert cells_of(path)[-1][1] == timedelta(hours=37.25)


def test_hours_go_into_a_register_the_way_that_it_counts_them(act):
    path = formatted(act.folder / "a.xlsx", "Hours (h.mm)", [(7.45, "0.00")])
    act("table.write", path="a.xlsx", mode="append", rows=[{"Staff": "Bob", "Hours (h.mm)": "07:30"}])
    assert cells_of(path)[-1] == ["Bob", 7.3]
    formatted(path, "Hours", [])
    act("table.write", path="a.xlsx", mode="append", rows=[{"Staff": "Cy", "Hours": each} for each in ("7:30", 8.5)])
    assert [row[1] for row in cells_of(path)[1:]] == [timedelta(hours=7.5), timedelta(hours=8.5)]


def test_a_month_under_dates_is_its_first_day(act):
    path = formatted(act.folder / "a.xlsx", "Month", [(date(2026, 3, 1), "mmm yyyy")])
    months = ["Apr 2026", "April 2026", "Apr-26", "04/2026", "2026-04"]
    act("table.write", path="a.xlsx", mode="append", rows=[{"Staff": "Bob", "Month": month} for month in months])
    assert [row[1] for row in cells_of(path)[2:]] == [datetime(2026, 4, 1)] * 5


def test_the_total_of_a_single_claim(act, read):
    claim = "Date,Description,Amount\n13/04/2026,Hotel,120.00\n,{},120.00\n"
    assert [row["Description"] for row in read(claim.format("Amount claimed"))] == ["Hotel"]
    act.answers["row “Please pay”"] = "total"
    assert [row["Description"] for row in read(claim.format("Please pay"))] == ["Hotel"]


@pytest.mark.parametrize("rows", ["No claims this month,,", ",,0.00\n,,0.00\nTotal,,0.00"])
def test_a_nil_return_has_no_rows(read, rows):
    assert read(f"Staff,Date,Amount\n{rows}\n") == []


def test_euros_do_not_become_pounds_unasked_even_after_a_pause(flows):
    formatted(flows.folder / "a.xlsx", "Amount", [(1, '"£"0.00'), (2, '"£"0.00')])
    adds = step("table.write", 'path: a.xlsx, mode: append, rows: "{= rows =}"')
    flows.write(steps(step("table.read", "path: in.csv", "destination: rows"), adds))
    for amount in ("£5.00", "€10.00"):
        (flows.folder / "in.csv").write_text(f"Staff,Amount\nBob,{amount}\n", encoding="utf-8")
        result = flows.again()
    assert "10 was read as an amount in €" in flows.resume(result).summary.question.message
    assert [row[1] for row in cells_of(flows.folder / "a.xlsx")] == ["Amount", 1, 2, 5]


@pytest.mark.parametrize(("answer", "hours"), [("swapped", [1.5, 8, 16]), ("next day", [22.5, 8, 16])])
def test_an_end_just_before_its_start_is_asked_about(act, read, answer, hours):
    act.answers["order of “End”"] = answer
    rows = read("Staff,Start,End\nAnn,19:30,18:00\nBob,22:00,6:00\nCy,17:00,9:00\n")
    assert [shift(row["Start"], row["End"]) for row in rows] == hours
