"""A sum passes over the text "12.5". So text that is written under numbers, dates or times becomes one, as if typed."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date, time, timedelta
from functools import cache

from tipeline.sdk import Value, display, number_parser, operations
from tipeline.sdk.durations import clock_seconds, clock_text, time_unit
from tipeline.tables.columns.column_types import ORDER_NAMES
from tipeline.tables.columns.date_columns import spelled
from tipeline.tables.columns.percentages import shifted
from tipeline.tables.columns.time_columns import has_dotted_hours
from tipeline.tables.common import dates
from tipeline.tables.common.file_locale import conventions_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.stored_values import are_durations
from tipeline.tables.common.words import is_placeholder, subject_of
from tipeline.tables.reading.reader import FoundTable

Cells = Mapping[int, Value]
"""A row's values by column."""

_ROWS_LOOKED_AT = 20


class ColumnKinds:
    def __init__(self, table: FoundTable, ask: Asker, locale: str, summed: Collection[int] = ()) -> None:
        """`summed` columns are for numbers even while they are empty."""
        self._table, self._ask, self._summed = table, ask, summed
        self._given = conventions_of(locale)
        self._is_text_file = table.grid.unit == "line"
        self.kind = cache(self._kind_of)

    def suited(self, rows: Sequence[Cells]) -> list[dict[int, Value]]:
        result = [dict(row) for row in rows]
        kinds = {at: self.kind(at) or self._first_kind(at, rows) for at in {at for row in rows for at in row}}
        for column in (column for column, kind in kinds.items() if kind is timedelta):
            for row in (row for row in result if column in row):
                row[column] = self._duration(column, row[column])
        for column in {column for row in rows for column, value in row.items() if type(value) is str}:
            if (kind := kinds[column]) in (float, date):
                texts = list(dict.fromkeys(text for row in rows if type(text := row.get(column)) is str))
                read = self._dates(column, texts) if kind is date else {t: self._number(column, t) for t in texts}
                for row in result:
                    if type(text := row.get(column)) is str:
                        row[column] = read.get(text, text)
        for column, formats in self._table.grid.percents.items():
            if any(formats.get(at) == "literal" for at in self._table.layout.body[-1:]):
                for row, given in zip(result, rows, strict=True):
                    if type(row.get(column)) in (int, float):
                        row[column] = self._before_percent_sign(column, row[column], given[column])
        return result

    def _first_kind(self, column: int, rows: Sequence[Cells]) -> type | None:
        """Of a sheet's column that is still empty."""
        if self._is_text_file or self._cells(column):
            return None
        if are_durations(row.get(column) for row in rows):
            return timedelta
        subject = subject_of(self._ask.names.get(column, ""))
        if subject in ("money", "measure", "count"):
            return timedelta if any(clock_seconds(row.get(column)) is not None for row in rows) else float
        return date if subject == "date" else None

    def _before_percent_sign(self, column: int, number: float, given: Value) -> float:
        """Where the format only adds the sign, 0.08 has to be stored as 8."""
        if abs(number) > 1 and "%" not in display(given):
            name = self._ask.names.get(column, "")
            message = f"{display(number)} is to go under “{name}”, which has percentages. Which is meant?"
            choices = {"percent": f"{display(number)}%", "number": f"{display(shifted(number, 2))}%"}
            if self._ask(f"percent in “{name}”", message, choices, ()) == "percent":
                return number
        return shifted(number, 2)

    def _duration(self, column: int, value: Value) -> Value:
        """A sheet counts them in days, so a bare 8.5 would be 204 hours."""
        if type(value) in (int, float):
            value = operations.plus("00:00", value, unit=time_unit(self._ask.names.get(column, "")))
        return value if (seconds := clock_seconds(value)) is None else timedelta(seconds=seconds)

    def _number(self, column: int, text: str) -> Value:
        typed = text.strip()
        if clock_seconds(typed) is not None and not self._cells(column):
            return self._duration(column, typed)
        if (seconds := clock_seconds(typed)) is not None and has_dotted_hours(self._ask.names.get(column, "")):
            return float(clock_text(round(seconds / 60) * 60).replace(":", "."))
        if clock_seconds(typed) is not None and time_unit(self._ask.names.get(column, "")) == "hours":
            return operations.hours(typed)
        if (seconds := clock_seconds(typed)) is not None and time_unit(self._ask.names.get(column, "")) == "minutes":
            return number_parser.whole_if_possible(seconds / 60)
        if number_parser.is_code(typed):
            return text
        readings = {
            mark: number for mark in number_parser.MARKS if (number := number_parser.parse(typed, mark)) is not None
        }
        if len(set(readings.values())) < 2:
            return next(iter(readings.values()), text)
        mark = self._given.mark
        if mark is None and self._is_text_file:
            # Programs write 2.500 for two and a half, whatever the file's decimal mark is.
            own = self._table.conventions.mark or ("," if self._table.grid.delimiter == ";" else ".")
            mark = None if own == "," and "." in typed else own
        if mark:
            return readings[mark]
        name = self._ask.names.get(column, "")
        choices = {"point": display(readings["."]), "comma": display(readings[","])}
        message = f"The text “{typed}” is to go under “{name}”, which has numbers. Which number is it?"
        return readings["." if self._ask(f"decimal mark of “{name}”", message, choices, ()) == "point" else ","]

    def _dates(self, column: int, texts: list[str]) -> dict[str, Value]:
        own = self._table.conventions.order if self._is_text_file else None
        readings: dict[str, dict[dates.Order, date]] = {}
        for text in texts:
            parsed = {order: dates.parse(text.strip(), order, self._given.language) for order in dates.ORDERS}
            month = None if self._is_text_file else dates.first_of_month(text.strip(), self._given.language)
            readings[text] = {order: found for order, day in parsed.items() if (found := day or month)}
        shown = {next(iter(days)) for days in readings.values() if len(days) == 1}
        order = shown.pop() if len(shown) == 1 else self._given.order or own
        shapes = {_shape(cell) for cell in self._cells(column) if type(cell) is str}
        read: dict[str, Value] = {}
        for text, days in readings.items():
            if len(set(days.values())) > 1:
                chosen = order if order in days else "dmy" if dates.uses_points(text.strip()) else None
                days = {(chosen := chosen or self._asked_order(column, text, days)): days[chosen]}
            is_like_the_others = _shape(text) in shapes and (len(days) > 1 or own in days)
            if days and not is_like_the_others:
                read[text] = next(iter(days.values()))
        return read

    def _asked_order(self, column: int, text: str, days: Mapping[dates.Order, date]) -> dates.Order:
        name = self._ask.names.get(column, "")
        message = f"The text “{text}” is to go under “{name}”, which has dates. Which day is it?"
        choices = {ORDER_NAMES[order]: spelled(day) for order, day in days.items()}
        answer = self._ask(f"date order of “{name}”", message, choices, ())
        return next(order for order in days if ORDER_NAMES[order] == answer)

    def _cells(self, column: int) -> list[Value]:
        rows, body = self._table.grid.rows, self._table.layout.body
        return [cell for at in body[-_ROWS_LOOKED_AT:] for cell in rows[at][column : column + 1] if cell != ""]

    def _kind_of(self, column: int) -> type | None:
        cells = self._cells(column)
        if self._is_text_file:
            values = dict(zip(self._table.positions.values(), self._table.values, strict=True))
            cells = [value for value in values.get(column, [])[-_ROWS_LOOKED_AT:] if value is not None]
        cells = [cell for cell in cells if not (type(cell) is str and is_placeholder(cell))]
        if all(type(cell) in (int, float) for cell in cells) and (cells or column in self._summed):
            return float
        if cells and all(isinstance(cell, time | timedelta) for cell in cells):
            return timedelta
        return date if cells and all(isinstance(cell, date) for cell in cells) else None


def _shape(text: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", text.strip()))
