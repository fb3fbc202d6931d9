"""Amounts whose currency stands in another column."""

import re

from tipeline.sdk import number_parser
from tipeline.sdk.currencies import currency_of
from tipeline.sdk.errors import DataError
from tipeline.sdk.values import Row, display

_HEADING = re.compile(
    r"currency|\bcurr?\b|ccy|w(ä|ae)hrung|wkz|devise|moneda|moeda|divisa|valuta|waluta", re.IGNORECASE
)
_NAME = re.compile(r"euro|dollar|pound|sterling|fran[ck]|kron|yen|yuan|rupee|peso|z[lł]oty", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_CONVERTED = re.compile(r"convert|umgerechnet|hausw|\b(base|home)( curr| ccy|$)|^home ")
_COUNTED = r"qty|quantity|quantité|cantidad|count|anzahl|units|hours|hrs|days|tage|weight|\w*menge|\w*stunden"
# "Over 90 days" is a column of debts, and "Cost of hours" one of costs.
_NO_MONEY = re.compile(rf"^(?!.*(\d days|\d tage|amount|cost|price|value))(.*\b({_COUNTED})\b|(number|no) of )")


def is_currency_heading(name: str) -> bool:
    return _HEADING.search(name) is not None


def currency_column(rows: list[Row]) -> str | None:
    named = filter(_HEADING.search, rows[0] if rows else ())
    return next((name for name in named if _is_currency(next(filter(None, (r.get(name) for r in rows)), ""))), None)


def currencies_in(rows: list[Row], column: str) -> list[str]:
    """Each row's. € and Euro are EUR."""
    texts = [display(row.get(column)).strip() for row in rows]
    is_named = is_currency_heading(column)
    codes = {
        text: currency_of(text) or currency_of(text.upper()) or (_code_for(text) if is_named else "")
        for text in set(texts)
    }
    return [codes[text] for text in texts]


def mixed_currencies(rows: list[Row], amounts: str) -> tuple[str, dict[str, int]] | None:
    """If a column shows the amounts to be in several currencies: its name, and the first row in each currency."""
    named = currency_column(rows) if is_in_own_currency(amounts) else None
    firsts: dict[str, int] = {}
    for at, currency in enumerate(currencies_in(rows, named) if named else ()):
        firsts.setdefault(currency, at)
    firsts.pop("", None)
    return (named, firsts) if named and len(firsts) > 1 else None


def check_one_currency(rows: list[Row], amounts: str) -> None:
    """For a total in a template."""
    if mixed := mixed_currencies(rows, amounts):
        named, found = mixed[0], sorted(mixed[1])
        raise DataError(
            f"The total of “{amounts}” would add up {' and '.join(found[:2])}, as the column “{named}” shows.",
            fix=f"Take the rows of one currency first, such as {found[0]}. To add them all, use map and then sum.",
        )


def is_counted(name: str) -> bool:
    """Whether the column has pieces, hours or the like."""
    return _NO_MONEY.search(_words(name)) is not None


def _words(name: str) -> str:
    return " ".join(_WORD.findall(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_in_own_currency(name: str) -> bool:
    """Not "Qty", nor "Amount EUR", which has been converted."""
    words = _words(name)
    return not (
        is_counted(name)
        or _CONVERTED.search(words)
        or number_parser.CURRENCY.search(name)
        or number_parser.CURRENCY.search(words.upper())
    )


def _code_for(name: str) -> str:
    from babel import Locale

    known = (code for code, spelled in Locale("en").currencies.items() if spelled.upper() == name.upper())
    return next(known, name.upper())


def _is_currency(cell: object) -> bool:
    return isinstance(cell, str) and (len(cell.strip()) <= 3 or bool(_NAME.search(cell)))
