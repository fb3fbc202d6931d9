"""Count sheets and cost lists, with corrections inside cells, footnotes, and prices per 100."""

import openpyxl
import pytest
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont


@pytest.mark.parametrize("strings", ["shared", "inline"])
def test_struck_out_and_raised_digits_are_no_part_of_a_figure(act, strings):
    lines = [["Code", "Counted"], ["A-1", 7], ["A-2", 8], ["A-3", 9], ["A-4", 9]]
    if strings == "shared":
        with xlsxwriter.Workbook(act.folder / "t.xlsx") as book:
            sheet = book.add_worksheet()
            for at, line in enumerate(lines):
                sheet.write_row(at, 0, line)
            sheet.write_rich_string("B2", book.add_format({"font_strikeout": True}), "110", " 120")
            sheet.write_rich_string("B3", "36", book.add_format({"font_script": 1}), "1")
    else:
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.active["B2"] = CellRichText(TextBlock(InlineFont(strike=True), "110"), " 120")
        book.active["B3"] = CellRichText("36", TextBlock(InlineFont(vertAlign="superscript"), "1"))
        book.save(act.folder / "t.xlsx")
    assert [row["Counted"] for row in act("table.read", path="t.xlsx")] == [120, "36¹", 9, 9]


def test_the_same_in_a_web_page(read):
    cells = ["<del>110</del> 120", "36<sup>1</sup>", "9", "9"]
    rows = "".join(f"<tr><td>A-{at}</td><td>{cell}</td></tr>" for at, cell in enumerate(cells))
    page = f"<meta charset=utf-8><table><tr><th>Code</th><th>Qty</th></tr>{rows}</table>"
    assert [row["Qty"] for row in read(page, name="t.html")] == [120, "36¹", 9, 9]


def costs(act, *formats, title=None):
    book = openpyxl.Workbook()
    for line in [*[[title], []] * bool(title), ["Code", "Cost"], ["A-1", 4], ["A-2", 1450], ["A-3", 375]]:
        book.active.append(line)
    for at, format_ in enumerate(formats, 2):
        book.active.cell(at, 2).number_format = format_
    book.save(act.folder / "t.xlsx")
    return {"path": "t.xlsx"}


@pytest.mark.parametrize("case", ["title", "format"])
def test_costs_per_100_ask(act, case):
    params = (
        costs(act, title="All costs are per 100 units") if case == "title" else costs(act, *['£0.00" per 100"'] * 3)
    )
    act.answers[act.question("table.read", **params).topic] = "convert"
    assert [row["Cost"] for row in act("table.read", **params)] == [0.04, 14.5, 3.75]


def test_one_cost_that_is_shown_per_100_stays_text(act):
    assert act("table.read", **costs(act, '0.00" /100"'))[0]["Cost"] == "4 /100"


@pytest.mark.parametrize(("old", "new"), [("Total: -£12.20", "Total: -£55.60"), ("Total: -12.20", "Total: -55.60")])
def test_a_negative_total_in_a_text_follows_the_rows(act, old, new):
    book = openpyxl.Workbook()
    for line in [[old], [], ["Code", "Value"], ["A-1", -15.2], ["A-2", 3]]:
        book.active.append(line)
    book.save(act.folder / "t.xlsx")
    act("table.write", path="t.xlsx", rows=[{"Code": "A-1", "Value": -60.6}, {"Code": "A-2", "Value": 5}])
    assert openpyxl.load_workbook(act.folder / "t.xlsx").active["A1"].value == new


@pytest.mark.parametrize(("figure", "meant"), [("1,250", 1250), ("3,75", 3.75)])
def test_digits_that_have_spilled_into_the_notes_ask(read, figure, meant):
    text = f"Code,Cost,Notes\nA-1,12.50\nA-2,{figure}\nA-3,7.25,old stock\nA-4,3.10\nA-5,4.00\nA-6,9.00\n"
    assert read(text, answers={"split amounts": "join"})[1] == {"Code": "A-2", "Cost": meant, "Notes": None}


def test_pieces_and_each_are_read(read):
    rows = read("Code,Counted,Cost\nA-1,120 pcs,£0.42 each\nA-2,36,£3.75 each")
    assert [(row["Counted"], row["Cost"]) for row in rows] == [(120, 0.42), (36, 3.75)]
