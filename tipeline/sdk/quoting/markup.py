"""Values in HTML and XML."""

import html
import re
from dataclasses import replace

from tipeline.sdk.errors import DataError
from tipeline.sdk.quoting.data import as_json, in_json_string
from tipeline.sdk.quoting.filled import Filled, Part
from tipeline.sdk.quoting.urls import in_address
from tipeline.sdk.values import describe

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;"})
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LINKS = ("href", "src", "action")
_ON_THE_WEB = re.compile(r"(https?:)?//", re.IGNORECASE)
_NO_PATH = re.compile(r"\s*(data|cid|mailto|tel):[^?]*", re.IGNORECASE)

_OPENING = re.compile(r"<!--|<!\[CDATA\[|<\??([A-Za-z][\w:.-]*)")
_IN_TAG = re.compile(r"""/?>|([^\s=<>"']++)\s*=\s*(["']?)|[^\s=<>"'/]++""")
_IN_SCRIPT = re.compile(r"""</script|\\.|["'`\n]|//|/\*|\*/""", re.IGNORECASE | re.DOTALL)
_ENDINGS = {"<!--": "-->", "<![CDATA[": "]]>", "style": "</style"}


def to_html(text: str) -> str:
    filled = Filled.of(text)
    return _written(filled, _Writer(is_xml=text.lstrip().startswith("<?xml")))


def to_xml(text: str) -> str:
    return _written(Filled.of(text), _Writer(is_xml=True))


def escaped(part: Part) -> str:
    """As it reads between tags."""
    if part.html is not None:
        return part.html
    return part.text if part.typed or part.encoded == "html" else part.text.translate(_ENTITIES)


def _written(filled: Filled, writer: "_Writer") -> str:
    return "".join([writer.typed(part.text) if part.typed else writer.value(part) for part in filled.parts])


class _Writer:
    """Follows the typed markup far enough to know where the next value stands."""

    def __init__(self, *, is_xml: bool) -> None:
        self._is_xml = is_xml
        self._place = "text"
        """Or tag, attribute, script, or a key of _ENDINGS."""
        self._element = self._attribute = self._content = ""
        self._quote = ""
        """What opened the attribute, or the string or comment of a script."""

    def typed(self, text: str) -> str:
        position = 0
        while position < len(text):
            position = self._read(text, position)
        return text

    def value(self, part: Part) -> str:
        if self._is_xml and (found := _NOT_IN_XML.search(part.text)):
            message = f"XML cannot hold the control character U+{ord(found[0]):04X} in {describe(part.text)}."
            raise DataError(message, fix="Remove the character from the data.")
        match self._place:
            case "attribute":
                return self._in_attribute(part)
            case "tag":
                return escaped(part).replace("=", "&#61;")
            case "script":
                return self._in_script(part)
            case "style":
                return part.text.replace("<", "\\3c ")
            case "<![CDATA[":
                return part.text.replace("]]>", "]]]]><![CDATA[>")
            case "<!--":
                return re.sub("-(?=-)", "- ", escaped(part))
        return escaped(part)

    def _in_attribute(self, part: Part) -> str:
        if self._attribute in _LINKS and not self._is_xml:
            plain = html.unescape(part.text) if part.encoded == "html" else part.text
            if not _NO_PATH.fullmatch(self._content):
                before = self._content.lstrip()
                is_page = _ON_THE_WEB.match(before) or (before.startswith("/") and self._attribute != "src")
                plain = in_address(before, replace(part, text=plain), is_file=not is_page)
            self._content += plain
            part = Part(plain)
        text = escaped(part)
        # Without quotes a space would end the attribute, and XML reads a line break in one as a space.
        unsafe = r"[\s=`]" if not self._quote else r"[\t\r\n]" if self._is_xml else None
        return re.sub(unsafe, lambda found: f"&#{ord(found[0])};", text) if unsafe else text

    def _in_script(self, part: Part) -> str:
        if not self._quote:
            return as_json(part).replace("<", "\\u003c")
        signs = {'"': "<", "'": "[<']", "`": "[<`$]"}.get(self._quote, "[<*]")
        return re.sub(signs, lambda found: f"\\u{ord(found[0]):04x}", in_json_string(part))

    def _read(self, text: str, position: int) -> int:
        """Go on to the next place where the rules change, and give its position."""
        if self._place == "text":
            if found := _OPENING.search(text, position):
                self._place, self._element = ("tag", found[1].lower()) if found[1] else (found[0], "")
        elif self._place == "tag":
            if found := _IN_TAG.search(text, position):
                self._read_in_tag(found)
        elif self._place == "attribute":
            found = re.compile(self._quote or r"(?=[\s>])").search(text, position)
            self._content += text[position : found.start() if found else None]
            self._place = "tag" if found else "attribute"
        elif self._place == "script":
            if found := _IN_SCRIPT.search(text, position):
                self._read_in_script(found[0])
        elif found := re.compile(re.escape(_ENDINGS[self._place]), re.IGNORECASE).search(text, position):
            self._place = "text"
        return found.end() if found else len(text)

    def _read_in_tag(self, found: re.Match[str]) -> None:
        if found[1]:
            self._place, self._attribute, self._quote, self._content = "attribute", found[1].lower(), found[2], ""
        elif found[0].endswith(">"):
            is_code = self._element in ("script", "style") and not self._is_xml and found[0] == ">"
            self._place, self._quote = self._element if is_code else "text", ""

    def _read_in_script(self, sign: str) -> None:
        if sign.lower() == "</script":
            self._place = "text"
        elif not self._quote:
            self._quote = sign if sign in ('"', "'", "`", "//", "/*") else ""
        elif sign == {"//": "\n", "/*": "*/"}.get(self._quote, self._quote) or (sign == "\n" and self._quote in "\"'"):
            self._quote = ""
