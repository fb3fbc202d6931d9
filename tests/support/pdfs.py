"""Small PDF files and scans, made without the code that is being tested."""

import io

from PIL import Image, ImageDraw, ImageFont
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def as_pdf_object(value):
    if isinstance(value, dict):
        return DictionaryObject({NameObject(key): as_pdf_object(part) for key, part in value.items()})
    return NameObject(value) if type(value) is str else value


HELVETICA = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica", "/Encoding": "/WinAnsiEncoding"}
BOLD = HELVETICA | {"/BaseFont": "/Helvetica-Bold"}


def text_at(left, top, text):
    return f"BT /F 10 Tf {left} {800 - top} Td ({text}) Tj ET\n"


def pdf_of(*pages):
    """A page is a picture, or drawing commands such as those of `text_at`."""
    writer = PdfWriter()
    for content in pages:
        if isinstance(content, Image.Image):
            picture = io.BytesIO()
            content.save(picture, "PDF", resolution=200)
            writer.append(picture)
        else:
            page, stream = writer.add_blank_page(595, 842), DecodedStreamObject()
            page[NameObject("/Resources")] = as_pdf_object({"/Font": {"/F": HELVETICA, "/B": BOLD}})
            stream.set_data(content.encode("cp1252"))
            page.replace_contents(stream)
    return writer


def scan_of(text):
    picture = Image.new("L", (1400, 700), "white")
    ImageDraw.Draw(picture).multiline_text((80, 80), text, font=ImageFont.load_default(44), fill="black", spacing=24)
    return picture
