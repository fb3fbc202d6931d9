"""What a script's Intl needs to know of a locale or a time zone. `locales.js` does the writing."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from babel import Locale, dates, numbers

from tipeline.sdk import DataError, Row, Value
from tipeline.sdk.locales import find_locale

# Babel does not tell these two.
_OTHER_CALENDARS = ("th", "fa", "ps")
_UNGROUPED_THOUSANDS = {
    "be",
    "bg",
    "es",
    "es_ES",
    "et",
    "hu",
    "hy",
    "it",
    "it_IT",
    "ka",
    "lv",
    "pl",
    "pt_PT",
    "sl",
    "sq",
}
_SAMPLES: dict[str, tuple[str, list[datetime]]] = {
    "ML": ("Month", [datetime(2001, month, 1) for month in range(1, 13)]),
    "d": ("Date", [datetime(2001, 1, day or 1) for day in range(32)]),
    "Ece": ("Day", [datetime(2001, 1, day) for day in range(7, 14)]),
    "HhKkaB": ("Hours", [datetime(2001, 1, 1, hour) for hour in range(24)]),
    "m": ("Minutes", [datetime(2001, 1, 1, 0, minute) for minute in range(60)]),
    "s": ("Seconds", [datetime(2001, 1, 1, 0, 0, second) for second in range(60)]),
}
"""For the letters of a pattern: the part of a JavaScript Date, and a time for each value that it can have."""


def answer(kind: str, *details: Value) -> Row:
    try:
        return _ANSWERS[kind](*details)
    except DataError as error:
        return {"error": error.message}


def _writable(name: str) -> Locale:
    locale = find_locale(name)
    if locale.default_numbering_system != "latn" or locale.language in _OTHER_CALENDARS:
        raise DataError(f"A script cannot write the digits or the calendar of “{name or locale}”.")
    return locale


def _number(name: str, style: str, currency: str, as_code: bool, accounting: bool) -> Row:
    locale = _writable(name)
    patterns = {
        "decimal": locale.decimal_formats[None],
        "percent": locale.percent_formats[None],
        "currency": locale.currency_formats["accounting" if accounting else "standard"],
    }
    pattern, symbol = patterns[style], currency if as_code else numbers.get_currency_symbol(currency, locale)

    def affix(text: str, at_digits: int) -> str:
        if text.endswith("¤") if at_digits else text.startswith("¤"):
            gap = "" if unicodedata.category(symbol[at_digits]).startswith("S") else "\xa0"
            text = text + gap if at_digits else gap + text
        return text.replace("-", numbers.get_minus_sign_symbol(locale)).replace("¤", symbol)

    marks = locale.number_symbols["latn"]
    own = (
        marks if style != "currency" else {"decimal": marks.get("currencyDecimal"), "group": marks.get("currencyGroup")}
    )
    is_ungrouped = str(locale) in _UNGROUPED_THOUSANDS or locale.language in _UNGROUPED_THOUSANDS - {"es", "it"}
    return {
        "prefix": [affix(text, -1) for text in pattern.prefix],
        "suffix": [affix(text, 0) for text in pattern.suffix],
        "grouping": list(pattern.grouping),
        "fewestToGroup": 5 if is_ungrouped else 4,
        "decimal": own["decimal"] or marks["decimal"],
        "group": own["group"] or marks["group"],
        "digits": numbers.get_currency_precision(currency) if style == "currency" else 0,
    }


def _date(name: str, day: str, time: str, hour12: bool | None) -> Row:
    """`day` and `time` are each a style such as "long", a skeleton such as yMMMd, or empty."""
    locale = _writable(name)
    is_twelve = "h" in locale.time_formats["short"].pattern.split("'")[0] if hour12 is None else hour12
    if time in locale.time_formats and hour12 is not None:
        time = {"short": "jmm", "medium": "jmmss"}.get(time, time)
    patterns = [
        styles[wanted].pattern
        if wanted in styles
        else _pattern_for(wanted.replace("j", "h" if is_twelve else "H"), locale)
        for wanted, styles in ((day, locale.date_formats), (time, locale.time_formats))
        if wanted
    ]
    if len(patterns) == 2:
        length = (
            day if day in locale.date_formats else "long" if "MMMM" in day else "medium" if "MMM" in day else "short"
        )
        patterns = [str(locale.datetime_formats[length]).replace("{1}", patterns[0]).replace("{0}", patterns[1])]
    tokens = dates.tokenize_pattern(patterns[0].replace("\u202f", " "))
    return {"parts": [part if isinstance(part, str) else _field(*part, locale) for _, part in tokens]}


def _pattern_for(skeleton: str, locale: Locale) -> str:
    """The locale's nearest pattern, with its fields as wide as they are asked for."""
    widths = {run[0][0]: len(run[0]) for run in re.finditer(r"(.)\1*", skeleton)}
    known = {key: pattern for key, pattern in locale.datetime_skeletons.items() if set(key) == set(widths)}
    nearest = dates.match_skeleton(skeleton, known)
    if nearest is None and len(widths) > 1:
        raise DataError("A script cannot write just these parts of a date.")
    pattern = known[nearest].pattern.replace("’y", "y") if nearest else skeleton
    short = locale.date_formats["short"].pattern
    if widths.keys() == set("yMd") and widths["M"] < 3 and _order(pattern) != _order(short):
        pattern = short  # For some locales, such as en-CA, Babel has an unusual variant in place of the pattern.
    elif "MMM" in skeleton and widths.keys() >= set("yd") and not re.search("MMM|LLL|[年년]", pattern):
        pattern = locale.date_formats["full" if "E" in widths else "long"].pattern
    tokens = dates.tokenize_pattern(pattern)
    for at, (kind, part) in enumerate(tokens):
        if not isinstance(part, str):
            letter = {"L": "M", "c": "E", "K": "h", "k": "H"}.get(part[0], part[0])
            wanted = widths.get(letter, part[1])
            is_as_asked = nearest and nearest.count(letter) == wanted
            if not is_as_asked and not (letter == "M" and (wanted > 2) != (part[1] > 2)):
                tokens[at] = (kind, (part[0], wanted))
    return dates.untokenize_pattern(tokens)


def _order(pattern: str) -> list[str]:
    return re.findall(r"([yMd])\1*", pattern)


def _field(letter: str, width: int, locale: Locale) -> Row:
    if letter == "y":
        return {"part": "FullYear", "short": width == 2}
    for letters, (part, samples) in _SAMPLES.items():
        if letter in letters:
            return {"part": part, "texts": [dates.DateTimeFormat(each, locale)[letter * width] for each in samples]}
    raise DataError("A script cannot write the name of a time zone or of an era.")


def _zone(name: str, year: int) -> Row:
    """From which millisecond on each offset of a year holds."""
    try:
        zone, start = ZoneInfo(name), datetime(year, 1, 1, tzinfo=UTC)
    except (LookupError, ValueError, OSError) as error:
        raise DataError(f"There is no time zone “{name}” for the year {year}.") from error
    offsets: list[list[float]] = []
    for quarter in range(366 * 24 * 4):
        moment = start + timedelta(minutes=15 * quarter)
        offset = (moment.astimezone(zone).utcoffset() or timedelta()) / timedelta(milliseconds=1)
        if not offsets or offsets[-1][1] != offset:
            offsets.append([moment.timestamp() * 1000, offset])
    return {"offsets": offsets}


_ANSWERS: dict[str, Callable[..., Row]] = {
    "number": _number,
    "date": _date,
    "zone": _zone,
    "language": lambda name: {"language": find_locale(name).language},
}
