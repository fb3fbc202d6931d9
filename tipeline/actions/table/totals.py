"""Rows that belong together, and their totals."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, Literal, TypeAlias

from tipeline.actions.table.currencies import Currencies, currencies_help, grouping
from tipeline.actions.table.fields import Answers, MatchCase, case_help, empty_answers_help, picked, rows_help
from tipeline.actions.table.forgotten_cells import confirm_empty_figures, with_amounts_settled
from tipeline.actions.table.group_keys import with_keys_settled
from tipeline.actions.table.leading_zeros import LeadingZeros, with_zeros_restored, zeros_help
from tipeline.sdk import Column, Context, DataError, Effect, Field, Row, Table, Value, action, display, is_empty
from tipeline.sdk.periods import keys_of
from tipeline.sdk.series import figures, in_order, is_blank, is_date, moments, place_in, sort_keys
from tipeline.tables.common.gc_pause import without_collector
from tipeline.tables.common.names import columns_named, match_key, match_keys
from tipeline.tables.common.pasted_rows import with_copies_settled
from tipeline.tables.common.remarks import with_remarks_settled

Columns: TypeAlias = list[Column] | None
Calculation: TypeAlias = Literal["sum", "average", "min", "max", "count", "distinct"]


@action(Effect.PURE, title="Group rows", sentence="Group {rows} by {by}", result="groups",
        keywords="split per each bucket collect", everyday=True)  # fmt: skip
@rows_help
@case_help
@zeros_help
@empty_answers_help
@without_collector()
def group(
    run: Context,
    rows: Table,
    by: list[Column],
    match_case: MatchCase = False,
    leading_zeros: LeadingZeros = "ask",
    answers: Answers = None,
) -> list[Row]:
    """Gives one object for each group, in order of appearance, with the values it is grouped by and its `rows`.

    Args:
        by: The columns whose values the rows of a group share. Letter case does not count.
    """
    rows = with_zeros_restored(run, rows, by, leading_zeros, match_case)
    rows = with_keys_settled(run, rows, by, answers)
    names = columns_named(by, rows)
    _check_distinct([*by, "rows"])
    rows = with_copies_settled(run, rows, names, answers, only_counts=True)  # Later steps add up each group.
    return [
        _key_of(rows[places[0]], by, names) | {"rows": [rows[at] for at in places]}
        for places in _groups(rows, names, match_case)
    ]


@action(Effect.PURE, title="Summarize rows", sentence="Summarize {rows} by {by}", result="summary",
        keywords="total subtotal sum sumif add up per column count average aggregate group", everyday=True)  # fmt: skip
@rows_help
@case_help
@zeros_help
@currencies_help
@empty_answers_help
@without_collector()
def summarize(
    run: Context,
    rows: Table,
    by: Annotated[Columns, Field(label="One row for each")] = None,
    sum_: Annotated[Columns, Field(label="Add up")] = None,
    average: Columns = None,
    min_: Annotated[Columns, Field(label="Smallest", advanced=True)] = None,
    max_: Annotated[Columns, Field(label="Largest", advanced=True)] = None,
    distinct: Annotated[Columns, Field(advanced=True)] = None,
    count: Annotated[str, Field(label="Name of the count", advanced=True)] = "Count",
    match_case: MatchCase = False,
    currencies: Currencies = "ask",
    leading_zeros: LeadingZeros = "ask",
    answers: Answers = None,
) -> list[Row]:
    """Gives one row for each group, with its number of rows and its totals. Empty cells are passed over.

    Args:
        by: The columns to group by. When empty, the whole table is one group.
        sum_: The columns to add up, with numbers or with durations such as 08:30. Each total keeps its column's name.
        average: The columns to average, each as "Average" and its name.
        min_: The columns whose smallest number or earliest date is wanted, each as "Min" and its name.
        max_: The columns whose largest number or latest date is wanted, each as "Max" and its name.
        distinct: The columns whose different values are counted, each as "Distinct" and its name.
        count: The name of the column with the number of rows. When empty, there is none.
    """
    asked: dict[Calculation, Columns] = {
        "sum": sum_,
        "average": average,
        "min": min_,
        "max": max_,
        "distinct": distinct,
    }
    for key in (by or [], *([*(by or ()), name] for name in distinct or ())):
        rows = with_zeros_restored(run, rows, key, leading_zeros, match_case)
    rows = with_keys_settled(run, rows, by or (), answers, distinct or ())
    rows = with_amounts_settled(run, rows, sum_ or (), answers)
    confirm_empty_figures(run, rows, sum_ or (), answers)
    if sum_ or average or count:
        keys = [*(by or ()), *(distinct or ())]
        rows = with_copies_settled(run, rows, keys, answers, only_counts=not (sum_ or average))
    if sum_ or average:
        rows = with_remarks_settled(run, rows, [*(by or ()), *(distinct or ())], answers)
    rows, by = grouping(run, rows, by or [], [*(sum_ or ()), *(average or ())], currencies)
    names = columns_named(by, rows)
    totals = [
        (name if how == "sum" else f"{how.capitalize()} {name}", _calculation(rows, name, how))
        for how, columns in asked.items()
        for name in columns or ()
    ]
    _check_distinct([*by, count, *(heading for heading, _ in totals)])
    return [
        (_key_of(rows[places[0]], by, names) if by else {})
        | ({count: len(places)} if count else {})
        | {heading: calculate(places) for heading, calculate in totals}
        for places in (_groups(rows, names, match_case) if by else [list(range(len(rows)))])
    ]


@action(Effect.PURE, title="Make a pivot table", sentence="Pivot {rows} by {by} and {across}", result="pivot",
        keywords="crosstab matrix cross table wide")  # fmt: skip
@rows_help
@case_help
@zeros_help
@currencies_help
@empty_answers_help
@without_collector()
def pivot(
    run: Context,
    rows: Table,
    by: list[Column],
    across: Column,
    value: Column = "",
    calculate: Calculation = "sum",
    match_case: MatchCase = False,
    currencies: Currencies = "ask",
    leading_zeros: LeadingZeros = "ask",
    answers: Answers = None,
) -> list[Row]:
    """Gives a row for each group and a column for each value of `across`, with totals where they cross.

    Args:
        by: The columns whose values make the rows, such as Region.
        across: The column whose values become the headings, such as Month. Numbers, dates and months are put in order.
        value: The column to total, such as Amount. When empty, rows are counted.
        calculate: How to total it.
    """
    for key in (by, [across], *[[*by, across, value]] * (bool(value) and calculate == "distinct")):
        rows = with_zeros_restored(run, rows, key, leading_zeros, match_case)
    rows = with_keys_settled(run, rows, [*by, across], answers, [value] if value and calculate == "distinct" else ())
    amounts = [value] if value and calculate in ("sum", "average") else []
    rows = with_amounts_settled(run, rows, amounts, answers)
    confirm_empty_figures(run, rows, amounts if calculate == "sum" else (), answers)
    if amounts or not value or calculate == "count":
        rows = with_copies_settled(run, rows, [*by, across], answers, only_counts=not amounts)
    if amounts:
        rows = with_remarks_settled(run, rows, [*by, across], answers)
    rows, (across, *by) = grouping(run, rows, [across, *by], amounts, currencies)
    *names, across = columns_named([*by, across], rows)
    total = _calculation(rows, value, calculate) if value else len
    keys = [match_key(row.get(across), match_case) for row in rows]
    firsts = [rows[places[0]].get(across) for places in _groups(rows, [across], match_case)]
    if keys_of(firsts) or not any(isinstance(first, str) for first in firsts):
        with suppress(DataError):  # Headings of several kinds stay as they come.
            firsts = [firsts[at] for at in in_order(range(len(firsts)), sort_keys(firsts, place_in(across)))]
    headings = {match_key(first, match_case): display(first) or "(empty)" for first in firsts}
    groups = _groups(rows, names, match_case)
    if len(headings) > 16_384 or len(headings) * len(groups) > 25_000_000:
        raise DataError(f"“{across}” has {len(headings):,} different values, too many for a pivot table.")
    _check_distinct([*by, *headings.values()])
    result = []
    for places in groups:
        crossings: dict[Hashable, list[int]] = {}
        for at in places:
            crossings.setdefault(keys[at], []).append(at)
        totals = {headings[key]: total(found) for key, found in crossings.items()}
        result.append(_key_of(rows[places[0]], by, names) | picked(totals, list(headings.values())))
    return result


def _groups(rows: list[Row], names: Sequence[str], match_case: bool) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for at, key in enumerate(match_keys(rows, names, match_case)):
        groups.setdefault(key, []).append(at)
    return list(groups.values())


def _key_of(row: Row, asked: Sequence[str], names: Sequence[str]) -> Row:
    """Under the names that the step asks for, which later steps then use."""
    return dict(zip(asked, map(row.get, names), strict=True))


def _calculation(rows: list[Row], asked: str, how: Calculation) -> Callable[[list[int]], Value]:
    """A function that gives the result for the rows at some places."""
    [name] = columns_named([asked], rows)
    cells = [row.get(name) for row in rows]
    if how == "count":
        return lambda places: sum(not is_empty(cells[at]) for at in places)
    if how == "distinct":
        return lambda places: len({match_key(cells[at]) for at in places if not is_empty(cells[at])})
    if how in ("min", "max") and any(map(is_date, cells)):
        keys, pick = moments(cells, place_in(name)), min if how == "min" else max
        return lambda places: _picked_cell(cells, keys, places, pick)
    return partial(figures(cells, place_in(name)).calculate, how)


def _picked_cell(cells: list[Value], keys: list[Value], places: list[int], pick: Callable[..., int]) -> Value:
    filled = [at for at in places if not is_blank(cells[at])]
    return cells[pick(filled, key=keys.__getitem__)] if filled else None


def _check_distinct(headings: list[str]) -> None:
    seen = set()
    for heading in headings:
        if heading in seen:
            raise DataError(
                f"The result would have two columns named “{heading}”.", fix="Rename one with “Choose columns” first."
            )
        seen.add(heading)
