"""A column such as Unit or Per says in which unit each row's quantity or rate is given."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tipeline.sdk import Row, Value, display
from tipeline.sdk.currency_columns import is_counted

_UNIT = re.compile(r"units?( of measure)?|uom|(mengen)?einheit|me|unité|unidad|eenheid", re.IGNORECASE)
_OF_A_RATE = re.compile(r"per|pro|basis|(rate|price) (unit|basis|per)", re.IGNORECASE)
_QUANTITY = re.compile(r"dist|mileage|length|volume|duration|strecke|länge|gewicht|dauer", re.IGNORECASE)
_MEASURES = {"km", "mi", "mile", "m", "cm", "kg", "g", "t", "lb", "l", "ml", "litre", "h", "hr", "hour", "min", "day",
             "box", "boxe", "case", "pack", "pallet", "dozen", "karton"}  # fmt: skip
"""A column of business units has none of these."""


def unit_column(rows: list[Row], quantity: str) -> str | None:
    """The column that gives the unit of that quantity, if the rows have several units."""
    column = next(filter(_UNIT.fullmatch, rows[0] if rows else ()), None)
    if column is None or not (is_counted(quantity) or _QUANTITY.search(quantity)):
        return None
    units = set(units_in(rows, column)) - {""}
    return column if len(units) > 1 and units & _MEASURES else None


def units_in(rows: list[Row], column: str) -> list[str]:
    return [display(row.get(column)).strip(" .").casefold().removesuffix("s") for row in rows]


def first_of_each_unit(rows: list[Row], column: str) -> list[int]:
    firsts: dict[str, int] = {}
    for at, unit in enumerate(units_in(rows, column)):
        firsts.setdefault(unit, at)
    return [at for unit, at in firsts.items() if unit]


def stated_units(rows: Iterable[Value]) -> dict[tuple[str, str], None]:
    """Each column that gives the unit of a quantity or a rate, with each of its units."""
    return {
        (column, re.sub(r"^(per |/ ?)", "", cell.strip(" .").casefold())): None
        for row in rows
        if isinstance(row, dict)
        for column in _stating(tuple(row))
        if isinstance(cell := row[column], str)
    }


@lru_cache(maxsize=64)
def _stating(columns: tuple[str, ...]) -> list[str]:
    return [name for name in columns if _UNIT.fullmatch(str(name)) or _OF_A_RATE.fullmatch(str(name))]
