"""How large a table may be. Anything larger is refused before it is loaded."""

from tipeline.sdk import DataError

MAX_FILE_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 25_000_000
MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767


def check_bytes(name: str, size: int, *, unpacked: bool = False) -> None:
    limit = MAX_UNPACKED_BYTES if unpacked else MAX_FILE_BYTES
    if size > limit:
        raise DataError(
            f"{name} is larger than the limit of {limit // 1_000_000:,} MB{' when unpacked' if unpacked else ''}.",
            fix="Split it into several files.",
        )


def check_cells(name: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"{name} spans {rows:,} rows and {columns:,} columns, more than the limit of {MAX_CELLS:,} cells.",
            fix="Split it, or delete stray cells far below or to the right of the table.",
        )
