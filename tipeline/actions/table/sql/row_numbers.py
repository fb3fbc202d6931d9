"""Lets a SELECT see which row of each table or subquery its values come from. This changes the tree."""

from collections.abc import Sequence
from itertools import count

from sqlglot import exp

from tipeline.actions.table.sql.parsing import call
from tipeline.actions.table.sql.sources import QuerySource, sources_of


class RowNumbers:
    def __init__(self, tables: dict[str, list[str]]) -> None:
        self._tables, self._numbers = tables, count()

    def of(self, select: exp.Expr, places: Sequence[int]) -> list[exp.Expr]:
        """Without those of sources that have no such numbers."""
        rows: list[exp.Expr] = []
        for source in map(sources_of(select, self._tables).__getitem__, places):
            if source.table:
                rows.append(exp.column("_rowid_", source.name, quoted=True))
            elif source.query:
                inner = self.opened(source) or self._replaced(source, exp.select("*").from_(source.node.copy()))
                rows.append(self.handed_out(inner, exp.Window(this=call("row_number"), over="OVER")))
        return rows

    def opened(self, source: QuerySource) -> exp.Select | None:
        """Its SELECT, which can be given more columns."""
        query = source.query
        if not isinstance(query, exp.Select) or query.args.get("distinct"):
            return None
        if not source.definition:
            return query
        return None if source.definition.alias_column_names else self._replaced(source, query.copy())

    def _replaced(self, source: QuerySource, select: exp.Select) -> exp.Select:
        source.node.replace(select.subquery(exp.to_identifier(source.name or None, quoted=True), copy=False))
        return select

    def handed_out(self, select: exp.Select, row: exp.Expr) -> exp.Expr:
        name = f"_row{next(self._numbers)}"
        select.append("expressions", exp.alias_(row, name))
        return exp.column(name)
