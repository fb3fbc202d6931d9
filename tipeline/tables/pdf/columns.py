"""Which column each phrase of a table is in."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from tipeline.tables.pdf.headings import Heading
from tipeline.tables.pdf.kinds import CURRENCY, FIGURES, SIGN, CellKind
from tipeline.tables.pdf.page import Phrase, TextLine
from tipeline.tables.pdf.table import PdfTable, TablePart

Place = tuple[int, int]
"""A heading's position and 0 or, for a column without one, the position of the heading before it and a count."""

_CURRENCY, _SIGN = re.compile(CURRENCY), re.compile(SIGN)
_ALIGNED_POINTS = 2


@dataclass(eq=False)
class Cells:
    """One line, by column."""

    line: TextLine
    part: TablePart
    texts: dict[int, str]
    phrases: dict[int, Phrase]
    goes_on: bool = False
    """Whether it had the rest of a word of the line before."""


@dataclass
class _Stack:
    """Phrases that stand above each other."""

    phrases: list[Phrase]
    left: float
    right: float


def cut_into_columns(table: PdfTable) -> tuple[list[str], list[Cells]]:
    """The headings and the lines. Each phrase goes into exactly one cell."""
    layouts = defaultdict[tuple[int, ...], list[TablePart]](list)
    for part in table.parts:
        layouts[tuple(round(title.left / _ALIGNED_POINTS) for title in part.heading.titles)].append(part)
    places: dict[Phrase, Place] = {}
    for parts in layouts.values():
        heading, lines = parts[0].heading, [line for part in parts for line in part.lines]
        for line in lines:
            line.phrases = [piece for phrase in line.phrases for piece in _pieces(phrase, heading)]
        places |= _placed(heading, lines)
    titles = table.parts[0].heading.titles
    columns = sorted({*places.values(), *((at, 0) for at in range(len(titles)))})
    positions = {place: at for at, place in enumerate(columns)}
    cut = []
    for part in table.parts:
        for line in part.lines:
            phrases: dict[int, Phrase] = {}
            for phrase in line.phrases:
                at = positions[places[phrase]]
                phrases[at] = Phrase([*phrases[at].words, *phrase.words]) if at in phrases else phrase
            cut.append(Cells(line, part, {at: phrase.text for at, phrase in phrases.items()}, phrases))
    return ["" if extra else titles[at].text for at, extra in columns], cut


def _pieces(phrase: Phrase, heading: Heading) -> Iterator[Phrase]:
    """Two cells may be only a space apart. They are parted where a figure ends or begins in line with its heading."""
    above = [heading.titles[at] for at in heading.above(phrase)]
    if len(above) > 1:
        for end in range(1, len(phrase.words)):
            one, other = Phrase(phrase.words[:end]), Phrase(phrase.words[end:])
            last = Phrase(phrase.words[-1:])
            is_flush = min(abs(other.left - above[1].left), abs(one.right - above[0].right)) < _ALIGNED_POINTS
            is_flush |= other.kind is CellKind.NUMBER and abs(other.right - above[-1].right) < _ALIGNED_POINTS
            is_between = one.right < above[1].left + _ALIGNED_POINTS and above[0].right < other.left + _ALIGNED_POINTS
            is_last = len(other.words) == 1 and is_flush and last.kind is CellKind.NUMBER
            if is_last or (is_flush and is_between and (one.kind in FIGURES or other.kind in FIGURES)):
                yield from _pieces(one, heading)
                yield from _pieces(other, heading)
                return
    yield phrase


def _placed(heading: Heading, lines: list[TextLine]) -> dict[Phrase, Place]:
    places = _between_rules(heading, lines)
    # A title or a long label across the table says nothing about its columns.
    telling = [
        phrase
        for line in lines
        for phrase in line.phrases
        if len(line.phrases) > 1 and phrase not in places and len(heading.above(phrase)) < 2
    ]
    loose: list[_Stack] = []
    for stack in _stacks(telling):
        above = [at for at, title in enumerate(heading.titles) if title.left < stack.right and stack.left < title.right]
        if len(above) == 1:
            places |= dict.fromkeys(stack.phrases, (above[0], 0))
        elif above:
            places |= {phrase: (found[0], 0) for phrase in stack.phrases if (found := heading.above(phrase))}
        else:
            loose.append(stack)
    for count, stack in enumerate(loose, 1):
        place = _place_beside(stack, count, heading, lines, places)
        # Justified text leaves wide gaps, which the other lines of its cell close.
        lone = (
            line.phrases[0] for line in lines if len(line.phrases) == 1 and len(heading.above(line.phrases[0])) == 1
        )
        is_closed = any(each.left < stack.left - 9 < each.right - 9 for each in lone)
        if not (place[1] and is_closed and all(phrase.kind is CellKind.TEXT for phrase in stack.phrases)):
            places |= dict.fromkeys(stack.phrases, place)
    widths = {(at, 0): (title.left, title.right) for at, title in enumerate(heading.titles)}
    for phrase, place in places.items():
        left, right = widths.get(place, (phrase.left, phrase.right))
        widths[place] = min(left, phrase.left), max(right, phrase.right)
    for phrase in (phrase for line in lines for phrase in line.phrases if phrase not in places):
        # Text runs over to the right of its column, and a number to the left.
        edge = phrase.right if phrase.kind is CellKind.NUMBER else phrase.left
        touched = [place for place, width in widths.items() if phrase.overlaps(*width)] or widths
        places[phrase] = min(touched, key=lambda place: max(widths[place][0] - edge, edge - widths[place][1]))
    return places


def _between_rules(heading: Heading, lines: list[TextLine]) -> dict[Phrase, Place]:
    """Where two rules have one heading between them, all that is between them is in its column."""
    titles = defaultdict[int, list[int]](list)
    for at, title in enumerate(heading.titles):
        titles[bisect(heading.borders, title.middle)].append(at)
    places = {}
    for line in lines if heading.borders else ():
        for phrase in line.phrases:
            strip = bisect(heading.borders, phrase.right - 1 if phrase.kind is CellKind.NUMBER else phrase.left + 1)
            is_outside = phrase.right < heading.titles[0].left or heading.titles[-1].right < phrase.left
            if len(titles[strip]) == 1 and not (is_outside and _has_neighbour(phrase, line, heading, strip)):
                places[phrase] = (titles[strip][0], 0)
    return places


def _has_neighbour(phrase: Phrase, line: TextLine, heading: Heading, strip: int) -> bool:
    """Beyond the first or the last heading there may be a column that has none."""
    return any(other is not phrase and bisect(heading.borders, other.middle) == strip for other in line.phrases)


def _stacks(phrases: list[Phrase]) -> list[_Stack]:
    stacks: list[_Stack] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.left):
        if stacks and phrase.left < stacks[-1].right:
            stacks[-1].phrases.append(phrase)
            stacks[-1].right = max(stacks[-1].right, phrase.right)
        else:
            stacks.append(_Stack([phrase], phrase.left, phrase.right))
    return stacks


def _place_beside(
    stack: _Stack, count: int, heading: Heading, lines: list[TextLine], places: dict[Phrase, Place]
) -> Place:
    """For phrases that have no heading right above them, as when it is centred over a wide column."""
    after = sum(title.middle < stack.left for title in heading.titles)
    before, phrases = after - 1, set(stack.phrases)
    strip = bisect(heading.borders, stack.left + 1)
    beside = [at for at in (before, after) if 0 <= at < len(heading.titles)]
    beside = [at for at in beside if bisect(heading.borders, heading.titles[at].middle) == strip]
    middles = [title.middle for title in heading.titles[after : after + 2]]
    # Were that heading centred over these phrases, its column would take in the next heading.
    if len(middles) > 1 and not heading.borders and 2 * middles[0] - stack.left > middles[1]:
        beside = [at for at in beside if at != after]
    rows = [line.phrases for line in lines if not phrases.isdisjoint(line.phrases)]
    if all(_CURRENCY.fullmatch(phrase.text) for phrase in phrases):
        following = [row[at + 1] for row in rows for at in range(len(row) - 1) if row[at] in phrases]
        if following and all(phrase.kind is CellKind.NUMBER for phrase in following) and following[0] in places:
            return places[following[0]]
    taken = {places.get(phrase) for row in rows for phrase in row}
    free = [at for at in beside if (at, 0) not in taken]
    if all(_SIGN.fullmatch(phrase.text) for phrase in phrases) and before in beside and not free:
        return before, 0
    if len(free) == 2 and len(unused := [at for at in free if (at, 0) not in places.values()]) == 1:
        free = unused
    if len(free) < 2:
        return (free[0], 0) if free else (before, count)
    lefts, rights = ({round(getattr(phrase, side)) for phrase in phrases} for side in ("left", "right"))
    if len(lefts) == len(rights):
        return (before if stack.phrases[0].kind is CellKind.NUMBER else after), 0
    return (before if len(rights) < len(lefts) else after), 0
