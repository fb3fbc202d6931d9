"""Making what several people typed alike."""

import re
from collections.abc import Callable, Iterable
from typing import Annotated, Literal, TypeAlias

from tipeline.actions.table.fields import rows_help
from tipeline.sdk import Column, Effect, Field, Row, Table, Value, action, is_empty
from tipeline.tables.common.names import columns_named, match_key

LetterCase: TypeAlias = Literal["capitalizeEachWord", "upperCase", "lowerCase", "unchanged"]

_WORD = re.compile(r"\w[\w'’]*")
_PREFIX = re.compile(r"^(Mc|[ODL]['’])(\w)(?=\w\w)")
_CASES: dict[LetterCase, Callable[[str], str]] = {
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
    instead = {match_key(old): new for old, new in (replace or {}).items()}
    tidied = [dict(row) for row in rows]
    for name in columns_named(columns, rows):
        above, recase = None, _CASES.get(letter_case) or _capitalizer(row.get(name) for row in rows)
        for row in tidied:
            cell = row.get(name)
            if isinstance(cell, str):
                cell = recase(" ".join(cell.split())) or None
            cell = instead.get(match_key(cell), cell)
            row[name] = above = above if fill_down and is_empty(cell) else cell
    return tidied


def _capitalizer(cells: Iterable[Value]) -> Callable[[str], str]:
    """A word that the column has as a name with inner capitals, such as MacLeod or GmbH, is written so everywhere."""
    spellings: dict[str, str] = {}
    for word in dict.fromkeys(_WORD.findall(" ".join(cell for cell in cells if isinstance(cell, str)))):
        if _has_inner_capitals(word):
            spellings.setdefault(word.lower(), word)
    return lambda text: _WORD.sub(lambda word: spellings.get(word[0].lower()) or _capitalized(word[0]), text)


def _has_inner_capitals(word: str) -> bool:
    """Not a slip of the shift key, such as PAid or pAID."""
    shape = "".join("A" if letter.isupper() else "a" if letter.islower() else "-" for letter in word)
    return "A" in shape[1:] and "Aa" in shape and "AA" not in shape and not shape.endswith("-A")


def _capitalized(word: str) -> str:
    return _PREFIX.sub(lambda found: found[1] + found[2].upper(), word.capitalize())
