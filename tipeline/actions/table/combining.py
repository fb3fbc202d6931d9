"""Putting tables one under the other."""

from difflib import get_close_matches
from itertools import combinations
from typing import Annotated, Literal

from tipeline.actions.table.currencies import with_currency_column
from tipeline.sdk import (
    Choice,
    Context,
    Effect,
    Field,
    Question,
    Row,
    Table,
    action,
)
from tipeline.tables.common.names import columns_of, find_column, stacked


@action(Effect.PURE, title="Combine tables", sentence="Put {tables} one under the other", result="rows",
        keywords="merge append stack union concatenate monthly")  # fmt: skip
def combine(
    run: Context,
    tables: list[Table],
    same_columns: Annotated[dict[str, str] | None, Field(label="Columns with another name", advanced=True)] = None,
    if_different: Annotated[Literal["ask", "keep"], Field(label="If columns differ", advanced=True)] = "ask",
) -> list[Row]:
    """Gives the rows of several tables as one. Columns are lined up by name, whatever their order and letter case.

    If their amounts are in different currencies, the column Currency is added.

    Args:
        tables: A list of tables. The rows of one that lacks a column are empty there.
        same_columns: For a column's name in some tables, its name in the others, such as Total: Amount.
        if_different: Where each of two tables has a column that the other lacks: ask, or keep both columns.
    """
    tables = [_renamed(table, same_columns or {}) for table in tables]
    rows, lacking = stacked(tables)
    while if_different == "ask" and (unlike := _unlike_columns(tables, lacking)):
        first, second, name, others = unlike
        others = get_close_matches(name, others, n=4, cutoff=0)
        choices = [
            Choice(f"same{n}", f"“{other}” is “{name}”", {"sameColumns": {other: name}})
            for n, other in enumerate(others, 1)
        ]
        keep = Choice("keep", "They are different columns", {"ifDifferent": "keep"})
        message = (
            f"Table {second + 1} has no column “{name}”, as table {first + 1} does, but it has "
            f"“{'”, “'.join(others)}”. Is that the same column?"
        )
        answer = run.ask(Question(f"column {name} or {others[0]}", message, [*choices, keep], tables[second][:5]))
        if answer == "keep":
            break
        other = others[[choice.key for choice in choices].index(answer)]
        tables = [_renamed(table, {other: name}) for table in tables]
        rows, lacking = stacked(tables)
    return with_currency_column(rows)


def _renamed(rows: list[Row], new_names: dict[str, str]) -> list[Row]:
    own = columns_of(rows)
    names = {
        found: new for old, new in new_names.items() if (found := find_column(old, own)) and not find_column(new, own)
    }
    return [{names.get(name, name): cell for name, cell in row.items()} for row in rows] if names else rows


def _unlike_columns(tables: list[list[Row]], lacking: list[list[str]]) -> tuple[int, int, str, list[str]] | None:
    """Two tables, a column that only the first has, and those that only the second has. One may be it, renamed."""
    firsts = {tuple(lacking[at]): at for at in reversed(range(len(tables))) if tables[at]}
    for first, second in combinations(sorted(firsts.values()), 2):
        names = [name for name in lacking[second] if name not in lacking[first]]
        others = [name for name in lacking[first] if name not in lacking[second]]
        if names and others:
            return first, second, names[0], others
    return None
