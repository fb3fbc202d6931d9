"""Telling the scanned pages of a PDF, which need text recognition, from pages whose text can be read."""

import math
import re
from contextlib import closing

from PIL import Image
from pypdfium2 import PdfObject, PdfPage, raw

from tipeline.connectors.imaging.ink import has_writing, strokes
from tipeline.connectors.imaging.pdfium import rendered

_GLANCE_DOTS_PER_INCH = 110
_LEAST_PICTURED = 0.15
"""The least share of a page that a scan covers. Smaller pictures are logos or signatures."""
_NO_LETTER = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")


def text_of(page: PdfPage) -> str:
    with closing(page.get_textpage()) as text:
        # PDFium puts a mark in place of a hyphen that ends a line.
        return str(text.get_text_range()).replace("\r\n", "\n").replace("\ufffe", "-").strip()


def is_garbled(text: str) -> bool:
    """Whether over a fifth of the text is unreadable, as happens when a font does not map its shapes to letters."""
    return len(_NO_LETTER.findall(text)) * 5 > len(text)


def is_scan(page: PdfPage, text: str) -> bool:
    """Whether most of the page's writing is missing from its text layer. A scan may carry a stamp of real text."""
    if is_garbled(text):
        return True
    pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
    if text and sum(map(_area, pictures)) < _LEAST_PICTURED * math.prod(page.get_size()):
        return False
    if not text:
        return has_writing(rendered(page, _GLANCE_DOTS_PER_INCH))
    texts = page.get_objects([raw.FPDF_PAGEOBJ_TEXT])
    if any(raw.FPDFTextObj_GetTextRenderMode(part) == raw.FPDF_TEXTRENDERMODE_INVISIBLE for part in texts):
        return False  # Invisible text means that the scanner has recognised the page already.
    rest = without_text(page, _GLANCE_DOTS_PER_INCH)
    return has_writing(rest) and strokes(rest) * 3 > strokes(rendered(page, _GLANCE_DOTS_PER_INCH))


def without_text(page: PdfPage, dots_per_inch: int = 300) -> Image.Image:
    texts = list(page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    for part in texts:
        raw.FPDFPageObj_SetIsActive(part, False)
    picture = rendered(page, dots_per_inch)
    for part in texts:
        raw.FPDFPageObj_SetIsActive(part, True)
    return picture


def _area(picture: PdfObject) -> float:
    """Returns the area that a picture covers on the page, even if the picture is part of a larger drawing."""
    a, b, c, d, *_ = picture.get_matrix().get()
    return float(abs(a * d - b * c) * (_area(picture.container) if picture.container else 1))
