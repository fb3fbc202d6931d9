"""Balances, typed figures, formulas, links and notes follow a change of a table's rows, or the step asks."""

import openpyxl
import pytest
from openpyxl.comments import Comment

from tests.support.workbooks import as_excel_saves, cells_of, save_rows
from tipeline.sdk import DataError

INVOICE = [["No", "Customer", "Net"], ["001", "A", 100], ["002", "B", 200], ["003", "C", 350]]
FOURTH = {"No": "004", "Customer": "D", "Net": 50}
HEAD = ["Text", "In", "Out", "Balance"]
LATER = [["Sale", 50, None, "=D2+B3-C3"], ["Stamps", None, 20, "=D3+B4-C4"]]
CASH = [HEAD, ["Float", 100, None, "=B2-C2"], *LATER]
PRICED = [["Item", "Qty", "Price", "Amount"], ["a", 1, 10, "=B2*C2"], ["b", 2, 20, "=B3*C3"]]


def sheet(act, rows, **others):
    book = openpyxl.load_workbook(path := save_rows(act.folder / "a.xlsx", rows))
    for title, cells in others.items():
        other = book.create_sheet(title)
        for row in cells:
            other.append(row)
    book.save(path)


def write(act, rows, mode="append"):
    act("table.write", path="a.xlsx", sheet="Sheet", rows=rows, mode=mode, calculate=False)
    return cells_of(act.folder / "a.xlsx")


def update(act, key, values):
    act("table.update", path="a.xlsx", key=key, values=values, calculate=False)
    return cells_of(act.folder / "a.xlsx")


def question(act, rows, mode="append"):
    return act.question("table.write", path="a.xlsx", sheet="Sheet", rows=rows, mode=mode, calculate=False)


def takings(*amounts):
    return [{"Text": "t", "In": amount} for amount in amounts]


def last_column(cells):
    return [row[-1] for row in cells[1:]]


def test_a_typed_first_balance_that_is_its_own_row_s_amount_goes_with_it(act):
    sheet(act, [HEAD, ["Float", 100, None, 100], *LATER])
    assert last_column(write(act, takings(1, 2), "replace")) == ["=B2-C2", "=D2+B3-C3"]


@pytest.mark.parametrize(
    ("answer", "balances"), [("zero", ["=B2-C2", "=D2+B3-C3"]), ("keep", [100, "=D2+B3-C3", "=D3+B4-C4"])]
)
def test_a_typed_starting_balance_is_asked_about(act, answer, balances):
    sheet(act, [HEAD, ["Cash in till", None, None, 100], *LATER])
    act.answers[question(act, takings(1, 2), "replace").topic] = answer
    assert last_column(write(act, takings(1, 2), "replace")) == balances


@pytest.mark.parametrize("first", ["=B2-C2", "=100+B2-C2"])
def test_a_balance_with_one_row_is_asked_about(act, first):
    sheet(act, [HEAD, ["Sale", 50, None, first]])
    act.answers[question(act, takings(5)).topic] = "running"
    assert last_column(write(act, takings(5, 6))) == [first, "=D2+B3-C3", "=D3+B4-C4"]


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_a_cash_book_of_one_row_has_no_spare_row_and_goes_on_later(act, mode):
    sheet(act, CASH)
    assert len(write(act, takings(1), "replace")) == 2
    assert last_column(write(act, takings(1, 2, 4), mode))[:3] == ["=B2-C2", "=D2+B3-C3", "=D3+B4-C4"]


def test_a_cash_book_keeps_its_opening_and_closing_balance_around_one_row(act):
    sheet(act, [HEAD, ["Opening balance", None, None, 100], *LATER, ["Closing balance", None, None, "=D4"]])
    assert last_column(write(act, takings(1), "replace")) == [100, "=D2+B3-C3", "=D3"]
    assert last_column(write(act, takings(2))) == [100, "=D2+B3-C3", "=D3+B4-C4", "=D4"]


def test_row_numbers_start_anew(act):
    sheet(act, [["Text", "No"], ["a", 1], ["b", "=B2+1"], ["c", "=B3+1"]])
    write(act, [{"Text": "x"}], "replace")
    assert last_column(write(act, [{"Text": "x"}, {"Text": "y"}], "replace")) == [1, "=B2+1"]


@pytest.mark.parametrize(("mode", "cell"), [("append", "=Sheet!D6"), ("replace", "=Sheet!D3")])
def test_a_summary_follows_the_last_balance(act, mode, cell):
    sheet(act, CASH, Sum=[["Cash", "=Sheet!D4"]])
    write(act, takings(1, 2), mode)
    assert cells_of(act.folder / "a.xlsx", "Sum") == [["Cash", cell]]


def test_a_cell_that_would_use_an_emptied_row_is_asked_about(act):
    sheet(act, INVOICE, Sum=[["=Sheet!C4"]])
    act.answers[question(act, [FOURTH], "replace").topic] = "last"
    write(act, [FOURTH], "replace")
    assert cells_of(act.folder / "a.xlsx", "Sum") == [["=Sheet!C2"]]


def test_ranges_that_a_formula_pairs_stay_equally_long(act):
    formulas = ["=SUMPRODUCT(Sheet!C2:C4,A1:A3)", "=SUM(Sheet!C2:C4)+SUM(A1:A3)"]
    sheet(act, INVOICE, Rates=[[1, *formulas], [2], [3], [None], [9]])
    write(act, [FOURTH])
    assert cells_of(act.folder / "a.xlsx", "Rates")[0][1:] == [
        "=SUMPRODUCT(Sheet!C2:C5,A1:A4)",
        "=SUM(Sheet!C2:C5)+SUM(A1:A3)",
    ]
    assert "not empty" in question(act, [FOURTH]).message


def test_links_and_notes_follow_their_records(act):
    book = openpyxl.load_workbook(path := save_rows(act.folder / "a.xlsx", [*INVOICE, [None, "Total", "=SUM(C2:C4)"]]))
    book.active["A2"].hyperlink, book.active["C4"].comment = "001.pdf", Comment("disputed", "me")
    book.save(path)
    first, _, third = (dict(zip(INVOICE[0], row, strict=True)) for row in INVOICE[1:])

    def attached():
        cells = [cell for row in openpyxl.load_workbook(path).active for cell in row]
        return {
            c.coordinate: c.hyperlink.target if c.hyperlink else c.comment.text
            for c in cells
            if c.hyperlink or c.comment
        }

    write(act, [third | {"Net": 1}, first], "replace")
    assert attached() == {"C2": "disputed", "A3": "001.pdf"}
    write(act, [FOURTH, FOURTH | {"No": "005"}, first, third], "replace")
    assert attached() == {"A4": "001.pdf", "C5": "disputed"}
    act.answers[question(act, [first], "replace").topic] = "remove"
    write(act, [first], "replace")
    assert attached() == {"A2": "001.pdf"}


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_a_value_that_the_formula_gives_leaves_the_formula(act, mode):
    sheet(act, PRICED)
    row = {"Item": "c", "Qty": 3, "Price": 10, "Amount": 30}
    assert question(act, [row | {"Amount": 31}], mode).topic == "formulas"
    assert all(cell.startswith("=B") for cell in last_column(write(act, [row], mode)))
    assert update(act, {"Item": "c"}, {"Qty": 4, "Amount": 40})[-1][3].startswith("=B")


def test_a_cash_book_is_written_back_without_a_question(act):
    sheet(act, CASH)
    rows = [dict(zip(HEAD, [*row[:3], left], strict=True)) for row, left in zip(CASH[1:], (100, 150, 130), strict=True)]
    assert write(act, rows, "replace") == CASH


@pytest.mark.parametrize(
    ("lines", "figures"),
    [
        ({"Total": 650, "VAT 20%": 130, "Gross": 780}, [700, 140, 840]),
        ({"Total": 650, "VAT": 130, "Gross": 780}, [700, 140, 840]),
        ({"Subtotal": 650, "Discount 10%": 65, "Net": 585, "VAT 20%": 117, "Total": 702}, [700, 70, 630, 126, 756]),
        ({"Total": 650, "VAT 19%": 123.5, "Total due": 773.5}, [700, 133, 833]),
    ],
)
def test_typed_lines_under_a_total_follow_it(act, lines, figures):
    sheet(act, [*INVOICE, *([None, label, value] for label, value in lines.items())])
    assert last_column(write(act, [FOURTH]))[4:] == figures
    assert last_column(update(act, {"No": "004"}, {"Net": 0}))[4:] == list(lines.values())


def test_a_tax_that_nothing_explains_is_not_offered_to_grow_by_the_row(act):
    sheet(act, [*INVOICE, [None, "Total", 650], [None, "VAT", 97.13], [None, "Gross", 747.13]])
    assert [choice.key for choice in question(act, [FOURTH]).choices] == ["keep"]


@pytest.mark.parametrize("balances", [("150.00", "130.00", "125.00"), ("", "", "")])
def test_the_closing_balance_of_a_csv_file_follows(act, balances):
    start = "Date,Text,Amount,Balance\n2026-03-01,Opening balance,,100.00\n"
    start += f"2026-03-02,a,50.00,{balances[0]}\n2026-03-03,b,-20.00,{balances[1]}\n"
    (path := act.folder / "a.csv").write_text(f"{start},Closing balance,,130.00\n")
    act("table.write", path=path, mode="append", rows=[{"Date": "2026-03-04", "Text": "c", "Amount": -5}])
    assert path.read_text() == f"{start}2026-03-04,c,-5.00,{balances[2]}\n,Closing balance,,125.00\n"


@pytest.mark.parametrize(
    ("rows", "values", "figures"),
    [
        ([["Text", "Jan", "Feb", "Total"], ["a", 1, 2, 3], ["b", 4, 5, 9], ["c", 7, 8, 15], ["Total", 12, 15, 27]],
         {"Jan": 10}, [12, 9, 15, 36]),
        ([["Text", "Qty", "Price", "Amount"], ["a", 1, 10, 10], ["b", 2, 20, 40], ["c", 3, 5, 15],
          ["Total", None, None, 65]], {"Qty": 5}, [50, 40, 15, 105]),
        ([HEAD, ["Opening balance", None, None, 100], ["a", 50, None, 150], ["b", None, 20, 130], ["c", 10, None, 140],
          ["Closing balance", None, None, 140]], {"In": 60}, [100, 160, 140, 150, 150]),
        ([HEAD, ["c", 10, None, 140], ["a", None, 20, 130], ["b", 50, None, 150], ["d", 7, None, 100]],
         {"Out": 25}, [135, 125, 150, 100]),
    ],
)  # fmt: skip
def test_typed_figures_follow_an_update(act, rows, values, figures):
    sheet(act, rows)
    assert last_column(update(act, {"Text": "a"}, values)) == figures


def test_figures_that_may_fit_by_chance_are_asked_about(act):
    sheet(act, [["Text", "Red", "Green", "Blue"], ["a", 1, 2, 3], ["b", 4, 5, 9]])
    asked = act.question("table.update", path="a.xlsx", key={"Text": "a"}, values={"Red": 5})
    assert "Red + Green" in asked.message


def test_a_row_of_the_last_group_needs_no_question_and_one_of_another_is_refused(act):
    north = [["North", "a", 10], ["North", "b", 20], ["North Total", None, "=SUBTOTAL(9,C2:C3)"]]
    south = [["South", "c", 5], ["South", "d", 7], ["South Total", None, "=SUBTOTAL(9,C5:C6)"]]
    sheet(act, [["Region", "Item", "Amt"], *north, *south, ["Grand Total", None, "=SUBTOTAL(9,C2:C7)"]])
    with pytest.raises(DataError, match="subtotals on rows 4 and 7"):
        write(act, [{"Region": "North", "Item": "e", "Amt": 1}])
    cells = write(act, [{"Region": "South", "Item": "e", "Amt": 1}])
    assert last_column(cells)[5:] == [1, "=SUBTOTAL(9,C5:C7)", "=SUBTOTAL(9,C2:C8)"]


def test_the_first_payment_out_of_a_typed_cash_book_is_asked_about(act):
    sheet(act, [HEAD, ["a", 50, None, 50], ["b", 20, None, 70], ["c", 10, None, 80]])
    rows = [{"Text": "d", "Out": 5}]
    asked = question(act, rows)
    assert "+ In - Out" in asked.message
    act.answers[asked.topic] = "follow"
    assert last_column(write(act, rows)) == [50, 70, 80, 75]


def test_a_typed_tax_under_a_column_of_formulas_becomes_a_formula(act):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        page = book.add_worksheet("Sheet")
        for at, row in enumerate(
            [*PRICED, ["Total", None, None, 50], ["VAT 20%", None, None, 10], ["Gross", None, None, 60]]
        ):
            page.write_row(at, 0, row)
        page.write_formula("D2", "=B2*C2", None, 10)
        page.write_formula("D3", "=B3*C3", None, 40)
    act.answers |= {"row “VAT %”": "total", "row “Gross”": "total"}
    cells = write(act, [{"Item": "c", "Qty": 3, "Price": 10}])
    assert last_column(cells)[3:] == ["=SUM(D2:D4)", "=ROUND(D5*0.2,2)", "=ROUND(D5+D6,2)"]


def test_a_text_for_the_first_balance_stays_text(act):
    sheet(act, [HEAD, ["Float", 100, None, 100], *LATER])
    assert last_column(write(act, [{"Text": "t", "Balance": "NOW()"}, *takings(1)], "replace")) == [
        "NOW()",
        "=D2+B3-C3",
    ]


@pytest.mark.parametrize(
    ("formula", "row"),
    [
        ("=SUM($B$2:B{0})", 5),
        ("=100+SUM(B$2:$B{0})", 5),
        ('=SUMIF($B$2:B{0},">0")', 5),
        ("=SUMIF($A$2:A{0},A{0},$B$2:B{0})", 4),
        ("=B{0}/SUM($B$2:$B$4)", 4),
    ],
)
def test_a_summary_follows_the_last_row_of_a_cumulative_column(act, formula, row):
    rows = [[text, 7 * at, formula.format(at)] for at, text in enumerate("abc", 2)]
    sheet(act, [["Text", "In", "So far"], *rows], Dash=[["Now", "=Sheet!C4"]])
    write(act, takings(5))
    assert openpyxl.load_workbook(act.folder / "a.xlsx")["Dash"]["B1"].value == f"=Sheet!C{row}"
