"""Opening PDF files, and rendering their pages as pictures."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image

from tipeline.connectors.imaging.pictures import picture_pages
from tipeline.sdk import Context, DataError

MOST_PAGES = 10_000

_DOTS_PER_INCH = 300
_MOST_PAGE_PIXELS = 36_000_000


def is_pdf(content: bytes) -> bool:
    return b"%PDF-" in content[:1024]


def unreadable(name: str, error: Exception) -> DataError:
    return DataError(
        f"{name} is damaged, or is not a PDF.", cause=str(error), fix="Check that it opens in a PDF viewer."
    )


@contextmanager
def opened_pdf(content: bytes | Path, name: str, password: str = "") -> Iterator[pdfium.PdfDocument]:
    """Opens a PDF. If `content` is a real path, only the needed parts of the file are read."""
    try:
        with closing(pdfium.PdfDocument(content, password=password or None)) as document:
            if len(document) > MOST_PAGES:
                raise DataError(f"{name} has more than the limit of {MOST_PAGES:,} pages.", fix="Split the file.")
            if document.get_formtype() == pdfium.raw.FORMTYPE_ACRO_FORM:
                document.init_forms()
            yield document
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            problem = f"The password does not open {name}." if password else f"{name} needs a password."
            raise DataError(problem, fix="Give its password in the step.") from error
        raise unreadable(name, error) from error


def pdf_pages(run: Context, document: pdfium.PdfDocument) -> Iterator[pdfium.PdfPage]:
    """Yields each page, with its form fields flattened in memory, so that their values are read with the text."""
    for index in range(len(document)):
        run.check()
        if document.formenv:
            with closing(document[index]) as page:
                page.flatten()
        with closing(document[index]) as page:
            yield page


def rendered(page: pdfium.PdfPage, dots_per_inch: int = _DOTS_PER_INCH) -> Image.Image:
    scale = min(dots_per_inch / 72, math.sqrt(_MOST_PAGE_PIXELS / math.prod(page.get_size())))
    with closing(page.render(scale, grayscale=True)) as bitmap:
        picture: Image.Image = bitmap.to_pil().copy()
    return picture


def pages_as_pictures(run: Context, content: bytes, name: str) -> Iterator[Image.Image]:
    """Yields each page of a PDF or of a picture file as a picture."""
    if is_pdf(content):
        with opened_pdf(content, name) as document:
            yield from map(rendered, pdf_pages(run, document))
    else:
        yield from picture_pages(content, name)
