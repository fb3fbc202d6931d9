"""Gives columns their types. A column is converted only when all of its cells agree and nothing is lost."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Literal, TypeAlias, TypeVar

from tipeline.actions._tabular import dates
from tipeline.actions._tabular.conventions import Conventions
from tipeline.actions._tabular.grid import Grid
from tipeline.sdk import DataError, Value, describe, display, numerals, to_json

ColumnType: TypeAlias = Literal["text", "number", "date"]
Style = TypeVar("Style")

_MARKED_AS_TEXT = re.compile(r"""'('*[=+@-].+)|="([^"]*)\"""", re.DOTALL)
_BOOLEANS = dict.fromkeys(("true", "wahr", "vrai", "verdadero"), True) | dict.fromkeys(
    ("false", "falsch", "faux", "falso"), False
)
_DATE_HEADING = re.compile(
    r"\b(date|day|time|timestamp|fecha|created|updated|modified|shipped|delivered|ordered)\b|datum|^due$|\s(at|on)$",
    re.IGNORECASE,
)
_FIRST_SERIAL = 61  # Before it, Excel counts a 29 February 1900.
_LAST_SERIAL = 2_957_003  # The end of 9999 in a 1904 workbook.
_LOCALE_FIX = "Set Locale to the file's country, such as en-US, en-GB or de-DE"


@dataclass
class TypedColumn:
    name: str
    cells: Sequence[Value]
    wanted: ColumnType | None
    kinds: set[type] = field(default_factory=set)
    spellings: dict[str, str] = field(default_factory=dict)
    """Each distinct text as it is in the file, with its tidy form."""
    texts: list[str] = field(default_factory=list)
    """The distinct tidy texts that are not empty. Each is converted once."""
    as_numbers: dict[numerals.Mark, list[Value]] = field(default_factory=dict)
    as_dates: dict[dates.Order, list[Value]] = field(default_factory=dict)


class Typist:
    """Types the columns of one table together, since one column may show how another is meant."""

    def __init__(
        self,
        grid: Grid,
        indexes: Sequence[int],
        given: Conventions,
        empty: Collection[str],
        warn: Callable[[str], None],
    ) -> None:
        self._grid = grid
        self._indexes = indexes
        self._given = given
        self._empty = {"", *(text.strip() for text in empty)}
        self._warn = warn
        self._columns: list[TypedColumn] = []

    def add(self, name: str, cells: Sequence[Value], wanted: ColumnType | None) -> None:
        column = TypedColumn(name, cells, wanted, set(map(type, cells)))
        self._columns.append(column)
        if str not in column.kinds:
            return
        found = list(dict.fromkeys(cells if column.kinds == {str} else (c for c in cells if type(c) is str)))
        tidy = _tidied(found, unmark=self._grid.unit == "line")
        column.spellings = dict(zip(found, tidy, strict=True))
        column.texts = texts = [
            text for text in (tidy if tidy == found else dict.fromkeys(tidy)) if text not in self._empty
        ]
        if not texts:
            return
        others = column.kinds - {str}
        are_codes = not others and numerals.are_codes(texts)
        if wanted == "number" or (wanted is None and others <= {int, float} and not are_codes):
            column.as_numbers = numerals.parse_all(texts, codes=wanted == "number")
        if wanted == "date" or (wanted is None and others <= {date, datetime} and not column.as_numbers):
            expected = wanted == "date"
            column.as_dates = dates.parse_all(texts, self._orders(), self._given.language, expected=expected)

    def conventions(self) -> Conventions:
        """Those that were given, or else those on which all columns agree that can be read in only one way."""
        mark = _only(column.as_numbers for column in self._columns)
        if mark == "." and self._grid.delimiter == ";":
            mark = None  # Semicolons come with decimal commas, so the 1.2 may be a section number.
        order = _only(column.as_dates for column in self._columns)
        return Conventions(self._given.mark or mark, self._given.order or order, self._given.language)

    def values(self) -> list[list[Value]]:
        conventions = self.conventions()
        return [self._values(column, conventions) for column in self._columns]

    def _orders(self) -> list[dates.Order]:
        return [*dates.ORDERS, "ymd"] if self._given.order == "ymd" else list(dates.ORDERS)

    def _values(self, column: TypedColumn, conventions: Conventions) -> list[Value]:
        converted = self._converted(column, conventions) if column.texts and column.wanted != "text" else None
        meanings = dict(zip(column.texts, converted or column.texts, strict=True))
        by_spelling = dict(zip(column.spellings, map(meanings.get, column.spellings.values()), strict=True))
        if column.kinds == {str}:
            values = list(map(by_spelling.__getitem__, column.cells))
        elif column.kinds == {float}:
            values = [int(cell) if cell.is_integer() and -1e15 < cell < 1e15 else cell for cell in column.cells]
        elif column.kinds in ({date}, {bool}, {int}):
            values = list(column.cells)
        else:
            values = [by_spelling[cell] if type(cell) is str else native(cell) for cell in column.cells]
        if column.wanted is None and _are_day_counts(column.name, values):
            self._warn(
                f"The column “{column.name}” has numbers such as {display(values[0])}, which may be dates that lost "
                "their format. Set its type to date or number under Types."
            )
        if column.wanted and (column.kinds != {str} or not converted):
            values = [self._forced(column, cell, value) for cell, value in zip(column.cells, values, strict=True)]
        return (
            _with_dates_alike(values)
            if column.as_dates or column.wanted == "date" or datetime in column.kinds
            else values
        )

    def _converted(self, column: TypedColumn, conventions: Conventions) -> list[Value] | None:
        if column.as_numbers:
            return self._numbers(column, conventions)
        if column.as_dates:
            return self._dates(column, conventions)
        if column.wanted:
            return self._serials_or_refusal(column)
        if column.kinds <= {str, bool} and all(text.casefold() in _BOOLEANS for text in column.texts):
            return [_BOOLEANS[text.casefold()] for text in column.texts]
        self._explain_text(column)
        return None

    def _numbers(self, column: TypedColumn, conventions: Conventions) -> list[Value] | None:
        signs = sorted(set(numerals.CURRENCY.findall("\n".join(column.texts))))
        if len(signs) > 1:
            self._undecided(column, f"it has amounts in both {signs[0]} and {signs[1]}", "Give each currency a column")
            return None
        numbers = self._chosen(column, column.as_numbers, conventions.mark)
        if signs and numbers:
            self._warn(f"The amounts in the column “{column.name}” are read without their {signs[0]}.")
        return numbers

    def _dates(self, column: TypedColumn, conventions: Conventions) -> list[Value] | None:
        order = conventions.order
        if order not in column.as_dates and all(map(dates.uses_points, column.texts)):
            order = "dmy"
            if doubt := self._doubt(column, column.as_dates):
                self._warn(f"The column “{column.name}” is read with the day first, though {doubt}. {_LOCALE_FIX}.")
        days = self._chosen(column, column.as_dates, order)
        if days and dates.has_short_year(column.texts[0]):
            example = f"“{column.texts[0]}” is read as {days[0]:%Y-%m-%d}"
            self._warn(f"The column “{column.name}” has years of two digits: {example}.")
        return days

    def _chosen(
        self, column: TypedColumn, readings: Mapping[Style, list[Value]], style: Style | None
    ) -> list[Value] | None:
        if style is not None and style in readings:
            return readings[style]
        if doubt := self._doubt(column, readings):
            self._undecided(column, doubt, _LOCALE_FIX)
            return None
        return next(iter(readings.values()))

    def _doubt(self, column: TypedColumn, readings: Mapping[Style, list[Value]]) -> str | None:
        """The first text on which the readings disagree."""
        first, *others = readings.values()
        for other in others:
            if other != first:
                text, one, another = next(t for t in zip(column.texts, first, other, strict=True) if t[1] != t[2])
                return f"“{text}” on {self._where(column, text)} can mean {display(one)} or {display(another)}"
        return None

    def _undecided(self, column: TypedColumn, cause: str, fix: str) -> None:
        if column.wanted:
            raise DataError(
                f"The column “{column.name}” of {self._grid.name} cannot be read as {column.wanted}s: {cause}.",
                fix=f"{fix}.",
            )
        self._warn(f"The column “{column.name}” stays text: {cause}. {fix}.")

    def _serials_or_refusal(self, column: TypedColumn) -> list[Value] | None:
        """For a column that is not all of the type that was asked for."""
        if column.wanted == "date" and (readings := numerals.parse_all(column.texts)):
            return [self._as_date(column, number) for number in next(iter(readings.values()))]
        self._explain_misfit(column, numerals.looks_like_number if column.wanted == "number" else dates.looks_like_date)
        return None

    def _explain_text(self, column: TypedColumn) -> None:
        """Tell why a column that is mostly numbers or dates is not converted."""
        sample = [column.spellings.get(cell, "") if type(cell) is str else cell for cell in column.cells[:50]]
        sample = [cell for cell in sample if type(cell) is not str or cell not in self._empty]
        for fits, kinds in ((numerals.looks_like_number, (int, float)), (dates.looks_like_date, (date, datetime))):
            fitting = sum(fits(cell) if type(cell) is str else type(cell) in kinds for cell in sample)
            if fitting * 2 > len(sample):
                if not numerals.are_codes(column.texts) and not any(map(numerals.is_code, column.texts)):
                    self._explain_misfit(column, fits)
                return

    def _explain_misfit(self, column: TypedColumn, fits: Callable[[str], bool]) -> None:
        misfit = next((text for text in column.texts if not fits(text)), None)
        if misfit is None:
            self._undecided(column, "its values are written in ways that contradict each other", "Write them alike")
        elif column.wanted or column.kinds == {str}:
            fix = "Correct that cell, or list its text under Empty values"
            self._undecided(column, f"{self._where(column, misfit)} holds {describe(misfit)}", fix)
        else:
            self._warn(f"The column “{column.name}” has text, {describe(misfit)}, on {self._where(column, misfit)}.")

    def _forced(self, column: TypedColumn, cell: Value, value: Value) -> Value:
        if value is None:
            return None
        if column.wanted == "text":
            return to_json(value) if isinstance(value, list | dict) else display(value)
        if column.wanted == "date":
            return value if isinstance(value, date) else self._as_date(column, value)
        if type(value) not in (int, float):
            self._undecided(column, f"{self._where(column, cell)} holds {describe(value)}", "Correct that cell")
        return value

    def _as_date(self, column: TypedColumn, number: Value) -> Value:
        """20260314, or a spreadsheet's count of days."""
        if type(number) in (int, float) and _FIRST_SERIAL <= number <= _LAST_SERIAL:
            return self._grid.epoch + timedelta(seconds=round(number * 86_400))
        day = dates.parse(re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", display(number)), "ymd")
        if day is None:
            self._undecided(column, f"{self._where(column, number)} holds {describe(number)}", "Correct that cell")
        return day

    def _where(self, column: TypedColumn, value: Value) -> str:
        shown = (column.spellings[cell] if type(cell) is str else display(cell) for cell in column.cells)
        return self._grid.where(self._indexes[next((at for at, text in enumerate(shown) if text == display(value)), 0)])


def native(cell: Value) -> Value:
    """A workbook's cell as a workflow's value. There is none for a time of day or a duration, so they are text."""
    if type(cell) is float:
        return numerals.whole_if_possible(cell)
    if isinstance(cell, time):
        cell = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second, microseconds=cell.microsecond)
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell).total_seconds()), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    return None if cell == "" else cell


def _tidied(texts: list[str], *, unmark: bool) -> list[str]:
    """Without outer spaces, and with accents and line breaks spelled one way. Most columns need only the first."""
    joined = "\n".join(texts)
    if "\0" in joined or "\r" in joined or "\u200b" in joined or not unicodedata.is_normalized("NFC", joined):
        texts = [re.sub("\r\n?", "\n", unicodedata.normalize("NFC", text)).strip("\0\u200b \t") for text in texts]
    texts = list(map(str.strip, texts))
    if unmark and ("'" in joined or '="' in joined):
        texts = [marked[1] or marked[2] if (marked := _MARKED_AS_TEXT.fullmatch(text)) else text for text in texts]
    return texts


def _are_day_counts(name: str, values: list[Value]) -> bool:
    sample = values[:1] + [value for value in values[:50] if value is not None]
    in_our_time = all(type(value) in (int, float) and 25_000 < value < 60_000 for value in sample)
    return bool(sample) and in_our_time and _DATE_HEADING.search(re.sub("_|(?<=[a-z])(?=[A-Z])", " ", name)) is not None


def _only(readings: Iterable[Mapping[Style, Value]]) -> Style | None:
    styles = {style for reading in readings if len(reading) == 1 for style in reading}
    return styles.pop() if len(styles) == 1 else None


def _with_dates_alike(values: list[Value]) -> list[Value]:
    if not set(map(type, values)) <= {date, datetime, type(None)}:
        return values
    distinct = [day for day in dict.fromkeys(values) if day]
    alike = dates.of_one_kind(distinct)
    return values if alike == distinct else list(map(dict(zip(distinct, alike, strict=True)).get, values))
