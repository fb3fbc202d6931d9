"""Whether a text passes a test. As in joins, neither letter case nor leading zeros count, unless a step says so."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from tipeline.sdk.same_text import are_same, by_wording, wording

_LONGEST_ABBREVIATION = 3
_SHORTEST_STEM = 5
_CASED_CODE = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*[0-9])[\w+/=-]+")


@dataclass
class Strictness:
    case: bool | None = None
    """Whether letter case counts. Unless given, it does only where it tells codes or short words apart."""
    zeros: bool = False
    spellings: dict[str, set[tuple[str, str]]] = field(default_factory=dict)
    """For each number, the ways in which it has been spelled on the two sides of a test."""

    def rivals(self) -> list[str]:
        """Spellings such as 101 and 0101 that have both met the same value, and so may be different codes."""
        for pairs in self.spellings.values():
            if len(pairs) > 1:
                return sorted({text for pair in pairs for text in pair}, key=len)
        return []


_current: ContextVar[Strictness | None] = ContextVar("strictness", default=None)


@contextmanager
def strictness(*, case: bool | None = None, zeros: bool = False) -> Iterator[Strictness]:
    token = _current.set(strict := Strictness(case, zeros))
    try:
        yield strict
    finally:
        _current.reset(token)


def is_cased_code(text: str) -> bool:
    """Such as aB1, which is not Ab1."""
    return _CASED_CODE.fullmatch(text) is not None


def without_zeros(text: str) -> str:
    return text.lstrip("0") or "0" if text.isdecimal() else text


def are_alike(left: str, right: str) -> bool:
    if (one := left.strip()).isdecimal() and (other := right.strip()).isdecimal():
        return _are_same_number(one, other)
    if left == right:
        return True
    if left.isascii() and right.isascii() and left.lower().split() != right.lower().split():
        return False  # As below, and quicker.
    return are_same(left, right) if _case_counts(left, right) else are_same(left.casefold(), right.casefold())


def _are_same_number(left: str, right: str) -> bool:
    if (number := without_zeros(left)) != without_zeros(right):
        return False
    if (strict := _current.get()) is None:
        return True
    strict.spellings.setdefault(number, set()).add((left, right))
    return left == right or not strict.zeros


def is_found(search: Callable[[str, str], bool], text: str, sought: str) -> bool:
    """In another letter case, "Ann" is not found in "Joanna", nor an abbreviation such as "IT" in "send it"."""
    if by_wording(search)(text, sought):
        return True
    if _case_counts(text, sought) or not by_wording(search)(text.casefold(), sought.casefold()):
        return False
    if _given_case() is False or len(sought) >= _SHORTEST_STEM or sought.islower():
        return True
    is_abbreviation = sought.isalpha() and sought.isupper() and len(sought) <= _LONGEST_ABBREVIATION
    if is_abbreviation:  # It is still found in a code or a file's name, such as inv-7 or scan.pdf.
        text = " ".join(word for word in text.split() if not word.strip(".,;:!?()\"'").isalpha())
    before, after = r"(?<![^\W\d_])" * sought[0].isalpha(), r"(?![^\W\d_])" * is_abbreviation
    return re.search(before + re.escape(wording(sought.casefold())) + after, wording(text.casefold())) is not None


def _given_case() -> bool | None:
    return strict.case if (strict := _current.get()) else None


def _case_counts(left: str, right: str) -> bool:
    given = _given_case()
    return is_cased_code(left) and is_cased_code(right) if given is None else given


_sought: ContextVar[dict[tuple[str, str], None] | None] = ContextVar("sought", default=None)


@contextmanager
def noting_sought() -> Iterator[dict[tuple[str, str], None]]:
    """This collects, in order, each column and text that conditions compare."""
    token = _sought.set(found := dict[tuple[str, str], None]())
    try:
        yield found
    finally:
        _sought.reset(token)


def note_sought(column: str, value: object) -> object:
    if (found := _sought.get()) is not None and isinstance(value, str):
        found[column, value] = None
    return value
