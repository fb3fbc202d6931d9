"""Each stated limit on PDF and Word files, in a process that has 1 GB of memory."""

import io
import random
import zipfile

import docx
import pytest

from tests.support.limits import refusal_under_cap, result_under_cap
from tests.support.ooxml import LARGEST_CHECKED
from tests.support.pdfs import pdf_of, text_at

FILL = {"template": "a.docx", "data": {"A": 1, "n": [0] * 10_000}, "output": "letter.docx"}
PARAGRAPH = b"<w:p><w:pPr><w:jc w:val='both'/></w:pPr><w:r><w:t>Some words of a letter.</w:t></w:r></w:p>"


def write_template(folder, padding=b"", text="{{ A }}", extra=()):
    template = docx.Document()
    template.add_paragraph(text)
    template.save(small := io.BytesIO())
    with zipfile.ZipFile(small) as old, zipfile.ZipFile(folder / "a.docx", "w", zipfile.ZIP_DEFLATED, True, 1) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<w:sectPr", padding + b"<w:sectPr"))
        for name, megabytes in extra:
            with new.open(name, "w") as part:
                part.writelines([bytes(10**6)] * megabytes)


def write_pages(folder, count):
    kids = "".join(f"{number} 0 R " for number in range(3, count + 3))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {count}/Kids[{kids}]>>"]
    objects += ["<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>"] * count
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    (folder / "a.pdf").write_text(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF")


def test_a_small_file_that_unpacks_to_millions_of_paragraphs_is_refused(tmp_path):
    write_template(tmp_path, b"<w:p/>" * 7_500_000)
    assert "5 MB without its pictures" in refusal_under_cap(tmp_path, "document.fill", **FILL)
    assert "200,000 paragraphs" in refusal_under_cap(tmp_path, "document.toPdf", path="a.docx")


@pytest.mark.parametrize("padding", [PARAGRAPH * 40_000, b"<w:p/>" * 190_000], ids=["text", "paragraphs"])
def test_a_template_just_within_the_limits_is_filled_in(tmp_path, padding):
    # Text that cannot be packed keeps the letter from the validator, which would take minutes.
    write_template(tmp_path, padding, "{{ A }}" + random.Random(1).randbytes(LARGEST_CHECKED).hex())
    assert result_under_cap(tmp_path, "document.fill", **FILL).endswith("letter.docx")


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ([("word/media/a.png", 501)], "larger than the limit"),
        ([("word/a.xml", 51)], "larger than the limit"),
        ([(f"{number}.bin", 0) for number in range(10_000)], "10,000 parts"),
    ],
    ids=["pictures", "text", "parts"],
)
def test_a_document_that_is_too_large_is_refused(tmp_path, extra, message):
    write_template(tmp_path, extra=extra)
    assert message in refusal_under_cap(tmp_path, "document.fill", **FILL)
    assert message in refusal_under_cap(tmp_path, "document.toPdf", path="a.docx")


def test_a_document_that_grows_too_large_is_stopped(tmp_path):
    write_template(tmp_path, text="{% for a in n %}{% for b in n %}x{% endfor %}{% endfor %}")
    assert "limit of 20 MB" in refusal_under_cap(tmp_path, "document.fill", **FILL)


def test_a_pdf_with_too_many_pages_is_refused(tmp_path):
    write_pages(tmp_path, 10_001)
    assert "10,000 pages" in refusal_under_cap(tmp_path, "pdf.extractText", path="a.pdf")
    write_pages(tmp_path, 2001)
    assert "2,000 pages" in refusal_under_cap(tmp_path, "pdf.extractTables", path="a.pdf")


def test_a_page_with_too_much_text_for_a_table_is_refused(tmp_path):
    pdf_of("".join(text_at(0, line, f"{line} " * 150) for line in range(500))).write(tmp_path / "a.pdf")
    assert "200,000 characters" in refusal_under_cap(tmp_path, "pdf.extractTables", path="a.pdf")


def test_a_pdf_that_is_too_large_to_copy_from_is_refused(tmp_path):
    with (tmp_path / "a.pdf").open("wb") as file:
        file.truncate(251_000_000)
    assert "250 MB" in refusal_under_cap(tmp_path, "pdf.merge", input=["a.pdf"], output="b.pdf")
    assert "250 MB" in refusal_under_cap(tmp_path, "pdf.splitPages", path="a.pdf", output="pages")


def test_a_huge_page_is_looked_at_in_little_memory(tmp_path):
    writer = pdf_of("")
    writer.pages[0].mediabox.upper_right = (14_400, 14_400)
    writer.write(tmp_path / "a.pdf")
    assert "has no text" in refusal_under_cap(tmp_path, "pdf.extractText", path="a.pdf")
