"""An export may say, in its title or under its rows, that it has only some of the records."""

import re
from collections.abc import Iterator

from tipeline.sdk import display
from tipeline.tables.common.grid import ANOTHER_TABLE, Grid
from tipeline.tables.common.questions import Asker

_RECORDS = r"(?:records|rows|results|entries|datensätze|zeilen|einträge)"
_COUNT = r"(\d{1,3}(?:[,.]\d{3})+|\d+)"
_STATED = re.compile(rf"(?:^|\b(?:of|von) ){_COUNT} {_RECORDS}\b|^(?:total )?{_RECORDS}:? {_COUNT}$", re.IGNORECASE)
_CUT_OFF = re.compile(
    rf"\b(?:limited to|truncated (?:to|at|after)|only)(?: the)?(?: first)? {_COUNT} {_RECORDS}\b", re.IGNORECASE
)
_PAGE = re.compile(r"\b(?:page|seite) (\d+) (?:of|von) (\d+)\b", re.IGNORECASE)
_LONGEST = 200


def confirm_complete(grid: Grid, count: int, ask: Asker) -> None:
    """`count` is the number of records that the file has."""
    if ANOTHER_TABLE in grid.left_out.values():
        return  # A count may be that of another table.
    lines = {at: " ".join(" ".join(map(display, grid.rows[at])).split())[:_LONGEST] for at in grid.left_out}
    for at, words in _signs_of_more(lines, count):
        message = f"{grid.name} says “{words}” on {grid.where(at)}, and has {count:,} rows. Some may be missing."
        ask("incomplete file", message, {"accept": "Go on with the rows that it has"}, [at])
        return


def _signs_of_more(lines: dict[int, str], count: int) -> Iterator[tuple[int, str]]:
    pages = {}
    for at, line in lines.items():
        if (found := _STATED.search(line)) and _number(found[1] or found[2]) > count:
            yield at, found[0]
        if (found := _CUT_OFF.search(line)) and _number(found[1]) <= count:
            yield at, found[0]
        if found := _PAGE.search(line):
            pages[int(found[1]), int(found[2])] = at, found[0]
    if pages and (last := max(pages))[0] < last[1]:
        yield pages[last]


def _number(text: str) -> int:
    return int(re.sub(r"\D", "", text))
