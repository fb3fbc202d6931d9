"""Gives the columns of a table their types. They are typed together, since one may show how another is meant."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from functools import partial

from tipeline.sdk import DataError, Value, describe, display, number_parser, to_json
from tipeline.sdk.currencies import sign_of
from tipeline.sdk.number_parser import Mark
from tipeline.tables.columns import date_columns, mistyped_marks, money, number_columns, percentages
from tipeline.tables.columns.directions import stated_figures
from tipeline.tables.columns.missing_years import with_title_year, with_years
from tipeline.tables.columns.swapped_dates import SwappedDates
from tipeline.tables.columns.text_column import Readings, Style, TextColumn
from tipeline.tables.common import dates
from tipeline.tables.common.cell_values import native
from tipeline.tables.common.dates import Order
from tipeline.tables.common.file_locale import Conventions, conventions_of
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.common.questions import Asker

DECIMAL_MARK, DATE_ORDER = "decimal mark", "date order"
"""The topics of two questions."""
MARK_NAMES: dict[Mark, str] = {".": "point", ",": "comma"}
ORDER_NAMES: dict[Order, str] = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}

_BOOLEANS = dict.fromkeys(("true", "wahr", "vrai", "verdadero"), True) | dict.fromkeys(
    ("false", "falsch", "faux", "falso"), False
)
_DATE_WITHIN = re.compile(r"\b\d\d?([/-])\d\d?\1\d{4}\b")


class Typist:
    """Without `ask`, what is in doubt stays text."""

    def __init__(
        self,
        columns: Sequence[TextColumn],
        titles: str,
        options: ReadOptions,
        ask: Asker | None,
        totals: Sequence[int] = (),
    ) -> None:
        self._ask, self._titles, self._totals = ask, titles, totals
        self._swapped = SwappedDates(ask) if ask else None
        self._starts: Sequence[Value] = ()
        """The dates of the last column with a heading such as From."""
        self.currencies: dict[TextColumn, str] = {}
        """Of the columns typed so far that show just one."""
        self._credit = options.credit
        self._given = conventions_of(options.locale)
        is_year_first = ask is not None and ask.knows(DATE_ORDER) == ORDER_NAMES["ymd"]
        with_texts = [column for column in columns if column.texts]
        self._numbers = {column: found for column in with_texts if (found := number_columns.as_numbers(column))}
        self._slips = {
            column: (readings, slips)
            for column, readings in self._numbers.items()
            if len(readings.styles) == 1 and (slips := mistyped_marks.with_other_digits(column))
        }
        """The columns whose decimal mark rests on a few texts that may be mistyped, each as it reads with those."""
        for column, (readings, slips) in self._slips.items():
            self._numbers[column] = number_columns.as_numbers(column, slips) or readings
        self._dates = {
            column: days
            for column in with_texts
            if column not in self._numbers and (days := date_columns.as_dates(column, self._given, is_year_first))
        }
        self._commas = {column for column, found in self._numbers.items() if found.styles == [","]}
        self.conventions = self._conventions(titles)
        """Those that were given, or else those on which all columns agree that can be read in only one way."""

    def typed(self, column: TextColumn) -> dict[str, list[Value]]:
        """The values, under "". A column that is split in two has the other's under what its name ends with."""
        if self._ask and number_columns.check_not_shortened(column, self._ask):
            self._numbers.pop(column, None)
        values = _values(column, self._converted(column))
        if not column.kinds.isdisjoint((date, datetime)) and not column.kinds.isdisjoint((time, timedelta)):
            values = [date_columns.as_duration(value, column.grid.epoch) for value in values]
        if column.wanted == "text":
            return {"": [_as_text(value) for value in values]}
        if any(map(_is_dash, column.texts)) and date_columns.is_for_dates(column, values):
            values = [None if _is_dash(value) else value for value in values]
        if self._ask and column.texts:
            values = self._with_years(column, values)
        if column.wanted == "date" or (not column.wanted and date_columns.are_day_counts(column, values)):
            values = date_columns.with_dates_alike([_as_date(column, value) for value in values])
        elif column in self._dates or datetime in column.kinds:
            if self._ask and column in self._dates and column.kinds != {str}:
                values = date_columns.with_swaps_undone(column, values, self._ask)
            values = date_columns.with_dates_alike(values)
            self._starts = values if date_columns.is_start(column) else self._starts
        elif column in self._numbers or not column.kinds.isdisjoint((int, float)) or column.wanted:
            return self._amounts(column, values)
        return {"": values}

    def _with_years(self, column: TextColumn, values: list[Value]) -> list[Value]:
        is_dated = column.subject == "date" or column.wanted == "date"
        if column in self._numbers or date_columns.is_long_ago(column):
            return values
        if not (is_dated or column in self._dates or not column.kinds.isdisjoint((date, datetime))):
            return values
        order = self.conventions.order
        if any(isinstance(value, date) for value in values):
            return with_years(values, order, has_points=any(map(dates.uses_points, column.texts[:100])))
        title = self._titles if re.search(r"20\d\d", self._titles) else column.grid.name
        return with_title_year(values, order, title)

    def _conventions(self, titles: str) -> Conventions:
        marks = [found for column, found in self._numbers.items() if column.subject != "code"]
        mark = _only(marks)
        if mark == "." and any(column.grid.delimiter == ";" and column.subject is None for column in self._numbers):
            # Semicolons come with decimal commas, so a 1.2 may be a section number.
            mark = _only(found for column, found in self._numbers.items() if column.subject not in (None, "code"))
        within = [found[0] for found in _DATE_WITHIN.finditer(titles)]
        order = _only([*self._dates.values(), Readings(within, dates.parse_all(within, dates.ORDERS))])
        return Conventions(self._given.mark or mark, self._given.order or order, self._given.language)

    def _converted(self, column: TextColumn) -> Sequence[Value]:
        """What each of its distinct texts means."""
        if numbers := self._numbers.get(column):
            is_numbering = number_columns.is_numbering(
                column, bool(self._commas) and column not in self._commas, self._ask
            )
            if is_numbering:
                return column.texts
            read = self._read_numbers(column, numbers)
            return [None if _is_dash(value) else value for value in read]
        if days := self._dates.get(column):
            return self._read_dates(column, days)
        if not column.wanted and column.kinds <= {str, bool} and all(t.casefold() in _BOOLEANS for t in column.texts):
            return [_BOOLEANS[text.casefold()] for text in column.texts]
        return column.texts

    def _read_numbers(self, column: TextColumn, readings: Readings[Mark]) -> Sequence[Value]:
        values = self._with_mark(column, readings)
        return mistyped_marks.with_marks_settled(column, values, self._ask) if self._ask else values

    def _with_mark(self, column: TextColumn, readings: Readings[Mark]) -> Sequence[Value]:
        if (doubt := readings.doubt()) is None:
            return readings.values(None)
        text, meanings = doubt
        mark = self.conventions.mark if readings.styles else self._given.mark
        is_answered = self._ask and self._ask.knows(DECIMAL_MARK)
        if mark is None and readings.styles and not (is_answered or column in self._slips):
            mark = number_columns.likely_mark(column, text)
        if mark is None and self._ask:
            labels = {mark: f"{text} is {display(number)}" for mark, number in meanings.items()}
            mark = self._chosen(self._ask, DECIMAL_MARK, column, text, MARK_NAMES, labels)
        if column in self._slips and [mark] == (with_slips := self._slips[column][0]).styles:
            return with_slips.values(mark)
        return readings.values(mark) if mark else column.texts

    def _read_dates(self, column: TextColumn, readings: Readings[Order]) -> Sequence[Value]:
        order = None
        if doubt := readings.doubt():
            text, meanings = doubt
            order = self.conventions.order if readings.styles else self._given.order
            # Whoever writes points in dates, or decimal commas, puts the day first.
            is_continental = dates.uses_points(text) or (self.conventions.mark == "," and readings.styles)
            order = (
                order
                if order in meanings
                else "dmy"
                if is_continental and not order and "ymd" not in meanings
                else None
            )
            order = order or date_columns.order_by_neighbours(column, readings)
            if order is None:
                if self._ask is None:
                    return column.texts
                labels = {order: f"{text} is {date_columns.spelled(day)}" for order, day in meanings.items()}
                order = self._chosen(self._ask, DATE_ORDER, column, text, ORDER_NAMES, labels)
        days = readings.values(order)
        if self._swapped and order != "ymd" and not self._given.order:
            days = self._swapped.settled(column, days)
        return date_columns.with_centuries(column, days, self._starts, self._ask) if self._ask else days

    @staticmethod
    def _chosen(
        ask: Asker, topic: str, column: TextColumn, text: str, names: dict[Style, str], labels: dict[Style, str]
    ) -> Style:
        message = f"{column.where(text)} can be read in two ways, and nothing else in the file tells which is meant."
        rows = list(dict.fromkeys([column.rows_with(text)[0], *column.body[:5]]))
        answer = ask(topic, message, {names[style]: label for style, label in labels.items()}, sorted(rows))
        return next(style for style in labels if names[style] == answer)

    def _amounts(self, column: TextColumn, values: list[Value]) -> dict[str, list[Value]]:
        if column.wanted == "number":
            for value in values:
                if value is not None and type(value) not in (int, float):
                    raise _misfit(column, value)
        if self._ask:
            values = percentages.as_fractions(column, values, self._ask)
            self.currencies[column] = money.stated_currency(column, self._titles)
        if self._ask is None or (marks := money.marks_of(column, values)) is None:
            return {"": values}
        mark = self.conventions.mark or "."
        totals = stated_figures(column.grid, self._totals, {"": column.place}, mark)[""]
        values = money.with_sides(column, values, marks, self._credit, totals, self._ask)
        units = money.mixed_units(column, values, marks, totals, self._ask)
        mixed = units or money.mixed_currencies(column, marks, self._ask)
        if mixed is None and not money.adds_up(values, totals):
            usual = partial(money.usual_currencies, column, self.currencies[column], self._totals, self._titles)
            mixed = money.lone_currency(column, values, marks, usual, self._ask)
        if mixed is None:
            self.currencies[column] = next(filter(None, map(sign_of, dict.fromkeys(marks))), self.currencies[column])
            return {"": values}
        answer, currencies = mixed
        del self.currencies[column]
        if answer == "split":
            return {"": values, " unit" if units else money.CURRENCY_ENDING: currencies}
        pairs = zip(values, currencies, strict=True)
        return {"": [f"{display(value)} ({sign})" if sign else _as_text(value) for value, sign in pairs]}


def _values(column: TextColumn, converted: Sequence[Value]) -> list[Value]:
    meanings = dict(zip(column.texts, converted, strict=True))
    by_spelling = dict(zip(column.spellings, map(meanings.get, column.spellings.values()), strict=True))
    if column.kinds == {str}:
        return list(map(by_spelling.__getitem__, column.cells))
    if column.kinds == {float}:
        return [int(cell) if cell.is_integer() and -1e15 < cell < 1e15 else cell for cell in column.cells]
    if column.kinds in ({date}, {bool}, {int}):
        return list(column.cells)
    return [by_spelling[cell] if type(cell) is str else native(cell) for cell in column.cells]


def _is_dash(value: Value) -> bool:
    return type(value) is str and not value.strip("-–—")


def _as_text(value: Value) -> str | None:
    return None if value is None else to_json(value) if isinstance(value, list | dict) else display(value)


def _as_date(column: TextColumn, value: Value) -> Value:
    if value is None or isinstance(value, date):
        return value
    number = number_parser.parse(value, ".") or number_parser.parse(value, ",") if type(value) is str else value
    day = date_columns.from_number(number, column.grid.epoch)
    if day is None and column.wanted:
        raise _misfit(column, value)
    return day or value


def _misfit(column: TextColumn, value: Value) -> DataError:
    return DataError(
        f"The column “{column.name}” of {column.grid.name} cannot be read as {column.wanted}s: "
        f"{column.grid.where(column.rows_with(value)[0])} holds {describe(value)}.",
        fix="Correct that cell, or list its text under Empty values.",
    )


def _only(readings: Iterable[Readings[Style]]) -> Style | None:
    styles = {found.styles[0] for found in readings if len(found.styles) == 1}
    return styles.pop() if len(styles) == 1 else None
