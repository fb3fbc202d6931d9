"""Unicode date patterns, such as yyyy-MM-dd HH:mm."""

import re
from datetime import date, datetime, tzinfo
from typing import NamedTuple

from babel import Locale, dates

from tipeline.sdk import DataError, describe
from tipeline.sdk.locales import find_locale
from tipeline.sdk.month_names import month_number

_TOKEN = re.compile(r"'(?P<quoted>(?:[^']|'')*)'|(?P<field>do|([A-SU-Za-z])\3*)|.", re.DOTALL)
_EXAMPLE = "Write it like dd/MM/yyyy HH:mm, with other words in 'single quotes'."
_OFFSET = r"Z|[+-]\d\d(?::?\d\d)?"
_ORDINALS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
_MOST_CHARACTERS = 200


class _Token(NamedTuple):
    field: str
    literal: str


def _tokens(pattern: str) -> list[_Token]:
    if len(pattern) > _MOST_CHARACTERS:
        raise DataError(f"A date pattern is limited to {_MOST_CHARACTERS} characters.", fix=_EXAMPLE)
    tokens = [
        _Token(found["field"], "")
        if found["field"]
        else _Token("", found[0] if found["quoted"] is None else found["quoted"].replace("''", "'") or "'")
        for found in _TOKEN.finditer(pattern)
    ]
    letters = {token.field[:1] for token in tokens}
    # Each of these is valid, and gives a date that looks right and is not.
    for mistaken, problem in (
        ("Y" in letters and "w" not in letters, "Y is the year of a week number. Write yyyy for the year."),
        ("D" in letters and "M" in letters, "D is the day of the year. Write dd for the day of the month."),
        ("m" in letters and letters & {"d", "y"} and not letters & set("HhKkML"), "m is minutes. Write MM for months."),
        (re.search("[Hh]:M", pattern), "M is months. Write mm for minutes."),
        (re.search("%[A-Za-z]", pattern), "% codes are not used here."),
    ):
        if mistaken:
            raise DataError(f"In the pattern “{pattern}”, {problem}", fix=_EXAMPLE)
    return tokens


def _unknown(field: str) -> DataError:
    return DataError(f"“{field}” cannot be used in this date pattern.", fix=_EXAMPLE)


def write_date(moment: datetime, pattern: str, locale_name: str) -> str:
    locale = find_locale(locale_name)
    return "".join(_written(moment, field, locale) if field else literal for field, literal in _tokens(pattern))


def _written(moment: datetime, field: str, locale: Locale) -> str:
    if field == "do":
        return f"{moment.day}{_ORDINALS.get(moment.day, 'th') if locale.language == 'en' else '.'}"
    if field[0] == "S":
        return f"{moment.microsecond:06}".ljust(len(field), "0")[: len(field)]
    if field in ("P", "PP", "PPP", "PPPP"):
        return dates.format_date(moment, ("short", "medium", "long", "full")[len(field) - 1], locale)
    if field in ("p", "pp"):
        return dates.format_time(moment, ("short", "medium")[len(field) - 1], moment.tzinfo, locale)
    if field[0] not in dates.PATTERN_CHARS or len(field) not in (dates.PATTERN_CHARS[field[0]] or range(1, 9)):
        raise _unknown(field)
    try:
        written = dates.DateTimeFormat(moment, locale)[field]
    except (KeyError, NotImplementedError) as error:
        raise _unknown(field) from error
    if not written:  # Babel's answer to a few valid fields.
        raise _unknown(field)
    return written


def read_date(text: str, pattern: str, locale_name: str) -> date:
    """The result has a time, and a zone, only if the text has one."""
    locale, tokens = find_locale(locale_name), _tokens(pattern)
    fields = [token.field for token in tokens if token.field]
    expression = "".join(
        f"({_expression(token.field, locale, packed=bool(before.field or after.field))})"
        if token.field
        else r"\s*+"
        if token.literal.isspace()
        else re.escape(token.literal)
        for before, token, after in zip([_Token("", ""), *tokens], tokens, [*tokens[1:], _Token("", "")], strict=False)
    )
    fix = "Correct the text or the pattern."
    if not (found := re.fullmatch(expression, text.strip(), re.IGNORECASE)):
        raise DataError(f"The pattern “{pattern}” does not fit {describe(text)}.", fix=fix)
    try:
        return _assembled(dict(zip(fields, found.groups(), strict=True)), locale)
    except (ValueError, KeyError) as error:
        raise DataError(f"Read as {pattern}, {describe(text)} is not a real date or time.", fix=fix) from error


def _names(field: str, locale: Locale) -> dict[str, int]:
    """The words that a field can be, with the number of each. Empty for a field of digits."""
    if field[0] == "a":
        periods = locale.day_periods["format"]["abbreviated"]
        return {"am": 0, "pm": 12, "a.m.": 0, "p.m.": 12, periods["am"].lower(): 0, periods["pm"].lower(): 12}
    if field[0] != "E" and (field[0] not in "ML" or len(field) < 3):
        return {}
    calendar = locale.days if field[0] == "E" else locale.months
    return {
        spelling.lower(): number
        for context in ("format", "stand-alone")
        for width in ("abbreviated", "wide")
        for number, name in calendar[context][width].items()
        for spelling in (name, name.rstrip("."))
    }


def _expression(field: str, locale: Locale, *, packed: bool) -> str:
    """`packed`: no separator tells where the field ends, so it needs all its digits."""
    if names := _names(field, locale):
        own = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return own + r"|[^\W\d_]{3,12}\.?" * (field[0] in "ML")  # Or a month in another language.
    if field == "do":
        return r"\d\d?(?:st|nd|rd|th|er|\.)"
    if field[0] == "y":
        return r"\d\d" if field == "yy" else r"\d{4}"
    if field[0] == "S":
        return r"\d{1,9}"
    if field[0] in "XxZ":
        return _OFFSET
    if field[0] in "MLdHhms" and len(field) <= 2:
        return r"\d\d" if packed and len(field) == 2 else r"\d\d?"
    raise _unknown(field)


def _assembled(texts: dict[str, str], locale: Locale) -> date:
    parts: dict[str, int] = {}
    zone: tzinfo | None = None
    for field, text in texts.items():
        letter = field[0].replace("L", "M")
        if names := _names(field, locale):
            parts[letter] = names[text.lower()] if text.lower() in names else month_number(text) or 0
        elif letter in "XxZ":
            zone = datetime.fromisoformat(f"2000-01-01T00:00{text.upper()}").tzinfo
        elif field == "yy":
            parts["y"] = 1969 + (int(text) - 69) % 100
        else:
            parts[letter] = int(text.ljust(6, "0")[:6] if letter == "S" else re.sub(r"\D", "", text))
    hour = parts.get("H", parts.get("h", 0))
    if "h" in parts and "a" in parts:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + parts["a"]
    # Parts above the largest one given are today's; those below it start at 1.
    today = date.today()
    month = parts.get("M", 1 if "y" in parts else today.month)
    day = parts.get("d", 1 if parts.keys() & {"y", "M"} else today.day)
    if parts.keys().isdisjoint("HhmsS"):
        return date(parts.get("y", today.year), month, day)
    clock = (hour, parts.get("m", 0), parts.get("s", 0), parts.get("S", 0))
    return datetime(parts.get("y", today.year), month, day, *clock, zone)
