from datetime import date, datetime

import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.support.workbooks import as_excel_saves, cells_of, parts_of, rewrite_part, save_rows
from tipeline.sdk import DataError, StepError
from tipeline.tables.xlsx import formulas


@pytest.fixture
def invoice(act):
    with as_excel_saves(act.folder / "invoice.xlsx") as book:
        lines, summary = book.add_worksheet("Lines"), book.add_worksheet("Sum")
        lines.write_row("A1", ["Item", "Price", "Twice", "Status"])
        for row, (item, price) in enumerate([("Pen", 2), ("Cup", 3)], 2):
            lines.write_row(f"A{row}", [item, price])
            lines.write_formula(f"C{row}", f"=B{row}*2", None, price * 2)
        summary.write_formula("A1", "=SUM(Lines!C:C)", None, 10)
    return act.folder / "invoice.xlsx"


@pytest.mark.usefixtures("no_libreoffice")
def test_a_formula_keeps_its_value_while_its_inputs_are_unchanged(act, invoice):
    act("table.update", path=invoice, key={"Item": "Pen"}, values={"Status": "Sent"})
    assert act("table.read", path=invoice, sheet="Lines")[0] == {
        "Item": "Pen",
        "Price": 2,
        "Twice": 4,
        "Status": "Sent",
    }
    assert cells_of(invoice, "Sum", values=True) == [[10]]
    assert act.warnings == []


@pytest.mark.usefixtures("no_libreoffice")
def test_a_formula_that_cannot_be_calculated_is_reported_and_never_stale(act, invoice):
    act("table.update", path=invoice, key={"Item": "Pen"}, values={"Price": 5})
    assert "Lines!C2 and Sum!A1 have no value" in act.warnings[0]
    assert [row[2] for row in cells_of(invoice, values=True)] == ["Twice", None, 6]
    with pytest.raises(StepError, match="not calculated, in C2"):
        act("table.read", path=invoice)
    book = act("spreadsheet.open", path=invoice)
    assert act("spreadsheet.readCellByRef", workbook=book, sheet="Lines", cellRef="C3") == 6
    with pytest.raises(StepError, match="not calculated, in A1"):
        act("spreadsheet.readCellByRef", workbook=book, sheet="Sum", cellRef="A1")


@pytest.mark.usefixtures("no_libreoffice")
def test_the_zero_that_another_program_stored_is_not_believed(act):
    with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
        book.add_worksheet().write_column("A1", ["Sum", "=1+1"])
    with pytest.raises(StepError, match="not calculated, in A2"):
        act("table.read", path="a.xlsx")


@pytest.mark.usefixtures("libreoffice")
def test_formulas_without_a_value_are_calculated(act):
    rows = [["Day", "Next", "Text", "Blank", "Test"], [date(2026, 3, 14), "=A2+1", '="a"&"<"', '=""', "=1<2"]]
    path = save_rows(act.folder / "a.xlsx", rows, CALENDAR_MAC_1904)
    assert act("table.read", path=path, types={"Next": "date"}) == [
        {"Day": date(2026, 3, 14), "Next": date(2026, 3, 15), "Text": "a<", "Blank": None, "Test": True}
    ]


@pytest.mark.usefixtures("libreoffice")
def test_an_appended_row_gets_the_formulas_above_it_and_totals_follow(act, invoice):
    before = parts_of(invoice)
    act("table.write", path=invoice, rows=[{"Item": "Ink", "Price": 10}], mode="append")
    assert cells_of(invoice)[-1] == ["Ink", 10, "=B4*2", None]
    assert cells_of(invoice, "Sum", values=True) == [[30]]
    assert parts_of(invoice)["xl/styles.xml"] == before["xl/styles.xml"]
    assert act.warnings == []


@pytest.mark.usefixtures("libreoffice")
def test_an_open_workbook_calculates_after_a_change_and_distrusts_unknown_functions(act, invoice):
    book = act("spreadsheet.open", path=invoice)
    lines = {"workbook": book, "sheet": "Lines"}
    act("spreadsheet.writeCell", **lines, row=1, col=1, value=5)
    act("spreadsheet.setCellFormula", **lines, cellRef="E1", formula='textjoin("-",TRUE,a2:a3)')
    act("spreadsheet.setCellFormula", **lines, cellRef="F1", formula="=IFERROR(_xll.ADDIN(B2),0)")
    act("spreadsheet.setCellFormula", **lines, cellRef="G1", formula="=F1+1")
    state = book.state()
    assert act("spreadsheet.readCellByRef", workbook=book, sheet="Sum", cellRef="A1") == 16
    assert act("spreadsheet.readCellByRef", **lines, cellRef="E1") == "Pen-Cup"
    with pytest.raises(StepError, match="not calculated, in G1"):
        act("spreadsheet.readCellByRef", **lines, cellRef="G1")
    assert book.state() == state


@pytest.fixture
def saved_long_ago(act):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["Today", "Year"])
        sheet.write_formula("A2", "=TODAY()", None, 36526)
        sheet.write_formula("B2", "=YEAR(A2)", None, 2000)
    return act.folder / "a.xlsx"


@pytest.mark.usefixtures("libreoffice")
def test_today_is_not_the_day_on_which_the_file_was_saved(act, saved_long_ago):
    assert act("table.read", path=saved_long_ago)[0]["Year"] == datetime.now().year


@pytest.mark.usefixtures("no_libreoffice")
def test_today_is_renewed_without_libreoffice_or_the_step_fails(act, saved_long_ago):
    assert act("table.read", path=saved_long_ago)[0]["Year"] == datetime.now().year
    rewrite_part(saved_long_ago, "xl/worksheets/sheet1.xml", b"YEAR(A2)", b"IFERROR(_xll.ADDIN(A2),0)")
    with pytest.raises(StepError, match="not calculated, in B2"):
        act("table.read", path=saved_long_ago)
    assert act.warnings == []


def test_a_cell_with_an_error_is_not_read_as_a_value(act):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        book.add_worksheet("S").write_formula("A1", "=1/0", None, "#DIV/0!")
    with pytest.raises(DataError, match="A1 on the sheet “S” has the error #DIV/0!"):
        act("spreadsheet.readCellByRef", workbook=act("spreadsheet.open", path="a.xlsx"), sheet="S", cellRef="A1")


@pytest.mark.parametrize(
    ("formula", "is_reached"),
    [
        ("'My data'!B2", True),
        ("SUM('My data'!$A$1:C9)", True),
        ("SUM('My data'!2:2)", True),
        ("Prices", True),
        ("SUM(Stock[Price])", True),
        ("SUM(Stock[[Item]:[Price]])", True),
        ("SUM(Stock)", True),
        ("A9+1", True),
        ('INDIRECT("x")', True),
        ("SUM('My data:Other'!B2)", True),
        ("SUM('My data'!A1:INDEX('My data'!C1:C9,3))", True),
        ("SUMIF('My data'!A1:A9,1,'My data'!B1)", True),
        ("B2", False),
        ("'[1]My data'!B2", False),
        ("'My data'!B3+LOG10(1E+3)", False),
        ("COUNTA(Stock[Item],Items)", False),
        ("IF(TRUE,\"'My data'!B2\",#N/A)", False),
    ],
)
def test_a_change_reaches_exactly_the_formulas_that_may_use_the_cell(act, formula, is_reached):
    with as_excel_saves(act.folder / "a.xlsx") as made:
        data, other = made.add_worksheet("My data"), made.add_worksheet("Other")
        data.add_table("A1:B3", {"name": "Stock", "columns": [{"header": "Item"}, {"header": "Price"}]})
        made.define_name("Prices", "='My data'!$B$2:$B$3")
        made.define_name("Items", "='My data'!$A$2:$A$3")
        other.write_formula("A1", formula, None, 99)
        other.write_formula("A9", "'My data'!B2", None, 99)
    book = act("spreadsheet.open", path="a.xlsx")
    act("spreadsheet.writeCell", workbook=book, sheet="My data", row=1, col=1, value=5)
    act("spreadsheet.save", workbook=book, path="a.xlsx", calculate=False)
    assert cells_of(act.folder / "a.xlsx", "Other", values=True)[0] == [None if is_reached else 99]


def test_overwriting_the_first_cell_of_a_shared_formula_keeps_the_others(act, invoice):
    part = "xl/worksheets/sheet1.xml"
    rewrite_part(invoice, part, b"<f>B2*2</f>", b'<f t="shared" ref="C2:C3" si="0">B2*2</f>')
    rewrite_part(invoice, part, b"<f>B3*2</f>", b'<f t="shared" si="0"/>')
    act.answers["formulas"] = "replace"
    act("table.update", path=invoice, key={"Item": "Pen"}, values={"Twice": 0}, calculate=False)
    assert [row[2] for row in cells_of(invoice)] == ["Twice", 0, "=B3*2"]


def test_a_copied_formula_moves_only_its_relative_references():
    formula = "A1+$B2+C$3+SUM(Z:Z,4:5,'Q1 A1'!A1:B2)+LOG10(T[A1])&\"A1\""
    assert formulas.shifted(formula, 2, 1) == "B3+$B4+D$3+SUM(AA:AA,6:7,'Q1 A1'!B3:C4)+LOG10(T[A1])&\"A1\""


@pytest.mark.usefixtures("libreoffice")
@pytest.mark.parametrize("unknown", [False, True])
def test_the_total_row_of_an_excel_table_is_calculated(act, unknown):
    columns = [
        {"header": "Item", "total_string": "Total"},
        {"header": "Qty", "total_function": "NOSUCH(1)" if unknown else "sum"},
        {"header": "Twice", "formula": "=[@Qty]*2", "total_function": "sum"},
    ]
    with as_excel_saves(path := act.folder / "a.xlsx") as book:
        table = {"data": [["a", 1], ["b", 2]], "total_row": True, "columns": columns}
        book.add_worksheet().add_table("A1:C4", table)
    rewrite_part(path, "xl/workbook.xml", b"<calcPr ", b'<calcPr fullCalcOnLoad="1" ')
    act("table.write", path=path, mode="append", rows=[{"Item": "c", "Qty": 4}])
    assert cells_of(path, values=True)[3:] == [["c", 4, 8], ["Total", None if unknown else 7, 14]]
    if unknown:
        with pytest.raises(StepError, match=r"in B5\.") as failure:
            act("table.read", path=path)
        assert "install" not in failure.value.fix
