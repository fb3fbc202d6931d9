"""Tags as people type them in Word: with curly quotation marks, and with spaces in the names of columns."""

import re
from collections.abc import Iterator

from tipeline.actions.document.tags import COLUMN
from tipeline.sdk import Row, Value

_TYPED = {"&amp;": "&", "&quot;": '"', "&lt;": "<", "&gt;": ">", "„": '"', "“": '"', "”": '"', "\xa0": " "}
_KEYWORDS = {"if", "else", "or", "and", "not", "in", "is"}
_TEXT = r""""[^"]*"|'[^']*'"""
_DEEPEST = 5


class Spelling:
    def __init__(self, data: Row) -> None:
        self._data = data
        self._inner = {name for value in data.values() for name in _names_in(value, _DEEPEST)}
        self._typed: dict[str, str] = {}

    def as_jinja(self, tag: str) -> str:
        typed = re.sub("|".join(_TYPED), lambda found: _TYPED[found[0]], tag)
        name, bar, filters = typed[2:-2].partition("|")
        name = name.strip()
        is_words = re.fullmatch(r"\w+( \w+)+", name) and not _KEYWORDS & set(name.split())
        if typed.startswith("{{") and not name.isidentifier() and (name in self._data or is_words):
            tag = f"{{{{ {COLUMN}({name!r}) {bar}{self._with_names(filters)}}}}}"
        else:
            tag = self._with_names(typed)
        self._typed[tag] = typed
        return tag

    def as_typed(self, text: str) -> str:
        """For messages."""
        return re.sub(r"\{\{.*?\}\}|\{%.*?%\}", lambda found: self._typed.get(found[0], found[0]), text)

    def _with_names(self, code: str) -> str:
        def rewritten(found: re.Match[str]) -> str:
            if found["inner"]:
                return f"[{found['inner']!r}]"
            return f"{COLUMN}({found['own']!r})" if found["own"] else found[0]

        inner, own = (_any_of(names, code) for names in (self._inner, set(self._data)))
        return re.sub(rf"{_TEXT}|\.(?P<inner>{inner})(?!\w)|(?<![\w.])(?P<own>{own})(?!\w)", rewritten, code)


def _any_of(names: set[str], code: str) -> str:
    """A pattern for those that are not plain words, the longest first. A column may also be called 2026 or "%"."""
    odd = (name for name in names if name in code and name[:1].isalpha() and not name.isidentifier())
    return "|".join(map(re.escape, sorted(odd, key=len, reverse=True))) or "(?!)"


def _names_in(value: Value, depth: int) -> Iterator[str]:
    if isinstance(value, dict | list) and depth:
        yield from map(str, value) if isinstance(value, dict) else ()
        for part in value.values() if isinstance(value, dict) else value:
            yield from _names_in(part, depth - 1)
