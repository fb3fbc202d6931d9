"""Which formulas a change can reach. In doubt it reaches them: a formula must never keep an old value."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from tipeline.tables.common.addresses import MAX_SHEET_ROWS, Area, find_area
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.cell_formula import Formula
from tipeline.tables.xlsx.sheet import Sheet

Source: TypeAlias = tuple[Sheet, Area] | None
"""None stands for any cell at all."""

_MOST_PASSES = 20
_MOST_NESTED_NAMES = 8
_FIND_THEIR_OWN_CELLS = {"INDIRECT", "OFFSET", "CELL", "_XLFN.SHEET", "_XLFN.SHEETS"}
_STRETCH_THEIR_RANGES = re.compile(r"\b(SUMIF|AVERAGEIF|LOOKUP)\(", re.IGNORECASE)


def with_table_named(sheet: Sheet, formula: Formula) -> str:
    """Within an Excel table, [Qty] may stand for Orders[Qty]. Only Excel knows that short form."""
    tables = (table for table in sheet.tables if table.area.holds(*formula.area[:2]))
    if "[" not in formula.text or (table := next(tables, None)) is None:
        return formula.text

    def named(token: re.Match[str]) -> str:
        if not token["columns"] or token["sheet"]:
            return token[0]
        return (token["table"] or table.name) + re.sub(r"(?<=\],)([^\[\]]+)\]$", r"[\1]]", token["columns"])

    return formulas.TOKEN.sub(named, formula.text)


class Dependents:
    def __init__(self, sheets: Sequence[Sheet], defined_names: Mapping[str, list[str]]) -> None:
        self._sheets = {sheet.title.casefold(): sheet for sheet in sheets}
        self._tables = {table.name.casefold(): (sheet, table) for sheet in sheets for table in sheet.tables}
        self._names = defined_names
        self._changed: dict[Sheet, dict[int, list[int]]] = {sheet: {} for sheet in sheets}
        """The rows, in order, of each column."""
        self._spills: list[tuple[Sheet, Area]] = []
        """Where the formulas that were reached may come to fill more cells than they do now."""

    def of(self, cells: Iterable[tuple[Sheet, int, int]]) -> list[tuple[Sheet, Formula]]:
        """The formulas that use these cells, directly or through other formulas."""
        waiting = [
            (sheet, formula, list(self._sources(sheet, with_table_named(sheet, formula))) if formula.text else [None])
            for sheet in self._sheets.values()
            for formula in sheet.formulas.values()
        ]
        if not waiting:
            return []
        for cell in sorted(cells, key=lambda cell: cell[1]):
            self._note(*cell)
        reached: list[tuple[Sheet, Formula]] = []
        for _ in range(_MOST_PASSES):
            untouched = []
            for sheet, formula, sources in waiting:
                if any(map(self._has_changed, sources)):
                    reached.append((sheet, formula))
                    for row, column in formula.area.cells():
                        self._note(sheet, row, column)
                    if formula.is_block and formula.is_dynamic:
                        self._spills.append((sheet, formula.area._replace(bottom=MAX_SHEET_ROWS)))
                else:
                    untouched.append((sheet, formula, sources))
            if len(untouched) == len(waiting):
                return reached
            waiting = untouched
        return reached + [(sheet, formula) for sheet, formula, _ in waiting]

    def _note(self, sheet: Sheet, row: int, column: int) -> None:
        insort(self._changed[sheet].setdefault(column, []), row)

    def _has_changed(self, source: Source) -> bool:
        if source is None:
            return True
        sheet, area = source
        if any(other is sheet and spill.overlaps(area) for other, spill in self._spills):
            return True
        return any(
            area.left <= column <= area.right and bisect_left(rows, area.top) < bisect_left(rows, area.bottom + 1)
            for column, rows in self._changed[sheet].items()
        )

    def _sources(self, home: Sheet, text: str, depth: int = 0) -> Iterator[Source]:
        for token in formulas.tokens(text):
            word = (token["name"] or token["function"] or token["table"] or "").casefold()
            if "[" in (token["sheet"] or ""):
                continue  # In another workbook.
            if token["area"]:
                titles = formulas.sheets_in(token) or [home.title]
                sheet, area = self._sheets.get(titles[0].casefold()), find_area(token["area"])
                # Without dollars, what a name refers to depends on the cell that uses it.
                relative = depth and re.search(r"(?<![$A-Z\d])[A-Z\d]|[A-Z]\d", token["area"])
                if sheet is None or area is None or len(titles) > 1 or relative:
                    yield None
                else:
                    yield sheet, area._replace(bottom=MAX_SHEET_ROWS) if _STRETCH_THEIR_RANGES.search(text) else area
            elif word in self._names and depth < _MOST_NESTED_NAMES:
                for meaning in self._names[word]:
                    yield from self._sources(home, meaning, depth + 1)
            elif word in self._tables:
                yield self._table_columns(word, token["columns"] or "")
            elif token["function"]:
                if word.upper() in _FIND_THEIR_OWN_CELLS:
                    yield None
            elif token["colon"] or token["columns"] or (word not in ("", "true", "false") and word[:6] != "_xlpm."):
                yield None

    def _table_columns(self, name: str, selector: str) -> Source:
        sheet, table = self._tables[name]
        columns = [column.casefold() for column in table.columns]
        named = [part.casefold() for part in re.findall(r"\[([^\[\]#][^\[\]]*)\]", selector)]
        takes_total = re.search("#(all|totals)", selector, re.IGNORECASE)
        area = table.area._replace(bottom=table.area.bottom - (table.has_totals and not takes_total))
        if not named or not set(named) <= set(columns):
            return sheet, area
        places = [table.area.left + columns.index(part) for part in named]
        return sheet, area._replace(left=min(places), right=max(places))
