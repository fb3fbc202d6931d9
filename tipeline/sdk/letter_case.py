"""Conditions count letter case. A step can find out where that has mattered, or have it ignored."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class LetterCase:
    counts: bool
    has_mattered: bool = False


_current: ContextVar[LetterCase | None] = ContextVar("letter_case", default=None)


@contextmanager
def letter_case(*, counts: bool) -> Iterator[LetterCase]:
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
    return not case.counts
