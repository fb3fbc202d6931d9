"""A query asks about the rows that Customer = 'X' nearly finds, if they would change its result."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial

from sqlglot import exp

from tipeline.actions.table.sql.joined_keys import origins
from tipeline.sdk import Context, DataError, Row, Value
from tipeline.tables.common.names import columns_of
from tipeline.tables.common.sought_keys import Cells, respelled, with_cells

_Tables = dict[str, list[Row]]


def settle_sought_texts(
    run: Context,
    tree: exp.Expr,
    tables: _Tables,
    headings: dict[str, list[str]],
    bindings: list[Value],
    calculate: Callable[[_Tables], list[Row]],
    answers: Mapping[str, str] | None,
) -> None:
    """Where another spelling is meant too, its table is replaced by one that has the sought spelling."""
    sought: dict[tuple[str, str], list[str]] = {}
    wanted, allows_for_empty = set(), set()
    for test in tree.find_all(exp.EQ, exp.NEQ, exp.In, exp.Is):
        sides = [test.this, *(test.expressions or [test.expression])]
        texts = [text for side in sides if isinstance(text := _constant(side, bindings), str)]
        for place in (place for side in sides for place in origins(side, headings)):
            sought.setdefault(place, []).extend(texts)
            if isinstance(test, exp.Is) or "" in texts:
                allows_for_empty.add(place)
            elif texts and not isinstance(test, exp.NEQ) and not test.find_ancestor(exp.Not):
                wanted.add(place)
    result = cache(lambda: calculate(tables))

    def changes(table: str, name: str, cells: Cells) -> bool:
        before = result()
        with suppress(DataError):  # It is not the query that was asked for.
            return calculate(tables | {table: with_cells(tables[table], name, cells)}) != before
        return True

    columns = [(table, name) for table, rows in tables.items() for name in columns_of(rows)] if sought else []
    for table, name in columns:
        place, rows = (table.lower(), name.lower()), tables[table]
        meant = respelled(
            run, rows, name, sought.get(place, ()), partial(changes, table, name), answers, table * (len(tables) > 1),
            asks_about_empty=place in wanted - allows_for_empty,
        )  # fmt: skip
        if meant:
            tables[table] = with_cells(rows, name, meant)
            result.cache_clear()


def _constant(node: exp.Expr | None, bindings: list[Value]) -> Value:
    if isinstance(node, exp.Placeholder):
        return bindings[int(node.name[1:]) - 1]
    return node.name if node is not None and node.is_string else None
