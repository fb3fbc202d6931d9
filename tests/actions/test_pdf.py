import base64
import io
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfReader
from pypdf.generic import ArrayObject, DecodedStreamObject, NameObject, NumberObject, RectangleObject, TextStringObject

from tests.support.folders import make_tree
from tests.support.pdfs import HELVETICA, as_pdf_object, pdf_of, scan_of, text_at
from tests.support.programs import need_program
from tipeline.actions import _pdfium
from tipeline.sdk import DataError, StepError


def write_pages(path, *texts):
    pdf_of(*(text_at(50, 50, text) for text in texts)).write(path)


def page_texts(path):
    return [page.extract_text().strip() for page in PdfReader(path).pages]


def test_the_text_of_all_pages_is_read(act):
    pdf_of(text_at(50, 50, "Grüße, re-") + text_at(50, 62, "usable €"), "", text_at(50, 50, "End")).write(
        act.folder / "a.pdf"
    )
    assert act("pdf.extractText", path="a.pdf").split() == ["Grüße,", "re-usable", "€", "End"]
    assert act("pdf.getPageCount", path="a.pdf") == 3
    assert act.warnings == []


def test_a_page_that_is_only_a_picture_gives_a_warning(act):
    pdf_of(text_at(50, 50, "Cover"), scan_of("Total 279.84")).write(act.folder / "a.pdf")
    assert act("pdf.extractText", path="a.pdf") == "Cover"
    assert act.warnings[0].startswith("a.pdf has only a picture on page 2")


def test_a_scanners_stamp_does_not_hide_that_a_page_is_a_picture(act):
    writer = pdf_of(scan_of("Total 279.84"))
    writer.pages[0].merge_page(pdf_of(text_at(20, 780, "Scanned on 3 March")).pages[0])
    writer.write(act.folder / "a.pdf")
    assert act("pdf.extractText", path="a.pdf") == "Scanned on 3 March"
    assert "only a picture on page 1" in act.warnings[0]


def test_a_pdf_with_nothing_in_it_gives_a_warning(act):
    pdf_of("").write(act.folder / "a.pdf")
    assert (act("pdf.extractText", path="a.pdf"), act.warnings) == ("", ["a.pdf has no text."])


def test_pictured_pages_are_recognised_when_asked(act):
    need_program("tesseract")
    pdf_of(text_at(50, 50, "Cover"), scan_of("Total 279.84")).write(act.folder / "a.pdf")
    assert act("pdf.extractText", path="a.pdf", ocr="auto") == "Cover\n\nTotal 279.84"
    assert act.warnings == []


def test_a_real_invoice_gives_its_number_total_and_lines(act, shared):
    path = str(shared / "data/invoices/AzureInterior.pdf")
    text = act("pdf.extractText", path=path)
    assert act("string.after", string=text, search="Invoice ", oneLine=True) == "INV/2023/03/0008"
    assert act("string.after", string=text, search="Total $", oneLine=True) == "279.84"
    headings = ["Description", "Quantity", "Unit Price", "Disc.%", "Taxes", "Amount"]
    [rows] = act("pdf.extractTables", path=path, headings=headings, until="Tax 15%")
    assert [list(row.values()) for row in rows if row["Quantity"]] == [
        ["[17589684] Beeswax XL", "1.00 kg", "42.00", "0.00", "15.00%", "$ 42.00"],
        ["[FURN_7777] Office Chair", "1.00 Units", "70.00", "0.00", "15.00%", "$ 70.00"],
        ["*987123* Olive Oil", "1.00 L", "1.00", "10.00", "15.00%", "$ 0.90"],
        ["[LUX_TRF] Luxury Truffles", "15.00 g", "10.00", "0.00", "", "$ 150.00"],
    ]
    assert act.warnings == []


@pytest.mark.parametrize("content", [b"", b"<html>Please log in</html>", b"%PDF-1.7\n1 0 obj"])
def test_what_is_no_pdf_is_refused(act, content):
    make_tree(act.folder, {"a.pdf": content})
    for identifier, params in (("pdf.extractText", {}), ("pdf.extractTables", {}), ("pdf.splitPages", {"output": "."})):
        with pytest.raises(DataError, match=r"a\.pdf is damaged, or is not a PDF"):
            act(identifier, path="a.pdf", **params)


def test_too_many_pages_are_refused(act, monkeypatch):
    monkeypatch.setattr(_pdfium, "MOST_PAGES", 1)
    write_pages(act.folder / "a.pdf", "1", "2")
    with pytest.raises(DataError, match="more than the limit"):
        act("pdf.extractText", path="a.pdf")


def test_a_locked_pdf_opens_only_with_its_password(act):
    writer = pdf_of(text_at(50, 50, "Payslip"))
    writer.encrypt("sesame", algorithm="AES-128")
    writer.write(act.folder / "a.pdf")
    with pytest.raises(DataError, match="needs a password"):
        act("pdf.extractText", path="a.pdf")
    with pytest.raises(DataError, match="password does not open"):
        act("pdf.merge", input="a.pdf", output="b.pdf", password="wrong")
    assert act("pdf.extractText", path="a.pdf", password="sesame") == "Payslip"
    assert page_texts(act("pdf.merge", input="a.pdf", output="b.pdf", password="sesame")) == ["Payslip"]
    assert act.warnings == ["What is made from a.pdf has no password."]


def test_files_are_merged_in_order_and_last_times_result_is_left_out(act):
    for name in ("cover", "scan10", "scan2", "scans"):
        write_pages(act.folder / f"{name}.pdf", name)
    assert page_texts(act("pdf.merge", input=["cover.pdf", "scan*.PDF"], output="scans.pdf")) == [
        "cover",
        "scan2",
        "scan10",
    ]


def test_merging_nothing_is_refused(act):
    with pytest.raises(DataError, match="no PDFs to merge"):
        act("pdf.merge", input=[], output="all.pdf")


def test_each_page_becomes_a_file(act):
    write_pages(act.folder / "a.pdf", "one", "two")
    paths = act("pdf.splitPages", path="a.pdf", output="out", prefix="2026/03")
    assert paths == [str(act.folder / "out" / f"2026_03-{number}.pdf") for number in (1, 2)]
    assert list(map(page_texts, paths)) == [["one"], ["two"]]


def test_pictures_are_saved_at_their_own_size(act):
    pdf_of("", Image.new("RGB", (300, 200), "red").convert("P")).write(act.folder / "a.pdf")
    [path] = act("pdf.extractImage", path="a.pdf", output="out")
    with Image.open(path) as picture:
        assert (Path(path).name, picture.size, picture.getpixel((9, 9))[:3]) == ("a-2-1.png", (300, 200), (255, 0, 0))


def ruled(*lines, left=50):
    cells = [(left + 100 * x, 50 + 20 * y, text) for y, line in enumerate(lines) for x, text in enumerate(line)]
    return "".join(f"{x} {795 - y} 100 20 re S\n{text_at(x + 5, y, text)}" for x, y, text in cells)


def test_a_ruled_table_goes_on_over_pages_with_or_without_its_headings(act):
    head = ["Id", "Amount"]
    pages = (
        ruled(head, ["007", "1,50"]),
        ruled(head, ["8", ""]),
        ruled(["9", "3"]),
        ruled(["A", "B"], ["a", "b"], left=90),
    )
    pdf_of(*pages).write(act.folder / "a.pdf")
    assert act("pdf.extractTables", path="a.pdf") == [
        [{"Id": "007", "Amount": "1,50"}, {"Id": "8", "Amount": ""}, {"Id": "9", "Amount": "3"}],
        [{"A": "a", "B": "b"}],
    ]


def test_a_statement_without_rules_is_read_by_its_headings(act):
    def page(*lines):
        places = (50, 130, 400, 470)
        return "".join(
            text_at(x, 50 + 14 * y, text) for y, line in enumerate(lines) for x, text in zip(places, line, strict=False)
        )

    head = ["Date", "Paid to", "Out", "In"]
    first = page(["Statement"], head, ["1 Mar 2026", "A rather long name of a company", "12.50", ""])
    second = page(["Statement"], head, ["2 Mar 2026", "B", "", "7.00"])
    pdf_of(first, second, page(["3 Mar 2026", "C", "1.00"], ["Total", "", "13.50"], ["Terms"])).write(
        act.folder / "a.pdf"
    )
    assert act("pdf.extractTables", path="a.pdf") == []
    assert "give its headings" in act.warnings[0]
    [rows] = act("pdf.extractTables", path="a.pdf", headings=head, until="total")
    assert [list(row.values()) for row in rows] == [
        ["1 Mar 2026", "A rather long name of a company", "12.50", ""],
        ["2 Mar 2026", "B", "", "7.00"],
        ["3 Mar 2026", "C", "1.00", ""],
    ]
    assert act("pdf.extractTables", path="a.pdf", headings=head[:3]) == []


@pytest.fixture
def form(act):
    writer = pdf_of(text_at(50, 20, "Application"))

    def widget(top, **entries):
        box = RectangleObject([50, 780 - top, 250, 800 - top])
        common = {
            "/Subtype": "/Widget",
            "/Rect": box,
            "/F": NumberObject(4),
            "/DA": TextStringObject("/Helv 10 Tf 0 g"),
        }
        entries = {f"/{key}": TextStringObject(value) if key == "T" else value for key, value in entries.items()}
        return writer.add_annotation(0, as_pdf_object(common | entries)).indirect_reference

    def looks(state):
        return {"/N": {name: writer._add_object(DecodedStreamObject()) for name in (state, "/Off")}}

    pairs = [("DE", "Germany"), ("NO", "Norway")]
    options = ArrayObject(ArrayObject(map(TextStringObject, pair)) for pair in pairs)
    size = writer._add_object(
        as_pdf_object({"/FT": "/Btn", "/T": TextStringObject("Size"), "/Ff": NumberObject(1 << 15)})
    )
    buttons = [widget(200, Parent=size, AP=looks("/S")), widget(230, Parent=size, AP=looks("/L"))]
    size.get_object()[NameObject("/Kids")] = ArrayObject(buttons)
    fields = [
        widget(50, FT="/Tx", T="Name", MaxLen=NumberObject(20)),
        widget(100, FT="/Btn", T="Agreed", AP=looks("/Ja")),
        widget(150, FT="/Ch", T="Country", Opt=options, Ff=NumberObject(1 << 17)),
        size,
    ]
    described = {"/Fields": ArrayObject(fields), "/DR": {"/Font": {"/Helv": HELVETICA}}}
    writer.root_object[NameObject("/AcroForm")] = as_pdf_object(described)
    writer.write(act.folder / "form.pdf")
    return "form.pdf"


def test_a_form_is_filled_in_and_its_values_are_read_as_text(act, form):
    values = {"Name": "Zoë (A\\B)", "Agreed": "yes", "Country": "norway", "Size": "L"}
    path = act("pdf.fillForm", path=form, values=values, output="filled.pdf")
    stored = {name: field["/V"] for name, field in PdfReader(path).get_fields().items()}
    assert stored == {"Name": "Zoë (A\\B)", "Agreed": "/Ja", "Country": "NO", "Size": "/L"}
    assert "Zoë (A\\B)" in act("pdf.extractText", path=path)


def test_merged_copies_of_a_form_keep_their_own_values(act, form):
    copies = [act("pdf.fillForm", path=form, values={"Name": name}, output=f"{name}.pdf") for name in ("Ann", "Bob")]
    merged = PdfReader(act("pdf.merge", input=copies, output="all.pdf"))
    assert sorted(merged.get_form_text_fields(full_qualified_name=True).values()) == ["Ann", "Bob"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"Nmae": "A"}, "Did you mean “Name”"),
        ({"Name": "x" * 21}, "would be cut off"),
        ({"Agreed": "perhaps"}, "Agreed: “perhaps” is not yes or no"),
        ({"Country": "Spain"}, "not one of the choices"),
        ({"Size": "M"}, "There are: S, L"),
    ],
)
def test_a_value_that_the_form_cannot_hold_is_refused(act, form, values, message):
    with pytest.raises(DataError, match=message):
        act("pdf.fillForm", path=form, values=values, output="filled.pdf")


def test_html_is_printed_with_its_own_pictures_and_nothing_else(act):
    need_program("soffice")
    Image.new("RGB", (40, 30), "red").save(act.folder / "logo.png")
    Image.new("RGB", (20, 10), "blue").save(inline := io.BytesIO(), "PNG")
    Image.new("RGB", (50, 50), "green").save(other := act.folder / "other.png")
    html = f"""<meta charset="iso-8859-1"><h1>Grüße &lt;b&gt;</h1><script>hidden()</script>
        <img src="logo.png"><img src="data:image/png;base64,{base64.b64encode(inline.getvalue()).decode()}">
        <img src="{other.as_uri()}"><p style="background: url({other.as_uri()})">Total</p>"""
    path = act("pdf.fromHtml", html=html, output="a.pdf", paper="A5", landscape=True)
    [page] = PdfReader(path).pages
    assert page.extract_text().split() == ["Grüße", "<b>", "Total"]
    assert sorted(picture.image.size for picture in page.images) == [(20, 10), (40, 30)]
    assert (round(page.mediabox.width), round(page.mediabox.height)) == (595, 420)
    assert len(act.warnings) == 2


def test_a_missing_picture_fails_the_printing(act):
    with pytest.raises(StepError, match=r"logo\.png does not exist"):
        act("pdf.fromHtml", html='<img src="logo.png">', output="a.pdf")
