"""Which columns hold dates, and which days those are."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from tipeline.sdk import Value, display
from tipeline.sdk.strays import days_and_months
from tipeline.tables.columns.text_column import Readings, TextColumn
from tipeline.tables.common import dates
from tipeline.tables.common.cell_values import native
from tipeline.tables.common.dates import Order
from tipeline.tables.common.file_locale import Conventions
from tipeline.tables.common.gaps import NOT_YET
from tipeline.tables.common.grid import EPOCH_1900
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.stored_values import serial
from tipeline.tables.common.words import plain

_FIRST_SERIAL = 61  # Before it, Excel counts a 29 February 1900.
_LAST_SERIAL = 2_957_003  # The end of 9999 in a 1904 workbook.
_PAST = re.compile(r"birth|born|\bdob\b|geb|naiss|nacim|nascit|hired?\b|since|joined|eintritt|founded|built")
_FUTURE = re.compile(r"\bdue\b|expir|matur|until|\bend|fallig|ablauf|echeance|venc|retire|renew")
_START = re.compile(r"\b(from|start|begin|commenc|von\b|ab\b|debut|desde)")
_END = re.compile(r"\b(to\b|till\b|until|through|end|finish|expir|bis\b|fin\b|hasta)")
_DATE_NUMBERS = ((10_000, 75_000), (19_000_000, 21_000_000))
_NEAR_YEARS = 10
_NEAR_DAYS, _FAR_DAYS = 7, 21
_FIRST_SURELY_PAST = 70


def as_dates(column: TextColumn, given: Conventions, is_year_first: bool = False) -> Readings[Order] | None:
    """None if it is no column of dates. A text among them, such as "open", has no reading."""
    if column.subject == "code" and not column.wanted and dates.has_short_year(column.texts[0]):
        return None  # The item 01.02.03.
    expected = column.wanted == "date" or column.subject == "date"
    orders = [*dates.ORDERS, "ymd"] if given.order == "ymd" or is_year_first else dates.ORDERS

    def fits(text: str) -> bool:
        if expected and days_and_months(text) and not text.replace(".", "", 1).isdecimal():
            return True
        return any(dates.parse(text, order, given.language, expected=expected) for order in orders)

    if column.wanted != "date" and (column.wanted or column.mostly(fits, (date, datetime)) is None):
        return None
    if "ymd" not in orders and not given.order and dates.may_start_with_year(column.texts):
        orders = [*orders, "ymd"]
    return Readings(column.texts, dates.parse_all(column.texts, orders, given.language, expected=expected))


def order_by_neighbours(column: TextColumn, readings: Readings[Order]) -> Order | None:
    """The order that puts each doubtful text among the column's sure dates, while any other puts one far from them."""
    meanings = {order: dict(zip(column.texts, readings.values(order), strict=True)) for order in readings.styles}
    days: list[dict[Order, int]] = []
    for cell in column.cells:
        read = {order: of.get(column.spellings[cell]) if type(cell) is str else cell for order, of in meanings.items()}
        if all(isinstance(day, date) for day in read.values()):
            days.append({order: day.toordinal() for order, day in read.items() if isinstance(day, date)})
    sure = [min(each.values()) for each in days if len(set(each.values())) == 1]
    if len(set(sure)) < 2 or len(sure) * 2 < len(days):
        return None
    is_sorted, span = sorted(sure) in (sure, sure[::-1]), [min(sure), max(sure)]
    off, passed = dict.fromkeys(meanings, 0), 0
    for each in days:
        if len(set(each.values())) == 1:
            passed += 1
            continue
        around = sure[passed - 1 : passed + 1] if is_sorted and 0 < passed < len(sure) else span
        off = {order: max(off[order], min(around) - day, day - max(around)) for order, day in each.items()}
    best, *others = sorted(off, key=off.__getitem__)
    return best if off[best] <= _NEAR_DAYS and all(off[other] >= _FAR_DAYS for other in others) else None


def is_for_dates(column: TextColumn, values: list[Value]) -> bool:
    """Whether it has dates, or has nothing but dashes under a heading such as Ended."""
    if column.wanted == "date" or any(isinstance(value, date) for value in values):
        return True
    heading = plain(column.name)
    is_named = column.subject == "date" or _START.search(heading) or not NOT_YET.isdisjoint(heading.split())
    return bool(is_named) and not "".join(column.texts).strip("-–—")


def is_start(column: TextColumn) -> bool:
    return bool(_START.search(plain(column.name)))


def is_long_ago(column: TextColumn) -> bool:
    return bool(_PAST.search(plain(column.name)))


def with_centuries(column: TextColumn, days: Sequence[Value], starts: Sequence[Value], ask: Asker) -> Sequence[Value]:
    """A year of two digits was read as one of this century. An end follows the start that its row has."""
    this_year, heading = date.today().year, plain(column.name)
    ahead = [at for at, day in enumerate(days) if isinstance(day, date) and day.year > this_year]
    if not (ahead := [at for at in ahead if dates.has_short_year(column.texts[at])]):
        return days
    last = this_year if _PAST.search(heading) else 1999 + _FIRST_SURELY_PAST
    pairs = zip(column.cells, starts if _END.search(heading) else (), strict=False)
    began = {column.spellings[cell]: day.year for cell, day in pairs if type(cell) is str and isinstance(day, date)}
    ended = {at for at in ahead if began.get(column.texts[at], this_year) <= days[at].year - 100}
    ahead = [at for at in ahead if column.texts[at] not in began]
    unsure = [at for at in ahead if this_year + _NEAR_YEARS < days[at].year <= last]
    if unsure and not _FUTURE.search(heading):
        text, year = column.texts[unsure[0]], days[unsure[0]].year
        message = f"{column.where(text)} can be in {year - 100} or in {year}. Which is it?"
        choices = {"past": f"In the past: {year - 100}", "future": f"In the future: {year}"}
        if ask(f"century in “{column.name}”", message, choices, column.rows_with(text)) == "past":
            last = this_year + _NEAR_YEARS
    earlier = ended | {at for at in ahead if days[at].year > last}
    return [day.replace(year=day.year - 100) if at in earlier else day for at, day in enumerate(days)]


def with_swaps_undone(column: TextColumn, values: list[Value], ask: Asker) -> list[Value]:
    """Excel, given another country's dates, swaps day and month where it can, and leaves the others as text."""
    real = [cell for cell in column.cells if isinstance(cell, date)]
    typed = [text for text in column.texts if dates.looks_like_date(text)]
    if not typed or any(day.day > 12 for day in real) or all(day.day == day.month for day in real):
        return values
    if any(dates.parse(text, "dmy") and dates.parse(text, "mdy") for text in typed) or dates.uses_points(typed[0]):
        return values
    day = next(day for day in real if day.day != day.month)
    answer = ask(
        f"swapped dates in “{column.name}”",
        f"{column.where(typed[0])} is text, while all dates with a day up to 12 are real dates. Excel does that when "
        "it swaps day and month on opening a file from another country. Which day is meant on "
        f"{column.grid.where(column.rows_with(day)[0])}?",
        {"swap": f"{spelled(_swapped(day))}: swap them back", "keep": f"{spelled(day)}: keep them"},
        column.rows_with(day, typed[0]),
    )
    pairs = zip(column.cells, values, strict=True)
    return [_swapped(cell) if answer == "swap" and isinstance(cell, date) else value for cell, value in pairs]


def are_day_counts(column: TextColumn, values: list[Value]) -> bool:
    """Whether its numbers are dates that have lost their format, such as 46095 or 20260314."""
    if column.subject != "date":
        return False
    numbers = [value for value in values if type(value) in (int, float)]
    return bool(numbers) and any(low < min(numbers) <= max(numbers) < high for low, high in _DATE_NUMBERS)


def from_number(number: Value, epoch: datetime) -> date | None:
    """20260314, or a spreadsheet's count of days."""
    if type(number) in (int, float) and _FIRST_SERIAL <= number <= _LAST_SERIAL:
        return epoch + timedelta(seconds=round(number * 86_400))
    return dates.parse(re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", display(number)), "ymd")


def as_duration(value: Value, epoch: datetime) -> Value:
    """Among times, 26:00 in the format h:mm comes as 2:00 on the calendar's first day."""
    if not isinstance(value, date) or value.year > epoch.year + 1:
        return value
    days = serial(value, epoch) - (epoch == EPOCH_1900)  # Until its 29 February 1900, Excel is a day behind.
    return native(timedelta(days=days)) if 0 < days < _FIRST_SERIAL - 1 else value


def with_dates_alike(values: list[Value]) -> list[Value]:
    distinct = list(dict.fromkeys(value for value in values if isinstance(value, date)))
    alike = dates.of_one_kind(distinct)
    if alike == distinct:
        return values
    changed = dict(zip(distinct, alike, strict=True))
    return [changed[value] if isinstance(value, date) else value for value in values]


def spelled(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def _swapped(day: date) -> date:
    return day.replace(month=day.day, day=day.month)
