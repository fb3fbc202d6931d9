"""An .xls file in the manner of Excel 2 to 4, which is what simple export scripts still write."""

import io

import xlrd

from tipeline.sdk import Value
from tipeline.sdk.text import decode
from tipeline.tables.common import limits
from tipeline.tables.common.grid import EPOCH_1900, EPOCH_1904, Grid
from tipeline.tables.formats.sheet_details import ERROR_CODES, Findings
from tipeline.tables.xlsx.package import damaged


def read_bare_sheet(name: str, content: bytes, encoding: str, region: str) -> Grid:
    """Such a file has one sheet."""
    try:
        book = xlrd.open_workbook(
            file_contents=content, logfile=io.StringIO(), encoding_override="latin-1", ragged_rows=True
        )
        sheet = book.sheet_by_index(0)
    except Exception as error:  # It has no one error for damage.
        raise damaged(name, error) from error
    limits.check_cells(name, sheet.nrows, sheet.ncols)
    rows, found = list(sheet.get_rows()), Findings()
    texts = "\n".join(cell.value for row in rows for cell in row if cell.ctype == xlrd.XL_CELL_TEXT)
    encoding = encoding or decode(texts.encode("latin-1"), region).encoding

    def value(cell: xlrd.sheet.Cell, row: int, column: int) -> Value:
        if cell.ctype == xlrd.XL_CELL_TEXT:
            return str(cell.value).encode("latin-1").decode(encoding)
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(float(cell.value), book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            found.errors[row, column] = ERROR_CODES.get(int(cell.value), "#N/A")
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    values = [
        [value(cell, top, left) for left, cell in enumerate(row)] + [""] * (sheet.ncols - len(row))
        for top, row in enumerate(rows)
    ]
    return found.apply(Grid(name, values, epoch=EPOCH_1904 if book.datemode else EPOCH_1900))
