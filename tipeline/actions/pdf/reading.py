"""The text and the pictures in a PDF."""

import math
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from tipeline.actions._help import with_help
from tipeline.actions._tesseract import LANGUAGE_HELP, Recognizer
from tipeline.actions.pdf.fields import Password, Source, pages_named, source_help
from tipeline.sdk import Context, Effect, Field, Folder, action

if TYPE_CHECKING:
    from pypdfium2 import PdfPage

_STAMP_CHARACTERS = 100


@action(Effect.READS, title="Read the text of a PDF", sentence="Read the text of {path}", result="text",
        keywords="extract invoice scan ocr", everyday=True)  # fmt: skip
@with_help(language=LANGUAGE_HELP)
@source_help
def extract_text(
    run: Context,
    path: Source,
    ocr: Annotated[Literal["never", "auto", "always"], Field(label="Recognise scans")] = "never",
    language: Annotated[str, Field(advanced=True)] = "eng",
    password: Password = "",
) -> str:
    """Gives the text of all pages, with an empty line between them. A page that is only a picture gives a warning.

    Args:
        ocr: auto reads the pages that are pictures with the program Tesseract; always reads every page so.
    """
    from tipeline.actions._pdfium import opened_pdf, pdf_pages, rendered

    texts, unread, recognizer = [], [], None
    with opened_pdf(run.files.read_bytes(path), path.name, password) as document:
        for number, page in enumerate(pdf_pages(run, document), 1):
            text = _text_of(page)
            if ocr == "always" or _is_picture(page, text):
                if ocr == "never":
                    unread.append(number)
                else:
                    recognizer = recognizer or Recognizer(run, language)
                    text = recognizer.read(rendered(page), f"page {number} of {path.name}")
            texts.append(text)
    if unread:
        run.warn(
            f"{path.name} has only a picture on {pages_named(unread)}, so what it says there was not read. "
            "Set “Recognise scans” (ocr) to auto."
        )
    elif not any(texts) and not recognizer:
        run.warn(f"{path.name} has no text.")
    return "\n\n".join(texts).strip()


def _text_of(page: "PdfPage") -> str:
    with closing(page.get_textpage()) as text:
        # PDFium puts a mark in place of a hyphen that ends a line.
        return str(text.get_text_range()).replace("\r\n", "\n").replace("\ufffe", "-").strip()


def _is_picture(page: "PdfPage", text: str) -> bool:
    """A scan may still carry a few real words, such as the scanner's stamp."""
    from pypdfium2 import raw

    if len(text) > _STAMP_CHARACTERS:
        return False
    drawn = [part for part in page.get_objects() if part.type != raw.FPDF_PAGEOBJ_TEXT]
    if not text:
        return bool(drawn)
    boxes = (part.get_bounds() for part in drawn if part.type == raw.FPDF_PAGEOBJ_IMAGE)
    return bool(sum((right - left) * (top - low) for left, low, right, top in boxes) > math.prod(page.get_size()) / 2)


@action(Effect.READS, title="Count the pages of a PDF", sentence="Count the pages of {path}", result="pages",
        keywords="number length")  # fmt: skip
@source_help
def get_page_count(run: Context, path: Source, password: Password = "") -> int:
    """Gives the number of pages."""
    from tipeline.actions._pdfium import opened_pdf

    with opened_pdf(run.files.read_bytes(path), path.name, password) as document:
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

    from tipeline.actions._pdfium import opened_pdf, pdf_pages
    from tipeline.actions._pictures import check_size

    saved = []
    with opened_pdf(run.files.read_bytes(path), path.name, password) as document:
        for number, page in enumerate(pdf_pages(run, document), 1):
            for count, picture in enumerate(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), 1):
                check_size(*picture.get_px_size())
                saved.append(output / f"{path.stem}-{number}-{count}.png")
                bitmap = picture.get_bitmap(render=True)
                with run.files.writing(saved[-1]) as content:
                    bitmap.to_pil().save(content)
    return saved
