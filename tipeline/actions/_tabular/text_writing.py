"""Tables in CSV files. When a file is changed, the lines that are not concerned stay as they are."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

from tipeline.actions._tabular import dates
from tipeline.actions._tabular.cells import as_text
from tipeline.actions._tabular.changing import asker_for, confirm_addition, find_row, place_columns
from tipeline.actions._tabular.conventions import conventions_of
from tipeline.actions._tabular.delimited import ONE_COLUMN, named_delimiter, parse_delimited, raw_fields, split_lines
from tipeline.actions._tabular.options import Options
from tipeline.actions._tabular.reading import FoundTable, existing_table
from tipeline.actions._tabular.typed_totals import TypedTotal, TypedTotals, with_lone_total, written_like
from tipeline.sdk import Context, DataError, Row, Value, display
from tipeline.sdk.numerals import Mark, is_negative_figure

_FORMULA = re.compile(r"'*[=+@-].|[\t\r\n]+[=+@-]", re.DOTALL)
_SPECIAL = re.compile(r'["\r\n;\t|]|,(?![0-9])|^ | $')
_DATE_IN_DIGITS = re.compile(r"\s*\d\d?([/.-])\d\d?\1\d{2,4}\b")


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    line_end: str = "\r\n"
    decimal_mark: str = "."
    date_format: str = "%Y-%m-%d"
    escape_formulas: bool = True

    def field(self, value: Value) -> str:
        if isinstance(value, float):
            text = display(value).replace(".", self.decimal_mark)
        elif isinstance(value, int):
            return display(value)
        elif isinstance(value, date):
            text = self._date(value)
        else:
            text = as_text(value)
            # A spreadsheet would run it. The apostrophe is the usual mark of text, and reading takes it off again.
            if self.escape_formulas and _FORMULA.match(text) and not is_negative_figure(text):
                text = f"'{text}"
        # Other delimiters are quoted too: a spreadsheet that splits at them would start a new cell there.
        needs_quotes = self.delimiter in text or _SPECIAL.search(text)
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text

    def line(self, values: Iterable[Value]) -> str:
        return (self.delimiter.join(map(self.field, values)) or '""') + self.line_end

    def _date(self, day: date) -> str:
        text = day.strftime(self.date_format) if day.year >= 1000 else day.isoformat()[:10]
        return f"{text} {day.isoformat()[11:]}" if isinstance(day, datetime) else text


def new_dialect(path: Path, options: Options, *, escape_formulas: bool) -> Dialect:
    mark = conventions_of(options.locale).mark or "."
    usual = "\t" if path.suffix.lower() in (".tsv", ".tab") else ";" if mark == "," else ","
    return Dialect(named_delimiter(options.delimiter) or usual, decimal_mark=mark, escape_formulas=escape_formulas)


def delimited_text(dialect: Dialect, names: Sequence[str], rows: list[Row]) -> str:
    return "".join([dialect.line(names), *(dialect.line(map(row.get, names)) for row in rows)]) if names else ""


def encoded(name: str, text: str, encoding: str) -> bytes:
    """Without a byte order mark, Excel takes UTF-8 for the computer's old code page."""
    try:
        return text.encode(encoding or ("ascii" if text.isascii() else "utf-8-sig"))
    except LookupError as error:
        raise DataError(f"There is no encoding “{encoding}”.", fix="Use utf-8, utf-16 or windows-1252.") from error
    except UnicodeEncodeError as error:
        raise DataError(
            f"{name} is in {encoding or 'utf-8'}, which has no character {text[error.start]!r}.",
            fix="Save the file as UTF-8.",
        ) from error


class DelimitedFile:
    """New values are written the way that the file writes its own."""

    def __init__(self, run: Context, path: Path, options: Options, *, escape_formulas: bool) -> None:
        self._run = run
        self._path = path
        self._content = run.files.read_bytes(path)
        self._encoding = options.encoding
        self._decoded = run.files.read_decoded(path, options.encoding or None, options.locale)
        text = self._decoded.text
        self._lines = split_lines(text.removesuffix("\x1a"))
        self.table = with_lone_total(
            existing_table(self._run, parse_delimited(path.name, text, options.delimiter), options)
        )
        line_end = found[0] if (found := re.search("\r\n?|\n", text)) else "\r\n"
        self._dialect = _dialect_of(self.table, Dialect(line_end=line_end, escape_formulas=escape_formulas))
        self._ask = asker_for(run, self.table, options)
        self._totals = TypedTotals(self.table, self._ask)

    def append(self, names: Sequence[str], rows: list[Row]) -> None:
        """Under the last row of data, which is above any total or notes."""
        layout = self.table.layout
        places = self._columns(names, are_new_rows=True) if rows else {}
        cells = [{at: row.get(name) for name, at in places.items()} for row in rows] if self._totals.found else []
        self._set_totals(self._totals.after_adding(max([layout.header or 0, *layout.body[-1:]]), cells))
        by_place = {place: name for name, place in places.items()}
        width = max(len(self.table.grid.rows[layout.header or 0]), max(places.values(), default=0) + 1)
        last = self._span(max([layout.header or 0, *layout.body[-1:]])).stop - 1
        if rows and not self._lines[last].endswith(("\r", "\n")):
            self._lines[last] += self._dialect.line_end
        order = [by_place.get(place) for place in range(width)]
        self._lines[last] += "".join(
            self._dialect.line(row.get(name) if name else None for name in order) for row in rows
        )
        self._save()

    def update(self, key: Row, values: Row) -> None:
        row = find_row(self.table, key)
        cells = {place: values[name] for name, place in self._columns(list(values)).items()}
        self._set(row, cells)
        self._set_totals(self._totals.after_changing(row, cells))
        self._save()

    def _columns(self, names: Sequence[str], *, are_new_rows: bool = False) -> dict[str, int]:
        layout = self.table.layout
        places, added = place_columns(self.table, names, self._ask)
        if are_new_rows:
            confirm_addition(self.table, places, added, self._ask)
        if added:
            places |= {name: at for at, name in enumerate(added, max(self.table.positions.values()) + 1)}
            self._set(layout.header or 0, {places[name]: name for name in added})
            for row in (*layout.body, *layout.totals):
                self._set(row, {places[name]: None for name in added})
        return places

    def _set_totals(self, totals: list[TypedTotal]) -> None:
        for total in totals:
            row, column = total.cell
            old = self.table.grid.rows[row][column]
            mark: Mark = "," if self._dialect.decimal_mark == "," and old.strip().isdecimal() else self._totals.mark
            text = written_like(old, total.value, mark)
            self._set(row, {column: text}, replace(self._dialect, escape_formulas=False))

    def _set(self, row: int, values: dict[int, Value], dialect: Dialect | None = None) -> None:
        span = self._span(row)
        old = "".join(self._lines[span])
        record = old.rstrip("\r\n")
        fields = raw_fields(record, self.table.grid.delimiter)
        if self.table.grid.delimiter == ONE_COLUMN:
            fields = [self._dialect.field(self.table.grid.rows[row][0])] if "," in record else fields
        fields += [""] * (max(values, default=0) + 1 - len(fields))
        for place, value in values.items():
            fields[place] = (dialect or self._dialect).field(value)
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


def _dialect_of(table: FoundTable, dialect: Dialect) -> Dialect:
    conventions = table.conventions
    delimiter = "," if table.grid.delimiter == ONE_COLUMN else table.grid.delimiter
    sample = [cell for at in table.layout.body[:20] for cell in table.grid.rows[at]]
    with_points = any(re.fullmatch(r"-?\d+\.\d\d?", cell.strip()) for cell in sample)
    mark = conventions.mark or ("," if delimiter == ";" and not with_points else ".")
    date_format = dialect.date_format
    if written := next(filter(None, map(_DATE_IN_DIGITS.match, sample)), None):
        order = conventions.order or ("dmy" if dates.uses_points(written[0].strip()) else None)
        if order in dates.ORDERS:
            date_format = written[1].join(("%d", "%m", "%Y") if order == "dmy" else ("%m", "%d", "%Y"))
    return replace(dialect, delimiter=delimiter, decimal_mark=mark, date_format=date_format)
