"""A query asks about rows that were pasted twice, but only if they change one of its totals."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from sqlglot import exp

from tipeline.actions.table.sql.parsing import function_name
from tipeline.sdk import Context, DataError, Row
from tipeline.tables.common.pasted_rows import Pasted, counts_once, pasted_in


def without_pasted_rows(
    run: Context,
    tree: exp.Expr,
    tables: dict[str, list[Row]],
    result: list[Row],
    calculate: Callable[[dict[str, list[Row]]], list[Row]],
    answers: Mapping[str, str] | None,
) -> list[Row]:
    """This gives the `result`, or the result without the copies if the user wants that."""
    totals = [node for node in tree.find_all(exp.Anonymous) if function_name(node) in ("sum", "total", "avg", "count")]
    for name, rows in tables.items() if totals else ():
        if not (pasted := pasted_in(rows)) or all(_looks_for_copies(total, pasted) for total in totals):
            continue
        fewer, other = tables | {name: pasted.removed_from(rows)}, result
        with suppress(DataError):  # It is not the query that was asked for.
            other = calculate(fewer)
        if other != result and counts_once(run, rows, pasted, answers, name * (len(tables) > 1)):
            tables, result = fewer, other
    return result


def _looks_for_copies(total: exp.Expr, pasted: Pasted) -> bool:
    if not (select := total.parent_select):
        return False
    having, group = select.args.get("having"), select.args.get("group")
    if having and any(map(_tests_for_several, having.find_all(exp.GT, exp.GTE, exp.NEQ))):
        return True
    if function_name(total) != "count":
        return False
    keys = [*(group.expressions if group else ()), *select.find_all(exp.Distinct)]
    keys += total.parent.args.get("partition_by") or () if isinstance(total.parent, exp.Window) else ()
    keys = [
        select.selects[key.to_py() - 1] if key.is_int and key.to_py() <= len(select.selects) else key for key in keys
    ]
    return pasted.is_sought([column.name for key in keys for column in key.find_all(exp.Column)])


def tests_for_copies(tree: exp.Expr) -> bool:
    tests = (test for having in tree.find_all(exp.Having) for test in having.find_all(exp.GT, exp.GTE, exp.NEQ, exp.EQ))
    return any(map(_tests_for_several, tests))


def _tests_for_several(test: exp.Expr) -> bool:
    """An example is COUNT(*) > 1, also where the count goes by its name."""
    counted, select = test.this, test.parent_select
    if isinstance(counted, exp.Column) and select:
        named = (each.unalias() for each in select.selects if each.alias.lower() == test.this.name.lower())
        counted = next(named, counted)
    return function_name(counted) == "count" and test.expression.name == ("2" if isinstance(test, exp.GTE) else "1")
