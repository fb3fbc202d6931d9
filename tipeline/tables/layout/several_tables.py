"""A sheet on which tables stand one under the other, or side by side."""

from dataclasses import replace
from itertools import count, pairwise

from tipeline.sdk import Row, display
from tipeline.tables.common.grid import Grid, listed
from tipeline.tables.common.names import folded
from tipeline.tables.common.profile import Cells, cell_at, filled, is_typed, kind_of, kinds_of, typed_columns
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import labels_among, subject_of
from tipeline.tables.layout.body import rows_under
from tipeline.tables.layout.headings import heading_rows, heads, is_detail, looks_like_data, rows_from

_MOST_TABLES = 20
_NAMING_HEADINGS = 8


def chosen_table(grid: Grid, headings: range, ask: Asker, *, is_named: bool) -> range | None:
    """The rows of the table that the user means, headings first. None if the sheet has only one.

    Where the step has named the headings, the table is theirs, and ends before the next one.
    """
    above = [] if is_named else _tables_above(grid, headings[0])
    below = _tables_below(grid, headings[-1], rows_under(grid, headings[-1]))
    starts = [*above, headings[0], *below][:_MOST_TABLES]
    if len(starts) == 1:
        return None
    is_named = is_named or (not above and len(below) == 1 and _is_summary(grid, below[0]))
    choices, named = {}, {}
    for number, at in enumerate(starts, 1):
        names = [display(grid.rows[at][place]).strip() for place in filled(grid.rows[at])]
        choices[str(number)] = f"From {grid.where(at)}: {listed(names, 3)}"
        named[str(number)] = ", ".join(names[:_NAMING_HEADINGS])
    message = f"{grid.name} has {len(starts)} tables, with headings on {grid.where(*starts)}. Which one is meant?"
    chosen = 0 if is_named else int(_which(ask, message, choices, named, starts)) - 1
    if chosen + 1 == len(starts):
        return range(starts[chosen], len(grid.rows))
    end = starts[chosen + 1]
    before = next((at for at in range(end - 1, starts[chosen], -1) if len(filled(grid.rows[at])) != 1), end - 1)
    has_title = not any(map(is_typed, grid.rows[before]))
    return range(starts[chosen], before + 1 if has_title else end)


def _which(ask: Asker, message: str, choices: dict[str, str], named: dict[str, str], starts: list[int]) -> str:
    """A table is remembered by its headings, since the next file may have one more or one less above it."""

    def keys_for(headings: str) -> list[str]:
        return [key for key, own in named.items() if folded(own) == folded(headings)]

    def remembered(key: str) -> Row:
        return {"answers": {"table": named[key]}} if keys_for(named[key]) == [key] else {}

    if (given := ask.knows("table")) and not given.isdecimal():
        if len(keys := keys_for(given)) == 1:
            return keys[0]
        ask = replace(ask, answers={})
    return ask("table", message, choices, starts, remembered)


def first_block(grid: Grid, header: int) -> int:
    """The first row with nearly these headings. Those of a later block are found first if they are more."""
    names = set(map(folded, grid.rows[header])) - {""}
    return next((at for at in range(header) if len(names.intersection(map(folded, grid.rows[at]))) > 2), header)


def align_blocks(grid: Grid, header: int, ask: Asker) -> bool:
    """Gives the same columns to blocks that have their headings in another order, or a few more or fewer of them."""

    def places_in(at: int) -> dict[str, int]:
        places = {folded(grid.rows[at][place]): place for place in filled(grid.rows[at])}
        return places if len(places) == len(filled(grid.rows[at])) else {}

    own = places_in(header)
    known = {text for cell in grid.rows[header] if type(cell) is str for text in (cell, cell.upper(), cell.lower())}
    known.discard("")
    lead = min(own.values(), default=0)
    likely = (at for at, row in enumerate(grid.rows) if type(cell := cell_at(row, lead)) is str and cell in known)
    starts = [at for at in likely if at > header and len(own.keys() & places_in(at)) > 2]
    blocks = {at: places_in(at) for at in (header, *starts)}
    if all(places == own for places in blocks.values()):
        return False
    if not set(_tables_below(grid, header, rows_under(grid, header))) <= blocks.keys():
        return False
    if unlike := [at for at, places in blocks.items() if places.keys() != own.keys()]:
        if any(len(own.keys() & blocks[at]) < max(len(own.keys() ^ blocks[at]) + 1, 3) for at in unlike):
            return False
        message = f"{grid.name} has nearly the same headings again on {grid.where(*unlike)}. Is it all one list?"
        choices = {"stack": "Yes: read it as one", "apart": "No: they are different tables"}
        if ask("other headings", message, choices, [header, *unlike]) == "apart":
            return False
    width = max(len(row) for row in grid.rows[header:])
    first_end = max(place for row in grid.rows[header : starts[0]] for place in filled(row)) + 1
    headings = {name: grid.rows[at][place] for at, places in reversed(blocks.items()) for name, place in places.items()}
    added = dict.fromkeys(name for places in blocks.values() for name in places if name not in own)
    every = own | {name: place for place, name in enumerate(added, first_end)}
    for start, end in pairwise([*blocks, len(grid.rows)]):
        places = {place: every[name] for name, place in blocks[start].items()}
        unnamed = [place for place in range(width) if place not in places]
        places |= zip(unnamed, (place for place in count() if place not in every.values()), strict=False)
        rows = {at for at in range(start, end) if len(used := filled(grid.rows[at])) > 1 or used > [lead]}
        grid.move_cells(rows, places | {-1: max(every.values())})
        for name, place in every.items():
            grid.rows[start][place] = headings[name]
    return True


def continued_sideways(grid: Grid, header: int, ask: Asker) -> list[Grid]:
    """Where the same headings stand side by side and the user calls that one list: a grid for each block."""
    places = filled(grid.rows[header])
    names = [folded(grid.rows[header][place]) for place in places]
    width = len(set(names))
    if not 1 < width < len(names) <= width * _MOST_TABLES or names != names[:width] * (len(names) // width):
        return []
    if len(heading_rows(grid, header, confirmed=False)) > 1:  # Such as Plan and Actual under each quarter.
        return []
    starts = places[::width]
    message = f"{grid.name} has {len(starts)} blocks with the same headings, side by side. Are they one list?"
    choices = {"stack": "Yes: put them under one another", "wide": "No: keep them side by side"}
    if ask("blocks", message, choices, rows_from(grid, header, 4)) == "wide":
        return []
    ends = [*starts[1:], max(map(len, grid.rows))]
    return [_only_columns(grid, header, start, end) for start, end in zip(starts, ends, strict=True)]


def _only_columns(grid: Grid, header: int, start: int, end: int) -> Grid:
    rows = [[""] * start + row[start:end] if at >= header else [] for at, row in enumerate(grid.rows)]
    return replace(grid, rows=rows, sums=set(), left_out={})  # A row's SUM may stand in another block.


def _is_summary(grid: Grid, header: int) -> bool:
    """Such as one row with a statement's opening and closing balance."""
    return len(rows_from(grid, header + 1, 3)) == 1 and bool(labels_among(list(map(display, grid.rows[header]))))


def _tables_above(grid: Grid, header: int) -> list[int]:
    """Details such as an account's number and balance are no table."""
    used = [at for at in rows_from(grid, 0, header) if at < header and len(filled(grid.rows[at])) > 1]
    shapes = [kinds_of([row]) for at in rows_from(grid, header + 1, 5) if looks_like_data(row := grid.rows[at])]
    found: list[int] = []
    for at in used:
        rows: list[Cells] = []
        while (later := at + len(rows) + 1) in used:
            rows.append(grid.rows[later])
        if not heads(grid.rows[at], rows) or (found and all(row in used for row in range(found[-1], at))):
            continue
        alike = [row for row in rows if kinds_of([row]) in shapes and not is_detail(row)]
        is_known = any(subject_of(display(cell_at(grid.rows[at], place))) for place in typed_columns(alike))
        if len(alike) > 1 or is_known or "date" in kinds_of(alike).values():
            found.append(at)  # Its rows are just like those of the table.
        elif at - 1 not in used and len(rows) > 1 and not any(map(is_detail, rows)):
            is_summary = labels_among([display(row[filled(row)[0]]) for row in rows])
            kinds = kinds_of(rows)
            is_regular = all(kind_of(cell_at(row, place)) in (kinds[place], None) for row in rows for place in kinds)
            if is_regular and (len(kinds) > 2 or not is_summary):
                found.append(at)
    return found


def _tables_below(grid: Grid, header: int, body: list[int]) -> list[int]:
    rows, own = grid.rows, list(map(folded, grid.rows[header]))
    names, kinds = set(own) - {""}, kinds_of([grid.rows[at] for at in body[:10]])
    lead = min(kinds, default=0)
    after_gap = {at for before, at in pairwise(body) if at > before + 1}
    likely = after_gap | {at + 1 for at in after_gap if len(filled(rows[at])) == 1 and at + 1 < len(rows)}
    if len(typed := [place for place, kind in kinds.items() if kind != "text"]) > 1:
        cells = ((at, cell_at(rows[at], typed[-1])) for at in body)
        likely.update(at for at, cell in cells if type(cell) is str and cell[-1:].isalpha() and kind_of(cell) == "text")
    spellings = {text for cell in rows[header] if (text := display(cell).strip())}
    likely.update(at for at in body[1:] if type(cell := cell_at(rows[at], lead)) is str and cell in spellings)
    found: list[int] = []
    for at in sorted(likely):
        row = rows[at]
        if len(places := filled(row)) < 2 or looks_like_data(row) or is_detail(row):
            continue
        said = list(map(folded, row))
        if all(said[place] == cell_at(own, place) for place in places) or _is_over_repeat(grid, at, own):
            continue
        below = [rows[later] for later in rows_from(grid, at + 1, 5)]
        # The first ten rows may reach into the tables under a short one.
        above = kinds_of([rows[earlier] for earlier in body[:10] if earlier < min([at, *found])]) or kinds
        if len(names.intersection(said)) > 1 or (heads(row, below) and _differs(row, kinds_of(below), above, names)):
            found.append(at)
        if len(found) == _MOST_TABLES:
            break
    return found


def _is_over_repeat(grid: Grid, at: int, own: list[str]) -> bool:
    """Such as the title, or the upper row of the headings, on a later page."""
    return any(list(map(folded, grid.rows[later])) == own for later in rows_from(grid, at + 1, 2))


def _differs(row: Cells, below: object, above: object, names: set[str]) -> bool:
    """From a row of the first table that has a remark in place of its amount."""
    texts = [display(row[place]) for place in filled(row)]
    return below != above or any(subject_of(text) or folded(text) in names for text in texts)
