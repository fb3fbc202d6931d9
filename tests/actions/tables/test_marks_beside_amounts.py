"""Directions, units, levies and strokes change what an amount counts for."""

from datetime import date

import openpyxl
import pytest

from tests.support import xlsb
from tests.support.workbooks import save_rows


def column(rows, name="Amount"):
    return [row[name] for row in rows]


@pytest.mark.parametrize(
    ("up", "down"),
    [
        ("Paid in", "Paid out"), ("Money In", "Money Out"), ("Zahlungseingang", "Zahlungsausgang"), ("Tulo", "Meno"),
        ("Incoming transfer", "Outgoing transfer"), ("Payment received", "Payment sent"), ("Sell", "Buy"),
        ("Sale", "Refund"), ("Payment", "Purchase"),
    ],
)  # fmt: skip
def test_words_for_the_two_directions_give_signs(act, read, up, down):
    text = f"Kind,Amount\n{up},100\n{down},30\n{up},5\n"
    assert column(read(text, answers={"signs in Amount": "debits"})) == [100, -30, 5]
    assert act.question("table.read", path="table.csv").topic == "signs in “Amount”"


@pytest.mark.parametrize(
    ("text", "answers", "expected"),
    [
        ("Direction,Amount\nMapato,100\nMatumizi,30\n", {"sign of Mapato": "positive", "sign of Matumizi": "negative"},
         [100, -30]),
        ("Type,Amount\nDeposit,100\nWithdrawal,30\nFee,2\n", {"signs in Amount": "debits", "sign of Fee": "negative"},
         [100, -30, -2]),
        ("Type,Amount\nDeposit,100\nWithdrawal,30\nFee,2\n", {"signs in Amount": "none"}, [100, 30, 2]),
    ],
)  # fmt: skip
def test_an_unknown_direction_is_asked_about(act, read, text, answers, expected):
    assert column(read(text, answers=answers)) == expected
    assert "which way each goes" in act.question("table.read", path="table.csv").message


@pytest.mark.parametrize("pair", [("North", "South"), ("In stock", "Out of stock"), ("Dine in", "Take out")])
def test_two_other_words_are_no_directions(read, pair):
    assert column(read(f"Kind,Amount\n{pair[0]},100\n{pair[1]},30\n")) == [100, 30]


def test_a_levy_is_a_charge_and_a_sales_tax_is_not(act, read):
    text = "Item,Qty,Amount\nRoom,2,200\nMeal,2,30\nSubtotal,,230\n{} 5%,,11.5\nVAT 10%,,23\nTotal,,264.5\n"
    assert column(read(text.format("NY sales tax"))) == [200, 30]
    assert column(read(text.format("City tax"), answers={"charges": "read"})) == [200, 30, 11.5]
    assert "“City tax 5%”" in act.question("table.read", path="table.csv").message


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("Ref", "4409 4410- 4411", ["4409", "4410-", "4411"]),
        ("Invoice", "4409 (4410) 4411", ["4409", "(4410)", "4411"]),
        ("Job", "4409 4410- R4412", ["4409", "4410-", "R4412"]),
        ("Amount", "4409 4410- 4411", [4409, -4410, 4411]),
        ("Invoice", "120 4410- 75", [120, -4410, 75]),
    ],
)
def test_a_dash_after_a_reference_is_no_sign(read, heading, cells, expected):
    text = f"Name,{heading}\n" + "".join(f"{name},{cell}\n" for name, cell in zip("abc", cells.split(), strict=True))
    assert column(read(text), heading) == expected


@pytest.mark.parametrize("off", [-2, 2])
def test_a_lone_date_that_may_start_with_this_year_is_asked_about(act, read, off):
    day = date(year := date.today().year, 5, min(year % 100 + off, 31))
    assert column(read(f"Order,Date\nS1,{day:%y-%m-%d}\n", answers={"date order": "year-first"}), "Date") == [day]
    assert act.question("table.read", path="table.csv").topic == "date order"


@pytest.mark.parametrize(
    "row",
    [
        "<tr><td><s>Cup</s><td>25", "<tr><td>Cup<td><b><del>25</del></b>", "<tr class='a void'><td>Cup<td>25",
        "<tr><td style='text-decoration: line-through'>Cup<td>25",
    ],
)  # fmt: skip
def test_a_struck_row_in_a_web_page_is_asked_about(act, read, row):
    style = "<style>.void {text-decoration:line-through} .a {text-line-through:none}</style>"
    page = f"<html>{style}<table><tr><th>Item<th>Amount<tr class=a><td>Pen<td>10{row}</table>"
    assert column(read(page, "a.html", answers={"struck out": "leave"})) == [10]
    assert act.said == ["Left out of a.html: row 3 (struck out)."]
    assert act.question("table.read", path="a.html").topic == "struck out"


def test_a_struck_row_in_a_binary_workbook_is_asked_about(act):
    sheet = xlsb.sheet([["Item", "Amount"], ["Pen", 10], ["Cup", (25, 2)], ["Mug", (7, 1)]])
    path = xlsb.save_xlsb(act.folder / "a.xlsb", {"Sheet": sheet}, ["0.0", "0.00"], struck=[2])
    assert act.question("table.read", path=path).topic == "struck out"
    assert column(act("table.read", path=path, answers={"struck out": "leave"})) == [10, 7]


def test_miles_are_not_added_to_kilometres(act):
    def save(*units):
        book = openpyxl.load_workbook(path := save_rows(act.folder / "a.xlsx", [["Trip", "Way"], ["a", 12], ["b", 1]]))
        for row, unit in enumerate(units, 2):
            book.active.cell(row, 2).number_format = f'0.0" {unit}"'
        book.save(path)
        return path

    assert column(act("table.read", path=save("miles", "mi")), "Way") == [12, 1]
    assert "km and mi" in act.question("table.read", path=save("km", "mi")).message
    rows = act("table.read", path="a.xlsx", answers={"units in Way": "split"})
    assert [(row["Way"], row["Way unit"]) for row in rows] == [(12, "km"), (1, "mi")]


@pytest.mark.parametrize(
    ("cells", "answer", "total"),
    [("7.5 7:30 8", None, 23), ("7.75 7:30", None, "15:15"), ("7.20 7:30", "minutes", "14:50"),
     ("7.20 7:30", "decimal", "14:42"), ("7.50 7:30", "decimal", "15:00")],
)  # fmt: skip
def test_decimal_hours_add_up_with_hours_and_minutes(act, read, cells, answer, total):
    text = "Name,Hours\n" + "".join(f"Ann,{cell}\n" for cell in cells.split())
    rows = read(text, answers={"hours in Hours": answer} if answer else {})
    assert total in act("table.summarize", rows=rows, by="Name", sum="Hours")[0].values()
    if answer:
        assert act.question("table.read", path="table.csv").topic == "hours in “Hours”"


def test_a_text_file_with_a_folders_headings_is_asked_about(act):
    (act.folder / "1.csv").write_text("Item,Amount\nPen,10\n")
    (act.folder / "notes.txt").write_text("Each item has an amount.\n")
    assert column(act("table.readFolder", folder=".")) == [10]
    (act.folder / "2.txt").write_text("Item\tAmount\nCup\t25\n", "utf-16")
    assert "2.txt" in act.question("table.readFolder", folder=".").message
    assert column(act("table.readFolder", folder=".", answers={"text files": "read"})) == [10, 25]
    (act.folder / "other.csv").write_text("Item,Amount\nMug,7\n")
    assert column(act("table.readFolder", folder=".", pattern="1*")) == [10]
