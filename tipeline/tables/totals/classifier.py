"""Whether one odd row is a total, given what it says, what it lacks and whether it adds up."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, TypeAlias

from tipeline.tables.common.words import is_adjustment, words_of
from tipeline.tables.totals.odd_rows import MOST_FOOT_ROWS, OddRow, OddRows
from tipeline.tables.totals.sums import FigureColumn, Match, RunningSums, significant_digits

Verdict: TypeAlias = Literal["data", "doubt", "total"]

_COMPANIES = re.compile(r"vendor|supplier|merchant|brand|company|payee|lieferant|fournisseur", re.IGNORECASE)


class RowClassifier:
    """`rows` and `gaps`, the rows that follow an empty one, are counted in the direction in which sums run."""

    def __init__(self, odd: OddRows, rows: Mapping[int, OddRow], gaps: Collection[int]) -> None:
        self._rows = rows
        self._gaps = gaps
        self._last = max(rows)
        self._keys = odd.profile.keys
        self._keyed = bool(self._keys)
        self._of_companies = any(map(_COMPANIES.search, odd.names.values()))
        self._labels = Counter(row.label for row in rows.values())
        self._shapes = Counter(row.lacks for row in rows.values() if row.has_figures and not (row.meaning or row.own))
        self._labelled_shapes = Counter(row.lacks for row in rows.values() if row.meaning == "total")
        labels = sum(row.meaning == "total" and not row.own for row in rows.values())
        self._has_many_totals = 2 < labels <= (self._last + 3) / 2
        """More than that, and Total is part of the names."""

    def labelled(self, at: int, match: Match | None, sums: RunningSums) -> Verdict:
        row = self._rows[at]
        if row.meaning == "opening or closing balance" and (row.bare or match or not row.own):
            return self._of_balance(at, match)
        is_likely = not row.own and (row.bare or self._has_many_totals)
        if is_likely and row.meaning in ("total", "result") and not match and sums.derives(at):
            return "total"
        if row.meaning == "result":
            if row.own or not row.has_figures:
                return "data"
            is_one_side = row.lacks and at > self._last - MOST_FOOT_ROWS and sums.summarized(at, only_sides=True)
            if is_one_side or (match and (is_likely or match.strong)):
                return "total"
            return "doubt" if row.lacks or (match and match.addends > 1) else "data"
        if match and row.is_balance_paid and not row.own and (match.addends < 2 or match.loose):
            return "doubt"
        if match and (match.addends > 1 or row.lacks or row.meaning == "total"):
            return self._adding_up(at, match)
        return "data" if row.meaning == "hint" else self._not_adding_up(at, sums)

    def unlabelled(self, at: int, series: Sequence[FigureColumn], sums: RunningSums) -> Verdict:
        """It does not add up and says nothing that is known. A balance stands at an end, without a date."""
        row = self._rows[at]
        if row.own or not row.has_figures:
            return "data"
        if sums.follows_total(at) and row.label and row.lacks:
            if is_adjustment(row.label):
                return "total"
            if self._keyed and len(row.lacks) > 1:
                return "doubt"
        is_last = at == self._last or not self._has_figures(at + 1)
        if sums.follows_total(at) and is_last and (row.lacks or self._labels[row.label] < 2) and sums.derives(at):
            return "doubt"
        if at == self._last > 3 and (found := sums.total_before(at)) and _is_rounded(*found[1:]):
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
        """Of the rows of one shape that add up and have no telling label.

        Small numbers often add up by chance. Subtotals show by taking in every row, or by a label that they share.
        """
        firm = [at for at, match in peers.items() if match.addends > 1 and not match.loose]
        rows = [self._rows[at] for at in peers]
        are_many = self._shapes[rows[0].lacks] < max(3, len(peers) * 2) or not rows[0].lacks
        are_named = all(row.has_new_label for row in rows)
        share_a_word = are_named and len(rows) > 1 and words_of(rows[0].label) & words_of(rows[1].label)
        are_weak = any(match.loose or (match.differs and match.digits < 3) for match in peers.values())
        take_all = reach_the_end and not are_weak and len(peers) > 1
        are_exact = sum(match.digits > 3 for match in peers.values()) > 1
        verdict: Verdict | None = None
        if any(row.own for row in rows):
            verdict = ("total" if take_all else "doubt") if are_exact and len(firm) > 1 else None
        elif rows[0].lacks and ((share_a_word and len(firm) > 1) or (are_exact and firm and are_many)):
            verdict = "total"
        elif take_all and are_many and firm and (rows[0].lacks or len(firm) > 1):
            are_firm = len(firm) > 2 or (len(firm) > 1 and not are_named)
            lack_all_keys = self._keyed and self._keys <= rows[0].lacks and len(peers) > 2
            verdict = "total" if share_a_word or are_firm or lack_all_keys else "doubt"
        elif share_a_word and take_all:
            verdict = "doubt"
        verdicts = {at: verdict or self._alone(at, match, are_many) for at, match in peers.items()}
        if verdict is None:  # One figure of a whole record may be the sum by chance.
            whole = (at for at, match in peers.items() if self._rows[at].lacks_only_date and match.columns < 2)
            verdicts |= {at: "doubt" for at in whole if verdicts[at] == "total"}
        return verdicts

    def _alone(self, at: int, match: Match, is_rare_shape: bool) -> Verdict:
        row = self._rows[at]
        takes_all = match.start == 0 and (at == self._last or self._starts_foot(at))
        is_rare_shape = is_rare_shape or (takes_all and at < self._last)
        if row.own:
            is_odd = row.lacks and takes_all and match.addends > 2
            return "doubt" if is_odd or (match.strong and min(match.addends, match.digits) > 2) else "data"
        if not row.lacks or not is_rare_shape:
            is_unlikely = match.digits > 3 and (match.columns > 1 or (match.addends > 3 and match.digits > 4))
            if takes_all and match.addends > 2 and (at in self._gaps or is_unlikely):
                # It has all that a record has. One figure may be the sum by chance, or because it pays the others.
                is_clear = (is_unlikely and match.columns > 1) or not row.label
                return "total" if is_clear else "doubt"
            if takes_all and (match.strong or match.addends > 3 or (match.columns > 1 and not row.lacks)):
                return "doubt"
            return "doubt" if match.strong and match.digits > 3 and match.addends > 2 else "data"
        if match.addends < 2 or match.loose:
            is_undated = self._keyed and row.label and row.has_new_label
            return "doubt" if takes_all and is_undated and not match.loose else "data"
        has_name = len(row.label) > 1 and not row.misplaced  # Unlike the T of an export's last line.
        if has_name and match.columns < 2 and (match.digits < 3 or row.has_record_cells):
            is_suspect = at in self._gaps or match.strong or (takes_all and (self._keyed or match.addends > 2))
            if is_suspect:  # A record that lacks a cell may have a round figure that is the sum by chance.
                return "doubt"
        is_exact = (not row.label and match.columns > 1) or (match.digits > 4 and match.columns + len(row.lacks) > 2)
        is_figure_alone = takes_all and not row.label and len(row.lacks) > 1
        stands_out = at in self._gaps or row.misplaced or (self._keyed and is_exact) or is_figure_alone
        is_unnamed = self._keyed or not row.label
        if stands_out or (takes_all and ((match.strong and match.digits > 3) or (is_unnamed and match.addends > 2))):
            return "total"
        return "doubt" if match.strong or (takes_all and (is_unnamed or match.addends + len(row.lacks) > 3)) else "data"

    def _starts_foot(self, at: int) -> bool:
        """Whether it and the few rows after it lack what the rows before it have."""
        if at <= self._last - MOST_FOOT_ROWS:
            return False
        foot = [self._rows.get(row) for row in range(at, self._last + 1)]
        lacks = frozenset.intersection(*(row.lacks if row and not row.own else frozenset() for row in foot))
        before = [row for earlier, row in self._rows.items() if earlier < at and row.has_figures]
        return bool(lacks.difference(*(row.lacks for row in before)))

    def _of_balance(self, at: int, match: Match | None) -> Verdict:
        row = self._rows[at]
        neighbours = filter(None, map(self._rows.get, (at - 1, at + 1)))
        beside = [other for other in neighbours if other.meaning == row.meaning]
        if any(other.label == row.label for other in beside) and row.own and not match:
            return "doubt"  # Such as a ledger's first entries, one for each account.
        if row.has_record_cells and at == self._last and not (match or beside):
            return "doubt"  # Such as the final balance of a price.
        return "total" if match or at in (0, self._last) or row.lacks or beside or at in self._gaps else "doubt"

    def _adding_up(self, at: int, match: Match) -> Verdict:
        row = self._rows[at]
        if row.own:
            closes = at == self._last and row.meaning == "balance" and match.addends > 1
            is_daily = self._labels[row.label] > 1 and not row.has_new_key
            if closes and row.has_new_key and not row.lacks and match.addends < 4:
                return "doubt"  # Where half was paid in advance, the payment of the balance is the sum of the others.
            if row.bare and (row.lacks or match.strong or is_daily or closes):
                return "total"
            if (closes and match.strong) or (row.lacks and match.addends > 1 and self._labelled_shapes[row.lacks] > 1):
                return "total"
            is_odd = (row.bare or row.lacks) and not match.loose and match.addends > 1
            return "doubt" if match.strong or is_odd else "data"
        if row.bare or (match.strong and row.meaning != "hint") or (row.lacks and self._keyed):
            return "total"
        if row.lacks and at == self._last and match.addends > 1 and not match.loose and match.start == 0:
            return "total"
        is_clean = not (match.loose or match.differs or self._of_companies)
        if self._has_many_totals and row.meaning == "total" and is_clean:
            return "total"
        if match.addends > 2 and match.columns > 1 and at == self._last:
            return "total"
        return "doubt" if match.addends > 1 or row.lacks or at == self._last else "data"

    def _not_adding_up(self, at: int, sums: RunningSums) -> Verdict:
        row, at_edge = self._rows[at], at in (0, self._last)
        if row.own:
            if row.meaning == "balance":
                return "doubt" if row.bare and at_edge else "data"
            is_company = row.label.casefold() == "total" and not (row.lacks and at == self._last)
            is_likely = row.lacks or at == self._last or self._labels[row.label] > 1
            return "doubt" if row.bare and row.meaning == "total" and is_likely and not is_company else "data"
        if at > self._last - MOST_FOOT_ROWS and (row.lacks or row.bare or row.meaning == "statistic"):
            columns = sums.summarized(at, only_sides=not row.bare and row.meaning != "statistic")
            if columns > 1 or (columns and (row.lacks or at == self._last or self._is_labelled(at + 1))):
                return "total"
        _, figure, total = sums.total_before(at) or (0, 0, 0)
        if row.bare and row.meaning == "total" and at == self._last and not (figure or total):
            return "total"  # Of a form that was left empty.
        above = self._rows.get(at - 1)
        is_like_above = above and above.lacks == row.lacks and above.has_figures and not (above.meaning or self._keyed)
        if row.lacks and (row.bare or not is_like_above or is_adjustment(above.label if above else "")):
            if row.bare and (row.meaning != "total" or not row.has_figures):
                return "doubt" if row.has_record_cells and row.has_figures else "total"
            is_large = at == self._last and abs(figure) * 2 > abs(total)
            return "doubt" if row.has_figures and (row.bare or self._keyed or is_large) else "data"
        is_near = abs(figure - total) <= abs(total) / 5
        if not row.bare:
            return "doubt" if row.meaning == "total" and at == self._last and is_near else "data"
        if row.meaning == "total":
            return "data" if self._of_companies and row.label == "Total" and not is_near else "doubt"
        return "doubt" if at_edge else "data"

    def _is_labelled(self, at: int) -> bool:
        return at in self._rows and self._rows[at].bare

    def _has_figures(self, at: int) -> bool:
        return at not in self._gaps and (at not in self._rows or self._rows[at].has_figures)


def _is_rounded(figure: int, total: int) -> bool:
    return abs(figure - total) < abs(total) / 1000 and (figure != total or significant_digits(figure) > 2)
