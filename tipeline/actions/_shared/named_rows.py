"""Rows with named columns, from a table as a web page or a PDF shows it."""

from collections.abc import Sequence
from itertools import count, zip_longest

from tipeline.sdk import Row


def named_rows(headings: Sequence[str], lines: Sequence[Sequence[str]]) -> list[Row]:
    """No cell is lost: a missing heading becomes "Column 3", and a repeated one "Amount 2"."""
    names: dict[str, None] = {}
    for position in range(max(map(len, [headings, *lines]))):
        name = " ".join(headings[position].split()) if position < len(headings) else ""
        name = name or f"Column {position + 1}"
        if name in names:
            name = next(free for number in count(2) if (free := f"{name} {number}") not in names)
        names[name] = None
    return [dict(zip_longest(names, line, fillvalue="")) for line in lines if any(line)]
