"""Which rows under the headings are data, rather than totals, notes, or the headings once more."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from tipeline.actions._tabular import limits
from tipeline.actions._tabular.asking import Asker
from tipeline.actions._tabular.balances import balance_pair, bare_balances
from tipeline.actions._tabular.grid import Grid, is_blank
from tipeline.actions._tabular.headings import is_detail, is_units
from tipeline.actions._tabular.names import folded
from tipeline.actions._tabular.odd_rows import OddRows
from tipeline.actions._tabular.profile import Cells, cell_at, filled, is_typed, kind_of, typed_columns
from tipeline.actions._tabular.sums import series_of, shown
from tipeline.actions._tabular.totals import Scales, Weighed
from tipeline.sdk import Value, display

_MOST_NOTE_ROWS = 30
_MOST_LABELS_ASKED_SINGLY = 3
_SAMPLE_ROWS = 20
_NOTE = re.compile(
    r"[*©`]|# |[=-]{3}|\(\d+ rows|(generated|exported|printed|created|page|end of) |(source|notes?|quelle)\b.*:|.*:$",
    re.I,
)
_PAGE_OR_RULE = re.compile(r"(page|seite|página|pagina) \d+(\W+\w*\W*\d+)?|[-=_ +|]{3,}", re.I)


@dataclass
class Layout:
    header: int | None
    """The last row of the headings."""
    body: list[int]
    """The rows that hold data."""
    totals: list[int] = field(default_factory=list)
    """The totals and balances, between the data and around it."""


def rows_under(grid: Grid, header: int | None) -> list[int]:
    """Those that are not empty."""
    first = 0 if header is None else header + 1
    rows = enumerate(grid.rows[first:], first)
    return [at for at, row in rows if row and not (is_blank(row[0]) and all(map(is_blank, row)))]


def columns_in(grid: Grid, body: Sequence[int], width: int = 0) -> list[Cells]:
    records = [grid.rows[at] for at in body]
    limits.check_cells(grid.name, len(records), max(map(len, records), default=0))
    columns: list[Cells] = list(zip_longest(*records, fillvalue=""))
    return columns + [[""] * len(records)] * (width - len(columns))


def find_layout(grid: Grid, headings: range, body: list[int], ask: Asker) -> Layout:
    body = _without_repeats(grid, headings, body)
    if len(body) > 1 and is_units(grid.rows[body[0]], [grid.rows[at] for at in body[1:_SAMPLE_ROWS]]):
        del body[0]
    del body[len(body) - _count_notes(grid, ask.names, body) :]
    if len(body) < 2:
        return Layout(headings[-1], body)
    columns = [_hashable(column) for column in columns_in(grid, body)]
    odd = OddRows(grid, body, columns, ask.names)
    gaps = {row for row, (before, at) in enumerate(pairwise(body), 1) if at > before + 1}
    totals = set(odd.formulas)
    if odd.profile.amounts:
        series = series_of(columns, odd.profile.amounts)
        totals |= balance_pair(odd, series)
        weighed = Scales(odd, series, gaps, ask.names).weigh(totals)
        totals = weighed.totals | bare_balances(series, weighed.totals)
        weighed.doubts -= totals
        totals |= _settled(weighed, odd, body, ask)
    _name_groups(grid, body, odd, totals)
    left_out = totals | _group_headings(grid, body, odd, gaps, totals)
    data = [at for row, at in enumerate(body) if row not in left_out] if left_out else body
    return Layout(headings[-1], data, [body[row] for row in sorted(totals)])


def _hashable(cells: Cells) -> Cells:
    """JSON may have lists and objects in its cells."""
    return cells if {list, dict}.isdisjoint(map(type, cells)) else list(map(display, cells))


def _without_repeats(grid: Grid, headings: range, body: list[int]) -> list[int]:
    """Printed reports repeat their headings, and their titles, on each page."""
    rows = grid.rows
    if len(places := filled(rows[headings[-1]])) < 2:
        return body
    first = folded(rows[headings[-1]][places[0]])
    spellings = {cell for cell in (cell_at(rows[at], places[0]) for at in body) if type(cell) is str}
    spellings = {cell for cell in spellings if cell.strip()[:1].casefold() == first[:1] and folded(cell) == first}
    likely = [at for at in body if display(cell_at(rows[at], places[0])) in spellings] if spellings else []
    repeats = {at for at in likely if _said(rows[at]) == _said(rows[headings[-1]])}
    above = [_said(row) for row in rows[: headings[-1]]]
    for at in list(repeats):
        while (at := at - 1) > headings[-1] and (not filled(rows[at]) or _said(rows[at]) in above):
            repeats.add(at)
    return [at for at in body if at not in repeats] if repeats else body


def _said(row: Cells) -> dict[int, str]:
    return {at: folded(row[at]) for at in filled(row)}


def _count_notes(grid: Grid, names: Mapping[int, str], body: list[int]) -> int:
    """The last rows, if they are too sparse to be data and something marks them as remarks."""
    rows, width = grid.rows, len(names)
    sample = [rows[at] for at in body[:_SAMPLE_ROWS] if len(filled(rows[at])) * 2 > width]
    typed = typed_columns(sample)
    start = len(body)
    while width and sample and start > max(1, len(body) - _MOST_NOTE_ROWS):
        row = rows[body[start - 1]]
        places = filled(row)
        is_remark = len(places) <= 2 and width > 2 and is_detail(row) and not typed.intersection(places[1:])
        if not is_remark and (len(places) * 2 > width or any(at in typed and is_typed(row[at]) for at in places)):
            break
        start -= 1
    for position in range(start, len(body)):
        row = rows[body[position]]
        places = filled(row)
        first, after_gap = places[0], body[position] > body[position - 1] + 1
        usual_words = max((_words(other[first]) for other in sample if first < len(other)), default=math.inf)
        if _NOTE.match(display(row[first]).strip()) or (after_gap and _words(row[first]) > usual_words):
            return len(body) - position
        if any(kind_of(row[at]) == "text" for at in typed.intersection(places)) and (
            first != min(names) or first in typed
        ):
            # Text where numbers belong. The scraps just above it are part of the same remark.
            return len(body) - start
    return 0


def _settled(weighed: Weighed, odd: OddRows, body: Sequence[int], ask: Asker) -> set[int]:
    """Those of the rows in doubt that the user calls totals."""
    groups: dict[str, list[int]] = {}
    for row in sorted(weighed.doubts):
        label = " ".join(re.sub(r"\d[\d./-]*", "", odd.found[row].label).split())[:60]
        groups.setdefault(f"row “{label}”" if label else "row without a label", []).append(row)
    if len(groups) > _MOST_LABELS_ASKED_SINGLY:
        groups = {"rows like totals": sorted(weighed.doubts)}
    totals = set()
    for topic, rows in groups.items():
        first, where = rows[0], ask.grid.where(*(body[row] for row in rows))
        if first in weighed.matches:
            reason = f"The figures on {ask.grid.where(body[first])} are the sum of other rows."
        elif odd.found[first].meaning == "total" and first in weighed.sums:
            figure, total = (display(shown(number)) for number in weighed.sums[first])
            reason = f"“{odd.found[first].label}” says {figure}, but all data above it comes to {total}."
        else:
            reason = f"{ask.grid.where(body[first]).capitalize()} is not like the other rows."
        message = f"{ask.grid.name} may have a total or a balance on {where}. {reason} Is that data?"
        choices = {"total": "Not data: leave it out", "data": "Data: read it"}
        around = rows if len(rows) > 1 else range(max(first - 4, 0), min(first + 3, len(body)))
        if ask(topic, message, choices, [body[row] for row in around]) == "total":
            totals.update(rows)
    return totals


def _group_headings(grid: Grid, body: Sequence[int], odd: OddRows, gaps: set[int], totals: set[int]) -> set[int]:
    """Rows with one text and nothing else, such as "North" over that region's rows, or "Page 2"."""
    profile = odd.profile
    lone = {
        row: places[0]
        for row, found in odd.found.items()
        if found.label and found.lacks and row not in totals and len(places := filled(grid.rows[body[row]])) == 1
    }
    across = {area.top for area in grid.merged if area.right > area.left}
    opening = {row for row in lone if row == 0 or row - 1 in totals or row in gaps} - {len(body) - 1}
    groups_are_marked = len(opening) > 1 and all(row + 1 not in lone for row in opening)
    found = set()
    for row, place in lone.items():
        is_apart = place not in profile.usual and place < min(profile.usual)
        if is_apart and row + 1 < len(body) and is_blank(cell_at(grid.rows[body[row + 1]], place)):
            _copy_down(grid, body, row, place)
            found.add(row)
        elif (
            place in profile.typed
            or body[row] in across
            or _PAGE_OR_RULE.fullmatch(odd.found[row].label)
            or (row in opening and (groups_are_marked or len(totals) > 1))
        ):
            found.add(row)
    return found


def _name_groups(grid: Grid, body: Sequence[int], odd: OddRows, totals: set[int]) -> None:
    """Subtotals that stand above their rows may be all that names the groups."""
    if 0 in totals and not odd.found[0].meaning:
        place = filled(grid.rows[body[0]])[0]
        if all(is_blank(cell_at(grid.rows[at], place)) for row, at in enumerate(body) if row not in totals):
            for row in totals:
                _copy_down(grid, body, row, place)


def _copy_down(grid: Grid, body: Sequence[int], row: int, place: int) -> None:
    """A group's name that has a column to itself counts for each row of the group."""
    for later in range(row + 1, len(body)):
        cells = grid.rows[body[later]]
        if not is_blank(cell_at(cells, place)):
            return
        cells += [""] * (place + 1 - len(cells))
        cells[place] = cell_at(grid.rows[body[row]], place)


def _words(cell: Value) -> int:
    return len(display(cell).split())
