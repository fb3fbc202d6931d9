"""Tells totals and balances from data, by their formulas, their arithmetic, their shape and their labels together."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from tipeline.actions._tabular.odd_rows import OddRow, OddRows
from tipeline.actions._tabular.sums import Match, RunningSums, Series
from tipeline.actions._tabular.words import words_of

Verdict: TypeAlias = Literal["data", "doubt", "total"]

_MOST_FOOT_ROWS = 10
_COMPANIES = re.compile(r"vendor|supplier|merchant|brand|company|payee|lieferant|fournisseur", re.IGNORECASE)


@dataclass
class Weighed:
    """Rows are counted within the table's body."""

    totals: set[int] = field(default_factory=set)
    doubts: set[int] = field(default_factory=set)
    matches: dict[int, Match] = field(default_factory=dict)
    """Of the totals and doubts that add up."""
    sums: dict[int, tuple[int, int]] = field(default_factory=dict)
    """Of the doubts that do not: the figure, and what the data above comes to."""


class Scales:
    """Weighs the odd rows of one table. `gaps` are the rows that follow an empty one."""

    def __init__(self, odd: OddRows, series: list[Series], gaps: Collection[int], names: Mapping[int, str]) -> None:
        self._rows = odd.found
        self._series = series
        self._gaps = gaps
        self._last = max(odd.found)
        self._keyed = bool(odd.profile.keys)
        self._of_companies = any(map(_COMPANIES.search, names.values()))
        self._labels = Counter(row.label for row in odd.found.values())
        self._shapes = Counter(row.lacks for row in odd.found.values() if not (row.meaning or row.own))

    def weigh(self, known: set[int]) -> Weighed:
        """Given the `known` totals. Where rows are in doubt, a later total may tell how they are meant."""
        found = self._forward(known)
        above = self._above_their_rows(found)
        if above.totals:
            found = self._forward(known | above.totals)
        if not found.doubts:
            return found
        unlabelled = {row for row in found.doubts if not self._rows[row].bare}
        for totals, data in ((set(), unlabelled), (unlabelled, set()), (above.doubts, set())):
            if totals or data:
                other = self._forward(known | above.totals | totals, data)
                if not other.doubts and self._is_borne_out(totals | data, other):
                    return other
        found.doubts |= above.doubts - found.totals if len(above.doubts) > 1 else set()
        return found

    def _forward(self, totals: Collection[int], data: Collection[int] = ()) -> Weighed:
        found = self._with_peers(self._rows, self._series, self._gaps, totals, data)
        self._add_foot(found)
        found.doubts -= found.totals
        for row in [row for row in found.doubts if self._rows[row].bare and not self._rows[row].own]:
            if self._is_borne_out([row], found):  # A later total leaves it out too.
                found.doubts.remove(row)
                found.totals.add(row)
        return found

    def _add_foot(self, found: Weighed) -> None:
        """Odd rows under the total of the last data, such as tax or an average, belong to it."""
        start = self._last + 1
        while (row := self._rows.get(start - 1)) and (start - 1 in found.totals or (not row.own and row.lacks)):
            start -= 1
        totals = [at for at in range(max(start, self._last - _MOST_FOOT_ROWS), self._last + 1) if at in found.totals]
        for at in totals[1:]:
            if at in found.matches and found.matches[at].start > totals[0]:  # It has rows of its own.
                totals = totals[totals.index(at) :]
        if totals and totals[0] in found.matches:
            for at in range(totals[0], self._last + 1):
                is_sure = at < totals[-1] or self._rows[at].meaning or not self._rows[at].has_figures
                (found.totals if is_sure else found.doubts).add(at)

    def _above_their_rows(self, found: Weighed) -> Weighed:
        """A pivot table puts each subtotal above its rows, so the same is tried from the bottom up."""
        if all(row.own or at in found.totals for at, row in self._rows.items()):
            return Weighed()
        last = self._last
        ends = {at for at in found.doubts if at == last and self._rows[at].bare}
        rows = {last - at: row for at, row in reversed(self._rows.items())}
        series = [Series(each.column, each.values[::-1]) for each in self._series]
        known = {last - at for at in found.totals | ends}
        upward = self._with_peers(rows, series, {last - at + 1 for at in self._gaps}, known, (), upward=True)
        new = upward.matches.keys() - known
        return Weighed({last - at for at in new & upward.totals}, {last - at for at in new & upward.doubts})

    def _with_peers(
        self,
        rows: Mapping[int, OddRow],
        series: Sequence[Series],
        gaps: Collection[int],
        totals: Collection[int],
        data: Collection[int],
        *,
        upward: bool = False,
    ) -> Weighed:
        """A row with no telling label may add up by chance, but hardly all rows of one shape will."""
        data = set(data)
        for _ in range(3):
            found = self._walk(rows, series, gaps, totals, data, upward)
            peers: dict[Hashable, list[int]] = defaultdict(list)
            for at in found.matches:
                if at not in totals and not rows[at].meaning:
                    peers[rows[at].lacks].append(at)
            verdicts = {at: self._among(at, group, rows, found, gaps) for group in peers.values() for at in group}
            by_chance = {at for at, verdict in verdicts.items() if verdict == "data"}
            found.totals |= {at for at, verdict in verdicts.items() if verdict == "total"}
            found.doubts -= found.totals | by_chance
            if not by_chance:
                break
            data |= by_chance
        shapes = {rows[at].lacks for at in found.totals & verdicts.keys()} - {frozenset()}
        for at, row in rows.items():  # It looks like the totals, though it does not add up.
            if row.lacks in shapes and row.has_figures and at not in found.totals and at not in data:
                found.doubts.add(at)
        return found

    def _walk(
        self,
        rows: Mapping[int, OddRow],
        series: Sequence[Series],
        gaps: Collection[int],
        totals: Collection[int],
        data: Collection[int],
        upward: bool,
    ) -> Weighed:
        found, sums = Weighed(), RunningSums(series)
        for at in sorted({*rows, *gaps}):
            row = rows.get(at)
            if row and at not in data:
                match = self._match(sums, at, row)
                if at in totals:
                    verdict: Verdict = "total"
                elif row.meaning:
                    verdict = self._labelled(at, row, match, sums)
                else:
                    verdict = "doubt" if match else "data" if upward else self._unlabelled(at, row)
                if verdict != "data":
                    (found.totals if verdict == "total" else found.doubts).add(at)
                    if match:
                        found.matches[at] = match
                    elif figures := sums.total_before(at):
                        found.sums[at] = figures
                    sums.leave_out(at, is_balance="balance" in (row.meaning or ""))
                    continue
            if at in gaps and at <= self._last:
                sums.start(at)
            if row and row.lacks and not row.has_figures and not row.own:
                sums.start(at + 1)
        return found

    def _match(self, sums: RunningSums, at: int, row: OddRow) -> Match | None:
        if not row.has_figures or (row.own and not row.meaning and not row.lacks and at < self._last):
            return None
        is_marked = row.bare or (bool(row.lacks) and not row.own)
        match = sums.match(at, labelled=bool(row.meaning), anywhere=is_marked)
        return match if match and (match.addends > 1 or row.bare or row.lacks) else None

    def _labelled(self, at: int, row: OddRow, match: Match | None, sums: RunningSums) -> Verdict:
        at_edge, repeated = at in (0, self._last), self._labels[row.label] > 1
        if row.meaning == "opening or closing balance" and (row.bare or match or not row.own):
            beside = [other for place in (at - 1, at + 1) if (other := self._rows.get(place)) and other.bare]
            if any(other.label == row.label for other in beside) and row.own and not match:
                return "doubt"  # Such as a ledger's first entries, one for each account.
            return "total" if match or at_edge or row.lacks or beside or at in self._gaps else "doubt"
        if match:
            if row.own:
                if row.bare and (row.lacks or match.strong or (repeated and not self._of_companies)):
                    return "total"
                return "doubt" if match.strong or (row.bare and not match.loose and match.addends > 1) else "data"
            if row.bare or match.strong or (row.lacks and (match.addends > 1 or self._keyed)):
                return "total"
            return "doubt"
        if row.own:
            is_company = row.label.casefold() == "total" and not (row.lacks and at == self._last)
            return "doubt" if row.bare and row.meaning == "total" and not is_company else "data"
        if (row.lacks or row.bare) and at > self._last - _MOST_FOOT_ROWS and sums.summarizes(at):
            return "total" if row.lacks or at == self._last else "doubt"
        if row.lacks:
            if row.bare and (row.meaning != "total" or not row.has_figures):
                return "total"
            return "doubt" if row.bare or (row.has_figures and (self._keyed or at == self._last)) else "data"
        figure, total = sums.total_before(at) or (0, 0)
        if not row.bare:
            return "doubt" if row.meaning == "total" and at == self._last and _is_near(figure, total) else "data"
        if row.meaning == "total":
            return "data" if self._of_companies and row.label == "Total" and not _is_near(figure, total) else "doubt"
        return "doubt" if at_edge else "data"

    def _unlabelled(self, at: int, row: OddRow) -> Verdict:
        """It does not add up and says nothing that is known. A balance stands at an end, without a date."""
        if row.own or not row.lacks or not row.has_figures or not self._keyed:
            return "data"
        at_edge = at in (0, self._last)
        apart = at in self._gaps or (at == 0 and 1 in self._gaps)
        if row.misplaced and len(row.lacks) > 1:
            return "total" if at_edge and apart else "doubt"
        if not at_edge:
            return "data"
        dwarfs = self._last > 2 and any(abs(s.values[at]) > 0.75 * sum(map(abs, s.values)) for s in self._series)
        return "doubt" if row.label and (apart or dwarfs) else "data"

    def _among(
        self, at: int, peers: list[int], rows: Mapping[int, OddRow], found: Weighed, gaps: Collection[int]
    ) -> Verdict:
        """Of a row with no telling label that adds up, given the others of its shape that do."""
        row, match = rows[at], found.matches[at]
        firm = sum(found.matches[peer].addends > 1 and not found.matches[peer].loose for peer in peers[:100])
        if row.own:
            if row.lacks and firm > 1 and any(found.matches[peer].strong for peer in peers[:100]):
                return "doubt"
            return "doubt" if match.strong and match.addends > 2 and match.digits > 2 else "data"
        if row.lacks:
            if len(peers) * 2 <= self._shapes[row.lacks] and (self._shapes[row.lacks] > 2 or not firm):
                return "doubt" if match.strong else "data"
            if firm > 1 or (firm and (len(peers) > 1 or match.strong or match.addends > 2 or at in gaps)):
                return "total"
            return (
                "total"
                if firm and row.misplaced
                else "doubt"
                if firm or match.addends > 2 or len(peers) > 1
                else "data"
            )
        if firm > 1 and self._cover_all(peers, found):
            shared = frozenset.intersection(*(words_of(rows[peer].label) for peer in peers[:2]))
            return "total" if shared else "doubt"
        if at == self._last and match.start == 0:
            if match.addends > 2 and (at in gaps or (match.columns > 1 and match.digits > 4)):
                return "total"
            return "doubt" if match.strong or match.addends > 3 or match.columns > 1 else "data"
        return "doubt" if match.strong and match.digits > 3 and match.addends > 2 else "data"

    def _cover_all(self, peers: list[int], found: Weighed) -> bool:
        """Whether only totals come after the last of them."""
        return all(at in found.totals or at in found.doubts for at in range(peers[-1] + 1, self._last + 1))

    @staticmethod
    def _is_borne_out(rows: Collection[int], found: Weighed) -> bool:
        """Whether, for each of the rows, a total after it adds up with the rows around it."""
        spans = [(match.start, at) for at, match in found.matches.items() if at in found.totals and match.addends > 1]
        spans.sort(key=lambda span: span[0] - span[1])
        return all(any(start <= row < end for start, end in spans[:1000]) for row in rows)


def _is_near(figure: int, total: int) -> bool:
    return abs(figure - total) <= abs(total) / 5
