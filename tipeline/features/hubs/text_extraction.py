"""What a file says, for the search for secrets before it is published."""

import html
import re

from tipeline.workflow.packages import unzipped
from tipeline.workflow.problems import UserError

_DEEPEST = 3
_END_OF_TEXT = re.compile(r"</(?:\w+:)?(?:p|si|c)>")
"""Of a paragraph, a shared string or a cell."""
_TAG = re.compile(r"<[^<>]*>")


def searchable(content: bytes, depth: int = _DEEPEST) -> bytes:
    """The bytes themselves and, of a zip file such as a workbook or a Word document, all that is inside."""
    try:
        inside = unzipped(content, "") if depth and content.startswith(b"PK") else {}
    except UserError:  # It has a password, is damaged or is too large.
        inside = {}
    texts = (_text(part) for name, part in inside.items() if name.endswith((".xml", ".rels")))
    return b"\n".join([content, *(searchable(part, depth - 1) for part in inside.values()), *texts])


def _text(xml: bytes) -> bytes:
    """Unescaped, with its tags and without: Office cuts a word in two wherever its look or its spell check changes."""
    markup = xml.decode(errors="replace")
    words = _TAG.sub("", _END_OF_TEXT.sub("\n", markup))
    return html.unescape(f"{markup}\n{words}").encode()
