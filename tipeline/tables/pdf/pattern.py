"""What the rows of one table have in common, by which its other rows are known."""

from collections import Counter, deque

from tipeline.tables.pdf.kinds import FIGURES, CellKind
from tipeline.tables.pdf.page import Phrase, TextLine

_ALIGNED_POINTS = 2


class Pattern:
    def __init__(self) -> None:
        self.rows = 0
        self.bold_rows = 0
        self.shapes = Counter[tuple[CellKind, ...]]()
        self._gaps = deque[float](maxlen=9)
        self._edges: set[tuple[int, int]] = set()
        self._heading_edges: set[tuple[int, int]] = set()
        self._figures: list[tuple[CellKind, float, float]] = []

    @property
    def has_figures(self) -> bool:
        return bool(self._figures)

    @property
    def widest_gap(self) -> float:
        """Between its latest lines."""
        return max(self._gaps, default=0)

    @property
    def cells(self) -> int:
        """How many cells a row usually fills."""
        return len(self.shapes.most_common(1)[0][0]) if self.shapes else 0

    def add_gap(self, gap: float) -> None:
        self._gaps.append(gap)

    def add_headings(self, lines: list[TextLine]) -> None:
        """Without figures to go by, they tell of the columns in which no row has had anything yet."""
        self._heading_edges.update(edge for line in lines for phrase in line.phrases for edge in _edges(phrase))

    def add(self, line: TextLine) -> None:
        self.rows += 1
        self.bold_rows += line.bold
        self.shapes[shape_of(line)] += 1
        for phrase in line.phrases:
            if phrase.kind not in FIGURES:
                self._edges.update(_edges(phrase))
            elif not self._is_among_figures(phrase, (phrase.kind,)):
                self._figures.append((phrase.kind, phrase.left, phrase.right))

    def is_in_text_column(self, phrase: Phrase) -> bool:
        near = range(-_ALIGNED_POINTS, _ALIGNED_POINTS + 1)
        edges = {(side, at + off) for side, at in _edges(phrase) for off in near}
        return bool(edges & self._edges or (not self._figures and edges & self._heading_edges))

    def is_in_figure_column(self, phrase: Phrase) -> bool:
        return self._is_among_figures(phrase, FIGURES)

    def has_amount(self, line: TextLine) -> bool:
        return any(each.kind is CellKind.NUMBER and self.is_in_figure_column(each) for each in line.phrases)

    def is_dated(self, line: TextLine) -> bool:
        return line.phrases[0].kind is CellKind.DATE and self._is_among_figures(line.phrases[0], (CellKind.DATE,))

    def holds(self, phrase: Phrase) -> bool:
        if phrase.kind is CellKind.TEXT:
            return self.is_in_text_column(phrase)
        return self.is_in_figure_column(phrase) or self.is_in_text_column(phrase)

    def fits(self, line: TextLine) -> bool:
        """Whether it could be a row, though perhaps one with few cells."""
        held = [phrase for phrase in line.phrases if self.holds(phrase)]
        figures = [phrase for phrase in held if phrase.kind is not CellKind.TEXT and self.is_in_figure_column(phrase)]
        is_held = len(held) > 1 and len(line.phrases) - len(held) <= (len(held) > 2 or len(figures) > 1)
        return is_held and (bool(figures) or not self.has_figures)

    def is_row(self, line: TextLine) -> bool:
        """Whether it is so like the rows that it must be one, wherever it stands."""
        return len(line.phrases) >= min(self.cells, max(3, self.cells - 2)) and self.fits(line)

    def _is_among_figures(self, phrase: Phrase, kinds: tuple[CellKind, ...]) -> bool:
        return any(kind in kinds and phrase.overlaps(left, right) for kind, left, right in self._figures)


def shape_of(line: TextLine) -> tuple[CellKind, ...]:
    return tuple(phrase.kind for phrase in line.phrases)


def _edges(phrase: Phrase) -> list[tuple[int, int]]:
    return list(enumerate(map(round, (phrase.left, phrase.middle, phrase.right))))
