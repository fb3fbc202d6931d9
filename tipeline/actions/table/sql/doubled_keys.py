"""A price list or a list of customers that has a key twice gives each line of that key twice.

No total need show that: the two prices differ, the two copies fall into different groups, or a later step adds them up.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import permutations

from sqlglot import exp

from tipeline.actions.table.sql.empty_factors import PRICE
from tipeline.actions.table.sql.joined_keys import origins
from tipeline.actions.table.sql.parsing import call, function_name, is_aggregate
from tipeline.actions.table.sql.repeats import terms_of
from tipeline.actions.table.sql.row_numbers import RowNumbers
from tipeline.actions.table.sql.sources import QuerySource, home_of, results_of, sources_of
from tipeline.sdk import DataError, Row
from tipeline.tables.common.gaps import are_few, is_figure
from tipeline.tables.common.names import find_column, match_keys
from tipeline.tables.common.words import subject_of

_SHARE = re.compile(r"%|percent|pct|share|discount|vat|tax|margin|commission|wage|factor|rabatt|mwst", re.IGNORECASE)


class DoubledKeys:
    def __init__(self, tree: exp.Expr, tables: dict[str, list[Row]], headings: dict[str, list[str]]) -> None:
        self._tree, self._tables, self._headings = tree.copy(), tables, headings
        for number, part in enumerate(self._tree.find_all(exp.From, exp.Join)):
            if isinstance(part.this, exp.Subquery) and not part.this.alias:  # USING has to tell its columns apart.
                part.this.set("alias", exp.TableAlias(this=exp.to_identifier(f"_source{number}")))

    def has_doubled_a_row(self, calculate: Callable[[exp.Expr], list[Row]]) -> bool:
        """Whether a row has found several matches in a table that the query looks things up in."""
        for number, select in enumerate(self._tree.find_all(exp.Select)):
            sources = sources_of(select, self._headings)
            for (own, other), keys in _joined_columns(select, sources).items():
                if self._is_faulty_lookup(select, sources, own, other, keys):
                    with suppress(DataError):  # It cannot be run by itself, as it uses the query around it.
                        if calculate(self._rows_matched_twice(number, own, other)):
                            return True
        return False

    def _is_faulty_lookup(
        self, select: exp.Select, sources: list[QuerySource], own: int, other: int, keys: list[exp.Column]
    ) -> bool:
        """Whether the `other` source has a key twice, and is meant to have one row for each."""
        places = [next(origins(key, self._headings), None) for key in keys]
        table = next((name for name in self._tables if all(at and at[0] == name.lower() for at in places)), None)
        if table is None or sources[own].table == table.lower() or not (rows := self._tables[table]):
            return False
        counts = Counter(match_keys(rows, [find_column(at[1], rows[0]) or at[1] for at in places if at]))
        if not (doubled := sum(count > 1 for key, count in counts.items() if all(key))):
            return False
        figures = [
            [{each.name for each in _operands(term, select) if home_of(each, sources) == at and self._has_figures(each)}
             for at in (own, other)]
            for term in _calculated(select, self._headings)
        ]  # fmt: skip
        if any(mine and theirs and all(map(_is_factor, theirs)) and not all(map(_is_factor, mine))
               for mine, theirs in figures):  # fmt: skip
            return True
        is_counted = any(
            not _is_factor(name) and (not theirs or subject_of(name) in ("count", "measure"))
            for mine, theirs in figures
            for name in mine
        )
        is_a_list_of_figures = any(theirs and not mine for mine, theirs in figures)
        return is_counted and not is_a_list_of_figures and are_few(doubled, len(counts))

    def _has_figures(self, column: exp.Column) -> bool:
        """A column that a subquery calculates is taken to have figures."""
        found = (
            (rows, find_column(name, rows[0]) or name)
            for own, name in origins(column, self._headings)
            for table, rows in self._tables.items()
            if table.lower() == own and rows
        )
        return all(any(is_figure(name, row.get(name)) for row in rows[:100]) for rows, name in found)

    def _rows_matched_twice(self, number: int, own: int, other: int) -> exp.Expr:
        """A query for one such row, made from the tree's SELECT with that number."""
        tree = self._tree.copy()
        select = list(tree.find_all(exp.Select))[number]
        numbers = RowNumbers(self._headings).of(select, [own, other])
        if len(numbers) < 2:
            raise DataError("The rows have no numbers.")
        pairs = exp.select(exp.alias_(numbers[0], "own"), exp.alias_(numbers[1], "other"))
        for part in ("from_", "joins", "where"):
            pairs.set(part, select.args.get(part))
        several = exp.GT(this=call("count", exp.Distinct(expressions=[exp.column("other")])), expression=exp.convert(1))
        query = exp.select("own").from_(pairs.subquery("pairs")).where("own IS NOT NULL").group_by("own")
        query = query.having(several).limit(1)
        query.set("with_", tree.args.get("with_"))
        return query


def _joined_columns(select: exp.Select, sources: list[QuerySource]) -> dict[tuple[int, int], list[exp.Column]]:
    """For each pair of sources that the SELECT holds equal in some columns, the second one's columns."""
    joins = select.args.get("joins") or ()
    tests = (test for part in (*joins, select.args.get("where")) if part for test in part.find_all(exp.EQ))
    pairs = [list(test.find_all(exp.Column)) for test in tests if test.parent_select is select]
    for name in (name.name.lower() for join in joins for name in join.args.get("using") or ()):
        pairs.append([exp.column(name, each.name or None) for each in sources if name in each.columns])
        for column in pairs[-1]:
            column.parent = select
    found: dict[tuple[int, int], list[exp.Column]] = {}
    for one, another in (both for pair in pairs for both in permutations(pair, 2)):
        own, other = home_of(one, sources), home_of(another, sources)
        if own is not None and other is not None and own != other:
            found.setdefault((own, other), []).append(another)
    return found


def _calculated(select: exp.Select, headings: dict[str, list[str]]) -> Iterator[exp.Expr]:
    """What the SELECT adds up or, if it gives a row for each match, what it shows."""
    totals = [each for each in select.find_all(exp.Anonymous) if each.parent_select is select and is_aggregate(each)]
    if totals or select.args.get("group") or select.args.get("distinct"):
        summed = (total.expressions[0] for total in totals if function_name(total) in ("sum", "total"))
        yield from (term for whole in summed for term in terms_of(whole))
    else:
        yield from (term for _, whole in results_of(select, headings) for term in terms_of(whole))


def _operands(term: exp.Expr, select: exp.Select) -> list[exp.Column]:
    values = term.walk(prune=lambda node: isinstance(node, exp.Predicate))
    return [each for each in values if isinstance(each, exp.Column) and each.parent_select is select]


def _is_factor(name: str) -> bool:
    return bool(PRICE.search(name) or _SHARE.search(name))
