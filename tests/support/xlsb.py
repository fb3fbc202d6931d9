"""Writes small .xlsb workbooks by [MS-XLSB], since no library or LibreOffice does."""

import struct
import zipfile

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def record(kind, data=b""):
    def sevens(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + sevens(number >> 7)

    return sevens(kind) + sevens(len(data)) + data


def text(value):
    return struct.pack("<I", len(value)) + value.encode("utf-16-le")


def area(top, left, bottom, right):
    return struct.pack("<4I", top, bottom, left, right)


def sum_of(top, bottom, column):
    """The tokens of SUM over a part of a column."""
    return struct.pack("<B2I2H", 0x25, top, bottom, column | 0xC000, column | 0xC000) + b"\x19\x10\0\0"


def _cell(column, value, style=0, tokens=b""):
    start = struct.pack("<2I", column, style)
    if tokens:
        return record(9, start + struct.pack("<dHI", value, 0, len(tokens)) + tokens + bytes(4))
    if isinstance(value, bytes):
        return record(3, start + value)
    return record(6, start + text(value)) if isinstance(value, str) else record(5, start + struct.pack("<d", value))


def sheet(rows, hidden=(), after=b""):
    """A cell is a text, a number, the byte of an error, or (number, style) with or without a formula's tokens."""
    body = b"".join(
        record(0, struct.pack("<2IH3BI", top, 0, 300, 0, 0x10 * (top in hidden), 0, 0))
        + b"".join(_cell(left, *(cell if isinstance(cell, tuple) else [cell])) for left, cell in enumerate(row))
        for top, row in enumerate(rows)
    )
    extent = record(148, area(0, 0, len(rows) - 1, max(map(len, rows)) - 1))
    return record(129) + extent + record(145) + body + record(146) + after + record(130)


def save_xlsb(path, sheets, formats=(), active=0, struck=()):
    """The style 1 has the first of `formats`, and so on. The `struck` styles have a font that is struck out."""

    def links(*targets):
        each = (
            f'<Relationship Id="rId{number}" Type="{_OFFICE}/{kind}" Target="{target}"/>'
            for number, (kind, target) in enumerate(targets)
        )
        namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
        return f'<Relationships xmlns="{namespace}">{"".join(each)}</Relationships>'

    def counted(begin, records):
        return record(begin, struct.pack("<I", len(records))) + b"".join(records) + record(begin + 1)

    def style(parent, format_, font=0):
        return record(47, struct.pack("<3H8xH", parent, format_, font, 1))

    def font(flags):
        return record(43, struct.pack("<4H13x", 220, flags, 400, 0) + text("Calibri"))

    styles = (
        counted(615, [record(44, struct.pack("<H", key) + text(code)) for key, code in enumerate(formats, 164)])
        + counted(611, [font(0), font(0x08)])
        + counted(626, [style(0xFFFF, 0)])
        + counted(617, [style(0, 163 + at if at else 0, at in struck) for at in range(len(formats) + 1)])
    )
    view = record(135) + record(158, struct.pack("<7IB", 0, 0, 9000, 9000, 600, 0, active, 0x78)) + record(136)
    listed = (record(156, struct.pack("<2I", 0, n + 1) + text(f"rId{n}") + text(t)) for n, t in enumerate(sheets))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "[Content_Types].xml",
            '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            '<Default Extension="bin" ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>',
        )
        archive.writestr("_rels/.rels", links(("officeDocument", "xl/workbook.bin")))
        pages = [("worksheet", f"worksheets/sheet{number}.bin") for number in range(len(sheets))]
        archive.writestr("xl/_rels/workbook.bin.rels", links(*pages, ("styles", "styles.bin")))
        book = record(131) + view + record(143) + b"".join(listed) + record(144) + record(157, bytes(26)) + record(132)
        archive.writestr("xl/workbook.bin", book)
        archive.writestr("xl/styles.bin", record(278) + styles + record(279))
        for (_, part), content in zip(pages, sheets.values(), strict=True):
            archive.writestr(f"xl/{part}", content)
    return path
