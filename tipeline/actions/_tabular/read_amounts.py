"""The currencies in which this run has read its amounts. Rows hold bare numbers, so they cannot tell a writer."""

from collections import defaultdict
from collections.abc import Iterable

from tipeline.sdk import Context, Value
from tipeline.sdk.currencies import codes_of

_BY_SIGN = defaultdict[str, set[float]](set)
"""Each run has its own process."""


def note(run: Context, sign: str, values: Iterable[Value]) -> None:
    if not _BY_SIGN:
        run.on_close(_BY_SIGN.clear)
    _BY_SIGN[sign].update(abs(value) for value in values if type(value) in (int, float) and value)


def other_currency(number: float, currency: str) -> str:
    """The sign with which the number was read, unless that can be this currency."""
    signs = [sign for sign, numbers in _BY_SIGN.items() if abs(number) in numbers]
    return "" if not signs or any(currency in codes_of(sign) for sign in signs) else signs[0]
