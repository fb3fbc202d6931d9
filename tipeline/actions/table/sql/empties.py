"""Where an empty cell counts as 0: in + and -, and compared with another column, as in a spreadsheet.

What is unknown stays empty: a date, a quotient, the row before the first. A NULL does not show which it is, so this is
read from the query.
"""

import re

from sqlglot import exp

from tipeline.actions.table.sql.parsing import function_name, is_constant
from tipeline.actions.table.sql.tables import Tables
from tipeline.tables.common.words import subject_of

_DAYS = re.compile(r"days|terms|tage|frist|ziel|jours|délai|días|plazo|dagen", re.IGNORECASE)
_PASS_ON = {"sum", "total", "min", "max", "abs", "round", "hours", "duration", "nullif", "coalesce", "ifnull", "iif"}


def mark_zeros(tree: exp.Expr, tables: Tables) -> None:
    amounts = _Amounts(tree, tables)
    for node in tree.find_all(exp.Add, exp.Sub, exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE):
        sides = node.this, node.expression
        node.meta["zeros"] = [
            not is_constant(side)
            and not (isinstance(node, exp.Predicate) and _is_fixed(other))
            and amounts.holds(side)
            and not (isinstance(node, exp.Add | exp.Sub) and _may_be_a_date(side, other, tables))
            for side, other in (sides, sides[::-1])
        ]


def with_zeros(sign: str, node: exp.Expr) -> str:
    """The sign, with a 0 on each side where an empty cell counts as that, as in 0-0."""
    left, right = node.meta.get("zeros", (False, False))
    return f"{'0' * left}{sign}{'0' * right}"


def _may_be_a_date(node: exp.Expr, other: exp.Expr, tables: Tables) -> bool:
    """A column without any value shows what it holds only by its name, and by what is added to it."""
    names = [column.name for column in node.find_all(exp.Column)]
    if not names or not all(tables.is_empty(name.lower()) for name in names):
        return False
    if node.arg_key == "expression" and isinstance(node.parent, exp.Sub):
        return subject_of(names[0]) == "date"
    is_figure = subject_of(names[0]) not in (None, "date") and "paid" not in names[0].lower()
    adds_days = other.is_int or isinstance(other, exp.Placeholder) or _DAYS.search(other.sql()) is not None
    return subject_of(names[0]) == "date" or (adds_days and not is_figure)


def _is_fixed(node: exp.Expr) -> bool:
    """Amount < 50 does not list empty cells, nor does Amount < (SELECT AVG(Amount) …)."""
    return is_constant(node) or isinstance(node, exp.Subquery)


class _Amounts:
    def __init__(self, tree: exp.Expr, tables: Tables) -> None:
        self._tables = tables
        self._known: dict[str, bool] = {}
        self._named: dict[str, list[exp.Expr]] = {}
        for alias in tree.find_all(exp.Alias):
            self._named.setdefault(alias.alias.lower(), []).append(alias.this)
        for table in tree.find_all(exp.CTE):
            for name, made in zip(table.alias_column_names, table.selects, strict=False):
                self._named.setdefault(name.lower(), []).append(made)

    def holds(self, node: exp.Expr) -> bool:
        """Whether it can be NULL only for want of an amount."""
        if isinstance(node, exp.Column):
            name = node.name.lower()
            if name not in self._known:
                self._known[name] = True  # For SUM(Paid) AS Paid.
                self._known[name] = not self._tables.has_dates(name) and all(map(self.holds, self._named.get(name, ())))
            return self._known[name]
        parts = values_in(node)
        return is_constant(node) if parts is None else all(map(self.holds, parts))


def values_in(node: exp.Expr) -> list[exp.Expr] | None:
    """The parts whose emptiness it passes on, if it has no other reason to be empty."""
    match node:
        case exp.Add() | exp.Sub() | exp.Mul():
            return [node.this, node.expression]
        case exp.Div() if is_constant(node.expression):
            return [node.this]
        case exp.Paren() | exp.Neg() | exp.Cast() | exp.Alias() | exp.Window() | exp.Filter():
            return [node.this]
        case exp.Subquery():
            return list(node.selects)
        case exp.Distinct():
            return list(node.expressions)
        case exp.Case():
            return [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default") or exp.Null()]
        case exp.Anonymous() if function_name(node) == "_once":
            return node.expressions[:1]
        case exp.Anonymous() if (name := function_name(node)) in _PASS_ON:
            return list(node.expressions[name == "iif" :])
    return None
