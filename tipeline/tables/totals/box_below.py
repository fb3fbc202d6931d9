"""A box of labels and figures under a list, such as Budget, Spent and Remaining."""

from collections.abc import Sequence
from itertools import combinations

from tipeline.tables.common.profile import filled, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import words_of
from tipeline.tables.totals.odd_rows import MOST_FOOT_ROWS, OddRows
from tipeline.tables.totals.search import Totals
from tipeline.tables.totals.sums import FigureColumn, series_of, shown, significant_digits

_PLANS = frozenset(["budget", "budgeted", "target", "limit", "allowance", "goal", "forecast", "estimate", "ziel"])


def box_below(
    odd: OddRows, series: Sequence[FigureColumn], gaps: set[int], found: Totals, body: Sequence[int], ask: Asker
) -> set[int]:
    """Its rows. It asks unless they have neither the shape of records nor figures that are independent of them.

    Those that the user calls records are noted in `found`.
    """
    count = len(odd.rows)
    tail = range(max(count - MOST_FOOT_ROWS, 1), count)
    for start in sorted(tail, key=lambda at: at not in gaps):
        box = range(start, count)
        if not all(_is_line(odd, at) for at in box):
            continue
        unsettled = [at for at in box if at not in found.sure and _figures(odd, [at])]
        totals = [at for at in box if at in found.sure and odd.found[at].meaning == "total" and at in found.matches]
        if not unsettled or any(found.matches[at].start <= unsettled[0] and unsettled[-1] < at for at in totals):
            continue
        sums = {sum(value for at, value in enumerate(each.values[:start]) if at not in found.sure) for each in series}
        sums, figures = sums - {0}, _figures(odd, box)
        leaves_rest = any(first - rest in sums and first > 0 for first, rest in combinations(figures, 2))
        shared = frozenset.intersection(*(odd.found[at].lacks for at in unsettled))
        above = [row.lacks for at, row in odd.found.items() if at < start and row.has_figures and at not in found.sure]
        is_unlike = bool(shared.difference(*above)) or (start in gaps and len(shared) > 1)
        builds_on_list = leaves_rest or not sums.isdisjoint(_figures(odd, box[1:]))
        if is_unlike and start in gaps and (builds_on_list or any(_is_open_sum(odd, at) for at in box[1:-1])):
            return set(box)
        is_rare = any(significant_digits(each) > 2 or (len(box) < 5 and shown(each) >= 100) for each in sums)
        is_exact = builds_on_list and is_rare and (start in gaps or (is_unlike and leaves_rest))
        is_apart = start in gaps and (is_unlike or all(_is_about_list(odd.found[at].label) for at in unsettled))
        if not (is_exact or is_apart) or found.doubts.issuperset(unsettled):
            continue
        rows = [body[at] for at in box]
        message = (
            f"Under its list, {ask.grid.name} has labels and figures on {ask.grid.where(*rows)}. Are they records?"
        )
        choices = {"leave": "No: they are about the list", "read": "Yes: they are rows of it"}
        if ask("figures under the list", message, choices, [body[start - 1], *rows]) == "leave":
            return set(box)
        found.answered |= set(box)
        break
    return set()


def _is_about_list(label: str) -> bool:
    """In a list of two columns, such a line has the shape of a record."""
    return label.endswith(":") or not _PLANS.isdisjoint(words_of(label))


def _is_line(odd: OddRows, at: int) -> bool:
    """A label or a figure, without a date or an id."""
    row = odd.found.get(at)
    return bool(
        row and not (row.own and odd.profile.keys) and len(filled(odd.rows[at])) <= 2 + len(odd.profile.amounts)
    )


def _is_open_sum(odd: OddRows, at: int) -> bool:
    """A formula without a result. One that is called a total may take in the lines above it."""
    row = odd.found[at]
    return at in odd.formulas and bool(row.label) and not (row.has_figures or row.meaning)


def _figures(odd: OddRows, rows: Sequence[int]) -> list[int]:
    """In whichever column they stand."""
    cells = [cell for at in rows for cell in odd.rows[at] if kind_of(cell) == "number"]
    return series_of([cells], [0])[0].values if cells else []
