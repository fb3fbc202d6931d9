import base64
import io
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PasswordType, PdfReader, PdfWriter
from pypdf.constants import UserAccessPermissions
from pypdf.generic import ArrayObject, DecodedStreamObject, NameObject, NumberObject, RectangleObject, TextStringObject

from tests.support.folders import make_tree
from tests.support.pdfs import HELVETICA, as_pdf_object, pdf_of, scan_of, text_at
from tests.support.programs import need_program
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


def stamped(path, stamp):
    writer = pdf_of(text_at(50, 50, "Cover"), scan_of("Invoice 42 of 3 March\nTotal 279.84"))
    writer.pages[1].merge_page(pdf_of(text_at(5, 790, stamp)).pages[0])
    writer.write(path)


@pytest.mark.parametrize("stamp", ["", "Scanned on 3 March", " ".join(["fax 1"] * 19)])
def test_a_scan_is_recognised_also_when_it_has_a_stamp_of_real_text(act, stamp):
    need_program("tesseract")
    stamped(act.folder / "a.pdf", stamp)
    expected = f"Cover Invoice 42 of 3 March Total 279.84 {stamp}"
    assert act("pdf.extractText", path="a.pdf").split() == expected.split()


def test_a_scan_is_left_out_only_when_the_step_says_so(act):
    stamped(act.folder / "a.pdf", "Scanned")
    question = act.question("pdf.extractText", path="a.pdf", ocr="never")
    assert "page 2 of a.pdf" in question.message
    assert act("pdf.extractText", path="a.pdf", **question.choices[1].params) == "Cover\n\nScanned"


def test_without_tesseract_a_scan_fails_and_a_letter_on_pictured_paper_does_not(act, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    stamped(act.folder / "a.pdf", "Scanned")
    with pytest.raises(StepError, match="needs Tesseract"):
        act("pdf.extractText", path="a.pdf")
    writer = pdf_of(scan_of("Harbour Ltd"), Image.new("L", (900, 900), 245))
    lines = [text_at(20, 640 + 14 * line, "We thank you for your order of 3 March.") for line in range(5)]
    writer.pages[0].merge_page(pdf_of("".join(lines)).pages[0])
    writer.write(act.folder / "a.pdf")
    assert act("pdf.extractText", path="a.pdf").count("your order") == 5


def test_a_pdf_with_nothing_in_it_fails(act):
    pdf_of("").write(act.folder / "a.pdf")
    with pytest.raises(DataError, match="has no text"):
        act("pdf.extractText", path="a.pdf")


def test_a_real_invoice_gives_its_number_total_and_lines(act, shared):
    path = str(shared / "data/invoices/AzureInterior.pdf")
    text = act("pdf.extractText", path=path)
    assert act("string.after", string=text, search="Invoice ", oneLine=True) == "INV/2023/03/0008"
    assert act("string.after", string=text, search="Total $", oneLine=True) == "279.84"
    headings = ["Description", "Quantity", "Unit Price", "Disc.%", "Taxes", "Amount"]
    for params in ({}, {"headings": headings, "until": "Tax 15%"}):
        [rows] = act("pdf.extractTables", path=path, **params)
        assert [[row[name] for name in headings] for row in rows if row["Amount"]] == [
            ["[17589684] Beeswax XL\nAcme beeswax", "1.00 kg", "42.00", "0.00", "15.00%", "$ 42.00"],
            ["[FURN_7777] Office Chair", "1.00 Units", "70.00", "0.00", "15.00%", "$ 70.00"],
            ["*987123* Olive Oil", "1.00 L", "1.00", "10.00", "15.00%", "$ 0.90"],
            ["[LUX_TRF] Luxury Truffles", "15.00 g", "10.00", "0.00", "", "$ 150.00"],
        ]


@pytest.mark.parametrize("content", [b"", b"<html>Please log in</html>", b"%PDF-1.7\n1 0 obj"])
def test_what_is_no_pdf_is_refused(act, content):
    make_tree(act.folder, {"a.pdf": content})
    for identifier, params in (("pdf.extractText", {}), ("pdf.extractTables", {}), ("pdf.splitPages", {"output": "."})):
        with pytest.raises(DataError, match=r"a\.pdf is damaged, or is not a PDF"):
            act(identifier, path="a.pdf", **params)


def test_a_locked_pdf_opens_only_with_its_password(act):
    writer = pdf_of(text_at(50, 50, "Payslip"))
    writer.encrypt("sesame", algorithm="AES-128")
    writer.write(act.folder / "a.pdf")
    with pytest.raises(DataError, match="needs a password"):
        act("pdf.extractText", path="a.pdf")
    with pytest.raises(DataError, match="password does not open"):
        act("pdf.merge", input="a.pdf", output="b.pdf", password="wrong")
    assert act("pdf.extractText", path="a.pdf", password="sesame") == "Payslip"


def test_what_is_made_from_a_locked_pdf_has_its_password_and_its_restrictions(act, form):
    writer = PdfWriter(clone_from=act.folder / form)
    forbidden = UserAccessPermissions.PRINT
    writer.encrypt("sesame", "owner", permissions_flag=UserAccessPermissions.all() ^ forbidden, algorithm="AES-128")
    writer.write(act.folder / "a.pdf")
    made = [
        act("pdf.merge", input=[form, "a.pdf"], output="all.pdf", password="sesame"),
        act("pdf.fillForm", path="a.pdf", values={"Name": "Ann"}, output="filled.pdf", password="sesame"),
        *act("pdf.splitPages", path="a.pdf", output="pages", password="sesame"),
    ]
    for reader in map(PdfReader, made):
        assert not reader.decrypt("")
        assert reader.decrypt("sesame") == PasswordType.USER_PASSWORD
        assert forbidden not in reader.user_access_permissions
        assert "Application" in reader.pages[-1].extract_text()
    assert not PdfReader(act("pdf.merge", input=[form], output="open.pdf", password="sesame")).is_encrypted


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
    write_pages(act.folder / "a.pdf", "Cover")
    with pytest.raises(DataError, match=r"No file fits .*scan\*"):
        act("pdf.merge", input=["a.pdf", "scan*.pdf"], output="all.pdf")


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
    question = act.question("pdf.fromHtml", html=html, output="a.pdf")
    assert [row["Left out"].split()[1] for row in question.rows] == ["picture", "style"]
    path = act("pdf.fromHtml", html=html, output="a.pdf", paper="A5", landscape=True, **question.choices[0].params)
    [page] = PdfReader(path).pages
    assert page.extract_text().split() == ["Grüße", "<b>", "Total"]
    assert sorted(picture.image.size for picture in page.images) == [(20, 10), (40, 30)]
    assert (round(page.mediabox.width), round(page.mediabox.height)) == (595, 420)


def test_a_missing_picture_fails_the_printing(act):
    with pytest.raises(StepError, match=r"logo\.png does not exist"):
        act("pdf.fromHtml", html='<img src="logo.png">', output="a.pdf")


def test_a_scan_is_read_in_the_language_of_the_region(act, monkeypatch, tmp_path_factory):
    need_program("tesseract")
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=True).stdout
    installed, languages = Path(listing.split('"')[1]), tmp_path_factory.mktemp("languages")
    for name in ("eng.traineddata", "osd.traineddata"):
        shutil.copy(installed / name, languages)
    monkeypatch.setenv("TESSDATA_PREFIX", str(languages))
    monkeypatch.setattr("tipeline.engine.files.step_files.DEFAULT_REGION", "at")
    stamped(act.folder / "a.pdf", "")
    question = act.question("pdf.extractText", path="a.pdf")
    assert "does not have German" in question.message
    assert "does not have Polish" in act.question("table.read", path="a.pdf", locale="pl-PL").message
    assert "Total 279.84" in act("pdf.extractText", path="a.pdf", **question.choices[0].params)
    (languages / "eng.traineddata").rename(languages / "deu.traineddata")
    assert "Total 279.84" in act("pdf.extractText", path="a.pdf")
