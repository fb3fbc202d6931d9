"""A column such as Paid holds yes and no as people type them: Y, Yes, N, No, and sometimes another word."""

import re
from collections.abc import Iterable

from tipeline.sdk.errors import DataError
from tipeline.sdk.values import Value, describe

_YES, _NO = ("y", "yes", "true"), ("n", "no", "false")
_UNTRUE = (*_NO, "off", "not yet")
_NEARLY = {
    True: re.compile(r"yes\W.*|y[.?]|ye[sp]+|y[es]|yse|eys|[✓✔]"),
    False: re.compile(r"not (yet.*|paid|done)|unpaid|no( ?[,?:;(]| [-–—]).*|nope|noo|n\."),
}
_MOST_OTHER_WORDS = 5


class StrayAnswer(str):
    """This text is neither yes nor no, but stands in a column of those."""


class Initial(str):
    """This Y or N stands among other letters, as in N, S, E and W, so it is not an answer."""


class ShortNo(str):
    """This N stands in a column of answers, so it means no."""


def _word(text: str) -> str:
    """Without a full stop after it. After a single letter, that may mark an initial."""
    word = text.strip().lower()
    return bare if len(bare := word.rstrip(".!,; ")) > 1 else word


def _answer(value: Value) -> bool | None:
    word = _word(value) if isinstance(value, str) and type(value) is not Initial else None
    return True if word in _YES else False if word in _NO else None


def says_no(value: Value) -> bool:
    """This tells whether a value on its own is a word such as "no" or "N". A stray answer fails, and so does an N
    whose column is not known.
    """
    if type(value) is str and value.strip().lower() == "n":
        raise DataError(
            f"{describe(value)} may mean no, or be a letter such as an initial.",
            fix='Say which is meant: test with == "No", or with != empty.',
        )
    if type(value) is StrayAnswer and _word(value) not in _UNTRUE:
        raise DataError(
            f"{describe(str(value))} is neither yes nor no, as the others in its column are.",
            fix="Correct the cell, or compare the column with that text first.",
        )
    return isinstance(value, str) and type(value) is not Initial and _word(value) in _UNTRUE


def is_same_answer(cell: str, wanted: str) -> bool:
    """N is the same as No. "Not yet" may or may not be meant by a test for No, so it fails."""
    if (sought := _answer(wanted)) is None:
        return False
    if _answer(cell) is None and _NEARLY[sought].fullmatch(_word(cell)):
        raise DataError(
            f"It is not clear whether {describe(str(cell))} counts as {describe(wanted)}.",
            fix="Correct the cell, or test for that text first.",
        )
    return _answer(cell) is sought


def marked_answers(cells: Iterable[Value]) -> dict[str, str]:
    """This gives the texts that their column shows to be a `StrayAnswer`, a `ShortNo` or an `Initial`."""
    distinct = {cell for cell in cells if type(cell) is bool or (type(cell) is str and cell.strip())}
    texts = {cell for cell in distinct if isinstance(cell, str)}
    answers = {text for text in texts if _answer(text) is not None}
    others = texts - answers
    is_spelled_out = texts != distinct or any(len(text) > 1 for text in answers)
    if not is_spelled_out and any(len(text) == 1 and text.isalpha() and text not in "xX" for text in others):
        return {text: Initial(text) for text in answers}
    short: dict[str, str] = {text: ShortNo(text) for text in answers if text.strip().lower() == "n"}
    if len(others) > _MOST_OTHER_WORDS or not (True in distinct or any(map(_answer, answers))):
        return short if is_spelled_out or not others else {}
    return short | {text: StrayAnswer(text) for text in others}


def is_answer(cell: Value) -> bool:
    return type(cell) is bool or _answer(cell) is not None
