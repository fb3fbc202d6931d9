"""A cell's text may have parts that are struck out or raised. As plain text, 36 with the footnote 1 would be 361."""

import re

from lxml import etree

from tipeline.connectors.html.tables import RAISED
from tipeline.tables.xlsx.package import Element, XlsxPackage

_MARKED = re.compile(rb'<(?:\w+:)?(?:strike\b|vertAlign val="superscript")')
_SHARED = re.compile(rb'<c r="([A-Z]+[0-9]+)"[^>]* t="s"[^>]*>\s*<v>([0-9]+)</v>')
_INLINE = re.compile(rb'<c r="([A-Z]+[0-9]+)"[^>]*>\s*(<is>.*?</is>)', re.DOTALL)


def shown_texts(package: XlsxPackage, sheet: bytes) -> dict[str, str | None]:
    """By address, the text of such cells without what is struck out. None if all of it is."""
    found: dict[str, str | None] = {}
    for part in set(package.related(package.main, "sharedStrings")) & set(package.parts()):
        if _MARKED.search(package.read(part)):
            strings = enumerate(package.tree(part).iterfind("{*}si"))
            marked = {str(at).encode(): _shown(one) for at, one in strings if _has_marks(one)}
            found |= {cell.decode(): marked[number] for cell, number in _SHARED.findall(sheet) if number in marked}
    for cell, markup in _INLINE.findall(sheet) if _MARKED.search(sheet) else ():
        if _MARKED.search(markup):
            found[cell.decode()] = _shown(
                etree.fromstring(markup, etree.XMLParser(resolve_entities=False, recover=True))
            )
    return found


def _has_marks(string: Element) -> bool:
    return any(_is_struck(run) or _is_raised(run) for run in string.iterfind("{*}r"))


def _shown(string: Element) -> str | None:
    runs = ((run, run.findtext("{*}t", "")) for run in string.iterfind("{*}r") if not _is_struck(run))
    return "".join(text.translate(RAISED) if _is_raised(run) else text for run, text in runs).strip() or None


def _is_struck(run: Element) -> bool:
    return any(line.get("val") not in ("0", "false") for line in run.iterfind("{*}rPr/{*}strike"))


def _is_raised(run: Element) -> bool:
    return any(place.get("val") == "superscript" for place in run.iterfind("{*}rPr/{*}vertAlign"))
