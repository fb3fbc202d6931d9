"""A query asks what a join or a summary of the same tables would ask."""

from collections import Counter
from collections.abc import Container, Iterator
from itertools import product

from sqlglot import exp

from tipeline.actions.table.leading_zeros import is_padded, with_zeros_restored, with_zeros_settled
from tipeline.actions.table.sql.parsing import untidied
from tipeline.sdk import Context, Row, Value, display
from tipeline.sdk.likeness import without_zeros
from tipeline.tables.common.names import columns_of, match_keys


def settle_zeros(
    run: Context, tree: exp.Expr, tables: dict[str, list[Row]], bindings: list[Value], *, ask: bool
) -> None:
    """Where 742 is to match 00742, its table is replaced by one that spells it so."""
    for name in dict.fromkeys(_grouped_names(tree)):
        for table, column in _places(tables, name):
            tables[table] = with_zeros_restored(run, tables[table], [column], "ask" if ask else "ignore")
    for test in list(tree.find_all(exp.EQ, exp.NEQ, exp.In)):
        _settle_sought(run, test, tables, bindings, ask)
    for left, right in _matched_names(tree):
        for sides in product(_places(tables, left), _places(tables, right)):
            padded = [any(is_padded(row.get(column)) for row in tables[table]) for table, column in sides]
            if sides[0][0] == sides[1][0] or not any(padded):
                continue
            (table, column), (other, other_column) = sides if padded[1] else sides[::-1]
            rows, offered = tables[table], match_keys(tables[other], [other_column])
            wanted = match_keys(rows, [column])
            keys = zip(rows, wanted, with_zeros_settled(run, rows, wanted, offered, ask=ask), strict=True)
            tables[table] = [row if old == new else row | {column: new[0]} for row, old, new in keys]


def _settle_sought(
    run: Context, test: exp.Expr, tables: dict[str, list[Row]], bindings: list[Value], ask: bool
) -> None:
    """Rep = '0101' also looks for the 101 that the column has instead."""
    column, *others = sorted([test.this, *(test.expressions or [test.expression])], key=_is_no_column)
    sought = {without_zeros(code): code for other in others if (code := _typed(other, bindings)).isdecimal()}
    twins: set[Value] = set()
    for table, name in _places(tables, column.name) if sought and isinstance(column, exp.Column) else ():
        cells = _spellings(tables[table], name, sought)
        if len(set(map(str, cells))) > len({without_zeros(str(cell)) for cell in cells}):
            tables[table] = with_zeros_restored(run, tables[table], [name], "ask" if ask else "ignore")
            cells = _spellings(tables[table], name, sought)
        counts = Counter(map(without_zeros, set(map(str, cells))))
        twins |= {c for c in cells if counts[bare := without_zeros(str(c))] == 1 and str(c) != sought[bare]}
    if twins:
        among = exp.In(this=column.copy(), expressions=[*(other.copy() for other in others), *map(exp.convert, twins)])
        test.replace(exp.paren(exp.not_(among) if isinstance(test, exp.NEQ) else among))


def _is_no_column(node: exp.Expr | None) -> bool:
    return not isinstance(node, exp.Column)


def _typed(node: exp.Expr | None, bindings: list[Value]) -> str:
    if isinstance(node, exp.Placeholder):
        return display(bindings[int(node.name[1:]) - 1])
    return node.name if isinstance(node, exp.Literal) else ""


def _spellings(rows: list[Row], name: str, numbers: Container[str]) -> set[Value]:
    cells = {cell for row in rows if type(cell := row.get(name)) in (str, int)}
    return {cell for cell in cells if without_zeros(str(cell)) in numbers}


def _grouped_names(tree: exp.Expr) -> Iterator[str]:
    """Those in GROUP BY, DISTINCT and PARTITION BY."""
    keys = [key for each in tree.find_all(exp.Distinct) for key in each.expressions]
    keys += [key for each in tree.find_all(exp.Window) for key in each.args.get("partition_by") or ()]
    for select in tree.find_all(exp.Select):
        results = {name: each for at, each in enumerate(select.selects, 1) for name in (str(at), each.alias.lower())}
        group = select.args.get("group")
        keys += [results.get(key.name.lower() or "?", key) for key in (group.expressions if group else ())]
        keys += select.selects if select.args.get("distinct") else []
    return (key.unalias().name for key in keys if isinstance(key.unalias(), exp.Column))


def _matched_names(tree: exp.Expr) -> Iterator[tuple[str, str]]:
    for test in tree.find_all(exp.EQ, exp.In):
        query = test.args.get("query")
        other = query.selects[0].unalias() if query and query.selects else test.expression
        one, other = untidied(test.this), untidied(other)
        if isinstance(one, exp.Column) and isinstance(other, exp.Column):
            yield one.name, other.name
    for join in tree.find_all(exp.Join):
        yield from ((name.name, name.name) for name in join.args.get("using") or ())


def _places(tables: dict[str, list[Row]], name: str) -> list[tuple[str, str]]:
    columns = ((table, column) for table, rows in tables.items() for column in columns_of(rows))
    return [(table, column) for table, column in columns if column.lower() == name.lower()]
