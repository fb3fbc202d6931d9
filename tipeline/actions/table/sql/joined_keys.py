"""A query asks about the keys that its joins nearly match."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, permutations, product
from typing import TypeAlias

from sqlglot import exp

from tipeline.actions.table.sql.parsing import untidied
from tipeline.actions.table.sql.sources import QuerySource, home_of, sources_of
from tipeline.sdk import Row, display
from tipeline.sdk.same_text import text_key
from tipeline.tables.common.names import columns_of
from tipeline.tables.common.similar_keys import SimilarKeys, similar_pairs

_Place: TypeAlias = tuple[str, str]
"""A table and its column."""


def settle_similar_keys(
    tree: exp.Expr, tables: dict[str, list[Row]], headings: dict[str, list[str]], keys: SimilarKeys
) -> None:
    """Where two spellings are one key, the tables are replaced by ones that have only one of them."""
    places = {(table.lower(), name.lower()): (table, name) for table in tables for name in columns_of(tables[table])}
    order = list(places)
    for pair in dict.fromkeys(_joined(tree, headings)):
        if pair[0][0] != pair[1][0] and all(side in places for side in pair):
            first, second = (places[side] for side in sorted(pair, key=order.index))
            _settle(tables, second, first, keys)
            _settle(tables, first, second, keys)


def repeated_key(tree: exp.Expr, tables: dict[str, list[Row]], headings: dict[str, list[str]]) -> str:
    """A sentence that names a matched key from the table in which repeats are rarest, or nothing."""
    places = {(table.lower(), name.lower()): (table, name) for table in tables for name in columns_of(tables[table])}
    found = []
    for pair in dict.fromkeys(_joined(tree, headings)):
        if all(side in places for side in pair):
            for (table, name), (other, other_name) in permutations(map(places.__getitem__, pair)):
                texts = [text for row in tables[table] if (text := display(row.get(name)))]
                counts = Counter(map(text_key, texts))
                matched = {text_key(display(row.get(other_name))) for row in tables[other]}
                if repeated := [text for text in texts if (key := text_key(text)) in matched and counts[key] > 1]:
                    count = counts[text_key(repeated[0])]
                    sentence = f"In {table}, {count:,} rows have “{repeated[0]}” under “{name}”. "
                    found.append((len(repeated) / len(texts), sentence))
    return min(found)[1] if found else ""


def _settle(tables: dict[str, list[Row]], place: _Place, other_place: _Place, keys: SimilarKeys) -> None:
    (table, column), rows = place, tables[place[0]]
    own, others = _spellings(rows, column), _spellings(tables[other_place[0]], other_place[1])
    meant: dict[str, str] = {}
    for lone, other in similar_pairs(own, others):
        if lone not in meant and keys.are_same(own[lone], others[other], table, other_place[0]):
            meant[lone] = others[other]
    if meant:
        cells = (meant.get(text_key(cell)) if type(cell := row.get(column)) is str else None for row in rows)
        tables[table] = [row | {column: cell} if cell else row for row, cell in zip(rows, cells, strict=True)]


def _spellings(rows: list[Row], column: str) -> dict[str, str]:
    texts = dict.fromkeys(cell for row in rows if type(cell := row.get(column)) is str)
    return {text_key(text): text for text in texts}


def _joined(tree: exp.Expr, headings: dict[str, list[str]]) -> Iterator[tuple[_Place, _Place]]:
    for test in tree.find_all(exp.EQ, exp.In):
        query = test.args.get("query")
        other = query.selects[0].unalias() if query and query.selects else test.expression
        yield from product(origins(test.this, headings), origins(other, headings))
    for join in tree.find_all(exp.Join):
        sources = sources_of(join.parent, headings) if join.parent else []
        names = [name.name.lower() for name in join.args.get("using") or ()]
        names += [name for source in sources for name in source.columns] if join.method == "NATURAL" else []
        for name in names:
            found = [list(_within(source, name)) for source in sources if name in source.columns]
            yield from (pair for one, other in combinations(found, 2) for pair in product(one, other))


def origins(node: exp.Expr | None, headings: dict[str, list[str]]) -> Iterator[_Place]:
    """The tables' columns that a column of the query shows unchanged, or only tidied."""
    node = untidied(node)
    select = node.parent_select if isinstance(node, exp.Column) else None
    while select and isinstance(node, exp.Column):
        sources = sources_of(select, headings)
        if (home := home_of(node, sources)) is not None:
            yield from _within(sources[home], node.name.lower())
            return
        select = select.parent_select


def _within(source: QuerySource, name: str) -> Iterator[_Place]:
    if source.table:
        yield source.table, name
    for made in source.columns[name]:
        yield from origins(made, source.tables)
