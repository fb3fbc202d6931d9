"""Replaces the rows of a CSV file that exists. It keeps its form, its title and its total."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tipeline.sdk import Context, DataError, Row
from tipeline.tables.common.grid import Grid, is_blank
from tipeline.tables.common.names import folded
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import label_of
from tipeline.tables.formats.delimited import ONE_COLUMN, parse_delimited
from tipeline.tables.reading.reader import existing_table
from tipeline.tables.writing.csv_editor import DelimitedFile
from tipeline.tables.writing.csv_format import Dialect, delimited_text, dialect_of, encoded, new_dialect

_FIRST_ROWS = 200
_LAST_ROWS = 6


def replace_delimited(
    run: Context, path: Path, names: Sequence[str], rows: list[Row], options: ReadOptions, *, escape_formulas: bool
) -> None:
    dialect, encoding, mark = new_dialect(path, options, escape_formulas=escape_formulas), options.encoding, b""
    grid = None
    with suppress(DataError):  # What is no table has no form to keep.
        old = run.files.read_decoded(path, None, options.locale)
        if not encoding and (old.mark or old.encoding != "utf-8" or not old.text.isascii()):
            encoding, mark = old.encoding, old.mark
        grid = parse_delimited(path.name, old.text, "")
        line_end = re.search("\r\n?|\n", old.text)
        dialect = _kept(run, grid, replace(dialect, line_end=line_end[0] if line_end else dialect.line_end), options)
    if grid and (_has_title(grid) or _keeps_total(grid, names)):
        file = DelimitedFile(
            run,
            path,
            ReadOptions(header_row=options.header_row, answers=options.answers),
            (),
            escape_formulas=escape_formulas,
        )
        layout = file.table.layout
        if file.can_replace(names) and file.has_form(dialect.delimiter, options):
            file.replace(names, rows)
            return
        if layout.header:
            message = f"{path.name} has a title, which does not fit these rows or the step's settings."
            ask = Asker(grid, run.ask, options.answers, signs_of=run.signs_of)
            ask("whole file", message, {"replace": "Replace all that is in it"}, range(len(grid.rows)))
    run.files.write_bytes(path, mark + encoded(path.name, delimited_text(dialect, names, rows), encoding))


def _kept(run: Context, grid: Grid, new: Dialect, options: ReadOptions) -> Dialect:
    """The file's own, but for what the step names."""
    first = next((at for at, row in enumerate(grid.rows) if sum(not is_blank(cell) for cell in row) > 1), None)
    if options.locale or grid.delimiter == ONE_COLUMN or first is None:
        return new
    new = new if options.delimiter else replace(new, delimiter=grid.delimiter)
    with suppress(DataError):
        start = replace(grid, rows=grid.rows[:_FIRST_ROWS])
        table = existing_table(run, start, ReadOptions(header_row=grid.number(first), keep_all_rows=True))
        old = dialect_of(table, new)
        has_iso_dates = any(re.match(r"\d{4}-\d\d-\d\d", cell) for row in start.rows[first:] for cell in row)
        is_shown = table.conventions.mark or not options.delimiter
        mark = old.decimal_mark if is_shown and new.delimiter != "," else new.decimal_mark
        return replace(new, decimal_mark=mark, date_format=new.date_format if has_iso_dates else old.date_format)
    return new


def _keeps_total(grid: Grid, names: Sequence[str]) -> bool:
    """Whether it seems to end in one, and to have the same columns."""
    headings = set(map(folded, grid.rows[0])) if grid.rows else set()
    labels = (label_of(cell) for row in grid.rows[1:][-_LAST_ROWS:] for cell in row)
    has_total = any(label and label.meaning in ("total", "opening or closing balance") for label in labels)
    return has_total and headings >= set(map(folded, names))


def _has_title(grid: Grid) -> bool:
    """A file that a step wrote starts with a heading over every column."""
    counts = [count for row in grid.rows[:_FIRST_ROWS] if (count := sum(not is_blank(cell) for cell in row))]
    return bool(counts) and counts[0] < max(counts)
