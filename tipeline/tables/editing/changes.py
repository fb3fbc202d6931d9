"""What adding to a table and updating one have in common, whatever the file format."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby

from tipeline.sdk import Context, DataError, Row, describe
from tipeline.tables.common.grid import Grid, is_blank, listed
from tipeline.tables.common.names import column_named, find_column, folded, match_key
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.common.profile import cell_at
from tipeline.tables.common.questions import Asker
from tipeline.tables.editing.column_kinds import Cells
from tipeline.tables.layout.body import Layout
from tipeline.tables.reading.reader import FoundTable

_ALIKE = 0.8
_ROWS_LOOKED_AT = 200


def asker_for(run: Context, table: FoundTable, options: ReadOptions) -> Asker:
    names = {at: name for name, at in table.positions.items()}
    return Asker(table.grid, run.ask, options.answers, names, run.signs_of)


def cropped(grid: Grid, left: int = 0, right: int | None = None) -> Grid:
    """A copy, since finding a table may fill in cells."""
    stop = None if right is None else right + 1
    return replace(grid, rows=[[""] * min(left, len(row)) + row[left:stop] for row in grid.rows])


def blocks_of(grid: Grid) -> list[range]:
    """The runs of columns between those that are empty from top to bottom."""
    used = sorted({at for row in grid.rows[:_ROWS_LOOKED_AT] for at, cell in enumerate(row) if not is_blank(cell)})
    runs = [[at for _, at in run] for _, run in groupby(enumerate(used), lambda pair: pair[1] - pair[0])]
    return [range(run[0], run[-1] + 1) for run in runs]


def place_columns(table: FoundTable, names: Sequence[str], ask: Asker) -> tuple[dict[str, int], list[str]]:
    """Where each column that the file has is in the grid, and the names of those that have to be added."""
    places = {name: table.positions[name] for name in names if name in table.positions}
    for name in names:
        found = find_column(name, table.positions)
        if found is not None and table.positions[found] not in places.values():
            places[name] = table.positions[found]
    for name in [name for name in names if name not in places]:
        free = [heading for heading, at in table.positions.items() if at not in places.values()]
        if (likely := resembling(name, free)) is not None:
            message = f"{table.grid.name} has no column “{name}”. Does that mean “{likely}”?"
            choices = {"same": f"Yes, write to “{likely}”", "new": f"No, add the column “{name}”"}
            if ask(f"column “{name}”", message, choices, table.layout.body[-3:]) == "same":
                places[name] = table.positions[likely]
    return places, [name for name in names if name not in places]


def confirm_addition(table: FoundTable, places: Collection[str], added: Sequence[str], ask: Asker) -> None:
    """Before rows are added that have none of the columns."""
    grid, layout = table.grid, table.layout
    if added and not places:
        message = (
            f"The rows have none of the columns of {grid.name}. They have {listed(added)}, "
            f"and the file has {listed(list(table.positions))}."
        )
        ask("other columns", message, {"add": "Add them as new columns"}, layout.body[-3:])


def subtotals(layout: Layout) -> list[int]:
    """The rows that close a group, if the table has several groups."""
    between = [row for row in layout.totals if layout.body and layout.body[0] < row < layout.body[-1]]
    return between and between + [row for row in layout.totals if row > layout.body[-1]][:1]


def confirm_group(table: FoundTable, rows: Sequence[Cells], ask: Asker) -> None:
    """New rows go into the last group. A column that names the groups tells whether they belong there."""
    grid, layout = table.grid, table.layout
    if not (closing := subtotals(layout)):
        return
    groups = [list(run) for _, run in groupby(layout.body, lambda row: bisect(closing, row))]
    start = f"{grid.name} has groups of rows, with subtotals on {grid.where(*closing)}."
    for name, column in table.positions.items():
        names = [{folded(cell_at(grid.rows[row], column)) for row in group} - {""} for group in groups]
        given = {folded(row[column]) for row in rows if row.get(column) is not None}
        is_repeated = len(layout.body) > len(groups) and len(set().union(*names)) == len(groups)
        if given and is_repeated and all(len(each) == 1 for each in names):
            if given == names[-1]:
                return
            if given & set().union(*names[:-1]):
                raise DataError(
                    f"{start} Rows can only be added to the last group, and these have another “{name}”.",
                    fix="Write the rows to a sheet without subtotals, and have the subtotals refer to that.",
                )
    shown = [row for row in sorted({*layout.body, *layout.totals})[-8:] if row < len(grid.rows)]
    ask("group", f"{start} Where do new rows go?", {"last": "Into the last group"}, shown)


def resembling(name: str, headings: Iterable[str]) -> str | None:
    """The heading that a name may be a slip for. Sales 2026 is none for Sales 2025."""

    def likeness(heading: str) -> float:
        one, other = _plain(name), _plain(heading)
        if re.findall(r"\d+", one) != re.findall(r"\d+", other) or not one or not other:
            return 0
        return 1 if len(one) > 2 and sorted(one) == sorted(other) else SequenceMatcher(None, one, other).ratio()

    best = max(headings, key=likeness, default=None)
    return best if best is not None and likeness(best) >= _ALIKE else None


def _plain(name: str) -> str:
    """Without accents, signs, and a unit in brackets."""
    return re.sub(r"(?<=.)[(\[].*[)\]]$|\W", "", unicodedata.normalize("NFKD", folded(name)))


def find_row(table: FoundTable, key: Row) -> int:
    """The place in the grid of the one row that has these values."""
    if not key:
        raise DataError("The key is empty.", fix="Name a column that tells the rows apart, and its value in this row.")
    matches: Iterable[int] = range(len(table.layout.body))
    for name, value in key.items():
        cells = table.values[list(table.positions).index(column_named(name, table.positions))]
        wanted_key = match_key(value)
        matches = [at for at in matches if match_key(cells[at]) == wanted_key]
    found = [table.layout.body[at] for at in matches]
    if len(found) == 1:
        return found[0]
    wanted = " and ".join(f"{name} is {describe(value)}" for name, value in key.items())
    if not found:
        raise DataError(f"{table.grid.name} has no row where {wanted}.", fix="Check the key, and the row in the file.")
    raise DataError(
        f"{table.grid.name} has {len(found)} rows where {wanted}: {table.grid.where(*found)}.",
        fix="Add a column to the key that tells them apart.",
    )
