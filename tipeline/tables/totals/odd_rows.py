"""Finds the rows that may not be data, and describes what is odd about each."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, filterfalse

from tipeline.sdk import Value, display
from tipeline.tables.common.grid import Grid, is_blank
from tipeline.tables.common.profile import (
    Cells,
    Kind,
    Profile,
    cell_at,
    counts_rows,
    filled,
    is_short_date,
    is_typed,
    kind_of,
    kinds_of,
    resembles_date,
)
from tipeline.tables.common.words import DITTO_MARKS, Meaning, RowLabel, label_of, labels_among, words_of

MOST_FOOT_ROWS = 10
_MOST_ROWS_TRIED_SINGLY = 5000
_MOST_NUMBERED_ROWS_TRIED_SINGLY = 1000
_has_digit = re.compile(r"\d").search
_STARS = frozenset(("*", "**", "***", "****"))
"""How SAP marks its subtotals."""
_MOST_GROUP_WORDS = 2000
_LONGEST_GROUP = 200
_MOST_ROWS_OF_A_SHORT_TABLE = 40


@dataclass
class OddRow:
    label: str
    meaning: Meaning | None
    bare: bool
    """The label has that meaning and, besides, at most the name of the rows' group."""
    lacks: frozenset[int]
    """The columns that an ordinary row fills and this one does not, or fills with text in place of a value."""
    misplaced: bool
    """It has text where a date or an id belongs."""
    own: bool
    """It has a date, an id or a name of its own, as a real row has."""
    has_figures: bool
    has_new_label: bool
    """No other kind of row has its label in a cell."""
    has_new_key: bool
    """Its date or id is not that of the row above."""
    has_record_cells: bool
    """Besides its label, it has an id or a name where the records have theirs."""
    lacks_only_date: bool
    """It has the name, the description and whatever else the records have, but no date."""

    @property
    def is_balance_paid(self) -> bool:
        """Whether "Balance" may be the rest of a price, as after a deposit."""
        return self.meaning == "balance" and self.has_record_cells


class OddRows:
    """Rows are counted within `body`."""

    def __init__(self, grid: Grid, body: Sequence[int], columns: Sequence[Cells], names: Mapping[int, str]) -> None:
        self.rows = rows = [grid.rows[at] for at in body]
        self.names = names
        self._columns = columns
        self._heading_words = words_of(" ".join(names.values()))
        self.formulas = {row for row, at in enumerate(body) if at in grid.sums} if grid.sums else set()
        self._labels = _labelled_rows(columns, kinds_of(rows[:: len(rows) // 50 + 1]))
        for at, cell in enumerate(rows[-1]):  # Such as "4 records" beside their sum.
            if kind_of(cell) == "text" and counts_rows(display(cell), len(rows) - 1, rows[-20:-1]):
                self._labels.setdefault(len(rows) - 1, (at, RowLabel("hint", frozenset())))
        marked = self.formulas | {row for row, (_, label) in self._labels.items() if not label.rest}
        ordinary = [cells for row, cells in enumerate(rows[: _foot_start(rows, marked)]) if row not in marked]
        self.profile = Profile(ordinary or rows, names)
        self._group_words: frozenset[str] = frozenset()
        most = _MOST_NUMBERED_ROWS_TRIED_SINGLY if self.profile.keys else _MOST_ROWS_TRIED_SINGLY
        self.has_every_row = len(rows) <= most and "date" not in map(self.profile.kinds.get, self.profile.keys)
        """Without dates, nothing but arithmetic may give a total away: it can have an account number of its own."""
        self._remarked: set[int] = set()
        self.found = {row: self._described(row) for row in sorted(self._candidates())}
        lone = {row for row in self.formulas if body[row] in grid.lone_sums}
        self.like_data = set() if grid.has_whole_rows else self._like_data(lone)  # A PDF's sums show by their type.
        """The rows of which nothing but a formula says that they are totals. They are not among `formulas`."""
        self.formulas -= self.like_data

    @property
    def are_none(self) -> bool:
        """Of a long table, which is then spared the arithmetic."""
        first, last = self.found[0], self.found[len(self.rows) - 1]
        if len(self.rows) <= _MOST_ROWS_TRIED_SINGLY or len(self.found) > 2:
            return False
        are_ordinary = all(row.own and not (row.lacks or row.meaning) for row in (first, last))
        between = frozenset().union(*(words_of(display(cell)) for row in self.rows[1:20] for cell in row))
        return are_ordinary and not self.formulas and words_of(first.label) & words_of(last.label) <= between

    def described(self, row: int) -> OddRow:
        """Also one that did not seem odd at first."""
        if row not in self.found:
            self.found = dict(sorted({**self.found, row: self._described(row)}.items()))
        return self.found[row]

    def leave_aside(self, column: int) -> None:
        """A row that lacks this column is not odd for that."""
        for row in self.found.values():
            row.lacks -= {column}

    def _like_data(self, lone: set[int]) -> set[int]:
        def is_ordinary(at: int) -> bool:
            row = self.found.get(at)
            if row and at in self.formulas and not row.has_figures:  # They have not been calculated.
                return not row.meaning and row.lacks <= self.profile.amounts
            return at < len(self.rows) and (row is None or (row.has_figures and not (row.meaning or row.lacks)))

        alike = {at for at in self.formulas if is_ordinary(at) and self.found[at].label}
        is_amid_data = len(self.formulas) == 1 and is_ordinary(min(self.formulas) + 1)
        return alike if is_amid_data else alike & (lone | self._remarked)

    def _candidates(self) -> set[int]:
        profile, count = self.profile, len(self.rows)
        if self.has_every_row:
            return set(range(count))
        rows = {0, count - 1, *self.formulas, *self._labels}
        for at in profile.keys or profile.usual - profile.amounts:
            cells = self._columns[at]
            likely = _without_digits(cells) if at in profile.typed else filterfalse(_has_digit, _texts(cells))
            odd = {cell for cell in likely if self._is_missing(at, cell)}
            rows.update(compress(range(count), map(odd.__contains__, cells)) if odd else ())
        if count <= _MOST_ROWS_TRIED_SINGLY:
            rows.update(row for row, cells in enumerate(self.rows) if self._lacks(cells))
        return rows

    def _lacks(self, cells: Cells) -> frozenset[int]:
        profile = self.profile
        lacks = frozenset(at for at in profile.usual if self._is_missing(at, cell_at(cells, at)))
        day = self._only_date(lacks, beside=1)
        return lacks - {day} if day is not None and resembles_date(cell_at(cells, day)) else lacks

    def _only_date(self, lacks: frozenset[int], beside: int) -> int | None:
        """The column of dates, if a row lacks no other of those that describe a record, and has so many `beside`."""
        profile = self.profile
        if len(missing := lacks - profile.amounts) != 1 or len(profile.usual - profile.amounts) <= beside:
            return None
        return min(missing) if profile.kinds[min(missing)] == "date" else None

    def _kind(self, at: int, cell: Value) -> Kind | None:
        kind = kind_of(cell)
        return "date" if kind == "text" and self.profile.kinds.get(at) == "date" and is_short_date(cell) else kind

    def _is_missing(self, at: int, cell: Value) -> bool:
        if type(cell) is str and cell in DITTO_MARKS:
            return False
        kind, profile = self._kind(at, cell), self.profile
        if at in profile.keys:
            return kind is None or (
                kind == "text" and (at in profile.typed or not any(map(str.isdigit, display(cell))))
            )
        return is_blank(cell) or (kind == "text" and at in profile.typed)

    def _described(self, row: int) -> OddRow:
        profile, cells = self.profile, self.rows[row]
        texts = {at: display(cells[at]).strip() for at in filled(cells) if self._kind(at, cells[at]) == "text"}
        lacks, keys = self._lacks(cells), profile.keys
        place, label = self._labels.get(row) or (min(texts, default=-1), None)
        known = self._words_around(row) if label or len(texts) > 1 else frozenset()
        names = [at for at, text in texts.items() if at != place and words_of(text) - known and not label_of(text)]
        has_figures = any(kind_of(cell_at(cells, at)) == "number" for at in profile.amounts)
        if len(filled(cells)) == len(texts) == 1 and len(self._group_words) < _MOST_GROUP_WORDS:
            self._group_words |= words_of(texts[place])
        own = bool(names) and not lacks
        if keys:
            own = len(keys & lacks) * 2 < len(keys) and not (label and place in keys)
        is_aside = place not in profile.usual or (
            any(at < place for at in names) and "number" in map(kind_of, cells[place + 1 :])
        )
        if label and own and keys and not lacks and is_aside and place > min(profile.amounts or {0}):
            label = None  # A remark on a whole record, or a box beside it.
            self._remarked.add(row)
        return OddRow(
            label=texts.get(place, ""),
            meaning=label and label.meaning,
            bare=bool(label and label.rest <= known),
            lacks=lacks,
            misplaced=any(at in texts for at in lacks & keys),
            own=own,
            has_figures=has_figures,
            has_new_label=place in texts and (not lacks or (place, texts[place]) not in self._ordinary_texts),
            has_new_key=any(cell_at(cells, at) != cell_at(self.rows[row - 1], at) for at in keys),
            has_record_cells=any(self._names_record(at, cells[at]) for at in profile.usual - lacks - {place}),
            lacks_only_date=self._only_date(lacks, beside=2) is not None and len(texts.keys() - lacks) > 1,
        )

    def _names_record(self, at: int, cell: Value) -> bool:
        if self.profile.kinds[at] == "date" or at in self.profile.amounts or label_of(display(cell)):
            return False
        return len(set(self._columns[at][:_LONGEST_GROUP]) - {""}) > 1  # Unlike a statement's account or currency.

    @cached_property
    def _ordinary_texts(self) -> set[tuple[int, str]]:
        whole = [row for row in self.rows[:_MOST_ROWS_TRIED_SINGLY] if not self._lacks(row)]
        return {(at, cell.strip()) for row in whole for at, cell in enumerate(row) if type(cell) is str}

    def _words_around(self, row: int) -> frozenset[str]:
        """Those of the headings, of the rows next to this one, and of the headings between the rows."""
        near = [self.rows[at] for at in (row - 1, row + 1) if 0 <= at < len(self.rows)]
        if row in self._labels:  # A group's name may stand only on its first row.
            above = (self.rows[at] for at in range(row - 1, max(row - _LONGEST_GROUP, -1), -1))
            near.append(next((cells[:1] for cells in above if not is_blank(cells[0])), []))
        texts = [cell for cells in near for cell in cells if type(cell) is str and not label_of(cell)]
        return self._heading_words.union(self._group_words, *map(words_of, texts))


def _foot_start(rows: Sequence[Cells], marked: set[int]) -> int:
    """Where the rows end that have a value in each column. A short table's foot would else pass for its usual rows."""
    if len(rows) > _MOST_ROWS_OF_A_SHORT_TABLE:
        return len(rows)
    typed = [{at for at in filled(cells) if is_typed(cells[at])} for cells in rows]
    for start in range(max(len(rows) - MOST_FOOT_ROWS, 1), len(rows) - 1):
        above = Counter(at for row in range(start) if row not in marked for at in typed[row])
        below = set[int]().union(*typed[start:])
        ended = [at for at in typed[start - 1] - below if above[at] * 2 > start]
        if below <= above.keys() and len(ended) + any(row >= start for row in marked) > 1 and ended:
            return start
    return len(rows)


def _labelled_rows(columns: Sequence[Cells], kinds: Mapping[int, str]) -> dict[int, tuple[int, RowLabel]]:
    """The rows that speak of a total or a balance, each with the column in which it does."""
    rows: dict[int, tuple[int, RowLabel]] = {}
    for at, cells in enumerate(columns):
        distinct = _texts(cells) if kinds.get(at, "text") == "text" else _without_digits(cells)
        if labels := labels_among(distinct):
            for row in compress(range(len(cells)), map(labels.__contains__, cells)):
                if row not in rows or len(labels[cells[row]].rest) < len(rows[row][1].rest):
                    rows[row] = at, labels[cells[row]]
    for row, cell in enumerate(columns[0] if _STARS.intersection(columns[0]) else ()):
        if cell in _STARS:
            rows.setdefault(row, (0, RowLabel("hint", frozenset())))
    return rows


def _texts(cells: Cells) -> Collection[str]:
    """The distinct ones."""
    kinds = set(map(type, cells))
    return set(cells) if kinds == {str} else {cell for cell in cells if type(cell) is str} if str in kinds else ()


def _without_digits(cells: Cells) -> set[str]:
    """The distinct texts that do not both start and end with a digit, as nearly all numbers and dates do."""
    return {cell for cell in cells if type(cell) is str and not (cell[:1].isdigit() and cell[-1].isdigit())}
