"""Tags that would stay in the document as they were typed."""

import html
import io
import re
import zipfile
import zlib
from collections.abc import Collection

_MOST_EMBEDDED_BYTES = 20_000_000
_MISTYPED = re.compile(r"\{ \{[^{}]{1,60}\} ?\}|\{ ?\w[\w .]{0,60}\} ?\}")
_TAG = re.compile(r"\{\{ ?\w[\w .|()\"',]{0,80}\}\}")


def mistyped_tag(xml: str, names: Collection[str]) -> str | None:
    """In a part from which the real tags have been removed. «Name» is what is left of a merge field that was pasted."""
    text = text_of(xml)
    fields = (found[0] for found in re.finditer(r"«(\w+)»", text) if {found[1], found[1].replace("_", " ")} & {*names})
    return next((found[0] for found in _MISTYPED.finditer(text)), None) or next(fields, None)


def embedded_tag(content: bytes) -> str | None:
    """In a workbook, a web page or another file that the document holds."""
    if content.startswith(b"PK"):
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as package:
                parts = [part for part in package.infolist() if part.filename.endswith(".xml")]
                if sum(part.file_size for part in parts) <= _MOST_EMBEDDED_BYTES:
                    content = b"".join(map(package.read, parts))
        except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError):
            return None  # Word cannot show it either.
    found = _TAG.search(text_of(content[:_MOST_EMBEDDED_BYTES].decode("utf-8", "replace")))
    return found and found[0]


def text_of(xml: str) -> str:
    return html.unescape(re.sub(r"<[^<>]*>", "", xml))
