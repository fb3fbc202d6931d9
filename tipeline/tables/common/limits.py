"""How large a table may be. Anything larger is refused before it is loaded."""

import io
import re
import zipfile
from typing import IO

from tipeline.sdk import DataError
from tipeline.tables.common.addresses import find_area

MAX_FILE_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_MARKUP_BYTES = 50_000_000
MAX_PACKING_RATIO = 100
MAX_CELLS = 25_000_000
MAX_SPARSE_CELLS = 12_000_000
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767

_LARGE_PART_BYTES = 100_000_000
_FEWEST_CELL_BYTES = 15
_PIECE_BYTES = 500_000


def check_bytes(name: str, size: int, *, unpacked: bool = False) -> None:
    limit = MAX_UNPACKED_BYTES if unpacked else MAX_FILE_BYTES
    if size > limit:
        raise DataError(
            f"{name} is larger than the limit of {limit // 1_000_000:,} MB{' when unpacked' if unpacked else ''}.",
            fix="Split it into several files.",
        )


def check_cells(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"{name} has {columns:,} columns, more than the limit of {MAX_COLUMNS:,}.",
            fix="Check that this is the right file, and that its lines end with line breaks.",
        )
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"{name} spans {rows:,} rows and {columns:,} columns, more than the limit of {MAX_CELLS:,} cells.",
            fix="Split it, or delete stray cells far below or to the right of the table.",
        )


def check_sheet(name: str, rows: int, columns: int, filled: int) -> None:
    """calamine sets aside memory for every cell up to the last one, so one stray cell can ask for gigabytes."""
    check_cells(name, rows, columns)
    if rows * columns > max(MAX_SPARSE_CELLS, 100 * filled):
        raise DataError(
            f"{name} spans {rows:,} rows and {columns:,} columns that are nearly all empty, "
            f"more than the limit of {MAX_SPARSE_CELLS:,} such cells.",
            fix="Delete stray cells far below or to the right of the table. Ctrl+End in Excel goes to the last one.",
        )


def check_values(name: str, count: int) -> None:
    if count > MAX_CELLS:
        raise DataError(f"{name} has more than the limit of {MAX_CELLS:,} cells.", fix="Split it into several files.")


def check_markup(name: str, size: int) -> None:
    if size > MAX_MARKUP_BYTES:
        raise DataError(
            f"{name} is a web page or XML, and larger than the limit of {MAX_MARKUP_BYTES // 1_000_000} MB for those.",
            fix="Export it as CSV or .xlsx instead.",
        )


def check_packing(name: str, content: bytes) -> None:
    """Refuses a workbook with a huge part that is padding, or that has too many cells, before it is loaded."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for part in archive.infolist():
            if part.file_size <= _LARGE_PART_BYTES:
                continue
            if part.file_size > part.compress_size * MAX_PACKING_RATIO:
                raise DataError(
                    f"{name} unpacks to more than the limit of {MAX_PACKING_RATIO} times its size.",
                    fix="Open it in Excel and save it again.",
                )
            if part.file_size > _FEWEST_CELL_BYTES * MAX_CELLS:
                with archive.open(part) as file:
                    _check_large_sheet(name, file)


def _check_large_sheet(name: str, file: IO[bytes]) -> None:
    """By the size that it states, or else by its rows and the width of its first ones. It is never held whole."""
    piece = file.read(5000)
    claim = re.search(rb'dimension ref="([A-Z0-9:]+)"', piece)
    if claim and (area := find_area(claim[1].decode())) and area.bottom:
        check_cells(name, area.bottom + 1, area.right + 1)
    elif root := re.search(rb"<(\w+:|)worksheet\b", piece):
        piece += file.read(_PIECE_BYTES)
        row_end, rows = b"</%brow>" % root[1], 0
        columns = max(row.count(b"</%bc>" % root[1]) for row in piece.split(row_end))
        while piece:
            rows += piece.count(row_end)
            check_values(name, rows * columns)
            piece = file.read(_PIECE_BYTES)
