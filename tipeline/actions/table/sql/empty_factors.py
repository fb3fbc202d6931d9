"""Qty * Price is empty where the price is missing, and a total would skip that line without a word."""

import re
from collections.abc import Iterator, Mapping

from sqlglot import exp

from tipeline.actions.table.sql.empties import values_in
from tipeline.actions.table.sql.functions import EmptyFactor
from tipeline.actions.table.sql.parsing import function_name, is_aggregate, is_constant
from tipeline.actions.table.sql.sources import home_of, results_of, selects_in, sources_of
from tipeline.actions.table.sql.tables import Tables
from tipeline.sdk import Choice, Context, Question, Row, display
from tipeline.sdk.series import is_blank
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.names import find_column
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import subject_of

PRICE = re.compile(r"price|rate|cost|fee|tarif|preis|prix|precio|prijs|satz|kurs", re.IGNORECASE)
_TOTALS = {"sum", "total", "avg"}
_HANDLE_EMPTY = {"coalesce", "ifnull"}
_EMPTY_ON_PURPOSE = {"nullif", "iif"}
_OPTIONAL = re.compile(r"(?!.*(rate|price|cost)).*(hours|overtime|discount|stunden|rabatt)", re.IGNORECASE)


def mark_factors(tree: exp.Expr, tables: Tables) -> None:
    """Each product in a total or in the result gets the column whose emptiness matters on each side, and its rows."""
    named: dict[str, list[exp.Expr]] = {}
    for alias in tree.find_all(exp.Alias):
        named.setdefault(alias.alias.lower(), []).append(alias.this)
    for table in tree.find_all(exp.CTE):
        for name, made in zip(table.alias_column_names, table.selects, strict=False):
            named.setdefault(name.lower(), []).append(made.unalias())
    headings = {name.lower(): [column.lower() for column in own] for name, own in tables.columns.items()}
    totals = [node for node in tree.find_all(exp.Anonymous) if function_name(node) in _TOTALS]
    products = list(_products([value for total in totals for value in total.expressions], named))
    # A later step may add up the result, and cannot tell then why a cell is empty.
    results = [each for select in selects_in(tree) for _, each in results_of(select, headings)]
    totalled = set(map(id, products))
    products += [node for node in _products(results, named) if isinstance(node, exp.Mul)]
    for node in products:
        sides = node.this, node.expression
        names = [_column_in(side, named, frozenset()) for side in sides]
        if id(node) not in totalled:
            names = [name if PRICE.search(name) or subject_of(name) == "count" else "" for name in names]
        if any(names) and not any(map(is_constant, sides)):
            node.meta["factors"], node.meta["rows"] = names, _row_numbers(node, headings)
            node.meta["sides"] = [(side.find(exp.Column, bfs=False) or side).name for side in sides]


def _products(values: list[exp.Expr], named: Mapping[str, list[exp.Expr]]) -> Iterator[exp.Expr]:
    seen: set[str] = set()
    while values:
        node = values.pop()
        if isinstance(node, exp.Mul | exp.Div):
            yield node
            values += [node.this, node.expression]
        elif isinstance(node, exp.Column) and node.name.lower() not in seen:
            seen.add(node.name.lower())
            values += named.get(node.name.lower(), [])
        elif function_name(node) not in _HANDLE_EMPTY:
            values += values_in(node) or []
        else:  # COALESCE(SUM(…), 0) says nothing about the lines of that total, which is among the values already.
            values += node.expressions[-1:]


def _column_in(node: exp.Expr, named: Mapping[str, list[exp.Expr]], seen: frozenset[str]) -> str:
    """The one for want of which it is empty. "" for a product, which is watched itself."""
    if isinstance(node, exp.Column):
        name = node.name.lower()
        if name in seen or name not in named:
            return node.name
        return next(filter(None, (_column_in(made, named, seen | {name}) for made in named[name])), "")
    if isinstance(node, exp.Mul | exp.Div):
        parts = [node.this, node.expression] if is_constant(node.this) or is_constant(node.expression) else []
    elif isinstance(node, exp.Case | exp.Window) or function_name(node) in _EMPTY_ON_PURPOSE:
        parts = []
    else:
        parts = values_in(node) or node.expressions
    return next(filter(None, (_column_in(part, named, seen) for part in parts)), "")


def _row_numbers(node: exp.Expr, headings: dict[str, list[str]]) -> list[tuple[str, str]]:
    """The tables that it is calculated from, row by row, each with its name in the query."""
    if not (select := node.parent_select):
        return []
    sources = sources_of(select, headings)
    own = [column for column in node.find_all(exp.Column) if column.parent_select is select]
    homes = sorted({home for column in own if (home := home_of(column, sources)) is not None})
    is_of_groups = any(map(is_aggregate, node.walk()))
    return [(table, sources[at].name) for at in homes if (table := sources[at].table) and not is_of_groups]


def confirm_empty_factors(
    run: Context, found: Mapping[str, list[EmptyFactor]], tables: dict[str, list[Row]], answers: Mapping[str, str]
) -> None:
    names, given = {name.lower(): name for name in tables}, Asker(Grid("", []), run.ask, answers)
    for column, factors in found.items():
        topic = f"empty “{column}”"
        if given.knows(topic) == "skip" or _is_optional(column, tables):
            continue
        first, places = factors[0], [(names[table], number) for each in factors for table, number in each.rows]
        where = " and ".join(f"row {number} of {names[table]}" for table, number in first.rows) or "a row"
        message = (
            f"“{column}” is empty for {where}, so a total would leave out that row, whose “{first.other_name}” is "
            f"{display(first.other)}{', and more such rows' * (len(factors) > 1)}. To count it, fill in the value or "
            "correct the key by which it is looked up."
        )
        shown = [{"Row no.": number} | tables[table][number - 1] for table, number in places if table == places[0][0]]
        choice = Choice("skip", "Leave such rows out of totals", {"answers": {topic: "skip"}})
        run.ask(Question(topic, message, [choice], shown))


def _is_optional(column: str, tables: dict[str, list[Row]]) -> bool:
    """A quantity that many rows leave empty, as on an order form, means none. A price never does."""
    if subject_of(column) != "count" and not _OPTIONAL.match(column):
        return False
    owners = [(rows, name) for rows in tables.values() if rows and (name := find_column(column, rows[0]))]
    empty = [is_blank(row.get(name)) for rows, name in owners for row in rows]
    return sum(empty) * 3 >= len(empty) > 0 and (sum(empty) > 1 or subject_of(column) != "count")
