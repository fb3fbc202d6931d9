"""How large an office document may be. Anything larger is refused before it is opened."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from tipeline.sdk import Context, DataError

MOST_PARAGRAPHS = 200_000
MOST_PARTS = 10_000

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")
_PARAGRAPH = re.compile(rb"<(?:w|text):p[ />]")
_XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*(<|$)|\xff\xfe<|\xfe\xff\0<")


class DocumentLimits(NamedTuple):
    """In MB, unpacked."""

    whole: int
    text: int


DOCUMENT = DocumentLimits(500, 50)
TEMPLATE = DocumentLimits(250, 5)


def checked(run: Context, path: Path, limits: DocumentLimits) -> Path:
    """The real path of a document that is within the limits."""
    too_large = DataError(
        f"Unpacked, {path.name} is larger than the limit of {limits.whole} MB, "
        f"or {limits.text} MB without its pictures.",
        fix="Split the document.",
    )
    is_text = path.suffix.lower() == ".txt"
    if run.files.is_file(path) and run.files.info(path).size > (limits.text if is_text else limits.whole) * 10**6:
        raise too_large
    real = run.files.readable(path)
    with real.open("rb") as file:
        start = file.read(8)
    damaged = DataError(f"{path.name} is damaged, or is not what its name says.", fix="Open it and save it again.")
    # LibreOffice prints what it does not recognise as pages of gibberish.
    if not is_text and not start.startswith(_SIGNATURES):
        raise damaged
    if not start.startswith(_SIGNATURES[0]):
        return real
    try:
        with zipfile.ZipFile(real) as package:
            parts = package.infolist()
            if len(parts) > MOST_PARTS:
                raise DataError(f"{path.name} has more than the limit of {MOST_PARTS:,} parts.", fix=too_large.fix)
            texts = [part for part in parts if _is_text(package, part)]
            sizes = (sum(part.file_size for part in each) for each in (parts, texts))
            if any(size > most * 10**6 for size, most in zip(sizes, limits, strict=True)):
                raise too_large
            if path.suffix.lower() in (".docx", ".odt"):
                check_paragraphs(path.name, b"".join(map(package.read, texts)))
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError, UnicodeError) as error:
        raise damaged from error
    return real


def check_paragraphs(name: str, xml: bytes) -> None:
    if _PARAGRAPH.subn(b"", xml, MOST_PARAGRAPHS + 1)[1] > MOST_PARAGRAPHS:
        raise DataError(f"{name} has more than the limit of {MOST_PARAGRAPHS:,} paragraphs.", fix="Split the document.")


def _is_text(package: zipfile.ZipFile, part: zipfile.ZipInfo) -> bool:
    if part.filename.endswith((".xml", ".rels")):
        return True
    with package.open(part) as content:
        return "/media/" not in part.filename and _XML_START.match(content.read(64)) is not None
