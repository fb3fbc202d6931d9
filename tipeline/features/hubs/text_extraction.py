"""Extracts the text of a file, to search it for secrets before publishing."""

import html
import re

from tipeline.workflow.packages import unzipped
from tipeline.workflow.problems import UserError

_DEEPEST = 3
_END_OF_TEXT = re.compile(r"</(?:\w+:)?(?:p|si|c)>")
"""Matches the end of a paragraph, a shared string or a cell."""
_TAG = re.compile(r"<[^<>]*>")


def searchable(content: bytes, depth: int = _DEEPEST) -> bytes:
    """Returns the file's bytes and, for a zip file such as a workbook or a Word document, all contents too."""
    try:
        inside = unzipped(content, "") if depth and content.startswith(b"PK") else {}
    except UserError:  # The zip file has a password, is damaged or is too large.
        inside = {}
    texts = (_text(part) for name, part in inside.items() if name.endswith((".xml", ".rels")))
    return b"\n".join([content, *(searchable(part, depth - 1) for part in inside.values()), *texts])


def _text(xml: bytes) -> bytes:
    """Returns the unescaped XML with and without tags: Office splits words at format and spell-check marks."""
    markup = xml.decode(errors="replace")
    words = _TAG.sub("", _END_OF_TEXT.sub("\n", markup))
    return html.unescape(f"{markup}\n{words}").encode()
