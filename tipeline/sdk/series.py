"""The values of a column or a list, read together: as figures to calculate with, or as keys to sort by.

One value can settle how the others are meant. Beside 1.250,00, the text 2.500 is 2500.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache, partial
from typing import Literal, TypeAlias

from tipeline.sdk import arithmetic, date_texts, number_parser, periods
from tipeline.sdk.amounts import Units
from tipeline.sdk.currencies import UNITS, sign_of, unit_of
from tipeline.sdk.durations import clock_seconds, clock_text
from tipeline.sdk.errors import DataError
from tipeline.sdk.values import Number, Numeral, Value, describe, display, readings_of, to_date, to_number

Statistic: TypeAlias = Literal["sum", "average", "median", "min", "max"]
Place: TypeAlias = Callable[[int], str]
"""How a message names the value at an index."""

_PLAIN = {int, float, type(None)}
_THREE_DIGITS = re.compile(r"\d[.,]\d{3}(?![\d.,])")
_YEAR = re.compile(r"[ -]\d{4}\b|^\d{4}[/.]\d\d?[/.]")
_DATE = re.compile(r"(?:\d{4}-[01]\d-[0-3]\d|\d\d?([./-])\d\d?\1(?:19|20)\d\d|\d\d?/\d\d?/\d\d)(?:$|[ T]\d\d?:)")


def place_in(column: str = "") -> Place:
    return lambda at: f"Row {at + 1}, column “{column}”" if column else f"Item {at + 1}"


def is_blank(value: Value) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def is_word(text: str) -> bool:
    """Whether it is no attempt at a number or a date: n/a, -, #DIV/0!."""
    return text.lstrip().startswith("#") or not any(map(str.isdigit, text))


def with_numerals(cells: Sequence[Value]) -> list[Value]:
    """The cells, where each text with two readings, such as 2.500, is a `Numeral` with what the others say of it."""
    texts = {cell for cell in cells if type(cell) is str}
    unsure = {text: both for text in texts if _THREE_DIGITS.search(text) and len(both := readings_of(text)) > 1}
    if not unsure:
        return list(cells)
    marks = {mark for text in texts - unsure.keys() for mark in _only_mark(text)}
    mark = marks.pop() if len(marks) == 1 else None
    settled = {text: Numeral(text, mark and both[mark]) for text, both in unsure.items()}
    return [settled.get(cell, cell) if type(cell) is str else cell for cell in cells]


def _only_mark(text: str) -> list[number_parser.Mark]:
    fitting = [mark for mark in number_parser.MARKS if number_parser.parse(text, mark) is not None]
    return fitting if len(fitting) == 1 else []


@dataclass(frozen=True)
class Figures:
    numbers: list[Number | None]
    """None for an empty cell, and seconds for a duration."""
    written: Callable[[Number], Value] = lambda number: number
    check: Callable[[Iterable[int]], Units] = lambda _: Units()
    """Fails if the figures at these places do not go together."""
    check_amounts: Callable[[], object] = lambda: None
    """Fails if they have an order, but no sum."""

    def calculate(self, how: Statistic, places: Sequence[int] | None = None) -> Value:
        """Empty cells are passed over, as in a spreadsheet. Without any other, the sum is 0 and the rest is empty."""
        places = range(len(self.numbers)) if places is None else places
        units = self.check(places)
        if how not in ("min", "max"):
            self.check_amounts()
        filled = [number for at in places if (number := self.numbers[at]) is not None]
        return self.written(units.given_to(_STATISTICS[how](filled))) if filled or how == "sum" else None


def _total(numbers: list[Number]) -> Number:
    """In decimals, as `arithmetic.total`, but without checking again that each is a number."""
    plain = sum(numbers)
    if type(plain) is int:
        return plain
    total = sum(map(Decimal, map(repr, numbers)), Decimal())
    return arithmetic.from_exact(arithmetic.settled(total, Decimal(max(numbers))))


def _average(numbers: list[Number]) -> Number:
    return arithmetic.divide(_total(numbers), len(numbers))


_STATISTICS: dict[Statistic, Callable[[list[Number]], Number]] = {
    "sum": _total,
    "average": _average,
    "median": lambda numbers: _average(sorted(numbers)[(len(numbers) - 1) // 2 : len(numbers) // 2 + 1]),
    "min": min,
    "max": max,
}


def figures(cells: Sequence[Value], place: Place) -> Figures:
    """Numbers, or durations such as 08:30. Any other text is an error: passing over it would falsify a total."""
    if set(map(type, cells)) <= _PLAIN:
        return (
            Figures(list(cells), check=partial(check_currencies, cells, place))
            if UNITS.entries
            else Figures(list(cells))
        )
    durations = [cell for cell in cells if clock_seconds(cell) is not None]
    if durations and len(durations) >= sum(type(cell) in (int, float) and cell != 0 for cell in cells):
        with_seconds = any(cell.count(":") == 2 for cell in durations)
        return Figures(_each(cells, _to_duration, place), partial(clock_text, with_seconds=with_seconds))
    return Figures(
        _each(with_numerals(cells), to_number, place),
        check=partial(check_currencies, cells, place),
        check_amounts=cache(lambda: _check_amounts(cells, place)),
    )


def _check_amounts(cells: Sequence[Value], place: Place) -> None:
    _each(cells, check_not_code, place)
    marked = [at for at, cell in enumerate(cells) if isinstance(cell, str) and sign_of(cell)]
    bare = sum(cell not in (0, "0") and not is_blank(cell) and not unit_of(cell) for cell in cells) if marked else 0
    if len(marked) < bare:
        raise among_bare_amounts(cells[marked[0]], place(marked[0]))


def among_bare_amounts(amount: str, place: str) -> DataError:
    return DataError(
        f"{place}: {describe(amount)} names its currency, so the others may be in another.",
        fix="Convert it. If they are all in the same, take the sign off: with to_number, or in SQL with + 0.",
    )


def _to_duration(cell: Value) -> int:
    seconds = 0 if cell in (0, "0") else clock_seconds(cell)
    if seconds is None:
        fix = "Write it as hours and minutes, such as 08:30, or leave that row out first."
        raise DataError(f"The others are durations, but {describe(cell)} is not.", fix=fix)
    return seconds


def check_not_code(cell: Value) -> Value:
    if isinstance(cell, str) and number_parser.is_identifier(cell):
        fix = "Count codes instead. If it is an amount, make it a number first: with to_number, or in SQL with + 0."
        raise DataError(f"{describe(cell)} is a code, and cannot be added up.", fix=fix)
    return cell


def check_currencies(cells: Sequence[Value], place: Place, places: Iterable[int]) -> Units:
    units = Units()
    for at in places:
        try:
            units.add(cells[at])
        except DataError as error:
            raise DataError(f"{place(at)}: {error.message}", fix=error.fix) from error
    return units


def _each(cells: Sequence[Value], convert: Callable[[Value], Value], place: Place) -> list[Value]:
    converted: list[Value] = []
    try:
        for cell in cells:
            converted.append(None if is_blank(cell) else convert(cell))
    except DataError as error:
        raise DataError(f"{place(len(converted))}: {error.message}", cause=error.cause, fix=error.fix) from error
    return converted


def sort_keys(cells: Sequence[Value], place: Place, text_key: Callable[[str], str] = str) -> list[Value]:
    """Keys that put numbers, durations and dates in order by value, also where they are text. None for an empty cell.

    Text among numbers or dates has no place in their order, and is an error.
    """
    kinds = set(map(type, cells))
    if kinds <= _PLAIN:
        return list(cells)
    if kinds & {date, datetime}:
        return moments(cells, place)
    if kinds & {int, float}:
        return _comparable(cells, place)
    texts = [None if is_blank(cell) else display(cell) for cell in cells]
    if keys := periods.keys_of(texts):
        periods.check_order(keys)
        return [text and keys[text] for text in texts]
    # A few words among figures are strays. A few figures among words are text.
    words = sum(is_word(text) for text in texts if text)
    others = {text.strip() for text in texts if text and not is_word(text)}
    if others and words <= (len(texts) - texts.count(None)) / 2:
        if all(map(periods.period_key, others)) and (keys := periods.keys_of(others)):
            at = next(at for at, text in enumerate(texts) if text and text.strip() not in keys)
            message = f"{place(at)}: {describe(texts[at])} has no place in the order of dates such as “{min(keys)}”."
            raise DataError(message, fix="Correct it, or leave that row out first.")
        if all(map(is_date, others)) or sum(map(is_date, texts)) * 2 > len(texts) - texts.count(None):
            return moments(texts, place)
        if all(clock_seconds(text) is not None for text in others) or _are_amounts(others):
            return _comparable(texts, place)
    return [None if text is None else text_key(text) for text in texts]


def _comparable(cells: Sequence[Value], place: Place) -> list[Number | None]:
    found = figures(cells, place)
    found.check(range(len(cells)))
    return found.numbers


def is_date(value: Value) -> bool:
    """Also in a spelling that is refused, such as 03/04/2026, which the order of characters would get wrong."""
    if not isinstance(value, str):
        return isinstance(value, date)
    text = value.strip()
    return _DATE.match(text) is not None or (_YEAR.search(text) is not None and bool(date_texts.readings(text)))


def moments(cells: Sequence[Value], place: Place) -> list[datetime | None]:
    settled = date_texts.settled_dates(cells)
    return _each([settled.get(cell, cell) if type(cell) is str else cell for cell in cells], wall_clock, place)


def _are_amounts(texts: set[str]) -> bool:
    if not all(map(number_parser.looks_like_number, texts)) or any(map(number_parser.is_code, texts)):
        return False
    return not are_positions(texts)


def are_positions(texts: set[str]) -> bool:
    """As in a list of works, where 1.10 is not 1.1 and comes after 1.9."""
    return any(f"{text}0" in texts for text in texts if re.fullmatch(r"\d+\.\d", text))


def wall_clock(value: Value) -> datetime:
    """The local time without a zone, by which dates of all kinds can be compared."""
    day = to_date(value)
    moment = day if isinstance(day, datetime) else datetime.combine(day, time())
    return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment


def natural(text: str) -> str:
    """Letter case and accents do not count, and A2 comes before A10."""
    text = text.strip().casefold()
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(30), text)


def in_order(places: Iterable[int], keys: Sequence[Value], *, descending: bool = False) -> list[int]:
    """The places by their keys. Equal ones keep their order, and empty ones go last."""
    places = list(places)
    filled = sorted((at for at in places if keys[at] is not None), key=keys.__getitem__, reverse=descending)
    return filled + [at for at in places if keys[at] is None]
