import io
from datetime import date, datetime

import msoffcrypto
import openpyxl
import pytest
from PIL import Image

from tests.support.workbooks import as_excel_saves, cells_of, parts_of, rewrite_part, save_rows
from tipeline.sdk import DataError

pytestmark = pytest.mark.filterwarnings("ignore:Sparkline Group extension")  # openpyxl, which checks the results.

NEW = [{"Item": "Ink", "Price": 4}, {"Item": "Pad", "Price": 6}, {"Item": "Box", "Price": 8}]


@pytest.fixture
def report(act):
    """A sheet of data, and one with everything that other libraries lose."""
    picture = io.BytesIO()
    Image.new("RGB", (4, 4), "red").save(picture, "png")
    with as_excel_saves(act.folder / "report.xlsm") as book:
        data, front = book.add_worksheet("Data"), book.add_worksheet("Front")
        data.write_row("A1", ["Item", "Price"])
        data.write("A2", "Pen")
        data.write("B2", 2, book.add_format({"num_format": "0.00 €", "bg_color": "yellow"}))
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Data!$B$2:$B$9"})
        front.insert_chart("C3", chart)
        front.insert_image("A9", "logo.png", {"image_data": picture})
        front.insert_textbox("A20", "Draft")
        front.add_sparkline("A1", {"range": "Data!B2:B9"})
        front.write_comment("A2", "Check")
        front.write_url("A3", "internal:Data!A1")
        front.data_validation("A4", {"validate": "list", "source": "=Data!$A$2:$A$9"})
        book.define_name("Prices", "=Data!$B$2:$B$9")
        book.add_vba_project(io.BytesIO(b"macros"), is_stream=True)
    return act.folder / "report.xlsm"


@pytest.fixture
def with_excel_table(act):
    def make(**options):
        with as_excel_saves(act.folder / "a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write("B1", "Stock")
            columns = [{"header": "Item"}, {"header": "Price"}, {"header": "Twice", "formula": "=[@Price]*2"}]
            area = "B3:D5" if options else "B3:D4"
            sheet.add_table(area, {"data": [["Pen", 2]], "columns": columns, "name": "Stock", **options})
        return act.folder / "a.xlsx"

    return make


@pytest.mark.parametrize(
    ("action", "params"),
    [
        ("table.write", {"rows": NEW}),
        ("table.write", {"rows": NEW, "mode": "append"}),
        ("table.update", {"key": {"Item": "Pen"}, "values": {"Price": 8}}),
    ],
)
def test_changing_one_sheet_keeps_every_other_part_byte_for_byte(act, report, action, params):
    before = parts_of(report)
    act(action, path=report, sheet="Data", **params)
    after = parts_of(report)
    assert after.keys() == before.keys()
    changed = {name for name in before if after[name] != before[name]}
    assert changed <= {"xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/styles.xml"}
    last = list(openpyxl.load_workbook(report)["Data"].iter_rows())[-1][1]
    assert (last.value, last.number_format, last.fill.fgColor.rgb) == (8, "0.00 €", "FFFFFF00")
    assert act.warnings == []


def test_writing_again_and_again_does_not_grow_the_file(act, report):
    act.answers["other columns"] = "empty"

    def write():
        act("table.write", path=report, sheet="Data", rows=[{"Item": "Pen", "Day": date(2026, 3, 14)}])
        return report.read_bytes()

    assert write() == write()


def test_another_column_does_not_inherit_the_format_of_the_old_one(act):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet("Data")
        sheet.write_row("A1", ["Item", "Share"])
        sheet.write_row("A2", ["Pen", 0.5], book.add_format({"num_format": "0%"}))
    act("table.write", path="a.xlsx", sheet="Data", rows=[{"Item": "Ink", "Count": 4}])
    cell = openpyxl.load_workbook(act.folder / "a.xlsx")["Data"]["B2"]
    assert (cell.value, cell.number_format) == (4, "General")


def test_new_rows_do_not_get_the_links_merges_and_hiding_of_the_old_ones(act):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:B1", "Title")
        sheet.write_url("A2", "mailto:ann@example.com")
        sheet.set_row(2, options={"hidden": True})
    act.answers |= {"sheet": "1", "whole sheet": "replace"}
    act("table.write", path="a.xlsx", rows=NEW)
    sheet = openpyxl.load_workbook(act.folder / "a.xlsx").active
    assert (sheet["B1"].value, sheet["A2"].hyperlink, sheet.row_dimensions[3].hidden) == ("Price", None, False)


def test_renaming_a_sheet_takes_its_references_along(act, report):
    book = act("spreadsheet.open", path=report)
    act("spreadsheet.setCellFormula", workbook=book, sheet="Front", cellRef="B1", formula='=data!A2&"Data!A2"')
    act("spreadsheet.renameSheet", workbook=book, name="Data", newName="Ann's list")
    act("spreadsheet.save", workbook=book, path=report, calculate=False)
    everything = b"".join(parts_of(report).values()).decode(errors="replace")
    assert everything.count("'Ann''s list'!") == 6
    assert everything.count("Data!A2") == 1
    assert act("spreadsheet.readCellByRef", workbook=book, sheet="Ann's list", cellRef="A2") == "Pen"


def test_a_sheet_is_deleted_with_what_is_on_it_unless_something_uses_it(act, report):
    book = act("spreadsheet.open", path=report)
    with pytest.raises(DataError, match="in Front!A"):
        act("spreadsheet.deleteSheet", workbook=book, name="Data")
    act("spreadsheet.deleteSheet", workbook=book, name="Front")
    with pytest.raises(DataError, match="only visible sheet"):
        act("spreadsheet.deleteSheet", workbook=book, name="Data")
    act("spreadsheet.save", workbook=book, path=report)
    assert openpyxl.load_workbook(report).sheetnames == ["Data"]
    assert not [name for name in parts_of(report) if "chart" in name or "media" in name or "sheet2" in name]
    assert b"chart" not in parts_of(report)["[Content_Types].xml"]


def test_macros_are_not_lost_to_an_xlsx_name(act, report):
    with pytest.raises(DataError, match="has macros"):
        act("spreadsheet.save", workbook=act("spreadsheet.open", path=report), path="plain.xlsx")


@pytest.mark.parametrize(("mode", "area"), [("replace", "B3:D6"), ("append", "B3:D7")])
def test_an_excel_table_grows_with_its_rows_and_fills_its_formulas(act, with_excel_table, mode, area):
    path = with_excel_table()
    act("table.write", path=path, rows=NEW, mode=mode, calculate=False)
    table = openpyxl.load_workbook(path).active.tables["Stock"]
    assert (table.ref, table.autoFilter.ref) == (area, area)
    assert cells_of(path)[0][1] == "Stock"
    assert cells_of(path)[-1][1:] == ["Box", 8, "=[[#This Row],Price]*2"]


def test_rows_with_other_columns_than_an_excel_table_are_refused(act, with_excel_table):
    path = with_excel_table()
    before = path.read_bytes()
    with pytest.raises(DataError, match="the Excel table “Stock”"):
        act("table.write", path=path, sheet="Sheet1", rows=[{"Other": 1}])
    assert path.read_bytes() == before


def test_an_excel_table_takes_in_a_new_column(act, with_excel_table):
    path = with_excel_table(total_row=True)
    act("table.update", path=path, key={"Item": "Pen"}, values={"Status": "Sent"}, calculate=False)
    table = openpyxl.load_workbook(path).active.tables["Stock"]
    assert (table.ref, table.column_names[-1], cells_of(path)[3][-1]) == ("B3:E5", "Status", "Sent")


@pytest.mark.parametrize("lists", ["", "<fonts/><cellXfs count='0'/>"])
def test_a_workbook_with_an_empty_style_sheet_gets_the_styles_that_it_needs(act, lists):
    path = save_rows(act.folder / "a.xlsx", [["Code", "Day"], [1, None]])
    styles = parts_of(path)["xl/styles.xml"]
    rewrite_part(path, "xl/styles.xml", styles, styles[: styles.index(b">") + 1] + f"{lists}</styleSheet>".encode())
    act("table.write", path=path, mode="append", rows=[{"Code": 2, "Day": date(2026, 3, 14)}])
    assert cells_of(path)[-1] == [2, datetime(2026, 3, 14)]


@pytest.fixture
def linked(act):
    """A workbook in which one thing uses the sheet Lists."""

    def make(use):
        with as_excel_saves(act.folder / "a.xlsx") as book:
            form, lists = book.add_worksheet("Form"), book.add_worksheet("Lists")
            lists.add_table("A1:A3", {"name": "Areas", "data": [["North"], ["South"]], "columns": [{"header": "Area"}]})
            book.define_name("Regions", "=Lists!$A$2:$A$3")
            book.define_name("Places", "=Areas[Area]")
            use(form)
        return act("spreadsheet.open", path="a.xlsx")

    return make


USES = {
    "a text box or picture on the sheet “Form”": lambda s: s.insert_textbox("D2", "", {"textlink": "=Lists!$A$1"}),
    "a link on the sheet “Form”": lambda s: s.insert_textbox("D2", "", {"url": "internal:Lists!A1"}),
    "the link in Form!A1": lambda s: s.write_url("A1", "internal:Lists!A1", string="Go"),
    "the conditional format in Form!C2:C9": lambda s: s.conditional_format(
        "C2:C9", {"type": "2_color_scale", "max_type": "formula", "max_value": "=Lists!$B$1"}
    ),
    "the sparkline in Form!A1": lambda s: s.add_sparkline("A1", {"range": "Lists!B2:B9"}),
    "the formula in Form!A1": lambda s: s.write_formula("A1", '=INDIRECT("Lists!A2")'),
    "the formula in Form!A2": lambda s: s.write_formula("A2", '=HYPERLINK("#Lists!A2","Go")'),
}
USES_BY_NAME = {
    "the drop-down in Form!B2": lambda s: s.data_validation("B2", {"validate": "list", "source": "=Regions"}),
    "the drop-down in Form!B3": lambda s: s.data_validation("B3", {"validate": "list", "source": "=Places"}),
    "the formula in Form!A3": lambda s: s.write_formula("A3", "=COUNTA(Areas[Area])"),
}


@pytest.mark.parametrize("user", USES)
def test_renaming_reaches_every_kind_of_reference(act, linked, user):
    book = linked(USES[user])
    before = b"".join(parts_of(act.folder / "a.xlsx").values()).count(b"Lists!")
    act("spreadsheet.renameSheet", workbook=book, name="Lists", newName="Data")
    act("spreadsheet.save", workbook=book, path="a.xlsx", calculate=False)
    after = b"".join(parts_of(act.folder / "a.xlsx").values())
    assert (after.count(b"Lists!"), after.count(b"'Data'!")) == (0, before)


@pytest.mark.parametrize("user", USES | USES_BY_NAME)
def test_a_sheet_that_anything_uses_is_not_deleted(act, linked, user):
    book = linked((USES | USES_BY_NAME)[user])
    with pytest.raises(DataError, match=f"because {user} uses its cells"):
        act("spreadsheet.deleteSheet", workbook=book, name="Lists")


def opened_with(path, password):
    with path.open("rb") as stored:
        file, plain = msoffcrypto.OfficeFile(stored), io.BytesIO()
        file.load_key(password=password, verify_password=True)
        file.decrypt(plain)
    return cells_of(plain)


def test_a_workbook_keeps_its_password(act):
    path = act.folder / "a.xlsx"
    act("table.write", path=path, rows=[{"Id": 1}], password="Sesame")
    with pytest.raises(DataError, match="protected by a password"):
        act("table.write", path=path, rows=[{"Id": 2}], mode="append")
    act("table.write", path=path, rows=[{"Id": 2}], mode="append", password="Sesame")
    book = act("spreadsheet.open", path=path, password="Sesame")
    act("spreadsheet.save", workbook=type(book).from_state(book.state()), path="b.xlsx")
    assert opened_with(act.folder / "b.xlsx", "Sesame") == [["Id"], [1], [2]]
    with pytest.raises(DataError, match="cannot have a password"):
        act("table.write", path="a.csv", rows=[{"Id": 1}], password="Sesame")


def test_cells_that_must_not_be_written_are_refused_and_nothing_of_the_range_is_written(act):
    with as_excel_saves(act.folder / "a.xlsx") as made:
        sheet = made.add_worksheet("S")
        sheet.merge_range("A1:B1", "Title")
        sheet.write_array_formula("B2:B3", "{=ROW(B2:B3)}")
        sheet.add_table("B5:B6")
    book = act("spreadsheet.open", path="a.xlsx")
    before = book.state()
    for start, message in (("A1", "merged cells A1:B1"), ("A3", "array formula in B2:B3"), ("A5", "a heading")):
        with pytest.raises(DataError, match=message):
            act("spreadsheet.writeRange", workbook=book, sheet="S", startCell=start, values=[["x", "y"]])
    assert book.state() == before


def test_a_sheet_whose_cells_have_no_addresses_is_edited_in_the_right_place(act):
    path = save_rows(act.folder / "a.xlsx", [["Id", "Day"], [1, 5]])
    for name in (b"A1", b"B1", b"A2", b"B2", b"1", b"2"):
        rewrite_part(path, "xl/worksheets/sheet1.xml", b' r="%b"' % name, b"")
    act("table.update", path=path, key={"Id": 1}, values={"Day": date(2026, 3, 14)})
    assert cells_of(path) == [["Id", "Day"], [1, datetime(2026, 3, 14)]]


def test_a_workbook_saved_by_excel_keeps_its_other_sheets(act, shared):
    original = shared / "data" / "readxl" / "deaths.xlsx"
    path = act.folder / "deaths.xlsx"
    path.write_bytes(original.read_bytes())
    act("table.update", path=path, key={"Name": "Prince"}, values={"Profession": "singer"})
    assert act("table.read", path=path, sheet="arts")[4]["Profession"] == "singer"
    assert cells_of(path, "other", values=True) == cells_of(original, "other", values=True)
    assert [row[2] for row in cells_of(path, values=True)] == [row[2] for row in cells_of(original, values=True)]
