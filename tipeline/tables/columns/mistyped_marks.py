"""Among figures such as 18,420, one slip such as 19,88 or 19.880 must not decide what all the others mean."""

import re
from collections.abc import Sequence
from itertools import permutations

from tipeline.sdk import Value, display, number_parser
from tipeline.tables.columns.text_column import TextColumn
from tipeline.tables.common.gaps import are_few
from tipeline.tables.common.questions import Asker

_ONE_MARK = re.compile(r"\D*[1-9]\d{0,2}([.,])(\d+)\D*")
_USUAL_DECIMAL_MARK = {";": ",", ",": "."}
_SAMPLE = 20
_TIMES_SMALLER = 20


def with_other_digits(column: TextColumn) -> list[str]:
    """The few texts with other than three digits after a mark, where nothing else shows it to be the decimal mark."""
    if not (marked := _marked(column)):
        return []
    odd = [text for text, (_, digits) in marked.items() if digits != 3]
    marks = {mark for mark, _ in marked.values()}
    is_usual = marks == {_USUAL_DECIMAL_MARK.get(column.grid.delimiter)}
    return odd if len(marks) == 1 and not is_usual and are_few(len(odd), len(marked)) else []


def with_marks_settled(column: TextColumn, values: Sequence[Value], ask: Asker) -> Sequence[Value]:
    """Ask about the few texts that were read as fractions, among whole numbers that are far larger."""
    marked, read = _marked(column), dict(zip(column.texts, values, strict=True))
    if any(digits != 3 for _, digits in marked.values()):
        return values
    for mark, other in permutations(number_parser.MARKS):
        odd = [text for text, (own, _) in marked.items() if own == mark]
        if not odd or any(read[text] != number_parser.parse(text, mark) for text in odd):
            continue
        figures = {text: abs(value) for text, value in read.items() if type(value) in (int, float) and value}
        others = {text: value for text, value in figures.items() if text not in odd}
        is_far_below = min(others.values(), default=0) > _TIMES_SMALLER * max(figures[text] for text in odd)
        if are_few(len(odd), len(figures)) and is_far_below and not any(value % 1 for value in others.values()):
            usual = next(iter(others))
            whole = {text: number_parser.parse(text, other) for text in odd}
            message = f"{column.where(odd[0])} stands among figures such as {usual}. What does it mean?"
            choices = {"thousands": display(whole[odd[0]]), "decimals": display(read[odd[0]])}
            if ask(f"marks in “{column.name}”", message, choices, column.rows_with(*odd, usual)) == "thousands":
                return list((read | whole).values())
    return values


def _marked(column: TextColumn) -> dict[str, tuple[str, int]]:
    """Each text that has a mark, with the mark and the number of digits after it. Empty if one leaves no doubt."""
    found: dict[str, tuple[str, int]] = {}
    others = 0
    for text in (text for text in column.texts if "." in text or "," in text):
        if match := _ONE_MARK.fullmatch(text):
            found[text] = match[1], len(match[2])
            others += len(match[2]) != 3
        elif any(map(str.isdigit, text)):
            return {}
        if others > max(len(found) // 2, _SAMPLE):
            return {}
    return found
