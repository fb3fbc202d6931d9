"""What a row's formula would give. It tells whether a value that a step has for the same cell says anything new."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta

from tipeline.sdk import Value
from tipeline.tables.common.addresses import Area, address, find_area
from tipeline.tables.common.cell_values import native
from tipeline.tables.common.profile import cell_at
from tipeline.tables.common.stored_values import serial
from tipeline.tables.writing.sheet_table import SheetTable
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.sheet import Sheet

Cell = tuple[int, int]

_MOST_CELLS = 100
_THIS_ROW = re.compile(r"\[(?:\[#This Row\],|@)\[?([^\[\]]+)\]?\]")


class _NotKnownError(Exception):
    """The formula uses more than a few cells of this sheet."""


class Forecast:
    def __init__(
        self, sheet: Sheet, table: SheetTable, values: Mapping[Cell, Value], texts: Mapping[Cell, str]
    ) -> None:
        """`values` and the formulas in `texts` are about to be written."""
        import formualizer

        self._sheet, self._table, self._texts = sheet, table, texts
        self._known = {cell: value for cell, value in values.items() if cell not in texts}
        self._top = min(row for row, _ in (*values, *texts))
        self._engine = formualizer.Workbook()
        self._engine.add_sheet("S")

    def result(self, cell: Cell) -> Value:
        """None if it cannot be known."""
        with suppress(_NotKnownError, RecursionError):
            return self._value(*cell)
        return None

    def gives(self, cell: Cell, value: Value) -> bool | None:
        """None if it cannot be known."""
        result, value = self.result(cell), self._plain(value)
        if type(result) in (int, float) and type(value) in (int, float):
            return math.isclose(result, value, rel_tol=1e-12, abs_tol=1e-9)
        return None if result is None else bool(result == value)

    def _value(self, row: int, column: int) -> Value:
        if (row, column) not in self._known:
            self._known[row, column] = self._found(row, column)
        return self._plain(self._known[row, column])

    def _found(self, row: int, column: int) -> Value:
        sheet, data, rows = self._sheet, self._table.data, self._table.found.grid.rows
        if (row, column) in self._texts:
            return self._result(self._texts[row, column], row, column)
        if row > self._top and data.left <= column <= data.right:
            raise _NotKnownError  # It is about to change or move.
        is_as_found = row < len(rows) and (row, column) not in sheet.written
        stored = native(cell_at(rows[row], column)) if is_as_found else sheet.written.get((row, column))
        if (formula := sheet.formulas.get((row, column))) is None:
            return stored
        is_final = is_as_found and stored is not None and row < self._top and data.holds(row, column)
        return stored if is_final else self._result(formula.text, row, column)

    def _result(self, text: str, row: int, column: int) -> Value:
        text = formulas.TOKEN.sub(lambda token: self._as_cells(token, row), text)
        used = [cell for area in formulas.areas_on(text, "") for cell in area.cells()]
        for (top, left), value in [(cell, self._value(*cell)) for cell in used]:
            self._engine.set_value("S", top + 1, left + 1, value)
        try:
            self._engine.set_formula("S", row + 1, column + 1, f"={text}")
            result = self._engine.evaluate_cell("S", row + 1, column + 1)
        except Exception as error:  # The library has no error class of its own for all that it refuses.
            raise _NotKnownError from error
        if isinstance(result, dict | list):
            raise _NotKnownError
        return result

    def _as_cells(self, token: re.Match[str], row: int) -> str:
        excel, area = self._table.excel, find_area(token["area"] or "") or Area(0, 0, 0, 0)
        if excel and (named := _THIS_ROW.fullmatch(token["columns"] or "")) and named[1] in excel.columns:
            return address(row, excel.area.left + excel.columns.index(named[1]))
        is_large = (area.bottom - area.top + 1) * (area.right - area.left + 1) > _MOST_CELLS
        if token["sheet"] or token["columns"] or is_large or (token["name"] or "TRUE") not in ("TRUE", "FALSE"):
            raise _NotKnownError
        return token[0]

    def _plain(self, value: Value) -> Value:
        return serial(value, self._sheet.package.epoch) if isinstance(value, date | timedelta) else value
