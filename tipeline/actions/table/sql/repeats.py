"""A join repeats an invoice for each of its payments, and a total of the invoices then counts it several times.

Each total gets a second one beside it, which is given the numbers of the rows that its values come from.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import TypeAlias

from sqlglot import exp

from tipeline.actions.table.sql.parsing import call, function_name, is_aggregate
from tipeline.actions.table.sql.row_numbers import RowNumbers
from tipeline.actions.table.sql.sources import QuerySource, home_of, sources_of
from tipeline.sdk import Choice, Context, Question
from tipeline.tables.common.words import subject_of

_Rows: TypeAlias = list[exp.Expr]
"""The numbers of a row in some sources. A total is in doubt if it takes in a row of each of them twice."""

_KINDS = {"sum": "total", "total": "total", "avg": "average", "count": "count"}


def watch_totals(tree: exp.Expr, tables: dict[str, list[str]]) -> None:
    watcher = _Watcher(tables)
    # Watching puts copies of a WITH's parts into the tree, which may have totals too.
    while select := next((each for each in tree.find_all(exp.Select) if "repeats" not in each.meta), None):
        select.meta["repeats"] = True
        if watcher.is_joined(select):
            watcher.watch(select)


class _Watcher:
    def __init__(self, tables: dict[str, list[str]]) -> None:
        self._tables, self._numbers, self._rows = tables, count(), RowNumbers(tables)

    def is_joined(self, query: exp.Expr | None) -> bool:
        sources = sources_of(query, self._tables) if query else []
        return len(sources) > 1 or any(self.is_joined(source.query) for source in sources)

    def watch(self, select: exp.Select) -> None:
        totals = [
            each for each in select.find_all(exp.Anonymous) if each.parent_select is select and is_aggregate(each)
        ]
        sources, group = sources_of(select, self._tables), select.args.get("group")
        if select.is_star and not all(source.table for source in sources):
            return  # The numbers of a subquery's rows would become a column of the result.
        summed = [
            term
            for total in totals
            if _KINDS.get(function_name(total)) == "total"
            for term in terms_of(total.expressions[0])
        ]
        # Totals of two tables side by side cannot both be meant for each match.
        strict = len({homes[0] for term in summed if len(homes := _homes(term, sources)) == 1}) > 1
        keys = {key.name.lower() for key in (group.expressions if group else ())}
        are_all_counts = all(map(_counts_rows, totals))
        for total in totals:
            kind, whole = _KINDS.get(function_name(total)), _whole(total)
            if not kind or (group and isinstance(whole, exp.Window)):
                continue
            checks: list[tuple[str, str, exp.Expr, _Rows]] = []
            if _counts_rows(total) or (kind == "count" and total.expressions[0].name.lower() in keys - {""}):
                if rows := self._counted(select, whole.parent.alias if whole.parent else "", are_all_counts):
                    checks.append(("groups" if group else "count", "COUNT(*)", exp.convert(1), rows))
            else:
                for term in list(terms_of(total.expressions[0])) if kind == "total" else total.expressions:
                    for name, rows in self._origins(select, [term], kind, strict and kind == "total"):
                        checks.append(
                            (kind, f"{'COUNT' if kind == 'count' else f'the {kind}'} of “{name}”", term, rows)
                        )
            self._put_beside(whole, checks)

    def _put_beside(self, whole: exp.Expr, checks: list[tuple[str, str, exp.Expr, _Rows]]) -> None:
        result = whole.copy()
        for kind, label, term, rows in checks:
            finding = call("_repeats", kind, term.copy(), *rows)
            if not isinstance(whole, exp.Anonymous):  # It gets the same FILTER and OVER.
                holder = outer = whole.copy()
                while not isinstance(holder.this, exp.Anonymous):
                    holder = holder.this
                holder.set("this", finding)
                finding = outer
            result = call("_once", result, next(self._numbers), label, finding)
        if checks:
            whole.replace(result)

    def _origins(
        self, select: exp.Expr, values: Sequence[exp.Expr], kind: str, strict: bool
    ) -> Iterator[tuple[str, _Rows]]:
        """A looked-up price is repeated on purpose, for each row of the tables before its own. An amount never is."""
        sources = sources_of(select, self._tables)
        whole = exp.Tuple(expressions=[value.copy() for value in values])
        if not (homes := _homes(whole, sources)):
            return
        last, names = homes[-1], [column.name for column in _columns(whole)]
        amount = next((name for name in names if subject_of(name) == "money"), None)
        strict = len(homes) == 1 and (strict or (amount is not None and kind != "count"))
        own = {each.name.lower() for each in _columns(whole) if home_of(each, sources) == last}
        inner = self._rows.opened(sources[last])
        found: list[tuple[str, _Rows]] = []
        if inner and self.is_joined(inner):
            made = [each for name in sorted(own) for each in sources[last].columns[name]]
            for part in [[term] for term in terms_of(made[0])] if len(made) == 1 and kind == "total" else [made]:
                for _, rows in list(self._origins(inner, part, kind, strict)):
                    found.append((amount or names[0], [self._rows.handed_out(inner, row) for row in rows]))
        if not found and len(sources) > 1:
            found = [(amount or names[0], self._rows.of(select, [last]))]
        before = self._rows.of(select, range(last)) if found and not strict else []
        yield from ((name, before + rows) for name, rows in found if rows and (strict or len(before) == last))

    def _counted(self, select: exp.Expr, heading: str, is_alone: bool) -> _Rows:
        """COUNT(*) is for the table that its heading names, or that of the totals beside it, or else the first."""
        sources = sources_of(select, self._tables)
        stems = "|".join(word.removesuffix("s") for word in re.findall(r"[^\W\d_]{4,}", heading.lower())) or "$^"
        named = [at for at, each in enumerate(sources) if re.search(stems, each.node.name.lower())]
        key = re.compile(rf"({stems})[ _]?(id|no\.?|nr\.?|number)?")
        named += [at for at, each in enumerate(sources) if any(map(key.fullmatch, each.columns))]
        at = named[0] if named else 0
        query = sources[at].query
        is_plain = (
            isinstance(query, exp.Select) and not any(map(is_aggregate, query.walk())) and not query.args.get("group")
        )
        if is_plain and self.is_joined(query) and (inner := self._rows.opened(sources[at])):
            return [self._rows.handed_out(inner, row) for row in self._counted(inner, heading, is_alone)]
        is_for_pairs = len({each.table or each.name for each in sources}) == 1
        return self._rows.of(select, [at]) if (named or is_alone) and not is_for_pairs else []


def _counts_rows(total: exp.Expr) -> bool:
    return function_name(total) == "count" and not total.find(exp.Column)


def _whole(total: exp.Expr) -> exp.Expr:
    """With its FILTER and OVER."""
    outer = total.parent
    return _whole(outer) if isinstance(outer, exp.Filter | exp.Window) and total.arg_key == "this" else total


def terms_of(node: exp.Expr) -> Iterator[exp.Expr]:
    """What a total adds up."""
    if isinstance(node, exp.Add | exp.Sub | exp.Paren):
        for part in node.iter_expressions():
            yield from terms_of(part)
    elif function_name(node) == "round":
        yield from terms_of(node.expressions[0])
    else:
        yield node


def _columns(term: exp.Expr) -> list[exp.Column]:
    """Without those that only decide whether a value counts, unless there are no others."""
    values = term.walk(prune=lambda node: isinstance(node, exp.Predicate))
    return [each for each in values if isinstance(each, exp.Column)] or list(term.find_all(exp.Column))


def _homes(term: exp.Expr, sources: list[QuerySource]) -> list[int]:
    """The sources that it takes values from, row by row."""
    if term.find(exp.Select, exp.Distinct, exp.Window) or any(map(is_aggregate, term.walk())):
        return []
    homes = {home_of(column, sources) for column in _columns(term)}
    return [] if None in homes else sorted(home for home in homes if home is not None)


def confirm_repeats(run: Context, what: str, key: str) -> None:
    message = (
        f"The join gives some rows several matches, so {what} counts them more than once. {key}"
        "To count each once, add up the other table first, in a subquery with GROUP BY, or write COUNT(DISTINCT …)."
    )
    run.ask(
        Question("repeated rows", message, [Choice("count", "Count them for each match", {"repeatedRows": "count"})])
    )
