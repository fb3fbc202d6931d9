"""A query asks before it multiplies miles by a rate per km."""

from collections.abc import Mapping

from sqlglot import exp

from tipeline.actions.table.sql.joined_keys import origins
from tipeline.actions.table.sql.parsing import function_name
from tipeline.sdk import Context, Row, Value
from tipeline.tables.common.names import columns_of
from tipeline.tables.common.unit_columns import stated_units
from tipeline.tables.common.unit_products import confirm_percentage, confirm_product


def confirm_units(
    run: Context,
    tree: exp.Expr,
    tables: dict[str, list[Row]],
    headings: dict[str, list[str]],
    answers: Mapping[str, str] | None,
) -> None:
    """A number in the product may convert the unit, and so may a CASE or a division by a column."""
    places = {
        (table.lower(), name.lower()): (rows, name) for table, rows in tables.items() for name in columns_of(rows)
    }

    def columns(factor: exp.Expr) -> list[tuple[str, Value]]:
        """Each with one of its figures."""
        found = (places[place] for place in origins(factor.unnest(), headings) if place in places)
        return [(name, _first_figure(rows, name)) for rows, name in found]

    named = {column.name.lower() for column in tree.find_all(exp.Column)}
    for division in tree.find_all(exp.Div):
        if division.expression.name in ("100", "100.0"):
            for name, figure in (column for factor in _factors(division.this) for column in columns(factor)):
                confirm_percentage(run, name, figure, answers, "query")
    for product in tree.find_all(exp.Mul):
        whole: exp.Expr = product
        while outer := whole.find_ancestor(exp.Mul, exp.Div):
            whole = outer
        if whole.find_ancestor(exp.Case) or any(each.expression.find(exp.Column) for each in whole.find_all(exp.Div)):
            continue
        constants = [float(each.name) for each in whole.find_all(exp.Literal) if each.is_number]
        factors = [column for factor in _factors(product) for column in columns(factor)]
        homes = {table for factor in _factors(product) for table, _ in origins(factor.unnest(), headings)}
        stated = stated_units(row for table, rows in tables.items() if table.lower() in homes for row in rows)
        unused = [(column, unit) for column, unit in stated if column.lower() not in named]
        confirm_product(run, factors, constants, answers, "query", unused)


def _factors(node: exp.Expr) -> list[exp.Expr]:
    node = node.unnest()
    if isinstance(node, exp.Mul):
        return _factors(node.this) + _factors(node.expression)
    if function_name(node) in ("coalesce", "ifnull"):
        return _factors(node.expressions[0])
    return _factors(node.this) if isinstance(node, exp.Div) else [node]


def _first_figure(rows: list[Row], name: str) -> Value:
    return next((cell for row in rows if type(cell := row.get(name)) in (int, float) and cell), None)
