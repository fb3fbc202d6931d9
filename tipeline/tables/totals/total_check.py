"""The rows that are read must add up to the total under them."""

from collections.abc import Sequence
from itertools import accumulate

from tipeline.sdk import display
from tipeline.tables.common.questions import Asker
from tipeline.tables.totals.charges import terms_of
from tipeline.tables.totals.odd_rows import OddRows
from tipeline.tables.totals.search import Totals
from tipeline.tables.totals.sums import FigureColumn, rounding, shown


def reconciled(
    odd: OddRows, series: Sequence[FigureColumn], found: Totals, aside: set[int], body: Sequence[int], ask: Asker
) -> set[int]:
    """The rows left out as totals, after a question if the others do not add up. `aside` are no entries."""
    rows = [at for at in range(len(body)) if at not in found.sure and at not in aside]
    data = [at for at in rows if any(each.values[at] for each in series)]
    foot = [at for at in sorted(found.sure) if data and at > data[-1] and at in odd.found and odd.found[at].has_figures]
    totals = [at for at in foot if at in odd.formulas or odd.found[at].meaning == "total"]
    if not totals or not found.answered.isdisjoint(foot):
        return found.sure
    starts = {0, *(at + 1 for at in (found.sure | set(rows)) - set(data) if at < data[-1])}  # After a total or a title.
    if any(at in found.matches and found.matches[at].start in starts for at in foot):
        return found.sure
    stated = [(each, at) for at in totals for each in reversed(series) if each.values[at]]
    if not stated or any(_agrees(each.values[at], each, data, starts, found) for each, at in stated):
        return found.sure
    if any(_follows(at, each.values, data, foot) for each, at in stated):
        return found.sure
    each, total = stated[0]
    figure, read = each.values[total], sum(each.values[at] for at in data)
    extra = _run_that_gives(read - figure, each.values, data)
    missing = [] if extra else _run_that_gives(figure - read, each.values, sorted(found.sure - set(foot)))
    grid, places = ask.grid, [body[at] for at in extra or missing]
    message = (
        f"The total on {grid.where(body[total])} of {grid.name} is {display(shown(figure))}, but the rows above it "
        f"come to {display(shown(read))}. "
    )
    if places:
        message += f"The difference is on {grid.where(*places)}. Is that data?"
        choices = {"read": "Data: read it", "leave": "Not data: leave it out"}
    else:
        message += "Are the rows right?"
        choices = {"read": "Yes: read them"}
    answer = ask("total that differs", message, choices, [*(places or [body[at] for at in data])[-9:], body[total]])
    return found.sure - set(missing) if answer == "read" else found.sure | set(extra)


def _agrees(figure: int, each: FigureColumn, data: Sequence[int], starts: set[int], found: Totals) -> bool:
    """With the rows from one of the `starts` on, an opening balance, and what the user has said of single rows."""
    values, rows = each.values, set(data)
    opening = sum(values[at] for at in found.sure if at < data[0])
    answered = sum(values[at] * (-1 if at in rows else 1) for at in found.answered if at > data[0] or at in rows)
    sums = [0, *accumulate(value if at in rows else 0 for at, value in enumerate(values))]
    slack = rounding(each, figure, len(data))
    return any(
        abs(abs(sums[-1] - sums[start] + added) - abs(figure)) <= slack
        for start in starts
        for added in {0, opening, answered, opening + answered}
    )


def _follows(total: int, values: Sequence[int], data: Sequence[int], foot: Sequence[int]) -> bool:
    """Whether it counts the rows, adds up their credits or debits, or takes in the charges under them."""
    figures = [values[at] for at in data]
    sides = [abs(sum(figure for figure in figures if figure * sign > 0)) for sign in (1, -1)]
    lines = [sum(figures), *(values[at] for at in foot if at < total)]
    return shown(values[total]) == len(data) or abs(values[total]) in sides or 0 in terms_of(lines, values[total])


def _run_that_gives(figure: int, values: Sequence[int], rows: Sequence[int]) -> Sequence[int]:
    """The fewest of the rows, one after another, that add up to it."""
    starts: dict[int, int] = {}
    spans = []
    for end, total in enumerate([0, *accumulate(values[at] for at in rows)]):
        if total - figure in starts:
            spans.append((starts[total - figure], end))
        starts[total] = end
    start, end = min(reversed(spans), key=lambda span: span[1] - span[0], default=(0, 0))
    return rows[start:end]
