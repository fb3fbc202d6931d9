"""What a write asks before it would lose something, and what it gets right without asking."""

import openpyxl
import pytest

from tests.support.workbooks import as_excel_saves, cells_of, save_rows
from tipeline.sdk import DataError


def workbook(act, **sheets):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return act.folder / "a.xlsx"


BUDGET = [["Item", "Cost"], ["Rent", 900]]


@pytest.mark.parametrize(
    ("sheets", "row"),
    [
        ({"Budget": BUDGET}, {"Name": "x"}),
        ({"Budget": BUDGET, "Export": []}, {"Name": "x"}),
        ({"Budget": BUDGET, "Actual": BUDGET}, {"Item": "x", "Cost": 1}),
    ],
)
def test_a_sheet_that_the_step_does_not_name_is_not_wiped(act, sheets, row):
    path = workbook(act, **sheets)
    question = act.question("table.write", path=path, rows=[row])
    assert "“Budget”" in question.message
    assert [choice.params["sheet"] for choice in question.choices] == [*sheets, "Sheet1"]
    act.answers["sheet"] = "new"
    act("table.write", path=path, rows=[row])
    assert (cells_of(path), cells_of(path, "Sheet1")) == (BUDGET, [list(row), list(row.values())])


def test_a_nightly_report_is_written_again_whatever_its_rows(act):
    totalled = [{"a": "x", "n": 1}, {"a": "y", "n": 2}, {"a": "Total", "n": 3}]
    for rows in (totalled, totalled, [{"b": 1}], [], [{"c": 2}], totalled):
        act("table.write", path="report.xlsx", rows=rows)
        act("table.write", path="report.xlsx", rows=[{"a": 1}], sheet="Other")
    assert cells_of(act.folder / "report.xlsx") == [["a", "n"], ["x", 1], ["y", 2], ["Total", 3]]
    assert act.warnings == []


@pytest.mark.parametrize("saved_by_hand", [False, True])
def test_the_total_of_a_nightly_report_stays_only_if_a_person_has_saved_it(act, saved_by_hand):
    path, rows = act.folder / "a.xlsx", [{"Item": "a", "Cost": 1}, {"Item": "b", "Cost": 2}]
    act("table.write", path=path, rows=rows)
    book = act("spreadsheet.open", path=path)
    act("spreadsheet.setCellFormula", workbook=book, sheet="Sheet1", cellRef="B4", formula="=SUM(B2:B3)")
    act("spreadsheet.save", workbook=book, path=path, calculate=False)
    if saved_by_hand:
        openpyxl.load_workbook(path).save(path)
    else:
        assert act.question("table.write", path=path, sheet="Sheet1", rows=rows, calculate=False).topic == "old total"
    act("table.write", path=path, rows=rows * 2, calculate=False)
    assert cells_of(path)[5:] == [[None, "=SUM(B2:B5)"]] * saved_by_hand


def test_the_columns_show_which_sheet_is_meant_and_keep_their_order(act):
    path = workbook(act, Budget=BUDGET, Notes=[["Text"]])
    act("table.write", path=path, rows=[{"Cost": 5, "Item": "Food"}])
    assert cells_of(path) == [["Item", "Cost"], ["Food", 5]]


@pytest.mark.parametrize("total", [30, "=SUM(B2:B3)"])
def test_rows_that_bring_their_own_total_do_not_get_two(act, total):
    path = workbook(act, S=[["Item", "Cost"], ["a", 10], ["b", 20], ["Total", total]])
    rows = [{"Item": item, "Cost": cost} for item, cost in [("x", 1), ("y", 2), ("Total", 3)]]
    act("table.write", path=path, rows=rows, calculate=False)
    assert cells_of(path)[1:] == [["x", 1], ["y", 2], ["Total", 3 if total == 30 else total]]


@pytest.mark.parametrize(("answer", "cell"), [("keep", "=B2*2"), ("replace", 5)])
@pytest.mark.parametrize(
    ("action", "params"),
    [
        ("table.update", {"key": {"Id": "a"}, "values": {"Sum": 5}}),
        ("table.write", {"rows": [{"Id": "a", "N": 1, "Sum": 5}]}),
    ],
)
def test_a_value_does_not_replace_a_formula_unasked(act, action, params, answer, cell):
    path = save_rows(act.folder / "a.xlsx", [["Id", "N", "Sum"], ["a", 1, "=B2*2"]])
    question = act.question(action, path=path, calculate=False, **params)
    assert "in C2" in question.message
    (choice,) = (choice for choice in question.choices if choice.key == answer)
    act(action, path=path, calculate=False, **params, **choice.params)
    assert cells_of(path)[1] == ["a", 1, cell]


def test_one_rows_own_formula_is_not_passed_on_to_another_row(act):
    rows = [[name, 1, f"=B{at}*2" + "*0.9" * (name == "b")] for at, name in enumerate("abcd", 2)]
    path = save_rows(act.folder / "a.xlsx", [["Id", "N", "Sum"], *rows])
    params = {"path": path, "rows": [{"Id": name, "N": 2} for name in "xy"], "calculate": False}
    assert "in C3" in act.question("table.write", **params).message
    act("table.write", **params, answers={"single formulas": "replace"})
    assert [row[2] for row in cells_of(path)] == ["Sum", "=B2*2", "=B3*2"]


def test_rows_with_other_columns_do_not_wipe_a_named_sheets_formulas_unasked(act):
    path = workbook(act, Budget=[*BUDGET, ["Total", "=SUM(B2:B2)"]])
    assert "formulas in B3" in act.question("table.write", path=path, sheet="Budget", rows=[{"Name": "x"}]).message


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize("slip", ["Amout", "Amonut", "Amounts", "Amount (EUR)"])
def test_a_column_that_resembles_one_of_the_file_asks(act, name, slip):
    act("table.write", path=name, rows=[{"Id": 1, "Amount": 10}])
    params = {"path": name, "mode": "append", "rows": [{"Id": 2, slip: 5}]}
    same, new = act.question("table.write", **params).choices
    act("table.write", **params, **same.params)
    act("table.write", **params, **new.params)
    assert [list(row.values()) for row in act("table.read", path=name)] == [[1, 10, None], [2, 5, None], [2, None, 5]]


def test_another_year_is_no_slip_but_rows_without_any_known_column_ask(act):
    act("table.write", path="a.csv", rows=[{"Id": 1, "Sales 2025": 10}])
    act("table.update", path="a.csv", key={"Id": 1}, values={"Sales 2026": 5})
    assert (act.folder / "a.csv").read_text() == "Id,Sales 2025,Sales 2026\n1,10,5\n"
    assert "none of the columns" in act.question("table.write", path="a.csv", mode="append", rows=[{"Who": 1}]).message


@pytest.mark.parametrize(
    ("old", "amount", "new"),
    [
        ("a,1\nb,2\n|Total,3\n", 100, "Total,103\n"),
        ("a,0.1\nb,0.1\n|Total,0.2", 0.1, "Total,0.3"),
        ('a,$900.00\nb,$200.00\n|Total,"$1,100.00"\n', 0.5, 'Total,"$1,100.50"\n'),
        ("a,1\nb,2\n|Total,3\n", -5, "Total,-2\n"),
        ("a,10\nb,20\nc,60\n|Total,90\nAverage,30\nCount,3\n", 10, "Total,100\nAverage,25\nCount,4\n"),
        ("Opening balance,500\na,10\nb,20\n|Closing balance,530\n", 5, "Closing balance,535\n"),
    ],
)
def test_the_total_line_of_a_csv_file_follows(act, old, amount, new):
    act.answers |= {"row “Average”": "total", "row “Count”": "total"}
    data, totals = f"Item,Amount\n{old}".split("|")
    (act.folder / "a.csv").write_bytes((data + totals).encode())
    act("table.write", path="a.csv", mode="append", rows=[{"Item": "x", "Amount": amount}])
    assert (act.folder / "a.csv").read_text() == f"{data}x,{'$0.50' if '$' in old else amount}\n{new}"


def test_an_update_changes_the_typed_totals_that_take_in_its_row(act):
    text = "Item,Amount\na,10\nb,20\nSubtotal,30\nc,41\nd,52\nSubtotal,93\nTotal,123\n"
    (act.folder / "a.csv").write_text(text)
    act("table.update", path="a.csv", key={"Item": "a"}, values={"Amount": 15})
    assert (act.folder / "a.csv").read_text() == text.replace("10", "15").replace("30", "35").replace("123", "128")


def test_a_figure_under_the_rows_that_nothing_explains_asks(act):
    (act.folder / "a.csv").write_text("Item,Qty,Price\na,10,7\nb,20,9\nc,45,2\nTotal,75,4.53\n")
    question = act.question("table.write", path="a.csv", mode="append", rows=[{"Item": "x", "Qty": 1, "Price": 1}])
    assert "4.53 under “Price” on line 5" in question.message


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_objects_in_rows_become_columns(act, name):
    compared = act("table.compare", left=[{"Ref": "A", "N": 1}], right=[{"Ref": "A", "N": 2}], keys="Ref")
    act("table.write", path=name, rows=compared["different"], columns=["left", "right.N", "differences"])
    (row,) = act("table.read", path=name)
    assert list(row)[:4] == ["left.Ref", "left.N", "right.N", "differences.1.column"]
    assert list(row.values()) == ["A", 1, 2, "N", 1, 2]
    act("table.write", path=name, rows=[{"who": None, "tags": ["x", "y"]}, {"who": {"name": "Ann"}, "tags": []}])
    assert act("table.read", path=name) == [{"who.name": None, "tags": "x, y"}, {"who.name": "Ann", "tags": None}]


@pytest.mark.parametrize(
    ("row", "fault"), [({"grid": [[1], [2]]}, "a table of its own under “grid”"), ({"a.b": 1, "a": {"b": 2}}, "“a.b”")]
)
def test_what_cannot_be_made_columns_fails_by_name(act, row, fault):
    with pytest.raises(DataError, match=f"Row 1 .*{fault}"):
        act("table.write", path="a.csv", rows=[row])
