"""Columns whose rows do not all have the same formula: a rate for each person, or one row's advance."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from tipeline.sdk import display
from tipeline.tables.common.addresses import find_area
from tipeline.tables.common.names import match_key
from tipeline.tables.common.profile import cell_at, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import is_period, subject_of
from tipeline.tables.editing.column_kinds import Cells
from tipeline.tables.writing.formula_results import Cell
from tipeline.tables.writing.sheet_table import SheetTable
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.filled_columns import ColumnFormula, is_mere_arithmetic
from tipeline.tables.xlsx.sheet import Sheet

Variants = Mapping[int, str]
"""By row, what its formula has in common with its copies. That is "" for an empty cell."""

_ROWS_LOOKED_AT = 200
_LONG_RUN = 10
_MODEL = "="


class VaryingFormulas:
    def __init__(self, sheet: Sheet, table: SheetTable, ask: Asker) -> None:
        self._sheet, self._table, self._ask = sheet, table, ask
        body = table.found.layout.body
        self._between = set(range(body[0], body[-1])).difference(body) if body else set()
        self._shapes: dict[str, str | None] = {}

    def is_for_all_rows(self, column: int, model: ColumnFormula) -> bool:
        variants = self._variants(column, model)
        return not variants or _usual(list(variants.values())) == _MODEL

    def sources(self, top: int, rows: Sequence[Cells], models: Mapping[int, ColumnFormula]) -> dict[Cell, int | None]:
        """For the new cells that are not to get their column's formula: the row whose formula they get, or None."""
        found: dict[Cell, int | None] = {}
        for column, model in models.items():
            variants, series = self._variants(column, model), self._series(column, model)
            if not variants and not series:
                continue
            owners = {at: known for at, known in self._keys(series) if known}
            keys, latest = dict(self._keys(variants)), {variant: row for row, variant in variants.items()}
            shapes = {at: self._shape(self._sheet.formulas[at, column].text) for at in variants if variants[at]}
            # Rates!B3 under Rates!B2 is then another person's rate, and does not go on to Rates!B4.
            is_repeated = not _is_series(shapes) and self._shape(model.text_for(top)) != self._shape(model.text)
            for at, row in enumerate(rows, top):
                if at > self._table.end or (at, column) not in self._sheet.formulas:
                    variant = self._chosen(column, model, variants, keys, row) if variants else _MODEL
                    if variant != _MODEL or is_repeated:
                        found[at, column] = latest[variant] if variant else None
                    elif row.get(column) is None:
                        found |= self._in_series((at, column), model, series, owners, row)
        return found

    def copies(self, sources: Mapping[Cell, int | None]) -> dict[Cell, ColumnFormula | None]:
        """The formulas as they are now, since those change with the table's length."""
        return {cell: None if source is None else self._copy(source, *cell) for cell, source in sources.items()}

    def _copy(self, source: int, row: int, column: int) -> ColumnFormula:
        def moved(token: re.Match[str]) -> str:
            return formulas.shifted(token["area"], row - source, 0) if self._is_in_table(token) else token["area"]

        own = ColumnFormula.like(self._sheet.formulas[source, column])
        return replace(own, text=formulas.with_areas(own.text, moved), row=row)

    def _chosen(
        self,
        column: int,
        model: ColumnFormula,
        variants: Variants,
        keys: Mapping[int, Mapping[Hashable, list[str]]],
        row: Cells,
    ) -> str:
        each = list(variants.values())
        usual = _usual(each)
        seen = {at: known[key] for at, known in keys.items() if (key := match_key(row.get(at))) in known}
        own = {found[0] for found in seen.values()}
        take_turns = len(list(groupby(each))) > len(set(each))  # So it is no change from some day on.
        if len(own) == 1 and (own == {usual} or (take_turns and max(map(len, seen.values())) > 1)):
            return own.pop()
        goes_by_key = any(len(found) > 1 and found[0] != usual for known in keys.values() for found in known.values())
        if usual is not None and not own and not goes_by_key:
            return usual
        if row.get(column) is not None:
            return own.pop() if len(own) == 1 else _MODEL
        name, meanings = self._ask.names.get(column, ""), {"last": _MODEL, "empty": ""}
        choices = {"last": f"That of row {model.row + 1}: ={model.text}", "empty": "None: leave the cell empty"}
        if len(own) == 1:
            meanings["own"] = own.pop()
            choices = {"own": f"What the rows with the same “{self._ask.names.get(min(seen), '')}” have", **choices}
        grid = self._table.found.grid
        message = f"The rows of {grid.name} do not all have the same formula under “{name}”. Which do new rows get?"
        shown = sorted({variant: at for at, variant in variants.items() if at < len(grid.rows)}.values())
        topic = f"formula of “{name}”" + " for unlike rows" * ("own" not in choices)
        return meanings[self._ask(topic, message, choices, shown)]

    def _series(self, column: int, model: ColumnFormula) -> Variants:
        """Empty unless each row uses other cells outside the table, and the next row would use yet others."""

        def moved(token: re.Match[str]) -> str:
            return token["area"] if self._is_in_table(token) else formulas.shifted(token["area"], 1, 0)

        if formulas.with_areas(model.text, moved) == model.text:
            return {}
        rows = range(max(self._table.data.top, self._table.end - _ROWS_LOOKED_AT), self._table.end + 1)
        own = ((row, self._sheet.formulas.get((row, column))) for row in rows if row not in self._between)
        shapes = {row: shape for row, formula in own if formula and (shape := self._shape(formula.text))}
        return shapes if _is_series(shapes) else {}

    def _in_series(
        self,
        cell: Cell,
        model: ColumnFormula,
        series: Variants,
        owners: Mapping[int, Mapping[Hashable, list[str]]],
        row: Cells,
    ) -> dict[Cell, int | None]:
        """Under Rates!B2 and Rates!B3, where each row has a name of its own, Rates!B4 may be someone else's rate."""
        named = [at for at in owners if type(name := row.get(at)) is str and kind_of(name) == "text"]
        if not (named := [at for at in named if not is_period(display(row[at]))]):
            return {}
        own = {shape: at for at in named for shape in owners[at].get(match_key(row[at]), ())}
        name, grid = self._ask.names.get(cell[1], ""), self._table.found.grid
        following = model.text_for(self._table.end + 1)  # The same for all new rows, so that it is asked once.
        choices = {"next": f"Go on row by row: ={following}", "empty": "None: leave the cell empty"}
        if len(own) == 1:
            choices = {"own": f"What the row with the same “{self._ask.names[min(own.values())]}” has", **choices}
        message = f"Under “{name}”, each row of {grid.name} uses other cells outside the table. Which do new rows get?"
        topic = f"series in “{name}”" + " for unlike rows" * ("own" not in choices)
        answer = self._ask(topic, message, choices, [at for at in series if at < len(grid.rows)])
        source = next(at for at, shape in series.items() if shape in own) if answer == "own" else None
        return {} if answer == "next" else {cell: source}

    def _variants(self, column: int, model: ColumnFormula) -> Variants:
        """Empty if all rows agree. Typed values are passed over, and so is the start of a running figure."""
        sheet, data = self._sheet, self._table.data
        builds_on_others = any(
            a.top < model.row and a.overlaps(data) for a in formulas.areas_on(model.text, sheet.title)
        )
        is_declared = self._table.excel is not None and self._table.excel.column_formula(column) is not None
        variants = {}
        for row in range(max(data.top + builds_on_others, data.bottom - _ROWS_LOOKED_AT), data.bottom + 1):
            if row in self._between:
                continue
            if (formula := sheet.formulas.get((row, column))) and (shape := self._shape(formula.text)):
                variants[row] = _MODEL if shape == self._shape(model.text) else shape
            elif not (is_declared or sheet.is_filled(row, column)):
                variants[row] = ""
        if _is_series(variants):
            variants |= {
                at: _MODEL for at in variants if variants[at] and sheet.formulas[at, column].text == model.text_for(at)
            }
        return variants if len(kinds := set(variants.values())) > 1 and _MODEL in kinds else {}

    def _shape(self, text: str) -> str | None:
        def without_rows(token: re.Match[str]) -> str:
            return formulas.pattern(token["area"]) if self._is_in_table(token) else token["area"]

        if text not in self._shapes:
            self._shapes[text] = None if is_mere_arithmetic(text) else formulas.with_areas(text, without_rows)
        return self._shapes[text]

    def _is_in_table(self, token: re.Match[str]) -> bool:
        data, area = self._table.data, find_area(token["area"])
        is_here = [name.casefold() for name in formulas.sheets_in(token)] in ([], [self._sheet.title.casefold()])
        return is_here and area is not None and area.overlaps(data._replace(top=data.top - 1))

    def _keys(self, variants: Variants) -> Iterator[tuple[int, dict[Hashable, list[str]]]]:
        """The columns, such as a name, whose equal values have equal formulas."""
        sheet, rows = self._sheet, self._table.found.grid.rows
        for at, name in self._ask.names.items():
            known: dict[Hashable, list[str]] = {}
            is_code = subject_of(name) in (None, "code")
            for row, variant in variants.items():
                cell = sheet.written.get((row, at), cell_at(rows[row], at) if row < len(rows) else "")
                if cell and (type(cell) is str or (is_code and type(cell) in (int, float))):
                    known.setdefault(match_key(cell), []).append(variant)
            if all(len(set(found)) == 1 for found in known.values()):
                yield at, known


def _is_series(shapes: Mapping[int, str | None]) -> bool:
    """Whether each row uses other cells outside the table, as when those are taken over row by row."""
    filled = list(filter(None, shapes.values()))
    return len(set(filled)) == len(filled)


def _usual(variants: Sequence[str]) -> str | None:
    """What holds from some row on, or for all rows but a few."""
    runs = [len(list(run)) for _, run in groupby(variants)]
    is_change = len(runs) == len(set(variants)) and min(runs[1:]) > 1 + (bool(variants[-1]) and "" in variants)
    if is_change or runs[-1] >= _LONG_RUN:
        return variants[-1]
    [(common, count)] = Counter(variants).most_common(1)
    others = len(variants) - count
    is_mostly_empty = not common and not variants[-1] and count > others
    return common if is_mostly_empty or others * 3 <= count or (others, count) == (1, 2) else None
