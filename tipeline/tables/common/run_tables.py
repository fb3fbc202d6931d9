"""The tables that a run holds in its variables, by which a row or a list of cells is judged."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar, cast

from tipeline.sdk import Row, Value

_Found = TypeVar("_Found")
_MOST_PARTS = 20
"""An object with more is no result such as that of “Compare two tables”, and is not searched for tables."""
_RECENT_COLUMNS = 8


@dataclass
class KnownTable:
    source: list[Value]
    rows: list[Row] = field(default_factory=list)
    places: dict[int, int] = field(default_factory=dict)
    """By the id of each row."""
    _length: int = 0
    _found: dict[Hashable, object] = field(default_factory=dict)

    def catch_up(self) -> "KnownTable":
        """A list may grow in place, as when a loop collects rows."""
        if len(self.source) != self._length:
            for row in self.source[self._length :]:
                if isinstance(row, dict):
                    self.places.setdefault(id(row), len(self.rows))
                    self.rows.append(row)
            self._length = len(self.source)
            self._found.clear()
        return self

    def once(self, key: Hashable, find: Callable[[], _Found]) -> _Found:
        """So that a loop over the rows does not go through all of them in each pass."""
        if key not in self._found:
            self._found[key] = find()
        return cast(_Found, self._found[key])


class RunTables:
    def __init__(self, variables: Callable[[], Iterable[Value]]) -> None:
        self._variables = variables
        self._known: dict[int, KnownTable] = {}
        self._columns = deque[tuple[list[Row], str]](maxlen=_RECENT_COLUMNS)

    def holding(self, rows: list[Row]) -> KnownTable:
        """This gives the longest table that has these very rows, or else the rows as a table of their own."""
        lists = sorted(self._lists(), key=len, reverse=True)
        self._known = {id(each): self._known.get(id(each)) or KnownTable(each) for each in lists}
        for table in self._known.values():
            if len(table.source) >= len(rows) and all(map(table.catch_up().places.__contains__, map(id, rows))):
                return table
        return KnownTable(rows).catch_up()

    def note_column(self, rows: list[Row], name: str) -> None:
        self._columns.appendleft((rows, name))

    def column_with(self, cells: list[Value]) -> tuple[list[Row], str] | None:
        """This gives the rows and the name of the column that has just these cells."""
        whole = ((rows, name) for rows in self._lists() if len(rows) == len(cells) for name in rows[0])
        for rows, name in (*self._columns, *whole):
            pairs = zip(rows, cells, strict=False)
            if len(rows) == len(cells) and all(isinstance(row, dict) and row.get(name) == cell for row, cell in pairs):
                return rows, name
        return None

    def _lists(self) -> Iterator[list[Value]]:
        for value in self._variables():
            for each in value.values() if isinstance(value, dict) and len(value) <= _MOST_PARTS else (value,):
                if isinstance(each, list) and each and isinstance(each[0], dict):
                    yield each
