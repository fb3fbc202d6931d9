"""Timesheets and claims as staff hand them in."""

from datetime import date, time
from itertools import product

import pytest

from tests.support.workbooks import save_rows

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


def test_a_line_of_names_and_values_is_no_part_of_the_headings(act):
    days = [[date(2026, 4, day), time(9), time(17), 8] for day in (13, 14)]
    save_rows(
        act.folder / "a.xlsx", [["Name", "Ann Bell", "Staff No", "E101"], ["Date", "Start", "End", "Hours"], *days]
    )
    assert act("table.read", path="a.xlsx") == [
        {"Date": date(2026, 4, day), "Start": "09:00", "End": "17:00", "Hours": 8} for day in (13, 14)
    ]
