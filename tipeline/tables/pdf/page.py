"""A page as lines of text and rules. Lengths are in points, and heights count from the top."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from tipeline.tables.pdf.kinds import FIGURES, CellKind, kind_of

_SAME_LINE = 0.35
"""Of the letters' size. A cell that is centred beside two lines stands half a line off."""
_SAME_RULE_POINTS = 1.2
_TOUCHING_POINTS = 3


class Word(NamedTuple):
    text: str
    left: float
    right: float
    base: float
    size: float
    bold: bool = False
    follows: bool = False
    """Whether no more than a space parts it from the word before."""
    sure: bool = True
    """False where recognition had to guess."""
    struck: bool = False


class Rule(NamedTuple):
    """A drawn line, or the edge of a coloured area."""

    at: float
    start: float
    end: float


class Phrase:
    """Words that stand together, and so belong to one cell."""

    __slots__ = ("kind", "left", "right", "text", "words")

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.text = " ".join(word.text for word in words)
        self.left, self.right = min(word.left for word in words), max(word.right for word in words)
        self.kind = kind_of(self.text)

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def overlaps(self, left: float, right: float) -> bool:
        return self.left < right and left < self.right


@dataclass(slots=True, eq=False)
class TextLine:
    phrases: list[Phrase]
    base: float
    size: float
    bold: bool
    recurs: bool = False
    """Whether it stands in the same place on another page, as a page's header or footer does."""

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)

    @property
    def middle(self) -> float:
        return self.base - self.size * 0.35

    @property
    def has_figures(self) -> bool:
        return any(phrase.kind in FIGURES for phrase in self.phrases)

    @property
    def is_words(self) -> bool:
        return all(phrase.kind is CellKind.TEXT for phrase in self.phrases)


@dataclass(eq=False)
class PdfPage:
    number: int
    lines: list[TextLine]
    across: list[Rule]
    """From the top down."""
    down: list[Rule]
    """From left to right."""
    unread: list[Word] = field(default_factory=list)
    """What is there but is in no line: text on its side, and marks in a scan that were not recognised."""
    foot: float = 0
    """Where its lowest fifth begins."""

    def rules_between(self, top: float, bottom: float) -> list[Rule]:
        return self.across[bisect_right(self.across, (top,)) : bisect_left(self.across, (bottom,))]

    def borders(self, upper: TextLine, lower: TextLine) -> list[float]:
        """Where rules run down past both lines."""
        return [rule.at for rule in self.down if rule.start < upper.middle and lower.middle < rule.end]


def page_of(
    number: int, words: list[Word], across: list[Rule], down: list[Rule], unread: list[Word], edges: tuple[float, float]
) -> PdfPage:
    """`edges` are its top and bottom."""
    across, down = _joined(across), _joined(down)
    phrases = _phrases(words, down)
    panels: list[list[TextLine]] = []
    for left, top, right, bottom in (boxes := _boxes(across, down)):
        level = [phrase for phrase in phrases if top < phrase.words[0].base < bottom]
        inside = [phrase for phrase in level if left < phrase.middle < right]
        beside = [phrase for phrase in level if not left < phrase.middle < right]
        has_neighbour = any(box[1] < bottom and top < box[3] and (box[0] > right or box[2] < left) for box in boxes)
        # Text that is level with the lines in the box is a column outside the rules.
        if inside and beside and (has_neighbour or len(_lines(level)) > len(_lines(inside))):
            panels.append(_lines(inside))
            taken = set(inside)
            phrases = [phrase for phrase in phrases if phrase not in taken]
    lines = _lines(phrases)
    for panel in reversed(panels):
        place = next((at for at, line in enumerate(lines) if line.base > panel[0].base - line.size), len(lines))
        lines[place:place] = panel
    return PdfPage(number, lines, across, down, unread, edges[1] - (edges[1] - edges[0]) / 5)


def _joined(rules: list[Rule]) -> list[Rule]:
    """Programs draw a rule in pieces, one for each cell."""
    level = -1e9

    def level_of(rule: Rule) -> float:
        nonlocal level
        level = level if rule.at - level < _SAME_RULE_POINTS else rule.at
        return level

    joined: list[Rule] = []
    for at, pieces in groupby(sorted(rules), level_of):
        first = len(joined)
        for start, end in sorted(piece[1:] for piece in pieces):
            if len(joined) > first and start <= joined[-1].end + _TOUCHING_POINTS:
                joined[-1] = joined[-1]._replace(end=max(end, joined[-1].end))
            else:
                joined.append(Rule(at, start, end))
    return [rule for rule in joined if rule.end - rule.start > 2 * _TOUCHING_POINTS]


def _phrases(words: list[Word], down: list[Rule]) -> list[Phrase]:
    groups: list[list[Word]] = []
    for word in words:
        if word.follows and groups:
            between = down[bisect_left(down, (groups[-1][-1].right - 0.5,)) : bisect_left(down, (word.left + 0.5,))]
            if not any(rule.start < word.base - word.size / 3 < rule.end for rule in between):
                groups[-1].append(word)
                continue
        groups.append([word])
    return list(map(Phrase, groups))


def _lines(phrases: Iterable[Phrase]) -> list[TextLine]:
    lines: list[TextLine] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.words[0].base):
        word = phrase.words[0]
        if not lines or word.base - lines[-1].base > _SAME_LINE * max(word.size, lines[-1].size):
            lines.append(TextLine([], word.base, word.size, True))
        if any(other.text == phrase.text and abs(other.left - phrase.left) < 1 for other in lines[-1].phrases[-40:]):
            continue  # Some programs make text bold by printing it twice.
        lines[-1].phrases.append(phrase)
        lines[-1].bold &= word.bold
    for line in lines:
        line.phrases.sort(key=lambda phrase: phrase.left)
    return lines


def _boxes(across: list[Rule], down: list[Rule]) -> list[tuple[float, float, float, float]]:
    """The left, top, right and bottom of each frame that is divided into columns."""
    boxes: list[tuple[float, float, float, float]] = []
    near = _TOUCHING_POINTS
    for at, start, end in across:
        if any(left - near <= start and end <= right + near and at <= low + near for left, _, right, low in boxes):
            continue
        sides = [
            rule for rule in down if start - near < rule.at < end + near and rule.start - near < at < rule.end - near
        ]
        if len(sides) > 2 and sides[0].at < start + near and sides[-1].at > end - near:
            boxes.append((start, at, end, max(rule.end for rule in sides)))
    return boxes
