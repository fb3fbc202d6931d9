"""A table's headings, which may be wrapped over several lines or stand under the names of groups."""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tipeline.tables.pdf.kinds import CellKind, is_money, squeezed
from tipeline.tables.pdf.page import PdfPage, Phrase, Rule, TextLine

WRAPPED = 1.5
"""Of the letters' size: the lines of one cell are no further apart."""
_STAGGERED = 0.9
_MOST_LINES = 4
_YEAR_OR_RATE = re.compile(r"(19|20)\d\d|\d\d?\s?%")


@dataclass
class Title:
    """One column's heading."""

    text: str
    left: float
    right: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


@dataclass(eq=False)
class Heading:
    titles: list[Title]
    main: TextLine
    """The line with the most titles or, in a table that has none, its first row."""
    lines: list[TextLine] = field(default_factory=list)
    borders: list[float] = field(default_factory=list)
    """The rules between the columns."""
    is_underlined: bool = False

    @property
    def names(self) -> list[str]:
        return [title.text for title in self.titles]

    def above(self, phrase: Phrase) -> list[int]:
        return [at for at, title in enumerate(self.titles) if phrase.overlaps(title.left, title.right)]

    def is_crossed_by(self, line: TextLine) -> bool:
        return any(len(self.above(phrase)) > 1 for phrase in line.phrases)

    def rules(self, page: PdfPage, upper: TextLine, lower: TextLine) -> list[Rule]:
        """Those that part two lines. One that underlines a word or an amount does not."""
        rules = page.rules_between(upper.middle, lower.middle)
        covered = [title for title in self.titles if any(rule.start < title.middle < rule.end for rule in rules)]
        meets_border = any(rule.start - 2 < at < rule.end + 2 for rule in rules for at in self.borders)
        return rules if len(covered) * 2 > len(self.titles) or (covered and meets_border) else []

    def encloses(self, page: PdfPage, upper: TextLine, lower: TextLine) -> bool:
        """Whether the table's own rules run down past both lines."""
        if not self.borders or lower.base < upper.base:
            return False
        running = page.borders(upper, lower)
        if any(abs(one - other) < 2 for one in running for other in self.borders):
            return True
        # A row that is merged across the table has only its frame.
        is_framed = bool(running) and running[0] < self.titles[0].left and self.titles[-1].right < running[-1]
        return is_framed and lower.base - upper.base < 3 * lower.size and bool(self.rules(page, upper, lower))


def could_be_headings(line: TextLine) -> bool:
    others = [phrase for phrase in line.phrases if phrase.kind is not CellKind.TEXT]
    if len(line.phrases) < 2 or any(phrase.kind is CellKind.NO_VALUE or is_money(phrase.text) for phrase in others):
        return False
    are_periods = len(others) > 1 and all(phrase.kind is CellKind.DATE for phrase in others)
    if all(_YEAR_OR_RATE.fullmatch(phrase.text) for phrase in others):
        return True
    return (are_periods or (line.bold and len(line.phrases) > 2)) and len(others) >= len(line.phrases) - 1 > 1


def headings_at(page: PdfPage, at: int, floor: int) -> Heading | None:
    """If the line is the main one of some headings. The lines before `floor` belong to another table."""
    line = page.lines[at]
    if not (could_be_headings(line) or _is_beside_wrapped(page.lines[max(at - 1, floor) : at + 2])) or _has_rival(
        page, at
    ):
        return None
    return built(page, at, floor, line.phrases)


def named_headings_at(page: PdfPage, at: int, floor: int, names: Sequence[str]) -> Heading | None:
    """The same, for the headings that the step names."""
    line, wanted = page.lines[at], list(map(squeezed, names))
    phrases = _cut_into(line, wanted)
    heading = built(page, at, floor, phrases) if phrases else headings_at(page, at, floor)
    if not heading or len(heading.titles) != len(names):
        return None
    if not phrases and list(map(squeezed, heading.names)) != wanted:
        return None
    for title, name in zip(heading.titles, names, strict=True):
        title.text = name
    return heading


def without_headings(page: PdfPage, line: TextLine) -> Heading:
    return _plain(page, line, [Title("", phrase.left, phrase.right) for phrase in line.phrases])


def built(page: PdfPage, at: int, floor: int, phrases: list[Phrase]) -> Heading:
    lines, main = page.lines, page.lines[at]
    heading = _plain(page, main, [Title(phrase.text, phrase.left, phrase.right) for phrase in phrases])
    first = last = at
    while last + 1 < min(len(lines), at + _MOST_LINES) and _goes_on_below(page, heading, last):
        last += 1
    while first > max(floor, at - _MOST_LINES) and _goes_on_above(page, heading, first):
        first -= 1
    heading.lines, heading.titles = lines[first : last + 1], []
    for line in reversed(heading.lines):
        _put_above(page, heading, line, phrases if line is main else line.phrases, lines[last + 1 : last + 6])
    heading.borders = max(heading.borders, _plain(page, lines[last], heading.titles).borders, key=len)
    heading.is_underlined = last + 1 < len(lines) and bool(heading.rules(page, lines[last], lines[last + 1]))
    return heading


def _plain(page: PdfPage, line: TextLine, titles: list[Title]) -> Heading:
    borders = [at for at in page.borders(line, line) if titles[0].left < at < titles[-1].right]
    return Heading(titles, line, borders=borders)


def _cut_into(line: TextLine, names: list[str]) -> list[Phrase]:
    words = [word for phrase in line.phrases for word in phrase.words]
    if squeezed(line.text) != "".join(names):
        return []
    phrases = []
    for name in names:
        ends = (end for end in range(1, len(words) + 1) if squeezed(Phrase(words[:end]).text) == name)
        if (end := next(ends, None)) is None:
            return []
        phrases.append(Phrase(words[:end]))
        words = words[end:]
    return phrases


def _is_beside_wrapped(lines: list[TextLine]) -> bool:
    """Whether the second line is a heading that is centred beside one of two lines."""
    is_staggered = all(0 < lower.base - upper.base < _STAGGERED * lower.size for upper, lower in pairwise(lines))
    return len(lines) == 3 and is_staggered and all(line.is_words for line in lines)


def _has_rival(page: PdfPage, at: int) -> bool:
    """Whether a line between this one and the first figures makes better headings."""
    line = page.lines[at]
    own = without_headings(page, line)
    is_underlined = any(own.rules(page, line, below) for below in page.lines[at + 1 : at + 2])
    rivals: list[bool] = []
    for before, other in pairwise(page.lines[at : at + 2 * _MOST_LINES]):
        if len(other.phrases) > 1 and not other.is_words:
            return any(rivals)
        if len(other.phrases) > 1:
            is_apart = other.base - before.base > 2.4 * other.size and not is_underlined
            is_wider = len(other.phrases) > len(line.phrases) and other.bold >= line.bold
            rivals.append(is_apart or is_wider or other.bold > line.bold)
    return False


def _goes_on_below(page: PdfPage, heading: Heading, last: int) -> bool:
    upper, line, *rest = page.lines[last : last + _MOST_LINES + 2]
    gap = line.base - upper.base
    if not line.is_words or not 0 < gap < 2.6 * line.size:
        return False
    if _divides_cells(page, heading, upper, line):
        return True
    numbers = [phrase for row in rest for phrase in row.phrases if phrase.kind is CellKind.NUMBER]
    is_over_numbers = all(any(phrase.overlaps(each.left, each.right) for each in numbers) for phrase in line.phrases)
    if is_over_numbers and len(line.phrases) > 1 and line.phrases[0].left > heading.titles[0].right:
        return True
    is_bold_row = line.bold and upper.bold and len(line.phrases) > 1
    is_close = gap <= (2 if is_bold_row else WRAPPED) * line.size
    if not is_close or heading.rules(page, upper, line) or heading.is_crossed_by(line):
        return False
    if gap < _STAGGERED * line.size:
        return True
    for one, other in pairwise([line, *rest]):
        if not one.is_words:
            break
        if heading.rules(page, one, other):
            return True
        if other.base - one.base > gap + 1 and line.bold == upper.bold:
            return True
    return is_over_numbers or is_bold_row


def _divides_cells(page: PdfPage, heading: Heading, upper: TextLine, line: TextLine) -> bool:
    """Whether the rules put the line's words side by side under merged headings, while other headings reach down."""
    wide, narrow = page.borders(upper, line), page.borders(line, line)
    cells = [bisect(wide, phrase.middle) for phrase in line.phrases]
    divided = {bisect(wide, at) for at in narrow if at not in wide}
    rules = page.rules_between(upper.middle, line.middle)
    reaches_down = not all(any(rule.start < title.middle < rule.end for rule in rules) for title in heading.titles)
    is_alike = reaches_down or (line.bold and upper.bold)
    return bool(wide) and len(set(cells)) < len(cells) and divided.issuperset(cells) and is_alike


def _goes_on_above(page: PdfPage, heading: Heading, first: int) -> bool:
    line, lower = page.lines[first - 1 : first + 1]
    gap = lower.base - line.base
    is_fit = (line.is_words or could_be_headings(line)) and ":" not in line.text and line.size < lower.size * 1.2
    if not is_fit or not 0 < gap < 2.6 * lower.size:
        return False
    is_enclosed = heading.encloses(page, line, lower)
    groups = _groups(heading.titles) if lower is heading.main else []
    if (len(line.phrases) > 1 and (groups or is_enclosed)) or _is_merged_over_some(page, line, lower):
        return True
    is_bold_row = line.bold and lower.bold and len(line.phrases) > 1
    if heading.rules(page, line, lower) or gap > (2 if is_bold_row else WRAPPED) * lower.size:
        return False
    is_inset = line.phrases[0].left > heading.titles[0].right
    is_staggered = gap < _STAGGERED * lower.size
    is_alike = line.bold == lower.bold and not heading.is_crossed_by(line)
    return is_enclosed or is_staggered or (is_alike and (is_inset or len(line.phrases) > 1))


def _is_merged_over_some(page: PdfPage, line: TextLine, lower: TextLine) -> bool:
    """As against a title, whose cell is as wide as the table."""
    wide, narrow = page.borders(line, lower), page.borders(lower, lower)
    cells = [bisect(wide, phrase.middle) for phrase in lower.phrases]
    is_over_several = all(cells.count(bisect(wide, phrase.middle)) > 1 for phrase in line.phrases)
    return len(wide) < len(narrow) and len(set(cells)) > 1 and is_over_several


def _groups(titles: list[Title]) -> list[list[Title]]:
    """Plan, Actual, Plan, Actual are two groups."""
    names = [title.text for title in titles]
    groups: list[list[Title]] = []
    for title in titles:
        if names.count(title.text) > 1:
            if not groups or title.text == groups[0][0].text:
                groups.append([])
            groups[-1].append(title)
    return groups if all(len(group) > 1 for group in groups) else []


def _put_above(page: PdfPage, heading: Heading, line: TextLine, phrases: list[Phrase], rows: list[TextLine]) -> None:
    lower, groups = list(heading.titles), _groups(heading.titles)
    borders = page.borders(line, line)
    for phrase in phrases:
        under = [title for title in lower if phrase.overlaps(title.left, title.right)]
        left = max((at for at in borders if at < phrase.middle), default=None)
        right = min((at for at in borders if at > phrase.middle), default=None)
        is_own_cell = sum(left < other.middle < right for other in phrases) == 1 if left and right else False
        group = next((each for each in groups if phrase.overlaps(each[0].left, each[-1].right)), None)
        if group and sum(other.overlaps(group[0].left, group[-1].right) for other in phrases) == 1:
            under = group
        elif left and right and is_own_cell:
            under = [title for title in lower if left < title.middle < right]
        elif not under and not any(phrase.overlaps(each.left, each.right) for row in rows for each in row.phrases):
            bare = [title for title in lower if not any(each.overlaps(title.left, title.right) for each in phrases)]
            pairs = (pair for pair in pairwise(bare) if abs(pair[0].left + pair[1].right - 2 * phrase.middle) < 20)
            under = list(next(pairs, ()))
        for title in under:
            title.text = f"{phrase.text} {title.text}"
        if len(under) == 1:
            under[0].left, under[0].right = min(under[0].left, phrase.left), max(under[0].right, phrase.right)
        elif not under:
            heading.titles.append(Title(phrase.text, phrase.left, phrase.right))
    heading.titles.sort(key=lambda title: title.left)
