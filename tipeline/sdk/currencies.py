"""The currency that is written beside an amount."""

from tipeline.sdk import numerals
from tipeline.sdk.errors import DataError
from tipeline.sdk.values import Value, describe

_SAME = {"€": "EUR", "£": "GBP", "US$": "USD", "₹": "INR", "zł": "PLN", "Kč": "CZK"}
# The codes that each of the other signs can stand for.
_CODES = {
    "$": "USD CAD AUD NZD HKD SGD MXN ARS CLP COP TWD BRL", "R$": "BRL", "A$": "AUD", "AU$": "AUD", "C$": "CAD",
    "CA$": "CAD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "MX$": "MXN", "¥": "JPY CNY", "￥": "JPY CNY", "円": "JPY",
    "元": "CNY TWD", "₩": "KRW", "원": "KRW", "₺": "TRY", "TL": "TRY", "₪": "ILS", "₽": "RUB", "₴": "UAH", "₫": "VND",
    "฿": "THB", "₱": "PHP", "₦": "NGN", "kr": "SEK NOK DKK ISK", "Fr": "CHF", "Rs": "INR PKR LKR NPR", "Ft": "HUF",
    "lei": "RON", "Rp": "IDR",
}  # fmt: skip


def currency_of(text: str) -> str | None:
    found = numerals.CURRENCY.search(text)
    return _SAME.get(found[0], found[0]) if found else None


def _codes(currency: str) -> set[str]:
    return set(_CODES.get(currency.rstrip("."), currency).split())


def check_currency(amount: Value, other: str | None) -> None:
    """Fails if the amount is written in a currency that cannot be the other one."""
    if other and isinstance(amount, str) and (own := currency_of(amount)) and not _codes(own) & _codes(other):
        message = f"{describe(amount)} is in another currency than {other}."
        raise DataError(message, fix="Convert it first: multiply it by the exchange rate.")


def check_same_currency(left: Value, right: Value) -> None:
    if isinstance(left, str) and isinstance(right, str):
        check_currency(right, currency_of(left))
