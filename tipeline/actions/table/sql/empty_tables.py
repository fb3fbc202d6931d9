"""A table without rows has no columns either, so it is given those that the query expects of it."""

from collections.abc import Iterator

from sqlglot import exp


def with_expected_columns(tree: exp.Expr, columns: dict[str, list[str]]) -> dict[str, list[str]]:
    """A name without a table goes to an empty one only if no other table of its SELECT has it."""
    expected: dict[str, dict[str, str]] = {table.lower(): {} for table, names in columns.items() if not names}
    known = {table.lower(): {name.lower() for name in names} for table, names in columns.items()}
    made = {cte.alias.lower(): cte for cte in tree.find_all(exp.CTE)}

    def behind(source: exp.Expr, seen: frozenset[str] = frozenset()) -> Iterator[tuple[str, set[str]]]:
        """The tables whose columns a source passes on, each with those that it is known to have."""
        name = source.name.lower() if isinstance(source, exp.Table) else ""
        if name in made and name not in seen:
            source = made[name]
        elif name:
            yield name, known.get(name, set()) | expected.get(name, {}).keys()
        if select := source.find(exp.Select):
            yield "", {each.lower() for each in source.alias_column_names or select.named_selects}
            for inner in _sources(select) if select.is_star else ():
                yield from behind(inner, seen | {name})

    def expect(name: str, sources: list[exp.Expr]) -> None:
        found = [each for source in sources for each in behind(source)]
        empty = [table for table, _ in found if table in expected]
        if empty and not any(name.lower() in names for _, names in found):
            expected[empty[0]][name.lower()] = name

    for union in tree.find_all(exp.SetOperation):  # With SELECT *, its tables have the same columns.
        sources = [source for select in union.find_all(exp.Select) if select.is_star for source in _sources(select)]
        used = {source.name.lower() for source in sources}
        for heading in next((names for table, names in columns.items() if names and table.lower() in used), ()):
            for source in sources:
                expect(heading, [source])
    for join in tree.find_all(exp.Join):
        for name in join.args.get("using") or ():
            expect(name.name, [join.this])
            expect(name.name, [source for source in _sources(join.parent) if source is not join.this])
    named = [column for column in tree.find_all(exp.Column) if not column.is_star]
    for column in sorted(named, key=lambda column: (not column.table, -column.depth)):
        select = column.find_ancestor(exp.Select)
        if not column.table and select and not _is_alias(column, select):
            expect(column.name, _sources(select))
        while column.table and select:
            own = [source for source in _sources(select) if source.alias_or_name.lower() == column.table.lower()]
            expect(column.name, own)
            select = None if own else select.find_ancestor(exp.Select)
    return {table: names or list(expected[table.lower()].values()) for table, names in columns.items()}


def _sources(select: exp.Expr | None) -> list[exp.Expr]:
    parts = [select.args.get("from_"), *(select.args.get("joins") or ())] if select else []
    return [part.this for part in parts if part]


def _is_alias(column: exp.Column, select: exp.Select) -> bool:
    """Whether it means a column of the result, as in GROUP BY Month."""
    aliases = {each.alias.lower() for each in select.expressions}
    is_selected = any(column is node for each in select.expressions for node in each.find_all(exp.Column))
    return column.name.lower() in aliases and not is_selected
