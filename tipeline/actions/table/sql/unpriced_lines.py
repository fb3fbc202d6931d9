"""A plain JOIN to a price list drops the lines that the list has no price for. An outer join shows which those are."""

import sqlite3

from sqlglot import exp

from tipeline.actions.table.sql.empty_factors import PRICE
from tipeline.actions.table.sql.sources import QuerySource, home_of, sources_of
from tipeline.sdk import Row
from tipeline.tables.common.names import find_column


def with_outer_joins(tree: exp.Expr, headings: dict[str, list[str]], tables: dict[str, list[Row]]) -> exp.Expr | None:
    """This gives a copy of the query that keeps those lines, or None if the query cannot drop any."""
    tree, is_changed = tree.copy(), False
    for product in tree.find_all(exp.Mul):
        if not (select := product.parent_select) or not (joins := select.args.get("joins")):
            continue
        sources = sources_of(select, headings)
        homes = {(home_of(each, sources), bool(PRICE.search(each.name))) for each in product.find_all(exp.Column)}
        lines = {home for home, is_price in homes if not is_price}
        for home in {home for home, is_price in homes if is_price and lines} - lines:
            if home is None or not _only_looks_up(join := joins[max(home - 1, 0)]):
                continue
            if _prices_every_line(join, sources, home, tables):
                continue
            if home or sqlite3.sqlite_version_info >= (3, 39):
                _move_tests(select, join, sources[home].name)
                join.set("side", "LEFT" if home else "RIGHT")
                join.set("kind", None)
                is_changed = True
    return tree if is_changed else None


def _prices_every_line(join: exp.Join, sources: list[QuerySource], home: int, tables: dict[str, list[Row]]) -> bool:
    """This is a quick look at a join on one key, which spares most queries their second run."""
    on, using = join.args.get("on"), join.args.get("using") or []
    sides: list[tuple[int | None, str]] = []
    if len(using) == 1:
        sides = [(at, using[0].name) for at, source in enumerate(sources) if using[0].name.lower() in source.columns]
    elif isinstance(on, exp.EQ):
        sides = [(home_of(side, sources), side.name) for side in (on.this, on.expression) if type(side) is exp.Column]
    by_name, keys = {name.lower(): rows for name, rows in tables.items()}, {}
    for at, name in sides:
        rows = by_name.get(sources[at].table or "") if at is not None else None
        if not rows or not (column := find_column(name, rows[0])):
            return False
        keys[at == home] = {cell if type(cell := row.get(column)) in (str, int) else "" for row in rows}
    return len(sides) == len(keys) == 2 and keys[False] <= keys[True] - {""}


def _only_looks_up(join: exp.Join) -> bool:
    """With a fixed value in its condition, it is meant to choose rows."""
    on = join.args.get("on")
    return not join.side and not (on and on.find(exp.Literal, exp.Placeholder))


def _move_tests(select: exp.Select, join: exp.Join, name: str) -> None:
    """FROM lines, prices WHERE … has its condition in the wrong place for an outer join."""
    on, where = join.args.get("on"), select.args.get("where")
    if not where or join.args.get("using") or (on and not isinstance(on, exp.Boolean)):
        return
    keys = [
        test
        for test in (where.this.flatten() if isinstance(where.this, exp.And) else [where.this])
        if isinstance(test, exp.EQ)
        and all(isinstance(side, exp.Column) for side in (test.this, test.expression))
        and name in (test.this.table.lower(), test.expression.table.lower())
    ]
    if keys:
        join.set("on", exp.and_(*keys))
    for test in keys:
        test.replace(exp.convert(1))
