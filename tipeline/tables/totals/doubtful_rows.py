"""Asks about the rows that may be totals."""

import re
from collections.abc import Callable, Sequence

from tipeline.sdk import display
from tipeline.tables.common.grid import listed
from tipeline.tables.common.profile import cell_at, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.totals.odd_rows import OddRows
from tipeline.tables.totals.search import Totals
from tipeline.tables.totals.sums import shown

_MOST_LABELS_ASKED_SINGLY = 3
_CHOICES = {"total": "Not data: leave it out", "data": "Data: read it"}


def settled(
    found: Totals, find: Callable[[set[int], set[int]], Totals], odd: OddRows, body: Sequence[int], ask: Asker
) -> Totals:
    """After each answer, `find` looks again with the known totals and data, since that answer changes later sums."""
    answered: dict[str, set[int]] = {"total": set(), "data": set()}
    asked, earlier = 0, found.answered
    while found.doubts:
        topics: dict[str, list[int]] = {}
        for row in sorted(found.doubts):
            label = " ".join(re.sub(r"\d[\d./-]*", "", odd.found[row].label).split())[:60]
            topics.setdefault(f"row “{label}”" if label else "row without a label", []).append(row)
        if is_last := asked + len(topics) > _MOST_LABELS_ASKED_SINGLY:
            topics = {"rows like totals": sorted(found.doubts)}
        topic, rows = next(iter(topics.items()))
        first, where = rows[0], ask.grid.where(*(body[row] for row in rows))
        reason = f"{ask.grid.where(body[first]).capitalize()} {_what_is_odd(found, odd, first)}"
        message = f"{ask.grid.name} may have a total or a balance on {where}. {reason}. Is that data?"
        around = rows if len(rows) > 1 else range(max(first - 4, 0), min(first + 3, len(body)))
        answered[ask(topic, message, _CHOICES, [body[row] for row in around])].update(rows)
        asked += 1
        if not is_last and len(topics) > 1:
            before, found = found, find(found.sure | answered["total"], answered["data"])
            if first in answered["total"]:  # Then its like do not add up by chance, though they now stand alone.
                alike = before.doubts & before.matches.keys() & found.by_chance
                found.doubts |= alike
                found.matches |= {at: before.matches[at] for at in alike}
        found.sure = (found.sure | answered["total"]) - answered["data"]
        found.doubts -= found.sure | answered["data"]
    found.answered = earlier | answered["total"] | answered["data"]
    return found


def _what_is_odd(found: Totals, odd: OddRows, at: int) -> str:
    row = odd.found[at]
    if at in found.matches or at in odd.like_data:
        return "is the sum of other rows"
    if row.meaning == "total" and at in found.mismatches:
        column, figure, total = found.mismatches[at]
        place = f" under “{odd.names[column]}”" if column in odd.names else ""
        cells = (cell_at(cells, column) for row, cells in enumerate(odd.rows[:at]) if row not in found.sure)
        unread = [f"“{display(cell).strip()}”" for cell in cells if kind_of(cell) == "text"]
        without = f" without {listed(unread)}, which cannot be read as a number" if unread else ""
        return f"says {display(shown(figure))}{place}, but all data above it comes to {display(shown(total))}{without}"
    if lacking := [f"“{odd.names[place]}”" for place in sorted(row.lacks) if place in odd.names]:
        return f"lacks what the others have under {listed(lacking)}"
    if row.meaning:
        return f"says “{row.label}”"
    return "follows a total" if found.sure else "is nearly the sum of other rows"
