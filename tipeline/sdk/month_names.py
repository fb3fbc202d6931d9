"""The names of months and days, in other languages too."""

import unicodedata
from datetime import date
from functools import cache

from tipeline.sdk.errors import DataError

_ENGLISH = ("january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
            "november", "december")  # fmt: skip
_USUAL = {name[:length]: number for number, name in enumerate(_ENGLISH, 1) for length in (3, 4, 9)}
_USUAL |= {"mrz": 3, "maerz": 3}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_LANGUAGES = ("de", "de_AT", "fr", "es", "it", "nl", "pt", "sv", "da", "nb", "pl")


def month_number(name: str) -> int | None:
    """Whole or shortened, with or without its accents."""
    key = _plain(name)
    return _USUAL.get(key) or _foreign().get(key)


def weekday_number(name: str) -> int | None:
    """From 1 for Monday. English ones may be shortened."""
    key = _plain(name)
    english = (number for number, day in enumerate(_WEEKDAYS, 1) if len(key) > 2 and day.startswith(key))
    return next(english, None) or _foreign_days().get(key)


@cache
def _foreign_days() -> dict[str, int]:
    from babel.dates import get_day_names

    names = (get_day_names("wide", locale=language) for language in _LANGUAGES)
    return {_plain(name): number + 1 for each in names for number, name in each.items()}


@cache
def _foreign() -> dict[str, int]:
    from babel.dates import get_month_names

    return {
        _plain(name): number
        for language in _LANGUAGES
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for number, name in get_month_names(width, context, language).items()
    }


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


def spelled(day: date, pattern: str, locale: str) -> str:
    """`pattern` is a Unicode one, such as MMMM."""
    from babel import UnknownLocaleError
    from babel.dates import format_date

    try:
        return format_date(day, pattern, locale.strip().replace("-", "_"))
    except (UnknownLocaleError, ValueError) as error:
        raise DataError(f"“{locale}” is not a known locale.", fix="Use one such as en-US or de-DE.") from error
