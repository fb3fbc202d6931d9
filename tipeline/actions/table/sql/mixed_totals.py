"""A query asks before it gives a total of different currencies.

The query is run again on each currency's rows alone. A total that none of those runs gives has mixed them.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from sqlglot import exp

from tipeline.actions.table.currencies import currency_column
from tipeline.actions.table.sql.parsing import function_name
from tipeline.sdk import Choice, Context, DataError, Question, Row, Value
from tipeline.sdk.currencies import unit_of
from tipeline.sdk.currency_columns import currencies_in, is_in_own_currency
from tipeline.tables.common.grid import listed
from tipeline.tables.common.names import columns_of

_EXCHANGE_RATE = re.compile(r"fx|exch|kurs|cambio|conver|(\b|_|to|per|rate)(eur|usd|gbp|chf)")
_ANY_RATE = re.compile(r"rate|factor|faktor|taux")


def confirm_mixing(run: Context, message: str, rows: list[Row]) -> None:
    choice = Choice("ignore", "Add them up all the same", {"currencies": "ignore"})
    run.ask(Question("currencies", message, [choice], rows))


class MixedTotals:
    def __init__(self, tree: exp.Expr, tables: dict[str, list[Row]], is_single: Callable[[exp.Expr], bool]) -> None:
        """Marks the totals that are in doubt as `watched`. `is_single` tells those of amounts read in one currency."""
        self._tree, self._tables = tree, tables
        self._columns = {name: currency_column(rows) for name, rows in tables.items()}
        self._names = {column.lower() for column in self._columns.values() if column}
        self._amounts: dict[str, str] = {}
        for total in tree.find_all(exp.Anonymous):
            if function_name(total) not in ("sum", "total", "avg") or self._is_for_one_currency(total):
                continue
            if self._names or not is_single(total):
                amounts = {name.lower(): name for name in self._amounts_in(total, set())}
                total.meta["watched"] = bool(amounts)
                self._amounts |= amounts

    def check(self, run: Context, totals: set[Value], totals_for: Callable[[dict[str, list[Row]]], set[Value]]) -> None:
        """`totals` are the watched ones that the query has given."""
        currencies = {name: self._currencies(name) for name in self._tables} if totals else {}
        firsts: dict[str, Row] = {}
        for name, found in currencies.items():
            for currency, row in zip(found, self._tables[name], strict=True):
                firsts.setdefault(currency, row)
        firsts.pop("", None)
        if len(firsts) < 2:
            return
        for currency in firsts:
            alone = {
                name: [row for row, own in zip(rows, currencies[name], strict=True) if own in ("", currency)]
                for name, rows in self._tables.items()
            }
            with suppress(DataError):  # Such as a division by a total that is now 0.
                totals = totals - totals_for(alone)
            if not any(totals):
                return
        message = f"The total of “{next(iter(self._amounts.values()))}” would add up {listed(list(firsts))}."
        if column := next(filter(None, self._columns.values()), None):
            message += f" To keep them apart, add “{column}” to GROUP BY."
        confirm_mixing(run, message, list(firsts.values())[:10])

    def _currencies(self, table: str) -> list[str]:
        """Each row's: from its column, or else from the amounts themselves."""
        rows = self._tables[table]
        if column := self._columns[table]:
            return currencies_in(rows, column)
        found = [""] * len(rows)
        for name in (name for name in columns_of(rows) if name.lower() in self._amounts):
            for at, row in enumerate(rows):
                if (unit := unit_of(row.get(name))) and unit.factor == 1:
                    found[at] = unit.currency
        return found

    def _is_for_one_currency(self, total: exp.Expr) -> bool:
        """The usual case, which needs no further runs."""
        select = total.find_ancestor(exp.Select, exp.Window)
        group = select.args.get("group") if select else None
        return any(
            isinstance(key, exp.Column) and key.name.lower() in self._names for key in getattr(group, "expressions", ())
        )

    def _amounts_in(self, node: exp.Expr, seen: set[int]) -> Iterator[str]:
        """The columns whose values get into a result without being converted."""
        if isinstance(node, exp.Column):
            made = [
                alias
                for alias in self._tree.find_all(exp.Alias)
                if alias.alias.lower() == node.name.lower() and alias.parent_select is not node.parent_select
            ]
            for alias in (alias for alias in made if id(alias) not in seen):
                yield from self._amounts_in(alias.this, seen | {id(alias)})
            if (not made or any(id(alias) in seen for alias in made)) and is_in_own_currency(node.name):
                yield node.name
        elif not (isinstance(node, exp.Predicate) or self._converts(node)):
            for part in node.iter_expressions():
                yield from self._amounts_in(part, seen)

    def _converts(self, node: exp.Expr) -> bool:
        """By a column that is called a rate, or by a factor that goes by the currency."""
        if isinstance(node, exp.Case) or function_name(node) == "iif":
            return self._names_currency(node) and node.find(exp.Mul, exp.Div) is not None
        if not isinstance(node, exp.Mul | exp.Div):
            return False
        names = {column.name.lower() for column in node.find_all(exp.Column)}
        if self._names_currency(node) or any(map(_EXCHANGE_RATE.search, names)):
            return True
        rates = set(filter(_ANY_RATE.fullmatch, names))
        is_pay = not any(map(is_in_own_currency, names - rates))
        return not is_pay and any(map(self._goes_by_currency, rates))

    def _goes_by_currency(self, rate: str) -> bool:
        """Unlike a rate of tax or commission, which two currencies share."""
        pairs = {
            (row.get(name), currency)
            for table, rows in self._tables.items()
            for name in columns_of(rows)
            if name.lower() == rate and (column := self._columns[table])
            for row, currency in zip(rows, currencies_in(rows, column), strict=True)
            if currency and isinstance(row.get(name), int | float)
        }
        return len(pairs) == len({figure for figure, _ in pairs})

    def _names_currency(self, node: exp.Expr) -> bool:
        return any(column.name.lower() in self._names for column in node.find_all(exp.Column))
