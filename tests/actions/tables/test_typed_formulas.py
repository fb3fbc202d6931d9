import openpyxl
import pytest

from tests.support.workbooks import as_excel_saves, cells_of, parts_of
from tipeline.sdk import DataError


@pytest.fixture
def orders(act):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        columns = [{"header": "Qty"}, {"header": "Unit price"}, {"header": "Total"}]
        table = {"name": "Orders", "data": [[2, 5], [3, 10], [3, 100]], "columns": columns}
        book.add_worksheet("S").add_table("A1:C4", table)
        book.define_name("Rate", "=S!$Z$1")
    return {"workbook": act("spreadsheet.open", path="a.xlsx"), "sheet": "S"}


def save(act, orders, **params):
    act("spreadsheet.save", workbook=orders["workbook"], path="a.xlsx", **params)
    return act.folder / "a.xlsx"


@pytest.mark.parametrize(
    ("typed", "stored", "is_array"),
    [
        ("=[@qty]*[@[Unit price]]", "Orders[[#This Row],[Qty]]*Orders[[#This Row],[Unit price]]", False),
        ("=SUM(Orders[@[Qty]:[Unit price]])", "SUM(Orders[[#This Row],[Qty]:[Unit price]])", False),
        ("sum([Qty]) * Rate", "SUM(Orders[Qty])*Rate", False),
        ("=VLOOKUP(a2,S!A:B,2,false)", "VLOOKUP(A2,S!A:B,2,FALSE)", False),
        ('=SUMIFS(B2:B4,A2:A4,">"&A2)', 'SUMIFS(B2:B4,A2:A4,">"&A2)', False),
        ('=IF(A1<>"",-NOW(),)', 'IF(A1<>"",-NOW(),)', False),
        ("=IFS(A2>1,#N/A)", "_xlfn.IFS(A2>1,#N/A)", False),
        ("=SUM({1,-2;3,4},2:3)*.5%", "SUM({1,-2;3,4},2:3)*.5%", False),
        ("=SUM(A2:INDEX(A2:A4,2),A2:B3 B3:B4,(A2,A3))", "SUM(A2:INDEX(A2:A4,2),A2:B3 B3:B4,(A2,A3))", False),
        ("=@A2:A4", "_xlfn.SINGLE(A2:A4)", False),
        ("=SUM(A2:A4*B2:B4)", "SUM(A2:A4*B2:B4)", True),
        ("=SUM(LEN(A2:A4))", "SUM(LEN(A2:A4))", True),
        ("=SUM(SUMIF(A2:A4,{2,3},B2:B4))", "SUM(SUMIF(A2:A4,{2,3},B2:B4))", True),
        ("{=MAX(A2:A4)}", "MAX(A2:A4)", True),
        ("=LET(x,A2,y,x+1,x*y)", "_xlfn.LET(_xlpm.x,A2,_xlpm.y,_xlpm.x+1,_xlpm.x*_xlpm.y)", True),
        ("=LAMBDA(n,n*2)(A2)", "_xlfn.LAMBDA(_xlpm.n,_xlpm.n*2)(A2)", True),
        ("=SUM(SORT(G2#))", "SUM(_xlfn._xlws.SORT(_xlfn.ANCHORARRAY(G2)))", True),
    ],
)
def test_a_formula_is_stored_as_excel_stores_it(act, orders, typed, stored, is_array):
    act("spreadsheet.setCellFormula", **orders, cellRef="C2", formula=typed)
    path = save(act, orders, calculate=False)
    value = openpyxl.load_workbook(path)["S"]["C2"].value
    assert (value.text if is_array else value) == f"={stored}"
    assert ("xl/metadata.xml" in parts_of(path)) == is_array


@pytest.mark.parametrize("typed", ["=LET(x,A2,x*2)", "=SUM(FILTER(G2#,G2#>1))", '=CONCAT("_xlfn.",A2)'])
def test_a_formula_is_shown_as_it_was_typed(act, orders, typed):
    act("spreadsheet.setCellFormula", **orders, cellRef="E2", formula=typed)
    assert act("spreadsheet.readRange", **orders, startCell="E2", endCell="E2") == [[typed]]


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        *((typed, "is not complete") for typed in ("=SUM(A1", "=", "=A1+")),
        *((typed, "makes no sense") for typed in ("=A1)", '="a', "=2 A2", "=A2**2", '=A2"x"', "={1,A2}", "=1,5")),
        ("=A2 2", "no operator before 2"),
        ("=ROUND(A1;2)", "semicolon"),
        ("=ROUND(A2*1,5,2)", "gives ROUND 3 arguments, but it takes 2"),
        ("=IF(A2)", "gives IF 1 argument, but"),
        ("=(1,5)*2", "a comma between values"),
        ("=SUMME(A2:A4)", "SUMME, which is no function"),
        ("=IF(A2>1,yes,0)", "“yes”, which is no name"),
        ("=[@Qty]", "names no Excel table"),
        ("=SUM(Orders[Qyt])", "“Qyt”, which is no column of Orders"),
        ("={1,2;3}", "rows of different lengths"),
        ("=" + "(" * 500 + "1" + ")" * 500, "brackets inside each other"),
    ],
)
def test_a_malformed_formula_is_refused_by_name(act, orders, typed, fault):
    with pytest.raises(DataError, match=fault) as refusal:
        act("spreadsheet.setCellFormula", **orders, cellRef="H2", formula=typed)
    assert typed[:100] in str(refusal.value)


def test_a_formula_is_not_saved_without_the_sheet_that_it_uses(act, orders):
    act("spreadsheet.setCellFormula", **orders, cellRef="H2", formula="='a;b'!A1")
    with pytest.raises(DataError, match="S!H2 uses the sheet “a;b”"):
        save(act, orders, calculate=False)
    act("spreadsheet.addSheet", workbook=orders["workbook"], name="a;b")
    assert cells_of(save(act, orders, calculate=False))[1][7] == "='a;b'!A1"


@pytest.mark.usefixtures("libreoffice")
def test_arrays_are_worked_out_and_spill(act, orders):
    typed = ["SUM(A2:A4*B2:B4)", "LET(x,A2,x*2)", "UNIQUE(A2:A4)", "VSTACK(A2:A3,B2:B3)", "B2:B4*2", "SUM(G2:G9)"]
    for column, formula in zip("EFGHIJ", typed, strict=True):
        act("spreadsheet.setCellFormula", **orders, cellRef=f"{column}2", formula=formula)
    assert act("spreadsheet.readCellByRef", **orders, cellRef="H5") == 10
    assert [row[4:] for row in cells_of(save(act, orders), values=True)[1:]] == [
        [340, 4, 2, 2, 10, 5],
        [None, None, 3, 3, 20, None],
        [None, None, None, 5, 200, None],
        [None, None, None, 10, None, None],
    ]
    assert act.warnings == []


@pytest.mark.usefixtures("libreoffice")
def test_a_formula_without_room_to_spill_fails(act, orders):
    act("spreadsheet.writeCell", **orders, row=2, col=4, value="mine")
    act("spreadsheet.setCellFormula", **orders, cellRef="E2", formula="=B2:B4*2")
    with pytest.raises(DataError, match="S!E2 has no room"):
        save(act, orders)


def test_a_formula_over_cells_that_a_spill_may_reach_keeps_no_old_value(act):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        data, other = book.add_worksheet("S"), book.add_worksheet("T")
        data.write_column("A1", ["Item", "a", "b"])
        other.write_dynamic_array_formula("A1:A2", "=UNIQUE(S!A2:A3)", None, "a")
        other.write_formula("B1", "=COUNTA(A3:A9)", None, 0)
    act("table.write", path="a.xlsx", sheet="S", mode="append", rows=[{"Item": "c"}], calculate=False)
    assert cells_of(act.folder / "a.xlsx", "T", values=True)[0] == [None, None]
