"""The one reader: from a file to a grid, from the grid to a table, from the table to rows."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import repeat, zip_longest
from pathlib import Path

from tipeline.actions._tabular import limits
from tipeline.actions._tabular.addresses import letters, parse_area
from tipeline.actions._tabular.collector import without_collector
from tipeline.actions._tabular.columns import Typist, native
from tipeline.actions._tabular.conventions import Conventions, conventions_of
from tipeline.actions._tabular.grid import Grid, is_blank
from tipeline.actions._tabular.layout import Layout, find_header, find_layout, looks_like_data
from tipeline.actions._tabular.loading import load_grid
from tipeline.actions._tabular.names import column_named, folded
from tipeline.actions._tabular.options import Options
from tipeline.sdk import Context, DataError, Row, Value, display


@dataclass
class FoundTable:
    grid: Grid
    layout: Layout
    positions: dict[str, int]
    """Where each column is in the grid."""
    values: list[list[Value]]
    """Column by column."""
    conventions: Conventions

    def rows(self) -> list[Row]:
        with without_collector():
            return list(map(dict, map(zip, repeat(list(self.positions)), zip(*self.values, strict=True))))


def read_table(run: Context, path: Path, options: Options) -> list[Row]:
    with without_collector():
        grid = load_grid(run, path, options)
        run.check()
        return find_table(grid, options, run.warn).rows()


def find_table(grid: Grid, options: Options, warn: Callable[[str], None]) -> FoundTable:
    if options.fill_merged:
        grid.fill_merged()
    left, closed = _crop(grid, options.range) if options.range else (0, False)
    header = _header(grid, options, warn)
    layout = find_layout(grid, warn, header, all_rows=options.keep_all_rows or closed or grid.unit == "item")
    headings = [] if header is None else grid.rows[header]
    records = [grid.rows[at] for at in layout.body]
    if grid.unit == "line" and header is not None:
        _check_lengths(grid, layout.body, headings, warn)
    limits.check_cells(grid.name, len(records), max(map(len, (headings, *records))))
    cells: list[Sequence[Value]] = list(zip_longest(*records, fillvalue=""))
    cells += [[""] * len(records)] * (len(headings) - len(cells))
    positions = _positions(headings, cells, left)
    if not positions:
        if grid.unit != "item":
            warn(f"{grid.name} is empty.")
        return FoundTable(grid, layout, {}, [], conventions_of(options.locale))
    wanted = {column_named(name, positions): kind for name, kind in options.types.items()}
    chosen = {name: column_named(name, positions) for name in options.columns or positions}
    typist = Typist(grid, layout.body, conventions_of(options.locale), options.empty_values, warn)
    for name, heading in chosen.items():
        typist.add(name, cells[positions[heading]], wanted.get(heading))
    positions = {name: positions[heading] for name, heading in chosen.items()}
    return FoundTable(grid, layout, positions, typist.values(), typist.conventions())


def existing_table(run: Context, grid: Grid, options: Options) -> FoundTable:
    """For a step that changes the table."""
    return find_table(grid, options, lambda _: None)


def _crop(grid: Grid, text: str) -> tuple[int, bool]:
    """Empty what is outside the range. Returns its first column, and whether it names its last row."""
    area = parse_area(text)
    if ":" not in text:
        area = area._replace(bottom=limits.MAX_SHEET_ROWS - 1, right=limits.MAX_SHEET_COLUMNS - 1)
    closed = area.bottom < limits.MAX_SHEET_ROWS - 1
    grid.rows = [
        row[area.left : area.right + 1] if at >= area.top else []
        for at, row in enumerate(grid.rows[: area.bottom + 1] if closed else grid.rows)
    ]
    return area.left, closed


def _header(grid: Grid, options: Options, warn: Callable[[str], None]) -> int | None:
    if grid.unit == "item":
        return 0
    if options.header_row == 0:
        return None
    if options.header_row:
        header = bisect_right(grid.numbers, options.header_row) - 1 if grid.numbers else options.header_row - 1
        if header >= len(grid.rows) or all(map(is_blank, grid.rows[header])):
            raise DataError(
                f"There are no headings on {grid.unit} {options.header_row} of {grid.name}.",
                fix="Correct Header row, or leave it empty to have the headings found.",
            )
        return header
    found = find_header(grid, options.columns)
    if found is not None:
        is_confirmed = options.columns and set(map(folded, options.columns)) <= set(map(folded, grid.rows[found]))
        if not is_confirmed and (titles := [at for at in range(found) if not all(map(is_blank, grid.rows[at]))]):
            warn(
                f"Left out {grid.where(*titles)} of {grid.name}, above the headings on {grid.where(found)}. "
                "Set Header row or Columns to confirm or correct this."
            )
        if looks_like_data(grid.rows[found]):
            warn(
                f"The headings on {grid.where(found)} of {grid.name} look like data. "
                "Set Header row to their row, or to 0 if there are none."
            )
    return found


def _check_lengths(grid: Grid, body: list[int], headings: list[Value], warn: Callable[[str], None]) -> None:
    """A field too many has pushed the others into the wrong columns, even if the last of them is empty."""
    rows, width = grid.rows, len(headings)
    lengths = Counter(len(rows[at]) for at in body)
    if lengths.keys() <= {width}:
        return
    usual = max(width, lengths.most_common(1)[0][0])  # Some programs end each line of data with a delimiter.
    if long := [at for at in body if len(rows[at]) > usual or "".join(rows[at][width:]).strip()]:
        others = f" So have {len(long) - 1:,} more lines." if len(long) > 2 else ""
        raise DataError(
            f"Line {grid.number(long[0])} of {grid.name} has {len(rows[long[0]])} fields, "
            f"but there are {width} headings.{others}",
            cause=f"A value on {grid.where(*long)} probably holds the delimiter, {grid.delimiter!r}, without quotes.",
            fix="Put that value in quotation marks, or export the file again. "
            "If the headings or the delimiter were mistaken, set Header row or Delimiter.",
        )
    named = max(at for at, heading in enumerate(headings) if heading.strip()) + 1
    if short := [at for at in body if len(rows[at]) < named]:
        warn(f"{grid.name} has too few fields on {grid.where(*short)}. The last columns are read as empty there.")


def _positions(headings: list[Value], cells: list[Sequence[Value]], left: int) -> dict[str, int]:
    """Of the columns that have a heading or a value."""
    names = {}
    for at, (heading, column) in enumerate(zip_longest(headings, cells, fillvalue="")):
        name = " ".join(unicodedata.normalize("NFC", display(native(heading))).replace("\u200b", "").split())
        if name or not all(map(is_blank, column)):
            names[at] = re.sub("^'(?='*[=+@-].)", "", name)
    return dict(zip(column_names(list(names.values()), [left + at for at in names]), names, strict=True))


def column_names(headings: list[str], places: Sequence[int] = ()) -> list[str]:
    """A different name for each column, so that none hides another."""
    names: dict[str, None] = {}
    taken, repeats = set(headings), Counter[str]()
    for place, name in zip(places or range(len(headings)), headings, strict=True):
        if not name or name in names:
            stem = name = name or f"Column {letters(place)}"
            while name in taken:
                repeats[stem] += 1
                name = f"{stem} {repeats[stem] + 1}"
            taken.add(name)
        names[name] = None
    return list(names)


def rows_as_they_are(grid: Grid) -> list[Row]:
    """The rows under the first one that is not empty. Nothing is left out and nothing is converted."""
    headings, *records = [row for row in grid.rows if not all(map(is_blank, row))] or [[]]
    cells: list[Sequence[Value]] = list(zip(*records, strict=True))
    positions = _positions(headings, cells, 0)
    return [{name: native(record[at]) for name, at in positions.items()} for record in records]
