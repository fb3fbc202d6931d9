"""What the cells of two columns mean for matching them. SQLite's own = is kept where it is right, for its speed."""

from datetime import date, datetime

from sqlglot import exp

from tipeline.actions.table.sql.parsing import call
from tipeline.actions.table.sql.tables import DAY, Tables
from tipeline.sdk import DataError, display
from tipeline.sdk.series import is_date

_NUMBERS = {int, float, bool, type(None)}


def joins_rows(test: exp.Expr) -> bool:
    """Whether it is an = that may find the rows of another table. Only SQLite's own does that quickly."""
    clause = test.find_ancestor(exp.Join, exp.Where, exp.Select)
    if not isinstance(test, exp.EQ):
        return False
    if isinstance(clause, exp.Where) and (select := clause.parent):
        is_inner = isinstance(select.find_ancestor(exp.From, exp.CTE, exp.Select), exp.Select)
        return is_inner or bool(select.args.get("joins"))
    return isinstance(clause, exp.Join)


class Matching:
    def __init__(self, tree: exp.Expr, tables: Tables) -> None:
        self._tables = tables
        aliases = list(tree.find_all(exp.Alias))
        self._renamed = {
            each.alias.lower(): each.this.name.lower() for each in aliases if isinstance(each.this, exp.Column)
        }
        self._made = {each.alias.lower() for each in aliases}
        self._made |= {name.name.lower() for alias in tree.find_all(exp.TableAlias) for name in alias.columns}
        self._has_union = tree.find(exp.SetOperation) is not None

    def source(self, column: exp.Expr) -> str:
        """The name of the tables' column that a column of the query comes from."""
        name = column.name.lower()
        return name if self._tables.kinds(name) else self._renamed.get(name, name)

    def is_numeric(self, node: exp.Expr) -> bool:
        """Whether it is sure to be a number or NULL."""
        if not isinstance(node, exp.Column):
            return node.is_number
        kinds = self._tables.kinds(node.name.lower())
        return bool(kinds) and kinds <= _NUMBERS and node.name.lower() not in self._made and not self._has_union

    def has_positions(self, node: exp.Expr) -> bool:
        return isinstance(node, exp.Column) and self._tables.has_positions(self.source(node))

    def are_days_and_times(self, left: exp.Expr, right: exp.Expr) -> bool:
        if not (isinstance(left, exp.Column) and isinstance(right, exp.Column)):
            return False
        return self._spell_days_apart({self.source(left), self.source(right)})

    def _spell_days_apart(self, names: set[str]) -> bool:
        """Whether days meet times, or texts such as 01.03.2026."""
        kinds = set().union(*map(self._tables.kinds, names))
        if date not in kinds or not kinds & {datetime, str}:
            return False
        texts = (cell for name in names for cell in self._tables.cells(name) if isinstance(cell, str))
        return datetime in kinds or any(is_date(text) and not DAY.fullmatch(text) for text in texts)

    def need_keys(self, left: exp.Expr, right: exp.Expr) -> bool:
        """Whether one has as a number what the other has as text, as with 7 and '7'."""
        if not (isinstance(left, exp.Column) and isinstance(right, exp.Column)):
            return False
        names = {self.source(left), self.source(right)}
        if needed := self._have_twins(names):
            self._tables.keyed |= names
        return needed

    def _have_twins(self, names: set[str]) -> bool:
        kinds = set().union(*map(self._tables.kinds, names))
        if str not in kinds or not kinds & {int, float}:
            return False
        cells = [cell for name in names for cell in self._tables.cells(name)]
        texts = {cell for cell in cells if isinstance(cell, str)}
        return any(display(cell) in texts for cell in cells if type(cell) in (int, float))

    def check_using(self, join: exp.Join) -> None:
        names = [name.name for name in join.args.get("using") or ()]
        if join.method == "NATURAL":
            every = [name for columns in self._tables.columns.values() for name in columns]
            names = [name for name in every if every.count(name) > 1]
        for name in names:
            self._tables.matched.add(name.lower())
            if self._have_twins({name.lower()}):
                message = f"“{name}” holds the same keys as numbers and as text, which this join would not match."
                raise DataError(message, fix=f"Join with ON, as in ON a.{name} = b.{name}.")
            if self._spell_days_apart({name.lower()}) and self._tables.has_only_days(name.lower()):
                message = f"“{name}” holds days as well as times or dates as text, which this join would not match."
                raise DataError(message, fix=f"Join with ON, as in ON a.{name} = b.{name}.")

    def subquery(self, test: exp.In) -> None:
        """x IN (SELECT …). An empty text in that list matches nothing."""
        query = test.args["query"].unnest()
        if isinstance(test.this, exp.Tuple) or not isinstance(query, exp.Query):
            return
        item: exp.Expr = exp.column("_item")
        if self.need_keys(test.this, query.selects[0].unalias()):
            item = call("_key", item)
            test.set("this", call("_key", test.this))
        filled = exp.select(item).from_("_list").where("_item <> ''")
        named = exp.TableAlias(this=exp.to_identifier("_list"), columns=[exp.to_identifier("_item")])
        filled.set("with_", exp.With(expressions=[exp.CTE(this=query, alias=named)]))
        test.set("query", filled.subquery(copy=False))
