"""Amounts in two currencies do not go together."""

from tipeline.sdk.currencies import codes_of, currency_of, sign_of
from tipeline.sdk.errors import DataError
from tipeline.sdk.values import Value, describe


def check_currency(amount: Value, code: str) -> None:
    """Fails if the amount is written in a currency that cannot be that one."""
    if isinstance(amount, str) and (sign := sign_of(amount)) and code not in codes_of(sign):
        raise _other_currency(amount, code)


def check_same_currency(left: Value, right: Value) -> None:
    one = currency_of(left) if isinstance(left, str) and isinstance(right, str) else ""
    if one and currency_of(right) not in ("", one):
        raise _other_currency(right, one)


def _other_currency(amount: Value, other: str) -> DataError:
    message = f"{describe(amount)} is in another currency than {other}."
    return DataError(message, fix="Convert it first: multiply it by the exchange rate.")
