"""Tells totals and balances from data, by their formulas, their arithmetic, their shape and their labels together."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from tipeline.tables.common.profile import cell_at, kind_of
from tipeline.tables.common.words import is_adjustment, is_comparison, is_plain_tax, is_settlement
from tipeline.tables.totals.classifier import RowClassifier, Verdict
from tipeline.tables.totals.coincidences import entries_among
from tipeline.tables.totals.odd_rows import MOST_FOOT_ROWS, OddRow, OddRows
from tipeline.tables.totals.sums import FigureColumn, Match, RunningSums

_MOST_ROUNDS = 5
_WIDEST_SPANS = 1000


@dataclass
class Totals:
    """Rows are counted within the table's body."""

    sure: set[int] = field(default_factory=set)
    doubts: set[int] = field(default_factory=set)
    by_chance: set[int] = field(default_factory=set)
    """Rows that add up, and are taken as data all the same."""
    matches: dict[int, Match] = field(default_factory=dict)
    """Of the totals and doubts that add up."""
    mismatches: dict[int, tuple[int, int, int]] = field(default_factory=dict)
    """Of the doubts that do not: a column, its figure, and what the data above comes to."""
    answered: set[int] = field(default_factory=set)
    """The rows that the user has settled."""

    def bears_out(self, rows: Collection[int]) -> bool:
        """Whether, for each of the rows, a total after it adds up with the rows around it."""
        firm = {at: match for at, match in self.matches.items() if match.addends > 1 and not match.loose}
        spans = [(match.start, at) for at, match in firm.items() if at in self.sure]
        spans = sorted(spans, key=lambda span: span[0] - span[1])[:_WIDEST_SPANS]
        return all(any(start <= row < end for start, end in spans) for row in rows)


def find_totals(odd: OddRows, series: list[FigureColumn], gaps: set[int], known: set[int], data: set[int]) -> Totals:
    """Besides the `known` totals, and not among the known `data`. `gaps` are the rows that follow an empty one."""
    downward = _Walk(odd, odd.found, series, gaps)

    def down(totals: set[int], others: set[int]) -> Totals:
        found = downward.settled(known | totals, data | others)
        _add_foot(found, odd, gaps)
        for at in [at for at in found.doubts if odd.found[at].bare and not odd.found[at].own][:_WIDEST_SPANS]:
            if found.bears_out([at]):  # A later total leaves it out too.
                found.sure.add(at)
        found.doubts -= found.sure
        return found

    found = down(set(), set())
    above = _above_their_rows(odd, series, gaps, found, data)
    if above.sure:
        found = down(above.sure, set())
    results = {at for at in found.sure - known if odd.found[at].meaning == "result" and at not in found.matches}
    if found.doubts or results:  # A later total may tell how they are meant.
        unlabelled = {at for at in found.doubts if not odd.found[at].bare}
        guesses: list[tuple[set[int], set[int]]] = [(set(), unlabelled), (set(), results)]
        guesses += [(rows, set()) for rows in (unlabelled, found.by_chance, above.doubts)]
        for totals, others in guesses:
            if totals or others:
                other = down(above.sure | totals, others)
                if not other.doubts and other.bears_out(totals | others):
                    return other
    for at in above.doubts - found.sure - found.doubts:
        if not found.bears_out([at]):
            found.doubts.add(at)
            found.matches[at] = above.matches[at]
    return found


def _above_their_rows(
    odd: OddRows, series: list[FigureColumn], gaps: set[int], found: Totals, data: set[int]
) -> Totals:
    """A pivot table puts each subtotal above its rows, so the same is tried from the bottom up."""
    if not odd.has_every_row and all(row.own or at in found.sure for at, row in odd.found.items()):
        return Totals()
    last = max(odd.found)
    rows = {last - at: row for at, row in reversed(odd.found.items())}
    known = {last - at for at in found.sure | {at for at in found.doubts if at == last and odd.found[at].bare}}
    reversed_series = [FigureColumn(each.column, each.values[::-1]) for each in series]
    walk = _Walk(odd, rows, reversed_series, {last - at + 1 for at in gaps})
    upward = walk.settled(known, {last - at for at in data})
    new = {at for at, match in upward.matches.items() if match.digits > 3 or not rows[at].own} - known
    sure, doubts = ({last - at for at in new & kind} for kind in (upward.sure, upward.doubts))
    return Totals(sure, doubts, matches={last - at: upward.matches[at] for at in new})


def _add_foot(found: Totals, odd: OddRows, gaps: set[int]) -> None:
    """Rows under the total of the last data, such as tax or an average, belong to it."""
    rows, last = odd.found, max(odd.found)
    start = last + 1
    while start > last - MOST_FOOT_ROWS and (row := rows.get(start - 1)) and (start - 1 in found.sure or not row.own):
        start -= 1
    totals = [at for at in range(max(start, 1), last + 1) if at in found.sure]
    for at in totals[1:]:
        has_own_rows = at in found.matches and found.matches[at].start > totals[0] and rows[at].meaning != "balance"
        between = [rows[row] for row in range(totals[0], at) if row not in found.sure]
        has_tax = any(is_plain_tax(row.label) for row in between)
        if has_own_rows or not (has_tax or all(row.lacks or is_adjustment(row.label) for row in between)):
            totals = totals[totals.index(at) :]
    if not totals or not (totals[0] in found.matches or rows[totals[0]].bare or rows[totals[0]].meaning == "statistic"):
        return
    is_final = totals[0] not in found.matches or (rows[totals[0]].bare and found.matches[totals[0]].start == 0)
    first = totals[0]
    while first > 1 and first - 1 in rows and rows[first - 1].lacks == rows[first].lacks:
        if not any(kind_of(cell_at(odd.rows[first - 1], at)) == "text" for at in odd.profile.amounts):
            break
        first -= 1  # Such as the tax, whose label stands among the prices as that of the total does.
    for at in range(first, last + 1):
        row = rows[at]
        is_unlike_data = not row.has_figures or not row.label or (len(row.lacks) > 1 and row.lacks & odd.profile.keys)
        is_odd = row.lacks and (is_unlike_data or row.meaning)
        may_be_entry = row.lacks and row.has_figures and not row.meaning and at > totals[-1] and _is_like_entry(row)
        if may_be_entry and at not in found.sure:
            found.doubts.add(at)
        elif row.bare or is_odd or at < totals[-1] or is_adjustment(row.label) or (row.meaning and at in gaps):
            found.sure.add(at)
        elif at > totals[-1] and (row.lacks or is_final):
            found.doubts.add(at)


def _is_like_entry(row: OddRow) -> bool:
    """Such as a cost that came late, and was typed under the total without a date or a number."""
    is_about_total = is_adjustment(row.label) or is_settlement(row.label) or is_comparison(row.label)
    return row.has_record_cells or bool(row.label and not is_about_total)


class _Walk:
    """Goes through the odd rows in one direction."""

    def __init__(
        self, odd: OddRows, rows: Mapping[int, OddRow], series: Sequence[FigureColumn], gaps: set[int]
    ) -> None:
        self._rows, self._series, self._gaps = rows, series, gaps
        self._last = max(rows)
        self._verdicts = RowClassifier(odd, rows, gaps)

    def settled(self, totals: set[int], data: set[int]) -> Totals:
        """A row that was taken for a total by chance spoils the sums after it, so the walk is made again."""
        by_chance: set[int] = set()
        for _ in range(_MOST_ROUNDS):
            found = self._walk(totals, data | by_chance)
            verdicts = self._among_peers(found, totals)
            found.sure |= {at for at, verdict in verdicts.items() if verdict == "total"}
            names = self._among_names(found, totals)
            found.sure -= names.keys()
            found.doubts |= names.keys()
            new = {at for at, verdict in (verdicts | names).items() if verdict == "data"}
            found.doubts -= found.sure | new
            by_chance |= new
            if not new:
                break
        found.by_chance = by_chance
        shapes = {self._rows[at].lacks for at in found.sure & verdicts.keys()} - {frozenset()}
        alike = {at for at, row in self._rows.items() if row.lacks in shapes and row.has_figures}
        found.doubts |= alike - found.sure - data - by_chance  # They look like the totals, but do not add up.
        return found

    def _among_names(self, found: Totals, known: set[int]) -> dict[int, Verdict]:
        """Where Total is part of many names, or most such rows do not add up, one that does may do so by chance."""
        named = {at for at, row in self._rows.items() if row.meaning and row.has_figures and not row.bare}
        taken = named & (found.sure | found.doubts) - known
        are_everywhere = len(named) * 2 > self._last + 1
        if len(named) < 3 or not (
            are_everywhere or len(taken & (found.matches.keys() | found.doubts)) < len(named) * 0.6
        ):
            return {}
        verdicts: dict[int, Verdict] = {}
        for at in taken if are_everywhere else taken - (found.doubts - found.matches.keys()):
            match = found.matches.get(at)
            if match is None or match.digits < 4:
                is_firm = match and match.addends > 1 and not (match.loose or are_everywhere)
                verdicts[at] = "doubt" if is_firm else "data"
        return verdicts

    def _among_peers(self, found: Totals, known: set[int]) -> dict[int, Verdict]:
        groups: dict[Hashable, dict[int, Match]] = defaultdict(dict)
        for at, match in found.matches.items():
            if at not in known and not self._rows[at].meaning:
                groups[self._rows[at].lacks][at] = match
        verdicts: dict[int, Verdict] = {}
        for peers in groups.values():
            if entries := entries_among(peers, self._rows, self._series, found.sure):
                verdicts |= dict.fromkeys(entries, "data")
                continue  # They have spoilt the sums of the others, which the next walk weighs.
            rest = range(max(peers) + 1, self._last + 1)
            verdicts |= self._verdicts.among(peers, all(at in found.sure or at in found.doubts for at in rest))
        return verdicts

    def _walk(self, totals: set[int], data: set[int]) -> Totals:
        found, sums = Totals(), RunningSums(self._series)
        for at in sorted({*self._rows, *self._gaps, *totals}):
            row = self._rows.get(at)
            if at in totals or (row and at not in data):
                match = self._match(sums, at, row) if row else None
                verdict = "total" if at in totals else self._verdict(at, match, sums)
                if verdict != "data":
                    (found.sure if verdict == "total" else found.doubts).add(at)
                    if match:
                        found.matches[at] = match
                    elif figures := sums.total_before(at):
                        found.mismatches[at] = figures
                    meaning, label = (row.meaning or "", row.label) if row else ("", "")
                    adjusts = not meaning and is_adjustment(label)
                    is_sure = verdict == "total" or bool(meaning or (match and match.strong))
                    sums.leave_out(at, is_sure=is_sure, is_balance="balance" in meaning, is_adjustment=adjusts)
                    continue
            if at in self._gaps and at <= self._last:
                sums.start(at)
            if row and row.lacks and not row.has_figures and not row.own:
                sums.start(at + 1)
        return found

    def _verdict(self, at: int, match: Match | None, sums: RunningSums) -> Verdict:
        if self._rows[at].meaning:
            return self._verdicts.labelled(at, match, sums)
        return "doubt" if match else self._verdicts.unlabelled(at, self._series, sums)

    def _match(self, sums: RunningSums, at: int, row: OddRow) -> Match | None:
        if not row.has_figures:
            return None
        is_marked = row.bare or (bool(row.lacks) and not row.own)
        match = sums.match(at, labelled=bool(row.meaning), anywhere=is_marked)
        if match and row.own and not (row.meaning or row.lacks) and at < self._last and match.digits < 4:
            return None
        if match and not row.bare and match.addends < 2 and match.differs:
            return None
        return match if match and (match.addends > 1 or row.meaning or row.lacks) else None
