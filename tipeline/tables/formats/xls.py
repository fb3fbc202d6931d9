"""What calamine does not tell about an .xls file. [MS-XLS] has the records."""

import io
import re
import struct
from collections.abc import Iterator

import olefile

from tipeline.tables.common import number_formats
from tipeline.tables.common.addresses import Area
from tipeline.tables.common.grid import EPOCH_1900, EPOCH_1904
from tipeline.tables.formats.binary_formulas import XLS, BinaryFormulas
from tipeline.tables.formats.sheet_details import ERROR_CODES, Cell, Findings

_BOF, _EOF, _SHEET, _WINDOW, _DATE_MODE, _FORMAT, _STYLE = 0x809, 0x0A, 0x85, 0x3D, 0x22, 0x41E, 0xE0
_ROW, _FILTER_MODE, _FORMULA, _SHARED_FORMULA = 0x208, 0x9B, 0x06, 0x4BC
_NUMBER, _SHORT_NUMBER, _NUMBERS, _BOOLEAN_OR_ERROR = 0x203, 0x27E, 0xBD, 0x205
_FONT, _TEXT, _SHARED_TEXT = 0x31, 0x204, 0xFD
_ARITHMETIC = re.compile(r".*(?:[-+*/]|(?<!OTHER)\() *")  # The last token is the one that gives the result.
_EXCEL_97 = b"\x00\x06"


class XlsDetails:
    def __init__(self, content: bytes) -> None:
        with olefile.OleFileIO(io.BytesIO(content)) as file:
            self._stream: bytes = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
        self._is_97 = self._stream[4:6] == _EXCEL_97
        self._starts: list[int] = []
        self.active, self.epoch = 0, EPOCH_1900
        formats, styles = dict(number_formats.BUILT_IN), list[int]()
        fonts: list[int] = []
        self._struck: set[int] = set()
        for kind, data in self._records(0):
            if kind == _SHEET:
                self._starts.append(struct.unpack_from("<I", data)[0])
            elif kind == _WINDOW:
                self.active = struct.unpack_from("<H", data, 10)[0]
            elif kind == _DATE_MODE and data[0]:
                self.epoch = EPOCH_1904
            elif kind == _FORMAT:
                formats[struct.unpack_from("<H", data)[0]] = self._format(data)
            elif kind == _FONT:
                fonts += [data[2] & 8] * (2 if len(fonts) == 3 else 1)  # No font has the number 4.
            elif kind == _STYLE:
                if any(fonts[(font := struct.unpack_from("<H", data)[0]) : font + 1]):
                    self._struck.add(len(styles))
                styles.append(struct.unpack_from("<H", data, 2)[0])
        self._formats = number_formats.by_style(styles, formats)

    def findings(self, index: int) -> Findings:
        found, formulas, empty = Findings(), BinaryFormulas(XLS), []
        for kind, data in self._records(self._starts[index]):
            if kind in (_NUMBER, _SHORT_NUMBER, _FORMULA, _BOOLEAN_OR_ERROR, _TEXT, _SHARED_TEXT):
                row, column, style = struct.unpack_from("<3H", data)
                self._add_style(found, (row, column), style)
                if kind == _BOOLEAN_OR_ERROR and data[7]:
                    found.errors[row, column] = ERROR_CODES.get(data[6], "#N/A")
                elif kind == _FORMULA and data[6] == 2 and data[12:14] == b"\xff\xff":
                    found.errors[row, column] = ERROR_CODES.get(data[8], "#N/A")
                elif kind == _FORMULA and data[6] == 3 and data[12:14] == b"\xff\xff":
                    empty.append((row, column))
                if kind == _FORMULA and self._is_97:
                    formulas.add((row, column), data[22 : 22 + struct.unpack_from("<H", data, 20)[0]])
            elif kind == _NUMBERS and (self._formats or self._struck):
                row, first = struct.unpack_from("<2H", data)
                for column, (style,) in enumerate(struct.iter_unpack("<H4x", data[4:-2]), first):
                    self._add_style(found, (row, column), style)
            elif kind == _SHARED_FORMULA:
                top, bottom, left, right, size = struct.unpack_from("<2H2B2xH", data)
                formulas.share(Area(top, left, bottom, right), data[10 : 10 + size])
            elif kind == _ROW and data[12] & 0x20:
                found.hidden.add(struct.unpack_from("<H", data)[0])
            elif kind == _FILTER_MODE:
                found.filters.append(range(XLS.rows))
        found.formulas = formulas.texts()
        # A program that cannot calculate stores an empty text, which arithmetic never gives.
        found.uncalculated = [cell for cell in empty if _ARITHMETIC.fullmatch(found.formulas.get(cell, ""))]
        return found

    def _add_style(self, found: Findings, cell: Cell, style: int) -> None:
        if style in self._formats:
            found.formats[cell] = self._formats[style]
        if style in self._struck:
            found.struck.add(cell)

    def _format(self, data: bytes) -> str:
        if not self._is_97:
            return data[3:].decode("cp1252", "replace")
        return data[5:].decode("utf-16-le" if data[4] & 1 else "latin-1", "replace")

    def _records(self, at: int) -> Iterator[tuple[int, bytes]]:
        """From a beginning to its end, without the charts in between."""
        depth = 0
        while at + 4 <= len(self._stream):
            kind, size = struct.unpack_from("<2H", self._stream, at)
            at += 4 + size
            depth += (kind == _BOF) - (kind == _EOF)
            if depth < 1:
                return
            if depth == 1:
                yield kind, self._stream[at - size : at]
