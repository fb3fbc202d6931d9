"""Amounts whose currency stands in another column."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal, TypeAlias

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
_NAME = re.compile(r"euro|dollar|pound|sterling|fran[ck]|kron|yen|yuan|rupee|peso|z[lł]oty", re.IGNORECASE)
_CONVERTED = re.compile(r"base|home|local|convert|haus", re.IGNORECASE)


def grouping(run: Context, rows: list[Row], by: list[str], amounts: Sequence[str], currencies: str) -> list[str]:
    """The columns to group by: `by`, and the currency if the totals would otherwise mix several."""
    amount = next(filter(is_in_own_currency, columns_named(amounts, rows)), None)
    column = currency_column(rows) if amount and currencies != "ignore" else None
    if column is None or column in columns_named(by, rows):
        return by
    if currencies == "ask" and (mixed := _mixed_group(rows, by, column)):
        message = f"The total of “{amount}” would add up {listed(list(mixed))}, as the column “{column}” shows."
        labels = {"separate": "Give each currency its own total", "ignore": "Add them up all the same"}
        choices = [Choice(key, label, {"currencies": key}) for key, label in labels.items()]
        currencies = run.ask(Question("currencies", message, choices, list(mixed.values())[:10]))
    return [*by, column] if currencies == "separate" else by


def _mixed_group(rows: list[Row], by: Sequence[str], column: str) -> dict[str, Row] | None:
    """Of the first group that has several currencies, the first row in each."""
    firsts: dict[object, dict[str, Row]] = {}
    keys = match_keys(rows, columns_named(by, rows))
    for key, currency, row in zip(keys, currencies_in(rows, column), rows, strict=True):
        if currency:
            firsts.setdefault(key, {}).setdefault(currency, row)
    return next((group for group in firsts.values() if len(group) > 1), None)


def currency_column(rows: list[Row]) -> str | None:
    first = rows[0] if rows else {}
    column = next((name for name in first if _HEADING.search(name) and _is_currency(first[name])), None)
    return column or (GROUP if currency_of(display(first.get(GROUP))) else None)  # Such as "EUR account".


def currencies_in(rows: list[Row], column: str) -> list[str]:
    """Each row's. € is EUR."""
    texts = [display(row.get(column)).strip() for row in rows]
    codes = {
        text: currency_of(text) or currency_of(text.upper()) or ("" if column == GROUP else text.upper())
        for text in set(texts)
    }
    return [codes[text] for text in texts]


def _is_currency(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and (len(cell.strip()) <= 3 or bool(_NAME.search(cell))))


def is_in_own_currency(name: str) -> bool:
    """Not "Qty", nor "Amount EUR", which has been converted."""
    return subject_of(name) != "count" and not numerals.CURRENCY.search(name) and not _CONVERTED.search(name)
