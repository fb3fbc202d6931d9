"""Rows that name a group, such as "North" over that region's rows, and other rows without values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tipeline.actions._tabular.grid import Grid, is_blank
from tipeline.actions._tabular.odd_rows import OddRows
from tipeline.actions._tabular.profile import cell_at, filled, is_typed
from tipeline.sdk import Value, display, numerals

GROUP = "Group"
"""The heading of the column that the names get."""
PAGE_NUMBER = re.compile(r"(page|seite|página|pagina)\W+\d+(\W+\w*\W*\d+)?", re.IGNORECASE)


@dataclass
class Groups:
    names: dict[int, Value] = field(default_factory=dict)
    """For each row of the grid that is in a group."""
    column: int | None = None
    """Where the names have a column to themselves."""


def unused_rows(odd: OddRows) -> set[int]:
    """Rows of a form that hold nothing but the 0 of a formula that was filled down."""
    if not odd.profile.usual - odd.profile.amounts:
        return set()
    return {at for at, row in odd.found.items() if row.lacks and all(map(_is_nothing, odd.rows[at]))}


def group_headings(grid: Grid, body: Sequence[int], odd: OddRows, gaps: set[int], totals: set[int]) -> set[int]:
    profile, last = odd.profile, len(body) - 1
    sparse = {
        at: places
        for at, row in odd.found.items()
        if row.label and row.lacks and at not in totals and not row.own and not any(map(is_typed, odd.rows[at]))
        if len(places := filled(odd.rows[at])) == 1 or (row.lacks & profile.keys and len(places) * 2 < len(odd.names))
    }
    opening: set[int] = set()
    for at in sparse:
        if at < last and (at == 0 or at in gaps or at - 1 in totals or (totals and at - 1 in opening)):
            opening.add(at)
    if 0 in sparse and all(odd.found[at].misplaced and at + 1 not in sparse and at < last for at in sparse):
        opening = set(sparse)  # Names where the other rows have their ids.
    are_marked = len(totals) > 1 or (len(opening) > 1 and all(at + 1 not in sparse for at in opening))
    across = {area.top for area in grid.merged if area.right > area.left}
    found = {at for at in opening if are_marked}
    for at, (place, *others) in sparse.items():
        is_apart = place not in profile.usual and place < min(profile.usual)
        is_page_number = PAGE_NUMBER.fullmatch(odd.found[at].label)
        if not others and (is_apart or place in profile.typed or body[at] in across or is_page_number):
            found.add(at)
    return found


def groups_of(body: Sequence[int], odd: OddRows, headings: set[int], totals: set[int]) -> Groups:
    """What the headings say of the rows under them. Subtotals that stand above their rows are headings too."""
    if 0 in totals and not odd.found[0].meaning and odd.found[0].label and len(totals) > 1:
        headings = headings | {at for at in totals if at in odd.found and not odd.found[at].meaning}
    headings = {at for at in headings if odd.found[at].label and not PAGE_NUMBER.fullmatch(odd.found[at].label)}
    if not headings:
        return Groups()
    names: dict[int, Value] = {}
    name, is_news = "", False
    for at, cells in enumerate(odd.rows):
        if at in headings:
            name = odd.found[at].label if at in totals else " ".join(display(cells[p]).strip() for p in filled(cells))
        elif at not in totals and name:
            names[body[at]] = name
            is_news = is_news or name not in cells
    place = filled(odd.rows[min(headings)])[0]
    data = (cells for at, cells in enumerate(odd.rows) if at not in headings and at not in totals)
    if all(is_blank(cell_at(cells, place)) for cells in data):
        return Groups(names, place)
    return Groups(names) if is_news and len(set(names.values())) > 1 else Groups()


def _is_nothing(cell: Value) -> bool:
    return is_blank(cell) or (numerals.parse(cell.strip().replace(",", "."), ".") if type(cell) is str else cell) == 0
