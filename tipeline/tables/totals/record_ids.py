"""The cell that tells one record from another, such as an invoice number, and the rows that have or lack it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from tipeline.sdk import Value, display
from tipeline.tables.common.profile import cell_at, is_day_without_year, kind_of
from tipeline.tables.common.words import DITTO_MARKS, is_comparison, subject_of, words_of
from tipeline.tables.totals.odd_rows import MOST_FOOT_ROWS, OddRows
from tipeline.tables.totals.search import Totals
from tipeline.tables.totals.sums import FigureColumn, shown

_REFERENCE = re.compile(r"(?:\w{1,4} )?\S*\d\S*")
_has_digit = re.compile(r"\d").search
_COUNTED = frozenset(("count", "counted", "lines", "entries"))
_SAMPLE_ROWS = 200
_COMMON = 0.1
"""From this share on, rows without a reference are usual in a list. A single one needs twice the share."""


class References:
    def __init__(self, odd: OddRows, series: Sequence[FigureColumn]) -> None:
        self._odd, self._series = odd, series
        self._entries = [at for at, figures in enumerate(zip(*(s.values for s in series), strict=True)) if any(figures)]
        self._present = {place: self._rows_with(place) for place in sorted(odd.profile.ids) if self._identifies(place)}

    def foot(self, gaps: set[int]) -> set[int]:
        """After the last record: the sum or the number of the records, and what is compared with that sum."""
        found: set[int] = set()
        for records, lines in self._feet():
            rows = {at: self._odd.described(at) for at in lines}
            first = lines[0]
            for values in (each.values for each in self._series):
                if first in gaps and shown(values[first]) == len(records) and words_of(rows[first].label) & _COUNTED:
                    found.add(first)
                if not values[first] or values[first] != sum(values[at] for at in records):
                    continue
                periods = {at for at, row in rows.items() if row.label[:1].isalpha() and not words_of(row.label)}
                found |= periods if first in periods or rows[first].bare else set()  # Such as "Month to date".
                for at in (at for at in lines[2:] if is_comparison(rows[at].label)):
                    if abs(values[at]) == abs(values[first] - values[at - 1]):
                        found |= {first, at - 1, at}
        return found

    def checked(self, found: Totals, settled: set[int]) -> Totals:
        """With a doubt about each row, besides the `settled` ones, whose shape is against what it was taken for."""
        records = self._like_records(found.sure - settled)
        if len(records) > 1 and self._odd.has_every_row and all(self._is_firm(found, at) for at in records):
            records = set()  # Subtotals with account numbers of their own.
        found.sure -= records
        found.doubts |= records
        for place, present in self._present.items():
            if self._odd.profile.kinds[place] == "date":  # A record may have none yet.
                continue
            for at in self._strays(present, found) - settled:
                if found.bears_out([at]):
                    continue
                self._odd.described(at).lacks |= {place}
                found.doubts.add(at)
        return found

    @staticmethod
    def _is_firm(found: Totals, at: int) -> bool:
        return at in found.matches and found.matches[at].addends > 1 and not found.matches[at].loose

    def _identifies(self, place: int) -> bool:
        cells = [cell_at(self._odd.rows[at], place) for at in self._entries[:_SAMPLE_ROWS]]
        texts = [text for cell in cells if _has_digit(text := display(cell).strip())]
        is_date = self._odd.profile.kinds[place] == "date"
        return is_date or sum(bool(_REFERENCE.fullmatch(text)) for text in texts) > len(texts) * 0.8

    def _rows_with(self, place: int) -> set[int]:
        cells = ((at, cell_at(self._odd.rows[at], place)) for at in self._entries)
        return {at for at, cell in cells if type(cell) is not str or _has_digit(cell) or cell in DITTO_MARKS}

    def _feet(self) -> Iterator[tuple[list[int], list[int]]]:
        for present in self._present.values():
            records = [at for at in sorted(present) if not (at in self._odd.found and self._odd.found[at].bare)]
            lines = [at for at in self._entries[-MOST_FOOT_ROWS:] if at > records[-1]] if len(records) > 1 else []
            if lines:
                yield records, lines

    def _strays(self, present: set[int], found: Totals) -> set[int]:
        """The rows without the cell that stand before the first record, after the last, or under a total."""
        rows = [at for at in self._entries if at not in found.sure]
        records = [at for at in rows if at in present]
        if len(records) < 2 or len(records) * 3 < len(rows):
            return set()
        lacking = set(rows) - present
        strays = {at for at in lacking if not records[0] < at < records[-1]}
        if strays:  # One more purchase from a known supplier is a record.
            known = set[tuple[int, str]]().union(*map(self._names, [*records[:_SAMPLE_ROWS], *records[-_SAMPLE_ROWS:]]))
            strays = {at for at in strays if not (names := self._names(at)) or not names <= known}
            strays -= self._with_quantity(strays, records)
        if not found.sure:  # With no total to be about, a dated last line with no empty cell is an entry: a bank's fee.
            strays -= {at for at in strays if at > records[-1] and self._is_dated_and_full(at)}
        for total in found.sure:
            strays.update(takewhile(lacking.__contains__, range(total + 1, len(self._odd.rows))))
        amid = sum(records[0] < at < records[-1] for at in lacking - strays - found.doubts)
        return set() if amid >= (amid + len(records)) * _COMMON * (2 if amid == 1 else 1) else strays

    def _is_dated_and_full(self, row: int) -> bool:
        cells = self._odd.rows[row]
        is_full = all(display(cell_at(cells, place)).strip() for place in self._odd.profile.kinds)
        return is_full and any(kind_of(cell) == "date" for cell in cells)

    def _with_quantity(self, rows: set[int], records: Sequence[int]) -> set[int]:
        """Those with a quantity and an amount of the records' size, which a budget or a balance does not have."""
        if not any(subject_of(self._odd.names.get(each.column, "")) == "count" for each in self._series):
            return set()
        sizes = [(each.values, max(abs(each.values[at]) for at in records)) for each in self._series]
        alike = {at for at in rows if all(0 < abs(values[at]) < 2 * largest for values, largest in sizes)}
        return alike if len(self._odd.profile.amounts) > 1 else set()

    def _names(self, row: int) -> set[tuple[int, str]]:
        """The first line of each text, with its column."""
        texts = ((at, cell) for at, cell in enumerate(self._odd.rows[row]) if kind_of(cell) == "text")
        return {(at, display(cell).strip().partition("\n")[0].casefold()) for at, cell in texts}

    def _like_records(self, totals: set[int]) -> set[int]:
        """Those with a reference of their own in the records' pattern, or with a day, that nothing calls a total."""
        odd, found = self._odd, set[int]()
        rows = [at for at in totals - odd.formulas if at in odd.found and odd.found[at].has_figures]
        rows = [at for at in rows if not odd.found[at].bare and (odd.found[at].own or not odd.found[at].meaning)]
        for place, present in self._present.items():
            cells = {at: cell_at(odd.rows[at], place) for at in rows if at in present}
            if odd.profile.kinds[place] == "date":
                found |= {at for at, cell in cells.items() if kind_of(cell) == "text" and is_day_without_year(cell)}
            elif cells:
                others = Counter(cell_at(odd.rows[at], place) for at in present - totals)
                patterns = set(map(_pattern, others))
                found |= {at for at, cell in cells.items() if cell not in others and _pattern(cell) in patterns}
        return found


def _pattern(cell: Value) -> str:
    return re.sub(r"\d+", "0", display(cell).strip().casefold())
