"""Cells that a query would pass over without a word: text among dates, a forgotten date or amount, a doubled minus."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date

from sqlglot import exp

from tipeline.actions.table.forgotten_cells import (
    mistyped,
    undated,
    with_amounts_settled,
    with_dates_settled,
    with_slips_settled,
)
from tipeline.actions.table.sql.joined_keys import origins
from tipeline.actions.table.sql.parsing import function_name, is_constant
from tipeline.sdk import Context, DataError, Row, Value, describe, display
from tipeline.sdk.month_names import month_number
from tipeline.sdk.periods import month_of
from tipeline.sdk.series import is_date, is_word
from tipeline.sdk.strays import ISO_PERIOD, among_dates, among_figures, days_and_months
from tipeline.tables.columns.deductions import is_deduction
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.names import columns_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import subject_of

_MATCHES = (exp.EQ, exp.NEQ, exp.In, exp.Like, exp.Glob)
_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_ON_DATES = {"date", "datetime", "julianday", "unixepoch", "strftime", "substr", "substring", "instr"}
_PASS_ON = {"trim", "ltrim", "rtrim", "upper", "lower"}
_HANDLE_EMPTY = {"coalesce", "ifnull"}
_KEEP_SIGN = {"sum", "total", "round", *_HANDLE_EMPTY}


class OddCells:
    """It changes `tables` as the answers say, and marks the columns of the query whose cells are to be checked."""

    def __init__(
        self, tree: exp.Expr, tables: dict[str, list[Row]], headings: dict[str, list[str]], bindings: list[Value]
    ) -> None:
        self._tree, self._tables, self._bindings = tree, tables, bindings
        places = {
            (table.lower(), name.lower()): (table, name) for table in tables for name in columns_of(tables[table])
        }
        self._uses: dict[tuple[str, str], list[exp.Column]] = {}
        _name_ordered_columns(tree)
        for column in tree.find_all(exp.Column):
            for origin in places.keys() & set(origins(_unaliased(column), headings)):
                self._uses.setdefault(places[origin], []).append(column)

    def mark_strays(self) -> None:
        named = {text.casefold() for text in self._constants(self._tree)}
        for (table, name), columns in self._uses.items():
            if not (columns := [column for column in columns if _takes_its_value(column)]):
                continue
            cells = [row.get(name) for row in self._tables[table]]
            strays, kind = among_dates(cells), "date"
            if not strays and subject_of(name) in ("money", "measure", "count"):
                strays, kind = among_figures(cells), "number"
            for column in columns:
                user, own = _user(column), strays
                if isinstance(user, _MATCHES):
                    sought = self._sought(user)
                    if sought and any(isinstance(cell, date) for cell in cells[:100]):
                        _check_spelling(user, name, [text for text in sought if text not in strays])
                    if isinstance(user, exp.Like | exp.Glob) and any(re.match(r"\d{4}-", text) for text in sought):
                        own = own | _in_other_spellings(cells)
                    if (sought and all(map(is_word, sought))) or (kind == "number" and not sought):
                        continue
                    own = {cell for cell in own if display(cell).casefold() not in named}
                elif kind == "number":
                    continue  # Calculating with it fails anyway.
                if own:
                    column.meta["strays"] = column.meta.get("strays", {}) | dict.fromkeys(own, kind)

    def settle(self, run: Context, answers: Mapping[str, str] | None) -> None:
        for (table, name), columns in self._uses.items():
            rows, label = self._tables[table], table * (len(self._tables) > 1)
            if any(map(self._chooses_period, columns)) or any(map(_groups_by_period, columns)):
                rows = with_slips_settled(run, rows, name, mistyped(rows, name), answers, label)
            if not any(map(self._allows_for_empty, columns)):
                if any(map(self._chooses_period, columns)):
                    rows = with_dates_settled(run, rows, name, undated(rows, name), answers, label)
                if any(function_name(_user(column)) in ("sum", "total") for column in columns):
                    rows = with_amounts_settled(run, rows, [name], answers, label)
            if is_deduction(name) and any(map(_is_subtracted, columns)):
                rows = _without_minus(rows, name, Asker(Grid(table, []), run.ask, answers or {}))
            self._tables[table] = rows

    def _constants(self, node: exp.Expr) -> Iterator[str]:
        for each in node.find_all(exp.Literal, exp.Placeholder):
            yield each.name if isinstance(each, exp.Literal) else display(self._bindings[int(each.name[1:]) - 1])

    def _sought(self, test: exp.Expr) -> list[str]:
        sides = [test.this, test.expression, *test.expressions]
        return [
            text for side in sides if isinstance(side, exp.Literal | exp.Placeholder) for text in self._constants(side)
        ]

    def _allows_for_empty(self, column: exp.Column) -> bool:
        user = _user(column, _PASS_ON)
        if isinstance(user, _MATCHES):
            return "" in self._sought(user)
        return isinstance(user, exp.Is) or function_name(user) in _HANDLE_EMPTY

    def _chooses_period(self, column: exp.Column) -> bool:
        """Whether a test takes its date, or something that is made of it."""
        test = column.find_ancestor(*_MATCHES, *_ORDERINGS, exp.Select)
        if test is None or isinstance(test, exp.Select):
            alias = column.find_ancestor(exp.Alias, exp.Select)
            if not isinstance(alias, exp.Alias) or function_name(_user(column)) not in _ON_DATES:
                return False
            later = (each for each in self._tree.find_all(exp.Column) if each.name.lower() == alias.alias.lower())
            return any(isinstance(_user(each), (*_MATCHES, *_ORDERINGS)) for each in later)
        sought = self._sought(test)
        return not (sought and all(map(is_word, sought)) and _user(column) is test)


def _groups_by_period(column: exp.Column) -> bool:
    select = column.parent_select
    return bool(select and select.args.get("group")) and function_name(_user(column)) in _ON_DATES


def _name_ordered_columns(tree: exp.Expr) -> None:
    """ORDER BY 1 becomes ORDER BY Date."""
    for select in tree.find_all(exp.Select):
        for ordered in select.args["order"].expressions if select.args.get("order") else ():
            before = select.selects[: ordered.this.to_py()] if ordered.this.is_int else []
            if before and not any(each.is_star for each in before) and isinstance(before[-1], exp.Column):
                ordered.set("this", before[-1].copy())


def _unaliased(column: exp.Column) -> exp.Expr:
    """What d stands for in SELECT Date AS d … WHERE d = '2026-03'."""
    select = column.parent_select if not column.table else None
    for each in select.selects if select else ():
        if each.alias.lower() == column.name.lower() and isinstance(each.this, exp.Column):
            return each.this
    return column


def _user(column: exp.Expr, passing: Collection[str] = _PASS_ON | _HANDLE_EMPTY) -> exp.Expr | None:
    """The part of the query that does something with it."""
    user = column.parent
    while isinstance(user, exp.Paren | exp.Collate | exp.Distinct | exp.Cast) or function_name(user) in passing:
        user = user.parent if user else None
    return user


def _takes_its_value(column: exp.Column) -> bool:
    user = _user(column)
    is_operator = isinstance(user, (*_MATCHES, *_ORDERINGS, exp.Ordered, exp.Add, exp.Sub))
    return is_operator or function_name(user) in (*_ON_DATES, "min", "max")


def _in_other_spellings(cells: list[Value]) -> set[Value]:
    """Dates that are text, and do not start with their year."""
    texts = {cell for cell in cells if type(cell) is str and not re.match(r"\d{4}-", cell)}
    return {text for text in texts if is_date(text) or days_and_months(text)}


def _check_spelling(test: exp.Expr, name: str, sought: list[str]) -> None:
    """No date is equal to '31 Mar', nor like '%/03/2026'."""
    for text in sought:
        is_month = month_number(text.strip("%*_ ")) is not None
        if isinstance(test, exp.Like | exp.Glob):
            is_wrong = not is_word(text) and bool(re.search(r"[/A-Za-z]|\d\.\d+\.|\d\d-\d{4}", text))
        else:
            is_period = month_of(text) or ISO_PERIOD.fullmatch(text) or re.fullmatch(r"\d{4}", text)
            is_wrong = not (is_word(text) or is_date(text) or is_period)
        if is_wrong or is_month:
            fix = f"Write a day as {name} = '2026-03-31', and a month as {name} = '2026-03'."
            raise DataError(f"“{name}” holds dates, and none can match {describe(text)}.", fix=fix)


def _is_subtracted(column: exp.Expr) -> bool:
    part = column
    while part.parent and not isinstance(part.parent, exp.Sub):
        is_scaled = isinstance(part.parent, exp.Mul) and not any(
            is_constant(side) and side.find(exp.Neg) for side in (part.parent.this, part.parent.expression)
        )
        if not (is_scaled or isinstance(part.parent, exp.Paren) or function_name(part.parent) in _KEEP_SIGN):
            return False
        part = part.parent
    return part.arg_key == "expression"


def _without_minus(rows: list[Row], name: str, ask: Asker) -> list[Row]:
    figures = [cell for row in rows if type(cell := row.get(name)) in (int, float) and cell]
    if not figures or max(figures) > 0:
        return rows
    message = (
        f"All figures under “{name}” are negative, such as {display(figures[0])}. The query subtracts them, "
        "which would add them. Is that meant?"
    )
    choices = {"positive": "No: take them off", "keep": "Yes: subtract them as they are"}
    if ask(f"minus in “{name}”", message, choices, ()) == "keep":
        return rows
    return [row | {name: -row[name]} if type(row.get(name)) in (int, float) else row for row in rows]
