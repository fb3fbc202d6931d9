"""A join repeats an invoice for each of its payments, and a total of the invoices then counts it several times."""

from collections.abc import Iterator

from sqlglot import exp

from tipeline.actions._tabular.names import columns_of
from tipeline.actions._tabular.words import subject_of
from tipeline.actions.table.sql.parsing import call, function_name
from tipeline.sdk import Choice, Context, Question, Row


def mark_joined_totals(tree: exp.Expr, tables: dict[str, list[Row]]) -> None:
    """A total of looked-up prices repeats them on purpose. One of amounts, or of the first table, does not."""
    hidden = {each.alias.lower() for each in tree.find_all(exp.CTE)}
    columns = {
        name.lower(): set(map(str.lower, columns_of(rows)))
        for name, rows in tables.items()
        if name.lower() not in hidden
    }
    for select in (select for select in tree.find_all(exp.Select) if select.args.get("joins")):
        sources = [part.this for part in (select.args["from_"], *select.args["joins"])]
        own = {each.alias_or_name: columns[each.name.lower()] for each in sources if each.name.lower() in columns}
        terms = [
            (total, term, table)
            for total in select.find_all(exp.Anonymous)
            if function_name(total) in ("sum", "total") and total.parent_select is select
            for term in _terms(total.expressions[0])
            if (table := _only_table(term, own))
        ]
        for total, term, table in terms:
            names = [column.name for column in term.find_all(exp.Column)]
            amount = next((name for name in names if subject_of(name) == "money"), None)
            if amount or table == sources[0].alias_or_name or any(other != table for _, _, other in terms):
                total.meta.setdefault("joined", []).append((table, amount or names[0]))


def _terms(node: exp.Expr) -> Iterator[exp.Expr]:
    if isinstance(node, exp.Add | exp.Sub | exp.Paren):
        for part in node.iter_expressions():
            yield from _terms(part)
    elif not isinstance(node, exp.Distinct):
        yield node


def _only_table(term: exp.Expr, own: dict[str, set[str]]) -> str | None:
    homes = {
        next(
            (name for name in own if column.table.lower() in ("", name.lower()) and column.name.lower() in own[name]),
            None,
        )
        for column in term.find_all(exp.Column)
    }
    return homes.pop() if len(homes) == 1 else None


def with_counts(whole: exp.Expr, total: exp.Expr) -> exp.Expr:
    """`whole` is the total with any FILTER. It goes into a call that notes where it has taken in a row twice."""
    result = whole
    for table, column in total.meta.get("joined", ()):
        cell, row = (exp.column(name, table, quoted=True) for name in (column, "_rowid_"))
        counted = call("iif", exp.Is(this=call("ifnull", cell, 0), expression=exp.convert(0)), exp.Null(), row)
        if isinstance(whole, exp.Filter):
            counted = call("iif", whole.expression.this.copy(), counted, exp.Null())
        counts = call("count", counted), call("count", exp.Distinct(expressions=[counted.copy()]))
        result = call("_once", result, column, *counts)
    return result


def confirm_repeats(run: Context, columns: list[str]) -> None:
    message = (
        f"The join gives some rows several matches, so the total of “{columns[0]}” counts them more than once. "
        "To count each once, add up the other table first, in a subquery with GROUP BY."
    )
    run.ask(
        Question("repeated rows", message, [Choice("count", "Count them for each match", {"repeatedRows": "count"})])
    )
