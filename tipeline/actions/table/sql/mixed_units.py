"""A query asks before it adds up quantities that a column such as Unit shows to be miles and kilometres."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from sqlglot import exp

from tipeline.actions.table.sql.joined_keys import origins
from tipeline.actions.table.sql.parsing import function_name
from tipeline.sdk import Context, DataError, Row, Value
from tipeline.tables.common.names import find_column
from tipeline.tables.common.unit_columns import first_of_each_unit, unit_column, units_in
from tipeline.tables.common.unit_products import confirm_adding_units

_Tables = dict[str, list[Row]]


def confirm_unit_totals(
    run: Context,
    tree: exp.Expr,
    tables: _Tables,
    headings: dict[str, list[str]],
    calculate: Callable[[_Tables], list[Row]],
    answers: Mapping[str, str] | None,
) -> None:
    """The query is run on each unit's rows alone. A figure that none of those runs gives has mixed them."""
    totals = (node for node in tree.find_all(exp.Anonymous) if function_name(node) in ("sum", "total", "avg"))
    summed = {place for total in totals for place in origins(total.expressions[0], headings)}
    named = {column.name.lower() for column in tree.find_all(exp.Column)}
    for table, rows in tables.items():
        for quantity in (find_column(name, rows[0]) or name for own, name in summed if own == table.lower() and rows):
            if not (column := unit_column(rows, quantity)) or column.lower() in named:
                continue
            figures, units = _figures(calculate(tables)), units_in(rows, column)
            for unit in set(units) - {""}:
                alone = [row for row, own in zip(rows, units, strict=True) if own in ("", unit)]
                with suppress(DataError):  # It is not the query that was asked for.
                    figures -= _figures(calculate(tables | {table: alone}))
            if figures:
                confirm_adding_units(run, rows, quantity, column, first_of_each_unit(rows, column), answers)


def _figures(result: list[Row]) -> set[Value]:
    return {cell for row in result for cell in row.values() if type(cell) in (int, float)}
