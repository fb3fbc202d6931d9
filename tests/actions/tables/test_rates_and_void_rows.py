"""Rates, short dates and rows that are struck out or calculated are read as a person sees them."""

import subprocess
from datetime import date

import openpyxl
import pytest
from openpyxl.styles import Font

from tests.support.programs import need_program
from tests.support.workbooks import cells_of, save_rows

YEAR = date.today().year
RATES = [["Category", "Rate"], ["Hardware", 0.02], ["Software", 0.05]]


def save(act, rows, kind="xlsx", **styles):
    """A style is given as B2="0%" or B2=Font()."""
    book = openpyxl.load_workbook(path := save_rows(act.folder / "a.xlsx", rows))
    for cell, style in styles.items():
        setattr(book.active[cell], "number_format" if isinstance(style, str) else "font", style)
    book.save(path)
    if kind != "xlsx":
        need_program("soffice")
        profile = f"-env:UserInstallation={(act.scratch / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", act.folder, path]
        subprocess.run(command, check=True, capture_output=True)
    return path.with_suffix(f".{kind}")


def last_column(rows):
    return [list(row.values())[-1] for row in rows]


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_percent_signs_and_struck_rows_in_a_workbook(act, kind):
    rows = [["Category", "Rate"], ["a", 2.5], ["b", 8], ["c", 0.5], ["d", 3], ["e", 0.04]]
    path = save(act, rows, kind, B2='0.0"%"', B3=r"0\%", B4="0%", B6="0%", A6=Font(strike=True), A2=Font(strike=False))
    assert "on row 6" in act.question("table.read", path=path).message
    act.answers["struck out"] = "leave"
    assert "3 under “Rate” on row 5" in act.question("table.read", path=path).message
    act.answers["percent in “Rate”"] = "percent"
    assert last_column(act("table.read", path=path)) == [0.025, 0.08, 0.5, 0.03]
    assert last_column(act("table.read", path=path, answers={"struck out": "read"}))[-1] == 0.04


def test_a_rate_is_stored_as_its_format_needs_it(act):
    path = save(act, [["Rep", "Rate"], ["a", 5], ["b", 8]], B2='0.0"%"', B3='0.0"%"')
    act("table.write", path=path, mode="append", rows=[{"Rep": "c", "Rate": "7%"}, {"Rep": "d", "Rate": 0.025}])
    assert "6 is to go" in act.question("table.write", path=path, mode="append", rows=[{"Rate": 6}]).message
    act("table.write", path=path, rows=act("table.read", path=path))
    assert [row[1] for row in cells_of(path)] == ["Rate", 5, 8, 7, 2.5]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [("2.5% 8 5%", [0.025, 0.08, 0.05]), ("2.5 8 5%", [0.025, 0.08, 0.05]), ("2% 0.5 5%", [0.02, 0.005, 0.05])],
)
def test_a_forgotten_percent_sign_is_asked_about(act, read, cells, expected):
    text = "Category,Rate\n" + "".join(f"{name},{cell}\n" for name, cell in zip("abc", cells.split(), strict=True))
    assert last_column(read(text, answers={"percent in Rate": "percent"})) == expected
    assert "has no % sign" in act.question("table.read", path="table.csv").message


def test_what_is_clear_among_percentages_is_not_asked_about(read):
    assert last_column(read("Category,Rate\na,5%\nb,0\nc,0.08\nd,10%\n")) == [0.05, 0, 0.08, 0.1]
    assert last_column(read("Setting,Value\nTax,19%\nDays,30\n")) == [0.19, 30]


@pytest.mark.parametrize("gap", "-/.")
@pytest.mark.parametrize("days", [[(3, 30), (4, 1), (4, 26)], [(4, 5)], [(4, 25), (4, 26)]])
def test_dates_that_may_start_with_the_year_are_asked_about(act, read, gap, days):
    expected = [date(YEAR, *day) for day in days]
    text = "Order,Date\n" + "".join(f"S{day.day},{day:%y{gap}%m{gap}%d}\n" for day in expected)
    assert last_column(read(text, answers={"date order": "year-first"})) == expected
    assert "year-first" in [choice.key for choice in act.question("table.read", path="table.csv").choices]
    act("table.write", path="table.csv", mode="append", rows=[{"Order": "S9", "Date": date(YEAR, 5, 2)}])
    act.answers["date order"] = "year-first"
    assert last_column(act("table.read", path="table.csv")) == [*expected, date(YEAR, 5, 2)]


@pytest.mark.parametrize("days", [[(3, 14), (4, 26)], [(3, 26)], [(1, 25), (2, 25), (3, 25)]])
def test_short_dates_of_this_year_are_not_asked_about(read, days):
    expected = [date(YEAR, *day) for day in days]
    assert last_column(read("Order,Date\n" + "".join(f"S1,{day:%d/%m/%y}\n" for day in expected))) == expected


@pytest.mark.usefixtures("libreoffice")
@pytest.mark.parametrize("rest", [[["Bundle", "=B2+B3"]], [["Bundle", "=SUM(B2:B3)"], ["Care", 0.1]]])
def test_a_row_that_only_a_formula_makes_a_total_is_asked_about(act, rest):
    path = save(act, RATES + rest)
    act.answers[act.question("table.read", path=path).topic] = "data"
    assert act("table.read", path=path)[2] == {"Category": "Bundle", "Rate": 0.07}
    act("table.write", path=path, mode="append", rows=[{"Category": "Parts", "Rate": 0.2}], calculate=False)
    assert [list(row) for row in cells_of(path)] == [*RATES, *rest, ["Parts", 0.2]]


@pytest.mark.usefixtures("libreoffice")
@pytest.mark.parametrize("total", [["Total", "=B2+B3"], ["Kaikki", "=SUM(B2:B3)"]])
def test_a_clear_total_is_not_asked_about(act, total):
    assert last_column(act("table.read", path=save(act, [*RATES, total]))) == [0.02, 0.05]


def test_a_name_with_total_beside_a_shorter_list_is_data(read):
    text = "Category,Rate,Old,Was\nHardware,0.025,Hardware,0.01\nSoftware,0.08,Software,0.02\nServices,0.05,,\n"
    assert [row["Rate"] for row in read(text + "Total Care,0.1,,\n")] == [0.025, 0.08, 0.05, 0.1]
