"""The values that workflows pass around, and the one way each is converted to another.

A value is None, bool, int, float, str, date, datetime, a list or dict of values, or a Handle. Lists and dicts are
shared between variables, so an action never changes one that it was given (but see `action(updates=...)`).
"""

import json
import math
import re
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import PurePath
from typing import Any, Self, TypeAlias

from tipeline.sdk import date_texts, number_parser
from tipeline.sdk.currencies import in_unit, unit_of
from tipeline.sdk.errors import DataError
from tipeline.sdk.handles import Handle

Value: TypeAlias = Any
Number: TypeAlias = int | float
Row: TypeAlias = dict[str, Value]

_INTEGER = re.compile(r"[+-]?[0-9]{1,300}")
_DECIMAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_TWO_READINGS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
_DURATION = re.compile(r"\s*-?\d+(:\d\d){1,2}\s*")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_EPOCH_MILLISECONDS = re.compile(r"-?\d{11,14}")
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "on", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "n", "not yet", "off", "0"), False)
_DECIMALS: dict[str, str] = {}
"""For each text with two readings, the one object that stands for its decimal reading."""


class Numeral(str):
    """Text with two readings, such as 2.500, with the `number` that the rest of its column settles, if it does."""

    number: Number | None

    def __new__(cls, text: str, number: Number | None) -> Self:
        numeral = super().__new__(cls, text)
        numeral.number = number
        return numeral


def as_decimal(value: Value) -> Value:
    """Gives a text such as 1.125 as one that was typed for a step, or printed from a number. In data, it could be 1125.

    Any other value is given back as it is.
    """
    # No number is printed with a 0 at the end of its decimals, so 2.500 may well be 2500 even then.
    return _decimal_text(value) if type(value) is str and value[-4:-3] == "." and value[-1] != "0" else value


def _decimal_text(text: str) -> str:
    if text not in _DECIMALS and _TWO_READINGS.fullmatch(text.lstrip()):
        copy = text.encode().decode()  # Data may share the given object.
        return _DECIMALS.setdefault(copy, copy)
    return _DECIMALS.get(text, text)


def describe(value: Value) -> str:
    """A value as a message names it."""
    if value is None or value == "":
        return "an empty value"
    if isinstance(value, list):
        return "a list"
    if isinstance(value, dict):
        return "an object"
    text = display(value)
    # A cut could leave half of a secret, which redaction would no longer recognise.
    return f"“{text}”" if len(text) <= 200 else f"a text of {len(text):,} characters"


def _is_not(value: Value, wanted: str, fix: str) -> DataError:
    named = describe(value)
    return DataError(f"{named[0].upper()}{named[1:]} is not {wanted}.", cause=f"The step needs {wanted}.", fix=fix)


def display(value: Value) -> str:
    """A value as a template prints it."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        text = repr(value + 0.0)  # Which takes the sign off -0.0.
        if len(text) > 16 and abs(value) < 1e9 and (near := float(f"{value:.15g}")) == float(f"{value:.12g}"):
            text = repr(near)  # 0.30000000000000004 is what binary fractions make of 0.3.
        if "e" in text and 1e-21 < abs(value) < 1e21:
            return format(Decimal(text), "f")
        if text[-4:-3] != ".":
            return text.removesuffix(".0")
        return _decimal_text(text)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, list):
        return "".join(map(display, value))
    if isinstance(value, dict):
        return to_json(value)
    return str(value)


def to_text(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict | Handle):
        raise _is_not(value, "text", "Pick one of its parts, or turn it into text with the json or join filter.")
    return display(value)


def to_number(value: Value) -> Number:
    """A number, or text that can only mean one, such as 1,200.00 or 12,50. "1,200" and empty text are errors."""
    if type(value) is int:
        return value
    number = _from_text(value) if isinstance(value, str) else value
    if type(number) is int or (isinstance(number, float) and math.isfinite(number)):
        return number
    if isinstance(value, str) and _DURATION.fullmatch(value):
        fix = "Turn a duration into hours with the filter or SQL function hours, or the step “Duration in hours”."
    else:
        fix = "Correct the value, or leave it out first. Write a number like 1234.5."
    error = _is_not(value, "a number", fix)
    error.code = "not_a_number"
    raise error


def _from_text(value: str) -> Number | None:
    text = value.strip()
    if _INTEGER.fullmatch(text):
        return int(text)
    if isinstance(value, Numeral):
        if value.number is not None:
            return in_unit(value.number, unit_of(text))
    elif _DECIMAL.fullmatch(text) and (
        text[-4:-3] != "." or not _TWO_READINGS.fullmatch(text) or _DECIMALS.get(value) is value
    ):
        return float(text)
    readings = sorted(readings_of(text).values(), key=abs)
    if len(readings) > 1:
        raise DataError(
            f"{describe(value)} could be {display(readings[0])} or {display(readings[1])}.",
            cause="Countries differ in whether a point or a comma stands before the decimals.",
            fix="Type it without a separator for thousands. In a workflow, say how it is written: with the step "
            '“Read a number”, or a filter such as to_number: "de-DE".',
        )
    return in_unit(readings[0], unit_of(text)) if readings else None


def readings_of(text: str) -> dict[number_parser.Mark, Number]:
    """The different numbers that a text can mean, each under its decimal mark. A code such as CR-1042 has none."""
    if text[:1].isalpha() and number_parser.is_code(text):
        return {}
    marks = {number: mark for mark in number_parser.MARKS if (number := number_parser.parse(text, mark)) is not None}
    return {mark: number for number, mark in marks.items()}


def to_number_in(value: Value, locale: str) -> Number:
    """As `to_number`, but the locale says what a text with two readings means."""
    if not locale.strip():
        return to_number(value)
    from babel import UnknownLocaleError, numbers

    try:
        mark: number_parser.Mark = "," if numbers.get_decimal_symbol(locale.strip().replace("-", "_")) == "," else "."
    except (UnknownLocaleError, ValueError) as error:
        raise DataError(f"“{locale}” is not a known locale.", fix="Use one such as en-US or de-DE.") from error
    number = number_parser.parse(value, mark) if isinstance(value, str) else None
    return to_number(value) if number is None else in_unit(number, unit_of(value))


def to_integer(value: Value) -> int:
    number = to_number(value)
    if number != int(number):
        raise _is_not(value, "a whole number", "Give a number without decimals.")
    return int(number)


def to_boolean(value: Value) -> bool:
    if isinstance(value, bool):
        return value
    found = _BOOLEANS.get(display(value).strip().lower()) if isinstance(value, str | int | float) else None
    if found is None:
        raise _is_not(value, "yes or no", "Give true, yes, on or 1, or false, no, off or 0.")
    return found


def to_date(value: Value) -> date:
    """A date or a datetime, from text with one reading or epoch milliseconds. A bare date stays one."""
    if isinstance(value, date):
        return value
    wrong = _is_not(value, "a date", "Write the whole date, such as 31 March 2026 or 2026-03-31 14:30.")
    text = value.strip() if isinstance(value, str) else ""
    try:
        # A smaller number is a spreadsheet's day, seconds or 20260331, and would silently land in 1970.
        if _EPOCH_MILLISECONDS.fullmatch(str(int(value)) if type(value) in (int, float) else text):
            return datetime.fromtimestamp(float(value) / 1000).astimezone()
        if _ISO_DATE.match(text):
            return date.fromisoformat(text) if _ISO_DATE.fullmatch(text) else datetime.fromisoformat(text)
    except (ValueError, OverflowError, OSError) as error:
        raise wrong from error
    if len(days := set(date_texts.readings(text).values())) == 1:
        return days.pop()
    if days:
        raise _is_not(value, "a date", "Its day and month could be swapped. Write it with the year first: 2026-03-31.")
    raise wrong


def to_moment(value: Value) -> datetime:
    """A point in time with its zone. A time without a zone is local, and a bare date is local midnight."""
    day = to_date(value)
    moment = day if isinstance(day, datetime) else datetime.combine(day, time())
    try:
        return moment if moment.tzinfo else moment.astimezone()
    except (ValueError, OverflowError, OSError) as error:
        raise _is_not(value, "a date that this computer's clock knows", "Check the year.") from error


def to_list(value: Value) -> list[Value]:
    parsed = _json_if_text(value)
    if not isinstance(parsed, list):
        raise _is_not(value, "a list", 'Give a list, such as {= rows =} or ["a", "b"].')
    return parsed


def to_object(value: Value) -> Row:
    parsed = _json_if_text(value)
    if not isinstance(parsed, dict):
        raise _is_not(value, "an object", 'Give an object, such as {= row =} or {"name": "value"}.')
    return parsed


def to_table(value: Value) -> list[Row]:
    rows = to_list(value)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise DataError(
                f"Row {number} is {describe(row)}, not a row with named columns.",
                fix="Give the result of “Read a table”, or a list of objects.",
            )
    return rows


def _json_if_text(value: Value) -> Value:
    try:
        return from_json(value) if isinstance(value, str) else value
    except DataError:
        return value


def from_json(text: str) -> Value:
    try:
        return json.loads(text.removeprefix("\ufeff"), parse_constant=to_number, parse_float=_from_json_number)
    except (ValueError, RecursionError) as error:
        raise DataError(f"The text is not valid JSON: {error}.", fix="Correct the text.") from error


def _from_json_number(text: str) -> Number:
    return number if math.isfinite(number := float(text)) else to_number(text)


def to_json(value: Value, indent: int | None = None) -> str:
    separators = (",", ": ") if indent else (",", ":")
    return json.dumps(plain(value), ensure_ascii=False, indent=indent or None, separators=separators)


def plain(value: Value) -> Value:
    """A value as JSON holds it: dates as ISO text, 3.0 as 3, and a handle as null."""
    if isinstance(value, dict):
        return {display(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else value if math.isfinite(value) else None
    if isinstance(value, date | time | PurePath):
        return display(value)
    return value if isinstance(value, str | int) else None
