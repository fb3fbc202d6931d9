"""What a cell's text looks like. This only guides the layout: no cell is converted."""

import re
from enum import Enum
from functools import lru_cache

from tipeline.sdk import number_parser
from tipeline.tables.common import dates

CURRENCY = f"(?:{number_parser.CURRENCY.pattern})"
SIGN = r"(?:[-+−–*]|[CD][Rr]\.?|[CDSH])"
_NUMBER = re.compile(
    rf"[-+−–(]?\s?{CURRENCY}?\s?[-+−–(]?(?:\d[\d.,'’\s]*|[.,]\d+)(?:[Ee][-+]\d+)?-?\s?(?:%|{CURRENCY})?\)?\s?{SIGN}?"
    r"|-?\d[\d.,]*[.,]\d+\s?[^\W\d]{1,6}\.?"
)
_DATE = re.compile(r"\d{1,4}([./-])\d\d?\1\d{0,4}(?:[ T]\d\d?:\d\d.{0,9})?|\d\d?/\d\d?")
_MONEY = re.compile(rf"\d[.,]\d\d(?![\d.,])|{CURRENCY}")
_NO_VALUE = re.compile(r"[-–—?]+|n[./]\s?a\.?|k\.\s?a\.|tb[acd]", re.IGNORECASE)
_LONGEST_FIGURE = 40


class CellKind(Enum):
    TEXT = "text"
    NUMBER = "number"
    DATE = "date"
    NO_VALUE = "no value"


FIGURES = (CellKind.NUMBER, CellKind.DATE)


@lru_cache(maxsize=4096)
def kind_of(text: str) -> CellKind:
    if _NO_VALUE.fullmatch(text):
        return CellKind.NO_VALUE
    if len(text) > _LONGEST_FIGURE or not any(map(str.isdigit, text)):
        return CellKind.TEXT
    if _DATE.fullmatch(text):
        return CellKind.DATE
    if _NUMBER.fullmatch(text):
        return CellKind.NUMBER
    # Statements often leave out the year.
    return CellKind.DATE if dates.looks_like_date(text) or dates.looks_like_date(f"{text} 2000") else CellKind.TEXT


def is_money(text: str) -> bool:
    return kind_of(text) is CellKind.NUMBER and _MONEY.search(text) is not None


def squeezed(text: str) -> str:
    return "".join(text.split()).casefold()
