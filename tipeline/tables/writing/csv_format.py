"""How values are written in a CSV file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

from tipeline.sdk import DataError, Row, Value, display
from tipeline.sdk.number_parser import Mark, is_negative_figure
from tipeline.tables.common import dates
from tipeline.tables.common.file_locale import conventions_of
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.common.stored_values import as_text
from tipeline.tables.formats.delimited import ONE_COLUMN, named_delimiter
from tipeline.tables.reading.reader import FoundTable

_FORMULA = re.compile(r"'*[=+@-].|[\t\r\n]+[=+@-]", re.DOTALL)
_SPECIAL = re.compile(r'["\r\n;\t|]|,(?![0-9])|^ | $')
_DATE_IN_DIGITS = re.compile(r"\s*\d\d?([/.-])\d\d?\1\d{2,4}\b")


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    line_end: str = "\r\n"
    decimal_mark: Mark = "."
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
        return self.quoted(text)

    def quoted(self, text: str) -> str:
        """Other delimiters are quoted too: a spreadsheet that splits at them would start a new cell there."""
        needs_quotes = self.delimiter in text or _SPECIAL.search(text)
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text

    def line(self, values: Iterable[Value]) -> str:
        return (self.delimiter.join(map(self.field, values)) or '""') + self.line_end

    def _date(self, day: date) -> str:
        text = day.strftime(self.date_format) if day.year >= 1000 else day.isoformat()[:10]
        return f"{text} {day.isoformat()[11:]}" if isinstance(day, datetime) else text


def new_dialect(path: Path, options: ReadOptions, *, escape_formulas: bool) -> Dialect:
    mark: Mark = conventions_of(options.locale).mark or "."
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


def dialect_of(table: FoundTable, dialect: Dialect) -> Dialect:
    conventions = table.conventions
    delimiter = "," if table.grid.delimiter == ONE_COLUMN else table.grid.delimiter
    sample = [cell for at in table.layout.body[:20] for cell in table.grid.rows[at]]
    with_points = any(re.fullmatch(r"-?\d+\.\d\d?", cell.strip()) for cell in sample)
    mark: Mark = conventions.mark or ("," if delimiter == ";" and not with_points else ".")
    date_format = dialect.date_format
    if written := next(filter(None, map(_DATE_IN_DIGITS.match, sample)), None):
        is_day_first = dates.uses_points(written[0].strip()) and not dates.may_start_with_year(sample)
        order = conventions.order or ("dmy" if is_day_first else None)
        if order in dates.ORDERS:
            date_format = written[1].join(("%d", "%m", "%Y") if order == "dmy" else ("%m", "%d", "%Y"))
    return replace(dialect, delimiter=delimiter, decimal_mark=mark, date_format=date_format)
