"""A query asks before it takes a forgotten figure for 0, and before a join or a forgotten date loses a row."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from functools import partial
from typing import TypeAlias

from sqlglot import exp

from tipeline.actions.table.forgotten_cells import (
    confirm_empty_keys,
    forgotten_figures,
    undated,
)
from tipeline.actions.table.sql.joined_keys import origins
from tipeline.actions.table.sql.parsing import function_name
from tipeline.actions.table.sql.sources import QuerySource, home_of, sources_of
from tipeline.sdk import Context, DataError, Row, Value, describe, display
from tipeline.sdk.likeness import without_zeros
from tipeline.sdk.periods import month_of
from tipeline.sdk.same_text import text_key
from tipeline.sdk.series import is_blank, is_date
from tipeline.tables.common.gaps import NOT_YET, are_few, forgotten, is_figure
from tipeline.tables.common.names import columns_of
from tipeline.tables.common.row_questions import FEWEST_ROWS, answer_about, rows_named
from tipeline.tables.common.sought_keys import with_cells
from tipeline.tables.common.words import plain

_Place: TypeAlias = tuple[str, str]
_Tables: TypeAlias = dict[str, list[Row]]
_TESTS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_MOST_PROBED_ROWS = 8


class LostRows:
    def __init__(
        self,
        run: Context,
        tree: exp.Expr,
        tables: _Tables,
        headings: dict[str, list[str]],
        answers: Mapping[str, str] | None,
    ) -> None:
        self._run, self._tree, self._tables, self._headings, self._answers = run, tree, tables, headings, answers
        self._places = {
            (table.lower(), name.lower()): (table, name) for table in tables for name in columns_of(tables[table])
        }
        self._uses: dict[_Place, list[exp.Expr | None]] = {}
        for column in tree.find_all(exp.Column):
            for place in self._origins(column):
                self._uses.setdefault(place, []).append(_user(column))

    def confirm_figures(self, result: list[Row], answer: Callable[[_Tables], list[Row]]) -> None:
        """It asks only if a figure in the empty cell would change the result."""
        for (table, name), users in self._uses.items():
            is_operand, rows = any(isinstance(user, exp.Add | exp.Sub) for user in users), self._tables[table]
            is_summed = any(map(_is_total, users))
            if not (is_operand or (is_summed and len(rows) >= FEWEST_ROWS)) or self._allows_for_empty((table, name)):
                continue
            figure = next((row[name] for row in rows if is_figure("", row.get(name))), None)
            if figure is None or not (places := (forgotten_figures if is_summed else forgotten)(rows, name)):
                continue
            filled = list(rows)
            for at in places:
                filled[at] = rows[at] | {name: figure}
            with suppress(DataError):
                if answer(self._tables | {table: filled}) == result:
                    continue
            message = (
                f"{rows_named(rows, places, table * (len(self._tables) > 1))} has nothing under “{name}”, which "
                "the other rows fill. If the figure was forgotten, fill it in."
            )
            answer_about(self._run, f"empty “{name}”", message, {"skip": "Count it as 0"}, rows, places, self._answers)

    def confirm_dates(self, result: list[Row], answer: Callable[[_Tables], list[Row]]) -> None:
        """For rows whose figures are in another table. A gap counts only if a date in it would change the result."""
        for (table, name), users in self._uses.items():
            rows = self._tables[table]
            is_tested = any(user and (isinstance(user, _TESTS) or user.find_ancestor(*_TESTS)) for user in users)
            if not is_tested or self._allows_for_empty((table, name)) or NOT_YET.intersection(plain(name).split()):
                continue
            empty = [at for at, row in enumerate(rows) if is_blank(row.get(name))]
            if not empty or len(empty) * 2 > len(rows) or len(rows) < FEWEST_ROWS:
                continue
            days = [str(cell) for row in rows if isinstance(cell := row.get(name), date)]
            if not days or not (empty := sorted(set(empty).difference(undated(rows, name)))):
                continue
            probes = dict.fromkeys(("1971-01-01", "2199-12-31", days[0], days[-1]))
            matters = partial(self._changes, (table, name), probes, result, answer)
            if not matters(empty):
                continue
            places = [at for at in empty if matters([at])] if 1 < len(empty) <= _MOST_PROBED_ROWS else empty
            if 0 < len(places) <= max(len(rows) // 5, 1):
                message = (
                    f"{rows_named(rows, places, table * (len(self._tables) > 1))} has nothing under “{name}”, so "
                    "the test of that date would leave it out. To count it, fill in its date."
                )
                choices = {"skip": "Go on without a date"}
                answer_about(self._run, f"empty “{name}”", message, choices, rows, places, self._answers)

    def _changes(
        self,
        place: _Place,
        cells: Iterable[Value],
        result: list[Row],
        answer: Callable[[_Tables], list[Row]],
        places: list[int],
    ) -> bool:
        table, name = place
        for cell in cells:
            filled = with_cells(self._tables[table], name, dict.fromkeys(places, cell))
            with suppress(DataError):  # It is not the query that was asked for.
                if answer(self._tables | {table: filled}) != result:
                    return True
        return False

    def confirm_joins(
        self, result: list[Row], answer: Callable[[_Tables], list[Row]], *, has_asked_for_prices: bool
    ) -> None:
        for own, other, is_kept, is_first in self._sides():
            table, rows = own[0][0], self._tables[own[0][0]]
            users = [
                each for place in self._uses if place[0] == table and place not in own for each in self._uses[place]
            ]
            is_used = users or any(each.is_star for each in self._tree.find_all(exp.Select))
            if not is_used or any(map(self._allows_for_empty, (*own, *other))):
                continue
            for place in own:
                is_idle = partial(self._is_never_used, place, result, answer)
                confirm_empty_keys(self._run, rows, place[1], self._answers, table, is_idle)
            if is_kept or has_asked_for_prices or len(rows) < FEWEST_ROWS:
                continue
            by_day = len(own) > 1 and all(map(self._has_plain_keys, (*own, *other)))
            keys, offered = self._keys(own, by_day), list(filter(all, self._keys(other, by_day)))
            if len(known := set(offered)) < len(offered):
                continue  # A tenant without repairs is nothing unusual.
            if not (is_first or len(set(keys)) < len(keys) or any(map(_is_total, users))):
                continue  # Nor is an article in a price list that nobody has ordered.
            if are_few(len(places := [at for at, key in enumerate(keys) if all(key) and key not in known]), len(rows)):
                cells = " and ".join(f"{describe(rows[places[0]][name])} under “{name}”" for _, name in own)
                message = (
                    f"{rows_named(rows, places, table)} has {cells}, which {other[0][0]} lacks, so the join would "
                    "leave that row out. To count it, correct one of the tables."
                )
                topic, choices = f"{table} without a match in {other[0][0]}", {"skip": "Leave such rows out"}
                answer_about(self._run, topic, message, choices, rows, places, self._answers)

    def _is_never_used(self, place: _Place, result: list[Row], answer: Callable[[_Tables], list[Row]], at: int) -> bool:
        """Whether the row is left out whichever key it has, as by a WHERE. With many keys, that is not tried."""
        keys = dict.fromkeys(cell for row in self._tables[place[0]] if not is_blank(cell := row.get(place[1])))
        return len(keys) <= _MOST_PROBED_ROWS and not self._changes(place, keys, result, answer, [at])

    def _sides(self) -> Iterator[tuple[list[_Place], list[_Place], bool, bool]]:
        """For each side of a join: its keys, the other's, whether it keeps all its rows and whether it comes first."""
        for join in self._tree.find_all(exp.Join):
            if not isinstance(select := join.parent, exp.Select):
                continue
            sources = sources_of(select, self._headings)
            pairs = _paired_columns(join, sources)
            if not pairs or any(
                len(pair) != 2 or any(len(self._origins(each)) != 1 for each in pair) for pair in pairs
            ):
                continue
            sides = list(zip(*(sorted(pair, key=self._origins) for pair in pairs), strict=True))
            for own, other in (sides, sides[::-1]):
                home = home_of(own[0], sources)
                is_joined = home is not None and sources[home].node is join.this
                is_kept = join.side in ("FULL", "RIGHT" if is_joined else "LEFT")
                places, others = ([self._origins(column)[0] for column in side] for side in (own, other))
                tables, other_tables = ({table for table, _ in side} for side in (places, others))
                if len(tables) == len(other_tables) == 1 and tables != other_tables:
                    yield places, others, is_kept, home == 0

    def _origins(self, column: exp.Expr) -> list[_Place]:
        return [self._places[place] for place in origins(column, self._headings) if place in self._places]

    def _allows_for_empty(self, place: _Place) -> bool:
        users = self._uses.get(place, ())
        return any(isinstance(user, exp.Is) or function_name(user) in ("coalesce", "ifnull") for user in users)

    def _has_plain_keys(self, place: _Place) -> bool:
        """A day is plain beside other days. A time, or a date that is text, matches in more ways."""
        cells = {row.get(place[1]) for row in self._tables[place[0]] if isinstance(row.get(place[1]), date | str)}
        return {type(cell) for cell in cells} == {date} or not any(
            is_date(cell) or month_of(str(cell)) for cell in cells
        )

    def _keys(self, places: list[_Place], by_day: bool) -> list[tuple[str, ...]]:
        return [tuple(_key(row.get(name), by_day) for _, name in places) for row in self._tables[places[0][0]]]


def _paired_columns(join: exp.Join, sources: list[QuerySource]) -> list[list[exp.Column]]:
    """For each of the join's tests, the columns that it holds equal."""
    if names := [name.name.lower() for name in join.args.get("using") or ()]:
        pairs = [[exp.column(name, each.name or None) for each in sources if name in each.columns] for name in names]
        for column in (column for pair in pairs for column in pair):
            column.parent = join.parent
        return pairs
    on = join.args["on"].unnest() if join.args.get("on") else None
    tests = on.flatten() if isinstance(on, exp.And) else [on]
    sides = ([test.this, test.expression] if isinstance(test, exp.EQ) else [] for test in tests)
    return [[side for side in pair if isinstance(side, exp.Column)] for pair in sides]


def _key(cell: Value, by_day: bool) -> str:
    """Unless `by_day`, a date gives no key, since dates match in more ways than by their spelling."""
    return "" if isinstance(cell, date) and not by_day else without_zeros(text_key(display(cell)))


def _user(column: exp.Expr) -> exp.Expr | None:
    user = column.parent
    while isinstance(user, exp.Paren | exp.Neg | exp.Cast) or function_name(user) in ("round", "abs", "hours"):
        user = user.parent if user else None
    return user


def _is_total(user: exp.Expr | None) -> bool:
    return function_name(user) in ("sum", "total")
