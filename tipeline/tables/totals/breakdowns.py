"""Rows that break down the row above them, so that reading both would count an amount twice."""

import re
from collections.abc import Sequence

from tipeline.tables.common.grid import is_blank
from tipeline.tables.common.profile import cell_at, filled
from tipeline.tables.common.questions import Asker
from tipeline.tables.totals.odd_rows import OddRows
from tipeline.tables.totals.sums import FigureColumn

_OF_WHICH = re.compile(
    r"[\W_]*(of which|thereof|davon|darunter|dont|di cui|de los cuales|dos quais|waarvan|varav|heraf|hvorav|w tym"
    r"|z toho|в том числе)(\s|:)",
    re.IGNORECASE,
)
_WHOLE, _ALL = "Only the whole amounts", "Both: they are rows of their own"


def without_breakdowns(
    odd: OddRows, series: Sequence[FigureColumn], totals: set[int], body: list[int], ask: Asker
) -> list[int]:
    """The rows of `body` that the user wants. Parts that are read alone get the date and the like of their whole."""
    if parts := _split_rows(odd, series, totals):
        choices = {"whole": _WHOLE, "parts": "Only their parts", "all": _ALL}
    else:
        named = [at for at, row in odd.found.items() if at and at not in totals and _OF_WHICH.match(row.label)]
        parts = {
            at: at - 1 for at in named if odd.found[at].has_figures and not (odd.profile.keys and odd.found[at].own)
        }
        choices = {"whole": _WHOLE, "all": _ALL}
    if not parts:
        return body
    grid, first = ask.grid, min(parts)
    message = (
        f"{grid.name} breaks the amount on {grid.where(body[first - 1])} down in what follows it, so reading both "
        "would count it twice. Which are to be read?"
    )
    answer = ask("breakdowns", message, choices, [body[at] for at in sorted({*parts, *parts.values()})])
    if answer == "parts":
        for at, whole in parts.items():
            cells = odd.rows[at]
            cells += [""] * (len(odd.rows[whole]) - len(cells))
            for place in set(filled(odd.rows[whole])) - set(filled(cells)) - odd.profile.amounts:
                cells[place] = odd.rows[whole][place]
    left_out = {"whole": set(parts), "parts": set(parts.values()), "all": set()}[answer]
    return [at for row, at in enumerate(body) if row not in left_out]


def _split_rows(odd: OddRows, series: Sequence[FigureColumn], totals: set[int]) -> dict[int, int]:
    """Each part with its whole, if the rows with an empty first cell always add up to the row above them."""
    first = min(odd.profile.kinds)
    runs: dict[int, list[int]] = {}
    whole = None
    for at, cells in enumerate(odd.rows):
        if at in totals or not is_blank(cell_at(cells, first)):
            whole = None if at in totals else at
        elif whole is not None and any(each.values[at] for each in series):
            runs.setdefault(whole, []).append(at)
    several = sum(len(run) > 1 for run in runs.values())
    if several < (1 if first in odd.profile.keys else 2):
        return {}
    for values in (each.values for each in series):
        if all(values[at] and values[at] == sum(values[part] for part in run) for at, run in runs.items()):
            return {part: at for at, run in runs.items() for part in run}
    return {}
