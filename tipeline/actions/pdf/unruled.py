"""Tables whose columns are set apart by space alone, as on most invoices and bank statements."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from pdfplumber.page import Page

Grid: TypeAlias = list[list[str]]
"""The headings, and then the rows."""

_SPACE_SHARE = 0.35
"""Of a word's height: a narrower gap is a space inside a cell."""
_WIDEST_PAGE_POINTS = 14_400


class _Word(NamedTuple):
    text: str
    left: float
    right: float
    height: float


_Line: TypeAlias = list[_Word]


def tables_under(pages: Iterable["Page"], headings: list[str], until: str) -> list[Grid]:
    tables: list[Grid] = []
    is_open, places = False, None
    for page in pages:
        lines = _lines(page)
        found = [_headings_in(line, headings) for line in lines]
        # What stands above repeated headings is the letterhead.
        first = next((index for index, each in enumerate(found) if each), 0)
        parts: list[tuple[Grid, _Line, list[_Line]]] = [(tables[-1], places, [])] if is_open and places else []
        for line, heading_places in zip(lines[first:], found[first:], strict=True):
            if heading_places:
                tables += [] if is_open else [[headings]]
                is_open, places = True, heading_places
                parts.append((tables[-1], places, []))
            elif until and _squeezed("".join(word.text for word in line)).startswith(_squeezed(until)):
                is_open = False
            elif is_open:
                parts[-1][2].append(line)
        for table, columns, rows in parts:
            table += _cut(rows, columns)
    return tables


def _lines(page: "Page") -> list[_Line]:
    from pdfplumber.utils.clustering import cluster_objects

    return [
        [
            _Word(word["text"], word["x0"], word["x1"], word["height"])
            for word in sorted(line, key=lambda word: word["x0"])
        ]
        for line in cluster_objects(page.extract_words(), "bottom", 3)
    ]


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()


def _joined(words: _Line) -> _Word:
    return _Word(" ".join(word.text for word in words), words[0].left, words[-1].right, words[0].height)


def _headings_in(line: _Line, headings: list[str]) -> _Line | None:
    """Where each heading stands, if the line is just these. An unnamed column would be mixed into its neighbour."""
    places, words = [], iter(line)
    for heading in map(_squeezed, headings):
        taken: _Line = []
        while not taken or _squeezed(_joined(taken).text) != heading:
            if (word := next(words, None)) is None or not heading.startswith(_squeezed(_joined([*taken, word]).text)):
                return None
            taken.append(word)
        places.append(_joined(taken))
    return None if next(words, None) else places


def _phrases(line: _Line) -> _Line:
    phrases = [[line[0]]]
    for before, word in pairwise(line):
        if word.left - before.right > _SPACE_SHARE * word.height:
            phrases.append([])
        phrases[-1].append(word)
    return list(map(_joined, phrases))


def _cut(lines: list[_Line], columns: _Line) -> Grid:
    lines = list(map(_phrases, lines))
    covered = Counter(point for line in lines for phrase in line for point in _points(phrase.left, phrase.right))
    borders = [_clearest(_points(one.right, other.left), covered) for one, other in pairwise(columns)]
    grid: Grid = []
    for line in lines:
        cells: list[list[str]] = [[] for _ in columns]
        for phrase in line:
            cells[_column_of(phrase, columns, borders)].append(phrase.text)
        grid.append([" ".join(cell) for cell in cells])
    return grid


def _column_of(phrase: _Word, columns: _Line, borders: list[int]) -> int:
    """That of the first heading above it or, where there is none, the one that its middle is in."""
    above = (index for index, each in enumerate(columns) if phrase.left < each.right and each.left < phrase.right)
    return next(above, sum(border < (phrase.left + phrase.right) / 2 for border in borders))


def _points(left: float, right: float) -> range:
    start = min(max(round(left), 0), _WIDEST_PAGE_POINTS)
    return range(start, max(start, min(round(right), _WIDEST_PAGE_POINTS)) + 1)


def _clearest(points: range, covered: Counter[int]) -> int:
    """The middle of the widest strip that the least text crosses."""
    strips = [list(strip) for _, strip in groupby(points, key=covered.__getitem__)]
    best = min(strips, key=lambda strip: (covered[strip[0]], -len(strip)))
    return best[len(best) // 2]
