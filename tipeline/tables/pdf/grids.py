"""From a PDF file to a grid for each of its tables."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from tipeline.connectors.imaging.pdfium import opened_pdf, pdf_pages, rendered
from tipeline.connectors.imaging.scans import is_scan, text_of
from tipeline.connectors.imaging.tesseract import LEAST_CONFIDENCE, Recognizer
from tipeline.sdk import Context, DataError
from tipeline.tables.pdf.cells import PdfGrid, grid_of
from tipeline.tables.pdf.drawing import Drawing
from tipeline.tables.pdf.line_roles import mark_recurring
from tipeline.tables.pdf.missed_text import check_legible, left_outside
from tipeline.tables.pdf.page import PdfPage, page_of
from tipeline.tables.pdf.page_titles import take_titles_at_breaks
from tipeline.tables.pdf.questions import Doubts
from tipeline.tables.pdf.scans import scanned_page
from tipeline.tables.pdf.search import TableFinder


def pdf_grids(
    run: Context,
    path: Path,
    password: str = "",
    answers: Mapping[str, str] | None = None,
    *,
    headings: Sequence[str] = (),
    until: str = "",
    language: str = "",
    locale: str = "",
    min_confidence: int = LEAST_CONFIDENCE,
) -> list[PdfGrid]:
    """Each has its headings in the first row, and text in its cells. None only where no text stands in columns."""
    pages = load_pages(run, path, password, cache(lambda: Recognizer(run, language, min_confidence, locale)))
    mark_recurring(pages)
    finder = _searched(run, pages, headings, until)
    if not (tables := finder.tables()):
        if headings or sum(len(line.phrases) > 1 for page in pages for line in page.lines) > 1:
            raise _none_found(run, path, pages, headings)
        return []
    taken = {line for table in tables for part in table.parts for line in (*part.heading.lines, *part.lines)}
    for table in tables:
        take_titles_at_breaks(table, taken)
    doubts = Doubts(run, path.name, answers or {})
    doubts.confirm_left_out(list(left_outside(pages, tables, finder.passed_over)))
    for table in tables:
        for part in table.parts:
            check_legible(path.name, part)
            doubts.confirm_words(part)
    names = [f"Table {number} of {path.name}" for number in range(1, len(tables) + 1)] if tables[1:] else [path.name]
    return [grid_of(name, table, doubts) for name, table in zip(names, tables, strict=True)]


def _searched(run: Context, pages: list[PdfPage], headings: Sequence[str] = (), until: str = "") -> TableFinder:
    finder = TableFinder(headings, until)
    for page in pages:
        run.check()
        finder.read(page)
    return finder


def _none_found(run: Context, path: Path, pages: list[PdfPage], headings: Sequence[str]) -> DataError:
    if not headings:
        fix = "If it has one, give its column headings in “Read the tables in a PDF”. Otherwise read its text."
        return DataError(f"No table was found in {path.name}.", fix=fix)
    found = [", ".join(table.heading.names) for table in _searched(run, pages).tables() if table.heading.lines]
    return DataError(
        f"{path.name} has no table with the headings {', '.join(headings)}.",
        cause=f"Its tables have: {'; '.join(found[:5])}." if found else "",
        fix="Give all of the table's headings from left to right, or none.",
    )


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
