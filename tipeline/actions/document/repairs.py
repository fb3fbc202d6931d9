"""What tags that remove or repeat things can break in a document, and what Word would then refuse to open."""

from itertools import count

from lxml import etree
from lxml.etree import _Element as Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

_W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
_NEED_A_PARAGRAPH = [W + name for name in ("tc", "txbxContent", "hdr", "ftr", "footnote", "endnote", "comment", "body")]
_MARKS = [W + name for name in ("bookmarkStart", "bookmarkEnd", "commentRangeStart", "commentRangeEnd")]


def repair(root: Element) -> None:
    for holder, content in (("tr", "tc"), ("tbl", "tr")):
        for element in list(root.iter(W + holder)):
            if element.find(f".//{W}{content}") is None:
                _remove(element)
    for holder_element in list(root.iter(*_NEED_A_PARAGRAPH)):
        _end_with_paragraph(holder_element)
    _without_repeated_ids(root)


def _remove(element: Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)


def _end_with_paragraph(holder: Element) -> None:
    blocks = list(holder.iterchildren(W + "p", W + "tbl", W + "sdt", W + "customXml", W + "altChunk"))
    is_closed = bool(blocks) and (blocks[-1].tag != W + "tbl" or holder.tag == W + "body")
    if not is_closed or next(holder.iter(W + "p"), None) is None:
        holder.insert(len(holder) - len(holder.findall(W + "sectPr")), etree.Element(W + "p"))


def _without_repeated_ids(root: Element) -> None:
    """A bookmark or a comment in a loop stays with the first pass."""
    seen: set[tuple[object, str | None]] = set()
    for mark in list(root.iter(*_MARKS, W + "commentReference")):
        if (key := (mark.tag, mark.get(W + "id"))) in seen:
            _remove(mark)
        seen.add(key)
    for mark in list(root.iter(W + "bookmarkStart", W + "bookmarkEnd")):
        if any((tag, mark.get(W + "id")) not in seen for tag in _MARKS[:2]):
            _remove(mark)
    for element in root.iter(W + "p", W + "tr"):
        if (key := ("paragraph", element.get(_W14 + "paraId"))) in seen:
            element.attrib.pop(_W14 + "paraId", "")
            element.attrib.pop(_W14 + "textId", "")
        seen.add(key)
    controls = root.findall(f".//{W}sdtPr/{W}id")
    taken = {control.get(W + "val") for control in controls}
    free = (str(number) for number in count(1) if str(number) not in taken)
    for control in controls:
        if (key := ("control", control.get(W + "val"))) in seen:
            control.set(W + "val", next(free))
        seen.add(key)
