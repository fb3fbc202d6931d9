"""Rows that name a group, such as "North" over that region's rows, and other rows without values."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from tipeline.actions._tabular.grid import Grid, is_blank
from tipeline.actions._tabular.odd_rows import OddRows
from tipeline.actions._tabular.profile import Cells, cell_at, filled, is_typed
from tipeline.actions._tabular.sections import is_beyond_section
from tipeline.sdk import Value, display, numerals

GROUP = "Group"
"""The heading of the column that the names get."""
PAGE_NUMBER = re.compile(r"(page|seite|página|pagina)\W+\d+(\W+\w*\W*\d+)?", re.IGNORECASE)

Groups: TypeAlias = dict[int | None, dict[int, Value]]
"""By column and row of the grid, what the titles say of each row. None is a new column, and comes last."""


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
    said = {at: _title_cells(odd, at, at in totals) for at in sorted(headings)}
    if not (said := {at: cells for at, cells in said.items() if cells}):
        return {}
    data = [at for at in range(len(body)) if at not in said and at not in totals]
    places = sorted({place for cells in said.values() for place in cells})
    free = [place for place in places if all(is_blank(cell_at(odd.rows[at], place)) for at in data)]
    groups: Groups = {place: {} for place in (*free, None)}
    current: dict[int | None, Value] = {}
    is_news, title = False, 0
    for at, cells in enumerate(odd.rows):
        if at in said:
            title = at
            current |= {place: cell for place, cell in said[at].items() if place in free}
            if others := [cell for place, cell in said[at].items() if place not in free]:
                current[None] = others[0] if len(others) == 1 else " ".join(map(display, others))
        elif current and not is_beyond_section(odd.rows[title], odd.rows[title + 1], cells):
            for place, name in current.items():
                groups[place][body[at]] = name
            is_news = is_news or (at not in totals and current.get(None) not in cells)
    if not is_news or len(set(map(display, groups[None].values()))) < 2:
        del groups[None]
    return groups


def _title_cells(odd: OddRows, at: int, is_subtotal: bool) -> dict[int, Value]:
    cells: Cells = odd.rows[at]
    label = odd.found[at].label if at in odd.found else ""
    if PAGE_NUMBER.fullmatch(label):
        return {}
    if is_subtotal:
        return {filled(cells)[0]: label} if label else {}
    return {place: cell.strip() if type(cell := cells[place]) is str else cell for place in filled(cells)}


def _is_nothing(cell: Value) -> bool:
    return is_blank(cell) or (numerals.parse(cell.strip().replace(",", "."), ".") if type(cell) is str else cell) == 0
