"""Whether one odd row is a total, given what it says, what it lacks and whether it adds up."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, TypeAlias

from tipeline.actions._tabular.odd_rows import OddRow, OddRows
from tipeline.actions._tabular.sums import Match, RunningSums, Series
from tipeline.actions._tabular.words import words_of

Verdict: TypeAlias = Literal["data", "doubt", "total"]

MOST_FOOT_ROWS = 10
_COMPANIES = re.compile(r"vendor|supplier|merchant|brand|company|payee|lieferant|fournisseur", re.IGNORECASE)


class Verdicts:
    """`rows` and `gaps`, the rows that follow an empty one, are counted in the direction in which sums run."""

    def __init__(self, odd: OddRows, rows: Mapping[int, OddRow], gaps: Collection[int]) -> None:
        self._rows = rows
        self._gaps = gaps
        self._last = max(rows)
        self._keyed = bool(odd.profile.keys)
        self._of_companies = any(map(_COMPANIES.search, odd.names.values()))
        self._labels = Counter(row.label for row in rows.values())
        self._shapes = Counter(row.lacks for row in rows.values() if row.has_figures and not (row.meaning or row.own))
        self._total_labels = sum(row.meaning == "total" and not row.own for row in rows.values())

    def labelled(self, at: int, match: Match | None, sums: RunningSums) -> Verdict:
        row = self._rows[at]
        if row.meaning == "opening or closing balance" and (row.bare or match or not row.own):
            return self._of_balance(at, match)
        is_likely = not row.own and (row.bare or self._total_labels > 2)
        if is_likely and row.meaning in ("total", "result") and not match and sums.derives(at):
            return "total"
        if row.meaning == "result":
            if row.own or not row.has_figures:
                return "data"
            if match and (is_likely or match.strong):
                return "total"
            return "doubt" if row.lacks or (match and match.addends > 1) else "data"
        return self._adding_up(at, match) if match else self._not_adding_up(at, sums)

    def unlabelled(self, at: int, series: Sequence[Series], sums: RunningSums) -> Verdict:
        """It does not add up and says nothing that is known. A balance stands at an end, without a date."""
        row = self._rows[at]
        if row.own or not row.has_figures:
            return "data"
        if sums.follows_total(at) and (at == self._last or not self._has_figures(at + 1)) and sums.derives(at):
            return "doubt"
        if not row.lacks or not self._keyed:
            return "data"
        at_edge, apart = at in (0, self._last), at in self._gaps or (at == 0 and 1 in self._gaps)
        if row.misplaced and len(row.lacks) > 1:
            return "total" if at_edge and apart else "doubt"
        if not at_edge or not row.label:
            return "data"
        dwarfs = self._last > 2 and any(abs(s.values[at]) > 0.75 * sum(map(abs, s.values)) for s in series)
        return "doubt" if apart or dwarfs else "data"

    def among(self, peers: Mapping[int, Match], reach_the_end: bool) -> dict[int, Verdict]:
        """Of the rows of one shape that add up and have no telling label. One may do so by chance, but hardly all."""
        firm = sum(match.addends > 1 and not match.loose for match in peers.values())
        strong = any(match.strong for match in peers.values())
        shared = frozenset.intersection(*(words_of(self._rows[at].label) for at in list(peers)[:2]))
        verdicts: dict[int, Verdict] = {}
        for at, match in peers.items():
            row = self._rows[at]
            if row.own:
                is_odd = row.lacks and ((firm > 1 and strong) or (at == self._last and match.addends > 2))
                verdicts[at] = "doubt" if is_odd or (match.strong and min(match.addends, match.digits) > 2) else "data"
            elif row.lacks:
                verdicts[at] = self._of_odd_shape(at, match, len(peers), firm)
            elif firm > 1 and reach_the_end:
                verdicts[at] = "total" if shared or firm > 2 else "doubt"
            else:
                verdicts[at] = self._of_usual_shape(at, match)
        return verdicts

    def _of_balance(self, at: int, match: Match | None) -> Verdict:
        row = self._rows[at]
        beside = [
            other for place in (at - 1, at + 1) if (other := self._rows.get(place)) and other.meaning == row.meaning
        ]
        if any(other.label == row.label for other in beside) and row.own and not match:
            return "doubt"  # Such as a ledger's first entries, one for each account.
        return "total" if match or at in (0, self._last) or row.lacks or beside or at in self._gaps else "doubt"

    def _adding_up(self, at: int, match: Match) -> Verdict:
        row = self._rows[at]
        if row.own:
            repeated = self._labels[row.label] > 1 and not self._of_companies
            closes = at == self._last and row.meaning == "balance" and match.addends > 1
            if row.bare and (row.lacks or match.strong or repeated or closes):
                return "total"
            if (closes and match.strong) or (row.lacks and match.addends > 1):
                return "total"
            return "doubt" if match.strong or (row.bare and not match.loose and match.addends > 1) else "data"
        if row.bare or match.strong or (row.lacks and (match.addends > 1 or self._keyed)):
            return "total"
        if self._total_labels > 2 and row.meaning == "total" and not match.loose and not self._of_companies:
            return "total"
        return "doubt" if match.addends > 1 or row.lacks else "data"

    def _not_adding_up(self, at: int, sums: RunningSums) -> Verdict:
        row, at_edge = self._rows[at], at in (0, self._last)
        if row.own:
            if row.meaning == "balance":
                return "doubt" if row.bare and at_edge else "data"
            is_company = row.label.casefold() == "total" and not (row.lacks and at == self._last)
            return "doubt" if row.bare and row.meaning == "total" and not is_company else "data"
        if (row.lacks or row.bare) and at > self._last - MOST_FOOT_ROWS and sums.summarizes(at):
            return "total" if row.lacks or at == self._last else "doubt"
        if row.lacks:
            if row.bare and (row.meaning != "total" or not row.has_figures):
                return "total"
            return "doubt" if row.has_figures and (row.bare or self._keyed or at == self._last) else "data"
        _, figure, total = sums.total_before(at) or (0, 0, 0)
        is_near = abs(figure - total) <= abs(total) / 5
        if not row.bare:
            return "doubt" if row.meaning == "total" and at == self._last and is_near else "data"
        if row.meaning == "total":
            return "data" if self._of_companies and row.label == "Total" and not is_near else "doubt"
        return "doubt" if at_edge else "data"

    def _of_odd_shape(self, at: int, match: Match, peers: int, firm: int) -> Verdict:
        row = self._rows[at]
        if peers * 2 <= self._shapes[row.lacks] and (self._shapes[row.lacks] > 2 or not firm):
            return "doubt" if match.strong else "data"
        stands_out = at in self._gaps or row.misplaced or (self._keyed and not row.label and match.columns > 1)
        if firm > 1 or (firm and (peers > 1 or match.strong or match.addends > 2 or stands_out)):
            return "total"
        return "doubt" if firm or match.addends > 2 or peers > 1 else "data"

    def _of_usual_shape(self, at: int, match: Match) -> Verdict:
        if at == self._last and match.start == 0:
            if match.addends > 2 and (at in self._gaps or (match.columns > 1 and match.digits > 3)):
                return "total"
            return "doubt" if match.strong or match.addends > 3 or match.columns > 1 else "data"
        return "doubt" if match.strong and match.digits > 3 and match.addends > 2 else "data"

    def _has_figures(self, at: int) -> bool:
        return at not in self._gaps and (at not in self._rows or self._rows[at].has_figures)
