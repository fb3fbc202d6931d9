"""This module knows the units of time, length, weight and volume that headings and cells name."""

import re
from decimal import Decimal
from typing import NamedTuple

from tipeline.tables.common.words import plain


class Measure(NamedTuple):
    kind: str
    size: Decimal | None
    """It is None where the size varies, as that of a working day or a gallon does."""


_SIZES: dict[str, dict[str, str | None]] = {
    "time": {
        "s sec secs second seconds sekunden": "1",
        "min mins minute minutes minuten": "60",
        "h hr hrs hour hours std stunden heures horas uren": "3600",
        "d day days tage": None,
    },
    "length": {
        "mm": "0.001",
        "cm": "0.01",
        "m metre metres meter meters": "1",
        "km kms kilometre kilometres kilometer kilometers": "1000",
        "ft feet": "0.3048",
        "yd yds yards": "0.9144",
        "mi mile miles": "1609.344",
    },
    "weight": {
        "g gram grams": "1",
        "kg kgs kilo kilos kilogram kilograms": "1000",
        "t tonne tonnes": "1000000",
        "oz ounces": "28.349523125",
        "lb lbs": "453.59237",
    },
    "volume": {"ml": "1", "cl": "10", "l ltr litre litres liter liters": "1000", "gal gallon gallons": None},
}
_MEASURES = {
    word: Measure(kind, Decimal(size) if size else None)
    for kind, sizes in _SIZES.items()
    for words, size in sizes.items()
    for word in words.split()
}
_ONLY_IN_BRACKETS = frozenset(("min", "sec", "second", "day", "meter", "mm", "mi", "ft"))
_OF_A_RATE = re.compile(r"\b(per|rate|pay|cost|price|amount|charge|fee)s?\b|[/%£$€]", re.IGNORECASE)
_STATED = re.compile(r"\b(?:in|units?\b:?) +([^\W\d_]+)\b(?!/| per\b)|[(\[]([^\W\d_]{2,})[)\]]", re.IGNORECASE)
_PER = re.compile(r"(?:\bper |/ ?)([^\W\d_]+)", re.IGNORECASE)
_PER_BULK = re.compile(r"(?:\b(?:per|pro|je) |/ ?)(1[,.]?000|100|thousand|hundred)\b(?![,.]?\d)", re.IGNORECASE)
ANY_RATE = "any rate"
"""In place of a column's name, for a rate that is known by its figure alone."""


def per_unit(text: str) -> str:
    """Such as "mile" for "Rate per mile", and "hour" for "Hourly rate"."""
    return found[1] if (found := _PER.search(text)) else "hour" if "hourly" in plain(text).split() else ""


def bulk_in(text: str) -> int | None:
    """Such as 1000 for "£ per 1,000 words"."""
    if not (found := _PER_BULK.search(text)):
        return None
    return 1000 if "000" in found[1] or found[1].casefold() == "thousand" else 100


def is_rate(heading: str) -> bool:
    return _OF_A_RATE.search(heading) is not None


def unit_note(column: str) -> str:
    """The name under which a run notes the unit of a column whose figures no longer show it."""
    return f"{column} (unit)"


def measure_of(unit: str, beside: Measure | None = None) -> Measure | None:
    """The letter m means minutes beside a unit of time, and miles beside miles."""
    word = plain(unit).strip().removeprefix("in ")
    if word == "m" and beside and (beside.kind == "time" or beside == _MEASURES["mi"]):
        return _MEASURES["min"] if beside.kind == "time" else beside
    return _MEASURES.get(word)


def units_stated_in(text: str) -> list[str]:
    """Those of "Distances in km", "Weights (lb)" or "Unit: kg". "A 10 km race" and "45p per mile" state none."""
    return [word for found in _STATED.finditer(text) if measure_of(word := found[1] or found[2])]


def measure_in(heading: str) -> Measure | None:
    """This gives the unit of a heading such as Hours or Weight (kg). A heading such as Cost per km has none."""
    if is_rate(heading):
        return None
    if (brackets := re.search(r"[(\[]([^()\[\]]+)[)\]]", heading)) and (measure := measure_of(brackets[1])):
        return measure
    words = [word for word in plain(heading).split() if len(word) > 1 and word not in _ONLY_IN_BRACKETS]
    found = {_MEASURES[word] for word in words if word in _MEASURES}
    return found.pop() if len(found) == 1 else None
