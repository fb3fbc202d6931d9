"""Tickets from a weighbridge, with the slips that people make when they type them."""

from datetime import date

import openpyxl
import pytest

GROSS = [18420, 24160, 9340, 19880, 5260, 25740, 8920, 13660, 4380, 16900, 14020, 20540]
TICKETS = [
    {
        "Ticket": f"WB-{501 + at}",
        "Date": date(2026, 3, 2 + 2 * at),
        "Plate": f"KX{at} A",
        "Gross": gross,
        "Tare": 3000 + at,
    }
    for at, gross in enumerate(GROSS)
]
MARCH = "SELECT SUM(Gross - Tare) AS n FROM rows WHERE Date BETWEEN '2026-03-01' AND '2026-03-31'"


def typed(slip, delimiter=",", mark=","):
    figures = [slip if gross == 19880 else f"{gross:,}".replace(",", mark) for gross in GROSS]
    return f"Ticket{delimiter}Gross\n" + "\n".join(f'WB-{at}{delimiter}"{text}"' for at, text in enumerate(figures))


def question(act, text):
    (act.folder / "t.csv").write_text(text)
    return act.question("table.read", path="t.csv")


@pytest.mark.parametrize(
    ("slip", "delimiter", "mark"), [("19,88", ",", ","), ("19,8800", ",", ","), ("19.88", ";", ".")]
)
def test_one_slip_does_not_settle_the_decimal_mark(act, read, slip, delimiter, mark):
    text = typed(slip, delimiter, mark)
    assert question(act, text).topic == "decimal mark"
    locales = ("en-GB", "de-DE") if mark == "," else ("de-DE", "en-GB")
    assert [[row["Gross"] for row in read(text, locale=each)[2:4]] for each in locales] == [[9340, slip], [9.34, 19.88]]


def test_a_shorter_fraction_with_the_usual_decimal_mark_does_not_ask(read):
    assert [row["Gross"] for row in read(typed("19,88", ";"))[2:4]] == [9.34, 19.88]


def test_a_point_among_commas_asks(read):
    rows = read(typed("19.880"), answers={"marks in Gross": "thousands"})
    assert [row["Gross"] for row in rows] == GROSS


def test_a_second_sheet_with_two_other_headings_asks(act):
    book = openpyxl.Workbook()
    for sheet, names in ((book.active, ["Ticket", "Plate"]), (book.create_sheet("Later"), ["Ticket no", "Reg"])):
        sheet.append([*names, "Account", "Material", "Date", "Gross", "Tare"])
        sheet.append(["WB-1", "KX1", "A10", "Soil", date(2026, 3, 2), 100, 50])
    book.save(act.folder / "t.xlsx")
    assert act.question("table.read", path="t.xlsx").topic == "sheet"


@pytest.mark.parametrize(("first", "change"), [(4, {"year": 2025}), (0, {"year": 2025}), (4, {"month": 2})])
def test_two_mistyped_dates_running_ask(act, first, change):
    rows = [
        row | {"Date": row["Date"].replace(**change)} if at - first in (0, 1) else row for at, row in enumerate(TICKETS)
    ]
    for row in rows[first : first + 2]:
        act.answers[f"{next(iter(change))} of {row['Date']}"] = "correct"
    assert act("table.query", rows=rows, sql=MARCH) == [{"n": 145154}]


@pytest.mark.parametrize("change", [{"Tare": 3100}, {"Plate": "KX11A"}, {"Ticket": "WB512"}])
def test_a_ticket_that_was_entered_again_asks(act, change):
    assert "listed twice" in act.question("table.query", rows=[*TICKETS, TICKETS[-1] | change], sql=MARCH).topic


def test_three_forgotten_figures_in_twelve_ask(act):
    rows = [row | {"Tare": None} if at % 4 == 1 else row for at, row in enumerate(TICKETS)]
    assert act.question("table.query", rows=rows, sql=MARCH).topic == "empty “Tare”"


def test_tonnes_beside_kilograms_ask(read):
    text = "Ticket,Gross,Tare\nWB-1,18420 kg,11.20 tonnes\nWB-2,24160 kg,12.48 tonnes"
    assert read(text, answers={"tonnes beside kg": "convert"})[0] == {"Ticket": "WB-1", "Gross": 18420, "Tare": 11200}


def test_two_columns_headed_price_ask(read):
    rows = read("Material,Price,Price\nSoil,11,12.5\nWood,40,45", answers={"two columns Price": "last"})
    assert rows[0] == {"Material": "Soil", "Price": 12.5, "Price 2": 11}
