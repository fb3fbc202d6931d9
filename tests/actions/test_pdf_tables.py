import io
import random

import docx
import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageOps
from pypdf import PdfWriter, Transformation

from tests.actions.conftest import Asked
from tests.support.pdf_tables import STYLES, Look, random_look, table_pdf
from tests.support.pdfs import pdf_of, text_at
from tests.support.programs import need_program
from tipeline.sdk import DataError

NAMES = ["Harbour Ltd", "Birch & Sons", "Crème Café", "Rent", "Paper A4, 500 sheets", "Dock 7 repairs", "Ann Lee"]
MORE = ["order 4711", "Second delivery", "Ref. 2026/88", "with thanks"]


def known_table(chance):
    """Headings and rows, with wrapped and empty cells."""

    def amount():
        return f"{chance.randint(-9000, 400_000) / 100:,.2f}"

    def text():
        return "\n".join([chance.choice(NAMES), *chance.sample(MORE, chance.choice([0, 0, 0, 1, 2]) * wraps)])

    wraps = chance.random() < 0.6
    makers = {
        "Date": lambda: f"{chance.randint(1, 28):02}.03.2026",
        "Paid to": text,
        "Ref": lambda: chance.choice(["", f"R{chance.randint(1, 999)}", f"R{chance.randint(1, 999)}"]),
        "Qty": lambda: str(chance.randint(1, 120)),
        "Net\namount" if chance.random() < 0.3 else "Amount": amount,
        "Remark": lambda: chance.choice(["", "", "Checked", "Late"]),
    }
    names = [name for name in makers if name.endswith(("to", "mount")) or chance.random() < 0.6]
    return [names, *([makers[name]() for name in names] for _ in range(chance.randint(2, 25)))]


def as_read(rows):
    names = [name.replace("\n", " ") for name in rows[0]]
    return [dict(zip(names, row, strict=True)) for row in rows[1:]]


def tables_in(act, content, **params):
    (act.folder / "a.pdf").write_bytes(content)
    return act("pdf.extractTables", path="a.pdf", **params)


def test_known_rows_in_any_style_are_read_right_or_stop(act):
    stopped = []
    for seed in range(150):
        chance = random.Random(seed)
        rows, look = known_table(chance), random_look(chance)
        content = table_pdf(rows, look, above=["Statement 7", "For March"], below=["Thank you for your business."])
        try:
            assert tables_in(act, content) == [as_read(rows)], (seed, look)
        except Asked:
            stopped.append(seed)
    assert len(stopped) <= 3


STATEMENT = [
    ["Date", "Paid to", "Out", "In"],
    ["01.03.2026", "Harbour Ltd\nOrder 4711", "12.50", ""],
    ["02.03.2026", "Birch & Sons", "", "7.00"],
    ["05.03.2026", "Rent", "1,950.00", ""],
    ["09.03.2026", "Ann Lee", "", "310.25"],
]


def content_of(writer):
    writer.write(content := io.BytesIO())
    return content.getvalue()


def typed(*lines, places=(50, 130, 400, 470), top=50, leading=14):
    cells = [
        (x, top + leading * y, text) for y, line in enumerate(lines) for x, text in zip(places, line, strict=False)
    ]
    return "".join(text_at(*cell) for cell in cells)


def boxed(*lines, left=50, top=50):
    cells = [(left + 100 * x, top + 20 * y, text) for y, line in enumerate(lines) for x, text in enumerate(line)]
    return "".join(f"{x} {795 - y} 100 20 re S\n{text_at(x + 5, y, text)}" for x, y, text in cells)


def drawn(act, *pages, **params):
    return [[list(row.values()) for row in rows] for rows in tables_in(act, content_of(pdf_of(*pages)), **params)]


@pytest.mark.parametrize("style", STYLES)
def test_sums_that_are_carried_from_page_to_page_are_not_data(act, style):
    head, *items = [["Date", "Text", "Amount"], *([f"0{n}.03.2026", f"Item {n}", f"{n}1.50"] for n in range(1, 7))]
    carried = [["", "Carried forward", "64.50"], ["", "Brought forward", "64.50"]]
    rows = [head, *items[:3], *carried, *items[3:], ["", "Total", "219.00"]]
    content = table_pdf(rows, Look(style, rows_per_page=4, repeat_headings=style < "g", letterhead=True))
    assert tables_in(act, content) == [as_read([head, *items])]
    assert tables_in(act, content, keepAllRows=True) == [as_read(rows)]


@pytest.mark.parametrize("style", STYLES)
def test_headings_in_two_rows_are_joined(act, style):
    rows = [["North", "10", "12", "14", "9"], ["South", "7", "8", "31", "5"], ["West", "1", "2", "4", "6"]]
    head = [["Region", "Q1", "", "Q2", ""], ["", "Plan", "Actual", "Plan", "Actual"]]
    names = ["Region", "Q1 Plan", "Q1 Actual", "Q2 Plan", "Q2 Actual"]
    assert tables_in(act, table_pdf(head + rows, Look(style), heading_rows=2)) == [as_read([names, *rows])]


@pytest.mark.parametrize("style", STYLES)
def test_a_table_without_figures_is_read(act, style):
    rows = [["Name", "Town", "Role"], *([name, "Leeds", "Clerk"] for name in NAMES)]
    assert tables_in(act, table_pdf(rows, Look(style, rows_per_page=4, repeat_headings=False))) == [as_read(rows)]


def test_a_table_on_its_side_or_under_a_watermark_is_read(act):
    writer = PdfWriter(clone_from=io.BytesIO(table_pdf(STATEMENT, Look("lines"))))
    writer.pages[0].merge_page(pdf_of("BT /F 40 Tf 0.8 0.6 -0.6 0.8 80 690 Tm (COPY) Tj ET").pages[0])
    writer.pages[0].add_transformation(Transformation().rotate(90).translate(842, 0))
    writer.pages[0].mediabox.right = 842
    assert tables_in(act, content_of(writer)) == [as_read(STATEMENT)]


def test_a_table_goes_on_over_pages_until_another_begins(act):
    head = ["Id", "Amount"]
    pages = (boxed(head, ["007", "1,50"]), boxed(head, ["8", ""]), boxed(["9", "3"]), boxed(["From", "To"], ["a", "b"]))
    assert drawn(act, *pages) == [[["007", "1,50"], ["8", ""], ["9", "3"]], [["a", "b"]]]


def test_tables_beside_and_under_each_other_stay_apart(act):
    tables = [[["Item", "Price"], [f"Bolt {n}", f"{n}.50"], [f"Nut {n}", f"{n}.75"]] for n in (1, 2, 3)]
    page = boxed(*tables[0]) + boxed(*tables[1], left=300) + boxed(*tables[2], top=150)
    assert drawn(act, page) == [table[1:] for table in tables]


def test_headings_at_the_foot_of_a_page_head_the_rows_on_the_next(act):
    rows = [["Bolt", "Steel", "1.50"], ["Nut", "Brass", "2.75"]]
    [table] = tables_in(act, content_of(pdf_of(typed(["Item", "Made of", "Price"], top=760), typed(*rows))))
    assert table == as_read([["Item", "Made of", "Price"], *rows])


def test_a_row_that_a_page_break_cuts_is_one_row(act):
    first = typed(STATEMENT[0], STATEMENT[2], ["03.03.2026", "Harbour Ltd", "12.50"], top=730)
    [rows] = drawn(act, first, typed(["", "Order 4711"], STATEMENT[3]))
    assert [row[1] for row in rows] == ["Birch & Sons", "Harbour Ltd\nOrder 4711", "Rent"]


def test_a_cell_that_is_merged_down_counts_for_each_of_its_rows(act):
    page = boxed(["Region"]) + boxed(["Item", "Price"], ["Bolt", "1.50"], ["Nut", "2.75"], ["Pin", "9.00"], left=150)
    page += "50 705 100 40 re S\n" + text_at(55, 80, "North") + boxed(["South"], top=110)
    assert drawn(act, page) == [[["North", "Bolt", "1.50"], ["North", "Nut", "2.75"], ["South", "Pin", "9.00"]]]


def test_a_sign_or_a_currency_that_stands_apart_stays_with_its_amount(act):
    lines = [["Item", "", "Amount"], ["Bolt", "$", "11.50", "CR"], ["Nut", "$", "12.75", "DR"], ["Pin", "$", "19.00"]]
    [rows] = drawn(act, typed(*lines, places=(50, 150, 200, 245)))
    assert rows == [["Bolt", "$ 11.50 CR"], ["Nut", "$ 12.75 DR"], ["Pin", "$ 19.00"]]


def test_rows_that_only_add_up_those_indented_under_them_are_not_data(act):
    lines = [("Service", "Cost"), ("Storage", "3.50"), ("Disks", "1.00"), ("Tapes", "2.50"), ("Mail", "9.25")]
    page = "".join(
        text_at(65 if at in (2, 3) else 50, 50 + 18 * at, name) + text_at(200, 50 + 18 * at, cost)
        for at, (name, cost) in enumerate(lines)
    )
    assert drawn(act, page) == [[["Disks", "1.00"], ["Tapes", "2.50"], ["Mail", "9.25"]]]


def test_a_total_in_larger_type_is_left_out_though_only_one_row_makes_it_up(act):
    page = typed(["Service", "Cost"], ["Storage", "4.11"], ["Mail", "0.00"], ["Phone", "0.00"], places=(50, 300))
    total = typed(["Total for this invoice", "4.11"], places=(50, 300), top=108).replace("10 Tf", "12 Tf")
    assert drawn(act, page + total) == [[["Storage", "4.11"], ["Mail", "0.00"], ["Phone", "0.00"]]]


def test_given_headings_pick_one_table_and_until_ends_it(act):
    page = boxed(["From", "To"], ["Leeds", "York"]) + typed(STATEMENT[0], *STATEMENT[2:], top=150)
    assert drawn(act, page, headings=["date", "Paid to", "Out", "In"], until="09.03") == [STATEMENT[2:4]]
    with pytest.raises(DataError, match="no table with the headings Date, Out") as failure:
        drawn(act, page, headings=["Date", "Out"])
    assert "Date, Paid to, Out, In" in failure.value.cause


def test_text_in_columns_that_makes_no_table_fails(act):
    with pytest.raises(DataError, match=r"No table was found in a\.pdf"):
        drawn(act, typed(["Dear Ann,"], ["Thank you for your order of 12.50."], ["Invoice:", "42"], ["Due:", "May"]))


def test_a_row_outside_the_table_is_asked_about(act):
    page = typed(STATEMENT[0], *STATEMENT[2:]) + typed(STATEMENT[3], places=(90, 200, 300), top=400)
    (act.folder / "a.pdf").write_bytes(content_of(pdf_of(page)))
    question = act.question("pdf.extractTables", path="a.pdf")
    assert question.rows == [{"Page": 1, "Left out": "05.03.2026 Rent 1,950.00"}]
    assert drawn(act, page, **question.choices[0].params) == [STATEMENT[2:]]


def test_a_line_that_may_be_a_row_or_the_rest_of_one_is_asked_about(act):
    page = typed(["Item", "Price"], ["Bolt", "1.50"], ["Steel"], ["Nut", "2.75"], ["Pin", "9.00"], leading=12)
    (act.folder / "a.pdf").write_bytes(content_of(pdf_of(page)))
    join, apart = act.question("pdf.extractTables", path="a.pdf").choices
    assert drawn(act, page, **join.params)[0][0] == ["Bolt\nSteel", "1.50"]
    assert drawn(act, page, **apart.params)[0][:2] == [["Bolt", "1.50"], ["Steel", ""]]


def test_text_that_is_printed_over_other_text_fails(act):
    with pytest.raises(DataError, match="overprint each other on page 1"):
        drawn(act, typed(STATEMENT[0], *STATEMENT[2:]) + text_at(130, 76, "of Leeds"))


def test_a_word_table_that_libreoffice_has_printed_over_pages_is_read(act):
    need_program("soffice")
    rows = [["Date", "Paid to", "Amount"]]
    rows += [[f"{at % 28 + 1:02}.03.2026", "\n".join(NAMES[: at % 3 + 1]), f"{at**3 / 7:,.2f}"] for at in range(9, 49)]
    document = docx.Document()
    document.sections[0].footer.paragraphs[0].text = "Harbour Ltd\tLeeds\tVAT 123"
    for row, texts in zip(document.add_table(len(rows), 3, "Light Shading").rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    document.save(act.folder / "a.docx")
    assert act("pdf.extractTables", path=act("document.toPdf", path="a.docx")) == [as_read(rows)]


def scanned(style):
    document = pypdfium2.PdfDocument(table_pdf(STATEMENT, Look(style), above=["Statement for March"]))
    picture = document[0].render(300 / 72, grayscale=True, crop=(0, 600, 260, 0)).to_pil().copy()
    document.close()
    return picture


def as_scan(picture):
    picture.save(content := io.BytesIO(), "PDF", resolution=300)
    return content.getvalue()


@pytest.mark.parametrize(("style", "degrees"), [("grid", 1.2), ("striped", -0.5), ("bare", 90)])
def test_a_scanned_table_is_read_though_it_lies_askew(act, style, degrees):
    need_program("tesseract")
    picture = scanned(style).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    assert tables_in(act, as_scan(picture)) == [as_read(STATEMENT)]


def test_light_headings_on_a_dark_band_are_read_from_a_scan(act):
    need_program("tesseract")
    picture, band = scanned("bare"), (166, 350, 1050, 421)
    picture.paste(ImageOps.invert(picture.crop(band)), band)
    assert tables_in(act, as_scan(picture)) == [as_read(STATEMENT)]


def test_a_scan_with_one_line_of_large_letters_has_no_table(act):
    need_program("tesseract")
    ImageDraw.Draw(picture := Image.new("L", (2500, 3300), 255)).text(
        (200, 200), "Receipt 17 Paid 80.00", font_size=125
    )
    assert tables_in(act, as_scan(picture)) == []
    with pytest.raises(DataError, match=r"a\.pdf has no table"):
        act("table.read", path="a.pdf")


def test_a_blot_in_a_scanned_table_is_asked_about(act):
    need_program("tesseract")
    ImageDraw.Draw(picture := scanned("bare")).ellipse((760, 615, 850, 652), "black")
    (act.folder / "a.pdf").write_bytes(as_scan(picture))
    question = act.question("pdf.extractTables", path="a.pdf")
    assert "Rent" in str(question.rows)
