"""New rows get no formula that belongs to someone else, and go into no total of another period."""

from datetime import date

import openpyxl
import pytest

from tests.support.workbooks import cells_of, save_rows

HEADINGS = ["Month", "Rep", "Sales", "Commission"]
QUARTER = [
    ["Month", "Rep", "Sales"],
    *([date(2026, month, 1), "Ann", sales] for month, sales in [(1, 10), (2, 25), (3, 100)]),
]
APRIL = date(2026, 4, 1)


def save(act, people, factors):
    """A factor of - stands for an empty cell."""
    pairs = enumerate(zip(people.split(), factors.split(), strict=True), 2)
    rows = [[date(2026, 3, 1), rep, 100 + at, None if by == "-" else f"=C{at}*{by}"] for at, (rep, by) in pairs]
    book = openpyxl.load_workbook(path := save_rows(act.folder / "a.xlsx", [HEADINGS, *rows]))
    book.create_sheet("Rates")
    book.save(path)
    return {"path": path, "sheet": "Sheet", "calculate": False}


def new(*people, day=APRIL):
    return {"mode": "append", "rows": [{"Month": day, "Rep": rep, "Sales": 700} for rep in people]}


@pytest.mark.parametrize(
    ("people", "factors", "expected"),
    [
        ("Ann Sue Bo Tom Li", "- - - - 0.5", [None, None]),
        ("Ann Sue Bo Tom Li", "- 0.5 - 0.5 -", [None, None]),
        ("Ann Bo Li Ann Bo Li", "5% 6% 8% 5% 6% 8%", ["=C8*5%", "=C9*6%"]),
        ("Ann Bo Li Ann Bo Li", "$H$2 $H$3 $H$4 $H$2 $H$3 $H$4", ["=C8*$H$2", "=C9*$H$3"]),
        ("Ann Bo Ann Bo", "Rates!B2 Rates!B3 Rates!B2 Rates!B3", ["=C6*Rates!B2", "=C7*Rates!B3"]),
        ("Bo Bo Ann", "Rates!B2 Rates!B3 Rates!B4", ["=C5*Rates!B5", "=C6*Rates!B6"]),
        ("Li", "5%", ["=C3*5%", "=C4*5%"]),
        ("Li", "Rates!$B$2", ["=C3*Rates!$B$2", "=C4*Rates!$B$2"]),
        ("Ann Bo Ann Bo", "5% - 5% -", ["=C6*5%", None]),
        ("Ann Bo Ann Bo", "5% 5% 6% 6%", ["=C6*6%", "=C7*6%"]),
        ("Ann Bo Li Ann Bo Li", "- - - 5% 5% 5%", ["=C8*5%", "=C9*5%"]),
        ("Ann Bo Li", "5% 5% 5%+20", ["=C5*5%", "=C6*5%"]),
    ],
)
def test_new_rows_get_the_formula_that_is_meant_for_them(act, people, factors, expected):
    file = save(act, people, factors)
    act("table.write", **file, **new("Ann", "Bo"))
    assert [row[3] for row in cells_of(file["path"])[-2:]] == expected


@pytest.mark.parametrize(
    ("people", "factors", "rep", "answer", "expected"),
    [
        ("Ann Bo Li", "5% 6% 8%", "Ann", "own", "=C5*5%"),
        ("Ann Ann Li Li", "5% 5% 8% 8%", "Ann", "own", "=C6*5%"),
        ("Ann Li Ann Li", "5% 8% 5% 8%", "Tom", "last", "=C6*8%"),
        ("Ann Bo Li", "- - 0.5", "Li", "empty", None),
        ("Bo Ann Li", "Rates!B2 Rates!B3 Rates!B4", "Ann", "own", "=C5*Rates!B3"),
        ("Bo Ann Li", "Rates!B2 Rates!B3 Rates!B4", "Tom", "next", "=C5*Rates!B5"),
        ("Bo Ann Li", "Rates!B2 Rates!B3 Rates!B4", "Tom", "empty", None),
        ("Bo", "Rates!B2", "Bo", "own", "=C3*Rates!B2"),
    ],
)
def test_an_unclear_formula_is_asked_about(act, people, factors, rep, answer, expected):
    file = save(act, people, factors)
    act.answers[act.question("table.write", **file, **new(rep)).topic] = answer
    act("table.write", **file, **new(rep))
    assert cells_of(file["path"])[-1][3] == expected


def test_a_value_that_is_given_is_not_lost_to_a_formula_of_another_row(act):
    file = save(act, "Ann Bo Ann Bo", "5% - 5% -")
    rows = [{"Rep": "Ann", "Sales": 700, "Commission": 35}, {"Rep": "Bo", "Sales": 700, "Commission": 9}]
    act("table.write", **file, mode="append", rows=rows)
    assert [row[3] for row in cells_of(file["path"])[-2:]] == ["=C6*5%", 9]


def test_replacing_does_not_spread_the_formula_of_one_row(act):
    file = save(act, "Ann Bo Li", "- - 0.5")
    rows = new("Ann", "Bo", "Tom")["rows"]
    act.answers[act.question("table.write", **file, rows=rows).topic] = "replace"
    act("table.write", **file, rows=rows)
    assert [list(row[3:]) for row in cells_of(file["path"])[1:]] == [[None]] * 3


@pytest.mark.parametrize("label", ["Q1 total", "Total March 2026", "Summe Januar bis März"])
@pytest.mark.parametrize(("answer", "last"), [("keep", 4), ("add", 5)])
def test_a_total_of_a_period_is_asked_about(act, label, answer, last):
    rows = [*QUARTER, ["Total", None, "=SUM(C2:C4)"], [], [label, None, "=SUM(C2:C4)"]]
    book = openpyxl.load_workbook(path := save_rows(act.folder / "a.xlsx", rows))
    book.create_sheet("Summary").append([label, "=SUM(Sheet!C2:C4)"])
    book["Summary"].append([label, '=SUMIF(Sheet!A2:A4,"<46113",Sheet!C2:C4)'])
    book.save(path)
    file = {"path": path, "sheet": "Sheet", "calculate": False}
    assert label in act.question("table.write", **file, **new("Ann")).message
    act("table.write", **file, **new("Ann"), answers={"total of a period": answer})
    assert [cells_of(path)[at][2] for at in (5, 7)] == ["=SUM(C2:C5)", f"=SUM(C2:C{last})"]
    summary = [row[1] for row in cells_of(path, "Summary")]
    assert summary == [f"=SUM(Sheet!C2:C{last})", '=SUMIF(Sheet!A2:A5,"<46113",Sheet!C2:C5)']


@pytest.mark.parametrize(
    ("label", "day", "answers", "total"),
    [
        ("Q1 total", APRIL, {"total of a period": "keep"}, 135),
        ("Q1 total", date(2026, 3, 20), {}, 835),
        ("Total 2026", APRIL, {}, 835),
    ],
)
def test_a_typed_total_takes_in_the_rows_of_its_own_period(act, label, day, answers, total):
    path = act.folder / "a.csv"
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [*QUARTER, [label, "", 135]]))
    act("table.write", path=path, **new("Ann", day=day), answers=answers)
    assert path.read_text().splitlines()[-1] == f"{label},,{total}"
