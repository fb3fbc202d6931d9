"""The formulas of .xls and .xlsb files, as text that is good enough to tell sums by. [MS-XLS] has the tokens."""

import struct
from collections import defaultdict
from dataclasses import dataclass

from tipeline.tables.common.addresses import Area, letters
from tipeline.tables.formats.sheet_details import Cell

_SHARED, _ATTRIBUTE, _FIXED_CALL, _CALL = 0x01, 0x19, 0x21, 0x22
_CELL, _AREA, _RELATIVE_CELL, _RELATIVE_AREA = 0x24, 0x25, 0x2C, 0x2D
_TEXT = 0x17
# For each token without a reference, its text and the bytes that follow it.
_PLAIN = dict.fromkeys(range(0x07, 0x0F), ("&", 0)) | dict.fromkeys((0x0F, 0x10, 0x11, 0x12, 0x15, 0x16), ("", 0))
_PLAIN |= {0x03: ("+", 0), 0x04: ("-", 0), 0x05: ("*", 0), 0x06: ("/", 0), 0x13: ("-", 0), 0x14: ("/", 0)}
_PLAIN |= {0x1C: ("", 1), 0x1D: ("", 1), 0x1E: ("0", 2), 0x1F: ("0", 8), 0x26: ("", 6), 0x29: ("", 2)}
_FUNCTIONS = {
    0: "COUNT", 4: "SUM", 5: "AVERAGE", 6: "MIN", 7: "MAX", 27: "ROUND", 169: "COUNTA", 227: "MEDIAN",
    228: "SUMPRODUCT", 344: "SUBTOTAL", 345: "SUMIF", 346: "COUNTIF", 482: "SUMIFS", 483: "AVERAGEIF",
}  # fmt: skip


@dataclass(frozen=True)
class FormulaLayout:
    row: str
    """The `struct` code of a row's number."""
    rows: int
    columns: int


XLS = FormulaLayout("H", 2**16, 2**8)
XLSB = FormulaLayout("I", 2**20, 2**14)


class BinaryFormulas:
    """Collects a sheet's formulas. A shared one may be defined after the first cell that uses it."""

    def __init__(self, layout: FormulaLayout) -> None:
        self._layout = layout
        self._cells: dict[Cell, bytes] = {}
        self._shared: defaultdict[int, list[tuple[Area, bytes]]] = defaultdict(list)
        self._last_row = 0

    def add(self, cell: Cell, tokens: bytes) -> None:
        self._cells[cell], self._last_row = tokens, cell[0]

    def share(self, area: Area, tokens: bytes) -> None:
        """Its cells name the row of the formula that came just before."""
        self._shared[self._last_row].append((area, tokens))

    def texts(self) -> dict[Cell, str]:
        found = {}
        for cell, tokens in self._cells.items():
            if tokens[:1] == bytes([_SHARED]):
                shared = self._shared[struct.unpack_from(f"<{self._layout.row}", tokens, 1)[0]]
                tokens = next((tokens for area, tokens in shared if area.holds(*cell)), b"")
            found[cell] = self._text(tokens, cell)
        return found

    def _text(self, tokens: bytes, cell: Cell) -> str:
        """Empty if it has a token that no plain sum has, such as a name or a cell of another sheet."""
        words, at = [], 0
        while at < len(tokens):
            kind, at = tokens[at] if tokens[at] < 0x20 else tokens[at] & 0x1F | 0x20, at + 1
            if kind in _PLAIN:
                word, size = _PLAIN[kind]
            elif kind == _TEXT and self._layout is XLS:
                word, size = "", 2 + tokens[at] * (1 + (tokens[at + 1] & 1))
            elif kind == _TEXT:
                word, size = "", 2 + 2 * struct.unpack_from("<H", tokens, at)[0]
            elif kind == _ATTRIBUTE and not tokens[at] & 0x04:  # The one left out, for CHOOSE, has no fixed size.
                word, size = "SUM(" if tokens[at] & 0x10 else "", 3
            elif kind in (_FIXED_CALL, _CALL):
                size = 2 if kind == _FIXED_CALL else 3
                word = _FUNCTIONS.get(struct.unpack_from("<H", tokens, at + size - 2)[0], "OTHER") + "("
            elif kind in (_CELL, _AREA, _RELATIVE_CELL, _RELATIVE_AREA):
                word, size = self._reference(tokens, at, kind, cell)
            else:
                return ""
            words.append(word)
            at += size
        return " ".join(words)

    def _reference(self, tokens: bytes, at: int, kind: int, cell: Cell) -> tuple[str, int]:
        count = 2 if kind in (_AREA, _RELATIVE_AREA) else 1
        shape = f"<{count}{self._layout.row}{count}H"
        numbers, corners = struct.unpack_from(shape, tokens, at), []
        for row, column in zip(numbers[:count], numbers[count:], strict=True):
            if kind in (_RELATIVE_CELL, _RELATIVE_AREA):
                row += cell[0] if column & 0x8000 else 0
                column += cell[1] if column & 0x4000 else 0
            corners.append(f"{letters(column % self._layout.columns)}{row % self._layout.rows + 1}")
        return ":".join(corners), struct.calcsize(shape)
