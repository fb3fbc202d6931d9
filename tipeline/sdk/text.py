"""Bytes to text. Not part of the public API, but for `Decoded`."""

import codecs
from dataclasses import dataclass

from tipeline.sdk.alphabets import WESTERN, likely_encodings

DEFAULT_REGION = "us"


@dataclass(frozen=True)
class Decoded:
    text: str
    """Without a byte order mark."""
    encoding: str
    """Python's name for it. Encoding with it adds no byte order mark."""
    mark: bytes = b""
    """The byte order mark that the bytes began with."""
    rivals: tuple[str, ...] = ()
    """Other encodings that the bytes may well be in."""


class NotUnicode(ValueError):
    def __init__(self, line: int) -> None:
        super().__init__(f"Line {line} is not Unicode text. Save the file as UTF-8.")
        self.line = line


def decode(data: bytes, region: str, errors: str = "strict") -> Decoded:
    """For bytes whose encoding nobody names. `region` is a country such as "de". Raises UnicodeError."""
    import chardetng_py
    import webencodings

    label = chardetng_py.detect(data, allow_utf8=True, tld=region.encode())
    text, encoding = webencodings.decode(data, "windows-874" if label == "cp874" else label, errors=errors)
    if encoding.codec_info.name != WESTERN:
        return _decoded(data, text, encoding.codec_info.name)
    likeliest, *rivals = likely_encodings(data, region)
    return Decoded(text if likeliest == WESTERN else data.decode(likeliest), likeliest, rivals=tuple(rivals))


def decode_as(data: bytes, encoding: str) -> Decoded:
    """Raises UnicodeError, or LookupError for an unknown encoding."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        name += "-be" if data.startswith("\ufeff".encode(f"{name}-be")) else "-le"
    return _decoded(data, data.decode(name).removeprefix("\ufeff"), name)


def decode_unicode(data: bytes) -> str:
    """UTF-8, or UTF-16 with a byte order mark: for files that must mean the same on every computer."""
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise NotUnicode(_last_line(data[: error.start].decode(encoding, "replace"))) from error
    if "\0" in text:
        raise NotUnicode(_last_line(text[: text.index("\0")]))
    return text


def region_of(locale: str) -> str:
    """The country of a locale such as de-AT, or the likeliest one for a language alone. Empty if there is none."""
    language, *rest = locale.strip().partition(".")[0].partition("@")[0].replace("-", "_").split("_")
    if not rest and len(language) in (2, 3):
        from babel.core import get_global

        rest = get_global("likely_subtags").get(language.lower(), "").split("_")[1:]
    return next((part.lower() for part in rest if len(part) == 2 and part.isascii() and part.isalpha()), "")


def _decoded(data: bytes, text: str, encoding: str) -> Decoded:
    mark = "\ufeff".encode(encoding) if encoding.startswith("utf") else b""
    return Decoded(text, encoding, mark if data.startswith(mark) else b"")


def _last_line(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n") + 1
