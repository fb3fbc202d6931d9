"""One column's cells, with the distinct texts among them, each of which is converted once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import islice
from typing import Generic, TypeVar

from tipeline.sdk import Value, display, number_parser
from tipeline.tables.common.cell_values import tidied
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.options import ColumnType
from tipeline.tables.common.words import is_placeholder, subject_of

Style = TypeVar("Style")

_SAMPLE_CELLS = 200


class TextColumn:
    def __init__(
        self, grid: Grid, body: Sequence[int], place: int, heading: str, cells: Sequence[Value], empty: Collection[str]
    ) -> None:
        self.grid, self.body, self.place, self.name, self.cells = grid, body, place, heading, cells
        self.subject = subject_of(heading)
        self.wanted: ColumnType | None = None
        self.kinds = set(map(type, cells))
        found = list(dict.fromkeys(cells if self.kinds == {str} else (c for c in cells if type(c) is str)))
        tidy = tidied(found, unmark=grid.unit == "line")
        self.spellings = dict(zip(found, tidy, strict=True))
        """Each distinct text as it is in the file, with its tidy form."""
        self.texts = [text for text in (tidy if tidy == found else dict.fromkeys(tidy)) if text not in empty]
        self._empty = empty

    def mostly(self, fits: Callable[[str], bool], kinds: Collection[type]) -> list[str] | None:
        """If at least half of the cells fit, those of a sample that do not. Placeholders such as n/a do not count."""
        cells = (self.spellings[cell] if type(cell) is str else cell for cell in self.cells)
        said = (c for c in cells if type(c) is not str or not (c in self._empty or is_placeholder(c)))
        sample = list(islice(said, _SAMPLE_CELLS))
        misfits = [display(cell) for cell in sample if not (fits(cell) if type(cell) is str else type(cell) in kinds)]
        return misfits if sample and len(misfits) * 2 <= len(sample) else None

    def plain_values(self, mark: number_parser.Mark) -> list[Value]:
        """Of a column that the step does not read, and that only tells how another is meant."""
        has_numbers = self.subject == "money"
        numbers = {text: number_parser.parse(text, mark) for text in self.texts} if has_numbers else {}
        texts = (self.spellings[cell] or None if type(cell) is str else cell for cell in self.cells)
        return [numbers.get(text, text) if type(text) is str else text for text in texts]

    def rows_with(self, *values: Value) -> list[int]:
        """The places in the grid of the cells that hold one of them."""
        wanted = set(map(display, values))
        shown = (self.spellings[cell] if type(cell) is str else display(cell) for cell in self.cells)
        return [at for at, text in zip(self.body, shown, strict=True) if text in wanted] or [self.body[0]]

    def where(self, value: Value) -> str:
        """Such as: “2.500” under “Amount” on line 2 of bank.csv"""
        place = self.grid.where(self.rows_with(value)[0])
        return f"“{display(value)}” under “{self.name}” on {place} of {self.grid.name}"


class Readings(Generic[Style]):
    """What texts mean in each style, such as day first or month first. None where one cannot be read so."""

    def __init__(self, texts: Sequence[str], meanings: Mapping[Style, Sequence[Value]]) -> None:
        self._texts, self._meanings = texts, meanings
        self.styles = [style for style, values in meanings.items() if None not in values]
        """Those in which all texts can be read that can be read at all."""
        if not self.styles:
            self.styles = [style for style, values in meanings.items() if values.count(None) == self._count_misfits()]

    def doubt(self) -> tuple[str, dict[Style, Value]] | None:
        """The first text that is left with two meanings."""
        styles = self.styles or list(self._meanings)
        first, *others = (self._meanings[style] for style in styles)
        if any(other is not first and other != first for other in others):
            for text, *values in zip(self._texts, first, *others, strict=True):
                meanings = {style: value for style, value in zip(styles, values, strict=True) if value is not None}
                if len(set(meanings.values())) > 1:
                    return text, meanings
        return None

    def values(self, style: Style | None) -> Sequence[Value]:
        """In that style where there is a choice. What is no value in any style stays text."""
        styles = self.styles or list(self._meanings)
        chosen = self._meanings[style if style is not None and style in styles else styles[0]]
        if None not in chosen:
            return chosen
        each = zip(chosen, *self._meanings.values(), self._texts, strict=True)
        return [next(value for value in values if value is not None) for values in each]

    def _count_misfits(self) -> int:
        return sum(values.count(None) == len(values) for values in zip(*self._meanings.values(), strict=True))
