"""Opening and closing balances that no word gives away."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from tipeline.actions._tabular.odd_rows import OddRows
from tipeline.actions._tabular.sums import Series, significant_digits
from tipeline.actions._tabular.words import words_of

_SAMPLE_ROWS = 200


def balance_pair(odd: OddRows, series: Sequence[Series]) -> set[int]:
    """The first and the last row, if they look alike and all between them leads from the one to the other."""
    rows, last = odd.rows, len(odd.rows) - 1
    opening, closing = odd.found[0], odd.found[last]
    if last < 3 or closing.meaning == "total" or not any(_leads_from_first_to_last(each.values) for each in series):
        return set()
    between = frozenset().union(*(words_of(c) for row in rows[1:-1][:_SAMPLE_ROWS] for c in row if type(c) is str))
    share_a_word = (words_of(opening.label) & words_of(closing.label)) - between
    share_a_shape = opening.lacks and opening.lacks == closing.lacks and not opening.own
    return {0, last} if share_a_word or share_a_shape else set()


def bare_balances(series: Sequence[Series], totals: Collection[int]) -> set[int]:
    """A first or last row whose only figure stands in the column of the running balance."""
    count, found = len(series[0].values), set()
    for edge, rows in ((0, range(3)), (count - 1, range(count - 4, count - 1))) if count > 3 else ():
        own = [each for each in series if each.values[edge]]
        if len({each.column for each in own}) != 1 or any(row in totals for row in rows[1:]):
            continue
        moves = [each.values for each in series if each.column != own[0].column]
        for balance in (each.values for each in own):
            steps = {row: abs(balance[row] - balance[before]) for before, row in pairwise(rows)}
            runs = all(step and step in [abs(move[row]) for move in moves] for row, step in steps.items())
            if runs and (edge == 0 or balance[edge] == balance[edge - 1]):
                found.add(edge)
    return found


def _leads_from_first_to_last(figures: list[int]) -> bool:
    closing = figures[-1]
    return sum(figures[:-1]) == closing and figures[0] != 0 and significant_digits(closing) + len(figures) > 6
