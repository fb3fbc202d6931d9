"""Making what several people typed alike."""

import re
from collections.abc import Callable
from typing import Annotated, Literal, TypeAlias

from tipeline.actions._tabular.names import columns_named, match_key
from tipeline.actions.table.fields import rows_help
from tipeline.sdk import Column, Effect, Field, Row, Table, Value, action, is_empty

LetterCase: TypeAlias = Literal["capitalizeEachWord", "upperCase", "lowerCase", "unchanged"]

_WORD = re.compile(r"\w[\w'’]*")
_CASES: dict[LetterCase, Callable[[str], str]] = {
    "capitalizeEachWord": lambda text: _WORD.sub(lambda word: word[0].capitalize(), text),
    "upperCase": str.upper,
    "lowerCase": str.lower,
    "unchanged": str,
}


@action(Effect.PURE, title="Tidy columns", sentence="Tidy {columns} in {rows}", result="rows", everyday=True,
        keywords="clean trim spaces proper case spelling replace standardize fill down")  # fmt: skip
@rows_help
def tidy(
    rows: Table,
    columns: list[Column],
    letter_case: LetterCase = "capitalizeEachWord",
    replace: Annotated[dict[str, Value] | None, Field(label="Replace these values", advanced=True)] = None,
    fill_down: Annotated[bool, Field(label="Fill empty cells from above", advanced=True)] = False,
) -> list[Row]:
    """Writes the texts of some columns alike, so that "paid ", "PAID" and "Paid" are one value to a filter.

    Args:
        columns: The columns to tidy. Their texts lose outer and repeated spaces; numbers and dates stay.
        letter_case: How the texts are written afterwards.
        replace: For a whole value, in any letter case, what to put in its place, such as Canceled: Cancelled.
        fill_down: Give an empty cell the value above it, as where a name stands only on the first row of its group.
    """
    recase, instead = _CASES[letter_case], {match_key(old): new for old, new in (replace or {}).items()}
    tidied = [dict(row) for row in rows]
    for name in columns_named(columns, rows):
        above = None
        for row in tidied:
            cell = row.get(name)
            if isinstance(cell, str):
                cell = recase(" ".join(cell.split())) or None
            cell = instead.get(match_key(cell), cell)
            row[name] = above = above if fill_down and is_empty(cell) else cell
    return tidied
