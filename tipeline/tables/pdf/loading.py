"""The pages of a PDF as lines and rules, whether they hold text or are scans."""

from collections.abc import Callable
from pathlib import Path

from tipeline.connectors.imaging.pdfium import opened_pdf, pdf_pages, rendered
from tipeline.connectors.imaging.scans import is_scan, text_of
from tipeline.connectors.imaging.tesseract import Recognizer
from tipeline.sdk import Context, DataError
from tipeline.tables.pdf.drawn import Drawing
from tipeline.tables.pdf.page import PdfPage, page_of
from tipeline.tables.pdf.scanned import scanned_page

MOST_PAGES = 2000
MOST_PAGE_CHARACTERS = 200_000


def load_pages(run: Context, path: Path, password: str, recognizer: Callable[[], Recognizer]) -> list[PdfPage]:
    pages = []
    with opened_pdf(run.files.readable(path), path.name, password) as document:
        if len(document) > MOST_PAGES:
            message = f"{path.name} has more than the limit of {MOST_PAGES:,} pages for reading tables."
            raise DataError(message, fix="Split the file.")
        for number, page in enumerate(pdf_pages(run, document), 1):
            text, where = text_of(page), f"page {number} of {path.name}"
            if len(text) > MOST_PAGE_CHARACTERS:
                raise DataError(f"There are more than the limit of {MOST_PAGE_CHARACTERS:,} characters on {where}.")
            if is_scan(page, text):
                picture = rendered(page)
                pages.append(scanned_page(number, picture, picture.width / page.get_width(), recognizer(), where))
            else:
                drawing = Drawing(page)
                found = drawing.words, drawing.across, drawing.down, drawing.sideways
                pages.append(page_of(number, *found, drawing.edges))
    return pages
