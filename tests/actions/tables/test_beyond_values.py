"""What a sheet says with its formats, formulas and filters reaches the reader, from every kind of workbook."""

import re
import subprocess

import pytest
import xlsxwriter

from tests.support import xlsb
from tests.support.grids import grid_of
from tests.support.programs import need_program
from tests.support.workbooks import as_excel_saves, parts_of, rewrite_part
from tipeline.tables.formats.sums import sum_cells

SHEET = "xl/worksheets/sheet1.xml"
LEDGER = [
    ("000742", "Open", 500, "Cr"),
    ("000015", "Paid", 200, "Dr"),
    ("123456", "Open", 100, "$"),
    ("000001", "Paid", 15000, "¥"),
]
FORMATS = {"Cr": '0.00" Cr"', "Dr": '0.00" Dr"', "$": '"$"#,##0.00', "¥": "[$¥-411]#,##0"}


def save_ledger(path):
    with as_excel_saves(path) as book:
        sheet = book.add_worksheet("Ledger")
        sheet.write_row("A1", ["Id", "Status", "Amount", "Balance", "Share"])
        balance = 0
        for row, (code, status, amount, sign) in enumerate(LEDGER, 1):
            sheet.write(row, 0, int(code), book.add_format({"num_format": "000000"}))
            sheet.write(row, 1, status)
            sheet.write(row, 2, amount, book.add_format({"num_format": FORMATS[sign]}))
            sheet.write_formula(row, 3, f"=SUM(D{row},C{row + 1})", None, balance := balance + amount)
            sheet.set_row(row, options={"hidden": status == "Paid"})
        sheet.write_formula("E2", "=1/0", None, "#DIV/0!")
        sheet.autofilter("A1:E5")
        sheet.filter_column(1, "x == Open")
        sheet.merge_range("A6:B6", "Both")
        sheet.write_formula("C6", "=SUBTOTAL(9,C2:C5)", None, 600)
        sheet.write_formula("C7", "=C2+C4", None, 600)
        sheet.write_formula("C8", "=C2*0.5", None, 300)
        for column in "CD":
            sheet.write_formula(f"{column}9", f"=SUM({column}2:{column}3)", None, 700)
        book.add_worksheet("Notes").write("A1", "Checked")
    return path


def assert_is_ledger(grid):
    assert [row[0] for row in grid.rows[1:5]] == [entry[0] for entry in LEDGER]
    assert [row[2] for row in grid.rows[1:5]] == [entry[2] for entry in LEDGER]
    assert grid.codes == {0}
    assert [grid.signs[2][row] for row in range(1, 5)] == [entry[3] for entry in LEDGER]
    assert grid.filtered == {2, 4}
    assert grid.merged == [(5, 0, 5, 1)]
    assert (grid.errors, grid.rows[1][4]) == ({(1, 4): "#DIV/0!"}, "#DIV/0!")


def test_an_xlsx_file(tmp_path):
    grid = grid_of(save_ledger(tmp_path / "a.xlsx"))
    assert_is_ledger(grid)
    assert grid.sums == {5, 6, 8}


@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: re.sub(rb'<c (r="\w+") (s="\d+")', rb"<c \2 \1", xml),
        lambda xml: re.sub(rb'(?<=<row) r="\d+"|(?<=<c) r="[AB]\d"', b"", xml),
        lambda xml: xml.replace(b'"', b"'").replace(b"><", b">\n<"),
    ],
    ids=["prefixes", "other order", "no addresses", "single quotes"],
)
def test_an_xlsx_file_that_another_program_has_written(tmp_path, respell):
    path = save_ledger(tmp_path / "a.xlsx")
    rewrite_part(path, SHEET, xml := parts_of(path)[SHEET], respell(xml))
    assert_is_ledger(grid_of(path))
    assert grid_of(path).sums == {5, 6, 8}


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_the_formats_that_libreoffice_saves(tmp_path, kind):
    need_program("soffice")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", tmp_path]
    subprocess.run([*command, save_ledger(tmp_path / "a.xlsx")], check=True, capture_output=True)
    grid = grid_of(tmp_path / f"a.{kind}")
    assert_is_ledger(grid)
    assert grid.sums == {5, 6, 8}


def save_binary_ledger(path):
    rows = [[(int(code), 1), status, (amount, 2 + at)] for at, (code, status, amount, _) in enumerate(LEDGER)]
    rows[0] += ["x", b"\x07"]
    rows = [["Id", "Status", "Amount"], *rows, ["Both", "", (15800, 0, xlsb.sum_of(1, 4, 2))]]
    condition = xlsb.record(165, bytes(8)) + xlsb.record(167, xlsb.text("Open")) + xlsb.record(166)
    column = xlsb.record(163, b"\1\0\0\0\0\0") + condition + xlsb.record(164)
    after = xlsb.record(161, xlsb.area(0, 0, 4, 4)) + column + xlsb.record(162)
    after += xlsb.record(177, b"\1\0\0\0") + xlsb.record(176, xlsb.area(5, 0, 5, 1)) + xlsb.record(178)
    return xlsb.save_xlsb(path, {"Ledger": xlsb.sheet(rows, {2, 4}, after)}, ["000000", *FORMATS.values()])


def test_an_xlsb_file(tmp_path):
    grid = grid_of(save_binary_ledger(tmp_path / "a.xlsb"))
    assert_is_ledger(grid)
    assert grid.sums == {5}


def save_column(path, cells):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, (format_, value) in enumerate(cells):
            sheet.write(row, 0, value, book.add_format({"num_format": format_}))
    return path


@pytest.mark.parametrize(
    ("format_", "value", "sign"),
    [
        ('#,##0.00" Cr";#,##0.00" Dr"', -5, "Dr"),
        ('#,##0.00" Cr";#,##0.00" Dr"', 5, "Cr"),
        ('0.00\\ \\C\\R;0.00;"nil"', 5, "CR"),
        ('0.00\\ \\C\\R;0.00;"nil"', 0, None),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', -5, "$"),
        ("#,##0.00\\ [$€-407];[Red]\\-#,##0.00\\ [$€-407]", -5, "€"),
        ('[$CHF] #,##0.00" Cr"', 5, "CHF Cr"),
        ('"EUR" 0', 5, "EUR"),
        ('General" kg"', 5, "kg"),
        ('00" h"', 5, "h"),
        ('[>=1000]"€"0.0,"k";"€"0', 2500, "€"),
        ('[<0]0" owed";0" due"', 0, "due"),
        (44, 5, "$"),
        ("[Green]▲0.0%;[Red]▼0.0%", 0.5, None),
        ("#,##0.00_);(#,##0.00)", -5, None),
        ("[$-409]#\\ ##0", 5000, None),
        ("0.00E+00", 5, None),
        ("# ??/??", 5, None),
    ],
)
def test_the_sign_is_that_of_the_section_that_applies(tmp_path, format_, value, sign):
    grid = grid_of(save_column(tmp_path / "a.xlsx", [(format_, value)]))
    assert (grid.rows, grid.signs, grid.codes) == ([[value]], {0: {0: sign}} if sign else {}, set())


@pytest.mark.parametrize(
    ("format_", "value", "shown"),
    [
        ("00000", 2134, "02134"),
        ("00000", 1234567, "1234567"),
        ("00000-0000", 21341234, "02134-1234"),
        ("000\\-000", 742, "000-742"),
        ('"INV-"0000', 42, "INV-0042"),
        ("[<=99999]00000;00000\\-0000", 2134, "02134"),
        ("[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", 2125551234, "(212) 555-1234"),
        ('0#" "##" "##" "##" "##', 612345678, "06 12 34 56 78"),
    ],
)
def test_a_code_reads_as_it_is_shown(tmp_path, format_, value, shown):
    grid = grid_of(save_column(tmp_path / "a.xlsx", [(format_, value)]))
    assert (grid.rows, grid.codes) == ([[shown]], {0})


def test_most_of_a_column_decides_whether_it_holds_codes(tmp_path):
    codes = grid_of(save_column(tmp_path / "a.xlsx", [("00000", 2134), ("00000", 501), ("General", 90210)]))
    assert (codes.rows, codes.codes) == ([["02134"], ["00501"], ["90210"]], {0})
    amounts = grid_of(save_column(tmp_path / "b.xlsx", [("000000", 742), ("General", 10), ("General", 20)]))
    assert (amounts.rows, amounts.codes) == ([["000742"], [10], [20]], set())


@pytest.mark.parametrize(
    ("formula", "is_sum"),
    [
        ("SUM(C2:C8)", True),
        ("ROUND(SUM($C$2:$C$8),2)", True),
        ("SUBTOTAL(9,C8)", True),
        ("C4+C7", True),
        ("C4-C7", True),
        ('SUMIF(A2:A8,"North",C2:C8)', True),
        ("SUM(C10:C20)", True),
        ("SUM(C2:INDEX(C:C,ROW()-1))", True),
        ("C8+B9", False),
        ("SUM(C8,B9)", False),
        ("SUM(A9:B9)", False),
        ("C8", False),
        ("C8+1", False),
        ("C7*C8", False),
        ("MAX(C$1:C8)+1", False),
        ("100-SUM(C2:C8)", False),
        ("SUM(Jan!C2:C8)", False),
        ("SUM('C2 plan'!C2:C8)", False),
        ("VLOOKUP(A9,A2:C8,3,0)", False),
    ],
)
def test_which_formulas_in_c9_are_sums(formula, is_sum):
    assert sum_cells({(8, 2): formula})[0] == ({(8, 2)} if is_sum else set())


def test_formulas_that_are_filled_down_are_no_sums_but_totals_under_each_other_are():
    assert sum_cells({(row, 0): f"A{row - 1}+A{row}" for row in range(2, 9)})[0] == set()
    assert sum_cells({(row, 0): f"AVERAGE(A$1:A{row})" for row in range(2, 9)})[0] == set()
    assert sum_cells({(7, 2): "C2+C4+C6", (8, 2): "C3+C5+C7"})[0] == {(7, 2), (8, 2)}
    assert sum_cells({(3, 2): "SUBTOTAL(9,C2:C3)", (4, 2): "SUBTOTAL(9,C2:C4)"})[0] == {(3, 2), (4, 2)}


def test_a_shared_formula_counts_in_each_of_its_cells(tmp_path):
    with as_excel_saves(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", [1, 2, 3, 4])
        sheet.write_formula("A5", "=A1+A3", None, 4)
        sheet.write_formula("A6", "=A2+A4", None, 6)
    rewrite_part(path, SHEET, b"<f>A1+A3", b'<f t="shared" ref="A5:A6" si="0">A1+A3')
    rewrite_part(path, SHEET, b"<f>A2+A4</f>", b'<f t="shared" si="0"/>')
    assert grid_of(path).sums == {4, 5}


def test_the_total_row_and_the_filter_of_an_excel_table(tmp_path):
    with as_excel_saves(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        columns = [{"header": "Item"}, {"header": "Amount", "total_function": "sum"}]
        sheet.add_table("A1:B4", {"name": "Items", "columns": columns, "data": [["a", 1], ["b", 2]], "total_row": True})
        sheet.write_formula("B6", "=SUM(Items[Amount])", None, 3)
        for row in (2, 5):
            sheet.set_row(row, options={"hidden": True})
    assert (grid_of(path).sums, grid_of(path).filtered) == ({3, 5}, set())
    condition = b'><filterColumn colId="0"><filters><filter val="a"/></filters></filterColumn></autoFilter>'
    rewrite_part(path, "xl/tables/table1.xml", b'<autoFilter ref="A1:B3"/>', b'<autoFilter ref="A1:B3"' + condition)
    assert grid_of(path).filtered == {2}


def test_rows_hidden_by_hand_or_by_an_outline_are_not_filtered(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["Id", 1, 2, 3])
        sheet.autofilter("A1:A4")
        sheet.set_row(1, options={"hidden": True})
        sheet.set_row(2, options={"hidden": True, "level": 1})
    assert grid_of(path).filtered == set()
