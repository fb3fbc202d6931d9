"""What is written into a table that exists reads back as the same value, and looks like the values above it."""

from datetime import date

import openpyxl
import pytest

from tests.support.workbooks import cells_of, save_rows
from tipeline.sdk import DataError

CR, DR = '0.00" CR"', '0.00" DR"'
GERMAN = "Datum;Kunde;Betrag\r\n02.03.2026;Müller;1.200,50\r\n14.03.2026;Öz;300,00\r\n"
NEW = {"Datum": date(2026, 3, 20), "Kunde": "Bär", "Betrag": 1000.5}


def formatted(act, *cells):
    book = openpyxl.Workbook()
    book.active.append(["Ref", "Amount"])
    for at, (value, format_) in enumerate(cells, 2):
        book.active.append([f"r{at}", value])
        book.active.cell(at, 2).number_format = format_
    book.save(act.folder / "a.xlsx")
    return act.folder / "a.xlsx"


def csv(act, text, encoding="utf-8"):
    (act.folder / "a.csv").write_bytes(text.encode(encoding))
    return act.folder / "a.csv"


def write(act, path, *amounts, mode="append"):
    act("table.write", path=path, rows=[{"Ref": f"n{at}", "Amount": a} for at, a in enumerate(amounts)], mode=mode)


def read(act, path, **params):
    return [row["Amount"] for row in act("table.read", path=path, **params)]


@pytest.mark.parametrize(
    "cells",
    [
        [(500, CR), (200, DR)],
        [(500, f"{CR};{DR}"), (-200, f"{CR};{DR}")],
        [(-500, f"{DR};{CR}"), (200, f"{DR};{CR}")],
        [(500, "0.00"), (200, DR)],
        [(500, CR), (200, CR)],
        [("500.00 CR", "General"), ("200.00 DR", "General")],
    ],
)
def test_credits_and_debits_read_back_as_they_were_given(act, cells):
    path = formatted(act, *cells)
    old = read(act, path)
    write(act, path, 40, -10)
    act("table.update", path=path, key={"Ref": "r3"}, values={"Amount": -250})
    assert read(act, path) == [old[0], -250, 40, -10]
    assert "-" not in str(cells_of(path)[2][1]) or ";" in cells[0][1]
    write(act, path, -1, 2, 3, mode="replace")
    assert read(act, path) == [-1, 2, 3]


@pytest.mark.parametrize(
    ("old", "amounts", "new"),
    [
        (["500.00 CR", "200.00 DR"], [-400, 5], ["400.00 DR", "5.00 CR"]),
        (["500.00 C", "200.00 D"], [-400, 5], ["400.00 D", "5.00 C"]),
        (["500.00", "200.00 DR"], [-400, 5], ["400.00 DR", "5.00"]),
        (["19%", "7%"], [0.19, 0.075], ["19%", "7.5%"]),
        (["$5.00", "($2.00)"], [3, -4, 1.125], ["$3.00", "($4.00)", "$1.125"]),
        (["1.5", "2.25"], [7, "8.5"], ["7", "8.5"]),
        (["$5.00", "$2.00"], ["€7.00"], ["7.00 EUR"]),
    ],
)
def test_new_numbers_in_a_csv_file_look_like_their_column(act, old, amounts, new):
    path = csv(act, "Ref,Amount\n" + "".join(f"r{at},{text}\n" for at, text in enumerate(old)))
    write(act, path, *amounts)
    assert [line.split(",")[1] for line in path.read_text("utf-8-sig").splitlines()[1:]] == old + new


def test_a_total_changes_its_side(act):
    path = csv(act, "Ref,Amount\na,500.00 CR\nb,200.00 DR\nc,10.00 CR\nTotal,310.00 CR\n")
    write(act, path, -400)
    assert path.read_text().endswith("n0,400.00 DR\nTotal,90.00 DR\n")


def test_where_only_credits_are_marked_their_sign_is_asked(act):
    path = csv(act, "Ref,Amount\na,500.00\nb,200.00 CR\n")
    act.answers["sign of credits"] = "negative"
    write(act, path, 40, -10)
    assert read(act, path, credit="negative") == [500, -200, 40, -10]


def test_an_amount_does_not_take_the_currency_of_the_row_above(act):
    path = formatted(act, (5, '"€"0.00'), (6, '"$"0.00'))
    act.answers |= {"currency of “Amount”": "EUR", "currencies in “Amount”": "split"}
    write(act, path, 1, "$2.00", "£3.00")
    assert [row["Amount currency"] for row in act("table.read", path=path)] == ["€", "$", "€", "$", "GBP"]


def test_a_code_under_numbers_with_zeros_is_stored_as_a_number(act):
    path = formatted(act, (742, "00000"), (15, "00000"))
    write(act, path, "00099", "0099")
    assert [row[1] for row in cells_of(path)[3:]] == [99, "0099"]
    assert read(act, path) == ["00742", "00015", "00099", "0099"]


def test_texts_become_the_numbers_and_dates_of_a_german_file(act):
    path = csv(act, GERMAN, "cp1252")
    act("table.write", path=path, mode="append", rows=[{"Datum": "2026-03-20", "Kunde": "x", "Betrag": "12.50"}])
    assert path.read_bytes() == f"{GERMAN}20.03.2026;x;12,50\r\n".encode("cp1252")


def test_texts_under_dates_become_dates_and_one_in_doubt_is_asked_about(act):
    path = save_rows(act.folder / "a.xlsx", [["Day", "N"], [date(2026, 3, 14), 1]])
    assert act.question("table.write", path=path, mode="append", rows=[{"Day": "03/04/2026"}]).topic.startswith("date")
    days = ["16/03/2026", "03/04/2026", "17.03.2026"]
    act("table.write", path=path, mode="append", rows=[{"Day": day} for day in days])
    assert [(row[0].day, row[0].month) for row in cells_of(path)[2:]] == [(16, 3), (3, 4), (17, 3)]


@pytest.mark.parametrize(("title", "total"), [("Umsätze\r\n\r\n", "Summe;;1.500,50\r\n"), ("Umsätze;;\r\n", "")])
def test_replacing_keeps_the_form_title_and_total_of_a_csv_file(act, title, total):
    path = csv(act, title + GERMAN + total, "cp1252")
    assert act.question("table.write", path=path, rows=[{"Other": 1}]).topic == "whole file"
    act("table.write", path=path, rows=[NEW])
    total = total.replace("1.500", "1.000")
    assert path.read_bytes().decode("cp1252") == f"{title}Datum;Kunde;Betrag\r\n20.03.2026;Bär;1.000,50\r\n{total}"


def test_a_plain_csv_file_keeps_its_form_unless_the_step_names_another(act):
    path = csv(act, GERMAN, "cp1252")
    act("table.write", path=path, rows=[NEW])
    assert path.read_bytes() == "Datum;Kunde;Betrag\r\n20.03.2026;Bär;1000,5\r\n".encode("cp1252")
    act("table.write", path=path, rows=[NEW], locale="en-GB", encoding="utf-8")
    assert path.read_bytes() == "Datum,Kunde,Betrag\r\n2026-03-20,Bär,1000.5\r\n".encode()


@pytest.mark.parametrize("params", [{}, {"delimiter": ";"}, {"locale": "de-DE"}])
def test_a_nightly_csv_file_is_as_if_it_were_new(act, params):
    totalled = [{"a": "x", "n": 1}, {"a": "y", "n": 2}, {"a": "Total", "n": 3}]
    nights = [[{"b": 1, "c": 2}], [{"b": 1.5, "c": 2}], [], [{"2025": 2, "2026": 1}], totalled, totalled]
    for night, rows in enumerate(nights):
        for name in ("a.csv", f"{night}.csv"):
            act("table.write", path=name, rows=rows, **params)
        assert (act.folder / "a.csv").read_bytes() == (act.folder / f"{night}.csv").read_bytes()


def test_a_total_that_a_workflow_adds_as_text_every_night_is_there_once(act):
    for _ in range(2):
        act("table.write", path="a.csv", rows=[{"Item": "x", "Cost": 10}, {"Item": "y", "Cost": 25}])
        act("file.append", src="a.csv", data="Total,35")
    assert (act.folder / "a.csv").read_text() == "Item,Cost\nx,10\ny,25\nTotal,35"


def test_a_total_that_a_workflow_appends_every_night_is_there_once(act):
    for first, month in ((10, "March"), (11, "April")):
        act("table.write", path="a.csv", rows=[{"Item": "x", "Cost": first}, {"Item": "y", "Cost": 25}])
        act("table.write", path="a.csv", rows=[{"Item": f"Total {month}", "Cost": first + 25}], mode="append")
    assert (act.folder / "a.csv").read_text() == "Item,Cost\nx,11\ny,25\nTotal April,36\n"


def marked(act, kind, amounts):
    if kind == "csv":
        return csv(act, "Ref,Amount\n" + "".join(f"r{at},{text}\n" for at, text in enumerate(amounts, 2)))
    parts = (text.partition(" ") for text in amounts)
    return formatted(act, *((float(figure), {"CR": CR, "DR": DR, "": "0.00"}[side]) for figure, _, side in parts))


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("amounts", "new"),
    [
        (["200.00 CR", "500.00"], -40),
        (["200.00 CR", "500.00"], None),
        (["200.00 DR", "500.00", "7.00 CR"], 40),
        (["-200.00", "500.00", "7.00 CR"], 40),
    ],
)
def test_an_update_that_would_turn_the_sign_of_other_amounts_fails(act, kind, amounts, new):
    path = marked(act, kind, amounts)
    before, act.answers["sign of credits"] = path.read_bytes(), "positive"
    with pytest.raises(DataError, match="sign of its unmarked amounts"):
        act("table.update", path=path, key={"Ref": "r2"}, values={"Amount": new})
    assert path.read_bytes() == before


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("amounts", "credit", "new", "expected"),
    [
        (["200.00 CR", "500.00"], "negative", 40, [40, 500]),
        (["200.00 CR", "500.00"], "positive", 40, [40, -500]),
        (["200.00 CR", "500.00", "7.00 CR"], "positive", -40, [-40, -500, 7]),
        (["200.00 DR", "500.00"], "positive", 40, [40, 500]),
    ],
)
def test_a_mark_that_no_other_amount_needs_may_go(act, kind, amounts, credit, new, expected):
    path = marked(act, kind, amounts)
    act.answers["sign of credits"] = credit
    act("table.update", path=path, key={"Ref": "r2"}, values={"Amount": new})
    assert read(act, path, credit=credit) == expected
