"""A workbook whose cells are read and changed one by one, over many steps."""

from collections.abc import Mapping
from pathlib import Path

from tipeline.sdk import Context, DataError, Value
from tipeline.tables.common import limits
from tipeline.tables.common.addresses import Area, address
from tipeline.tables.common.cell_values import native
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.nested_values import flattened
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.formats.loader import is_workbook
from tipeline.tables.formats.passwords import kept_password, unlocked
from tipeline.tables.formats.sheet_details import Findings
from tipeline.tables.formats.sheets import complete, stored_sheet
from tipeline.tables.reading.reader import read_table
from tipeline.tables.writing.new_workbook import FIRST_SHEET, write_new
from tipeline.tables.writing.row_appender import RowAppender
from tipeline.tables.xlsx import typed_formulas
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.cached_values import has_value
from tipeline.tables.xlsx.calculation import as_xlsx, calculated, not_calculated, with_current_clock
from tipeline.tables.xlsx.cell_formula import Formula
from tipeline.tables.xlsx.package import is_xlsx
from tipeline.tables.xlsx.sheet import Sheet


def load(run: Context, path: Path, password: str, answers: Mapping[str, str]) -> tuple[str, bytes, str]:
    """Any table file as the name and content of an .xlsx workbook, and the password that it has."""
    if not is_workbook(run, path):
        names, rows = flattened(read_table(run, path, ReadOptions(answers=answers)))
        write_new(run, real := run.files.scratch() / "table.xlsx", FIRST_SHEET, names, rows)
        return f"{path.stem}.xlsx", real.read_bytes(), ""
    stored = run.files.read_bytes(path)
    content = unlocked(path.name, stored, password)
    password = kept_password(password) if content != stored else ""
    if is_xlsx(path.name, content):
        return path.name, with_current_clock(run, path.name, content), password
    stored_sheet(path.name, content)  # Names the cause if it is damaged.
    run.warn(f"{path.name} was converted to .xlsx by LibreOffice. Some of its formatting may look different if saved.")
    return f"{path.stem}.xlsx", as_xlsx(run, path.name, content), password


class OpenWorkbook:
    """Reading a cell costs the same however many were written before, unless a formula has to be calculated."""

    def __init__(self, name: str, content: bytes) -> None:
        self._book = Book(name, content)
        self._content = content
        self._first_titles = {sheet: sheet.title for sheet in self._book.sheets}
        self._as_opened: dict[Sheet, tuple[Grid, Findings]] = {}
        self._current: dict[tuple[Sheet, bool], tuple[Grid, Findings]] = {}
        self._calculated: bytes | None = None
        self._appenders: dict[Sheet, RowAppender] = {}

    @property
    def book(self) -> Book:
        """For looking at. To change it, use `edit`."""
        return self._book

    def edit(self) -> Book:
        self._current.clear()
        self._calculated = None
        return self._book

    def append(self, run: Context, title: str, values: list[Value], answers: Mapping[str, str]) -> None:
        sheet = self.edit().sheet(title)
        if sheet not in self._appenders or not self._appenders[sheet].is_current():

            def grid() -> Grid:
                return stored_sheet(self._book.name, self._book.to_bytes(), sheet.title)[0]

            self._appenders[sheet] = RowAppender(run, self._book, sheet, grid, answers)
        self._appenders[sheet].append(run, values)

    def grid(self, run: Context, title: str) -> Grid:
        """A whole sheet, with the value of every formula."""
        self._book.sheet(title)
        return complete(*stored_sheet(self._book.name, self._with_values(run), title))

    def value(self, run: Context, title: str, row: int, column: int) -> Value:
        sheet = self._book.sheet(title)
        formula = sheet.formula_over(row, column) or self._may_spill_into(sheet, row, column)
        if formula is None and ((row, column) in sheet.written or sheet not in self._first_titles):
            return native(sheet.written.get((row, column)))
        if formula is not None:
            self._book.settle()
        is_stored = formula is None or has_value(formula.cell)
        if is_stored and not sheet.has_moved_cells:
            if sheet not in self._as_opened:
                self._as_opened[sheet] = stored_sheet(self._book.name, self._content, self._first_titles[sheet])
            grid, findings = self._as_opened[sheet]
        else:
            if (sheet, is_stored) not in self._current:
                content = self._book.to_bytes() if is_stored else self._with_values(run)
                self._current[sheet, is_stored] = stored_sheet(self._book.name, content, sheet.title)
            grid, findings = self._current[sheet, is_stored]
            if formula is not None and formula.area[:2] in findings.uncalculated:
                raise not_calculated(grid.name, [(row, column)])
        if error := findings.errors.get((row, column)):
            raise DataError(
                f"{address(row, column)} on the sheet “{sheet.title}” has the error {error}.",
                fix="Correct the cell, or what its formula uses. IFERROR gives another value in place of an error.",
            )
        return native(grid.rows[row][column]) if row < len(grid.rows) and column < len(grid.rows[row]) else None

    def contents(self, run: Context, title: str, area: Area) -> list[list[Value]]:
        """Values, and formulas as they are typed."""
        limits.check_cells(f"The range {area}", area.bottom - area.top + 1, area.right - area.left + 1)
        found = self._book.sheet(title).formulas

        def content(row: int, column: int) -> Value:
            formula = found.get((row, column))
            return typed_formulas.as_shown(formula.text) if formula else self.value(run, title, row, column)

        columns = range(area.left, area.right + 1)
        return [[content(row, column) for column in columns] for row in range(area.top, area.bottom + 1)]

    def row_count(self, title: str) -> int:
        return next((row + 1 for row, _ in self._book.sheet(title).filled()), 0)

    def used_area(self, title: str) -> Area | None:
        cells = list(self._book.sheet(title).filled())
        columns = [column for _, column in cells]
        return Area(cells[-1][0], min(columns), cells[0][0], max(columns)) if cells else None

    def _may_spill_into(self, sheet: Sheet, row: int, column: int) -> Formula | None:
        """A formula that is still to be calculated, and might then fill this empty cell."""
        if not self._book.package.related(self._book.package.main, "sheetMetadata") or sheet.is_filled(row, column):
            return None
        self._book.settle()
        before = (f for (top, left), f in sheet.formulas.items() if top <= row and left <= column and f.is_dynamic)
        return next((formula for formula in before if not has_value(formula.cell)), None)

    def _with_values(self, run: Context) -> bytes:
        if self._calculated is None:
            self._calculated = calculated(run, self._book).to_bytes()
        return self._calculated
