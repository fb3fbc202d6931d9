"""Tells web pages and XML from delimited text, however they begin."""

import email
import re
from typing import Literal, TypeAlias

from tipeline.sdk.text import Decoded, decode, decode_as

Markup: TypeAlias = Literal["page", "archive", "workbook", "xml"]

_TAG = re.compile(r"<(?:!doctype|!--|html|head|body|meta|style|table|div|font|h[1-6]|p|br|span|center|b)[\s/>]", re.I)
_TABLE = re.compile(r"<table[\s>]", re.IGNORECASE)
_CELL = re.compile(r"<t[dh][\s>]", re.IGNORECASE)
_WORKBOOK = re.compile(r"<(?:\w+:)?Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet")
_ARCHIVE = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?Content-Type:\s*multipart/related", re.IGNORECASE)
_DECLARED = re.compile(r"""<(?:meta\b[^>]*charset|\?xml\b[^>]*encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_BEGINNING = 20_000


def markup_of(text: str) -> Markup | None:
    beginning = text[:_BEGINNING].lstrip("\ufeff \t\r\n")
    if _ARCHIVE.match(beginning):
        return "archive"
    if beginning.startswith("<"):
        if _WORKBOOK.search(beginning):
            return "workbook"
        is_xml = beginning.startswith("<?xml")
        if (_TABLE.search(text) and _CELL.search(text)) or (not is_xml and _TAG.search(beginning)):
            return "page"
        return "xml" if is_xml else None
    table = _TABLE.search(beginning)
    if table and _CELL.search(text, table.start()) and not _is_in_field(beginning[: beginning.index("<")]):
        return "page"
    return None


def as_declared(content: bytes, decoded: Decoded) -> str:
    """A page that names its old encoding is taken at its word, unless it has since been saved as Unicode."""
    import webencodings

    declared = _DECLARED.search(decoded.text, 0, _BEGINNING)
    encoding = declared and webencodings.lookup(declared[1])
    if not encoding or encoding.name.startswith("utf") or decoded.encoding.startswith("utf"):
        return decoded.text
    return str(encoding.codec_info.decode(content)[0])


def pages_of(archive: bytes, region: str) -> list[str]:
    """The pages of an MHTML file, less the strip of tabs that Excel adds."""
    pages = []
    for part in email.message_from_bytes(archive.removeprefix(b"\xef\xbb\xbf").lstrip()).walk():
        content = part.get_payload(decode=True)
        is_page = part.get_content_type() == "text/html" and "tabstrip" not in part.get("Content-Location", "")
        if is_page and isinstance(content, bytes):
            charset = part.get_content_charset()
            named = charset and not content.isascii() and charset != "us-ascii"
            pages.append(
                decode_as(content, str(charset)).text if named else as_declared(content, decode(content, region))
            )
    return pages


def _is_in_field(before: str) -> bool:
    """Whether markup after this text is a value in a CSV file, such as a product's description."""
    *earlier, last = before.split("\n")
    return before.count('"') % 2 == 1 or any(mark in last and mark in "".join(earlier) for mark in ",;\t|")
