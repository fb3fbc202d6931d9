"""Whether rows that were added to a table are still in it."""

from collections.abc import Hashable, Iterable

from tipeline.sdk import Value
from tipeline.sdk.same_text import text_key


def has_rows(table: Iterable[Iterable[Value]], added: Iterable[Iterable[Value]]) -> bool:
    """In any place and any order of columns, since people sort a table and add to it."""
    rows = [_texts_and_numbers(row) for row in table]
    return all(any(sought <= row for row in rows) for sought in map(_texts_and_numbers, added))


def _texts_and_numbers(row: Iterable[Value]) -> set[Hashable]:
    """Without dates and the like, which a file may give back in another spelling."""
    found: set[Hashable] = set()
    for cell in row:
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            found.add(round(cell, 2))
        elif isinstance(cell, str) and cell.strip().isdecimal():
            found.add(int(cell))
        elif isinstance(cell, str) and any(map(str.isalpha, cell)):
            found.add(text_key(cell).lstrip("'"))
    return found
