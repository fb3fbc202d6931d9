"""A query asks about the forgotten and the misspelled keys of its groups, if they change its result."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial

from sqlglot import exp

from tipeline.actions.table.group_keys import with_empty_keys_settled, with_one_spelling
from tipeline.actions.table.sql.joined_keys import origins
from tipeline.actions.table.sql.parsing import function_name
from tipeline.sdk import Context, DataError, Row
from tipeline.sdk.same_text import text_key
from tipeline.tables.common.names import columns_of
from tipeline.tables.common.similar_keys import SimilarKeys

_Tables = dict[str, list[Row]]


def settle_grouped_keys(
    run: Context,
    tree: exp.Expr,
    tables: _Tables,
    headings: dict[str, list[str]],
    keys: SimilarKeys,
    calculate: Callable[[_Tables], list[Row]],
    answers: Mapping[str, str] | None,
) -> None:
    """The tables are replaced by ones that have the keys as they are meant."""
    grouped = list(_group_keys(tree))
    counted = [key for each in tree.find_all(exp.Distinct) for key in each.expressions]
    counted += [key for each in tree.find_all(exp.Window) for key in each.args.get("partition_by") or ()]
    spelled = {place for key in (*grouped, *counted) for place in origins(key, headings)}
    columns = (column for key in grouped if not key.find(exp.Case) for column in key.find_all(exp.Column))
    needed = {place for column in columns for place in origins(column, headings)}
    needed -= {place for each in tree.find_all(exp.Column) if _may_be_empty(each) for place in origins(each, headings)}
    result = cache(lambda: calculate(tables))

    def changes(table: str, seen: Callable[[list[Row]], object], rows: list[Row]) -> bool:
        before = seen(result())
        with suppress(DataError):  # It is not the query that was asked for.
            return seen(calculate(tables | {table: rows})) != before
        return True

    @cache
    def lists_beside(table: str) -> list[set[str]]:
        others = (rows for other, rows in tables.items() if other != table and rows is not tables[table])
        return [
            {text_key(cell) for row in rows if type(cell := row.get(name)) is str}
            for rows in others
            for name in columns_of(rows)
        ]

    def are_listed(table: str, texts: Collection[str]) -> bool:
        return any(known.issuperset(map(text_key, texts)) for known in lists_beside(table))

    places = [(table, name) for table, rows in tables.items() for name in columns_of(rows)] if spelled or needed else []
    for table, name in places:
        place, label, rows = (table.lower(), name.lower()), table * (len(tables) > 1), tables[table]
        if place in needed:
            rows = with_empty_keys_settled(run, rows, name, answers, label, partial(changes, table, list))
        if rows is not tables[table]:
            tables[table] = rows
            result.cache_clear()
        if place in spelled:
            matters = partial(changes, table, _figures)
            rows = with_one_spelling(rows, name, keys, label, are_listed=partial(are_listed, table), matters=matters)
        if rows is not tables[table]:
            tables[table] = rows
            result.cache_clear()


def _group_keys(tree: exp.Expr) -> Iterator[exp.Expr]:
    """GROUP BY may name a result by its alias or its number."""
    for select in tree.find_all(exp.Select):
        results = {name: each for at, each in enumerate(select.selects, 1) for name in (str(at), each.alias.lower())}
        for key in select.args["group"].expressions if select.args.get("group") else ():
            is_name = key.is_int or (isinstance(key, exp.Column) and not key.table)
            yield results.get(key.name.lower(), key).unalias() if is_name else key


def _may_be_empty(column: exp.Column) -> bool:
    return isinstance(column.parent, exp.Is) or function_name(column.parent) in ("coalesce", "ifnull", "nullif")


def _figures(rows: list[Row]) -> Counter[tuple[object, ...]]:
    """Another spelling of a label alone changes no total."""
    return Counter(tuple(cell for cell in row.values() if isinstance(cell, int | float)) for row in rows)
