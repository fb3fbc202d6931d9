"""The currency that is written beside an amount, and that stays with the numbers calculated from it."""

from collections.abc import Iterable
from typing import NamedTuple

from tipeline.sdk import number_parser
from tipeline.sdk.tags import Tags

# The codes that each sign can stand for. Beside other amounts, it is taken for the first.
_CODES = {
    "€": "EUR", "£": "GBP", "US$": "USD", "₹": "INR", "zł": "PLN", "Kč": "CZK",
    "$": "USD CAD AUD NZD HKD SGD MXN ARS CLP COP TWD BRL", "R$": "BRL", "A$": "AUD", "AU$": "AUD", "C$": "CAD",
    "CA$": "CAD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "MX$": "MXN", "¥": "JPY CNY", "￥": "JPY CNY", "円": "JPY",
    "元": "CNY TWD", "₩": "KRW", "원": "KRW", "₺": "TRY", "TL": "TRY", "₪": "ILS", "₽": "RUB", "₴": "UAH", "₫": "VND",
    "฿": "THB", "₱": "PHP", "₦": "NGN", "kr": "kr SEK NOK DKK ISK", "Fr": "CHF", "Rs": "INR PKR LKR NPR", "Ft": "HUF",
    "lei": "RON", "Rp": "IDR",
}  # fmt: skip


def sign_of(text: str) -> str:
    """The currency as it is written. Empty if the text names none."""
    return found[0] if (found := number_parser.CURRENCY.search(text)) else ""


def codes_of(sign: str) -> list[str]:
    return _CODES.get(sign.rstrip("."), sign).split()


def currency_of(text: str) -> str:
    """Its code, such as EUR for € and USD for $. Empty if the text names none."""
    return codes_of(sign)[0] if (sign := sign_of(text)) else ""


class Unit(NamedTuple):
    sign: str
    factor: float = 1
    """The fractions by which the amount has been multiplied."""

    @property
    def currency(self) -> str:
        return codes_of(self.sign)[0]


UNITS: Tags[Unit] = Tags()


def unit_of(amount: object) -> Unit | None:
    if isinstance(amount, str):
        return Unit(sign) if (sign := sign_of(amount)) else None
    return UNITS.get(amount)


def in_unit(number: float, unit: Unit | None) -> float:
    if unit is not None:
        number = number + 0.0  # A new object, which no other value shares.
        UNITS.put(number, unit)
    return number


def with_unit(cells: Iterable[object], unit: Unit) -> list[object]:
    """0 goes with any currency."""
    return [
        in_unit(cell, unit) if cell and isinstance(cell, int | float) and cell is not True else cell for cell in cells
    ]


def without_unit(number: float) -> float:
    return number_parser.whole_if_possible(number + 0.0) if UNITS.get(number) else number
