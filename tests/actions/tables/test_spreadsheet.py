import subprocess
import sys
from datetime import date, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.workbooks import cells_of, save_rows
from tipeline.actions.spreadsheet.workbook import Workbook
from tipeline.sdk import DataError, StepError


@pytest.fixture
def sheet(act):
    path = save_rows(act.folder / "a.xlsx", [["Item", "Price"], ["Pen", 2.5], ["007", date(2026, 3, 14)]])
    return {"workbook": act("spreadsheet.open", path=path), "sheet": "Sheet"}


def test_a_sheet_is_read_in_every_shape(act, sheet):
    assert act("spreadsheet.toArray", **sheet) == [["Item", "Price"], ["Pen", 2.5], ["007", date(2026, 3, 14)]]
    assert act("spreadsheet.toJson", **sheet)[0] == {"Item": "Pen", "Price": 2.5}
    assert act("spreadsheet.readCell", **sheet, row=1, col=1) == 2.5
    assert act("spreadsheet.readCell", **sheet, row=50, col=0) is None
    assert act("spreadsheet.readCellByRef", **sheet, cellRef="$a$3") == "007"
    assert act("spreadsheet.readRange", **sheet, startCell="B1", endCell="C2") == [["Price", None], [2.5, None]]
    assert act("spreadsheet.getRowCount", **sheet) == 3
    assert act("spreadsheet.getUsedRange", **sheet) == "A1:B3"


def test_changes_stay_in_memory_until_saved(act, sheet):
    before = (act.folder / "a.xlsx").read_bytes()
    assert act("spreadsheet.appendRow", **sheet, values=["=1+1", True]) is sheet["workbook"]
    act("spreadsheet.writeRange", **sheet, startCell="D1", values=[[1], [date(2026, 1, 2)]])
    act("spreadsheet.writeCell", **sheet, row=0, col=2, value=" Note ")
    act("spreadsheet.clearCell", **sheet, row=1, col=0)
    act("spreadsheet.clearRange", **sheet, startCell="A3", endCell="XFD3")
    act("spreadsheet.setCellFormula", **sheet, cellRef="D4", formula="D1*2")
    assert act("spreadsheet.readRange", **sheet, startCell="D2", endCell="D4") == [
        [date(2026, 1, 2)],
        [None],
        ["=D1*2"],
    ]
    assert (act.folder / "a.xlsx").read_bytes() == before
    assert act("spreadsheet.save", workbook=sheet["workbook"], path="b.xlsx", calculate=False) is True
    assert cells_of(act.folder / "b.xlsx") == [
        ["Item", "Price", " Note ", 1],
        [None, 2.5, None, datetime(2026, 1, 2)],
        [None, None, None, None],
        ["=1+1", True, None, "=D1*2"],
    ]


def test_a_new_workbook_gets_and_loses_sheets(act):
    book = act("spreadsheet.create", path="new/a.xlsx")
    assert (
        act("spreadsheet.getSpreadsheetInfo", path="new/a.xlsx")["size"] == (act.folder / "new/a.xlsx").stat().st_size
    )
    assert act("spreadsheet.getUsedRange", workbook=book, sheet="Sheet1") is None
    assert act("spreadsheet.toJson", workbook=book, sheet="Sheet1") == []
    act("spreadsheet.addSheet", workbook=book, name="R&D")
    act("spreadsheet.appendRow", workbook=book, sheet="R&D", values=["x"])
    act("spreadsheet.deleteSheet", workbook=book, name="Sheet1")
    act("spreadsheet.addSheet", workbook=book, name="Later")
    act("spreadsheet.renameSheet", workbook=book, name="Later", newName="LATER")
    assert act("spreadsheet.getSheetNames", workbook=book) == ["R&D", "LATER"]
    with pytest.raises(DataError, match="already is a sheet"):
        act("spreadsheet.addSheet", workbook=book, name="r&d")
    act("spreadsheet.save", workbook=book, path="new/a.xlsx")
    assert cells_of(act.folder / "new/a.xlsx", "R&D") == [["x"]]
    with pytest.raises(StepError, match="is a folder"):
        act("spreadsheet.delete", path="new")
    assert act("spreadsheet.delete", path="new/a.xlsx") is True
    assert not (act.folder / "new/a.xlsx").exists()


def test_a_csv_file_opens_as_a_workbook(act):
    (act.folder / "a.csv").write_text("Id;Sum\n007;1,5\n")
    book = act("spreadsheet.open", path="a.csv")
    assert act("spreadsheet.toArray", workbook=book, sheet="Sheet1") == [["Id", "Sum"], ["007", 1.5]]
    with pytest.raises(DataError, match=r"cannot be saved as a\.csv"):
        act("spreadsheet.save", workbook=book, path="a.csv")


@pytest.mark.parametrize(("row", "col", "address"), [(0, 0, "A1"), (6, 26, "AA7"), (1_048_575, 16_383, "XFD1048576")])
def test_addresses_count_from_zero(act, row, col, address):
    assert act("spreadsheet.getCellAddress", row=row, col=col) == address


@pytest.mark.parametrize("reference", ["A0", "7", "B", "XFE1", "A1:B2", ""])
def test_what_is_no_cell_is_refused(act, sheet, reference):
    with pytest.raises(DataError, match="not a cell"):
        act("spreadsheet.readCellByRef", **sheet, cellRef=reference)


VALUES = st.none() | st.booleans() | st.integers(-99, 99) | st.sampled_from(["x", "=A1", 0.1, date(2026, 3, 14)])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), VALUES), max_size=12))
def test_the_same_changes_to_a_recorded_workbook_give_the_same_state_and_cells(act, sheet, changes):
    opened = sheet["workbook"].state()
    first, resumed = Workbook.from_state(opened), Workbook.from_state(opened)
    for row, col, value in changes:
        for book in (first, resumed):
            act("spreadsheet.writeCell", workbook=book, sheet="Sheet", row=row, col=col, value=value)
        act("spreadsheet.toArray", workbook=first, sheet="Sheet")
    assert first.state() == resumed.state()
    for book in (first, Workbook.from_state(first.state())):
        for (row, col), value in {(row, col): value for row, col, value in changes}.items():
            assert act("spreadsheet.readCell", workbook=book, sheet="Sheet", row=row, col=col) == value


def test_listing_the_groups_imports_no_heavy_library():
    code = (
        "import sys; from tipeline.actions import BuiltIn\n"
        "[a.parameters for group in ('table', 'spreadsheet', 'file') for a in BuiltIn().actions(group).values()]\n"
        "heavy = {'lxml', 'python_calamine', 'xlsxwriter', 'babel', 'sqlite3', 'chardetng_py'}\n"
        "print(sorted(heavy & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
