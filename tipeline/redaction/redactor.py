"""The one exit point of a run: what it records or shows goes through a Redactor first."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, TypeAlias

from tipeline.redaction.cut_lists import cut_mark
from tipeline.redaction.key_search import KeySearch
from tipeline.redaction.own_wording import outside_own_wording
from tipeline.redaction.secret_matcher import KnownValues, fold
from tipeline.redaction.secret_patterns import HINT, MASK, Span, credentials, named_values, personal_data
from tipeline.sdk.values import display
from tipeline.workflow.addresses import address_secrets
from tipeline.workflow.secrets import looks_secret

PREVIEW_CHARACTERS = 2500
PREVIEW_TEXT = 1000
PREVIEW_ITEMS = 20

_KeyKind: TypeAlias = Literal["secret", "listed", "phone", ""]
_LARGE = 10**12
"""A smaller number is neither a card number nor a national id."""
_DEEPEST = 100
_MOST_HEADS = 4
_PHONE_KEY = re.compile(r"(phone|mobile|fax|^tel|telefon)(no|nr|number|nummer)?\d*$")
_AUTH_SCHEME = re.compile(r"(?i:bearer|basic|token) +(\S{4,})")
_NO_SECRET = frozenset(("true", "false", "none", "null", MASK))


class Redactor:
    """Remembers a run's secrets, and hides them and personal data. It never changes a value that it is given."""

    def __init__(self, fields: Iterable[str] = (), contacts: bool = True) -> None:
        self._contacts = contacts
        self._secrets = KnownValues()
        self._listed = KnownValues()
        self._numbers: set[float] = set()
        self._fields: set[str] = set()
        self._kinds: dict[Any, _KeyKind] = {}
        self._keys = KeySearch(self.hides, self._found)
        self._heads: dict[tuple[int, ...], tuple[list[Any], list[Any]]] = {}
        """The first items of long lists and their preview, by the items' ids. Holding the items keeps the ids valid."""
        self.hide_fields(fields)

    def hide_fields(self, names: Iterable[str]) -> None:
        if new := {_field_name(name) for name in names} - self._fields - {""}:
            self._fields |= new
            self._kinds.clear()
            self._heads.clear()
            self._keys = KeySearch(self.hides, self._found)

    def remember(self, value: Any) -> None:
        """Treats the value, and all values inside it, as secrets from now on."""
        self._learn(self._secrets, value, shortest=1)

    def notice(self, value: Any) -> None:
        """Remembers what the value holds under secret-looking or listed keys."""
        if isinstance(value, dict | list):
            self._keys.search(value)

    def hides(self, name: str) -> bool:
        """Whether a value under this name is hidden."""
        return self._kind(name) in ("secret", "listed")

    def knows(self, value: Any) -> bool:
        """Whether the value contains a remembered secret."""
        secrets = self._secrets
        return bool(secrets.values) and any(secrets.spans(fold(text)) for text in _texts(value, keys=True))

    def secrets_in(self, value: Any) -> list[str]:
        """The secrets that the value contains, as it spells them. A later run needs them, as it may have others."""
        if not self._secrets.values:
            return []
        folded = fold("\n".join(_texts(value, keys=True)))
        return sorted({folded[start:end] for start, end in self._secrets.spans(folded)})

    def text(self, text: str) -> str:
        if not text.isascii():
            text = text.encode(errors="replace").decode()  # No file can hold a lone surrogate.
        spans = self._spans(text)
        return _replaced(text, spans, len(text)) if spans else text

    def preview(self, value: Any) -> Any:
        """Returns the value redacted, and cut to a few KB that JSON can hold. A cut is marked with “...”."""
        kind = type(value)
        if kind is str and len(value) <= PREVIEW_TEXT:
            return self.text(value)
        if (kind is int or kind is float) and -_LARGE < value < _LARGE:
            return MASK if value in self._numbers else value
        if kind is list and len(value) > PREVIEW_ITEMS:
            return self._long_list(value)
        return self._cut(value, [PREVIEW_CHARACTERS], 0)

    def explanation(self, text: str) -> str:
        """Like `preview`, for a message or advice: the program's own words and examples stay readable."""
        if (shown := self.preview(text)) == text or len(text) > PREVIEW_TEXT:
            return str(shown)
        text = text.encode(errors="replace").decode()
        return _replaced(text, outside_own_wording(text, self._spans(text)), len(text))

    def whole(self, value: Any) -> Any:
        """Returns the value redacted, but not cut. Dates stay dates."""
        self.notice(value)
        return self._mapped(value, self.text, ("secret", "listed", "phone"), 0)

    def mask_secrets(self, value: Any) -> Any:
        """Masks only secrets, for display to the run's own user. Addresses and listed fields stay readable."""
        self.notice(value)
        return self._mapped(value, self._without_secrets, ("secret",), 0)

    def _kind(self, key: Any) -> _KeyKind:
        kind = self._kinds.get(key)
        if kind is None:
            name = str(key)[-200:]
            field = _field_name(name)
            is_phone = self._contacts and _PHONE_KEY.search(field)
            kind = (
                "secret" if looks_secret(name) else "listed" if field in self._fields else "phone" if is_phone else ""
            )
            if len(self._kinds) > 5000:
                self._kinds.clear()
            self._kinds[key] = kind
        return kind

    def _learn(self, known: KnownValues, value: Any, shortest: int) -> None:
        for text in _texts(value, keys=False):
            if text in known.values or len(bare := text.strip()) < shortest or bare.lower() in _NO_SECRET:
                continue
            self._heads.clear()
            known.add(bare)
            if scheme := _AUTH_SCHEME.fullmatch(bare):
                known.add(scheme[1])
            if "\n" in bare:
                for line in bare.splitlines():
                    if len(line.strip()) >= 16:
                        known.add(line.strip())
            if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", bare) and (len(bare) > 2 or bare[0] != "0"):
                self._numbers.add(float(bare))

    def _found(self, key: Any, value: Any) -> None:
        self._learn(self._secrets if self._kind(key) == "secret" else self._listed, value, shortest=4)

    def _in_addresses(self, text: str) -> list[Span]:
        """Finds secrets in web addresses, and remembers them, since a server's reply may repeat a secret on its own."""
        spans = [(start, end, MASK) for start, end in address_secrets(text)]
        for start, end, _ in spans:
            self._learn(self._secrets, text[start:end], shortest=8)
        return spans

    def _spans(self, text: str) -> list[Span]:
        folded = fold(text)
        spans = self._in_addresses(text) if "/" in text else []
        for known in (self._secrets, self._listed):
            if known.values and (found := known.spans(folded)):
                spans += [(start, end, MASK) for start, end in found]
        if "=" in text or ":" in text:
            spans += named_values(text, self.hides)
        if HINT.search(folded):
            spans += credentials(text)
            spans += personal_data(text, self._contacts)
        return spans

    def _without_secrets(self, text: str) -> str:
        spans = self._in_addresses(text) if "/" in text else []
        spans += [(start, end, MASK) for start, end in self._secrets.spans(fold(text))]
        spans += named_values(text, lambda name: self._kind(name) == "secret")
        spans += credentials(text)
        return _replaced(text, spans, len(text)) if spans else text

    def _head(self, text: str, length: int) -> str:
        """Redacts a text and cuts it to `length`. Searches beyond the cut, to recognise a secret that straddles it."""
        if len(text) <= length:
            return self.text(text)
        beyond = 300 + 3 * max(self._secrets.longest, self._listed.longest)
        window = text[: length + beyond].encode(errors="replace").decode()
        return _replaced(window, self._spans(window), length) + "..."

    def _long_list(self, items: list[Any]) -> list[Any]:
        """Previews a long list. The start is cached: a loop's growing list keeps it, and shared values never change."""
        head = items[:PREVIEW_ITEMS]
        if (key := tuple(map(id, head))) not in self._heads:
            if len(self._heads) == _MOST_HEADS:
                self._heads.clear()
            self._heads[key] = head, self._cut(items, [PREVIEW_CHARACTERS], 0)[:-1]
        _, shown = self._heads[key]
        return [*shown, cut_mark(len(items) - len(shown))]

    def _cut(self, value: Any, room: list[int], depth: int) -> Any:
        """`room` holds the number of characters that are left."""
        room[0] -= 8
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, dict):
            entries: dict[str, Any] = {}
            for key, item in value.items():
                if room[0] <= 0 or depth > 8:
                    entries["..."] = f"{len(value) - len(entries):,} more"
                    break
                name = _unused(self._head(display(key), 100), entries)
                room[0] -= len(name) + 8
                kind = self._kind(key)
                entries[name] = (kind and _stand_in(kind, item)) or self._cut(item, room, depth + 1)
            return entries
        if isinstance(value, list | tuple):
            items: list[Any] = []
            for item in value:
                if room[0] <= 0 or depth > 8 or len(items) == PREVIEW_ITEMS:
                    items.append(cut_mark(len(value) - len(items)))
                    break
                items.append(self._cut(item, room, depth + 1))
            return items
        if isinstance(value, int | float):
            if isinstance(value, float) and not math.isfinite(value):
                return None
            return self._number(value, self.text) if abs(value) < 1e30 or isinstance(value, float) else "..."
        text = f"[{len(value):,} bytes]" if isinstance(value, bytes) else display(value)
        text = self._head(text, min(PREVIEW_TEXT, max(room[0], 100)))
        room[0] -= len(text)
        return text

    def _number(self, number: float, hide: Callable[[str], str]) -> Any:
        if abs(number) < _LARGE and number not in self._numbers:
            return number
        return number if (hidden := hide(text := display(number))) == text else hidden

    def _mapped(self, value: Any, hide: Callable[[str], str], kinds: tuple[_KeyKind, ...], depth: int) -> Any:
        if isinstance(value, str):
            return hide(value)
        if isinstance(value, dict | list | tuple) and depth > _DEEPEST:
            return "..."
        if isinstance(value, dict):
            entries: dict[Any, Any] = {}
            for key, item in value.items():
                name = _unused(hide(key), entries) if isinstance(key, str) else key
                kind = self._kind(key)
                entries[name] = (kind in kinds and _stand_in(kind, item)) or self._mapped(item, hide, kinds, depth + 1)
            return entries
        if isinstance(value, list | tuple):
            return [self._mapped(item, hide, kinds, depth + 1) for item in value]
        return self._number(value, hide) if type(value) in (int, float) else value


def _field_name(name: str) -> str:
    """“Customer Name”, customerName and customer_name are one field."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _stand_in(kind: _KeyKind, value: Any) -> str | None:
    if value is None or value == "" or isinstance(value, bool):
        return None
    if kind == "phone":
        is_number = isinstance(value, str | int) and sum(map(str.isdigit, str(value)[:40])) >= 6
        return "[phone]" if is_number else None
    return MASK


def _unused(name: str, entries: dict[Any, Any]) -> str:
    """Numbers a key that is already in `entries`, because two keys may be redacted to the same text."""
    return f"{name} {len(entries) + 1}" if name in entries else name


def _texts(value: Any, *, keys: bool) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += item.values()
            pending += item if keys else ()
        elif isinstance(item, list | tuple):
            pending += item
        elif item is not None and not isinstance(item, bool):
            yield item.decode(errors="replace") if isinstance(item, bytes) else display(item)


def _replaced(text: str, spans: list[Span], length: int) -> str:
    """The first `length` characters, with each run of overlapping spans replaced once."""
    parts: list[str] = []
    position = 0
    for start, end, shown in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= length:
            break
        if start >= position:
            parts += (text[position:start], shown)
        position = max(position, end)
    return "".join(parts) + text[position:length]
