import pytest
from PIL import Image, ImageOps

from tests.support.folder_server import serving
from tests.support.pdfs import scan_of
from tests.support.programs import need_program
from tipeline.sdk import StepError

LETTER = """Please pay the invoice within thirty days.
The total of this order is 279.84 dollars.
Thank you for your business."""


def test_a_page_that_was_scanned_sideways_is_read(act):
    need_program("tesseract")
    scan_of(LETTER).rotate(90, expand=True).save(act.folder / "a.png")
    result = act("ocr.recognize", source="a.png", language="eng")
    assert result["text"].split() == LETTER.split()
    assert 80 < result["confidence"] <= 100
    assert act.warnings == []


def test_every_page_of_a_tiff_is_read(act):
    need_program("tesseract")
    on_transparent = Image.merge("LA", [Image.new("L", (1400, 700)), ImageOps.invert(scan_of("Second page"))])
    scan_of("First page").save(act.folder / "a.tif", save_all=True, append_images=[on_transparent, scan_of("")])
    assert act("ocr.recognize", source="a.tif", language="eng")["text"].strip() == "First page\n\nSecond page"


def test_a_picture_that_is_blank_or_illegible_fails_unless_any_result_will_do(act):
    need_program("tesseract")
    scan_of("").save(act.folder / "blank.png")
    scan_of(LETTER).resize((190, 95)).resize((1400, 700)).save(act.folder / "blurred.png")
    for name, message in (("blank.png", "No text was found"), ("blurred.png", "hard to recognise|Nothing could be")):
        with pytest.raises(StepError, match=message):
            act("ocr.recognize", source=name, language="eng")
        assert act("ocr.recognize", source=name, language="eng", minConfidence=0)["confidence"] < 70


def test_a_figure_that_is_less_sure_than_its_page_is_asked_about(act):
    need_program("tesseract")
    picture = scan_of(f"{LETTER}\n{LETTER}\n8,365.98")
    smudge = (70, 450, 300, 540)
    picture.paste(picture.crop(smudge).resize((34, 13)).resize((230, 90)), smudge)
    picture.save(act.folder / "a.png")
    assert "may have been misread" in act.question("ocr.recognize", source="a.png", language="eng").message


def test_a_language_that_is_not_installed_is_named(act):
    need_program("tesseract")
    with pytest.raises(StepError, match=r"no language “english”. It has: .*eng"):
        act("ocr.recognize", source="a.png", language="eng+english")


def test_without_tesseract_the_step_says_what_to_install(act, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(StepError, match="needs Tesseract") as failure:
        act("ocr.recognize", source="a.png", language="eng")
    assert "apt install tesseract-ocr" in failure.value.fix


def test_a_picture_is_fetched_from_a_private_address_only_when_that_is_allowed(act):
    need_program("tesseract")
    scan_of("Total 279.84").save(act.folder / "a.png")
    with serving(act.folder) as (address, asked):
        with pytest.raises(StepError, match="private network"):
            act("ocr.recognize", source=f"{address}/a.png", language="eng")
        assert asked == []
        allowed = {"language": "eng", "allowPrivateNetwork": True}
        assert act("ocr.recognize", source=f"{address}/a.png", **allowed)["text"] == "Total 279.84"
        with pytest.raises(StepError, match="HTTP 404"):
            act("ocr.recognize", source=f"{address}/b.png", **allowed)
