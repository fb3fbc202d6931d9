"""Which lines of a table make up each row: a cell may be wrapped, and its neighbours may stand at any height."""

from collections import Counter
from itertools import groupby, pairwise
from statistics import median_low

from tipeline.tables.pdf.columns import Cells
from tipeline.tables.pdf.kinds import FIGURES, CellKind, kind_of
from tipeline.tables.pdf.questions import Doubts

Lines = list[Cells]

_CLEARLY_MORE_POINTS = 0.9
_SINGLE_SPACED = 1.4
"""Of the letters' size."""


class RowFinder:
    def __init__(self, lines: Lines, doubts: Doubts) -> None:
        self._doubts = doubts
        votes = Counter((at, kind_of(text) in FIGURES) for line in lines for at, text in line.texts.items())
        numbers = Counter(at for line in lines for at, text in line.texts.items() if kind_of(text) is CellKind.NUMBER)
        figures = {at for at, _ in votes if votes[at, True] >= votes[at, False]}
        self._first = min((at for line in lines for at in line.texts), default=0)
        self._first_right = max((line.line.phrases[0].right for line in lines if self._first in line.texts), default=0)
        self._has_key = self._first in figures
        self._is_dated = numbers[self._first] * 2 <= votes[self._first, True]
        self.amounts = {at for at in figures - {self._first} if numbers[at] * 2 >= votes[at, True]}
        self._figures = (self.amounts or figures) - {self._first}
        self._bands = [band for _, part in groupby(lines, lambda line: line.part) for band in _bands(list(part))]
        single = sum(sum(map(self._is_main, band)) < 2 for band in self._bands)
        has_figures = bool(self._figures or self._has_key)
        parts = len({line.part for line in lines})
        self._is_ruled = len(self._bands) > parts and (single * 2 > len(self._bands) or not has_figures)
        self._is_spread = not any(self._is_keyed(line) and self._is_main(line) for line in lines)
        self._row_gap = self._gap_between_rows()
        self._widest = Counter[int]()
        for line in lines:
            self._widest |= {at: round(phrase.right - phrase.left) for at, phrase in line.phrases.items()}
        further = sum(
            self._first not in line.texts and not (self._is_main(upper) and self._is_main(line))
            for upper, line in pairwise(lines)
        )
        main = list(filter(self._is_main, lines))
        self._has_tall_rows = further > max(3, len(main) / 3) or not any(self._first in line.texts for line in main)

    def rows(self) -> list[Lines]:
        found = [row for band in self._bands for row in ([band] if self._is_one_row(band) else self._split(band))]
        wrapping = {at for row in found for at, count in _filled(row).items() if count > 1}
        inner = (row for part, rows in groupby(found, lambda row: row[0].part) for row in list(rows)[1:-1])
        has_sparse = not all(map(self._is_whole, inner))
        rows = found[:1]
        for row in found[1:]:
            is_next_page = rows[-1][-1].part is not row[0].part
            if row[0].goes_on or (is_next_page and self._is_cut_by_page(rows[-1], row, wrapping, has_sparse)):
                rows[-1] += row
            else:
                rows.append(row)
        return rows

    def _has_figure(self, line: Cells) -> bool:
        return any(at in self._figures and kind_of(text) is not CellKind.TEXT for at, text in line.texts.items())

    def _is_keyed(self, line: Cells) -> bool:
        key = line.texts.get(self._first)
        # A year by itself is the end of a wrapped date.
        return self._has_key and key is not None and not (self._is_dated and kind_of(key) is CellKind.NUMBER)

    def _is_main(self, line: Cells) -> bool:
        """Whether it has what a row has only once."""
        if self._figures:
            return self._has_figure(line)
        return self._first in line.texts and (self._has_key or len(line.texts) > 1)

    def _is_whole(self, row: Lines) -> bool:
        return any(self._is_main(line) or self._is_keyed(line) for line in row)

    def _is_one_row(self, band: Lines) -> bool:
        main = [line for line in band if self._is_main(line)]
        if not self._is_ruled:
            return len(band) == 1
        return len(main) < 2 or not self._figures or not all(len(line.texts) > 1 for line in main)

    def _gap_between_rows(self) -> float | None:
        """Where rows are further apart than the lines of a cell, a distance that tells the two apart."""
        gaps = [lower.line.base - upper.line.base for band in self._bands for upper, lower in pairwise(band)]
        widest = []
        for band in self._bands:
            main = [at for at, line in enumerate(band) if self._is_main(line)]
            for start, end in pairwise(main):
                widest.append(
                    max(lower.line.base - upper.line.base for upper, lower in pairwise(band[start : end + 1]))
                )
        if not widest:
            return None
        usual = median_low(widest) if self._figures or self._has_key else median_low(sorted(widest)[len(widest) // 2 :])
        usual = min(gap for gap in widest if gap > usual * 0.9)
        tighter = [gap for gap in gaps if gap < usual - _CLEARLY_MORE_POINTS]
        return (usual + max(tighter)) / 2 if tighter else None

    def _split(self, band: Lines) -> list[Lines]:
        rows = [[band[0]]]
        leads = self._lines_above(band)
        inner = (pair for at, pair in enumerate(pairwise(band), 1) if leads and at not in leads)
        if not all(self._is_further_line(*pair) for pair in inner):
            leads = set(range(len(band)))
        for at, (upper, line) in enumerate(pairwise(band), 1):
            if self._starts_row(rows[-1], upper, line) if leads is None else at in leads:
                rows.append([])
            rows[-1].append(line)
        return rows

    def _lines_above(self, band: Lines) -> set[int] | None:
        """Where evenly spaced rows start, if their figures stand at the foot or in the middle of a wrapped cell."""
        main = [at for at, line in enumerate(band) if self._is_main(line)]
        if self._row_gap or len(main) < 2:
            return None
        if begun := [at for at, line in enumerate(band) if self._first in line.texts and not self._is_main(line)]:
            # A bank gives each day once, on a first line, and each amount on a last one.
            follow_figures = all(self._is_main(upper) for upper, line in pairwise(band) if self._first in line.texts)
            is_ended = self._is_main(band[-1]) or band is not self._bands[-1]
            are_days = all(self._is_keyed(band[at]) for at in begun)
            return {at + 1 for at in main} if follow_figures and is_ended and are_days else None
        if len({round(lower.line.base - upper.line.base) // 2 for upper, lower in pairwise(band)}) > 2:
            return None
        starts = [0]
        for at in main:
            starts.append(2 * at - starts[-1] + 1)
        if starts[-1] == len(band) and all(start <= at for start, at in zip(starts, main, strict=False)):
            return set(starts)
        ends_with_figures = all(self._is_main(each[-1]) for each in self._bands)
        return {at + 1 for at in main} if main[0] > 0 and ends_with_figures else None

    def _starts_row(self, row: Lines, upper: Cells, line: Cells) -> bool:
        gap = line.line.base - upper.line.base
        is_tight = gap < self._row_gap if self._row_gap else None
        if line.goes_on:
            return False
        if self._has_figure(line) and any(map(self._has_figure, row)):
            return True
        if is_tight:
            return False
        if self._is_keyed(line) or (self._is_main(line) and any(map(self._is_main, row))):
            return True
        if self._is_main(line):  # Its date may be on an earlier line.
            is_begun = any(map(self._is_keyed, row)) or (self._first in upper.texts and self._first not in line.texts)
            return is_tight is False or not is_begun or not self._is_further_line(upper, line)
        if is_tight is False and gap > _SINGLE_SPACED * line.line.size:
            return True
        if self._has_key or self._first not in line.texts:
            return gap > 2.5 * line.line.size or not self._is_further_line(upper, line)
        if gap > _SINGLE_SPACED * line.line.size or line.line.bold > upper.line.bold:
            return True
        return not self._continues(row, line)

    def _is_further_line(self, upper: Cells, line: Cells) -> bool:
        """Where all lines are equally far apart, one with few cells may be a row just as well."""
        if self._has_tall_rows or line.line.base - upper.line.base <= _SINGLE_SPACED * line.line.size:
            return True
        return self._is_wrapped(upper, line) or self._doubts.is_rest_of_row(line, upper)

    def _is_wrapped(self, upper: Cells, line: Cells) -> bool:
        """Whether each cell goes on in small letters with a word that did not fit on the line above."""
        return all(
            (above := upper.phrases.get(at))
            and phrase.text[0].islower()
            and above.right - above.left + phrase.words[0].right - phrase.left > self._widest[at] - 3
            for at, phrase in line.phrases.items()
        )

    def _continues(self, row: Lines, line: Cells) -> bool:
        """For words in the first column, which may be a row without figures just as well."""
        begun = [each for each in row if self._first in each.texts] or row
        first, upper = begun[0], begun[-1]
        above, phrase = upper.line.phrases[0], line.line.phrases[0]
        is_set_off = phrase.left > above.left + 2 or line.line.size < upper.line.size - 0.4
        is_lighter = above.words[0].bold and not phrase.words[0].bold
        is_full = len(above.words) > 2 and above.right + phrase.words[0].right - phrase.left > self._first_right - 3
        is_wrapped = is_full or (phrase.text[0].islower() and not first.line.text[0].islower())
        if is_set_off or is_lighter or is_wrapped:
            return True
        return self._doubts.is_rest_of_row(line, upper) if any(map(self._is_main, row)) else phrase.text[0].islower()

    def _is_cut_by_page(self, upper: Lines, lower: Lines, wrapping: set[int], has_sparse: bool) -> bool:
        """`wrapping` are the columns in which other cells have several lines.

        `has_sparse` tells that rows with nothing but words also occur in the middle of a page.
        """
        is_whole = [self._is_whole(row) for row in (upper, lower)]
        if all(is_whole):  # Its date on one page and its amount on the next, as in other rows of this table.
            return self._is_spread and not any(map(self._is_main, upper)) and not any(map(self._is_keyed, lower))
        rest = _filled(lower if is_whole[0] else upper).keys()
        if not any(is_whole) or not (rest <= wrapping or (len(rest) == 1 and self._first not in rest)):
            return False
        above, line = upper[-1], lower[0]
        whole, piece = (upper[0].line, line.line) if is_whole[0] else (line.line, above.line)
        is_group_name = piece.bold and piece.is_words and not whole.phrases[0].words[0].bold
        if is_group_name or (not self._has_key and self._first in rest and not is_whole[0]):
            return False
        is_page_full = above.line.base > above.part.page.foot
        if is_page_full and not has_sparse:
            return self._has_key or self._first not in rest or self._continues(upper, line)
        return (is_page_full and self._is_wrapped(above, line)) or self._doubts.is_cut_by_page(above, line)


def _filled(row: Lines) -> Counter[int]:
    return Counter(at for line in row for at in line.texts)


def _bands(lines: Lines) -> list[Lines]:
    """What stands between one rule and the next."""
    bands = [[lines[0]]]
    for upper, line in pairwise(lines):
        if line.part.heading.rules(line.part.page, upper.line, line.line):
            bands.append([])
        bands[-1].append(line)
    return bands
