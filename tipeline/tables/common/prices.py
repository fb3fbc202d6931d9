"""Amounts that are typed as on a price list: 85p, £790 pcm, 180 per week."""

import re
from collections.abc import Sequence

from tipeline.sdk import Value, number_parser
from tipeline.tables.common.words import plain

_PERIODS = {
    "hour": r"p[./]?h|(?:per |an |/ ?)(?:hour|hr|h)|hourly",
    "day": r"(?:per |a |/ ?)(?:day|night)|daily",
    "week": r"p[./]?w|(?:per |a |/ ?)(?:week|wk)|weekly",
    "month": r"p\.?c\.?m|p/m|(?:per |a |/ ?)(?:calendar month|month|mth|mo)|monthly",
    "quarter": r"p[./]?q|(?:per |a |/ ?)(?:quarter|qtr)|quarterly",
    "year": r"p[./]?a|(?:per |a |/ ?)(?:year|yr|annum)|yearly|annually",
}
_PERIOD = re.compile(
    r"(?<![^\W\d])(?:" + "|".join(f"(?P<{name}>{spellings})" for name, spellings in _PERIODS.items()) + r")\.?$",
    re.IGNORECASE,
)
_PENCE = re.compile(r"(-?)([0-9]{1,2})p")
_IN_PENCE = frozenset(("p", "pence", "ppl", "gbx"))
_LONGEST = 40


def period_of(text: str) -> str:
    """Such as "month" for "£790 pcm"."""
    return (found.lastgroup or "") if (found := _PERIOD.search(text[-_LONGEST:])) else ""


def as_amount(text: str) -> str:
    """Without its period, and pence as pounds. Any other text stays as it is."""
    if len(text) > _LONGEST or text[-1:].isdigit():
        return text
    amount = text
    if found := _PERIOD.search(text):
        amount = text[: found.start()].strip()
        if amount.isalnum() and amount == text[: found.start()] and text.isupper():  # The code 12PA.
            return text
    if pence := _PENCE.fullmatch(amount):
        return f"{pence[1]}0.{pence[2]:0>2}"
    return amount if found and number_parser.looks_like_number(amount) else text


def as_amounts(texts: list[str], heading: str, cells: Sequence[Value]) -> list[str]:
    """Of a column. 85p stays text unless the others show that they are pounds."""
    amounts = list(map(as_amount, texts))
    if amounts == texts:
        return texts
    has_pounds = any("£" in text or "." in text for text in (heading.rstrip("."), *texts))
    has_pounds = has_pounds or any(type(cell) is float and cell % 1 for cell in cells)
    if has_pounds and _IN_PENCE.isdisjoint(plain(heading).split()):
        return amounts
    return [text if _PENCE.match(text) and "." in new else new for text, new in zip(texts, amounts, strict=True)]
