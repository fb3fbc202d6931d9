"""Rows that name a group, such as "North" over that region's rows, and other rows without values."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise, takewhile
from typing import TypeAlias

from tipeline.sdk import Value, display, number_parser
from tipeline.tables.common.grid import Grid, is_blank
from tipeline.tables.common.profile import Cells, cell_at, filled, is_typed, kind_of
from tipeline.tables.common.titles import PAGE_NUMBER, Level, is_refund_title, start_anew, title_text
from tipeline.tables.common.words import is_period, label_of, words_of
from tipeline.tables.layout.outline import TitleOutline
from tipeline.tables.layout.sections import is_beyond_section
from tipeline.tables.totals.odd_rows import OddRows
from tipeline.tables.totals.sums import FigureColumn

GROUP = "Group"
"""The heading of the column that the names get."""
_AROUND_NAME = re.compile(r"^(for|of|für|de|pour) |^\W+|[ :–-]+$", re.IGNORECASE)

Groups: TypeAlias = dict[int, Level]
"""By column of the grid, what the titles that have it to themselves say of each row."""


def unused_rows(odd: OddRows) -> set[int]:
    """Rows of a form that hold nothing but the 0 of a formula that was filled down."""
    if not odd.profile.usual - odd.profile.amounts:
        is_blank_form = len(odd.names) > len(odd.profile.kinds) and len(odd.found) == len(odd.rows)
        rest = {at for at, row in odd.found.items() if not row.bare}
        return rest if is_blank_form and all(all(map(is_nothing, odd.rows[at])) for at in rest) else set()
    return {at for at, row in odd.found.items() if row.lacks and all(map(is_nothing, odd.rows[at]))}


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
    if 0 in sparse and all(at + 1 not in sparse and at < last for at in sparse) and _start_anew(odd, sorted(sparse)):
        opening = set(sparse)
    are_marked = len(totals) > 1 or (len(opening) > 1 and all(at + 1 not in sparse for at in opening))
    across = {area.top for area in grid.merged if area.right > area.left}
    found = {at for at in opening if are_marked}
    for at, (place, *others) in sparse.items():
        is_apart = place not in profile.usual and place < min(profile.usual)
        is_page_number = PAGE_NUMBER.fullmatch(odd.found[at].label)
        turns_signs = at < last and is_refund_title(odd.found[at].label)
        if not others and (is_apart or turns_signs or place in profile.typed or body[at] in across or is_page_number):
            found.add(at)
    return found


def _start_anew(odd: OddRows, lines: Sequence[int]) -> bool:
    """Whether the rows under each line begin alike, as with Monday under each name."""
    if len(places := {place for at in lines for place in filled(odd.rows[at])}) > 1 or len(odd.names) < 2:
        return False
    cells = [display(cell_at(row, min(places))) for row in odd.rows]
    return start_anew(
        [cells[start + 1 : end] for start, end in pairwise([*lines, len(cells)])], [cells[at] for at in lines]
    )


def groups_of(outline: TitleOutline, headings: set[int], said_so: set[int]) -> tuple[Groups, list[Level]]:
    """What the headings say of the rows under them, in their own columns and in new ones.

    Subtotals that stand above their rows are headings too. `said_so` are those that the user has called titles.
    """
    odd, body, totals = outline.odd, outline.body, outline.totals
    if 0 in totals and not odd.found[0].meaning and odd.found[0].label and len(totals) > 1:
        headings = headings | {at for at in totals if at in odd.found and not odd.found[at].meaning}
    said = {at: _title_cells(odd, at, at in totals) for at in sorted(headings)}
    if not (said := {at: cells for at, cells in said.items() if cells}):
        return {}, []
    data = [at for at in range(len(body)) if at not in headings and at not in totals]
    places = sorted({place for cells in said.values() for place in cells})
    groups: Groups = {place: {} for place in places if all(is_blank(cell_at(odd.rows[at], place)) for at in data)}
    titles = {
        at: others[0] if len(others) == 1 else " ".join(map(display, others))
        for at, cells in said.items()
        if data and at < data[-1] and (others := [cell for place, cell in cells.items() if place not in groups])
    }
    paths = outline.paths(titles, said_so) if titles else {}
    levels: list[Level] = [{} for _ in range(max(map(len, paths.values()), default=0))]
    own: dict[int, Value] = {}
    news, path, title = set[int](), list[int](), 0
    for at, cells in enumerate(odd.rows):
        path = paths.get(at, path)
        if at in said:
            title = at
            own |= {place: cell for place, cell in said[at].items() if place in groups}
        elif at not in totals and (own or path) and not is_beyond_section(odd.rows[title], odd.rows[title + 1], cells):
            for place, name in own.items():
                groups[place][body[at]] = name
            for rank, over in enumerate(path):
                levels[rank][body[at]] = titles[over]
            news.update(rank for rank, over in enumerate(path) if titles[over] not in cells)
    differ = (rank for rank in sorted(news) if len({display(levels[rank].get(body[at])) for at in data}) > 1)
    return groups, [levels[rank] for rank in differ]


def names_in_totals(odd: OddRows, series: Sequence[FigureColumn], totals: set[int], body: Sequence[int]) -> list[Level]:
    """Where only "Total for Alder", or else only an opening balance, tells whose the rows next to it are."""
    summed: list[tuple[str, range]] = []
    opened: list[tuple[str, range]] = []
    for before, at in pairwise([-1, *sorted(totals), len(body)]):
        rows = range(before + 1, at)
        if rows and at in odd.found and odd.found[at].meaning in ("total", "hint", None):
            counts = (_rows_in_sum(each.values, rows) for each in series)
            summed.append((_name_on(odd, at), rows[len(rows) - max(counts, default=0) :]))
        if rows and before in odd.found and "balance" in (odd.found[before].meaning or ""):
            opened.append((_name_on(odd, before), rows))
    for sections in (summed, opened):
        sections = [(name, rows) for name, rows in sections if rows and words_of(name) and not is_period(name)]
        said = [words_of(name) for name, _ in sections]
        common = frozenset.intersection(*said) if said else frozenset()
        for words, (_, rows) in zip(said, sections, strict=True):
            own, known = words - common, map(words_of, map(display, odd.rows[rows[0]]))
            if own and not is_period(" ".join(own)) and all(map(own.isdisjoint, known)):
                return [{body[row]: name for name, rows in sections for row in rows}]
    return []


def _rows_in_sum(values: Sequence[int], rows: range) -> int:
    """How many of the last rows add up to the one after them."""
    sums = enumerate(accumulate(values[at] for at in reversed(rows)), 1)
    return max((count for count, total in sums if total == values[rows.stop] != 0), default=0)


def _name_on(odd: OddRows, at: int) -> str:
    """What a total or a balance says besides that it is one."""
    texts = (display(cell).strip() for cell in odd.rows[at] if kind_of(cell) == "text")
    names = (text for text in texts if not (label := label_of(text)) or label.rest)
    return _AROUND_NAME.sub("", " ".join(" ".join(_without_total(text.split())) for text in names))


def hand_down_names(odd: OddRows, totals: set[int]) -> None:
    """A group's name may stand only on its opening balance, which is left out."""
    rows, first = odd.rows, min(odd.names, default=0)
    for at in sorted(totals):
        if at not in odd.found or "balance" not in (odd.found[at].meaning or ""):
            continue
        for place, cell in enumerate(rows[at][first:], first):
            if kind_of(cell) in ("date", None) or display(cell).strip() == odd.found[at].label:
                break
            if place in odd.profile.keys | odd.profile.amounts:
                break
            for row in takewhile(lambda row: row not in totals, range(at + 1, len(rows))):
                if place >= len(rows[row]) or not is_blank(rows[row][place]):
                    break
                rows[row][place] = cell


def _without_total(words: list[str]) -> list[str]:
    """Without the first or else the last of them that says so: the name may have such a word too."""
    for at in (0, -1):
        if (label := label_of(words[at])) and label.meaning == "total":
            return words[:-1] if at else words[1:]
    return words


def _title_cells(odd: OddRows, at: int, is_subtotal: bool) -> dict[int, Value]:
    cells: Cells = odd.rows[at]
    label = odd.found[at].label if at in odd.found else ""
    if label and not title_text([label]):
        return {}
    if is_subtotal:
        return {filled(cells)[0]: label} if label else {}
    return {place: title_text([cell]) or cell if type(cell := cells[place]) is str else cell for place in filled(cells)}


def is_nothing(cell: Value) -> bool:
    return (
        is_blank(cell) or (number_parser.parse(cell.strip().replace(",", "."), ".") if type(cell) is str else cell) == 0
    )
