"""The functions that a rewritten query calls. The first argument of each is the number of its `FunctionCall`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tipeline.actions.table.sql import cells, dates
from tipeline.actions.table.sql.repeated_rows import RepeatedTotals, Repeats
from tipeline.actions.table.sql.tables import Tables
from tipeline.sdk import DataError, Value, arithmetic, describe, operations, to_number
from tipeline.sdk.currencies import currency_of
from tipeline.sdk.durations import clock_seconds, clock_text
from tipeline.sdk.series import (
    among_bare_amounts,
    check_currencies,
    check_not_code,
    figures,
    is_blank,
    is_date,
    natural,
    sort_keys,
    wall_clock,
)
from tipeline.sdk.strays import no_date, no_figure
from tipeline.tables.common.names import placed

if TYPE_CHECKING:
    import sqlite3

_ON_CELLS: dict[str, Callable[..., Value]] = {
    "_number": cells.number, "_whole": cells.whole, "_round": cells.rounded, "_truth": cells.truth,
    "_moment": dates.moment, "_strftime": dates.strftime, "_negated": cells.negated,
    "_compare": cells.compare, "_equal": cells.equal, "_among": cells.among,
    "_calculate": cells.calculate, "_extreme": cells.extreme,
}  # fmt: skip
_ON_TEXTS: dict[str, Callable[[str], str]] = {
    "upper": str.upper, "lower": str.lower, "_grouped": cells.grouped,
}  # fmt: skip
DURATION_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "hours": operations.hours, "duration": operations.duration, "until": operations.until,
}  # fmt: skip


_MOST_EMPTY_FACTORS = 10


class EmptyFactor(NamedTuple):
    other: Value
    """What it is multiplied with."""
    other_name: str
    """This is the column of that value, or the calculation that gives it."""
    rows: list[tuple[str, int]]
    """The tables that the two come from, and the numbers of their rows."""


@dataclass
class FunctionCall:
    """A place in the query where one of the functions is called."""

    columns: list[str]
    """Those that its values come from."""
    seen: dict[Value, None] = field(default_factory=dict)
    """The texts that were put in order or added up here, and one of the numbers."""
    has_number: bool = False
    has_positions: bool = False
    factors: Sequence[str] = ()
    """Of a product within a total: the column on each side, if its emptiness matters."""
    sides: Sequence[str] = ()
    """These are the two sides of such a product, as a message names them."""
    tables: Sequence[str] = ()
    """Those whose row numbers the product is given."""
    strays: dict[Value, str] = field(default_factory=dict)
    """The cells that may not pass here, each with what it should be: a date or a number."""
    ranks: dict[str, Value] = field(default_factory=dict)
    texts_by_rank: dict[Value, str] = field(default_factory=dict)

    def note(self, cell: Value) -> None:
        if isinstance(cell, str):
            self.seen[cell] = None
        elif cell is not None and not self.has_number:
            self.seen[cell], self.has_number = None, cell != 0


class Functions:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._amounts: dict[str, Value] = {}
        self.sites: list[FunctionCall] = []
        self.watched: set[Value] = set()
        """The totals that may have mixed currencies."""
        self.repeats = RepeatedTotals()
        self.empty_factors: dict[str, list[EmptyFactor]] = {}
        """By the empty column."""
        self.failure: DataError | None = None
        """SQLite reports only that a function has failed."""

    def install(self, database: "sqlite3.Connection") -> None:
        for name, function in _ON_CELLS.items():
            database.create_function(name, -1, partial(self.call, function))
        for name, function in DURATION_FUNCTIONS.items():
            database.create_function(
                name, function.__code__.co_argcount, function
            )  # For checking the query as written.
            database.create_function(f"_{name}", -1, partial(self.call, cells.unless_empty(function)))
        for name, change in _ON_TEXTS.items():
            database.create_function(name, 1, cells.on_text(change), deterministic=True)
        database.create_collation("NOCASE", cells.collate)
        for name, method in (("_rank", self._rank), ("_unrank", self._unrank)):
            database.create_function(name, -1, method)
        database.create_function("_folded", 2, cells.for_like, deterministic=True)
        database.create_function("_key", 1, cells.key, deterministic=True)
        for name, total in (("_sum", _Sum), ("_average", _Average)):
            database.create_window_function(name, 1, partial(total, self, None))
            database.create_window_function(f"_watched{name}", 1, partial(total, self, self.watched))
        database.create_aggregate("_different", 1, _Different)  # type: ignore[arg-type]
        database.create_function("_single", 3, self._single)
        database.create_function("_product", -1, self._product)
        database.create_function("_fitting", 2, self._fitting)
        database.create_function("_addend", 2, self._addend)
        database.create_window_function("_repeats", -1, Repeats)  # type: ignore[arg-type]
        database.create_function("_once", 4, self.repeats.note)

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
        if isinstance(value, str) and error.code == "not_a_number":
            error.fix = "Correct the value: write the number alone, in the unit of its column."
            if not any(map(str.isdigit, value)) and self._tables.column_of(value, columns):
                error.fix = (
                    f"Correct the value. If “{value}” means that there is none, list it under Empty values in the step "
                    "that reads the table."
                )
        self.failure = error
        return error

    def _product(self, number: int, sign: str, left: Value, right: Value, *rows: int | None) -> Value:
        result, site = self.call(cells.calculate, number, sign, left, right), self.sites[number]
        if result is None:
            column, other = (site.factors[0], right) if is_blank(left) else (site.factors[1], left)
            if column and other and not is_blank(other):
                found = self.empty_factors.setdefault(column, [])
                if len(found) < _MOST_EMPTY_FACTORS:
                    places = [(table, row) for table, row in zip(site.tables, rows, strict=True) if row]
                    found.append(EmptyFactor(other, site.sides[is_blank(left)], places))
        return result

    def _fitting(self, number: int, cell: Value) -> Value:
        site = self.sites[number]
        if kind := site.strays.get(cell):
            raise self._failed(no_date(cell) if kind == "date" else no_figure(cell), cell, site.columns)
        return cell

    def _addend(self, site: int, cell: Value) -> Value:
        """A number, or the text of a duration or of an amount with a currency."""
        is_plain = not isinstance(cell, str) or clock_seconds(cell) is not None
        addend = cell if is_plain else self.call(lambda text: cells.number(check_not_code(text)), site, cell)
        self.sites[site].note(addend)
        if not is_plain and currency_of(cell):
            self._amounts[cell] = addend
            return cell
        return addend

    def amount(self, text: str, first: str) -> Value:
        """The number in a text with a currency, which must be that of the first one in its total."""
        try:
            check_currencies([first, text], lambda _: self._tables.place_of(text, ()) or "In the query", range(2))
        except DataError as error:
            self.failure = error
            raise
        return self._amounts[text]

    def _single(self, different: str | None, message: str, fix: str) -> bool:
        if different:
            self.failure = DataError(f"{message}: {different}.", fix=fix)
            raise self.failure
        return True

    def refuse_lone(self, amount: str) -> None:
        self.failure = among_bare_amounts(amount, self._tables.place_of(amount, ()) or "In the query")
        raise self.failure

    def _rank(self, number: int, cell: Value) -> Value:
        """What SQLite can order a value by. Whether all of them have an order shows only at the end."""
        site = self.sites[number]
        site.note(cell)
        if not isinstance(cell, str):
            return cell
        if cell in site.ranks:
            return site.ranks[cell]
        rank: Value = clock_seconds(cell)
        if site.has_positions:
            rank = natural(cell) or None
        elif rank is None and cell.strip():
            rank = self._tables.period_key(cell, site.columns) or natural(cell)
            with suppress(DataError):
                text = self._tables.in_its_column(cell, site.columns)
                rank = wall_clock(text).isoformat(" ") if is_date(text) else float(to_number(text))
        if rank is not None:
            site.texts_by_rank.setdefault(rank, cell)
        site.ranks[cell] = rank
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

    def _place(self, seen: list[Value], site: FunctionCall, at: int) -> str:
        return self._tables.place_of(seen[at], site.columns) or "In the query"


class _Different:
    """Names two values that differ, if there are any."""

    def __init__(self) -> None:
        self._found: dict[str | None, Value] = {}

    def step(self, cell: Value) -> None:
        if cell is not None and len(self._found) < 2:
            self._found.setdefault(cells.key(cell), cell)

    def finalize(self) -> str | None:
        return " and ".join(map(describe, self._found.values())) if len(self._found) > 1 else None


class _Sum:
    """In decimals. Durations give a duration."""

    def __init__(self, functions: Functions, results: set[Value] | None) -> None:
        self._functions, self._results, self._first_amount = functions, results, ""
        self._total, self._count, self._colons = Decimal(0), 0, 0
        self._more_bare = 0

    def step(self, cell: Value, sign: int = 1) -> None:
        if isinstance(cell, str) and currency_of(cell):
            self._first_amount = self._first_amount or cell
            cell = self._functions.amount(cell, self._first_amount)
            self._more_bare -= sign
        elif cell:
            self._more_bare += sign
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
        if self._first_amount and self._more_bare > 0:
            self._functions.refuse_lone(self._first_amount)
        number = arithmetic.from_exact(arithmetic.settled(self._result()))
        if self._colons:
            return clock_text(number, with_seconds=self._colons > 1)
        if self._results is not None:
            self._results.add(number)
        return str(number) if abs(number) >= 2**63 else number

    def finalize(self) -> Value:
        return self.value()


class _Average(_Sum):
    def _result(self) -> Decimal:
        return self._total / self._count
