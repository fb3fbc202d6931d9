"""Finds the label that release 0.1.0 gave an item. That release read some cells differently, and kept only labels."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[t ]00:00(?::00)?)?")
_WORD = re.compile(r"\d+(?:\.\d+)?|[a-z]+")
_NOW_LEFT_OUT = ("none", "cr", "dr")
_EXCEL_DAYS = range(20_000, 60_000)
_MOST_WORDS = 20


def words_of(label: str) -> tuple[str, ...]:
    """What both releases agree on. Letters outside ASCII are left out, since 0.1.0 may have decoded them wrongly."""
    text = _DAY.sub(r"\1\2\3", label.encode("ascii", "ignore").decode().lower())
    return tuple(_as_number(word) for word in _WORD.findall(text) if word not in _NOW_LEFT_OUT)


def old_forms(label: str) -> Iterator[tuple[str, ...]]:
    """The label's words, and then its starts and ends: 0.1.0 read a merged cell as empty after its first row."""
    if words := words_of(label):
        yield words
    for length in range(1, min(len(words), _MOST_WORDS)):
        yield from (words[:-length], words[length:])


def _as_number(word: str) -> str:
    """Write 000742 as 742, 1.10 as 1.1, and Excel's number of a day as that day."""
    word = (word.rstrip("0").rstrip(".") if "." in word else word).lstrip("0")
    if len(word) == 5 and word.isdigit() and int(word) in _EXCEL_DAYS:
        return f"{date(1899, 12, 30) + timedelta(int(word)):%Y%m%d}"
    return word
