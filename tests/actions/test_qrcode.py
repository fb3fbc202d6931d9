import pytest
from PIL import Image

from tests.support.pdfs import pdf_of
from tipeline.sdk import DataError


@pytest.mark.parametrize("text", ["https://example.com/?a=1&b=2", "BCD\n002\r\nMüller 報告 €", "007"])
def test_a_code_reads_back_as_its_text(act, text):
    assert act("qrcode.generate", text=text, path="a.png") is True
    assert act("qrcode.read", path="a.png") == text


def test_a_code_has_the_standards_margin_and_corner_mark(act):
    act("qrcode.generate", text="A", path="a.png", scale=1)
    with Image.open(act.folder / "a.png") as code:
        assert code.size == (29, 29)
        assert "".join(" #"[code.getpixel((x, 7)) == 0] for x in range(12)) == "    # ### # "


def test_a_code_can_be_an_svg(act):
    act("qrcode.generate", text="A", path="a.svg")
    assert "<svg" in (act.folder / "a.svg").read_text()


def test_of_several_codes_the_step_asks_which_is_meant(act):
    page = Image.new("L", (900, 900), "white")
    for text, place in (("lower", (50, 500)), ("upper", (500, 50))):
        act("qrcode.generate", text=text, path="code.png")
        with Image.open(act.folder / "code.png") as code:
            page.paste(code.rotate(20, expand=True, fillcolor="white"), place)
    pdf_of("", page).write(act.folder / "a.pdf")
    question = act.question("qrcode.read", path="a.pdf")
    assert question.rows == [{"Code": 1, "Page": 2, "Text": "upper"}, {"Code": 2, "Page": 2, "Text": "lower"}]
    assert act("qrcode.read", path="a.pdf", **question.choices[0].params) == "upper"
    assert act("qrcode.read", path="a.pdf", startsWith="low") == "lower"
    act.answers[question.topic] = "2"
    assert act("qrcode.read", path="a.pdf") == "lower"


def test_codes_on_later_pages_count_unless_they_are_the_same(act):
    def scan(*texts):
        pages = []
        for text in texts:
            act("qrcode.generate", text=text, path="code.png")
            with Image.open(act.folder / "code.png") as code:
                pages.append(code.copy())
        pages[0].save(act.folder / "a.tif", save_all=True, append_images=pages[1:])

    scan("pay", "pay")
    assert act("qrcode.read", path="a.tif") == "pay"
    scan("advert", "pay")
    assert "2 different QR codes" in act.question("qrcode.read", path="a.tif").message


def test_a_picture_without_a_code_fails(act):
    Image.new("L", (50, 50)).save(act.folder / "a.png")
    with pytest.raises(DataError, match="No QR code"):
        act("qrcode.read", path="a.png")


@pytest.mark.parametrize(
    ("length", "path", "message"), [(0, "a.png", "empty"), (9000, "a.png", "does not fit"), (1, "a.txt", "saved as")]
)
def test_what_cannot_be_a_code_is_refused(act, length, path, message):
    with pytest.raises(DataError, match=message):
        act("qrcode.generate", text="a" * length, path=path)
