"""What a sheet says beyond its values, in the same terms for every format."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TypeAlias

from tipeline.sdk import Value
from tipeline.tables.common.addresses import Area
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.number_formats import reverses_sign, section_for
from tipeline.tables.formats.sums import sum_cells

Cell: TypeAlias = tuple[int, int]

ERROR_CODES = {
    0x00: "#NULL!", 0x07: "#DIV/0!", 0x0F: "#VALUE!", 0x17: "#REF!", 0x1D: "#NAME?", 0x24: "#NUM!", 0x2A: "#N/A",
}  # fmt: skip
"""As the binary formats store them."""


@dataclass
class Findings:
    errors: dict[Cell, str] = field(default_factory=dict)
    uncalculated: list[Cell] = field(default_factory=list)
    """The formulas without a value that can be trusted."""
    uses_clock: bool = False
    formats: dict[Cell, str] = field(default_factory=dict)
    """The number formats that have a meaning."""
    formulas: dict[Cell, str] = field(default_factory=dict)
    """In A1 notation. Those that cannot be sums may be left out."""
    total_rows: set[int] = field(default_factory=set)
    """Those of Excel tables."""
    struck: set[Cell] = field(default_factory=set)
    texts: dict[Cell, str] = field(default_factory=dict)
    """What cells show whose text is partly struck out or raised."""
    hidden: set[int] = field(default_factory=set)
    filters: list[range] = field(default_factory=list)
    """The rows under each filter that has a condition."""
    merged: list[Area] = field(default_factory=list)

    def apply(self, grid: Grid) -> Grid:
        for (row, column), text in (dict.fromkeys(self.uncalculated, "") | self.errors | self.texts).items():
            if _value(grid, row, column) is not None:
                grid.rows[row][column] = text
        grid.errors, grid.struck = self.errors, self.struck
        grid.merged = grid.merged or self.merged
        grid.filtered = {row for row in self.hidden if row < len(grid.rows) and any(row in f for f in self.filters)}
        grid.sum_cells, lone = sum_cells(self.formulas)
        sums = {row for row, _ in grid.sum_cells}
        grid.sums = {row for row in sums | self.total_rows if row < len(grid.rows)}
        grid.lone_sums = lone - self.total_rows
        self._apply_formats(grid)
        return grid

    def _apply_formats(self, grid: Grid) -> None:
        codes: defaultdict[int, dict[int, str]] = defaultdict(dict)
        for (row, column), format_ in self.formats.items():
            if type(number := _value(grid, row, column)) in (int, float):
                section = section_for(format_, number)
                if reverses_sign(format_, number):
                    grid.reversed_signs.setdefault(column, set()).add(row)
                if section.decimals > grid.decimals.get(column, 0):
                    grid.decimals[column] = section.decimals
                if section.percent:
                    grid.percents.setdefault(column, {})[row] = section.percent
                if section.sign:
                    grid.signs.setdefault(column, {})[row] = section.sign
                elif section.code and _is_whole(number):
                    codes[column][row] = section.shown(int(number))
        for column, shown in codes.items():
            for row, text in shown.items():
                grid.rows[row][column] = text
            others = [row for row in grid.rows if column < len(row) and type(row[column]) in (int, float)]
            # An invoice number above a column of amounts does not make codes of them.
            if len(shown) > len(others):
                grid.codes.add(column)
                for cells in others:
                    cells[column] = str(int(cells[column])) if _is_whole(cells[column]) else cells[column]


def _value(grid: Grid, row: int, column: int) -> Value:
    return grid.rows[row][column] if row < len(grid.rows) and column < len(grid.rows[row]) else None


def _is_whole(number: float) -> bool:
    return number >= 0 and number % 1 == 0
