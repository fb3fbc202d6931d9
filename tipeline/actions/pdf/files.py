"""Opening a PDF for the libraries that take it apart, and saving what they make."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tipeline.sdk import Context

if TYPE_CHECKING:
    from pypdf import PdfReader, PdfWriter

# They log every flaw that they repair, which Python would print for want of a handler.
for _library in ("pypdf", "pdfminer"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def checked_content(run: Context, path: Path, password: str) -> bytes:
    """PDFium looks first, so that every step refuses the same files in the same words."""
    from tipeline.actions._pdfium import opened_pdf

    content = run.files.read_bytes(path)
    with opened_pdf(content, path.name, password):
        return content


@contextmanager
def editable(run: Context, path: Path, password: str) -> Iterator["PdfReader"]:
    import pypdf

    from tipeline.actions._pdfium import unreadable

    content = checked_content(run, path, password)
    try:
        reader = pypdf.PdfReader(io.BytesIO(content))
        if reader.is_encrypted and not reader.decrypt(""):
            reader.decrypt(password)
            run.warn(f"What is made from {path.name} has no password.")
        yield reader
    except (pypdf.errors.PyPdfError, ValueError, AssertionError) as error:  # It raises all three for damage.
        raise unreadable(path.name, error) from error


def save(run: Context, writer: "PdfWriter", path: Path) -> Path:
    with run.files.writing(path) as content:
        writer.write(content)
    return path
