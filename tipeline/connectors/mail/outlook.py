"""The files inside Outlook's own formats: winmail.dat (MS-OXTNEF) and a saved .msg (MS-OXMSG).

Both hold attachments as MAPI properties. Damage raises ValueError.
"""

import io
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from tipeline.sdk.text import decode

WINMAIL_MARK = bytes.fromhex("789f3e22")
COMPOUND_FILE_MARK = bytes.fromhex("d0cf11e0a1b11ae1")

_Properties: TypeAlias = dict[int, bytes]
"""Property values by tag. A tag is a property's id followed by its type."""

_MOST_PARTS = 100_000
_TEXT, _UNICODE, _BINARY, _OBJECT, _SEVERAL = 0x001E, 0x001F, 0x0102, 0x000D, 0x1000
_WIDTHS = {2: 4, 3: 4, 4: 4, 0x0A: 4, 0x0B: 4, 5: 8, 6: 8, 7: 8, 0x14: 8, 0x40: 8, 0x48: 16}
_NAMES = (0x3707, 0x3704, 0x3001)  # The long file name, the short file name, and the display name.
_DATA, _EMBEDDED, _SHORT_NAME, _FLAGS = 0x37010102, 0x3701000D, 0x3704001E, 0x37140003
_SHOWN_IN_HTML = 4
_FIRST_NAMED_PROPERTY = 0x8000
_INTERFACE_ID_BYTES = 16
_ATTACHMENT_BEGINS, _ITS_TITLE, _ITS_DATA, _ITS_PROPERTIES, _CODE_PAGE = 0x9002, 0x8010, 0x800F, 0x9005, 0x9007


class Packed(NamedTuple):
    name: str
    content: bytes
    inline: bool


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._content, self._at = content, 0

    @property
    def left(self) -> int:
        return len(self._content) - self._at

    def take(self, size: int) -> bytes:
        if size > self.left:
            raise ValueError("it ends too early")
        self._at += size
        return self._content[self._at - size : self._at]

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little")

    def count(self) -> range:
        if (count := self.number()) > _MOST_PARTS:
            raise ValueError(f"it has more than the limit of {_MOST_PARTS:,} parts")
        return range(count)

    def sized(self) -> bytes:
        value = self.take(self.number())
        self.take(min(-len(value) % 4, self.left))
        return value


def winmail_files(content: bytes, region: str) -> Iterator[Packed]:
    """Yields the files in a winmail.dat. An attached mail is yielded as a winmail.dat of its own."""
    attachments: list[_Properties] = []
    code_page = 0
    for kind, value in _attributes(content):
        if kind == _CODE_PAGE:
            code_page = _Reader(value).number()
        elif kind == _ATTACHMENT_BEGINS:
            attachments.append({})
        elif kind in (_ITS_TITLE, _ITS_DATA, _ITS_PROPERTIES) and not attachments:
            raise ValueError("a file in it has no beginning")
        elif kind == _ITS_PROPERTIES:
            attachments[-1] |= _properties(_Reader(value))
        elif kind in (_ITS_TITLE, _ITS_DATA):
            attachments[-1][_SHORT_NAME if kind == _ITS_TITLE else _DATA] = value
    for properties in attachments:
        if embedded := properties.get(_EMBEDDED, b"")[_INTERFACE_ID_BYTES:]:
            # An embedded object that is not a mail was pasted into the text, so it counts as inline.
            yield Packed(_name(properties, code_page, region), embedded, not embedded.startswith(WINMAIL_MARK))
        elif _DATA in properties:
            yield _file(properties, code_page, region)


def _attributes(content: bytes) -> Iterator[tuple[int, bytes]]:
    reader = _Reader(content)
    reader.take(len(WINMAIL_MARK) + 2)
    for _ in range(_MOST_PARTS):
        if reader.left <= len(b"\r\n\r\n"):  # Some mail programs add line ends.
            return
        _level, kind, _type, size = struct.unpack("<BHHI", reader.take(9))
        yield kind, reader.take(size)
        reader.take(min(2, reader.left))  # A checksum. Some files lack the last one.
    raise ValueError(f"it has more than the limit of {_MOST_PARTS:,} parts")


def _properties(reader: _Reader) -> Iterator[tuple[int, bytes]]:
    for _ in reader.count():
        tag = reader.number()
        if tag >> 16 >= _FIRST_NAMED_PROPERTY:
            reader.take(_INTERFACE_ID_BYTES)
            is_named_by_text = reader.number()
            if is_named_by_text:
                reader.sized()
            else:
                reader.number()
        kind = tag & 0xFFFF & ~_SEVERAL
        if kind in (_TEXT, _UNICODE, _BINARY, _OBJECT):
            yield from ((tag, reader.sized()) for _ in reader.count())
        elif kind in _WIDTHS:
            yield from ((tag, reader.take(_WIDTHS[kind])) for _ in (reader.count() if tag & _SEVERAL else range(1)))
        else:
            raise ValueError(f"it has a property of the unknown type {kind}")


def msg_files(content: bytes, region: str) -> list[Packed]:
    """Returns the files in a .msg, including the files of attached mails."""
    import olefile

    room = len(content)  # Streams of a damaged file can share their bytes, and so grow without end.

    def read(path: list[str], stream: Any) -> bytes:
        nonlocal room
        if (room := room - stream.size) < 0:
            raise ValueError("its parts are larger than the whole")
        return bytes(file.openstream([*path, stream.name]).read())

    def files(message: Any, path: list[str]) -> Iterator[Packed]:
        for attachment in (kid for kid in message.kids if kid.name.lower().startswith("__attach_version1.0_")):
            properties, inner = {}, [*path, attachment.name]
            for kid in attachment.kids:
                kind, _, tag = kid.name.lower().rpartition("_")
                if kid.entry_type == olefile.STGTY_STORAGE:
                    yield from files(kid, [*inner, kid.name])
                elif kind == "__substg1.0" and len(tag) == 8:
                    properties[int(tag, 16)] = read(inner, kid)
                elif kind == "__properties":  # The fixed-width values follow an 8-byte header.
                    properties[_FLAGS] = dict(struct.iter_unpack("<I4x8s", read(inner, kid)[8:])).get(_FLAGS, b"")
            if _DATA in properties:
                yield _file(properties, 0, region)

    try:
        with olefile.OleFileIO(io.BytesIO(content), raise_defects=olefile.DEFECT_INCORRECT) as file:
            return list(files(file.root, []))
    except (OSError, struct.error, RecursionError, IndexError, OverflowError) as error:
        raise ValueError(str(error)) from error


def _file(properties: _Properties, code_page: int, region: str) -> Packed:
    inline = int.from_bytes(properties.get(_FLAGS, b"")[:4], "little") & _SHOWN_IN_HTML
    return Packed(_name(properties, code_page, region), properties[_DATA], bool(inline))


def _name(properties: _Properties, code_page: int, region: str) -> str:
    for name in _NAMES:
        if text := properties.get(name << 16 | _UNICODE, b"").decode("utf-16-le", "replace").rstrip("\0"):
            return text
        if raw := properties.get(name << 16 | _TEXT, b"").rstrip(b"\0"):
            try:
                return raw.decode(f"cp{code_page}", "replace")
            except LookupError:  # The file names no known code page.
                return decode(raw, region, "replace").text
    return ""
