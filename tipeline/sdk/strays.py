"""Cells that are not what the rest of their column is: tbc among dates, "ten" among quantities.

Such a cell is neither equal nor unequal to a date or a number, so a test on it fails.
"""

import re
from collections.abc import Sequence
from datetime import date

from tipeline.sdk.date_texts import readings
from tipeline.sdk.durations import clock_seconds
from tipeline.sdk.errors import DataError
from tipeline.sdk.month_names import month_number, weekday_number
from tipeline.sdk.periods import month_of
from tipeline.sdk.series import Place, is_blank, is_date, is_word
from tipeline.sdk.values import Value, describe, readings_of

ISO_PERIOD = re.compile(r"\d{4}-(0[1-9]|1[0-2])(-\d\d)?")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAME = r"(?P<name>[^\W\d_]{3,12})\.?"
_NAMED = (re.compile(rf"{_DAY}\.?(?:[ /-]| of )?{_NAME}"), re.compile(rf"{_NAME} {_DAY}"))
_DIGITS = re.compile(r"(\d\d?)([/.-])(\d\d?)\2?")
_AFTER_WEEKDAY = re.compile(r"([^\W\d_]{3,9})\.?,? (.+)")
_WHOLE = re.compile(r"\d\d?[./-]\d\d?[./-]\d{4}|\d{4}-\d\d-\d\d")
_LONGEST = 30


class StrayDate(str):
    """Text in a column of dates."""


class StrayFigure(str):
    """Text in a column of amounts or quantities."""


def days_and_months(text: str) -> dict[bool, tuple[int, int]]:
    """What a date without a year, such as 3/4 or 31 Mar, can mean, each under whether its day stands first."""
    if len(text := text.strip()) > _LONGEST or is_word(text):
        return {}
    if (after := _AFTER_WEEKDAY.fullmatch(text)) and weekday_number(after[1]):
        text = after[2]
    found: dict[bool, tuple[int, int]] = {}
    if digits := _DIGITS.fullmatch(text):
        found = {True: (int(digits[1]), int(digits[3])), False: (int(digits[3]), int(digits[1]))}
    elif named := next(filter(None, (each.fullmatch(text) for each in _NAMED)), None):
        found = {text[0].isdecimal(): (int(named["day"]), month_number(named["name"]) or 0)}
    return {first: (day, month) for first, (day, month) in found.items() if 1 <= day <= 31 and 1 <= month <= 12}


def among_dates(cells: Sequence[Value]) -> set[Value]:
    """The cells that are no dates, if some are and at least half are, or try to be."""
    if not any(isinstance(cell, date) or (type(cell) is str and is_date(cell)) for cell in _sample(cells)):
        return set()
    filled = [cell for cell in cells if not is_blank(cell) and not isinstance(cell, list | dict)]
    strays = {cell for cell in set(filled) if not is_date(cell) or _is_impossible(cell)}
    unlike = {cell for cell in strays if not (isinstance(cell, str) and days_and_months(cell))}
    return strays if strays and sum(cell in unlike for cell in filled) * 2 <= len(filled) else set()


def _is_impossible(cell: Value) -> bool:
    """Such as 31/02/2026."""
    return isinstance(cell, str) and _WHOLE.fullmatch(cell) is not None and not readings(cell.replace("-", "/"))


def among_figures(cells: Sequence[Value]) -> set[Value]:
    """The texts that are no numbers, if at least half of the cells are numbers."""
    texts = [cell for cell in cells if type(cell) is str and cell.strip()]
    if not texts or len(texts) > sum(type(cell) in (int, float) for cell in cells):
        return set()
    return {text for text in set(texts) if not readings_of(text) and clock_seconds(text) is None}


def _sample(cells: Sequence[Value]) -> list[Value]:
    filled = [cell for cell in cells if cell is not None]
    return filled[:: len(filled) // 200 + 1]


def check_all_dates(cells: Sequence[Value], place: Place) -> None:
    if strays := among_dates(cells):
        at = next(at for at, cell in enumerate(cells) if not isinstance(cell, list | dict) and cell in strays)
        error = no_date(cells[at])
        raise DataError(f"{place(at)}: {error.message}", fix=error.fix)


def no_date(cell: Value) -> DataError:
    if isinstance(cell, str) and days_and_months(cell) and not readings_of(cell):
        message = f"{describe(str(cell))} has no year, so it cannot be compared with dates."
        return DataError(message, fix="Write the whole date, with its year.")
    message = (
        f"{describe(str(cell) if isinstance(cell, str) else cell)} is not a date, as the others in its column are."
    )
    return DataError(message, fix="Correct the cell, or leave that row out first.")


def no_figure(cell: Value) -> DataError:
    message = f"{describe(str(cell))} is not a number, as the others in its column are."
    return DataError(message, fix="Correct the cell. If it means that there is none, list it under Empty values.")


def check_testable(cell: Value, wanted: Value) -> None:
    """Fails where a cell would differ from a date or a number only because it is none."""
    if not isinstance(cell, str) or not isinstance(wanted, str) or cell.strip() == wanted.strip():
        return
    if isinstance(cell, StrayFigure) and readings_of(wanted):
        raise no_figure(cell)
    if isinstance(cell, StrayDate) and (is_date(wanted) or re.fullmatch(r"-?\d\d[\d-]*", wanted)):
        raise no_date(cell)
    is_whole = wanted[4:5] == "-" and ISO_PERIOD.fullmatch(wanted)
    if is_whole and days_and_months(cell) and not readings_of(cell) and not month_of(cell):
        raise no_date(cell)
