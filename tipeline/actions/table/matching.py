"""Looking up rows in another table."""

from collections.abc import Hashable, Sequence
from typing import Annotated, Literal

from tipeline.actions._tabular.collector import without_collector
from tipeline.actions._tabular.limits import MAX_CELLS
from tipeline.actions._tabular.names import columns_named, columns_of, match_keys
from tipeline.actions.table.fields import ColumnPairs, MatchCase, case_help, paired_columns, rows_help
from tipeline.sdk import Column, Context, DataError, Effect, Field, Row, Table, action, describe


@action(Effect.PURE, title="Look up in another table", sentence="Add columns from {lookup} to {rows}, matching {keys}",
        result="rows", keywords="join vlookup xlookup merge match enrich", everyday=True)  # fmt: skip
@rows_help
@case_help
@without_collector()
def join(
    run: Context,
    rows: Table,
    lookup: Annotated[Table, Field(label="Look up in")],
    keys: Annotated[ColumnPairs, Field(label="Match on")],
    columns: list[Column] | None = None,
    if_missing: Literal["keep", "drop", "fail"] = "keep",
    if_several: Annotated[Literal["first", "last", "all", "fail"], Field(advanced=True)] = "first",
    match_case: MatchCase = False,
) -> list[Row]:
    """Adds to each row the columns of its match in another table, as VLOOKUP does.

    Letter case and outer spaces do not count, 7 matches the text "7", and an empty key matches nothing.

    Args:
        lookup: The table to take columns from.
        keys: The column that both tables have, or for a column of the rows its name in the other table.
        columns: The columns to take. When empty, all. One whose name is taken gets a 2 after it.
        if_missing: Whether a row without a match stays with empty cells, is dropped, or fails the step.
        if_several: Whether a row with several matches takes the first, the last, is repeated for all, or fails.
    """
    own_keys, their_keys = paired_columns(keys, rows, lookup)
    taken = columns_named(columns, lookup) if columns else [c for c in columns_of(lookup) if c not in their_keys]
    own_columns = columns_of(rows)
    names = dict(zip(_free_names(taken, own_columns), taken, strict=True))
    additions = [{name: row.get(column) for name, column in names.items()} for row in lookup]
    index: dict[Hashable, list[Row]] = {}
    for key, addition in zip(match_keys(lookup, their_keys, match_case), additions, strict=True):
        index.setdefault(key, []).append(addition)
    index.pop(("",) * len(keys), None)
    wanted = match_keys(rows, own_keys, match_case)
    found = [index.get(key, ()) for key in wanted]

    def about(places: list[int], what: str) -> str:
        key = " and ".join(f"{name} is {describe(rows[places[0]].get(name))}" for name in own_keys)
        return f"{len(places):,} of {len(rows):,} rows {what}. The first is row {places[0] + 1}, where {key}."

    if missing := [at for at, matches in enumerate(found) if not matches]:
        if if_missing == "fail":
            raise DataError(about(missing, "have no match"), fix="Add it to the other table, or correct the row.")
        run.warn(about(missing, "have no match" + (" and are left out" if if_missing == "drop" else "")))
    if if_several == "all":
        if sum(map(len, found)) * (len(own_columns) + len(names)) > MAX_CELLS:
            raise DataError(f"The result would have over {MAX_CELLS:,} cells.", fix="Match on more columns.")
    elif several := _in_doubt(index, wanted, even_if_equal=if_several == "fail"):
        if if_several == "fail":
            raise DataError(about(several, "have several matches"), fix="Remove the duplicates, or add a key.")
        run.warn(about(several, f"have several different matches, and take the {if_several}"))
    chosen = {"all": slice(None), "last": slice(-1, None)}.get(if_several, slice(1))
    unmatched = [dict.fromkeys(names)] if if_missing == "keep" else []
    return [row | added for row, matches in zip(rows, found, strict=True) for added in matches[chosen] or unmatched]


def _in_doubt(index: dict[Hashable, list[Row]], wanted: Sequence[Hashable], *, even_if_equal: bool) -> list[int]:
    """The rows whose key has several matches."""
    keys = {key for key, rows in index.items() if len(rows) > 1 and (even_if_equal or rows.count(rows[0]) < len(rows))}
    return [at for at, key in enumerate(wanted) if key in keys] if keys else []


def _free_names(wanted: list[str], taken: list[str]) -> list[str]:
    names: list[str] = []
    for name in wanted:
        free, number = name, 1
        while free in taken or free in names:
            number += 1
            free = f"{name} {number}"
        names.append(free)
    return names
