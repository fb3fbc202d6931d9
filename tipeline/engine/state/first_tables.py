"""The tables as a run first read them. Any of them may be the register in which a loop enters its done items."""

from collections.abc import Iterable

from tipeline.sdk import Row, display
from tipeline.sdk.same_text import text_key


class FirstTables:
    def __init__(self) -> None:
        self._sheets: dict[str, dict[str, list[Row]]] = {}
        self._cells: dict[str, set[str]] = {}

    @property
    def paths(self) -> Iterable[str]:
        return self._sheets.keys()

    def note(self, path: str, sheet: str, rows: list[Row]) -> None:
        if sheet not in (sheets := self._sheets.setdefault(path, {})):
            sheets[sheet] = rows
            self._cells.pop(path, None)

    def rows(self, path: str, sheet: str) -> list[Row]:
        return self._sheets[path].get(sheet, [])

    def lacks(self, path: str, cell: str) -> bool:
        """Whether the run has read the file, and found no cell with this `text_key` in it."""
        if path in self._sheets and path not in self._cells:
            rows = (row for rows in self._sheets[path].values() for row in rows)
            self._cells[path] = {text_key(display(one)) for row in rows for one in row.values()}
        return path in self._cells and cell not in self._cells[path]
