"""Values that must not be shown, found in text however they are cased or encoded."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from urllib.parse import quote, quote_plus, unquote, unquote_plus

_PREFIX = 4
"""A shorter value is matched only as a whole word, or it would mask parts of every text."""
_FEW = 40
_BASE64 = frozenset("abcdefghijklmnopqrstuvwxyz0123456789+/-_")
_URL_SAFE = str.maketrans("+/", "-_")
_ESCAPED_WORD = re.compile(r"(?<!\S)(?=\S*?%[0-9a-f]{2})\S+")
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def fold(text: str) -> str:
    """Converts to lower case without changing the position of any character."""
    return text.lower() if text.isascii() else text.replace("İ", "i").lower().replace("ς", "σ").replace("ı", "i")


class KnownValues:
    """A set of values to find in texts. The cost of a search grows with the text, not with the number of values."""

    def __init__(self) -> None:
        self.values: set[str] = set()
        self.longest = 0
        self._forms: dict[str, bool] = {}
        """Each folded spelling, and whether it is a piece of base64."""
        self._lengths: dict[str, set[int]] = {}
        self._short: set[str] = set()

    def add(self, value: str) -> None:
        if value in self.values:
            return
        self.values.add(value)
        spellings = dict.fromkeys(_base64_pieces(value), True) | dict.fromkeys(_spellings(value), False)
        for spelling, is_base64 in spellings.items():
            form = fold(spelling)
            self._forms[form] = is_base64
            self.longest = max(self.longest, len(form))
            if len(form) < _PREFIX:
                self._short.add(form)
            else:
                self._lengths.setdefault(form[:_PREFIX], set()).add(len(form))

    def spans(self, folded: str) -> list[tuple[int, int]]:
        """Returns the spans of the known values in a text that has been through `fold`. Spans may overlap."""
        found = self._written_out(folded)
        if "%" in folded:  # Each library leaves other characters unescaped, and some escape twice.
            for word in _ESCAPED_WORD.finditer(folded):
                if self._is_escaped_in(word.group()):
                    found.append(word.span())
        return found

    def _is_escaped_in(self, word: str) -> bool:
        plain = len(self._written_out(word))
        readings = {unquote(word), unquote_plus(word), unquote(unquote(word))}
        return any(len(self._written_out(fold(reading))) > plain for reading in readings)

    def _written_out(self, folded: str) -> list[tuple[int, int]]:
        found: list[tuple[int, int]] = []
        for form in self._forms if len(self._forms) <= _FEW else self._candidates(folded):
            if form in folded:
                found += self._occurrences(form, folded)
        return found

    def _candidates(self, folded: str) -> set[str]:
        lengths, forms = self._lengths, self._forms
        return self._short | {
            form
            for start in range(len(folded) - _PREFIX + 1)
            for length in lengths.get(folded[start : start + _PREFIX], ())
            if (form := folded[start : start + length]) in forms
        }

    def _occurrences(self, form: str, folded: str) -> Iterator[tuple[int, int]]:
        continues = str.isalnum if len(form) < _PREFIX else str.isdigit if len(form) < 6 and form.isdigit() else None
        start = folded.find(form)
        while start >= 0:
            end = start + len(form)
            if self._forms[form]:  # The characters at its edges hold a few bits of the value too.
                before = start > 0 and folded[start - 1] in _BASE64
                yield start - before, end + (folded[end : end + 1] in _BASE64)
            elif not continues or not (continues(folded[start - 1 : start]) or continues(folded[end : end + 1])):
                yield start, end
            start = folded.find(form, start + 1)


def _spellings(value: str) -> set[str]:
    if value.isascii() and value.isalnum():
        return {value}
    markup = value.translate(_HTML)
    return {
        spelling
        for cased in {value, value.upper(), value.lower(), value.casefold()}
        for spelling in (
            cased,
            quote(cased, safe="", errors="replace"),
            quote_plus(cased, errors="replace"),
            json.dumps(cased)[1:-1],
            json.dumps(cased)[1:-1].replace("/", "\\/"),
            json.dumps(cased, ensure_ascii=False)[1:-1],
            repr(cased)[1:-1],
            repr(cased + '"')[1:-2],
            repr(cased.encode(errors="replace"))[2:-1],
        )
    } | {
        markup,
        *(markup.replace('"', double).replace("'", single) for double, single in _HTML_QUOTES),
    }


_HTML_QUOTES = (("&quot;", "&#x27;"), ("&quot;", "&#39;"), ("&#34;", "&#39;"), ("&quot;", "&apos;"))


def _base64_pieces(value: str) -> Iterator[str]:
    """Yields the base64 pieces that stay the same whatever surrounds the value, such as a Basic header's user name."""
    data = value.encode(errors="replace")
    if len(data) >= _PREFIX:
        yield b64encode(data).decode()
    for lead, skip in ((0, 0), (1, 2), (2, 3)):
        piece = b64encode(bytes(lead) + data).decode()[skip : (lead + len(data)) * 8 // 6]
        if len(piece) >= 6:
            yield piece
            yield piece.translate(_URL_SAFE)
