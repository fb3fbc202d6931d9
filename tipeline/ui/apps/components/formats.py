"""Values as a figure, a cell or an axis shows them."""

from datetime import date, datetime
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QDate, QLocale

from tipeline.sdk import DataError, is_empty, to_date, to_number
from tipeline.ui.text import brief, clock, number, tr


def formatted(value: Any, form: str | None, sign: str = "") -> str:
    """Formats a value, or shows it unchanged if the format does not suit. As in a spreadsheet, 1 is 100%."""
    if is_empty(value):
        return ""
    try:
        match form or (sign and "currency"):
            case "number":
                return number(round(to_number(value), 6))
            case "integer":
                return number(to_number(value), 0)
            case "currency" if sign:
                return QLocale().toCurrencyString(float(to_number(value)), *_currency(sign))
            case "currency":
                return number(to_number(value), 2)
            case "percent":
                return tr("{}%").format(number(round(to_number(value) * 100, 1)))
            case "date":
                return _day(to_date(value))
            case "datetime":
                return formatted(to_date(value), None)
    except DataError:
        return brief(value)
    if isinstance(value, date) and form != "text":
        return f"{_day(value)} {clock(value)}" if isinstance(value, datetime) else _day(value)
    return brief(value)


@lru_cache(maxsize=64)
def _currency(sign: str) -> tuple[str, int]:
    """The symbol and the number of decimals: JPY has none."""
    from babel.numbers import get_currency_precision, get_currency_symbol

    return get_currency_symbol(sign, "en"), get_currency_precision(sign)


def _day(when: date) -> str:
    when = when.astimezone() if isinstance(when, datetime) else when
    pattern = QLocale().dateFormat(QLocale.FormatType.ShortFormat).replace("yyyy", "yy").replace("yy", "yyyy")
    return QLocale().toString(QDate(when.year, when.month, when.day), pattern)
