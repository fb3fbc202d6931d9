"""Words and figures that a narrow column has broken in the middle, such as "Ordere" over "d"."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise, product

from tipeline.tables.pdf.columns import Cells
from tipeline.tables.pdf.headings import WRAPPED
from tipeline.tables.pdf.page import PdfPage, Phrase, TextLine
from tipeline.tables.pdf.table import TablePart

IsOneWord = Callable[[str, str, str], bool]
"""Given a column's heading and two pieces, where the layout does not tell."""

_WHOLE = re.compile(
    r"\d\d?([./-])\d\d?\1\d{4}|\d{4}-\d\d-\d\d|[-+−(]?[$€£]?\d[\d.,']*[.,]\d\d[-)€]?|[\w.+-]+@[\w.-]+\.[a-z]{2,}"
)
_NO_WORD = re.compile(r"[bcdfknprst]|ng|ty|ry|ce|nt|ns|ed|ion|ing|ung")
"""Endings that are neither a word nor a unit."""
_WIDEST_PADDING_POINTS = 6
_FEWEST_LETTERS = 5


def mended_names(names: list[str], part: TablePart, is_one_word: IsOneWord) -> list[str]:
    names = list(names)
    for (above, below), at in product(pairwise(part.heading.lines), range(len(names))):
        for upper, lower in product(above.phrases, below.phrases):
            if (apart := f"{upper.text} {lower.text}") in names[at] and upper.overlaps(lower.left, lower.right):
                room = _room(part.page, above, upper)
                if _is_broken(upper, lower, room, _width(lower), names[at], is_one_word):
                    names[at] = names[at].replace(apart, upper.text + lower.text)
    return names


def mend_cells(names: list[str], lines: list[Cells], is_one_word: IsOneWord) -> None:
    """Move the rest of each broken word up to its start."""
    widest = defaultdict[int, float](float)
    for line in lines:
        for at, phrase in line.phrases.items():
            widest[at] = max(widest[at], _width(phrase))
    latest: dict[int, tuple[Cells, Cells]] = {}
    """By column, the latest line and the one on which its word starts."""
    for before, line in pairwise([*lines[:1], *lines]):
        for at, lower in line.phrases.items():
            above, start = latest.get(at, (line, line))
            latest[at] = line, line
            if above is line or not (_is_next(above, line) if above.part is line.part else above is before):
                continue
            upper = above.phrases[at]
            may_be_row = above.part is not line.part or len(line.phrases) >= len(above.phrases) > 1
            room = None if may_be_row else _room(above.part.page, above.line, upper)
            if _is_broken(upper, lower, room, widest[at], names[at], is_one_word):
                start.texts[at] += line.texts.pop(at)
                line.goes_on = True
                latest[at] = line, start


def _is_next(above: Cells, line: Cells) -> bool:
    is_close = line.line.base - above.line.base <= WRAPPED * line.line.size
    return is_close and not line.part.heading.rules(line.part.page, above.line, line.line)


def _is_broken(upper: Phrase, lower: Phrase, room: float | None, widest: float, name: str, ask: IsOneWord) -> bool:
    """Programs break a word only when it has a line to itself, and its next letter does not fit on it."""
    start, rest, letter = upper.text, lower.words[0].text, 0.7 * upper.words[0].size
    if len(upper.words) > 1 or len(start) < _FEWEST_LETTERS or widest - _width(upper) > letter or (room or 0) > letter:
        return False
    if _WHOLE.fullmatch(start + rest) and not _WHOLE.fullmatch(rest):
        is_ending = "@" in start and re.fullmatch("[a-z]", rest) is not None
        if is_ending or not _WHOLE.fullmatch(start):
            return True
    if start[-1].isalpha() and _NO_WORD.fullmatch(rest):
        return True
    # A column that was fitted to its longest word has no room left at all.
    goes_on = (start[-1].islower() and rest[0].islower()) or (start[-1].isdigit() and rest.isdigit())
    return goes_on and room is not None and room > 1 and ask(name, start, rest)


def _room(page: PdfPage, line: TextLine, phrase: Phrase) -> float | None:
    """What the phrase leaves of its cell's width, if the cell has a rule on each side."""
    borders = page.borders(line, line)
    left = min((phrase.left - at for at in borders if at < phrase.middle), default=None)
    right = min((at - phrase.right for at in borders if at > phrase.middle), default=None)
    if left is None or right is None or len(borders) < 3:  # Two are only the table's frame.
        return None
    return left + right - 2 * min(left, right, _WIDEST_PADDING_POINTS)


def _width(phrase: Phrase) -> float:
    return phrase.right - phrase.left
