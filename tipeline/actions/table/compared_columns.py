"""The columns in which two tables should agree, and what their cells are compared by."""

from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Literal, TypeAlias

from tipeline.sdk import Row, Value, arithmetic, is_empty
from tipeline.sdk.currencies import unit_of
from tipeline.sdk.currency_columns import currencies_in, currency_column, is_in_own_currency
from tipeline.sdk.number_parser import is_code, looks_like_number
from tipeline.sdk.series import figures, is_date, moments, place_in
from tipeline.tables.common.names import match_key

Kind: TypeAlias = Literal["exact", "amount", "date", "currency"]


@dataclass(frozen=True)
class Compared:
    left: str
    right: str
    kind: Kind
    tolerance: Decimal = Decimal(0)


def by_value(each: Compared, left: list[Row], right: list[Row]) -> Compared:
    """Against a column of numbers, the text 12.50 is 12.5. Against one of days, 01.03.2026 is a day."""
    sides = [
        [cell for row in rows if not is_empty(cell := row.get(name))]
        for rows, name in ((left, each.left), (right, each.right))
    ]
    for typed, others in (sides, sides[::-1]) if each.kind == "exact" and all(sides) else ():
        texts = [cell for cell in others if isinstance(cell, str)]
        if len(texts) < len(others):
            continue
        if all(type(cell) is date for cell in typed) and all(map(is_date, texts)):
            return replace(each, kind="date")
        if all(type(cell) in (int, float) for cell in typed) and all(
            looks_like_number(t) and not is_code(t) for t in texts
        ):
            return replace(each, kind="amount")
    return each


def with_currencies(left: list[Row], right: list[Row], compared: list[Compared]) -> list[Compared]:
    """5 USD is not 5 EUR, whether a column or the amounts themselves say so."""
    amounts = [
        each for each in compared if each.kind == "amount" and all(map(is_in_own_currency, (each.left, each.right)))
    ]
    one, other = currency_column(left), currency_column(right)
    pairs = [(one, other)] if amounts and one and other and all(each.left != one for each in compared) else []
    pairs += [(each.left, each.right) for each in amounts]
    extra = [Compared(one, other, "currency") for one, other in pairs]
    return compared + [
        each for each in extra if _may_differ(set(_currencies(left, each.left)), set(_currencies(right, each.right)))
    ]


def _may_differ(ours: set[str], theirs: set[str]) -> bool:
    """Not if a table names none, or calls one by a word such as Dollar, which may be any of the other's."""
    ours, theirs = ours - {""}, theirs - {""}
    return bool(ours and theirs) and len(ours | theirs) > 1 and all(len(code) <= 3 for code in ours ^ theirs)


def _currencies(rows: list[Row], name: str) -> list[str]:
    if name == currency_column(rows):
        return currencies_in(rows, name)
    return [unit.currency if (unit := unit_of(row.get(name))) and unit.factor == 1 else "" for row in rows]


def comparable(rows: list[Row], name: str, kind: Kind, match_case: bool) -> list[Value]:
    cells = [row.get(name) for row in rows]
    if kind == "currency":
        return list(_currencies(rows, name))
    if kind == "date":
        return [moment and Decimal(moment.toordinal()) for moment in moments(cells, place_in(name))]
    if kind == "amount":
        return [
            None if number is None else arithmetic.exact(number) for number in figures(cells, place_in(name)).numbers
        ]
    return [None if is_empty(cell) else match_key(cell, match_case) for cell in cells]
