"""A bakery's deliveries, with the slips that a clerk makes in single cells."""

from datetime import date

import openpyxl
import pytest
from openpyxl.styles import Font

from tests.support.workbooks import save_rows
from tipeline.sdk import DataError
from tipeline.workflow.templates import compile_condition

DELIVERIES = "Date,Customer,Amount\n03/03/2026,Dove,10\n17/03/2026,Dove,25\n{},Dove,40\n24/03/2026,Elm,7\n"
RETURNS = "Date,Customer,Qty,{}\n13/03/2026,Dove,80,{}\n14/03/2026,Elm,96,{}\n17/03/2026,Alder,15,{}\n"
MARCH = [
    "Date = '2026-03'", "Date IN ('2026-03', '2026-04')", "Date LIKE '2026-03%'", "Date GLOB '2026-03*'",
    "substr(Date, 1, 7) = '2026-03'", "strftime('%Y-%m', Date) = '2026-03'", "Date <> '2026-04'", "Date = 'Mar-26'",
    "Date BETWEEN '2026-03-01' AND '2026-03-31'", "trim(Date) = '2026-03'", "Date >= '2026-03'",
    "CAST(Date AS TEXT) LIKE '2026-03%'",
]  # fmt: skip


def column(rows, name):
    return [row[name] for row in rows]


def total(act, rows, where, **params):
    return act("table.query", rows=rows, sql=f"SELECT SUM(Amount) AS Net FROM rows WHERE {where}", **params)[0]["Net"]


def kept(act, rows, where, **params):
    return column(act("table.filter", rows=rows, where=compile_condition(where).evaluate, **params), "Amount")


@pytest.mark.parametrize("typed", ["31/3", "31/03", "31 Mar", "31-Mar", "31st March", "Mar 31", "Tue 31 Mar", "31.3."])
def test_a_date_takes_the_year_of_its_column(read, typed):
    assert read(DELIVERIES.format(typed))[2]["Date"] == date(2026, 3, 31)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("15/12/2025 29/12/2025 2-Jan", date(2026, 1, 2)), ("30-Dec 13/01/2026 14/01/2026", date(2025, 12, 30)),
        ("13/01/2025 14/02/2026 3-Mar 15/04/2026", date(2026, 3, 3)), ("13/03/2026 3/4 15/04/2026", date(2026, 4, 3)),
        ("03/13/2026 3/4 04/15/2026", date(2026, 3, 4)), ("13/03/2026 14-Mar 15-Mar", date(2026, 3, 15)),
        ("13/03/2026 15/03/2025 3-Mar 14/03/2026", "3-Mar"), ("13/03/2026 14/03/2026 3-Oct", "3-Oct"),
    ],
)  # fmt: skip
def test_the_other_dates_must_leave_one_year(read, text, meant):
    rows = read("Date,Customer,Amount\n" + "".join(f"{day},Dove,{7 * 3**n}\n" for n, day in enumerate(text.split())))
    assert meant in column(rows, "Date")


@pytest.mark.parametrize(
    ("title", "name", "first", "second"),
    [
        ("Deliveries March 2026\n", "a.csv", "3-Mar", date(2026, 3, 3)), ("", "2026-03.csv", "3/3", date(2026, 3, 3)),
        ("January 2026\n", "a.csv", "30 Dec", date(2025, 12, 30)), ("", "a.csv", "3-Mar", "3-Mar"),
        ("Deliveries 2026\n", "a.csv", "30 Dec", "30 Dec"), ("Year 2025/26\n", "a.csv", "3-Mar", "3-Mar"),
    ],
)  # fmt: skip
def test_a_title_gives_the_year(read, title, name, first, second):
    other = "17/3" if "/" in first else "17 Jan"
    assert read(f"{title}Date,Customer,Amount\n{first},Dove,10\n{other},Elm,25\n", name)[0]["Date"] == second


def test_the_other_files_of_a_folder_give_the_year(act):
    (act.folder / "a.csv").write_text(DELIVERIES.format("31/03/2026"))
    (act.folder / "b.csv").write_text("Date,Customer,Amount\n3-Mar,Alder,100\n10-Mar,Birch,300\n")
    assert total(act, act("table.readFolder", folder="."), "Date = '2026-03'") == 482


@pytest.mark.parametrize("where", MARCH)
def test_a_month_has_all_its_rows_or_the_query_stops(act, read, where):
    assert total(act, read(DELIVERIES.format("31/3")), where) == 82
    for typed in ("tbc", "31/03/206", "31/02/2026", "3 Oct", "30.3"):
        with pytest.raises(DataError, match=f"Row 3, column “Date”: “?{typed}"):
            total(act, read(DELIVERIES.format(typed)), where)
    rows = read(DELIVERIES.format(""))
    question = act.question("table.query", rows=rows, sql=f"SELECT SUM(Amount) FROM rows WHERE {where}")
    assert question.message.startswith("Row 3 has a figure but nothing under “Date”")
    assert total(act, rows, where, **question.choices[0].params) == 82


@pytest.mark.parametrize("typed", ["tbc", "31/03/206", 30.3])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT MIN(Date) FROM rows", "SELECT * FROM rows ORDER BY Date", "SELECT Date FROM rows ORDER BY 1",
        "SELECT MAX(d) FROM (SELECT Date AS d FROM rows)", "SELECT * FROM rows WHERE Date = '2026-03-31'",
        "SELECT a.Amount FROM rows a JOIN rows b ON a.Date = b.Date", "SELECT Date + 30 FROM rows",
        "SELECT CASE Date WHEN '2026-03' THEN 1 END FROM rows", "SELECT rank() OVER (ORDER BY Date) FROM rows",
        "SELECT substr(Date, 1, 7), SUM(Amount) FROM rows GROUP BY 1", "SELECT Date AS d FROM rows WHERE d = '2026-03'",
    ],
)  # fmt: skip
def test_a_query_names_the_cell_that_is_no_date(act, typed, sql):
    rows = [{"Date": day, "Amount": 5} for day in (date(2026, 3, 3), date(2026, 3, 17), typed, date(2026, 3, 24))]
    with pytest.raises(DataError, match=f"Row 3, column “Date”: “?{typed}"):
        act("table.query", rows=rows, sql=sql)


def test_a_cell_that_is_no_date_can_be_left_out_or_found(act, read):
    rows = read(DELIVERIES.format("tbc"))
    assert total(act, rows, "Date = '2026-03' AND Date <> 'tbc'") == 42
    assert total(act, rows, "Date = '2026-03' AND Customer = 'Elm'") == 7
    assert total(act, rows, "Date = 'TBC'") == 40
    assert kept(act, rows, 'row.Date == "tbc"') == [40]
    assert kept(act, rows, 'row.Date != "tbc" and row.Date == "2026-03-24"') == [7]


@pytest.mark.parametrize("typed", ["tbc", "31/03/206", "3 Oct"])
@pytest.mark.parametrize(
    "where", ['row.Date == "2026-03-24"', 'row.Date != "2026-03-24"', 'row.Date contains "2026-03"']
)
def test_a_filter_names_the_cell_that_is_no_date(act, read, typed, where):
    with pytest.raises(DataError, match=f"Row 3, column “Date”: “{typed}"):
        kept(act, read(DELIVERIES.format(typed)), where)


def test_dates_that_all_lack_a_year_are_in_no_month(act, read):
    rows = read("Date,Customer,Amount\n3-Mar,Alder,100\n10-Mar,Birch,300\n")
    for where in ("Date = '2026-03'", "Date LIKE '2026-03%'", "Date < '2026-04-01'"):
        with pytest.raises(DataError, match="3-Mar"):
            total(act, rows, where)
    with pytest.raises(DataError, match="“3-Mar” has no year"):
        kept(act, rows, 'row.Date == "2026-03-03"')
    assert total(act, rows, "Date = '3-Mar'") == 100


@pytest.mark.parametrize(
    "where", ["Date = '31 Mar'", "Date = 'March'", "Date LIKE '%/03/2026'", "Date = '2026-3'", "Date = '2026-13'"]
)
def test_a_test_that_no_date_can_pass_fails(act, read, where):
    with pytest.raises(DataError, match="none can match"):
        total(act, read(DELIVERIES.format("31/03/2026")), where)


def test_text_among_quantities_is_not_just_another_quantity(act):
    rows = [{"Amount": 10}, {"Amount": "ten"}, {"Amount": 7}]
    for where in ("Amount = '10'", "Amount IN ('10', '7')", "Amount LIKE '1%'", "Amount = 10"):
        with pytest.raises(DataError, match="Row 2, column “Amount”: “ten”"):
            total(act, rows, where)
    with pytest.raises(DataError, match="Row 2, column “Amount”: “ten”"):
        kept(act, rows, 'row.Amount == "10"')


@pytest.mark.parametrize("where", ['row.Date == "2026-03-17"', 'row.Date != empty and row.Date < "2026-03-18"'])
def test_a_filter_asks_about_a_forgotten_date(act, read, where):
    rows = read(DELIVERIES.format(""))
    above, skip = act.question("table.filter", rows=rows, where=compile_condition(where).evaluate).choices
    assert kept(act, rows, where, **above.params)[-2:] == [25, 40]
    assert kept(act, rows, where, **skip.params)[-1] == 25


def test_an_empty_date_that_cannot_matter_or_is_meant_raises_no_question(act, read):
    rows = read(DELIVERIES.format(""))
    assert total(act, rows, "Customer = 'Dove'") == 75
    assert total(act, rows, "Date = '2026-03' OR Date IS NULL") == 82
    assert kept(act, rows, "row.Date == empty") == [40]
    assert kept(act, rows, 'row.Customer == "Elm" and row.Date == "2026-03-24"') == [7]
    unpaid = [{"Paid on": row["Date"], "Amount": row["Amount"]} for row in rows]
    assert total(act, unpaid, """"Paid on" = '2026-03'""") == 42


@pytest.mark.parametrize(
    ("action", "step"),
    [
        ("table.query", {"sql": "SELECT SUM(Amount) AS Amount FROM rows"}),
        ("table.summarize", {"sum": ["Amount"]}),
        ("table.pivot", {"by": [], "across": "Kind", "value": "Amount"}),
    ],
)
def test_a_total_asks_about_a_forgotten_amount(act, read, action, step):
    rows = read(
        "Item,Kind,Qty,Price,Amount\nRoll,Amount,10,0.5,5\nLoaf,Amount,4,3,\nBun,Amount,3,2,6\nPie,Amount,7,4,28\n"
    )
    choices = act.question(action, rows=rows, **step).choices
    assert [act(action, rows=rows, **step, **choice.params)[0]["Amount"] for choice in choices] == [51, 39]


@pytest.mark.parametrize("typed", ["(5)", "-5", "5-"])
def test_a_minus_among_returns_is_asked_about(act, read, typed):
    (act.folder / "table.csv").write_text(text := RETURNS.format("Returned", typed, 4, 2))
    question = act.question("table.read", path="table.csv")
    assert "-5 on line 2" in question.message
    answered = [column(read(text, **choice.params), "Returned") for choice in question.choices]
    assert answered == [[5, 4, 2], [-5, -4, -2], [-5, 4, 2]]
    assert column(read(RETURNS.format("Adjustment", typed, 4, 2)), "Adjustment") == [-5, 4, 2]


def test_a_file_whose_returns_are_all_negative(act, read):
    (act.folder / "b.csv").write_text(RETURNS.format("Returned", 1, 3, 6))
    step = {
        "rows": read(RETURNS.format("Returned", -5, -4, -2)),
        "sql": "SELECT SUM((Qty - Returned) * 2) AS N FROM rows",
    }
    assert act("table.query", **step, **act.question("table.query", **step).choices[0].params) == [{"N": 360}]
    assert act("table.query", rows=step["rows"], sql="SELECT SUM(Qty + Returned) AS N FROM rows") == [{"N": 180}]
    question = act.question("table.readFolder", folder=".")
    assert "-5 in table.csv, but 1 in b.csv" in question.message
    assert column(act("table.readFolder", folder=".", **question.choices[0].params), "Returned") == [1, 3, 6, 5, 4, 2]


def test_a_remark_beside_one_file_s_rows_is_shown(act):
    (act.folder / "a.csv").write_text(DELIVERIES.format("31/03/2026"))
    (act.folder / "b.csv").write_text("Date,Customer,Amount,\n13/04/2026,Alder,100,\n14/04/2026,Birch,300,ring first\n")
    with pytest.raises(DataError, match=r"b\.csv has “ring first” in column D.*Birch, 300"):
        act("table.readFolder", folder=".")


@pytest.mark.parametrize("why", ["struck out", "filter"])
def test_a_ditto_mark_stands_for_the_row_above_even_if_that_does_not_count(act, why):
    rows = [["Customer", "Item", "Qty"], ["Dove", "Roll", 10], ["Elm", "Loaf", 4], ['"', "Bun", 3], ["Ash", "Pie", 8]]
    book = openpyxl.load_workbook(path := save_rows(act.folder / "a.xlsx", rows))
    if why == "filter":
        book.active.auto_filter.ref = "A1:C5"
        book.active.auto_filter.add_filter_column(1, ["Roll", "Bun", "Pie"])
        book.active.row_dimensions[3].hidden = True
    else:
        for cell in book.active[3]:
            cell.font = Font(strike=True)
    book.save(path)
    found = act("table.read", path="a.xlsx", answers={"struck out": "leave", "filter": "visible"})
    assert [(row["Customer"], row["Qty"]) for row in found] == [("Dove", 10), ("Elm", 3), ("Ash", 8)]


def test_a_query_asks_before_it_hands_on_a_line_without_a_price(act):
    rows = [{"Qty": 3, "Price": 2}, {"Qty": 4, "Price": None}]
    question = act.question("table.query", rows=rows, sql="SELECT ROUND(Qty * Price, 2) AS Net FROM rows")
    assert "“Price” is empty for row 2" in question.message


@pytest.mark.parametrize("on", ["TRIM(p.Name) = b.Name", "lower(trim(p.Name)) = lower(b.Name)"])
def test_a_join_on_tidied_keys_asks_about_similar_ones(act, on):
    tables = {"b": [{"Name": "Birch Inn"}], "p": [{"Name": " Birch Inn Ltd", "Paid": 80}]}
    step = {"tables": tables, "sql": f"SELECT Paid FROM b LEFT JOIN p ON {on}"}
    assert act("table.query", **step, **act.question("table.query", **step).choices[0].params) == [{"Paid": 80}]


@pytest.mark.parametrize("typed", ["20/03/2025", "20/03/2062"])
def test_a_lone_date_with_another_year_is_asked_about(act, read, typed):
    rows = read(DELIVERIES.format(typed))
    asked = act.question("table.query", rows=rows, sql="SELECT * FROM rows WHERE Date = '2026-03'")
    assert [total(act, rows, "Date = '2026-03'", **choice.params) for choice in asked.choices] == [82, 42]
    where = 'row.Date >= "2026-03-18" and row.Date < "2026-04-01"'
    asked = act.question("table.filter", rows=rows, where=compile_condition(where).evaluate)
    assert kept(act, rows, where, **asked.choices[0].params) == [40, 7]
    assert (
        total(act, read(DELIVERIES.format("20/08/2025")), "Date = '2026-03'", answers={"month of 2025-08-20": "keep"})
        == 42
    )


@pytest.mark.parametrize("item", ["Cake", None])
@pytest.mark.parametrize(
    "tables",
    [
        "lines l JOIN prices p USING (Item) WHERE Qty > 0",
        "prices p INNER JOIN lines l ON l.Item = p.Item WHERE Qty > 0",
        "lines l, prices p WHERE p.Item = l.Item AND Qty > 0",
    ],
)  # fmt: skip
def test_a_plain_join_asks_before_it_drops_a_line_without_a_price(act, item, tables):
    lines = [{"Item": "Roll", "Qty": 10}, {"Item": item, "Qty": 4}]
    prices = [{"Item": "Roll", "Price": 2}, {"Item": "Bun", "Price": 3}]
    step = {"tables": {"lines": lines, "prices": prices}, "sql": f"SELECT SUM(Qty * Price) AS Net FROM {tables}"}
    question = act.question("table.query", **step)
    assert "“Price” is empty for row 2 of lines" in question.message
    assert act("table.query", **step, **question.choices[0].params) == [{"Net": 20}]
    assert act("table.query", tables=step["tables"], sql=step["sql"] + " AND Qty > 5") == [{"Net": 20}]


def test_a_look_up_by_day_names_the_cell_that_is_no_date(act, read):
    with pytest.raises(DataError, match="Row 3, column “Date”: “tbc”"):
        act(
            "table.join",
            rows=read(DELIVERIES.format("tbc")),
            lookup=[{"Date": date(2026, 3, 3), "Rate": 1}],
            keys="Date",
        )
