"""Mail addresses as people type them into a cell or paste them from a mail program."""

import re
from typing import NamedTuple

from tipeline.connectors.servers import ascii_domain
from tipeline.sdk import DataError, Value, describe, from_json, to_text

_LONGEST = 100_000
_PIECE = re.compile(r'(?:"(?:[^"\\\r\n]|\\.)*+"|[^,;\r\n])++')
_NAMED = re.compile(r"([^<>]*|\".*\"\s*)<([^<>]*)>")
_WORD = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_ADDRESS = re.compile(rf"({_WORD}(?:\.{_WORD})*)@([\w-]+(?:\.[\w-]+)+|localhost)")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"))


class Address(NamedTuple):
    name: str
    address: str


def to_addresses(value: Value) -> list[Address]:
    """Reads addresses from text separated by commas, semicolons or line breaks, from {name, address} or from a list."""
    if isinstance(value, str) and value.lstrip().startswith('["'):
        value = from_json(value)
    if isinstance(value, list):
        return [address for item in value for address in to_addresses(item)]
    if isinstance(value, dict) and "address" in value:
        return [Address(one_line(to_text(value.get("name"))), _checked(to_text(value["address"])))]
    if len(text := to_text(value).translate(_INVISIBLE)) > _LONGEST:
        raise DataError(f"The addresses are longer than the limit of {_LONGEST:,} characters.")
    found, surname = [], ""
    for piece in filter(None, map(str.strip, _PIECE.findall(text))):
        named = _NAMED.fullmatch(piece)
        name = _unquoted(named[1].strip()) if named else ""
        if surname and not name:
            break
        if named:
            found.append(Address(f"{surname}, {name}" if surname else name, _checked(named[2])))
            surname = ""
        elif "@" not in piece and f"{piece}," in text:
            surname = piece  # Outlook writes: Meier, Anna <anna@example.com>
        else:
            words = piece.split()
            found += [Address("", _checked(word)) for word in (words if all("@" in w for w in words) else [piece])]
    if surname:
        raise _not_an_address(surname)
    return found


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]+", " ", text).strip()


def _unquoted(name: str) -> str:
    return one_line(re.sub(r"\\(.)", r"\1", name[1:-1]) if len(name) > 1 and name[0] == name[-1] == '"' else name)


def _checked(text: str) -> str:
    bare = re.sub(r"(?i)^mailto:", "", text.strip())
    found = _ADDRESS.fullmatch(bare[1:-1] if bare[:1] == bare[-1:] == "'" else bare)
    try:
        if found and len(bare) <= 254:
            return f"{found[1]}@{ascii_domain(found[2])}"
    except UnicodeError:
        pass
    raise _not_an_address(text)


def _not_an_address(text: str) -> DataError:
    return DataError(
        f"{describe(text.strip())} is not a mail address.",
        cause="An address looks like anna@example.com, with no spaces, and no accents before the @.",
        fix="Correct the address. Put commas or semicolons between several.",
    )
