"""Amounts whose currency stands in another column."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, TypeAlias

from tipeline.actions._help import with_help
from tipeline.actions._tabular.grid import listed
from tipeline.actions._tabular.groups import GROUP
from tipeline.actions._tabular.names import columns_named, match_keys
from tipeline.actions._tabular.words import subject_of
from tipeline.sdk import Choice, Context, Field, Question, Row, display, numerals
from tipeline.sdk.currencies import currency_of

Currencies: TypeAlias = Annotated[Literal["ask", "separate", "ignore"], Field(advanced=True)]

currencies_help = with_help(
    currencies="Where a currency column shows that a total would mix currencies: keep them separate, or ignore that."
)
_HEADING = re.compile(
    r"currency|\bcurr?\b|ccy|w(ä|ae)hrung|wkz|devise|moneda|moeda|divisa|valuta|waluta", re.IGNORECASE
)
_CONVERTED = re.compile(r"base|home|local|convert|haus", re.IGNORECASE)


class MixedTotal(NamedTuple):
    column: str
    """The one that names the currencies."""
    message: str
    rows: list[Row]


def grouping(run: Context, rows: list[Row], by: list[str], amounts: Sequence[str], currencies: str) -> list[str]:
    """The columns to group by: `by`, and the currency if the totals would otherwise mix several."""
    if currencies == "ask" and (mixed := mixed_total(rows, by, amounts)):
        labels = {"separate": "Give each currency its own total", "ignore": "Add them up all the same"}
        choices = [Choice(key, label, {"currencies": key}) for key, label in labels.items()]
        currencies = run.ask(Question("currencies", mixed.message, choices, mixed.rows))
    column = _currency_column(rows, by, amounts) if currencies == "separate" else None
    return by if column is None else [*by, column]


def mixed_total(rows: list[Row], by: Sequence[str], amounts: Sequence[str]) -> MixedTotal | None:
    """The first group that has several currencies."""
    if (column := _currency_column(rows, by, amounts)) is None:
        return None
    firsts: dict[object, dict[str, Row]] = {}
    for key, row in zip(match_keys(rows, columns_named(by, rows)), rows, strict=True):
        text = display(row.get(column)).strip().upper()
        if currency := currency_of(text) if column == GROUP else text:
            firsts.setdefault(key, {}).setdefault(currency, row)
    if (mixed := next((group for group in firsts.values() if len(group) > 1), None)) is None:
        return None
    amount = next(filter(_is_in_own_currency, columns_named(amounts, rows)))
    message = f"The total of “{amount}” would add up {listed(list(mixed))}, as the column “{column}” shows."
    return MixedTotal(column, message, list(mixed.values())[:10])


def _currency_column(rows: list[Row], by: Sequence[str], amounts: Sequence[str]) -> str | None:
    """None if it has no bearing on these totals."""
    if not rows or not any(map(_is_in_own_currency, columns_named(amounts, rows))):
        return None
    column = next((name for name in rows[0] if _HEADING.search(name) and _is_currency(rows[0][name])), None)
    column = column or (GROUP if currency_of(display(rows[0].get(GROUP))) else None)  # Such as "EUR account".
    return None if column in columns_named(by, rows) else column


def _is_currency(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and len(cell.strip()) <= 3)


def _is_in_own_currency(name: str) -> bool:
    """Not "Qty", nor "Amount EUR", which has been converted."""
    return subject_of(name) != "count" and not numerals.CURRENCY.search(name) and not _CONVERTED.search(name)
