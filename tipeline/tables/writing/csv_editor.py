"""Changes the table in a CSV file. The lines that are not concerned stay as they are."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from tipeline.sdk import Context, Row
from tipeline.sdk.number_parser import Mark
from tipeline.tables.common.file_locale import conventions_of
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.names import find_column, folded
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.common.words import label_of
from tipeline.tables.editing.amounts import Amounts, written_like
from tipeline.tables.editing.changes import (
    asker_for,
    blocks_of,
    confirm_addition,
    confirm_group,
    cropped,
    find_row,
    place_columns,
    subtotals,
)
from tipeline.tables.editing.column_kinds import Cells, ColumnKinds
from tipeline.tables.editing.derived_columns import DerivedColumns
from tipeline.tables.editing.newest_first import order_on_top
from tipeline.tables.editing.total_rows import with_all_totals
from tipeline.tables.editing.typed_total import TypedTotal
from tipeline.tables.editing.typed_totals import TypedTotals
from tipeline.tables.formats.delimited import ONE_COLUMN, parse_delimited, raw_fields, split_lines
from tipeline.tables.reading.reader import existing_table
from tipeline.tables.writing.csv_format import Dialect, dialect_of, encoded
from tipeline.tables.writing.period_totals import PeriodTotals

_MOST_TOTALS = 5
_HEADING_ROWS = 30


class DelimitedFile:
    """New values are written the way that the file writes its own."""

    def __init__(
        self, run: Context, path: Path, options: ReadOptions, names: Sequence[str], *, escape_formulas: bool
    ) -> None:
        """`names` are the step's columns."""
        self._run = run
        self._path = path
        self._content = run.files.read_bytes(path)
        self._encoding = options.encoding
        self._decoded = run.files.read_decoded(path, options.encoding or None, options.locale)
        text = self._decoded.text
        self._lines = split_lines(text.removesuffix("\x1a"))
        self._whole = parse_delimited(path.name, text, options.delimiter)
        self.table = with_all_totals(existing_table(run, _own_columns(self._whole, names), options))
        line_end = found[0] if (found := re.search("\r\n?|\n", text)) else "\r\n"
        self._dialect = dialect_of(self.table, Dialect(line_end=line_end, escape_formulas=escape_formulas))
        self._ask = asker_for(run, self.table, options)
        self._kinds = ColumnKinds(self.table, self._ask, options.locale)
        self._derived = DerivedColumns(self.table, self._ask)
        self._totals = TypedTotals(self.table, self._ask, self._whole, self._derived.running(-1))
        self._amounts = cache(lambda column: Amounts(self.table, column, self._ask))

    def append(self, names: Sequence[str], rows: list[Row]) -> None:
        """Under the last row of data, which is above any total or notes."""
        layout = self.table.layout
        given = self._placed(names, rows)
        last = max([layout.header or 0, *layout.body[-1:]])
        places = [place for row in given[: _MOST_TOTALS + 1] if (place := self._total_like(row)) is not None]
        if given and len(set(places)) == len(given):  # A workflow that adds its total on every run.
            for place, row in zip(places, given, strict=True):
                self._set(place, dict.fromkeys(self.table.positions.values(), "") | self._fields(row, row))
        elif given:
            confirm_group(self.table, given, self._ask)
            cells = self._kinds.suited(given)
            if order := order_on_top(self.table, cells, self._derived.running(-1), self._ask):
                cells, given = [cells[at] for at in order], [given[at] for at in order]
            self._derived.complete(cells)
            (periods := PeriodTotals(self.table, self._ask)).note(cells)
            self._totals.found = periods.open_ones(self._totals.found, self._whole.rows)
            self._set_totals(self._totals.after_adding(last, cells[::-1] if order else cells))
            self._insert(layout.body[0] - 1 if order else last, cells, given)
        self._save()

    def can_replace(self, names: Sequence[str]) -> bool:
        """Whether rows with these columns fit under its title."""
        fits = not names or any(find_column(name, self.table.positions) for name in names)
        return fits and bool(self.table.positions)

    def has_form(self, delimiter: str, options: ReadOptions) -> bool:
        """Whether it is already written in the way that a step names."""
        if conventions_of(options.locale).mark not in (None, self._dialect.decimal_mark):
            return False
        is_named = (
            not options.encoding or encoded(self._path.name, self._decoded.text, options.encoding) == self._content
        )
        return is_named and delimiter == self._dialect.delimiter

    def replace(self, names: Sequence[str], rows: list[Row]) -> None:
        """The total stays and follows, unless the workflow brings its own."""
        layout = self.table.layout
        cells = self._kinds.suited(given := self._placed(names, rows))
        last = max([layout.header or 0, *layout.body[-1:]])
        self._derived.complete(cells, anew=True)
        has_own_total = any(self._total_like(row) is not None for row in given[-_MOST_TOTALS:])
        gone = layout.totals if has_own_total or self._is_total_added_as_text() else []
        if not gone and (closing := subtotals(layout)):
            grid = self.table.grid
            message = f"{grid.name} has subtotals on {grid.where(*closing)}, which the new rows lack."
            self._ask("subtotals", message, {"remove": "Remove them with the old rows"}, closing)
            gone = layout.totals
        if not gone:
            self._set_totals(self._totals.after_replacing(cells))
        self._remove([*(range(layout.body[0], last + 1) if layout.body else ()), *gone])
        self._insert(last, cells, given, anew=True)
        self._save()

    def update(self, key: Row, values: Row) -> None:
        row = find_row(self.table, key)
        given = {place: values[name] for name, place in self._columns(list(values)).items()}
        changes = self._derived.following(row, self._kinds.suited([given])[0], {})
        for at, cells in changes.items():
            self._set(at, self._fields(cells, given if at == row else {}, at))
        self._set_totals(self._totals.after_changing(changes))
        self._save()

    def _placed(self, names: Sequence[str], rows: list[Row]) -> list[Cells]:
        places = self._columns(names, are_new_rows=True) if rows else {}
        return [{at: row.get(name) for name, at in places.items()} for row in rows]

    def _is_total_added_as_text(self) -> bool:
        """“Add to a file” does not end its line as “Write a table” does, and will add it again."""
        lines = [self._lines[self._span(row).start] for row in self.table.layout.totals[-1:]]
        return self._dialect.line_end == "\r\n" and any(not line.endswith("\r\n") for line in lines)

    def _total_like(self, row: Cells) -> int | None:
        """The total under the file's rows that has the same label, or one like it: Total March for Total April."""
        layout, grid = self.table.layout, self.table.grid
        texts = [value for value in row.values() if type(value) is str and label_of(value)]
        labels = {label for label in map(label_of, texts) if label and label.meaning == "total"}
        under = [at for at in layout.totals if at > max(layout.body[-1:], default=-1)]
        same = [at for at in under if not set(map(folded, texts)).isdisjoint(map(folded, grid.rows[at]))]
        return next(iter(same or [at for at in under if not labels.isdisjoint(map(label_of, grid.rows[at]))]), None)

    def _fields(self, cells: Cells, given: Cells, row: int | None = None, *, anew: bool = False) -> dict[int, str]:
        fields = {}
        for column, value in cells.items():
            if type(value) in (int, float) and self._kinds.kind(column) is float and math.isfinite(value):
                amounts = self._amounts(column)
                figure, marks = amounts.shown(value, given.get(column), row, anew=anew)
                fields[column] = self._dialect.quoted(amounts.text(figure, marks, self._dialect.decimal_mark))
            else:
                if row is not None:
                    self._amounts(column).note_change(row)
                fields[column] = self._dialect.field(value)
        return fields

    def _insert(self, after: int, rows: Sequence[Cells], given: Sequence[Cells], *, anew: bool = False) -> None:
        dialect, last = self._dialect, self._span(after).stop - 1
        width = max([len(self._whole.rows[self.table.layout.header or 0]), *(max(r) + 1 for r in rows[:1] if r)])
        if rows and self._lines[last] and not self._lines[last].endswith(("\r", "\n")):
            self._lines[last] += dialect.line_end
        fields = (self._fields(row, raw, anew=anew) for row, raw in zip(rows, given, strict=True))
        lines = (dialect.delimiter.join(row.get(at, "") for at in range(width)) or '""' for row in fields)
        self._lines[last] += "".join(line + dialect.line_end for line in lines)

    def _remove(self, rows: Sequence[int]) -> None:
        for span in map(self._span, rows):
            self._lines[span] = [""] * (span.stop - span.start)

    def _columns(self, names: Sequence[str], *, are_new_rows: bool = False) -> dict[str, int]:
        layout = self.table.layout
        places, added = place_columns(self.table, names, self._ask)
        if are_new_rows:
            confirm_addition(self.table, places, added, self._ask)
        if added:
            places |= {
                name: at
                for at, name in enumerate(
                    added, max(*self.table.positions.values(), blocks_of(self._whole)[-1][-1]) + 1
                )
            }
            self._set(layout.header or 0, {places[name]: self._dialect.field(name) for name in added})
            for row in (*layout.body, *layout.totals):
                self._set(row, {places[name]: "" for name in added})
        return places

    def _set_totals(self, totals: list[TypedTotal]) -> None:
        for total in totals:
            row, column = total.cell
            old, new = self._whole.rows[row][column], self._totals.written(total)
            mark: Mark = "," if self._dialect.decimal_mark == "," and old.strip().isdecimal() else self._totals.mark
            text = new if isinstance(new, str) else written_like(old, total.value, mark)
            self._set(row, {column: self._dialect.quoted(text)})

    def _set(self, row: int, values: Mapping[int, str]) -> None:
        span = self._span(row)
        old = "".join(self._lines[span])
        record = old.rstrip("\r\n")
        fields = raw_fields(record, self.table.grid.delimiter)
        if self.table.grid.delimiter == ONE_COLUMN:
            fields = [self._dialect.field(self.table.grid.rows[row][0])] if "," in record else fields
        fields += [""] * (max(values, default=0) + 1 - len(fields))
        for place, value in values.items():
            fields[place] = value
        new = self._dialect.delimiter.join(fields) + old[len(record) :]
        self._lines[span] = [""] * (span.stop - span.start - 1) + [new]  # The other rows keep their line numbers.

    def _span(self, row: int) -> slice:
        grid = self.table.grid
        return slice(grid.number(row) - 1, grid.number(row + 1) - 1 if row + 1 < len(grid.rows) else len(self._lines))

    def _save(self) -> None:
        old, text = self._decoded, "".join(self._lines)
        if self._content.isascii() and old.encoding == "utf-8" and not self._encoding:
            content = encoded(self._path.name, text, "")  # Such a file has no encoding of its own yet.
        elif text.startswith(old.text):
            content = self._content + encoded(self._path.name, text[len(old.text) :], old.encoding)
        else:
            content = old.mark + encoded(self._path.name, text, old.encoding)
        if content.startswith(self._content):
            self._run.files.append(self._path, content[len(self._content) :])
        else:
            self._run.files.write_bytes(self._path, content)


def _own_columns(grid: Grid, names: Sequence[str]) -> Grid:
    """Without what stands beyond an empty column and has none of these headings, such as a summary."""
    blocks, wanted = blocks_of(grid), set(map(folded, names))
    rows = grid.rows[:_HEADING_ROWS] if len(blocks) > 1 else []
    own = [
        block for block in blocks if any(wanted.intersection(map(folded, r[block.start : block.stop])) for r in rows)
    ]
    return cropped(grid, own[0].start, own[-1][-1]) if own else grid
