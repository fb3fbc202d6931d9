"""Appending to a sheet, and replacing its rows with more or fewer."""

import re
import zipfile

import formualizer
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.workbooks import as_excel_saves, cells_of, parts_of, rewrite_part, save_rows
from tipeline.sdk import DataError

HEAD = ["Item", "Amount"]
DATA = [["a", 10], ["b", 20], ["c", 40]]


def items(*amounts):
    return [{"Item": f"new {at}", "Amount": amount} for at, amount in enumerate(amounts)]


def write(act, rows, mode="append"):
    act("table.write", path="a.xlsx", sheet="Sheet", rows=rows, mode=mode, calculate=False)
    return cells_of(act.folder / "a.xlsx")


def ranges_in(path, part):
    return re.findall(r"<c:f>(.*?)<", parts_of(path)[part].decode())


@pytest.fixture
def report(act):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        sheet, summary = book.add_worksheet("Sheet"), book.add_worksheet("Summary")
        money, bold = book.add_format({"num_format": "0.00 €"}), book.add_format({"bold": True})
        sheet.write("A1", "Open items", bold)
        sheet.write_row("A3", HEAD, bold)
        for at, (item, amount) in enumerate(DATA, 3):
            sheet.write(at, 0, item)
            sheet.write(at, 1, amount, money)
        sheet.write_row("A7", ["Total", "=SUM(B4:B6)"], bold)
        sheet.set_row(6, 30)
        sheet.write_comment("B7", "Checked")
        sheet.write_row("A8", ["With tax", "=B7*1.2"])
        sheet.merge_range("A10:D10", "Prices are net")
        sheet.autofilter("A3:B6")
        sheet.print_area("A1:D10")
        sheet.conditional_format("B4:B6", {"type": "formula", "criteria": "=B4>AVERAGE($B$4:$B$6)", "format": bold})
        sheet.data_validation("A4:A6", {"validate": "custom", "value": "=COUNTIF($A$4:$A4,A4)=1"})
        chart = book.add_chart({"type": "column"})
        chart.add_series({"name": "=Sheet!$B$3", "categories": "=Sheet!$A$4:$A$6", "values": "=Sheet!$B$4:$B$6"})
        sheet.insert_chart("A12", chart)
        book.define_name("Amounts", "=Sheet!$B$4:$B$6")
        summary.write_column("A1", ["=Sheet!B7", "=MAX(Sheet!B4:B6)", "=SUM(Sheet!B4:B4)", "=SUM(Sheet!B:B)"])
    return act.folder / "a.xlsx"


@pytest.mark.parametrize(("mode", "count", "last"), [("append", 2, 8), ("replace", 5, 8), ("replace", 2, 5)])
def test_all_that_ended_on_the_last_row_follows_and_the_total_moves(act, report, mode, count, last):
    write(act, items(*range(1, count + 1)), mode)
    book = openpyxl.load_workbook(report)
    sheet = book["Sheet"]
    assert (sheet["A1"].value, sheet[f"B{last}"].value, sheet[f"B{last}"].number_format) == (
        "Open items",
        count,
        "0.00 €",
    )
    total = sheet[f"B{last + 1}"]
    assert (total.value, total.font.b, total.comment.text) == (f"=SUM(B4:B{last})", True, "Checked")
    assert (sheet.row_dimensions[last + 1].height, sheet[f"B{last + 2}"].value) == (30, f"=B{last + 1}*1.2")
    assert (str(sheet.merged_cells), sheet.auto_filter.ref) == (f"A{last + 4}:D{last + 4}", f"A3:B{last}")
    assert sheet.print_area == f"'Sheet'!$A$1:$D${last + 4}"
    ((rule,), (check,)) = sheet.conditional_formatting, sheet.data_validations.dataValidation
    assert (str(rule.sqref), rule.rules[0].formula) == (f"B4:B{last}", [f"B4>AVERAGE($B$4:$B${last})"])
    assert (str(check.sqref), check.formula1) == (f"A4:A{last}", "COUNTIF($A$4:$A4,A4)=1")
    assert book.defined_names["Amounts"].value == f"Sheet!$B$4:$B${last}"
    assert ranges_in(report, "xl/charts/chart1.xml") == ["Sheet!$B$3", f"Sheet!$A$4:$A${last}", f"Sheet!$B$4:$B${last}"]
    assert sheet._charts[0].anchor._from.row == last + 5
    expected = [f"=Sheet!B{last + 1}", f"=MAX(Sheet!B4:B{last})", "=SUM(Sheet!B4:B4)", "=SUM(Sheet!B:B)"]
    assert [row[0] for row in cells_of(report, "Summary")] == expected


@pytest.mark.usefixtures("libreoffice")
def test_libreoffice_comes_to_the_new_total(act, report):
    act("table.write", path=report, rows=items(100), mode="append")
    assert cells_of(report, values=True)[7:9] == [["Total", 170, None, None], ["With tax", 204, None, None]]


def test_running_totals_and_ranges_that_only_happen_to_end_there_stay(act):
    rows = [[*row, f"=SUM(B$2:B{at})", f"=B{at}/SUM(B$2:B$4)", f"=B{at}*H1"] for at, row in enumerate(DATA, 2)]
    book = openpyxl.load_workbook(save_rows(act.folder / "a.xlsx", [[*HEAD, "So far", "Share", "Fee"], *rows]))
    other = book.create_sheet("Other")
    for at in (2, 3, 4):
        other.append([f"=SUM(Sheet!B$2:B{at})", "=SUM(Sheet!B3:B4)" if at == 2 else None])
    book.save(act.folder / "a.xlsx")
    before = cells_of(act.folder / "a.xlsx", "Other")
    assert [row[2:] for row in write(act, items(1))[3:]] == [
        ["=SUM(B$2:B4)", "=B4/SUM(B$2:B$5)", "=B4*H1"],
        ["=SUM(B$2:B5)", "=B5/SUM(B$2:B$5)", "=B5*H1"],
    ]
    assert cells_of(act.folder / "a.xlsx", "Other") == before


@pytest.mark.parametrize(
    ("total", "followed"),
    [
        ("=B2+B3+B4", "=SUM(B2:B5)"),
        ("=SUBTOTAL(9,B$2:B4)", "=SUBTOTAL(9,B$2:B5)"),
        (70, 71),
        ("=SUM(B1:B4)", "=SUM(B1:B5)"),
    ],
)
def test_a_total_follows_however_it_is_written(act, total, followed):
    save_rows(act.folder / "a.xlsx", [HEAD, *DATA, ["Total", total]])
    assert write(act, items("1"))[4:] == [["new 0", 1], ["Total", followed]]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([["Total", 70], [None, None], HEAD, *DATA], [["Total", 71], [None, None], HEAD, *DATA, ["new 0", 1]]),
        ([HEAD, ["Total", 0]], [HEAD, ["new 0", 1], ["Total", 1]]),
        (
            [HEAD, *DATA, ["Net", "=SUM(B2:B4)"], ["Shipping", 3], ["Gross", "=SUM(B5:B6)"]],
            [HEAD, *DATA, ["new 0", 1], ["Net", "=SUM(B2:B5)"], ["Shipping", 3], ["Gross", "=SUM(B6:B7)"]],
        ),
        (
            [HEAD, *DATA, [None, None], ["Who", "Hours"], ["y", 2], ["z", 3], ["Total", "=SUM(B7:B8)"]],
            [HEAD, *DATA, ["new 0", 1], [None, None], ["Who", "Hours"], ["y", 2], ["z", 3], ["Total", "=SUM(B8:B9)"]],
        ),
    ],
)
def test_a_row_finds_its_place_among_totals_and_other_tables(act, before, after):
    save_rows(act.folder / "a.xlsx", before)
    assert write(act, items(1)) == after


def test_an_opening_balance_stays_when_the_rows_are_replaced(act):
    save_rows(act.folder / "a.xlsx", [HEAD, ["Opening balance", 100], *DATA, ["Closing balance", 170]])
    assert write(act, items(1), "replace")[1:] == [["Opening balance", 100], ["new 0", 1], ["Closing balance", 101]]


def test_text_under_numbers_becomes_a_number_unless_it_is_a_code_or_in_doubt(act):
    save_rows(act.folder / "a.xlsx", [HEAD, *DATA])
    assert [row[1] for row in write(act, items("1,200.50", "007", "n/a"))[4:]] == [1200.5, "007", "n/a"]
    save_rows(act.folder / "a.xlsx", [HEAD, *DATA])
    question = act.question("table.write", path="a.xlsx", mode="append", rows=items("2.500"))
    assert [choice.label for choice in question.choices] == ["2.5", "2500"]


def test_a_total_of_only_some_rows_asks(act):
    save_rows(act.folder / "a.xlsx", [HEAD, *DATA, ["Total", "=SUM(B3:B4)"]])
    question = act.question("table.write", path="a.xlsx", rows=items(1), mode="append", calculate=False)
    assert "B5 of a.xlsx, =SUM(B3:B4), takes in only some" in question.message
    act.answers[question.topic] = "add"
    assert write(act, items(1))[-1] == ["Total", "=SUM(B3:B5)"]


def test_a_running_balance_goes_on_and_the_closing_balance_follows(act):
    rows = [["a", 10, "=100+B2"], ["b", 20, "=C2+B3"], ["c", 40, "=C3+B4"], ["Closing balance", "=SUM(B2:B4)", "=C4"]]
    save_rows(act.folder / "a.xlsx", [[*HEAD, "Balance"], *rows])
    assert [row[2] for row in write(act, items(1))[4:]] == ["=C4+B5", "=C5"]
    write(act, items(1), "replace")
    assert [row[2] for row in write(act, items(1, 2, 3), "replace")[1:]] == ["=100+B2", "=C2+B3", "=C3+B4", "=C4"]


def test_a_form_fills_its_spare_rows_before_it_grows(act):
    spare = [[None, None, f"=B{at}*2"] for at in (3, 4)]
    save_rows(act.folder / "a.xlsx", [[*HEAD, "Twice"], ["a", 1, "=B2*2"], *spare, ["Total", None, "=SUM(C2:C4)"]])
    assert write(act, items(8), "replace")[1:4] == [["new 0", 8, "=B2*2"], *spare]
    assert write(act, items(5))[2:] == [["new 0", 5, "=B3*2"], spare[1], ["Total", None, "=SUM(C2:C4)"]]
    assert write(act, items(6, 7))[3:] == [["new 0", 6, "=B4*2"], ["new 1", 7, "=B5*2"], ["Total", None, "=SUM(C2:C5)"]]


@pytest.mark.parametrize(("mode", "total_row"), [("append", 6), ("replace", 3)])
def test_a_list_beside_the_table_stays_where_it_is(act, mode, total_row):
    beside = [["Code", "Rate"], *([f"r{at}", at] for at in range(6))]
    left = [HEAD, *DATA, ["Total", "=SUM(B2:B4)"], [None, None], [None, None]]
    save_rows(act.folder / "a.xlsx", [[*one, None, *other] for one, other in zip(left, beside, strict=True)])
    cells = write(act, items(1), mode)
    assert [row[3:] for row in cells[:7]] == beside
    assert cells[total_row - 1][:2] == ["Total", f"=SUM(B2:B{total_row - 1})"]


def test_subtotals_ask_where_rows_go_and_are_not_replaced(act):
    rows = [*DATA[:2], ["Sum N", "=SUBTOTAL(9,B2:B3)"], *DATA[1:], ["Sum S", "=SUBTOTAL(9,B5:B6)"]]
    save_rows(act.folder / "a.xlsx", [HEAD, *rows, ["Total", "=SUBTOTAL(9,B2:B7)"]])
    with pytest.raises(DataError, match="subtotals on rows 4 and 7"):
        write(act, items(1), "replace")
    assert act.question("table.write", path="a.xlsx", rows=items(1), mode="append", calculate=False).topic == "group"
    act.answers["group"] = "last"
    assert [row[1] for row in write(act, items(1))[3:]] == [
        rows[2][1],
        20,
        40,
        1,
        "=SUBTOTAL(9,B5:B7)",
        "=SUBTOTAL(9,B2:B8)",
    ]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [("=SUM(Sheet:Other!B5)", "from several sheets"), ('=INDIRECT("Sheet!B5")', "in a text"), ("=Sheet!B3", "be gone")],
)
def test_a_reference_that_cannot_follow_stops_the_change(act, formula, cause):
    book = openpyxl.load_workbook(save_rows(act.folder / "a.xlsx", [HEAD, *DATA, ["Total", "=SUM(B2:B4)"]]))
    book.create_sheet("Other")["A1"] = formula
    book.save(act.folder / "a.xlsx")
    with pytest.raises(DataError, match=f"the formula in Other!A1 .*{cause}"):
        write(act, items(1), "replace")


def test_a_pivot_table_gets_the_new_rows_when_excel_opens_it(act):
    path = save_rows(act.folder / "a.xlsx", [HEAD, *DATA])
    part, main = "xl/pivotCache/pivotCacheDefinition1.xml", "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    source = '<cacheSource type="worksheet"><worksheetSource ref="A1:B4" sheet="Sheet"/></cacheSource>'
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(part, f'<pivotCacheDefinition xmlns="{main}">{source}<cacheFields/></pivotCacheDefinition>')
    write(act, items(1))
    assert re.findall(rb'refreshOnLoad="1"|ref="\S+"', parts_of(path)[part]) == [b'refreshOnLoad="1"', b'ref="A1:B5"']


@pytest.mark.parametrize("mode", ["append", "replace"])
@pytest.mark.parametrize("writer", ["write_array_formula", "write_dynamic_array_formula"])
def test_a_filled_array_formula_keeps_its_flag(act, mode, writer):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet("Sheet")
        sheet.write_row("A1", [*HEAD, "Larger"])
        for at, row in enumerate(DATA[:2], 2):
            sheet.write_row(f"A{at}", row)
            getattr(sheet, writer)(f"C{at}:C{at}", f"=SUM(IF($B$2:$B$3>B{at},1))")
    cell = write(act, items(1) if mode == "append" else items(1, 2, 3), mode)[3][2]
    assert (cell.ref, cell.text) == ("C4", "=SUM(IF($B$2:$B$4>B4,1))")
    assert parts_of(act.folder / "a.xlsx")["xl/worksheets/sheet1.xml"].count(b"cm=") == 3 * ("dynamic" in writer)


@pytest.mark.parametrize("step", ["table.write", "spreadsheet.appendRow"])
def test_an_emptied_excel_table_fills_its_calculated_column_above_its_total_row(act, step):
    formula = "Orders[[#This Row],[Amount]]*2"
    with as_excel_saves(act.folder / "a.xlsx") as book:
        columns = [
            {"header": "Item"},
            {"header": "Amount"},
            {"header": "Twice", "formula": formula, "total_function": "sum"},
        ]
        book.add_worksheet("Sheet").add_table("A1:C3", {"name": "Orders", "columns": columns, "total_row": True})
    path, part = act.folder / "a.xlsx", "xl/worksheets/sheet1.xml"
    rewrite_part(path, part, re.search(rb'<c r="C2".*?</c>', parts_of(path)[part])[0], b"")
    if step == "table.write":
        write(act, items(1, 2))
    else:
        book = act("spreadsheet.open", path=path)
        for row in items(1, 2):
            act(step, workbook=book, sheet="Sheet", values=list(row.values()))
        assert act("spreadsheet.readCellByRef", workbook=book, sheet="Sheet", cellRef="B3") == 2
        act("spreadsheet.save", workbook=book, path=path, calculate=False)
    assert [row[1:] for row in cells_of(path)[1:]] == [
        [1, f"={formula}"],
        [2, f"={formula}"],
        [None, "=SUBTOTAL(109,[Twice])"],
    ]
    table = openpyxl.load_workbook(path).active.tables["Orders"]
    assert (table.ref, table.autoFilter.ref) == ("A1:C4", "A1:C3")


def test_rows_are_added_one_by_one_above_a_typed_total_but_under_the_workflows_own(act):
    path = save_rows(act.folder / "a.xlsx", [HEAD, *DATA, ["Total", 70], [], ["Prices are net"]])
    book = act("spreadsheet.open", path=path)
    act("spreadsheet.addSheet", workbook=book, name="Built")
    built = [HEAD, *DATA, ["Total", 70], ["Later", 1]]
    for sheet, row in [("Sheet", ["d", 1]), ("Sheet", ["e", 2]), *(("Built", row) for row in built)]:
        act("spreadsheet.appendRow", workbook=book, sheet=sheet, values=row)
    assert act("spreadsheet.readCellByRef", workbook=book, sheet="Sheet", cellRef="A9") == "Prices are net"
    act("spreadsheet.save", workbook=book, path=path)
    assert cells_of(path)[4:7] == [["d", 1], ["e", 2], ["Total", 73]]
    assert cells_of(path, "Built") == built


CHANGES = st.lists(st.tuples(st.sampled_from(["append", "replace"]), st.integers(0, 4)), min_size=1, max_size=4)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30, deadline=None, derandomize=True)
@given(CHANGES, st.sampled_from(["none", "formula", "after a gap", "excel"]), st.booleans())
def test_after_any_changes_every_sum_is_that_of_the_rows(act, changes, total, has_title):
    top, amounts = 3 if has_title else 1, [10, 20, 40]
    with as_excel_saves(act.folder / "a.xlsx") as book:
        sheet, summary = book.add_worksheet("Sheet"), book.add_worksheet("Summary")
        sheet.write("A1", "Report")
        if total == "excel":
            columns = [{"header": "Item"}, {"header": "Amount"}, {"header": "Twice"}]
            sheet.add_table(top - 1, 0, top + 3, 2, {"columns": columns, "total_row": True})
        sheet.write_row(f"A{top}", [*HEAD, "Twice"])
        for at, row in enumerate(DATA, top + 1):
            sheet.write_row(f"A{at}", [*row, f"=B{at}*2"])
        twice = f"C{top + 1}:C{top + 3}"
        if total != "none":
            at = top + 4 + (total == "after a gap")
            sheet.write_row(f"A{at}", ["Total", None, f"=SUM({twice})"])
        summary.write_row(
            "A1", [f"=SUM(Sheet!{twice})", f"=SUM(Sheet!{twice})" if total == "none" else f"=Sheet!C{at}"]
        )
    for number, (mode, count) in enumerate(changes, 1):
        new = [number * 1000 + 3**at for at in range(count)]
        write(act, items(*new), mode)
        amounts = amounts + new if mode == "append" else new
    calculator = formualizer.load_workbook(str(act.folder / "a.xlsx"))
    assert [calculator.evaluate_cell("Summary", 1, column) for column in (1, 2)] == [2 * sum(amounts)] * 2
    assert [row[1] for row in cells_of(act.folder / "a.xlsx")[top : top + len(amounts)]] == amounts
