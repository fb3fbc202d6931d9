"""The formulas of a table's columns, as new rows get them: running balances, and values given in their place."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date

from tipeline.sdk import Value, display
from tipeline.tables.common.addresses import Area, address, find_area
from tipeline.tables.common.names import match_key
from tipeline.tables.common.profile import cell_at
from tipeline.tables.common.questions import Asker
from tipeline.tables.editing.column_kinds import Cells
from tipeline.tables.editing.column_rules import is_balance
from tipeline.tables.writing.formula_results import Cell, Forecast
from tipeline.tables.writing.sheet_table import SheetTable
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.filled_columns import ColumnFormula, column_formula
from tipeline.tables.xlsx.sheet import Sheet

Models = Mapping[int, ColumnFormula]

_TERM = re.compile(r"([+-]?)(\$?[A-Z]+\$?\d+|[\d.]+)")


class ColumnFormulas:
    def __init__(self, sheet: Sheet, table: SheetTable, ask: Asker) -> None:
        self._sheet, self._table, self._ask = sheet, table, ask
        self._settled: dict[int, ColumnFormula] = {}
        """For a table of one row, which alone does not show how its columns go on."""

    def models(self, last: int) -> dict[int, ColumnFormula]:
        """The formula of each column that has one, judged by the rows up to `last`."""
        data = self._table.data
        found = {at: column_formula(self._sheet, at, data.top, last) for at in range(data.left, data.right + 1)}
        return {at: model for at, model in found.items() if model} | (self._settled if last == data.top else {})

    def running(self) -> set[int]:
        sheet, models = self._sheet, self.models(self._table.end)
        return {at for at, model in models.items() if model.uses_row_above(sheet, at) or model.is_cumulative(sheet)}

    def newest_first(self) -> set[int]:
        """The balances that go on from the row below."""
        sheet, data = self._sheet, self._table.data
        firsts = {at: sheet.formulas.get((data.top, at)) for at in range(data.left, data.right + 1)}
        return {
            at
            for at, formula in firsts.items()
            if formula and _goes_on_from_below(formula.text, sheet.title, data.top, at)
        }

    def settle_lone_row(self, *, grows: bool, filling: Collection[int] | None = None) -> None:
        """Undoes `join_in_lone_row`, and asks about a balance that has had no second row yet."""
        sheet, first = self._sheet, self._table.data.top
        self._settled = {}
        for at, model in self.models(first).items() if self._table.end == first else ():
            if parts := _parted(model.text, address(first - 1, at)):
                self._settled[at] = ColumnFormula(parts[1], first)
                if re.fullmatch(r"-?[\d.]+", parts[0]):
                    sheet.write(first, at, float(parts[0]))
                else:
                    sheet.write_formula(first, at, parts[0])
            elif grows and (filling is None or at in filling) and (text := self._asked_running(at, model)):
                self._settled[at] = ColumnFormula(text, first)

    def join_in_lone_row(self, models: Models, starts: Mapping[int, Value]) -> None:
        """A running balance has one formula in its first row and another further down. One row has to hold both."""
        sheet, first = self._sheet, self._table.data.top
        for at, model in models.items():
            formula, further = sheet.formulas.get((first, at)), model.text_for(first)
            start = formula.text if formula else _as_formula(starts.get(at))
            if model.uses_row_above(sheet, at) and start not in ("", further) and not model.is_array:
                sheet.write_formula(first, at, f"IF(ISTEXT({address(first - 1, at)}),{start},{further})")

    def starts(self, models: Models, rows: Sequence[Cells]) -> tuple[dict[int, Value], bool]:
        """For rows that replace the old ones: what a running column that starts with a typed number starts with now.

        That is a value or a formula. The flag says that the old first row stays, as an opening balance.
        """
        sheet, first, grid = self._sheet, self._table.data.top, self._table.found.grid
        starts: dict[int, Value] = {}
        for at, model in models.items():
            if not model.uses_row_above(sheet, at) or (first, at) in sheet.formulas or not sheet.is_filled(first, at):
                continue
            typed = sheet.written.get((first, at), cell_at(grid.rows[first], at))
            fresh = _from_nothing(model.text_for(first), address(first - 1, at))
            if rows and rows[0].get(at) is not None:
                starts[at] = rows[0][at]
            elif not formulas.areas_on(fresh, sheet.title):  # Such as a row's number.
                starts[at] = typed
            elif Forecast(sheet, self._table, {}, {(first, at): fresh}).gives((first, at), typed):
                starts[at] = ColumnFormula(fresh, first)
            else:
                name = self._ask.names.get(at, "")
                message = (
                    f"“{name}” in {grid.name} starts with a typed {display(typed)}. What do the new rows start from?"
                )
                choices = {"zero": "From 0"}
                if Forecast(sheet, self._table, {}, {(first, at): fresh}).gives((first, at), 0):
                    choices["keep"] = f"From {display(typed)}: keep {grid.where(first)} above them"
                if self._ask(f"start of “{name}”", message, choices, [first]) == "keep":
                    return {}, True
                starts[at] = ColumnFormula(fresh, first)
        return starts, False

    def planned(self, top: int, rows: Sequence[Cells], models: Models) -> dict[Cell, str]:
        """The formulas that these rows would have. Empty if no value competes with one."""
        existing = self._sheet.formulas
        cells = [(at, column) for at, row in enumerate(rows, top) for column in row if row[column] is not None]
        own = {cell: existing[cell].text for cell in cells if cell in existing and cell[0] <= self._table.end}
        if not own and not any(column in models for _, column in cells):
            return {}
        new = ((row, at) for row in range(top, top + len(rows)) for at in models)
        return {
            (row, at): existing[row, at].text
            if row <= self._table.end and (row, at) in existing
            else models[at].text_for(row)
            for row, at in new
        } | own

    def differing(self, top: int, rows: Sequence[Cells], texts: Mapping[Cell, str]) -> list[Cell]:
        """Of each column, the first cell whose value is not known to be what the formula in `texts` would give."""
        values = {(at, column): value for at, row in enumerate(rows, top) for column, value in row.items()}
        contested = sorted(cell for cell in texts if values.get(cell) is not None)
        if not contested:
            return []
        forecast, found = Forecast(self._sheet, self._table, values, texts), dict[int, Cell]()
        old: set[tuple[object, ...]] | None = None
        for cell in contested:
            if cell[1] in found or (is_same := forecast.gives(cell, values[cell])):
                continue
            if is_same is None:  # A row that is written back as it was read has the formula's own value.
                old = self._old_rows(rows[0]) if old is None else old
                is_same = tuple(match_key(rows[cell[0] - top].get(at)) for at in rows[0]) in old
            if not is_same:
                found[cell[1]] = cell
        return sorted(found.values())

    def results(self, row: int, cells: Cells) -> dict[int, Value]:
        """What the other formulas of a row give once it has these values, as far as that can be known."""
        data, sheet = self._table.data, self._sheet
        columns = [at for at in range(data.left, data.right + 1) if (row, at) in sheet.formulas and at not in cells]
        if not columns or not cells:
            return {}
        forecast = Forecast(sheet, self._table, {(row, at): value for at, value in cells.items()}, {})
        return {at: result for at in columns if (result := forecast.result((row, at))) is not None}

    def _old_rows(self, columns: Collection[int]) -> set[tuple[object, ...]]:
        values = dict(zip(self._table.found.positions.values(), self._table.found.values, strict=True))
        return set(zip(*(map(match_key, values.get(at, ())) for at in columns), strict=False))

    def _asked_running(self, column: int, model: ColumnFormula) -> str | None:
        """=C4-D4 under "Balance" may start a cash book, or be what is left of one invoice."""
        name, first = self._ask.names.get(column, ""), self._table.data.top
        if not is_balance(name) or model.uses_row_above(self._sheet, column) or re.search(r"\$\d+:", model.text):
            return None
        text = model.text.replace(" ", "")
        if "".join(term[0] for term in _TERM.finditer(text)) == text:  # Without an opening amount.
            own = (t for t in _TERM.finditer(text) if re.match("[$A-Z]", t[2]) and _row_of(t[2]) == first)
            change = "".join((term[1] or "+") + term[2] for term in own)
        else:
            is_own = all(area.top == first for area in formulas.areas_on(text, self._sheet.title))
            change = f"+({model.text})" if is_own else ""
        choices = {"running": "It goes on from the row before"} if change else {}
        choices["own"] = "Each row stands alone"
        message = f"“{name}” in {self._table.found.grid.name} has only one formula, ={model.text}. How does it go on?"
        is_running = self._ask(f"balance “{name}”", message, choices, self._table.found.layout.body) == "running"
        return address(first - 1, column) + change if is_running else None


def _goes_on_from_below(text: str, title: str, row: int, column: int) -> bool:
    """=D3+C2, or =SUM(C2:C$9)."""
    below = Area(row + 1, column, row + 1, column) in formulas.areas_on(text, title)
    return below or re.fullmatch(rf"SUM\(\$?[A-Z]+{row + 1}:\$?[A-Z]+\$\d+\)", text) is not None


def _as_formula(value: Value) -> str:
    if isinstance(value, date):
        return f"DATE({value.year},{value.month},{value.day})"
    return '"' + value.replace('"', '""') + '"' if type(value) is str else display(value)


def _row_of(cell: str) -> int:
    return (find_area(cell) or Area(-1, 0, 0, 0)).top


def _from_nothing(text: str, above: str) -> str:
    return formulas.with_areas(text, lambda t: "0" if t[0].replace("$", "") == above else t["area"]).removeprefix("0+")


def _parted(text: str, above: str) -> tuple[str, str] | None:
    """The two formulas that `join_in_lone_row` has joined."""
    inner = text.removeprefix(f"IF(ISTEXT({above}),")
    depth = 0
    for sign in re.finditer(r""""[^"]*"|'[^']*'|[(\[{]|[)\]}]|,""", inner) if inner != text else ():
        depth += (sign[0] in "([{") - (sign[0] in ")]}")
        if sign[0] == "," and not depth:
            return inner[: sign.start()], inner[sign.end() : -1]
    return None
