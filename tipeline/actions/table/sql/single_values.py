"""Where a query wants one value and there are several, SQLite takes any. Here that fails."""

import sqlite3

from sqlglot import exp

from tipeline.actions.table.sql.parsing import call, is_aggregate
from tipeline.sdk.currency_columns import is_currency_heading

_HAS_BARE_HAVING = sqlite3.sqlite_version_info >= (3, 39)


def may_match_several(subquery: exp.Subquery) -> bool:
    """Whether it stands for a value, and may have several rows. One with an order is meant to give the first."""
    query = subquery.this
    holders = (exp.From, exp.Join, exp.In, exp.Exists, exp.CTE, exp.SetOperation, exp.Subquery)
    if not isinstance(query, exp.Select) or isinstance(subquery.parent, holders) or len(query.selects) > 1:
        return False
    has_one_row = not query.args.get("group") and any(map(is_aggregate, query.selects[0].walk()))
    return bool(query.args.get("from_")) and not (has_one_row or query.args.get("limit") or query.args.get("order"))


def with_one_match(subquery: exp.Subquery, name: str) -> None:
    named = exp.TableAlias(this=exp.to_identifier("_list"), columns=[exp.to_identifier("_item")])
    check = _check(
        exp.column("_item"),
        f"A subquery finds several different values of “{name}”",
        "Remove the duplicates, add them up with SUM, or choose one with ORDER BY and LIMIT 1.",
    )
    checked = exp.select("_item").from_("_list").where("_item IS NOT NULL").group_by(exp.Null()).having(check)
    checked.set("with_", exp.With(expressions=[exp.CTE(this=subquery.this, alias=named)]))
    subquery.set("this", checked)


def loose_columns(select: exp.Select) -> list[exp.Column]:
    """The columns that are neither grouped by nor totalled. Beside MIN or MAX, they are that row's."""
    group = select.args.get("group")
    totals = [each for each in select.find_all(exp.Anonymous) if each.parent_select is select and is_aggregate(each)]
    is_one_group = _HAS_BARE_HAVING and select.parent is None and select.find(exp.Window) is None
    if not (group or is_one_group) or not totals or any(each.name.lower() in ("min", "max") for each in totals):
        return []
    results = {name: each for at, each in enumerate(select.selects, 1) for name in (str(at), each.alias.lower())}
    keys = group.expressions if group else []
    keys = [*keys, *(results[key.name.lower()] for key in keys if key.name.lower() in results.keys() - {""})]
    grouped = {column.name.lower() for key in keys for column in key.find_all(exp.Column)}
    return [
        node.copy()
        for result in select.selects
        for node in result.walk(prune=_is_over_rows)
        if isinstance(node, exp.Column) and node.name.lower() not in grouped and not node.is_star
        if not is_currency_heading(node.name)  # A total of several currencies asks for itself.
    ]


def with_one_value(select: exp.Select, column: exp.Column) -> None:
    message = f"“{column.name}” is neither grouped by nor totalled, and has different values in one group"
    select.having(_check(column, message, "Put it into SUM, MIN or MAX, or add it to GROUP BY."), copy=False)


def _is_over_rows(node: exp.Expr) -> bool:
    return is_aggregate(node) or isinstance(node, exp.Filter | exp.Subquery | exp.Select) or node.name == "_repeats"


def _check(value: exp.Expr, message: str, fix: str) -> exp.Expr:
    return call("_single", call("_different", value), message, fix)
