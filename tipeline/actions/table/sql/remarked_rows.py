"""A query asks about a remark beside a row, but only if that row's figures go into its result."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial

from sqlglot import exp

from tipeline.actions.table.sql.parsing import is_aggregate
from tipeline.sdk import Context, DataError, Row
from tipeline.tables.common.gaps import is_figure
from tipeline.tables.common.remarks import places_to_leave, remarks_in, without

_Tables = dict[str, list[Row]]


def settle_remarks(
    run: Context,
    tree: exp.Expr,
    tables: _Tables,
    calculate: Callable[[_Tables], list[Row]],
    answers: Mapping[str, str] | None,
) -> None:
    """A table is replaced by one without the rows that do not count."""
    used = [column.name for column in tree.find_all(exp.Column)]
    found = {table: remarks_in(run, rows, used) for table, rows in tables.items()}
    if isinstance(tree, exp.Query) and tree.is_star and not any(map(is_aggregate, tree.walk())):
        return  # The remark stays with its row.
    result = cache(lambda: calculate(tables))

    def matters(table: str, places: list[int]) -> bool:
        if not any(is_figure(*cell) for row in result() for cell in row.items()):
            return False
        with suppress(DataError):  # It is not the query that was asked for.
            return calculate(tables | {table: without(tables[table], places)}) != result()
        return True

    for table, remarks in found.items():
        label = table * (len(tables) > 1)
        if left := places_to_leave(run, tables[table], remarks, answers, partial(matters, table), label):
            tables[table] = without(tables[table], left)
            result.cache_clear()
