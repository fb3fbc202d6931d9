"""A1 notation. Everywhere in this package, rows and columns count from 0."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tipeline.sdk import DataError

MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384

_CORNER = re.compile(r"\$?([A-Z]{1,3})?\$?([0-9]{1,7})?")


class Area(NamedTuple):
    """A rectangle of cells, with its edges included."""

    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return f"{address(self.top, self.left)}:{address(self.bottom, self.right)}"

    def short(self) -> str:
        """B7 rather than B7:B7."""
        return address(self.top, self.left) if self[:2] == self[2:] else str(self)

    def overlaps(self, other: "Area") -> bool:
        rows = self.top <= other.bottom and other.top <= self.bottom
        return rows and self.left <= other.right and other.left <= self.right

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def cells(self) -> Iterator[tuple[int, int]]:
        for row in range(self.top, self.bottom + 1):
            for column in range(self.left, self.right + 1):
                yield row, column


@cache
def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


@cache
def column_number(name: str) -> int:
    return (column_number(name[:-1]) + 1 if name[:-1] else 0) * 26 + ord(name[-1].upper()) - ord("A")


def address(row: int, column: int) -> str:
    if row >= MAX_SHEET_ROWS or column >= MAX_SHEET_COLUMNS:
        raise DataError(
            f"A sheet ends at row {MAX_SHEET_ROWS:,} and column XFD.", fix="Write a CSV file, or split the data."
        )
    return f"{letters(column)}{row + 1}"


def parse_cell(text: str) -> tuple[int, int]:
    row, column = _corner(text) or (None, None)
    if row is None or column is None:
        raise DataError(f"“{text}” is not a cell of a sheet.", fix="Give a column and a row, such as B7.")
    return row, column


def find_area(text: str) -> Area | None:
    """A5:F15, or with open ends: A5:F, A:F, 5:15."""
    start, _, end = text.partition(":")
    first, last = _corner(start), _corner(end or start)
    if first is None or last is None:
        return None
    top, bottom = sorted((first[0] or 0, MAX_SHEET_ROWS - 1 if last[0] is None else last[0]))
    left, right = sorted((first[1] or 0, MAX_SHEET_COLUMNS - 1 if last[1] is None else last[1]))
    return Area(top, left, bottom, right)


def parse_area(text: str) -> Area:
    area = find_area(text)
    if area is None:
        raise DataError(f"“{text}” is not a range of cells.", fix="Give one such as A5:F15, or A5:F for all rows.")
    return area


def _corner(text: str) -> tuple[int | None, int | None] | None:
    match = _CORNER.fullmatch(text.strip().upper())
    if match is None or not any(match.groups()):
        return None
    row, column = int(match[2]) - 1 if match[2] else None, column_number(match[1]) if match[1] else None
    return (row, column) if 0 <= (row or 0) < MAX_SHEET_ROWS and (column or 0) < MAX_SHEET_COLUMNS else None
