"""No name, title or amount is left out unless something accounts for it."""

from datetime import date

import pytest

from tests.actions.conftest import Asked
from tests.actions.tables.test_bills_and_statements import by_answer, lines
from tests.support.pdfs import pdf_of, text_at

HEAD = "Date,Ref,Amount"
A, B, C = "2026-01-14,A1,120.10|2026-01-20,A2,330.50", "2026-02-14,B1,20.25|2026-02-20,B2,33.50", "2026-03-02,C1,7.75"
OF_A, OF_B, OF_C = ",Total,450.60", ",Total,53.75", ",Total,7.75"

# The titles of A, of B and, where it is there, of C.
TITLED = {
    "above repeated headings": (f"Ledger||Alder|{HEAD}|{A}||Birch|{HEAD}|{B}", "Alder", "Birch"),
    "with a label": (
        f"Supplier: Alder|All invoices|{HEAD}|{A}|{OF_A}|Supplier: Birch|{HEAD}|{B}|{OF_B}",
        "Supplier: Alder", "Supplier: Birch"),
    "under a page's header": (
        f"Ledger,,Page 1|Alder|{HEAD}|{A}||Ledger,,Page 2|Alder (continued)|{HEAD}|{B}"
        f"||Ledger,,Page 3|Cedar|{HEAD}|{C}",
        "Alder", "Alder", "Cedar"),
    "a page without one": (f"Alder|{HEAD}|{A}|{HEAD}|{B}||Cedar|{HEAD}|{C}", "Alder", "Alder", "Cedar"),
    "a block's second line": (
        f"Ledger|Alder|Tel 0113 496|{HEAD}|{A}||Birch|{HEAD}|{B}", "Alder > Tel 0113 496", "Birch"),
    "an account's number": (f"Account,,123|{HEAD}|{A}||Account,,456|{HEAD}|{B}", "Account 123", "Account 456"),
    "a page ends after it": (f"Ledger||{HEAD}|Alder|{A}|Birch||Ledger||{HEAD}|{B}", "Alder", "Birch"),
    "two cells": (f"{HEAD}|AL1,Alder|{A}|{OF_A}|BI1,Birch|{B}|{OF_B}", "AL1 Alder", "BI1 Birch"),
    "two cells and no totals": (f"{HEAD}|AL1,Alder|{A}|BI1,Birch|{B}", "AL1 Alder", "BI1 Birch"),
    "two lines": (
        f"{HEAD}|Alder|{A}|{OF_A}|Birch|Tel 0113 496|{B}|{OF_B}|Cedar|ACCOUNT ON HOLD|{C}|{OF_C}",
        "Alder", "Birch > Tel 0113 496", "Cedar > ACCOUNT ON HOLD"),
    "over months": (
        f"{HEAD}|Alder|January|{A}|February|{B}|Cedar|March|{C}",
        "Alder > January", "Alder > February", "Cedar > March"),
    "levels that totals show": (
        f"{HEAD}|North|Leeds|{A}|York|{B}|,Total,504.35|South|Bath|{C}|{OF_C}",
        "North > Leeds", "North > York", "South > Bath"),
    "totals on both levels": (
        f"{HEAD}|North|Leeds|{A}|{OF_A}|York|{B}|{OF_B}|,Total,504.35|South|Bath|{C}|{OF_C}|{OF_C}",
        "North > Leeds", "North > York", "South > Bath"),
    "a group without rows": (f"{HEAD}|Alder|{A}||Ash||Birch|{B}", "Alder", "Birch"),
    "like a total or a number": (
        f"{HEAD}|Alder|{A}|{OF_A}|Total|{B}|{OF_B}|118 118|{C}|{OF_C}", "Alder", "Total", "118 118"),
    "only in the totals": (f"{HEAD}|{A}|Total for Alder,,450.60|{B}|Total for Birch,,53.75", "Alder", "Birch"),
    "only beside the sums": (f"{HEAD}|{A}|Alder,,450.60|{B}|Birch,,53.75|,Total,504.35", "Alder", "Birch"),
    "only on the opening balances": (
        f"{HEAD}|Alder,Balance b/f,100|{A}|,Total,550.60|Birch,Balance b/f,10|{B}|,Total,63.75", "Alder", "Birch"),
    "a number and a name": (f"List||1001,Alder|{HEAD}|{A}||1002,Birch|{HEAD}|{B}", "1001 Alder", "1002 Birch"),
    "currencies": (f"{HEAD}|GBP|{A}|EUR|{B}", "GBP", "EUR"),
    "rows after an inner total": (
        f"{HEAD}|North|Leeds|{A}|Total Leeds,,450.60|{B}|Total North,,504.35|South|{C}|Total South,,7.75",
        "North > Leeds", "North", "South"),
    "totals of months": (f"{HEAD}|{A}|,January movement,450.60|{B}|,February movement,53.75", "", ""),
    "like a page's footer": (f"{HEAD}|Prepared foods|{A}|Continued care|{B}", "Prepared foods", "Continued care"),
    "only pages": (f"Ledger,,Page 1|{HEAD}|{A}||Ledger (continued),,Page 2|{HEAD}|{B}", "", ""),
}  # fmt: skip


def titles(rows):
    """By the first letter of the reference."""
    found = {(row["Ref"][0], " > ".join(str(v) for name, v in row.items() if "Group" in name and v)) for row in rows}
    return [title for _, title in sorted(found)]


@pytest.mark.parametrize("case", TITLED)
def test_each_row_gets_its_titles(read, case):
    text, *expected = TITLED[case]
    rows = read(lines(text))
    assert [row["Amount"] for row in rows] == [120.1, 330.5, 20.25, 33.5, 7.75][: len(expected) + 2]
    assert titles(rows) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{HEAD}|Alder|{A}|Ask Tom|{B}|,Total,504.35|Cedar|{C}|{OF_C}", ["Alder", "Alder", "Cedar"]),
        (f"{HEAD}|Alder|{A}|Ask Tom|{B}||Cedar|{C}", ["Alder", "Alder", "Cedar"]),
        (f"{HEAD}|Alder|{A}|Disputed - see Tom's mail|{B}|Cedar|{C}", ["Alder", "Alder", "Cedar"]),
        (f"{HEAD}|{A}|Ask Tom|{B}", ["", ""]),
    ],
)
def test_a_note_amid_a_group_does_not_take_its_rows(read, text, expected):
    with pytest.raises(Asked, match="seem to belong together"):
        read(lines(text))
    assert titles(read(lines(text), answers={"lines between rows": "note"})) == expected
    assert "Tom" in titles(read(lines(text), answers={"lines between rows": "title"}))[1]


def test_titles_whose_rank_nothing_shows_are_asked_about(read):
    text = lines(f"{HEAD}|North|Leeds|{A}|York|{B}|South|Bath|{C}")
    with pytest.raises(Asked, match="several titles in a row on lines 2 and 3"):
        read(text)
    assert {key: titles(read(text, answers={"titles": key})) for key in ("first", "levels", "last")} == {
        "first": ["North > Leeds", "York", "South > Bath"],
        "levels": ["North > Leeds", "North > York", "South > Bath"],
        "last": ["Leeds", "York", "Bath"],
    }


def test_a_line_over_repeated_headings_that_may_end_the_block_above_is_asked_about(act):
    rows = by_answer(act, "North|Item,Qty,Amount|a,1,10|b,2,20|South|Item,Qty,Amount|c,1,5")
    assert rows["title"][1:] == [("b", 2, 20, "North"), ("c", 1, 5, "South")]
    assert (rows["note"][2], rows["row"][2]) == (("c", 1, 5), ("South", None, None))


def test_a_title_unlike_the_others_is_asked_about(act):
    rows = by_answer(act, f"{HEAD}|Alder|{A}|Birch,Leeds,|{B}|Cedar|{C}")
    assert [row[-1] for row in rows["title"]] == ["Alder", "Alder", "Birch Leeds", "Birch Leeds", "Cedar"]


def test_titles_in_a_long_table_of_equal_groups(read):
    groups = (f"Shop x{n}|January|2026-01-14,A{n},{n}.25|February|2026-02-15,B{n},7" for n in range(2000))
    rows = read(lines("|".join([HEAD, *groups])))
    assert (len(rows), rows[-1]["Group"], rows[-1]["Group 2"]) == (4000, "Shop x1999", "February")


def test_currencies_in_the_titles_of_blocks_are_not_added_up(act, read):
    rows = read(lines(f"Account,123,GBP|{HEAD}|{A}||Account,456,EUR|{HEAD}|{B}"))
    assert "GBP and EUR" in act.question("table.summarize", rows=rows, sum="Amount").message
    assert "GBP and EUR" in act.question("table.query", rows=rows, sql="select sum(Amount) from rows").message


@pytest.mark.parametrize(
    "text",
    [
        "Alder,2026-01-14,A1,120|,2026-01-20,A2,330|,2026-03-31,Closing balance,450|Birch,2026-01-01,Opening balance,50"
        "|,2026-01-15,B1,51|,2026-03-31,Closing balance,101|Cedar,2026-02-14,C1,20|,2026-03-31,Closing balance,20",
        "Alder,2026-01-01,Balance b/f,100|,2026-01-14,A1,120|,2026-01-20,A2,330|Alder Total,,,550"
        "|Birch,2026-01-15,B1,51|Birch Total,,,51|Cedar,2026-01-01,Balance b/f,40|,2026-02-14,C1,20|Cedar Total,,,60",
        "Alder,2026-01-14,A1,120|,2026-01-20,A2,330|Alder Total,,,450|Birch,2026-01-15,B1,51|Cedar,2026-02-14,C1,20"
        "|Grand Total,,,521",
        "Alder,2026-01-14,A1,120|,2026-01-20,A2,-120|,,,0.00|Birch,2026-01-15,B1,51|Total,,,51"
        "|Cedar,2026-02-14,C1,20|Total,,,20",
    ],
)
def test_a_name_stands_once_for_its_group(read, text):
    rows = read(lines(f"Supplier,Date,Ref,Amount|{text}"))
    assert [f"{row['Supplier']} {row['Ref']}" for row in rows] == ["Alder A1", "Alder A2", "Birch B1", "Cedar C1"]


def test_a_name_on_an_opening_balance_holds_for_several_rows(read):
    text = (
        "Alder,2026-01-14,A1,120|,2026-01-20,A2,330|,,Closing balance,450|Birch,2026-01-01,Opening balance,50"
        "|,2026-01-15,B1,51|,2026-01-16,B2,52|,,Closing balance,153"
    )
    assert [row["Supplier"] for row in read(lines(f"Supplier,{HEAD}|{text}"))] == ["Alder", "Alder", "Birch", "Birch"]


def test_a_payment_under_a_statements_total_is_not_dropped_unasked(act):
    rows = by_answer(act, f"{HEAD}|{A}|,Total invoices,450.60|,Payment received,-200|,Balance due,250.60")
    assert {key: round(sum(row[2] for row in each), 2) for key, each in rows.items()} == {"read": 250.6, "leave": 450.6}


def test_an_amount_that_its_comma_has_split(act):
    rows = by_answer(act, "Text,Out,In,|a,120.00,,|b,1,080.00,|c,,80.00,")
    assert (rows["join"][1], rows["apart"][1]) == (("b", 1080, None), ("b", 1, "080.00"))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("2026.009|2026.010|2026.011", ["2026.009", "2026.010", "2026.011"]),
        ("26.0010|26.0100", ["26.0010", "26.0100"]),
        ("120.00|2026.10|80.05", [120, 2026.1, 80.05]),
    ],
)
def test_an_invoices_number_is_no_decimal(read, cells, expected):
    text = "Name,Invoice\n" + "".join(f"x,{cell}\n" for cell in cells.split("|"))
    assert [row["Invoice"] for row in read(text)] == expected


def test_equal_blocks_are_copies_unless_their_titles_differ(act, read):
    assert len(read(lines(f"{HEAD}|{A}|{OF_A}|{HEAD}|{A}|{OF_A}"))) == 2
    assert len(read(lines(f"Flat 1|{HEAD}|{A}|{OF_A}|Flat 2|{HEAD}|{A}|{OF_A}"))) == 4
    assert {key: len(rows) for key, rows in by_answer(act, f"{HEAD}|{A}|{HEAD}|{A}").items()} == {"once": 2, "all": 4}


def printed(act, *pages):
    """Reads a PDF without rules whose lines are evenly spaced."""

    def page(text):
        cells = ((x, y, cell) for y, line in enumerate(text.split("|")) for x, cell in enumerate(line.split(",")))
        return "".join(text_at(40 + 90 * x, 40 + 13 * y, cell) for x, y, cell in cells if cell)

    pdf_of(*map(page, pages)).write(act.folder / "a.pdf")
    return act("table.read", path="a.pdf")


@pytest.mark.parametrize("title", ["Statement", "Remittance advice", "|Copy"])
def test_a_second_copy_in_a_pdf_is_not_counted(act, title):
    table = f"||{HEAD}|{A}|{C}|,Total due,458.35"
    assert [row["Ref"] for row in printed(act, f"Statement{table}", title + table)] == ["A1", "A2", "C1"]


def test_titles_over_the_pages_of_a_pdf_name_their_rows(act):
    pages = f"Ledger||Alder||{HEAD}|{A}", f"Alder (continued)||{HEAD}|{B}", f"Cedar||{HEAD}|{C}"
    assert titles(printed(act, *pages)) == ["Alder", "Alder", "Cedar"]
    assert titles(printed(act, f"Alder Ltd||Statement||{HEAD}|{A}", f"Alder Ltd - Page 2||{HEAD}|{B}")) == ["", ""]


def test_debts_by_age_under_a_statement_are_not_its_table(act):
    rows = printed(act, f"{HEAD}|{A}|{B}", "Current,30 days,60 days,Amount due|53.75,450.60,0.00,504.35")
    assert [row["Ref"] for row in rows] == ["A1", "A2", "B1", "B2"]


def test_a_bank_gives_each_day_once_and_each_amount_on_a_second_line(act):
    rows = printed(
        act,
        "Date,Type,Details,Paid out,Paid in,Balance|01 Jan 26,,Brought forward,,,2000.00|14 Jan 26,BP,ALDER"
        "|,,INV A1,120.00|,DD,TOTAL GAS|,,8812771,80.00,,1800.00|16 Jan 26,CR,CUSTOMER|,,ORDER 7,,500.00,2300.00"
        "|20 Jan 26,BP,BIRCH|,,N1,30.00,,2270.00|31 Jan 26,,Carried forward,,,2270.00",
    )
    assert [tuple(row.values())[:5] for row in rows] == [
        (date(2026, 1, 14), "BP", "ALDER\nINV A1", 120, None),
        (date(2026, 1, 14), "DD", "TOTAL GAS\n8812771", 80, None),
        (date(2026, 1, 16), "CR", "CUSTOMER\nORDER 7", None, 500),
        (date(2026, 1, 20), "BP", "BIRCH\nN1", 30, None),
    ]
