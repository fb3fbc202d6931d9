"""Tags in the address of a link. Their values are encoded, so that they cannot change the rest of the address."""

import html
import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from docx.opc.part import Part as FilePart
from markupsafe import Markup, escape

from tipeline.sdk.quoting import Filled, Part, to_url

LINK = "_link"
"""The filter that makes an address of a filled-in text."""

# Word stores a brace in an address as %7b.
_TAG = re.compile(r"(?:\{|%7b){2}.*?(?:\}|%7d){2}|(?:\{|%7b)%(?:25)?.*?%(?:25)?(?:\}|%7d)", re.IGNORECASE)
_VALUE = "\x01"
"""Stands on both sides of each value, and is removed from the values themselves."""
_REFERENCE = re.compile(r'\b(r:(?:id|link|href)=")([^"]+)"')


def has_tags(address: str) -> bool:
    return _TAG.search(address) is not None


class Links:
    """Those of one part of a document. Each is filled in where it stands, and so anew for each pass of a loop."""

    def __init__(self, part: FilePart, as_typed: Callable[[str], str]) -> None:
        self._part, self._as_typed = part, as_typed
        self.tagged = {key: link for key, link in part.rels.items() if link.is_external and has_tags(link.target_ref)}
        self._in_fields: list[str] = []

    def set_aside(self, address: str) -> str:
        """For the address in a field: a mark for `put_in`, which docxtpl's own rewriting leaves alone."""
        self._in_fields.append(address)
        return f"\ue000{len(self._in_fields) - 1}\ue000"

    def put_in(self, xml: str) -> str:
        def reference(found: re.Match[str]) -> str:
            link = self.tagged.get(found[2])
            return f'{found[1]}{self._block(link.target_ref, found[2])}"' if link else found[0]

        if self._in_fields:
            xml = re.sub("\ue000(\\d+)\ue000", lambda found: self._block(self._in_fields[int(found[1])], ""), xml)
        return _REFERENCE.sub(reference, xml) if self.tagged else xml

    def filled(self, text: str, key: str) -> Markup:
        """The address for a field or, given the key of the template's link, the key of a link to the address."""
        pieces = html.unescape(str(text)).split(_VALUE)
        address = to_url(Filled(Part(piece, typed=at % 2 == 0) for at, piece in enumerate(pieces)))
        address = quote(address.strip(), safe="%/:?#[]@!$&'()*+,;=\\")
        if address.lower().startswith(("mailto:", "tel:")):
            address = re.sub(r"^[^?]*", lambda found: found[0].replace("%40", "@").replace("%2B", "+"), address)
        return escape(self._part.relate_to(address, self.tagged[key].reltype, is_external=True) if key else address)

    def drop_tagged(self) -> None:
        for key in self.tagged:
            del self._part.rels[key]

    def _block(self, address: str, key: str) -> str:
        source, end = "", 0
        for found in _TAG.finditer(address):
            tag = self._as_typed(unquote(found[0]))
            source += html.escape(address[end : found.start()]) + (f"{_VALUE}{tag}{_VALUE}" if tag[1] == "{" else tag)
            end = found.end()
        return f"{{% filter {LINK}({key!r}) %}}{source}{html.escape(address[end:])}{{% endfilter %}}"
