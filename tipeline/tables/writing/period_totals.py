"""A total such as "Q1 total" is for its period, and may not be meant to take in the rows of a later one."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import date

from tipeline.sdk import Value
from tipeline.tables.common.dates import month_numbers
from tipeline.tables.common.questions import Asker
from tipeline.tables.editing.changes import subtotals
from tipeline.tables.editing.column_kinds import Cells
from tipeline.tables.editing.typed_total import TypedTotal
from tipeline.tables.reading.reader import FoundTable
from tipeline.tables.writing.sheet_table import SheetTable
from tipeline.tables.xlsx import formulas
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.cell_formula import Formula
from tipeline.tables.xlsx.sheet import Sheet

_PERIODS: dict[str, Callable[[date], Hashable]] = {
    r"\b(?:week|wk|kw|cw) ?\d": lambda day: day.isocalendar()[:2],
    r"\b(?:0?[1-9]|1[0-2])[/.]20\d\d\b|\b20\d\d-[01]\d\b|<month>": lambda day: (day.year, day.month),
    r"\bq[1-4]\b|\b[1-4](?:st|nd|rd|th|\.) quart|quart\w+ [1-4]\b": lambda day: (day.year, (day.month - 1) // 3),
    r"\bh[12]\b": lambda day: (day.year, day.month > 6),
    r"\b(?:fy)?20\d\d\b": lambda day: day.year,
}
_ALSO_WORDS = {"out", "set", "ago", "gen", "des"}
_WITH_CONDITION = re.compile(r"IFS?\(|SUMPRODUCT\(|FILTER\(|LOOKUP\(|MATCH\(", re.IGNORECASE)


class PeriodTotals:
    def __init__(self, table: FoundTable, ask: Asker) -> None:
        self._table, self._ask = table, ask
        columns = zip(table.positions.values(), table.values, strict=True)
        dated = ((at, days) for at, cells in columns if (days := _days(cells)))
        self._column, self._old = next(dated, (-1, set()))
        self._new: set[date] = set()
        self._closed: dict[str, bool] = {}

    def note(self, rows: Sequence[Cells]) -> None:
        """Of the rows that are about to be added."""
        self._old |= self._new
        self._new, self._closed = _days(row.get(self._column) for row in rows), {}

    def open_ones(self, totals: Iterable[TypedTotal], rows: Sequence[Sequence[Value]]) -> list[TypedTotal]:
        """The typed totals that take in the new rows. `rows` are those of the file."""
        last = max(self._table.layout.body, default=-1)
        return [t for t in totals if not (last in t.figures and self._is_closed(rows[t.cell[0]][: t.cell[1]]))]

    def closed_formulas(self, book: Book, sheet: Sheet, table: SheetTable) -> set[Formula]:
        """On any sheet, those whose ranges stay as they are. One with a condition picks its own rows."""
        data = table.data

        def ends_with_rows(home: Sheet, formula: Formula) -> bool:
            if formula.lowest_row < data.bottom or (home is sheet and data.holds(*formula.area[:2])):
                return False
            used = (area for area in formulas.areas_of(formula.text, home.title, sheet.title) if area.overlaps(data))
            return not _WITH_CONDITION.search(formula.text) and any(area.bottom == data.bottom for area in used)

        if not self._new - self._old:
            return set()
        found = [(home, formula) for home, formula in book.formulas() if ends_with_rows(home, formula)]
        return {formula for home, formula in found if self._is_closed(home.labels(*formula.area[:2]))}

    def _is_closed(self, cells: Sequence[Value]) -> bool:
        label = " ".join(cell.strip() for cell in cells if type(cell) is str and cell.strip())
        if label not in self._closed:
            period = _period_in(label) if label and self._new else None
            is_later = period is not None and not set(map(period, self._new)) <= set(map(period, self._old))
            self._closed[label] = is_later and self._asked(label) == "keep"
        return self._closed[label]

    def _asked(self, label: str) -> str:
        choices = {"add": "Have it take in the new rows"}
        if not subtotals(self._table.layout):  # A grand total would miss the new rows too.
            choices["keep"] = "Leave it as it is"
        message = f"“{label}” in {self._table.grid.name} is for a period, and the new rows go up to {max(self._new)}."
        return self._ask("total of a period", message, choices, self._table.layout.body[-3:])


def _days(cells: Iterable[Value]) -> set[date]:
    return {date(cell.year, cell.month, cell.day) for cell in cells if isinstance(cell, date)}


def _period_in(label: str) -> Callable[[date], Hashable] | None:
    """What the days of the shortest period that it names have in common."""
    text = label.casefold()
    if (set(re.findall(r"[^\W\d_]+", text)) - _ALSO_WORDS) & month_numbers("").keys():
        text += " <month>"
    return next((period for pattern, period in _PERIODS.items() if re.search(pattern, text)), None)
