"""Strokes and currencies in a PDF's table count as they do in a workbook."""

import pytest
from openpyxl import Workbook
from pypdf.generic import ArrayObject, FloatObject

from tests.support.pdfs import as_pdf_object, pdf_of, text_at

LINES = [("Item", "Qty", "Amount"), ("Tea", "1", "10.00"), ("Cake", "2", "20.00"), ("Buns", "3", "45.00")]
BASE = 660
"""Of the line with the cake."""


def bill(lines=LINES, drawn=""):
    cells = (text_at(60 + 150 * x, 100 + 20 * y, cell) for y, line in enumerate(lines) for x, cell in enumerate(line))
    return pdf_of("".join(cells) + drawn)


def marked_in_a_viewer():
    pdf, corners = bill(), (58, BASE + 9, 400, BASE + 9, 58, BASE - 2, 400, BASE - 2)
    points = {"/QuadPoints": corners, "/Rect": corners[2:6]}
    mark = {"/Type": "/Annot", "/Subtype": "/StrikeOut"} | {
        k: ArrayObject(map(FloatObject, v)) for k, v in points.items()
    }
    pdf.add_annotation(0, as_pdf_object(mark))
    return pdf


@pytest.mark.parametrize(
    "pdf",
    [
        lambda: bill(drawn=f"55 {BASE + 3} m 400 {BASE + 3} l S"),
        lambda: bill(drawn=f"360 {BASE + 2.5} 25 0.5 re f"),
        marked_in_a_viewer,
    ],
)
def test_a_struck_out_row_asks(act, pdf):
    pdf().write(act.folder / "a.pdf")
    leave = act.question("table.read", path="a.pdf").choices[0].params
    assert leave == {"answers": {"struck out": "leave"}}
    assert [row["Amount"] for row in act("table.read", path="a.pdf", **leave)] == [10, 45]
    assert act.question("pdf.extractTables", path="a.pdf").topic == "struck out"
    assert [row["Item"] for row in act("pdf.extractTables", path="a.pdf", **leave)[0]] == ["Tea", "Buns"]


def test_an_underlined_row_does_not(act):
    bill(drawn=f"55 {BASE - 1} m 400 {BASE - 1} l S").write(act.folder / "a.pdf")
    assert len(act("table.read", path="a.pdf")) == 3


@pytest.mark.parametrize("amounts", [("$10.00", "€20.00", "$45.00"), ("10.00 USD", "20.00 EUR", "45.00 USD")])
def test_a_pdf_with_several_currencies_asks(act, amounts):
    lines = [LINES[0], *((*line[:2], amount) for line, amount in zip(LINES[1:], amounts, strict=True))]
    bill(lines).write(act.folder / "a.pdf")
    assert act.question("table.read", path="a.pdf").topic == "currencies in “Amount”"


def test_so_does_one_that_sets_the_signs_apart_from_the_figures(act):
    signs = "".join(text_at(325, 120 + 20 * at, sign) for at, sign in enumerate("$€$"))
    bill(drawn=signs).write(act.folder / "a.pdf")
    assert act.question("table.read", path="a.pdf").topic == "currencies in “Amount”"


@pytest.mark.parametrize(
    "formats",
    [
        ('"$"#,##0.00', "[$€-407]#,##0.00"),
        ("#,##0.00 [$USD]", '#,##0.00 "EUR"'),
        ('_-[$£-809]* #,##0.00_-;-[$£-809]* #,##0.00_-;_-[$£-809]* "-"??_-', "#,##0.00\\ \\€"),
        ("[$$-409]#,##0.00", "[$$-1009]#,##0.00"),
        ("#,##0.00 [$kr-414]", "#,##0.00 [$kr-sv-SE]"),
    ],
)
def test_so_does_a_workbook_whose_formats_show_them(act, formats):
    book = Workbook()
    for line in (("Item", "Amount"), ("Tea", 10), ("Cake", 20), ("Buns", 45)):
        book.active.append(line)
    for cell, format_ in zip(("B2", "B3", "B4"), (*formats, formats[0]), strict=True):
        book.active[cell].number_format = format_
    book.save(act.folder / "a.xlsx")
    assert act.question("table.read", path="a.xlsx").topic == "currencies in “Amount”"
