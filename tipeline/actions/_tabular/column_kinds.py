"""A sum passes over the text "12.5". So text that is written under numbers or dates becomes one, as if typed."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import cache

from tipeline.actions._tabular.asking import Asker
from tipeline.actions._tabular.sheet_table import SheetTable
from tipeline.actions._tabular.xlsx.sheet import Sheet
from tipeline.sdk import Value, display, numerals

_ROWS_LOOKED_AT = 20


class ColumnKinds:
    def __init__(self, sheet: Sheet, table: SheetTable, ask: Asker) -> None:
        self._table, self._ask = table, ask
        self._summed = {at for (row, at), f in sheet.formulas.items() if row in table.totals and "SUM(" in f.text}
        self._kind = cache(self._kind_of)

    def suited(self, row: Mapping[int, Value]) -> Mapping[int, Value]:
        return {column: self._read(column, value) if type(value) is str else value for column, value in row.items()}

    def _read(self, column: int, text: str) -> Value:
        kind, typed = self._kind(column), text.strip()
        if kind is date and len(typed) == len("2026-03-14") and typed.count("-") == 2:
            with suppress(ValueError):
                return date.fromisoformat(typed)
        if kind is not float or numerals.is_code(typed):
            return text
        readings = {mark: number for mark in numerals.MARKS if (number := numerals.parse(typed, mark)) is not None}
        if len(set(readings.values())) < 2:
            return next(iter(readings.values()), text)
        name = self._ask.names.get(column, "")
        choices = {"point": display(readings["."]), "comma": display(readings[","])}
        message = f"The text “{typed}” is to go under “{name}”, which has numbers. Which number is it?"
        return readings["." if self._ask(f"decimal mark of “{name}”", message, choices, ()) == "point" else ","]

    def _kind_of(self, column: int) -> type | None:
        rows, body = self._table.found.grid.rows, self._table.found.layout.body
        cells = [cell for at in body[-_ROWS_LOOKED_AT:] for cell in rows[at][column : column + 1] if cell != ""]
        if all(type(cell) in (int, float) for cell in cells) and (cells or column in self._summed):
            return float
        return date if cells and all(isinstance(cell, date) for cell in cells) else None
