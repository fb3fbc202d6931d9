"""What calamine does not tell about an .xlsb file. [MS-XLSB] has the records."""

import struct
from collections.abc import Iterator

from tipeline.tables.common import limits, number_formats
from tipeline.tables.common.addresses import Area
from tipeline.tables.common.grid import EPOCH_1900, EPOCH_1904
from tipeline.tables.formats.binary_formulas import XLSB, BinaryFormulas
from tipeline.tables.formats.sheet_details import ERROR_CODES, Findings
from tipeline.tables.xlsx.package import XlsxPackage

MAIN = "xl/workbook.bin"

_PROPERTIES, _SHEET, _VIEW, _FORMAT, _STYLE, _CELL_STYLES = 153, 156, 158, 44, 47, 617
_ROW, _ERROR, _NUMBER_FORMULA, _ERROR_FORMULA, _SHARED_FORMULA = 0, 3, 9, 11, 427
_MERGED, _FILTER, _TABLE, _CUSTOM_VIEWS, _CUSTOM_VIEWS_END = 176, 161, 343, 422, 425
_FONT, _IS_STRUCK = 43, 0x08
_VALUES = range(2, 12)
_CONDITIONS = (165, 168, 169, 170, 171, 172)


class XlsbDetails:
    def __init__(self, package: XlsxPackage) -> None:
        self._package = package
        self._parts: list[str] = []
        self.active, self.epoch = 0, EPOCH_1900
        targets = {link.get("Id"): target for link, target in package.links(MAIN)}
        for kind, data in self._records(MAIN):
            if kind == _SHEET:
                self._parts.append(targets.get(_text(data, 8), ""))
            elif kind == _VIEW:
                self.active = struct.unpack_from("<I", data, 24)[0]
            elif kind == _PROPERTIES and data[0] & 1:
                self.epoch = EPOCH_1904
        formats, styles, fonts = dict(number_formats.BUILT_IN), [], []
        for part in package.related(MAIN, "styles"):
            for kind, data in self._records(part):
                if kind == _FORMAT:
                    formats[struct.unpack_from("<H", data)[0]] = _text(data, 2)
                elif kind == _FONT:
                    fonts.append(data[2] & _IS_STRUCK)
                elif kind == _STYLE:
                    styles.append(struct.unpack_from("<2H", data, 2))
                elif kind == _CELL_STYLES:  # Those before it belong to named styles.
                    styles.clear()
        self._formats = number_formats.by_style([format_ for format_, _ in styles], formats)
        self._struck = {style for style, (_, font) in enumerate(styles) if any(fonts[font : font + 1])}

    def findings(self, index: int) -> Findings:
        found, formulas = Findings(), BinaryFormulas(XLSB)
        row = bottom = right = filled = 0
        others = []
        for kind, data in self._records(self._parts[index]):
            if kind in _VALUES:
                column, style = struct.unpack_from("<IH", data)
                bottom, right, filled = max(bottom, row), max(right, column), filled + 1
                if style in self._formats:
                    found.formats[row, column] = self._formats[style]
                if style in self._struck:
                    found.struck.add((row, column))
                if kind in (_ERROR, _ERROR_FORMULA):
                    found.errors[row, column] = ERROR_CODES.get(data[8], "#N/A")
                elif kind == _NUMBER_FORMULA:
                    formulas.add((row, column), _tokens(data, 18))
            elif kind == _ROW:
                row = struct.unpack_from("<I", data)[0]
                if data[11] & 0x10:
                    found.hidden.add(row)
            elif kind == _SHARED_FORMULA:
                formulas.share(_area(data), _tokens(data, 16))
            elif kind > _VALUES.stop:
                others.append((kind, data))
        limits.check_sheet(self._package.name, bottom + 1, right + 1, filled)
        for table in self._package.related(self._parts[index], "table"):
            others += self._records(table)
        _add_areas(found, others)
        found.formulas = formulas.texts()
        return found

    def _records(self, part: str) -> Iterator[tuple[int, bytes]]:
        """Each begins with its kind and its size, at seven bits to a byte."""
        content, at = self._package.read(part), 0
        while at < len(content):
            kind, size, at = content[at], content[at + 1], at + 2
            if kind > 0x7F:
                kind, size, at = kind & 0x7F | size << 7, content[at], at + 1
            shift = 7
            while content[at - 1] > 0x7F and shift < 28:
                size, at, shift = size & ~(1 << shift) | content[at] << shift, at + 1, shift + 7
            at += size
            yield kind, content[at - size : at]


def _add_areas(found: Findings, records: list[tuple[int, bytes]]) -> None:
    filtered, in_custom_view = range(0), False
    for kind, data in records:
        if kind == _MERGED:
            found.merged.append(_area(data))
        elif kind in (_CUSTOM_VIEWS, _CUSTOM_VIEWS_END):
            in_custom_view = kind == _CUSTOM_VIEWS
        elif kind == _FILTER:
            filtered = range(_area(data).top + 1, _area(data).bottom + 1)
        elif kind in _CONDITIONS and not in_custom_view:
            found.filters.append(filtered)
        elif kind == _TABLE and struct.unpack_from("<I", data, 28)[0]:
            found.total_rows.add(_area(data).bottom)


def _area(data: bytes) -> Area:
    top, bottom, left, right = struct.unpack_from("<4I", data)
    return Area(top, left, bottom, right)


def _tokens(data: bytes, at: int) -> bytes:
    return data[at + 4 : at + 4 + struct.unpack_from("<I", data, at)[0]]


def _text(data: bytes, at: int) -> str:
    return data[at + 4 : at + 4 + 2 * struct.unpack_from("<I", data, at)[0]].decode("utf-16-le", "replace")
