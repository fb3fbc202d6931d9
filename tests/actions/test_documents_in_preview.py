import docx

from tests.support.folders import read_tree
from tests.support.pdfs import pdf_of, text_at
from tipeline.engine.files.filesystem import Overlay


def test_each_step_sees_what_the_one_before_would_write_and_the_disk_stays_as_it_is(act, tmp_path_factory):
    pdf_of(text_at(50, 50, "one"), text_at(50, 50, "two")).write(act.folder / "in.pdf")
    template = docx.Document()
    template.add_paragraph("{{ name }}")
    template.save(act.folder / "template.docx")
    before = read_tree(act.folder)
    act.volume = Overlay(tmp_path_factory.mktemp("overlay"))

    act("pdf.splitPages", path="in.pdf", output="out/pages")
    act("pdf.merge", input=["out/pages/in-2.pdf", "out/pages/*.pdf"], output="out/all.pdf")
    act("document.fill", template="template.docx", data={"name": "Ann"}, output="out/letter.docx")
    act("qrcode.generate", text="paid", path="out/code.png")
    act("image.toFile", image=act("image.load", path="out/code.png"), output="out/code.jpg")
    act("compression.archive", path="out.zip", sources="out", format="zip")
    act("compression.unarchive", path="out.zip", destination="back")

    assert act("folder.getFiles", src="back/out") == ["all.pdf", "code.jpg", "code.png", "letter.docx", "pages"]
    assert act("pdf.extractText", path="back/out/all.pdf").split() == ["two", "one", "two"]
    assert act("qrcode.read", path="back/out/code.jpg") == "paid"
    assert read_tree(act.folder) == before
