"""Finds the table in a grid: its headings, and which rows are data rather than titles, notes or totals."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice

from tipeline.actions._tabular import dates
from tipeline.actions._tabular.grid import Grid, is_blank
from tipeline.actions._tabular.names import folded
from tipeline.sdk import Value, display, numerals

_MOST_TITLE_ROWS = 30
_MOST_NOTE_ROWS = 30
_SAMPLE_ROWS = 20
_TOTAL = re.compile(
    r"(grand |sub-?|sous-|zwischen|gesamt|end)?(totals?|sum|summe|summa|gesamt|totaal|totale|razem|итого|合計|合计)"
    r"( général| general)?:?",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[(\[].{1,20}[)\]]|(in )?(%|°?[CF]|[kmcµ]?[gmlsWV][²³23]?|t|h|min|kWh|pcs|Stk\.?|days|units?)|[-=]+"
)
_NOTE = re.compile(
    r"[*©`]|# |[=-]{3}|\(\d+ rows|(generated|exported|printed|created|page|end of) |(source|notes?|quelle)\b.*:|.*:$",
    re.I,
)


@dataclass
class Layout:
    header: int | None
    body: list[int]
    """The rows that hold data."""
    totals: list[int] = field(default_factory=list)
    """The rows that add others up, between the data and under it."""


def find_layout(grid: Grid, warn: Callable[[str], None], header: int | None, *, all_rows: bool = False) -> Layout:
    """The rows under `header`. Empty ones are passed over, and whatever else is left out gets a warning."""
    rows, first = grid.rows, 0 if header is None else header + 1
    body = [at for at, row in enumerate(rows[first:], first) if row and not (is_blank(row[0]) and _is_empty(row))]
    if header is None or all_rows:
        return Layout(header, body)

    def leave_out(indexes: Sequence[int], what: str) -> None:
        if indexes:
            warn(f"Left out {grid.where(*indexes)} of {grid.name} as {what}. Turn on Keep all rows to read it as data.")

    headings = rows[header]
    lead = min(_filled(headings), default=0)
    if len(_filled(headings)) > 1:
        repeats = [at for at in body if rows[at] == headings]
        leave_out(repeats, "a repeat of the headings")
        body = [at for at in body if rows[at] != headings] if repeats else body
    if len(body) > 1 and _is_units(rows[body[0]], [rows[at] for at in body[1:_SAMPLE_ROWS]]):
        leave_out([body.pop(0)], "a row of units")
    notes = _notes(grid, headings, body)
    del body[len(body) - len(notes) :]
    totals: list[int] = []
    while len(body) > 1 and _is_total(grid, body):
        totals.insert(0, body.pop())
        leave_out(totals[:1], "a total")
    leave_out(notes, "notes below the table")
    _warn_of_subtotals(grid, body, lead, warn)
    return Layout(header, body, totals)


def find_header(grid: Grid, expected: Collection[str] = ()) -> int | None:
    """The first row, unless a later one shows it to be a title. None if the grid is empty."""
    rows = grid.rows
    used = list(islice((at for at, row in enumerate(rows) if not _is_empty(row)), _MOST_TITLE_ROWS + _SAMPLE_ROWS))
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
        if _breadth(rows[at]) >= widest and _outranks(rows[at], rows[header], widest, below, after_gap):
            header = at
        widest = max(widest, _breadth(rows[at]))
    return header


def looks_like_data(row: list[Value]) -> bool:
    """Whether a row has numbers or dates, other than the years or months over a report's columns."""
    typed = [cell for cell in row if _is_typed(cell)]
    if len(typed) > 1 and all(isinstance(cell, date) or dates.looks_like_date(display(cell)) for cell in typed):
        return len(typed) < len(_filled(row)) - 1
    return not all(re.fullmatch(r"(19|20)\d\d", display(cell).strip()) for cell in typed)


def _outranks(row: list[Value], header: list[Value], widest: int, below: list[list[Value]], after_gap: bool) -> bool:
    if looks_like_data(row):
        return False
    breadth, header_breadth = _breadth(row), _breadth(header)
    over_data = any(not is_blank(row[at]) and not _is_typed(row[at]) for at in _typed_columns(below) if at < len(row))
    if breadth == widest:
        # Details such as "Account: 123" are as wide as a table of two columns.
        return breadth <= 2 and (_is_detail(header) or (after_gap and over_data)) and not _is_detail(row)
    wider_below = sum(len(_filled(later)) > header_breadth for later in below) * 2 >= len(below)
    much_wider = header_breadth * 2 <= breadth and not (is_blank(header[0]) and breadth == 2)
    return wider_below and (much_wider or after_gap or over_data)


def _is_detail(row: list[Value]) -> bool:
    return display(row[_filled(row)[0]]).rstrip().endswith(":")


def _is_units(row: list[Value], below: list[list[Value]]) -> bool:
    texts = {at: display(row[at]).strip() for at in _filled(row)}
    are_units = all(_UNIT.fullmatch(text) or numerals.CURRENCY.fullmatch(text) for text in texts.values())
    return are_units and not _typed_columns(below).isdisjoint(texts)


def _notes(grid: Grid, headings: list[Value], body: list[int]) -> list[int]:
    """The last rows, if they are too sparse to be data and something marks them as remarks."""
    rows, width = grid.rows, len(_filled(headings))
    sample = [rows[at] for at in body[:_SAMPLE_ROWS] if len(_filled(rows[at])) * 2 > width]
    typed = _typed_columns(sample)
    start = len(body)
    while width and sample and start > max(1, len(body) - _MOST_NOTE_ROWS):
        row = rows[body[start - 1]]
        filled = _filled(row)
        is_remark = len(filled) <= 2 and width > 2 and _is_detail(row)
        if not is_remark and (len(filled) * 2 > width or any(at in typed and _is_typed(row[at]) for at in filled)):
            break
        start -= 1
    for position in range(start, len(body)):
        row = rows[body[position]]
        first = _filled(row)[0]
        after_gap = body[position] > body[position - 1] + 1
        usual_words = max((_words(other[first]) for other in sample if first < len(other)), default=math.inf)
        if _NOTE.match(display(row[first]).strip()) or (after_gap and _words(row[first]) > usual_words):
            return body[position:]
        if typed.intersection(_filled(row)) and (first != _filled(headings)[0] or first in typed):
            # Text where numbers belong. The scraps just above it are part of the same remark.
            return body[start:]
    return []


def _is_total(grid: Grid, body: list[int]) -> bool:
    """Whether the last row says that it is one, or has no label and adds up."""
    row, above = grid.rows[body[-1]], [grid.rows[at] for at in body[-_SAMPLE_ROWS:-1]]
    first, *rest = filled = _filled(row)
    labelled = _TOTAL.fullmatch(display(row[first]).strip()) is not None
    figures = rest if labelled else filled
    if not all(_readings(row[at]) for at in figures):
        return False
    if not labelled and any(_filled(other)[0] >= first for other in above):
        return False
    if labelled and (first in _typed_columns(above) or len(filled) < min(len(_filled(other)) for other in above)):
        return True
    earlier = [grid.rows[at] for at in body[:-1]]
    fewest = 1 if labelled else 3
    return any(_adds_up(row[at], [other[at] for other in earlier if at < len(other)], fewest) for at in figures)


def _adds_up(total: Value, cells: list[Value], fewest: int) -> bool:
    parts = [_readings(cell) for cell in cells]
    for mark, number in _readings(total).items():
        addends = [part[mark] for part in parts if part.get(mark)]
        if len(addends) >= fewest and math.isclose(number, math.fsum(addends), abs_tol=0.005):
            return True
    return False


def _readings(cell: Value) -> dict[numerals.Mark, float]:
    if type(cell) is not str:
        return dict.fromkeys(numerals.MARKS, float(cell)) if type(cell) in (int, float) else {}
    return {mark: number for mark in numerals.MARKS if (number := numerals.parse(cell.strip(), mark)) is not None}


def _warn_of_subtotals(grid: Grid, body: list[int], lead: int, warn: Callable[[str], None]) -> None:
    firsts = [row[lead] if lead < len(row) else "" for row in map(grid.rows.__getitem__, body)]
    labels = {cell for cell in firsts if type(cell) is str and 1 < len(cell) < 20 and _TOTAL.fullmatch(cell)}
    if labels:
        found = [at for at, cell in zip(body, firsts, strict=True) if type(cell) is str and cell in labels]
        warn(f"{grid.name} may have a total on {grid.where(*found)}, which is read as data. Filter it out if so.")


def _typed_columns(rows: list[list[Value]]) -> set[int]:
    """The columns in which most filled cells are numbers or dates."""
    balance: dict[int, int] = {}
    for row in rows:
        for at in _filled(row):
            balance[at] = balance.get(at, 0) + (1 if _is_typed(row[at]) else -1)
    return {at for at, votes in balance.items() if votes > 0}


def _is_typed(cell: Value) -> bool:
    if type(cell) is not str:
        return True
    text = cell.strip()
    return any(map(str.isdigit, text[:60])) and (numerals.looks_like_number(text) or dates.looks_like_date(text))


def _filled(row: list[Value]) -> list[int]:
    return [at for at, cell in enumerate(row) if not is_blank(cell)]


def _words(cell: Value) -> int:
    return len(display(cell).split())


def _breadth(row: list[Value]) -> int:
    """How many different things a row says. A title that was merged across the table says one."""
    return len({display(row[at]) for at in _filled(row)})


def _is_empty(row: list[Value]) -> bool:
    return all(map(is_blank, row))
