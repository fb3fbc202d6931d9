"""Values in a web address."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from tipeline.sdk.errors import DataError
from tipeline.sdk.quoting.filled import SLOT, Filled, Part
from tipeline.sdk.tags import Tags
from tipeline.sdk.values import Value, describe, to_text

_LOOK_AHEAD = 20
"""More parts than a login and a server's name are made of."""
_MOST_PARTS = 100
_PATHS: Tags[tuple[Part, ...]] = Tags()
_SCHEME = r"[a-z][a-z0-9+.-]*:"
_IN_SERVER = re.compile(rf"({_SCHEME})?//[^/?#]*", re.IGNORECASE)
_SERVER_NAME = re.compile(r"[\w.:\[\]-]*")
_ENDS_PIECE = re.compile(r"[/?#]|\s*\Z")


def may_be_path(outline: str) -> bool:
    return "/" in outline and SLOT in outline and not re.search(r"\s", outline.strip())


def as_path(text: str) -> str:
    """/customers/{{ name }} may be the path of a file, so it stays as it is until it gets into an address."""
    plain = str(text)
    if isinstance(text, Filled) and plain != "/" and may_be_path(text.outline):  # All "/" are one object.
        _PATHS.put(plain, tuple(_with_paths_opened(text.parts)))
    return plain


def _with_paths_opened(parts: Sequence[Part]) -> list[Part]:
    """But for one in a query, or one such as {{ year }}/{{ number }} further on, which are single values."""
    opened: list[Part] = []
    for part in parts:
        path = None if part.typed or any("?" in p.text for p in opened) else _PATHS.get(part.text)
        opened += path if path and len(path) < _MOST_PARTS and (path[0].typed or not opened) else [part]
    return opened


def to_url(value: Value) -> str:
    """Each value is encoded for the part of the address where it stands. One that starts the address is left alone."""
    parts = _with_paths_opened(value.parts if isinstance(value, Filled) else [Part(to_text(value))])
    address = ""
    for index, part in enumerate(parts):
        if part.typed:
            address += part.text
        else:
            after = Filled(parts[index + 1 : index + _LOOK_AHEAD]).outline
            address += in_address(address.lstrip(), part, after)
    return address


def in_address(before: str, part: Part, after: str = "", *, is_file: bool = False) -> str:
    """With `is_file`, the slashes of a value in the path stay: it names a file in a folder."""
    text = part.text
    if len(part.pieces) > 1 and (not before or ("?" not in before and _starts_query(part))):
        return _from_pieces(before, part, is_file=is_file)
    if not before or (_is_ending(part) and not before.endswith("=")):
        return text
    if "?" in before or "#" in before:
        return in_query(part)
    if part.encoded == "url":
        return text.replace("+", "%20")  # `url_encode` writes a space as +, which only a query reads so.
    is_local = before[:5].lower() == "file:"
    if _IN_SERVER.fullmatch(before) and not is_local:
        return _in_server(before, text, after)
    if is_file or is_local:
        return quote(text, safe="/\\:", errors="replace")
    if text in (".", "..") and before.endswith("/") and _ENDS_PIECE.match(after):
        raise DataError(f"“{text}” cannot be part of an address: it would lead to another page.", fix="Check the data.")
    return quote(text, safe="", errors="replace")


def _starts_query(part: Part) -> bool:
    return any(piece.typed and re.search(r"\?\S+=", piece.text) for piece in part.pieces)


def _is_ending(part: Part) -> bool:
    """A variable that was set to the end of an address, such as /find?name={{ name }}."""
    return part.encoded == "url" and part.text.startswith(("/", "?", "&"))


def _from_pieces(before: str, part: Part, *, is_file: bool) -> str:
    address, is_start = before, True
    for index, piece in enumerate(part.pieces):
        is_start = is_start and not before and not piece.typed and "?" not in address
        after = Filled(part.pieces[index + 1 : index + _LOOK_AHEAD]).outline
        address += piece.text if piece.typed or is_start else in_address(address, piece, after, is_file=is_file)
    return address.removeprefix(before)


def in_query(part: Part) -> str:
    text = ",".join(map(to_text, part.value)) if isinstance(part.value, list) else part.text
    return text if part.encoded == "url" and not _is_ending(part) else quote(text, safe="", errors="replace")


def _in_server(before: str, text: str, after: str) -> str:
    if "@" in re.split(r"[/?#]", after)[0]:
        return quote(text, safe="", errors="replace")  # A user name or a password.
    if _SERVER_NAME.fullmatch(text):
        return text
    # Still the start of the address, as in https://{{ site }}/pay and https://example.com{{ link }}.
    if text.startswith(("/", "?")) if not before.endswith("//") else _ENDS_PIECE.match(after):
        return text
    raise DataError(f"{describe(text)} cannot be part of a server's name.", fix="Check the value and the address.")
