"""A query asks before it takes a forgotten figure for 0, and before a join loses one of a few rows."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from typing import TypeAlias

from sqlglot import exp

from tipeline.actions.table.forgotten_cells import (
    FEWEST_ROWS,
    answer_about,
    confirm_empty_keys,
    forgotten_figures,
    rows_named,
)
from tipeline.actions.table.sql.joined_keys import origins
from tipeline.actions.table.sql.parsing import function_name
from tipeline.actions.table.sql.sources import home_of, sources_of
from tipeline.sdk import Context, DataError, Row, Value, describe, display
from tipeline.sdk.likeness import without_zeros
from tipeline.sdk.same_text import text_key
from tipeline.tables.common.gaps import are_few, forgotten, is_figure
from tipeline.tables.common.names import columns_of

_Place: TypeAlias = tuple[str, str]
_Tables: TypeAlias = dict[str, list[Row]]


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
                f"{rows_named(places, table * (len(self._tables) > 1))} has nothing under “{name}”, which the other "
                "rows fill. If the figure was forgotten, fill it in."
            )
            answer_about(self._run, f"empty “{name}”", message, {"skip": "Count it as 0"}, rows, places, self._answers)

    def confirm_joins(self, *, has_asked_for_prices: bool) -> None:
        for own, other, is_kept, is_first in self._sides():
            (table, name), rows = own, self._tables[own[0]]
            users = [user for place in self._uses if place[0] == table and place != own for user in self._uses[place]]
            is_used = users or any(each.is_star for each in self._tree.find_all(exp.Select))
            if not is_used or self._allows_for_empty(own) or self._allows_for_empty(other):
                continue
            confirm_empty_keys(self._run, rows, name, self._answers, table)
            if is_kept or has_asked_for_prices or len(rows) < FEWEST_ROWS:
                continue
            keys, offered = self._keys(own), list(filter(None, self._keys(other)))
            if len(known := set(offered)) < len(offered):
                continue  # A tenant without repairs is nothing unusual.
            if not (is_first or len(set(keys)) < len(keys) or any(map(_is_total, users))):
                continue  # Nor is an article in a price list that nobody has ordered.
            if are_few(len(places := [at for at, key in enumerate(keys) if key and key not in known]), len(rows)):
                message = (
                    f"{rows_named(places, table)} has {describe(rows[places[0]][name])} under “{name}”, which "
                    f"{other[0]} lacks, so the join would leave that row out. To count it, correct one of the tables."
                )
                topic, choices = f"{table} without a match in {other[0]}", {"skip": "Leave such rows out"}
                answer_about(self._run, topic, message, choices, rows, places, self._answers)

    def _sides(self) -> Iterator[tuple[_Place, _Place, bool, bool]]:
        """For each side of a join on one key, this tells whether it keeps all its rows and whether it comes first."""
        for join in self._tree.find_all(exp.Join):
            if not isinstance(select := join.parent, exp.Select):
                continue
            sources, on, using = sources_of(select, self._headings), join.args.get("on"), join.args.get("using") or []
            if len(using) == 1:
                name = using[0].name.lower()
                columns = [exp.column(name, each.name or None) for each in sources if name in each.columns]
                for column in columns:
                    column.parent = select
            else:
                sides = [on.this, on.expression] if isinstance(on, exp.EQ) else []
                columns = [side for side in sides if isinstance(side, exp.Column)]
            if len(columns) != 2:
                continue
            for own, other in (columns, columns[::-1]):
                home = home_of(own, sources)
                is_joined = home is not None and sources[home].node is join.this
                is_kept = join.side in ("FULL", "RIGHT" if is_joined else "LEFT")
                places, others = self._origins(own), self._origins(other)
                if len(places) == len(others) == 1 and places[0][0] != others[0][0]:
                    yield places[0], others[0], is_kept, home == 0

    def _origins(self, column: exp.Expr) -> list[_Place]:
        return [self._places[place] for place in origins(column, self._headings) if place in self._places]

    def _allows_for_empty(self, place: _Place) -> bool:
        users = self._uses.get(place, ())
        return any(isinstance(user, exp.Is) or function_name(user) in ("coalesce", "ifnull") for user in users)

    def _keys(self, place: _Place) -> list[str]:
        return [_key(row.get(place[1])) for row in self._tables[place[0]]]


def _key(cell: Value) -> str:
    """A date gives no key, since dates match in more ways than by their spelling."""
    return "" if isinstance(cell, date) else without_zeros(text_key(display(cell)))


def _user(column: exp.Expr) -> exp.Expr | None:
    user = column.parent
    while isinstance(user, exp.Paren | exp.Neg | exp.Cast) or function_name(user) in ("round", "abs", "hours"):
        user = user.parent if user else None
    return user


def _is_total(user: exp.Expr | None) -> bool:
    return function_name(user) in ("sum", "total")
