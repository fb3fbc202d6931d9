"""UNION takes two equal sales for one, and UNION ALL repeats the rows that two exports share. A query asks."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress

from sqlglot import exp

from tipeline.actions.table.sql.joined_keys import origins
from tipeline.actions.table.sql.parsing import is_aggregate
from tipeline.actions.table.sql.pasted_totals import tests_for_copies
from tipeline.actions.table.sql.sources import results_of, selects_in
from tipeline.sdk import Context, DataError, Row
from tipeline.tables.common.gaps import is_figure
from tipeline.tables.common.names import columns_of, stacked
from tipeline.tables.common.pasted_rows import counts_once, names_each_row, pasted_in
from tipeline.tables.common.repeated_runs import has_date
from tipeline.tables.common.row_questions import answer_about
from tipeline.tables.common.words import subject_of

_Tables = dict[str, list[Row]]
_SAMPLE = 200


class Unions:
    """It changes the tree and the tables as the answers say."""

    def __init__(
        self,
        run: Context,
        tree: exp.Expr,
        tables: _Tables,
        headings: dict[str, list[str]],
        calculate: Callable[[_Tables], list[Row]],
        answers: Mapping[str, str] | None,
    ) -> None:
        self._run, self._tree, self._tables, self._headings = run, tree, tables, headings
        self._calculate, self._answers = calculate, answers

    def settle(self) -> None:
        for whole in [node for node in self._tree.find_all(exp.Union) if not isinstance(node.parent, exp.Union)]:
            if whole.find_ancestor(exp.In, exp.Exists):
                continue
            read = self._columns_read(whole)
            if len(read) < 2 or not any(self._has_figures(table, name) for table in read for name in read[table]):
                continue  # A list of all customers is meant to have each one once.
            dropping = [node for node in whole.walk(prune=_is_no_union) if node.args.get("distinct") is True]
            is_named = all(any(names_each_row(self._tables[table], name) for name in read[table]) for table in read)
            is_stacked = not dropping or (not is_named and self._keeps_equal_rows(dropping))
            if is_stacked and not _is_overview(whole):
                self._settle_shared_rows(list(read))

    def _columns_read(self, union: exp.Union) -> dict[str, list[str]]:
        """By table, the columns that get into the union's rows, as they are or in a calculation."""
        read = {
            place
            for select in selects_in(union)
            for _, made in results_of(select, self._headings)
            for column in made.find_all(exp.Column)
            for place in origins(column, self._headings)
        }
        found = {
            table: [name for name in columns_of(rows) if (table.lower(), name.lower()) in read]
            for table, rows in self._tables.items()
        }
        return {table: names for table, names in found.items() if names}

    def _has_figures(self, table: str, name: str) -> bool:
        cells = [row.get(name) for row in self._tables[table][:_SAMPLE]]
        is_quantity = subject_of(name) in ("money", "measure", "count") or float in map(type, cells)
        return is_quantity and any(is_figure(name, cell) for cell in cells)

    def _keeps_equal_rows(self, unions: list[exp.Expr]) -> bool:
        def result(*, distinct: bool) -> list[Row]:
            for union in unions:
                union.set("distinct", distinct)
            return self._calculate(self._tables)

        once, each = result(distinct=True), result(distinct=False)
        surplus = Counter(map(repr, each)) - Counter(map(repr, once))
        places = list({repr(row): at for at, row in enumerate(each) if repr(row) in surplus}.values())
        message = (
            "UNION takes rows that are the same in all its columns for one, and that changes the result. With such "
            "rows counted each time, the result has the rows below. How often does such a row count?"
        )
        choices = {"all": "Each time, as with UNION ALL", "once": "Once"}
        if (
            places
            and answer_about(self._run, "equal rows in a union", message, choices, each, places, self._answers) == "all"
        ):
            return True
        for union in unions:
            union.set("distinct", True)
        return False

    def _settle_shared_rows(self, names: list[str]) -> None:
        rows, _ = stacked([self._tables[name] for name in names])
        if tests_for_copies(self._tree) or not (pasted := pasted_in(rows)):
            return
        homes = [(name, row) for name in names for row in self._tables[name]]
        copies = {at: first for at, first in pasted.copies.items() if homes[at][0] != homes[first][0]}
        # Without a reference or a date, the same rows may be due in each table, as monthly fees are.
        if not copies or not (pasted.reference or all(has_date(rows[at]) for at in copies)):
            return
        fewer = {
            name: [row for at, (home, row) in enumerate(homes) if home == name and at not in copies] for name in names
        }
        with suppress(DataError):  # It is not the query that was asked for.
            if self._calculate(self._tables | fewer) == self._calculate(self._tables):
                return
        if counts_once(self._run, rows, pasted._replace(copies=copies), self._answers, " and ".join(names)):
            self._tables |= fewer


def _is_no_union(node: exp.Expr) -> bool:
    return not isinstance(node, exp.Union)


def _is_overview(union: exp.Union) -> bool:
    """It sets the total of each table beside those of the others."""
    is_result = union.parent is None
    return is_result and all(any(map(is_aggregate, select.find_all(exp.Anonymous))) for select in selects_in(union))
