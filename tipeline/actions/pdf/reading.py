"""The text and the pictures in a PDF."""

from pathlib import Path
from typing import Annotated, Literal

from tipeline.actions.pdf.fields import Language, Password, Source, scan_help, source_help
from tipeline.connectors.imaging.tesseract import LEAST_CONFIDENCE, Confidence, Recognizer
from tipeline.sdk import Choice, Context, DataError, Effect, Field, Folder, Question, action


@action(Effect.READS, title="Read the text of a PDF", sentence="Read the text of {path}", result="text",
        keywords="extract invoice scan ocr", everyday=True)  # fmt: skip
@scan_help
@source_help
def extract_text(
    run: Context,
    path: Source,
    ocr: Annotated[Literal["auto", "always", "never", "skip"], Field(label="Recognise scans")] = "auto",
    language: Language = "",
    password: Password = "",
    min_confidence: Confidence = LEAST_CONFIDENCE,
) -> str:
    """Gives the text of all pages, with an empty line between them. Scans are read with the program Tesseract.

    Args:
        ocr: auto recognises the pages that are scans, and always every page. At a scan, never stops to ask,
            and skip goes on without what it says.
    """
    from tipeline.connectors.imaging.pdfium import opened_pdf, pdf_pages, rendered
    from tipeline.connectors.imaging.scans import is_garbled, is_scan, text_of, without_text

    texts, recognizer = [], None
    with opened_pdf(run.files.readable(path), path.name, password) as document:
        for number, page in enumerate(pdf_pages(run, document), 1):
            text, where = text_of(page), f"page {number} of {path.name}"
            is_pictured = ocr == "always" or (ocr != "skip" and is_scan(page, text))
            if is_pictured and (ocr != "never" or run.ask(_about_scan(where)) == "recognise"):
                recognizer = recognizer or Recognizer(run, language, min_confidence)
                if ocr == "always" or is_garbled(text):
                    text = recognizer.read(rendered(page), where)
                else:  # A stamp's own text is exact, however small it is.
                    text = f"{recognizer.read(without_text(page), where)}\n{text}".strip()
            texts.append(text)
    if not any(texts) and ocr != "skip":
        raise DataError(f"{path.name} has no text.", fix="To go on without any, set “Recognise scans” (ocr) to skip.")
    return "\n\n".join(texts).strip()


def _about_scan(where: str) -> Question:
    choices = [
        Choice("recognise", "Recognise scans", {"ocr": "auto"}),
        Choice("skip", "Leave scans out", {"ocr": "skip"}),
    ]
    return Question("scanned pages", f"What {where} says is in a picture, and this step is not to read those.", choices)


@action(Effect.READS, title="Count the pages of a PDF", sentence="Count the pages of {path}", result="pages",
        keywords="number length")  # fmt: skip
@source_help
def get_page_count(run: Context, path: Source, password: Password = "") -> int:
    """Gives the number of pages."""
    from tipeline.connectors.imaging.pdfium import opened_pdf

    with opened_pdf(run.files.readable(path), path.name, password) as document:
        return len(document)


@action(Effect.FILES, title="Save the pictures in a PDF", sentence="Save the pictures in {path} to {output}",
        result="pictures", keywords="extract images photos png")  # fmt: skip
@source_help
def extract_image(run: Context, path: Source, output: Folder, password: Password = "") -> list[Path]:
    """Saves each picture as a PNG file, and gives their paths. The second on page 3 of a.pdf is a-3-2.png.

    Args:
        output: The folder for them.
    """
    from pypdfium2 import raw

    from tipeline.connectors.imaging.pdfium import opened_pdf, pdf_pages
    from tipeline.connectors.imaging.pictures import check_size

    saved = []
    with opened_pdf(run.files.readable(path), path.name, password) as document:
        for number, page in enumerate(pdf_pages(run, document), 1):
            for count, picture in enumerate(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), 1):
                check_size(*picture.get_px_size())
                saved.append(output / f"{path.stem}-{number}-{count}.png")
                bitmap = picture.get_bitmap(render=True)
                with run.files.writing(saved[-1]) as content:
                    bitmap.to_pil().save(content)
    return saved
