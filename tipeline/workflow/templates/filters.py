"""The filters that replace or add to Liquid's. Liquid's own filters guess at numbers and dates."""

import calendar
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any, get_args

from tipeline.sdk import DataError, Number, Value, arithmetic, display, is_empty, legal_filename, operations
from tipeline.sdk import values as convert
from tipeline.sdk.amounts import check_currency
from tipeline.sdk.currencies import without_unit
from tipeline.sdk.date_texts import strftime
from tipeline.sdk.durations import TimeUnit
from tipeline.workflow.templates.list_filters import LIST_FILTERS, column_of

_UNITS = ("day", "week", "month", "quarter", "year")


def by_column(liquid_filter: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps one of Liquid's list filters, so that it fails on a column that does not exist."""

    def checked(rows: Value, *arguments: Value) -> Value:
        if arguments and isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
            column_of(rows, arguments[0])
        return liquid_filter(rows, *arguments)

    return checked


def on_text(liquid_filter: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps one of Liquid's text filters, so that it gets numbers and dates as a template prints them."""
    return lambda text, *arguments: liquid_filter(display(text), *map(display, arguments))


def _slice(value: Value, start: Value, length: Value = 1) -> Value:
    whole, first = value if isinstance(value, list) else display(value), convert.to_integer(start)
    return whole[first:][: max(convert.to_integer(length), 0)]


def _default(value: Value, instead: Value = "", *, allow_false: bool = False) -> Value:
    return instead if is_empty(value) or (value is False and not allow_false) else value


def _modulo(left: Value, right: Value) -> Number:
    rest = arithmetic.remainder(left, right)
    return arithmetic.add(rest, right) if rest and (rest < 0) != (convert.to_number(right) < 0) else rest


def _formatted(value: Value, digits: Value, locale: str, currency: str | None = None) -> str:
    from babel import UnknownLocaleError, numbers

    places = None if digits is None else min(max(convert.to_integer(digits), 0), 20)
    number = arithmetic.exact(value if places is None else arithmetic.rounded(value, places))
    try:
        if currency:
            return numbers.format_currency(number, currency, locale=locale.replace("-", "_"))
        pattern = "#,##0" + (f".{'0' * places}" if places else "")
        return numbers.format_decimal(number, pattern, locale=locale.replace("-", "_"), decimal_quantization=False)
    except (UnknownLocaleError, ValueError) as error:
        raise DataError(f"“{locale}” is not a known locale.", fix="Use one such as en-US or de-DE.") from error


def _money(value: Value, currency: Value = None, locale: Value = "en") -> str:
    if not currency:
        return _formatted(value, 2, display(locale))
    from babel.numbers import get_currency_precision

    code = display(currency).upper()
    check_currency(value, code)
    return _formatted(value, get_currency_precision(code), display(locale), code)


def _local(value: Value) -> date:
    """A date, or a time on the local wall clock, so that adding a day keeps the hour when the clocks change."""
    day = convert.to_date(value)
    return day.astimezone().replace(tzinfo=None) if isinstance(day, datetime) else day


def _zoned(day: date) -> date:
    return day.astimezone() if isinstance(day, datetime) else day


def _date(value: Value, pattern: Value = "%Y-%m-%d", locale: Value = "") -> str:
    return "" if is_empty(value) else strftime(convert.to_moment(value).astimezone(), display(pattern), display(locale))


def _months_later(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return day.replace(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _period(value: Value, unit: Value) -> tuple[date, date]:
    """The first and the last day of the period that holds a date. A week starts on Monday."""
    if unit not in _UNITS:
        raise DataError(f"“{display(unit)}” is not a period.", fix=f"Use {', '.join(_UNITS)}.")
    local = _local(value)
    day = local.date() if isinstance(local, datetime) else local
    if unit in ("day", "week"):
        first = day - timedelta(days=day.weekday() if unit == "week" else 0)
        return first, first + timedelta(days=6 if unit == "week" else 0)
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    first = date(day.year, day.month - (day.month - 1) % months, 1)
    return first, _months_later(first, months) - timedelta(days=1)


def _at(day: date, clock: time, like: Value) -> date:
    return datetime.combine(day, clock).astimezone() if isinstance(convert.to_date(like), datetime) else day


FILTERS: dict[str, Callable[..., Any]] = {
    **LIST_FILTERS,
    "to_number": lambda value, locale="": without_unit(convert.to_number_in(value, display(locale))),
    "plus": operations.plus,
    "minus": operations.minus,
    **{
        f"_{operation.__name__}_{unit}": partial(operation, unit=unit)
        for operation in (operations.plus, operations.minus)
        for unit in get_args(TimeUnit)
    },
    "times": operations.times,
    "_times_24": operations.times_24,
    "divided_by": operations.divided_by,
    "hours": operations.hours,
    "duration": operations.duration,
    "until": operations.until,
    "modulo": _modulo,
    "round": lambda value, digits=0: arithmetic.rounded(value, convert.to_integer(digits)),
    "ceil": arithmetic.ceiling,
    "floor": arithmetic.floor,
    "abs": arithmetic.absolute,
    "at_least": operations.at_least,
    "at_most": operations.at_most,
    "slice": _slice,
    "default": _default,
    "join": lambda items, separator=" ": str(display(separator)).join(map(display, convert.to_list(items))),
    "json": lambda value, indent=0: convert.to_json(value, convert.to_integer(indent)),
    "money": _money,
    "number": lambda value, digits=None, locale="en": _formatted(value, digits, display(locale)),
    "filename": lambda value: legal_filename(display(value)),
    "date": _date,
    "add_days": lambda value, days: _zoned(_local(value) + timedelta(days=convert.to_integer(days))),
    "add_months": lambda value, months: _zoned(_months_later(_local(value), convert.to_integer(months))),
    "start_of": lambda value, unit: _at(_period(value, unit)[0], time(), value),
    "end_of": lambda value, unit: _at(_period(value, unit)[1], time(23, 59, 59, 999_000), value),
}
DATE_FILTERS = frozenset({"date", "add_days", "add_months", "start_of", "end_of"})
