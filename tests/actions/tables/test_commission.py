"""A sales export and a list of rates, as they reach whoever works out the commission."""

from datetime import date

import openpyxl
import pytest
from openpyxl.comments import Comment

from tipeline.workflow.templates import compile_condition

SALES = [
    {"Invoice": f"SI-{at}", "Date": date(2026, 3, at), "Customer": "ABC"[at % 3], "Net": 10 * at, "Status": "Paid"}
    for at in range(1, 10)
]
TOTAL = "SELECT SUM(Net) AS n FROM rows"
EXPORT = "Invoice,Customer,Net\nSI-1,Alder,10\nSI-2,Birch,25\nSI-3,Cedar,40\n"


def question(act, text):
    (act.folder / "t.csv").write_text(text, encoding="utf-8")
    return act.question("table.read", path="t.csv")


@pytest.mark.parametrize("head", ["Rep,Rate,Advance\n,%,£", "Commission rates in %\n\nRep,Rate,Advance"])
def test_a_percent_sign_above_the_figures_asks(read, head):
    rows = read(f"{head}\nNadia,5,50\nTom,4,0\nGrace,4.5,100", answers={"figures in %": "convert"})
    assert [(row["Rate"], row["Advance"]) for row in rows] == [(0.05, 50), (0.04, 0), (0.045, 100)]


def test_percent_signs_in_the_title_and_the_cells_do_not_ask(read):
    assert read("Rates in %\n\nRep,Rate\nNadia,5%\nTom,4%")[0]["Rate"] == 0.05


def test_400_percent_among_small_rates_asks(read):
    rows = read("Rep,Rate\nNadia,5%\nTom,400%\nGrace,4.5%", answers={"percent in Rate": "percent"})
    assert [row["Rate"] for row in rows] == [0.05, 0.04, 0.045]


@pytest.mark.parametrize(
    ("change", "net"), [({"Status": "Open"}, 450), ({"Date": date(2026, 3, 9)}, 450), ({"Net": 25}, 455)]
)
def test_an_invoice_that_was_entered_again_asks(act, change, net):
    rows = [*SALES, SALES[1] | change]
    assert act.question("table.summarize", rows=rows, sum=["Net"]).topic == "references listed twice"
    assert act("table.query", rows=rows, sql=TOTAL, answers={"references listed twice": "last"}) == [{"n": net}]


@pytest.mark.parametrize(("change", "net"), [({"Net": -20}, 430), ({"Date": date(2026, 3, 9), "Net": 5}, 455)])
def test_a_reversal_or_an_instalment_does_not_ask(act, change, net):
    assert act("table.query", rows=[*SALES, SALES[1] | change], sql=TOTAL) == [{"n": net}]


@pytest.mark.parametrize("word", ["Void", "VOIDED", "CXL"])
def test_another_word_for_cancelled_asks(act, word):
    rows = [SALES[0] | {"Status": word}, *SALES[1:]]
    where = compile_condition("row.Status != 'Cancelled'").evaluate
    assert word in act.question("table.filter", rows=rows, where=where).message
    assert word in act.question("table.query", rows=rows, sql=f"{TOTAL} WHERE Status <> 'Cancelled'").message


@pytest.mark.parametrize(
    "text",
    [
        f"{EXPORT}\nShowing 3 of 1031 records",
        f"{EXPORT}\n31 records",
        f"{EXPORT}\nPage 1 of 2",
        f"Export limited to the first 3 rows\n\n{EXPORT}",
    ],
)
def test_an_export_that_says_it_is_incomplete_asks(act, text):
    assert question(act, text).topic == "incomplete file"


@pytest.mark.parametrize("note", ["3 records", "Showing 3 of 3 records", "Page 1 of 1", "Limited to 5000 rows"])
def test_a_complete_export_does_not_ask(read, note):
    assert len(read(f"{EXPORT}\n{note}")) == 3


def test_an_advance_with_a_minus_among_others_asks(act):
    assert question(act, "Rep,Advance\nNadia,(50.00)\nGrace,100").topic == "minus in “Advance”"


def saved(act, *lines):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    book.save(act.folder / "book.xlsx")
    return book


def test_a_note_that_cancels_its_row_asks(act):
    book = saved(act, ["Invoice", "Net"], ["SI-1", 10], ["SI-2", 20])
    book.active["B2"].comment = Comment("Checked against the order", "Office")
    book.active["B3"].comment = Comment("CANCELLED - do not pay commission", "Office")
    book.save(act.folder / "book.xlsx")
    assert act("table.read", path="book.xlsx", answers={"struck out": "leave"}) == [{"Invoice": "SI-1", "Net": 10}]


def test_replacing_asks_before_a_typed_column_is_lost(act):
    saved(act, ["Rep", "Pay", "Payroll no"], ["Nadia", 10, "P01"])
    asked = act.question("table.write", path="book.xlsx", rows=[{"Rep": "Nadia", "Pay": 12}])
    assert (asked.topic, asked.rows[0]["C"]) == ("other columns", "P01")


def test_a_question_about_a_missing_rate_names_columns_and_no_sql(act):
    sql = "SELECT Customer, SUM(Net) * Rate AS Pay FROM rows LEFT JOIN rates USING (Customer) GROUP BY Customer"
    rates = [{"Customer": "A", "Rate": 0.05}, {"Customer": "B", "Rate": 0.04}]
    assert "whose “Net” is 150" in act.question("table.query", rows=SALES, tables={"rates": rates}, sql=sql).message


def test_rows_that_a_list_of_rates_lacks_are_asked_about_however_many_they_are(act):
    rates = [{"Customer": "A", "Rate": 0.05}]
    asked = act.question("table.join", rows=SALES, lookup=rates, keys="Customer")
    assert "6 of 9 rows have no match, and so get no “Rate”" in asked.message
    joined = act("table.join", rows=SALES, lookup=rates, keys="Customer", ifMissing="keep")
    assert [row["Rate"] for row in joined] == [None, None, 0.05] * 3
