"""Brings the XML of a sheet into the form that Excel writes, so that its bytes can be searched."""

import io
import re
import zipfile
from collections.abc import Collection

from tipeline.tables.common.addresses import column_number, letters

_ROOT = re.compile(rb"<(\w+:|)(?:worksheet|table)\b")
_IRREGULAR = re.compile(rb"""<(?:c|row)(?! r=")[\s/>]""")
_TAG = re.compile(rb"<(c|row)\b([^>]*?)(/?)>")
_ATTRIBUTE = re.compile(rb"""([\w:]+)\s*=\s*["']([^"']*)["']""")
_BEGINNING_BYTES = 200_000


def regular(xml: bytes) -> bytes:
    """Tags have no prefix, and each row and cell begins with its address in double quotes."""
    if (root := _ROOT.search(xml)) and root[1]:
        xml = xml.replace(b"<" + root[1], b"<").replace(b"</" + root[1], b"</")
    if not _IRREGULAR.search(xml):
        return xml
    row, column = 0, -1

    def addressed(tag: re.Match[bytes]) -> bytes:
        """A row or cell without an address follows the one before it."""
        nonlocal row, column
        attributes = dict(_ATTRIBUTE.findall(tag[2]))
        given = attributes.pop(b"r", b"").decode()
        if tag[1] == b"row":
            row, column = int(given or row + 1), -1
            place = str(row)
        else:
            column = column_number(given.rstrip("0123456789")) if given else column + 1
            place = given or f"{letters(column)}{row}"
        others = b"".join(b' %b="%b"' % pair for pair in attributes.items())
        return b'<%b r="%b"%b%b>' % (tag[1], place.encode(), others, tag[3])

    return _TAG.sub(addressed, xml)


def attribute(tag: bytes, name: str) -> str:
    return str(dict(_ATTRIBUTE.findall(tag)).get(name.encode(), b"").decode())


def with_short_sheets(content: bytes, sheet_parts: Collection[str]) -> bytes:
    """A copy of a workbook whose sheets end after their first rows."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(copy, "w") as new:
        for part in old.namelist():
            if part in sheet_parts:
                with old.open(part) as file:
                    xml = file.read(_BEGINNING_BYTES)
                    prefix = root[1] if (root := _ROOT.search(xml)) else b""
                    kept, row_end, _ = xml.rpartition(b"</%brow>" % prefix)
                    ending = b"</%bsheetData></%bworksheet>" % (prefix, prefix)
                    new.writestr(part, kept + row_end + ending if row_end else xml + file.read())
            elif part.endswith((".xml", ".rels")) and "pivotCache" not in part:
                new.writestr(part, old.read(part))
    return copy.getvalue()


def without_empty_parts(content: bytes) -> bytes:
    """calamine gives up at a style sheet of no bytes, but does without one."""
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        kept = [part.filename for part in old.infolist() if part.file_size or not part.filename.endswith(".xml")]
        if len(kept) == len(old.infolist()):
            return content
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as new:
            for part in kept:
                new.writestr(part, old.read(part))
    return copy.getvalue()
