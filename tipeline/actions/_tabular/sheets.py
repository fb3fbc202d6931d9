"""Reads a sheet of any workbook into a grid, and makes up for what calamine passes over in silence."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager

import python_calamine as calamine

from tipeline.actions._tabular import limits
from tipeline.actions._tabular.addresses import Area, address
from tipeline.actions._tabular.grid import EPOCH_1900, Grid, listed
from tipeline.actions._tabular.xlsx import scanning
from tipeline.actions._tabular.xlsx.book import Book
from tipeline.actions._tabular.xlsx.calculation import as_xlsx, calculated, can_calculate, with_current_clock
from tipeline.actions._tabular.xlsx.package import Package, damaged, is_xlsx, sheet_named
from tipeline.sdk import Context, DataError

# A BOOLERR record that holds an error, or a FORMULA record whose result is one.
_XLS_ERROR = re.compile(
    rb"\x05\x02\x08\x00.{6}[\x00\x07\x0f\x17\x1d\x24\x2a]\x01|\x06\x00..{7}\x02\x00[\x00\x07\x0f\x17\x1d\x24\x2a]\0\0\0\xff\xff",
    re.DOTALL,
)


def read_sheet(run: Context, name: str, content: bytes, sheet: str = "") -> Grid:
    """With the current value of every formula. The first visible sheet, unless one is named."""
    if not is_xlsx(name, content) and _has_errors(name, content):
        if can_calculate():
            content = as_xlsx(run, name, content)
        else:
            run.warn(f"{name} has cells with errors such as #N/A, which read as empty. Save it as .xlsx to see them.")
    grid, findings = stored_sheet(name, content, sheet)
    if grid.other_sheets and not sheet:
        run.warn(f"Only {grid.name} is read, not {listed(grid.other_sheets)}. Set Sheet to confirm or correct this.")
    if findings.uses_clock or findings.uncalculated:
        content = with_current_clock(run, name, content)
        grid, findings = stored_sheet(name, calculated(run, Book(name, content)).to_bytes(), sheet)
    return complete(run, grid, findings)


def complete(run: Context, grid: Grid, findings: scanning.Findings) -> Grid:
    """The grid, unless a formula's value is missing from it."""
    if findings.uncalculated:
        raise scanning.not_calculated(grid.name, findings.uncalculated)
    if findings.errors:
        cells = listed([f"{address(*cell)} ({error})" for cell, error in findings.errors.items()])
        run.warn(f"{grid.name} has errors, which are read as text, in {cells}.")
    return grid


def stored_sheet(name: str, content: bytes, sheet: str = "") -> tuple[Grid, scanning.Findings]:
    """With the values that the file holds. A formula without a trustworthy one reads as empty."""
    package = Package(name, content) if is_xlsx(name, content) else None
    with _opened(name, content) as book:
        sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
        visible = [each.name for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible]
        title = sheet_named(sheet or next(iter(visible), ""), [each.name for each in sheets], name)
        label = f"{name} (sheet {title})" if len(sheets) > 1 else name
        findings = scanning.scan(package, title) if package else scanning.Findings()
        page = book.get_sheet_by_name(title)
        if page.end:
            limits.check_cells(name, page.end[0] + 1, page.end[1] + 1)
        grid = Grid(label, page.to_python(skip_empty_area=False), epoch=package.epoch if package else EPOCH_1900)
        grid.other_sheets = [other for other in visible if other != title]
        grid.merged = [Area(*start, *end) for start, end in page.merged_cell_ranges or ()]
    for (row, column), text in (dict.fromkeys(findings.uncalculated, "") | findings.errors).items():
        if row < len(grid.rows) and column < len(grid.rows[row]):
            grid.rows[row][column] = text
    return grid, findings


@contextmanager
def _opened(name: str, content: bytes) -> Iterator[calamine.CalamineWorkbook]:
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            yield book
    except calamine.CalamineError as error:
        if isinstance(error, calamine.PasswordError) or "EncryptedPackage".encode("utf-16-le") in content:
            raise DataError(f"{name} is protected by a password.", fix="Save a copy without the password.") from error
        raise damaged(name, error) from error


def _has_errors(name: str, content: bytes) -> bool:
    """In an .xls or .ods file."""
    if not content.startswith(b"PK"):
        return _XLS_ERROR.search(content) is not None
    package = Package(name, content)
    if "content.xml" not in package.parts():
        raise DataError(f"{name} is not a workbook that can be read.", fix="Save it as .xlsx, .xls, .ods or CSV.")
    return b'value-type="error"' in package.read("content.xml")
