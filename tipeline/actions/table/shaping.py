"""Choosing and ordering rows and columns."""

from collections.abc import Collection, Hashable
from contextlib import suppress
from functools import partial
from typing import Annotated, Literal

from tipeline.actions.table.fields import Answers, MatchCase, case_help, empty_answers_help, rows_help
from tipeline.actions.table.forgotten_cells import with_tested_dates
from tipeline.actions.table.leading_zeros import LeadingZeros, passing, with_zeros_restored, zeros_help
from tipeline.actions.table.row_formulas import for_each_row
from tipeline.sdk import (
    Column,
    Context,
    DataError,
    Effect,
    Field,
    Row,
    RowCondition,
    RowFormula,
    StepError,
    Table,
    action,
)
from tipeline.sdk.likeness import noting_sought
from tipeline.sdk.same_text import only_alike
from tipeline.sdk.series import in_order, is_blank, natural, place_in, sort_keys
from tipeline.tables.common.names import column_named, columns_named, columns_of, match_keys
from tipeline.tables.common.pasted_rows import kept_rows
from tipeline.tables.common.sought_keys import Cells, respelled, with_cells


@action(Effect.PURE, title="Filter rows", sentence="Keep the rows of {rows} where {where}", result="rows",
        keywords="where select find keep remove condition", everyday=True)  # fmt: skip
@rows_help
@zeros_help
@empty_answers_help
def filter_(
    run: Context,
    rows: Table,
    where: Annotated[RowCondition, Field(label="Keep a row if")],
    match_case: Annotated[bool | None, Field(advanced=True)] = None,
    leading_zeros: LeadingZeros = "ask",
    answers: Answers = None,
) -> list[Row]:
    """Gives the rows that meet a condition.

    Args:
        where: A condition about `row`, such as row.Amount > 100.
        match_case: Whether "Paid" differs from "PAID". Unless given, only codes such as aB1 and Ab1 do.
    """
    rows = with_tested_dates(run, rows, where, answers)

    def tested(some: list[Row]) -> list[bool]:
        return passing(run, some, lambda: list(for_each_row(run, some, where)), leading_zeros, match_case)

    with noting_sought() as sought:
        kept = tested(rows)
    if (settled := _with_sought_spellings(run, rows, sought, where, kept, answers)) is not rows:
        kept = tested(settled)
    return kept_rows(run, rows, [at for at, keep in enumerate(kept) if keep], answers)


def _with_sought_spellings(
    run: Context,
    rows: list[Row],
    sought: Collection[tuple[str, str]],
    where: RowCondition,
    kept: list[bool],
    answers: Answers,
) -> list[Row]:
    def changes(name: str, cells: Cells) -> bool:
        with suppress(StepError):
            return any(
                # A test that keeps a row with an empty cell, as != does, does not miss it.
                bool(where({"row": rows[at] | {name: cell}})) != kept[at]
                and not (kept[at] and is_blank(rows[at].get(name)))
                for at, cell in cells.items()
            )
        return True

    for asked in dict.fromkeys(column for column, _ in sought):
        name = asked if asked in rows[0] else only_alike(asked, rows[0]) or asked
        texts = [text for column, text in sought if column == asked]
        rows = with_cells(rows, name, respelled(run, rows, name, texts, partial(changes, name), answers))
    return rows


@action(Effect.PURE, title="Add a column", sentence="Add the column {name} to {rows}", result="rows",
        keywords="calculate compute formula multiply derive set change", everyday=True)  # fmt: skip
@rows_help
def add_column(run: Context, rows: Table, name: str, value: RowFormula) -> list[Row]:
    """Gives the table with a column whose value is worked out for each row.

    Args:
        name: The column's name. If the table has it already, its values are replaced.
        value: What to put into it. `row` is the row, as in {= row.Price | times: row.Quantity =}.
    """
    if rows and name not in rows[0]:
        name = only_alike(name, rows[0]) or name
    return [row | {name: result} for row, result in zip(rows, for_each_row(run, rows, value), strict=True)]


@action(Effect.PURE, title="Sort rows", sentence="Sort {rows} by {by}", result="rows",
        keywords="order rank ascending descending alphabetical", everyday=True)  # fmt: skip
@rows_help
def sort(rows: Table, by: list[Column], order: list[Literal["asc", "desc"]] | None = None) -> list[Row]:
    """Gives the rows in order. Letter case and accents do not count, A2 comes before A10, and empty cells go last.

    Args:
        by: The columns to sort by. A later one decides among rows that are equal in the earlier ones.
        order: For each column, asc for smallest first or desc for largest first. When left out, asc.
    """
    directions = dict(enumerate(order or ()))
    places = list(range(len(rows)))
    for at, name in reversed(list(enumerate(columns_named(by, rows)))):
        keys = sort_keys([row.get(name) for row in rows], place_in(name), natural)
        places = in_order(places, keys, descending=directions.get(at) == "desc")
    return [rows[place] for place in places]


@action(Effect.PURE, title="Choose columns", sentence="Choose the columns {columns} of {rows}", result="rows",
        keywords="pick keep drop remove rename reorder")  # fmt: skip
@rows_help
def select(
    rows: Table,
    columns: list[Column] | None = None,
    without: list[Column] | None = None,
    rename: dict[str, str] | None = None,
) -> list[Row]:
    """Gives the table with only some of its columns, in another order or under other names.

    Args:
        columns: The columns to keep, in order. When empty, all.
        without: The columns to leave out.
        rename: For a column's name, its new name.
    """
    if not rows:
        return []
    known, unwanted = columns_of(rows), columns_named(without or (), rows)
    kept = [name for name in columns_named(columns or known, rows) if name not in unwanted]
    new_names = {column_named(old, kept): new for old, new in (rename or {}).items()}
    names = [new_names.get(name, name) for name in kept]
    if repeated := [name for name in set(names) if names.count(name) > 1]:
        raise DataError(f"Two columns would be named “{repeated[0]}”.", fix="Rename one of them, or leave it out.")
    return [dict(zip(names, map(row.get, kept), strict=True)) for row in rows]


@action(Effect.PURE, title="Remove duplicate rows", sentence="Remove duplicates from {rows}", result="rows",
        keywords="unique distinct repeated double clean", everyday=True)  # fmt: skip
@rows_help
@case_help
@zeros_help
def dedupe(
    run: Context,
    rows: Table,
    by: list[Column] | None = None,
    keep: Literal["first", "last"] = "first",
    match_case: MatchCase = False,
    leading_zeros: LeadingZeros = "ask",
) -> list[Row]:
    """Gives one row of each set of equal rows. As in Excel, letter case does not count.

    Args:
        by: The columns that must be equal. When empty, all.
        keep: Which of the equal rows stays.
    """
    rows = with_zeros_restored(run, rows, by or columns_of(rows), leading_zeros, match_case)
    chosen: dict[Hashable, int] = {}
    for at, key in enumerate(match_keys(rows, columns_named(by, rows) if by else columns_of(rows), match_case)):
        if keep == "last" or key not in chosen:
            chosen[key] = at
    return [rows[at] for at in sorted(chosen.values())]
