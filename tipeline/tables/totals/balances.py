"""Opening, closing and running balances, which show by their arithmetic."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, pairwise

from tipeline.tables.common.grid import is_blank
from tipeline.tables.common.profile import cell_at, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import subject_of, words_of
from tipeline.tables.totals.odd_rows import OddRows
from tipeline.tables.totals.sums import FigureColumn, significant_digits

_SAMPLE_ROWS = 200
_MOST_COLUMNS = 12
_PENDING = re.compile(r"pending|processing|uncleared|vorgemerkt|en attente", re.IGNORECASE)


def balance_pair(odd: OddRows, series: Sequence[FigureColumn]) -> set[int]:
    """The first and the last row, if both say Balance, or look alike and all between leads from one to the other."""
    rows, last = odd.rows, len(odd.rows) - 1
    opening, closing = odd.found[0], odd.found[last]
    if last > 1 and all(
        row.bare and "balance" in (row.meaning or "") and not row.is_balance_paid for row in (opening, closing)
    ):
        return {0, last}
    if last < 3 or closing.meaning == "total" or not any(_leads_from_first_to_last(each.values) for each in series):
        return set()
    between = frozenset().union(*(words_of(c) for row in rows[1:-1][:_SAMPLE_ROWS] for c in row if type(c) is str))
    share_a_word = opening.label != closing.label and (words_of(opening.label) & words_of(closing.label)) - between
    share_a_shape = opening.lacks and opening.lacks == closing.lacks and not opening.own
    return {0, last} if share_a_word or share_a_shape else set()


def balance_lines(odd: OddRows, balance: "RunningBalance", rows: set[int]) -> set[int]:
    """Of the rows with a running figure and no amount, a statement's. A meter's first reading or a dry day is data."""
    is_statement = "date" in odd.profile.kinds.values() and subject_of(odd.names.get(balance.column, "")) == "money"
    labelled = {at for at, row in odd.found.items() if row.meaning and (at in rows or balance.is_alone(at))}
    return labelled | {at for at in rows if is_statement and "text" in map(kind_of, odd.rows[at])}


def may_open(odd: OddRows, balance: "RunningBalance") -> bool:
    """Whether the first row's amount is its whole balance, and it lacks the reference that all the others have."""
    first, others = odd.rows[0], odd.rows[1:_SAMPLE_ROWS]
    codes = [at for at, name in odd.names.items() if subject_of(name) == "code" and is_blank(cell_at(first, at))]
    is_alone = any(not any(is_blank(cell_at(row, at)) for row in others) for at in codes)
    return is_alone and bool(odd.found[0].label) and balance.starts_from_nothing()


def pending_rows(
    odd: OddRows, balance: "RunningBalance | None", others: set[int], body: Sequence[int], ask: Asker
) -> set[int]:
    """A statement's payments that its balance does not take in, if the user wants them left out."""
    day = next((at for at, kind in odd.profile.kinds.items() if kind == "date"), None)
    if balance is None or day is None or subject_of(odd.names.get(balance.column, "")) != "money":
        return set()
    days = [cell_at(row, day) for row in odd.rows]
    are_stated = [kind_of(cell_at(row, balance.column)) == "number" for row in odd.rows]
    closed = {day for day, is_stated in zip(days, are_stated, strict=True) if is_stated}

    def is_open(at: int) -> bool:
        """Some banks give one balance for each day."""
        return days[at] not in closed or any(_PENDING.search(cell) for cell in odd.rows[at] if type(cell) is str)

    lacking = (at for at, is_stated in enumerate(are_stated) if not is_stated and at not in others)
    if not (rows := [at for at in lacking if balance.leaves_out(at) and is_open(at)]):
        return set()
    places = [body[at] for at in rows]
    message = (
        f"“{odd.names[balance.column]}” in {ask.grid.name} does not take in the amount on {ask.grid.where(*places)}, "
        "so that may be pending. Does it count?"
    )
    choices = {"leave": "No: leave it out", "read": "Yes: read it"}
    return set(rows) if ask("rows without a balance", message, choices, places) == "leave" else set()


class RunningBalance:
    """A column in which each figure is the one before, or after, changed by its row's amount."""

    def __init__(self, balance: FigureColumn, others: Sequence[FigureColumn]) -> None:
        self.column, self._balance = balance.column, balance.values
        self._amounts = [each.values for each in others if each.column != balance.column]

    @classmethod
    def among(cls, series: Sequence[FigureColumn]) -> "RunningBalance | None":
        likely = series[-_MOST_COLUMNS:]
        return next((found for each in reversed(likely) if (found := cls(each, likely))._runs()), None)

    def moved_by(self, row: int) -> bool:
        """Then the row is a payment, whatever it is called."""
        return self._steps(row, row - 1) or self._steps(row, row + 1) or row in self._within_days

    @cached_property
    def _within_days(self) -> set[int]:
        """Where only a day's last payment has the balance: those that lead from one balance to the next."""
        found: set[int] = set()
        for before, end in pairwise(row for row, figure in enumerate(self._balance) if figure):
            if end > before + 1 and any(amounts[end] for amounts in self._amounts):
                sums = [sum(amounts[before + 1 : end + 1]) for amounts in self._amounts]
                step = abs(self._balance[end] - self._balance[before])
                if step and any(abs(one - other) == step for one, other in combinations([0, *sums], 2)):
                    found.update(row for row in range(before + 1, end + 1) if any(a[row] for a in self._amounts))
        return found

    def leaves_out(self, row: int) -> bool:
        """Whether a row without a balance has an amount that leads to no later one."""
        return any(amounts[row] for amounts in self._amounts) and row not in self._within_days and self._is_on_payments

    @cached_property
    def _is_on_payments(self) -> bool:
        return not self._stands_between()

    def starts_from_nothing(self) -> bool:
        return any(abs(amounts[0]) == abs(self._balance[0]) > 0 for amounts in self._amounts)

    def is_alone(self, row: int) -> bool:
        return bool(self._balance[row]) and not any(amounts[row] for amounts in self._amounts)

    def restated(self) -> set[int]:
        """The rows that only say what the balance is."""
        figures, found = self._balance, set()
        if self._stands_between():
            return {row for row, figure in enumerate(figures) if figure}
        for row in filter(self.is_alone, range(len(figures))):
            near = [other for other in (row - 1, row + 1) if 0 <= other < len(figures)]
            if any(figures[other] == figures[row] or self._steps(other, row) for other in near):
                found.add(row)
        return found

    def _runs(self) -> bool:
        moved = [row for row in self._moved() if self._balance[row]]
        counts = [sum(self._steps(row, row + side) for row in moved) for side in (-1, 1)]
        if len(moved) < len(self._moved()):
            counts[0] += len(self._within_days.intersection(moved))
        return max(counts) >= max(2, len(moved) * 0.6) or self._stands_between()

    def _stands_between(self) -> bool:
        """Some banks give the balance on a row of its own, after each day's payments."""
        stated = [row for row, figure in enumerate(self._balance[:_SAMPLE_ROWS]) if figure]
        if len(stated) < 2 or not set(stated).isdisjoint(self._moved()):
            return False
        steps = ((self._balance[b] - self._balance[a], slice(a, b)) for a, b in pairwise(stated))
        return all(step in [sum(amounts[rows]) for amounts in self._amounts] for step, rows in steps)

    def _moved(self) -> list[int]:
        rows = range(min(len(self._balance), _SAMPLE_ROWS))
        return [row for row in rows if any(amounts[row] for amounts in self._amounts)]

    def _steps(self, row: int, other: int) -> bool:
        step = abs(self._balance[row] - self._balance[other]) if 0 <= other < len(self._balance) else 0
        are_stated = step and self._balance[row] and self._balance[other]
        return bool(are_stated) and any(abs(amounts[row]) == step for amounts in self._amounts)


def _leads_from_first_to_last(figures: list[int]) -> bool:
    closing = figures[-1]
    return sum(figures[:-1]) == closing and figures[0] != 0 and significant_digits(closing) + len(figures) > 6
