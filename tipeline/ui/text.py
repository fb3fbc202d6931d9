"""Words, numbers, times and durations as the user's locale writes them."""

from datetime import date, datetime
from functools import cache
from html import escape
from typing import Any

from PySide6.QtCore import QCoreApplication, QDate, QLocale, QTime

from tipeline.redaction.cut_lists import count_cut_off
from tipeline.sdk import display


@cache
def tr(text: str) -> str:
    return QCoreApplication.translate("tipeline", text)


def number(value: float, decimals: int | None = None) -> str:
    if decimals is None and isinstance(value, int):
        return f"{value:,}".replace(",", _locale().groupSeparator())
    # -128: the fewest decimals that are exact.
    return _locale().toString(float(value), "f", -128 if decimals is None else decimals)


def counted(count: int, one: str, many: str) -> str:
    """Formats a count in the singular or the plural, as in `counted(3, tr("{} item"), tr("{} items"))`."""
    return (one if count == 1 else many).format(number(count))


def percent(share: float | None) -> str:
    """Formats a share from 0 to 1. Anything below 1 shows as at most 99.9%."""
    if share is None:
        return "–"
    return tr("{}%").format(number(round(share * 100)) if share in (0, 1) else number(min(share * 100, 99.9), 1))


def file_size(size: int) -> str:
    return _locale().formattedDataSize(size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)


def clock(moment: datetime) -> str:
    local = moment.astimezone()
    return _locale().toString(QTime(local.hour, local.minute), QLocale.FormatType.ShortFormat)


def day(when: date) -> str:
    """Today, Yesterday, Tomorrow, 30 Oct or, in another year, 30 Oct 2031."""
    when = when.astimezone().date() if isinstance(when, datetime) else when
    near = {-1: tr("Yesterday"), 0: tr("Today"), 1: tr("Tomorrow")}
    return near.get((when - date.today()).days) or calendar_day(when)


def calendar_day(when: date) -> str:
    usual = _locale().dateFormat(QLocale.FormatType.ShortFormat)
    pattern = "MMM d" if usual.find("M") < usual.find("d") else "d MMM"
    return _locale().toString(_qt_date(when), pattern if when.year == date.today().year else f"{pattern} yyyy")


def moment(when: datetime) -> str:
    return f"{day(when)} {clock(when)}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 0.0995:
        return tr("{} ms").format(round(seconds * 1000))
    if seconds < 59.5:
        return tr("{} s").format(number(seconds, 1 if seconds < 9.95 else 0))
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return tr("{} min {} s").format(minutes, rest) if rest else tr("{} min").format(minutes)
    return tr("{} h {} min").format(*divmod(minutes, 60))


def brief(value: Any) -> str:
    """Any value on one line. Whole numbers are not grouped, since most of those in a table are years and codes."""
    match value:
        case None:
            return ""
        case bool():
            return tr("yes") if value else tr("no")
        case float():
            return display(value).replace(".", _locale().decimalPoint())
        case [dict(), *_]:
            rest = count_cut_off(value)
            return counted(len(value) - 1 + rest if rest else len(value), tr("{} row"), tr("{} rows"))
        case list():
            return ", ".join(map(brief, value[:20])) + (" …" if len(value) > 20 else "")
        case dict():
            return ", ".join(f"{key}: {brief(part)}" for key, part in list(value.items())[:20])
    return " ".join(display(value)[:500].split())


def tooltip(text: str) -> str:
    """Escapes text for a tool tip, which Qt might otherwise read as HTML."""
    return f"<p style='white-space: pre-wrap'>{escape(text[:2000])}</p>" if text else ""


def _locale() -> QLocale:
    locale = QLocale()
    return QLocale("en_GB") if locale.language() == QLocale.Language.C else locale


def _qt_date(when: date) -> QDate:
    return QDate(when.year, when.month, when.day)
