"""The tables and subqueries that a SELECT reads from, and which of them a column comes from."""

from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp


@dataclass
class QuerySource:
    node: exp.Expr
    tables: dict[str, list[str]]
    """The columns of the step's tables. All names here are in small letters."""

    @property
    def name(self) -> str:
        return self.node.alias_or_name.lower()

    @cached_property
    def definition(self) -> exp.CTE | None:
        """Its part of a WITH."""
        scope = self.node.parent if isinstance(self.node, exp.Table) else None
        while scope:
            for each in scope.ctes if isinstance(scope, exp.Query) else ():
                if each.alias.lower() == self.node.name.lower():
                    return each
            scope = scope.parent
        return None

    @property
    def table(self) -> str | None:
        is_table = isinstance(self.node, exp.Table) and not self.definition and self.node.name.lower() in self.tables
        return self.node.name.lower() if is_table else None

    @property
    def query(self) -> exp.Query | None:
        """None also where it reads from itself."""
        if not (made := self.definition):
            return self.node.this if isinstance(self.node.this, exp.Query) else None
        is_recursive = any(table.name.lower() == made.alias.lower() for table in made.this.find_all(exp.Table))
        return None if is_recursive else made.this

    @cached_property
    def columns(self) -> dict[str, list[exp.Expr]]:
        """Each with what makes it in the subquery: one expression for each part of a UNION."""
        if self.table:
            return {name: [] for name in self.tables[self.table]}
        parts = [results_of(select, self.tables) for select in selects_in(self.query)]
        names = self.definition.alias_column_names if self.definition else []
        names = names or [name for name, _ in (parts[0] if parts else ())]
        made: dict[str, list[exp.Expr]] = {}
        for at, name in enumerate(names):
            made.setdefault(name.lower(), [part[at][1] for part in parts if at < len(part)])
        return made


def selects_in(query: exp.Expr | None) -> list[exp.Select]:
    if isinstance(query, exp.SetOperation):
        return selects_in(query.this) + selects_in(query.expression)
    return [query] if isinstance(query, exp.Select) else []


def sources_of(select: exp.Expr, tables: dict[str, list[str]]) -> list[QuerySource]:
    parts = [select.args.get("from_"), *(select.args.get("joins") or ())]
    return [QuerySource(part.this, tables) for part in parts if part]


def results_of(select: exp.Select, tables: dict[str, list[str]]) -> list[tuple[str, exp.Expr]]:
    """The name and expression of each column. A * gives columns that know their SELECT, but are no part of it."""
    results: list[tuple[str, exp.Expr]] = []
    for each in select.selects:
        if not (isinstance(each, exp.Star | exp.Column) and each.is_star):
            results.append((each.alias_or_name.lower(), each.unalias()))
            continue
        for source in sources_of(select, tables):
            for name in source.columns if each.text("table").lower() in ("", source.name) else ():
                column = exp.column(name, source.name or None, quoted=True)
                column.parent = select
                results.append((name, column))
    return results


def home_of(column: exp.Column, sources: list[QuerySource]) -> int | None:
    table, name = column.table.lower(), column.name.lower()
    return next((at for at, each in enumerate(sources) if table in ("", each.name) and name in each.columns), None)
