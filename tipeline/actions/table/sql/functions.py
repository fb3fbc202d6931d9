"""The functions that a rewritten query calls. The first argument of each is the number of its `Site`."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

from tipeline.actions._tabular.names import placed
from tipeline.actions.table.sql import cells
from tipeline.actions.table.sql.tables import Tables
from tipeline.sdk import DataError, Value, arithmetic, describe, to_number
from tipeline.sdk.durations import clock_seconds, clock_text
from tipeline.sdk.series import figures, is_blank, is_date, sort_keys, wall_clock

if TYPE_CHECKING:
    import sqlite3

_ON_CELLS: dict[str, Callable[..., Value]] = {
    "_number": cells.number, "_whole": cells.whole, "_round": cells.rounded, "_truth": cells.truth,
    "_moment": cells.moment, "_calculate": cells.calculate, "_compare": cells.compare, "_among": cells.among,
}  # fmt: skip


@dataclass
class Site:
    """A place in the query where one of the functions is called."""

    columns: list[str]
    """Those that its values come from."""
    seen: dict[Value, None] = field(default_factory=dict)
    """The texts that were put in order or added up here, and one of the numbers."""
    has_number: bool = False
    texts_by_rank: dict[Value, str] = field(default_factory=dict)

    def note(self, cell: Value) -> None:
        if isinstance(cell, str):
            self.seen[cell] = None
        elif cell is not None and not self.has_number:
            self.seen[cell], self.has_number = None, cell != 0


class Functions:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.sites: list[Site] = []
        self.failure: DataError | None = None
        """SQLite reports only that a function has failed."""

    def install(self, database: "sqlite3.Connection") -> None:
        for name, function in _ON_CELLS.items():
            database.create_function(name, -1, partial(self.call, function))
        for name, method in (("_rank", self._rank), ("_unrank", self._unrank), ("_both", self._both)):
            database.create_function(name, -1, method)
        database.create_function("_key", 1, cells.key, deterministic=True)
        database.create_window_function("_sum", 1, _Sum)
        database.create_window_function("_average", 1, _Average)
        database.create_function("_addend", 2, self._addend)

    def call(self, function: Callable[..., Value], site: int, *values: Value) -> Value:
        columns = self.sites[site].columns
        settled = (
            self._tables.in_its_column(each, columns) if type(each) is str and len(each) > 4 else each
            for each in values
        )
        try:
            result = function(*settled)
        except DataError as error:
            message = error.message.casefold()
            named = [each for each in values if each is not None and describe(each).casefold() in message]
            raise self._failed(error, named[0] if named else values[-1], columns) from None
        return str(result) if type(result) is int and abs(result) >= 2**63 else result

    def _failed(self, error: DataError, value: Value, columns: list[str]) -> DataError:
        if place := self._tables.place_of(value, columns):
            placed(error, place)
        if isinstance(value, str) and error.message.endswith("is not a number."):
            error.fix = "Correct the value, or leave such rows out, as with WHERE Amount <> 'n/a'."
        self.failure = error
        return error

    def _both(self, site: int, cell: Value, other: Value) -> Value:
        """A column in a sum or a difference. If only it were empty, the other side would be lost unseen."""
        if is_blank(cell) and not is_blank(other):
            columns = self.sites[site].columns
            fix = f"Write COALESCE({columns[0]}, 0) to count it as 0, or leave such rows out with IS NOT NULL."
            raise self._failed(DataError("An empty value is not a number.", fix=fix), cell, columns)
        return cell

    def _addend(self, site: int, cell: Value) -> Value:
        """A number or a duration."""
        self.sites[site].note(cell)
        return (
            cell
            if not isinstance(cell, str) or clock_seconds(cell) is not None
            else self.call(cells.number, site, cell)
        )

    def _rank(self, number: int, cell: Value) -> Value:
        """What SQLite can order a value by. Whether all of them have an order shows only at the end."""
        site = self.sites[number]
        site.note(cell)
        if not isinstance(cell, str):
            return cell
        rank: Value = clock_seconds(cell)
        if rank is None and cell.strip():
            rank = cell
            with suppress(DataError):
                text = self._tables.in_its_column(cell, site.columns)
                rank = wall_clock(cell).isoformat(" ") if is_date(cell) else float(to_number(text))
        if rank is not None:
            site.texts_by_rank.setdefault(rank, cell)
        return rank

    def _unrank(self, site: int, rank: Value) -> Value:
        return self.sites[site].texts_by_rank.get(rank, rank)

    def check_orders(self) -> None:
        """Fails where text stood among numbers or dates, or where currencies were mixed."""
        for site in self.sites:
            seen = list(site.seen)
            check = sort_keys if site.texts_by_rank else figures
            settled = [self._tables.in_its_column(each, site.columns) if type(each) is str else each for each in seen]
            check(settled, partial(self._place, seen, site))

    def _place(self, seen: list[Value], site: Site, at: int) -> str:
        return self._tables.place_of(seen[at], site.columns) or "In the query"


class _Sum:
    """In decimals. Durations give a duration."""

    def __init__(self) -> None:
        self._total, self._count, self._colons = Decimal(0), 0, 0

    def step(self, cell: Value, sign: int = 1) -> None:
        if isinstance(cell, str):
            self._colons = max(self._colons, cell.count(":"))
            cell = clock_seconds(cell) if ":" in cell else int(cell)
        if cell is not None:
            self._total += sign * Decimal(repr(cell))
            self._count += sign

    def inverse(self, cell: Value) -> None:
        self.step(cell, -1)

    def _result(self) -> Decimal:
        return self._total

    def value(self) -> Value:
        if not self._count:
            return None
        number = arithmetic.from_exact(self._result())
        if self._colons:
            return clock_text(number, with_seconds=self._colons > 1)
        return str(number) if abs(number) >= 2**63 else number

    def finalize(self) -> Value:
        return self.value()


class _Average(_Sum):
    def _result(self) -> Decimal:
        return self._total / self._count
