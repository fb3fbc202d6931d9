"""Price lists, delivery lists and statements as suppliers lay them out."""

import pytest
import xlsxwriter


def totals_by_answer(act, text, column="Amount"):
    (act.folder / "a.csv").write_text(text.replace("|", "\n") + "\n", "utf-8")
    choices = act.question("table.read", path="a.csv").choices
    return {c.key: sum(row[column] for row in act("table.read", path="a.csv", **c.params)) for c in choices}


@pytest.mark.parametrize(
    "text",
    [
        "Ref,Amount,Dr/Cr|I1,200.00,DR|P1,150.00,CR|I2,120.00,Dr",
        "Beleg;Amount;S/H|R1;200,00;S|Z1;150,00;H|R2;120,00;S",
        "Ref,Amount,|I1,200.00,|P1,150.00,CR|I2,120.00,",
        "Type,Ref,Text,Amount|Debit,I1,a,200|Credit,P1,b,150|Debit,I2,c,120",
        "Ref,Direction,Amount|I1,OUT,200|P1,IN,150|I2,OUT,120",
        "Ref,Type,Amount|I1,Invoice,200|P1,Credit Note,150|I2,Invoice,120",
        "Ref,Type,Amount|I1,Invoice,200|P1,Payment,150|I2,Invoice,120",
        "Ref,Type,Amount|I1,Withdrawal,200|P1,Deposit,150|I2,Payment,120",
    ],
)
def test_a_column_of_sides_asks_for_the_signs(act, text):
    assert totals_by_answer(act, text) == {"credits": 170, "debits": -170, "none": 470}


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("Ref,Amount,Dr/Cr\nI1,-200,DR\nP1,150,CR\n", [-200, 150]),
        ("Ref,Amount,Dr/Cr\nI1,200,DR\nP1,150,DR\n", [200, 150]),
        ("Ref,Amount,Grade\nI1,200,C\nP1,150,D\n", [200, 150]),
        ("Ref,Amount,Note\nI1,200,\nP1,150,Deposit\n", [200, 150]),
        ("Ref,Amount,Card type\nI1,200,Debit\nP1,150,Credit\n", [200, 150]),
    ],
)
def test_nothing_is_asked_where_sides_add_nothing(read, text, amounts):
    assert [row["Amount"] for row in read(text)] == amounts


STATEMENT = (
    "Date,Ref,Details,Amount,Balance|2026-03-01,,{},500,500|2026-03-13,I1,Goods,200,700|2026-03-20,I2,Goods,120,820"
)


@pytest.mark.parametrize("label", ["Previous statement", "Balance from last statement", "Account rendered"])
def test_the_last_statement_is_an_opening_balance(read, label):
    assert [row["Amount"] for row in read(STATEMENT.format(label).replace("|", "\n") + "\n")] == [200, 120]


def test_a_first_row_without_a_reference_may_be_an_opening_balance(act):
    assert totals_by_answer(act, STATEMENT.format("Outstanding from February")) == {"total": 320, "data": 820}


def test_rows_under_a_title_after_the_total_are_asked_about(act):
    text = "Article,Text,Amount|A1,Bolt,45|A2,Nut,55|,Total,100||Back orders,,|A3,Clip,12|A4,Pin,8"
    assert totals_by_answer(act, text) == {"leave": 100, "read": 120}


def test_blocks_side_by_side_can_be_one_list(act):
    text = "Code,Amount,,Code,Amount|A1,10,,B1,1|A2,20,,B2,2|A3,40,,Total,3"
    assert totals_by_answer(act, text)["stack"] == 73


def test_a_ditto_mark_is_the_value_above_unless_it_means_inches(read):
    rows = read(
        'Supplier,Unit,Amount\nAcme,mm,45\n"""","""",24\n〃,mm,9\nBolt,mm,〃\n', answers={"ditto marks in Unit": "keep"}
    )
    assert [tuple(row.values()) for row in rows] == [
        ("Acme", "mm", 45), ("Acme", '"', 24), ("Acme", "mm", 9), ("Bolt", "mm", 9)
    ]  # fmt: skip


def test_numbers_under_a_merged_heading_are_headings(act):
    with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "Code")
        sheet.merge_range("B1:C1", "Price from", None)
        for at, row in enumerate([[None, 1, 100], ["A1", 4.5, 4], ["A2", 2.5, 2]], 1):
            sheet.write_row(at, 0, row)
    assert act("table.read", path="a.xlsx") == [
        {"Code": "A1", "Price from 1": 4.5, "Price from 100": 4},
        {"Code": "A2", "Price from 1": 2.5, "Price from 100": 2},
    ]


def test_sections_in_different_currencies_are_not_added_up_unasked(act, read):
    text = "Invoice,Date,Amount|EUR account,,|I1,2026-03-13,45|I2,2026-03-14,55|Total EUR,,100"
    rows = read(f"{text}|USD account,,|I3,2026-03-15,20|I4,2026-03-16,30|Total USD,,50|".replace("|", "\n"))
    separate = act.question("table.summarize", rows=rows, sum=["Amount"]).choices[0]
    assert [row["Amount"] for row in act("table.summarize", rows=rows, sum=["Amount"], **separate.params)] == [100, 50]


def test_a_total_may_count_its_items(read):
    assert [row["Amount"] for row in read("Article,Amount\nA1,20\nA2,15\nTotal (2 items),35\n")] == [20, 15]


def test_the_payment_of_a_balance_is_not_dropped_unasked(act):
    text = "Date,Details,Amount|2026-03-14,Deposit,300.00|2026-03-20,Second instalment,200.00|2026-03-28,Balance,500.00"
    assert totals_by_answer(act, text) == {"total": 500, "data": 1000}


@pytest.mark.parametrize(
    "source",
    [
        "rows JOIN c ON rows.Account = c.Account",
        "c JOIN rows USING (Account)",
        "rows WHERE Account IN (SELECT Account FROM c)",
    ],
)
def test_a_query_asks_about_leading_zeros(act, source):
    rows = [{"Account": 742, "Amount": 100}, {"Account": 815, "Amount": 50}, {"Account": 12345, "Amount": 1}]
    accounts = [{"Account": "00742"}, {"Account": "00815"}, {"Account": 12345}]
    given = {"sql": f"SELECT SUM(Amount) AS Total FROM {source}", "rows": rows, "tables": {"c": accounts}}
    choices = act.question("table.query", **given).choices
    assert {c.key: act("table.query", **given, **c.params)[0]["Total"] for c in choices} == {"ignore": 151, "count": 1}
    assert rows[0]["Account"] == 742


def test_a_query_asks_before_it_adds_up_currencies(act):
    rows = [{"Id": 1, "Currency": "EUR", "Amount": 100}, {"Id": 2, "Currency": "USD", "Amount": 50}]
    sql = "SELECT SUM(Amount) AS Total FROM rows"
    question = act.question("table.query", sql=sql, rows=rows)
    assert "EUR and USD" in question.message
    assert act("table.query", sql=sql, rows=rows, **question.choices[0].params) == [{"Total": 150}]
    for apart in ("Currency", "Id"):
        assert act("table.query", sql=f"{sql} GROUP BY {apart}", rows=rows) == [{"Total": 100}, {"Total": 50}]


def test_a_sum_formula_in_one_block_takes_no_row_from_the_next(act):
    with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["Code", "A1", "A2", "Total"])
        sheet.write_column("B1", ["Amount", 10, 20])
        sheet.write_formula("B4", "=SUM(B2:B3)", None, 30)
        sheet.write_column("D1", ["Code", "B1", "B2", "B3", "B4"])
        sheet.write_column("E1", ["Amount", 1, 5, 17, 2])
    rows = act("table.read", path="a.xlsx", answers={"blocks": "stack"})
    assert [row["Amount"] for row in rows] == [10, 20, 1, 5, 17, 2]


def test_a_column_of_sides_counts_even_if_the_step_does_not_list_it(act):
    (act.folder / "a.csv").write_text("Ref,Amount,Dr/Cr\nI1,200,DR\nP1,150,CR\n")
    given = {"path": "a.csv", "columns": ["Amount"]}
    credits = act.question("table.read", **given).choices[0]
    assert act("table.read", **given, **credits.params) == [{"Amount": 200}, {"Amount": -150}]
