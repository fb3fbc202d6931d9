"""Reads a sheet of any workbook into a grid: its values by calamine, and the rest by a look at the file itself."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Protocol

import python_calamine as calamine
from lxml import etree

from tipeline.sdk import Context, DataError
from tipeline.tables.common import limits
from tipeline.tables.common.addresses import Area
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.formats import ods, xlsb
from tipeline.tables.formats.passwords import cannot_unlock, unlocked
from tipeline.tables.formats.sheet_choice import FIRST_ROWS, Rows, choose_sheet, filled_rows
from tipeline.tables.formats.sheet_details import Findings
from tipeline.tables.formats.xlsx import XlsxDetails
from tipeline.tables.formats.xlsx_markup import with_short_sheets, without_empty_parts
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.calculation import as_xlsx, calculated, can_calculate, not_calculated, with_current_clock
from tipeline.tables.xlsx.package import XlsxPackage, damaged, is_xlsx, sheet_named

_DAMAGE = (calamine.CalamineError, etree.XMLSyntaxError, zipfile.BadZipFile, zlib.error, struct.error)
_SMALL_BYTES = 200_000


class SheetDetails(Protocol):
    @property
    def epoch(self) -> datetime: ...

    @property
    def active(self) -> int:
        """The place among all sheets of the one on which the book was saved."""

    def findings(self, index: int) -> Findings:
        """Refuses a sheet that is too large, before calamine sets memory aside for it."""


def read_sheet(run: Context, name: str, content: bytes, options: ReadOptions) -> Grid:
    """With the current value of every formula."""
    content = unlocked(name, content, options.password)
    title = options.sheet or _likely_sheet(run, name, content, options.columns)
    grid, findings = stored_sheet(name, content, title)
    if not is_xlsx(name, content):
        if findings.uncalculated and can_calculate():
            grid, findings = stored_sheet(name, as_xlsx(run, name, content), title)
    elif findings.uses_clock or findings.uncalculated:
        content = with_current_clock(run, name, content)
        grid, findings = stored_sheet(name, calculated(run, Book(name, content)).to_bytes(), title)
    return complete(grid, findings)


def complete(grid: Grid, findings: Findings) -> Grid:
    """The grid, unless a formula's value is missing from it."""
    if findings.uncalculated:
        raise not_calculated(grid.name, findings.uncalculated)
    return grid


def stored_sheet(name: str, content: bytes, sheet: str = "") -> tuple[Grid, Findings]:
    """With the values that the file holds. A formula without a trustworthy one reads as empty.

    It is the first visible sheet, unless one is named.
    """
    with _opened(name, content) as book:
        title = sheet_named(sheet or next(iter(book.visible), ""), book.titles, name)
        page, findings = book.page(title)
        label = f"{name} (sheet {title})" if len(book.titles) > 1 else name
        grid = Grid(label, page.to_python(skip_empty_area=False), epoch=book.details.epoch)
        grid.merged = [Area(*start, *end) for start, end in page.merged_cell_ranges or ()]
    return findings.apply(grid), findings


def _likely_sheet(run: Context, name: str, content: bytes, columns: Sequence[str]) -> str:
    if is_xlsx(name, content):
        with _reading(name):
            limits.check_packing(name, content)
            parts = XlsxPackage(name, content).sheet_parts()
            if len(parts) < 2:
                return ""
            if len(content) > _SMALL_BYTES:
                content = with_short_sheets(content, parts.values())
    with _opened(name, content) as book:
        if len(book.visible) < 2:
            return ""
        beginnings, active = {title: book.first_rows(title) for title in book.visible}, book.active
    return choose_sheet(run, name, beginnings, active, columns)


class _Workbook:
    def __init__(self, name: str, book: calamine.CalamineWorkbook, details: SheetDetails) -> None:
        self._name, self._book, self.details = name, book, details
        sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
        self.titles = [each.name for each in sheets]
        self.visible = [each.name for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible]
        self.active = dict(enumerate(book.sheet_names)).get(details.active, "")

    def page(self, title: str) -> tuple[calamine.CalamineSheet, Findings]:
        findings = self.details.findings(self._book.sheet_names.index(title))
        page = self._book.get_sheet_by_name(title)
        if page.end:
            limits.check_cells(self._name, page.end[0] + 1, page.end[1] + 1)
        return page, findings

    def first_rows(self, title: str) -> Rows:
        try:
            page, findings = self.page(title)
        except DataError:  # It is too large or damaged, which matters only if it is chosen.
            return [["…"]]
        # Formulas without a value are data too.
        return filled_rows(page.to_python(nrows=FIRST_ROWS)) or [["…"]] * bool(findings.uncalculated)


@contextmanager
def _opened(name: str, content: bytes) -> Iterator[_Workbook]:
    with _reading(name):
        details = _details(name, content)
        if isinstance(details, XlsxDetails):
            content = without_empty_parts(content)
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            yield _Workbook(name, book, details)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except calamine.PasswordError as error:
        raise DataError(f"{name} is protected by a password.", fix="Save a copy without the password.") from error
    except (*_DAMAGE, OSError, EOFError, LookupError, ValueError) as error:
        raise damaged(name, error) from error


def _details(name: str, content: bytes) -> SheetDetails:
    if not content.startswith(b"PK"):
        from tipeline.tables.formats.xls import XlsDetails

        if "EncryptedPackage".encode("utf-16-le") in content:
            raise DataError(f"{name} is protected by a password.", fix="Save a copy without the password.")
        return XlsDetails(content)
    package = XlsxPackage(name, content)
    limits.check_packing(name, content)
    if is_xlsx(name, content):
        return XlsxDetails(package)
    if xlsb.MAIN in package.parts():
        return xlsb.XlsbDetails(package)
    manifest = package.read("META-INF/manifest.xml") if "META-INF/manifest.xml" in package.parts() else b""
    if b"encryption-data" in manifest:
        raise cannot_unlock(name)
    if ods.MAIN in package.parts():
        return ods.OdsDetails(package)
    raise DataError(f"{name} is not a workbook that can be read.", fix="Save it as .xlsx, .xls, .ods or CSV.")
