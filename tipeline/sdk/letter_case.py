"""Letter case in conditions. It counts between two values, but not against a text that the author has typed.

A step can find out where it has mattered, or say for all comparisons whether it counts.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from tipeline.sdk.same_text import are_same, by_wording

_LONGEST_ABBREVIATION = 3


@dataclass
class LetterCase:
    counts: bool | None
    has_mattered: bool = False


_current: ContextVar[LetterCase | None] = ContextVar("letter_case", default=None)


@contextmanager
def letter_case(*, counts: bool | None) -> Iterator[LetterCase]:
    token = _current.set(case := LetterCase(counts))
    try:
        yield case
    finally:
        _current.reset(token)


def holds_for_texts(test: Callable[[str, str], bool], left: str, right: str) -> bool:
    if test(left, right):
        return True
    case = _current.get()
    if case is None or not test(left.casefold(), right.casefold()):
        return False
    case.has_mattered = True
    return case.counts is False


def is_typed_text(text: str, typed: str) -> bool:
    is_alike = bool(text.strip()) and (text.strip() == typed or are_same(text.casefold(), typed.casefold()))
    return text == typed or (is_alike and not _is_exact())


def has_typed_words(text: str, typed: str) -> bool:
    """Whole words only, so that "Ann" is not found in "Joanna", nor an abbreviation such as "IT" in "send it"."""
    if not typed or (typed.isupper() and len(typed) <= _LONGEST_ABBREVIATION) or _is_exact():
        return False
    return by_wording(_has_words)(text.casefold(), typed.casefold())


def _has_words(text: str, words: str) -> bool:
    return re.search(rf"(?<![^\W\d_]){re.escape(words)}(?![^\W\d_])", text) is not None


def _is_exact() -> bool:
    return (case := _current.get()) is not None and case.counts is True
