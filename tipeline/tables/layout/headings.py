"""Finds a table's headings under any titles, in one row or several, and names the columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date
from itertools import islice, pairwise, zip_longest

from tipeline.sdk import Value, display, number_parser
from tipeline.tables.common import dates
from tipeline.tables.common.addresses import letters
from tipeline.tables.common.cell_values import native
from tipeline.tables.common.grid import Grid, is_blank
from tipeline.tables.common.names import folded
from tipeline.tables.common.profile import Cells, cell_at, filled, is_typed, kind_of, kinds_of, typed_columns
from tipeline.tables.common.scales import scale_of
from tipeline.tables.common.words import label_of, subject_of
from tipeline.tables.layout.samples import is_sample

_MOST_TITLE_ROWS = 30
_MOST_HEADING_ROWS = 3
_SAMPLE_ROWS = 20
_UNIT = re.compile(
    r"[(\[].{1,20}[)\]]|(in )?(%|°?[CF]|[kmcµ]?[gmlsWV][²³23]?|t|h|min|kWh|pcs|Stk\.?|days|units?)|[-=]+"
)
_FIELD = re.compile(
    r"(name|employee|staff|worker|payroll|claimant|driver|manager|department|dept|team|site|branch|project|client"
    r"|customer|supplier|account|week|month|period|mitarbeiter|personal|abteilung|monat|nom)"
    r"( ?(name|no|nr|number|nummer|id|code|ending|commencing))?[.:]*",
    re.IGNORECASE,
)


def find_header(grid: Grid, expected: Collection[str] = ()) -> int | None:
    """The first row, unless a later one shows it to be a title. None if the grid is empty."""
    rows, used = grid.rows, rows_from(grid, 0, _MOST_TITLE_ROWS + _SAMPLE_ROWS)
    if not used:
        return None
    if wanted := set(map(folded, expected)):
        for at in used:
            if wanted <= set(map(folded, rows[at])):
                return at
    header, widest = used[0], _breadth(rows[used[0]])
    for position, at in enumerate(used[1:_MOST_TITLE_ROWS], 1):
        below = [rows[later] for later in used[position + 1 : position + 6]]
        after_gap = at > used[position - 1] + 1
        so_far = rows[header] if at == header + 1 else _with_second_row(rows[header], rows[header + 1])
        if below and looks_like_data(rows[used[position - 1]]) and _is_form_line(rows[at], below[0], below[1:]):
            continue  # Of a later block.
        if header == used[position - 1] and _is_form_line(rows[header], rows[at], below):
            header, widest = at, 0
        elif _breadth(rows[at]) >= widest and _outranks(rows[at], so_far, widest, below, after_gap):
            header = at
        elif _follows_details(rows[at], rows[header], below, after_gap):
            header, widest = at, 0
        widest = max(widest, _breadth(rows[at]))
    return next(at for at in used if at == header or _is_repeat(rows[header], rows[at]))


def rows_from(grid: Grid, first: int, count: int = _SAMPLE_ROWS) -> list[int]:
    """The next rows that are not empty."""
    return list(islice((at for at in range(first, len(grid.rows)) if not all(map(is_blank, grid.rows[at]))), count))


def heading_rows(grid: Grid, header: int, *, confirmed: bool) -> range:
    """`header` with the rows next to it that belong to the headings, as "Q1" does over "Plan" and "Actual".

    Headings that the step has `confirmed` are only completed where some are missing or repeated.
    """
    top = bottom = header
    for _ in range(_MOST_HEADING_ROWS - 1):
        names = headings_of(grid, range(top, bottom + 1))
        below = [grid.rows[at] for at in rows_from(grid, bottom + 2)]
        if bottom + 1 < len(grid.rows) and _continues(grid, bottom + 1, names, below, confirmed):
            bottom += 1
        elif top and _spans(grid, top - 1, names, confirmed):
            top -= 1
    return range(top, bottom + 1)


def headings_of(grid: Grid, rows: range) -> list[str]:
    """For each column, its texts from top to bottom. One that spans several columns counts for each."""
    *uppers, last = rows
    names = list(map(_text, grid.rows[last]))
    for at in reversed(uppers):
        upper = _spread(grid, at, names)
        pairs = zip_longest(upper, names, fillvalue="")
        names = [lower if over == lower else f"{over} {lower}".strip() for over, lower in pairs]
    return names


def is_headless(grid: Grid, header: int) -> bool:
    """Whether the supposed headings are just like the rows under them."""
    row, below = grid.rows[header], [grid.rows[at] for at in rows_from(grid, header + 1)]
    numbers = [text for cell in row if (text := display(cell).strip()).isdecimal() and len(text) < 5]
    steps = {int(later) - int(earlier) for earlier, later in pairwise(numbers)}
    if not looks_like_data(row) or (len(numbers) > 2 and len(steps) == 1 and min(steps) > 0):
        return False
    return all(kind_of(cell_at(row, at)) in (kind, None) for at, kind in kinds_of(below).items())


def looks_like_data(row: Cells) -> bool:
    """Whether a row has numbers or dates, other than the years or months over a report's columns."""
    typed = [cell for cell in row if is_typed(cell)]
    if len(typed) > 1 and all(isinstance(cell, date) or dates.looks_like_date(display(cell)) for cell in typed):
        return len(typed) < len(filled(row)) - 1
    return not all(re.fullmatch(r"(19|20)\d\d", display(cell).strip()) for cell in typed)


def is_units(row: Cells, below: Sequence[Cells]) -> bool:
    texts = {at: display(row[at]).strip() for at in filled(row)}
    are_units = all(
        _UNIT.fullmatch(text) or scale_of(text) or number_parser.CURRENCY.fullmatch(text) for text in texts.values()
    )
    return are_units and not typed_columns(below).isdisjoint(texts)


def is_detail(row: Cells) -> bool:
    """Such as "Account:" with its number."""
    return display(row[filled(row)[0]]).rstrip().endswith(":")


def column_names(headings: Sequence[str], places: Sequence[int] = ()) -> list[str]:
    """A different name for each column, so that none hides another."""
    names: dict[str, None] = {}
    taken, repeats = set(headings), Counter[str]()
    for place, name in zip(places or range(len(headings)), headings, strict=True):
        if not name or name in names:
            stem = name = name or f"Column {letters(place)}"
            while name in taken:
                repeats[stem] += 1
                name = f"{stem} {repeats[stem] + 1}"
            taken.add(name)
        names[name] = None
    return list(names)


def heads(row: Cells, below: Sequence[Cells]) -> bool:
    """Whether it has a text over each column of numbers or dates."""
    typed = typed_columns(below)
    is_over_values = bool(typed) and all(kind_of(cell_at(row, place)) == "text" for place in typed)
    return is_over_values and not looks_like_data(row) and not is_detail(row) and not is_units(row, below)


def _is_repeat(row: Cells, header: Cells) -> bool:
    """Of the headings, over a later block."""
    places = filled(header)
    return len(places) > 1 and filled(row) == places and all(folded(row[at]) == folded(header[at]) for at in places)


def _is_form_line(row: Cells, lower: Cells, below: Sequence[Cells]) -> bool:
    """Such as Name, Ann Bell, Staff No, E101, over headings that are complete without it."""
    texts = [_text(row[at]) for at in filled(row)]
    if len(texts) < 2 or not all(map(_FIELD.fullmatch, texts[::2])) or not heads(lower, below):
        return False
    if any(subject_of(text) or _FIELD.fullmatch(text) for text in texts[1::2]):
        return False
    names = list(map(_text, lower))
    if _completes(list(typed_columns(below)), names) or _FIELD.fullmatch(
        f"{texts[0]} {cell_at(names, filled(row)[0])}"
    ):
        return False
    return sum(subject_of(name) is not None for name in names) >= min(len(filled(lower)) - 1, 2)


def _follows_details(row: Cells, header: Cells, below: Sequence[Cells], after_gap: bool) -> bool:
    """An export's details, with its date and page, may be as wide as the table or wider."""
    if not (looks_like_data(header) or (after_gap and is_detail(header))) or not heads(row, below):
        return False
    is_like_data = all(kind_of(cell_at(header, at)) in (kind, None) for at, kind in kinds_of(below).items())
    return not is_like_data and _breadth(row) >= max(map(len, map(filled, below)))


def _with_second_row(row: Cells, second: Cells) -> Cells:
    """Headings in two rows are as wide as both together. One of the two leaves the first column to the other."""
    if min(len(filled(row)), len(filled(second))) < 2 or filled(row)[0] == filled(second)[0] or looks_like_data(second):
        return row
    return [f"{upper}{lower}" for upper, lower in zip_longest(row, second, fillvalue="")]


def _outranks(row: Cells, header: Cells, widest: int, below: Sequence[Cells], after_gap: bool) -> bool:
    if looks_like_data(row):
        return False
    breadth, header_breadth = _breadth(row), _breadth(header)
    over_data = any(kind_of(cell_at(row, at)) == "text" for at in typed_columns(below))
    if breadth == widest:
        # Details such as "Account: 123" are as wide as a table of two columns.
        return breadth <= 2 and (is_detail(header) or (after_gap and over_data)) and not is_detail(row)
    wider_below = sum(len(filled(later)) > header_breadth for later in below) * 2 >= len(below)
    much_wider = header_breadth * 2 <= breadth and not (is_blank(header[0]) and breadth == 2)
    return (wider_below or (much_wider and heads(row, below))) and (much_wider or after_gap or over_data)


def _continues(grid: Grid, at: int, names: list[str], below: Sequence[Cells], confirmed: bool) -> bool:
    """Whether the row under the headings is more of them."""
    row = grid.rows[at]
    places, typed = filled(row), typed_columns(below)
    if not places or not below or is_units(row, below) or is_sample(row):
        return False
    if looks_like_data(row):  # Such as 1, 100 and 500 under "Price per quantity".
        spans = [range(area.left, area.right + 1) for area in grid.merged if area.bottom == at - 1 == area.top]
        under = {place for span in spans if len(span) > 1 for place in span}
        return len(places) > 1 and under == set(places) and all(set(filled(later)) - under for later in below)
    if any(area.top < at <= area.bottom or (area.top == at - 1 and area.right > area.left) for area in grid.merged):
        return len(places) > 1 and all(kind_of(row[place]) for place in places) and _completes(places, names)
    over_values = [place for place in places if place in typed and (kind_of(row[place]) == "text" or len(typed) > 1)]
    if len(over_values) < 2 or any(kind_of(row[place]) is None for place in over_values):
        return False
    if any(map(is_typed, row)):  # Years, or else the first row of data.
        is_sequence = len({display(row[place]) for place in over_values}) > 1
        return is_sequence and _completes(over_values, names) and all(map(looks_like_data, below))
    is_worded = typed <= set(over_values) and sum(subject_of(display(row[at])) is not None for at in typed) > 1
    return _completes(places, names) or (not confirmed and (is_worded or is_blank(cell_at(row, filled(names)[0]))))


def _completes(places: Sequence[int], names: list[str]) -> bool:
    """Whether one of these columns has no heading of its own so far."""
    counts = Counter(names)
    return any(not (name := cell_at(names, place)) or counts[name] > 1 for place in places)


def _spans(grid: Grid, at: int, names: list[str], confirmed: bool) -> bool:
    """Whether the row over the headings is more of them, and no title."""
    row = grid.rows[at]
    places = filled(row)
    if not places or is_detail(row) or looks_like_data(row) or places[-1] >= len(names):
        return False
    if _is_form_line(row, names, [grid.rows[later] for later in rows_from(grid, at + 2, 5)]):
        return False
    spread, first = _spread(grid, at, names), min(filled(names), default=0)
    if len(set(spread[first:]) - {""}) == 1 and places[0] <= first and cell_at(names, places[0]):
        return False
    if _completes(filled(spread), names):
        return not label_of(_text(row[places[0]])) or len(places) > 1
    if places == filled(names) and _breadth(row) > 2:  # Each heading is wrapped over two rows.
        return not confirmed
    is_merged = any(area.top == at and area.right > area.left for area in grid.merged)
    bands = places[0] > first and all(later - earlier > 1 for earlier, later in pairwise([*places, len(names)]))
    return not confirmed and bands and (is_merged or len(places) > 1)


def _spread(grid: Grid, at: int, lower: list[str]) -> list[str]:
    """A row of headings, with each one over all the columns that it spans."""
    upper = [_text(cell_at(grid.rows[at], place)) for place in range(max(len(lower), len(grid.rows[at])))]
    if merged := [area for area in grid.merged if area.top == at and area.left < area.right < len(upper)]:
        for area in merged:
            upper[area.left : area.right + 1] = [upper[area.left]] * (area.right - area.left + 1)
        return upper
    counts = Counter(filter(None, lower))
    has_repeats = any(count > 1 for count in counts.values())
    for place in range(1, len(lower)):
        goes_on = counts[lower[place]] > 1 or not has_repeats or any(upper[place + 1 :])
        if not upper[place] and lower[place] and lower[place - 1] and goes_on:
            upper[place] = upper[place - 1]
    return upper


def _text(cell: Value) -> str:
    name = " ".join(unicodedata.normalize("NFC", display(native(cell))).replace("\u200b", "").split())
    return re.sub("^'(?='*[=+@-].)", "", name)


def _breadth(row: Cells) -> int:
    """How many different things a row says. A title that was merged across the table says one."""
    return len({display(row[at]) for at in filled(row)})
