"""The amounts that a query gives keep the currency of those that they come from."""

from sqlglot import exp

from tipeline.actions.table.sql.empties import values_in
from tipeline.actions.table.sql.sources import home_of, results_of, selects_in, sources_of
from tipeline.sdk import Row, Value
from tipeline.sdk.currencies import UNITS, Unit, with_unit
from tipeline.sdk.currency_columns import is_counted

_Amounts = dict[str, set[Value]]
"""By their currency."""


class ResultCurrencies:
    def __init__(self, tree: exp.Expr, tables: dict[str, list[Row]], headings: dict[str, list[str]]) -> None:
        self._tables, self._headings = {name.lower(): rows for name, rows in tables.items()}, headings
        self._signs: dict[str, str] = {}
        self.clash: list[str] = []
        """Two currencies of which one is added to the other."""
        parts = [results_of(select, headings) for select in selects_in(tree)] if UNITS.entries else []
        self._columns = [self._in([made for _, made in column]) for column in zip(*parts, strict=False)]

    def given_to(self, rows: list[Row]) -> list[Row]:
        """In a column with several currencies, an amount is known by its figure."""
        if not rows or len(rows[0]) != len(self._columns):
            return rows
        for name, amounts in zip(list(rows[0]), self._columns, strict=True):
            for row in rows if amounts else ():
                fitting = [code for code, figures in amounts.items() if len(amounts) == 1 or _is_in(row[name], figures)]
                if len(fitting) == 1:
                    [row[name]] = with_unit([row[name]], Unit(self._signs[fitting[0]]))
        return rows

    def is_single(self, total: exp.Expr) -> bool:
        return bool(UNITS.entries) and len(self._of(total)) == 1

    def _in(self, nodes: list[exp.Expr]) -> _Amounts:
        return _together([self._of(node) for node in nodes])

    def _of(self, node: exp.Expr) -> _Amounts:
        if isinstance(node, exp.Column):
            return self._of_column(node)
        if isinstance(node, exp.Mul | exp.Div):
            sides = [side for side in (node.this, node.expression) if not _is_quantity(side)]
            return (
                self._of(sides[0]) if len(sides) == 1 and (isinstance(node, exp.Mul) or sides[0] is node.this) else {}
            )
        parts = [self._of(part) for part in (node.expressions if node.name.lower() == "avg" else values_in(node) or ())]
        amounts = _together(parts)
        if isinstance(node, exp.Add | exp.Sub) and len(amounts) == 2 and all(len(part) == 1 for part in parts):
            self.clash = list(amounts)
        return amounts

    def _of_column(self, column: exp.Column) -> _Amounts:
        sources, name = sources_of(column.parent_select or column, self._headings), column.name.lower()
        if (at := home_of(column, sources)) is None:
            return {}
        if not (table := sources[at].table):
            return self._in(sources[at].columns[name])
        amounts: _Amounts = {}
        rows = self._tables[table]
        heading = next((own for row in rows for own in row if own.lower() == name), "")
        for row in rows:
            if (unit := UNITS.get(cell := row.get(heading))) and unit.factor == 1:
                self._signs.setdefault(unit.currency, unit.sign)
                amounts.setdefault(unit.currency, set()).add(cell)
        return amounts


def _together(parts: list[_Amounts]) -> _Amounts:
    return {code: set().union(*(each.get(code, ()) for each in parts)) for part in parts for code in part}


def _is_in(cell: Value, figures: set[Value]) -> bool:
    return isinstance(cell, int | float) and cell in figures


def _is_quantity(node: exp.Expr) -> bool:
    """Any other factor may be an exchange rate."""
    return isinstance(node, exp.Column) and is_counted(node.name)
