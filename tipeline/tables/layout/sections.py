"""Titles between the rows that have a number or a date, and so look like rows without an amount."""

import re
from collections import defaultdict
from collections.abc import Sequence

from tipeline.sdk import Value, display
from tipeline.tables.common.grid import is_blank
from tipeline.tables.common.profile import Cells, cell_at, filled, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import plain
from tipeline.tables.totals.odd_rows import OddRows
from tipeline.tables.totals.sums import FigureColumn

_SAMPLE_ROWS = 300
_NUMBERED = re.compile(r"\s*(\d{1,2}|[IVX]{1,4})[.)] +[^\W\d]")
_POSITION = re.compile(r"\d+(\.\d+)*")


def section_titles(odd: OddRows, left_out: set[int]) -> set[int]:
    """Such as "Delivery note 4711 of 3 March", "2 Concrete" over 2.1 and 2.2, or a date over that day's rows."""
    rows, last = odd.rows, len(odd.rows) - 1
    bare = [at for at in odd.found if at not in left_out and at < last and not has_amount(odd, at)]
    if not bare:
        return set()
    data = [rows[at] for at in range(min(len(rows), _SAMPLE_ROWS)) if at not in left_out and has_amount(odd, at)]
    if len(data) < 2:
        return set()
    titles = {at for at in bare if _numbers_next(rows[at], rows[at + 1]) or _is_lone_date(odd, rows[at])}
    if bare[0] == 0 or left_out.issuperset(range(bare[0])):
        first = rows[bare[0]]
        place = filled(first)[0]
        alike = {at for at in bare if filled(rows[at])[0] == place}
        cells = [cell for row in data if not is_blank(cell := cell_at(row, place))]
        if not cells and place < min(filled(row)[0] for row in data):  # The column holds only titles.
            alike = {at for at, row in enumerate(rows) if at not in left_out and not is_blank(cell_at(row, place))}
            titles |= set() if any(has_amount(odd, at) or at == last or at + 1 in alike for at in alike) else alike
        elif (word := numbered_word(first[place])) and word not in map(numbered_word, cells):
            same = {at for at in alike if numbered_word(rows[at][place]) == word}
            is_wordy = all(len(display(cell).split()) + 1 < len(display(first[place]).split()) for cell in cells)
            has_no_key = odd.profile.keys and (not odd.found[bare[0]].own or (place in odd.profile.keys and is_wordy))
            if (len(same) > 1 or has_no_key) and not any(at + 1 in same for at in same):
                titles |= same
    return titles


def opening_titles(odd: OddRows, totals: set[int], gaps: set[int]) -> set[int]:
    """Whatever they say, rows without an amount that open the table and its sections, and are unlike its rows."""
    rows, last = odd.rows, len(odd.rows) - 1
    bare = {
        at
        for at, row in odd.found.items()
        if at < last and not (has_amount(odd, at) or at in odd.formulas or row.meaning == "opening or closing balance")
        if row.lacks & odd.profile.keys and (not row.own or _has_no_day(odd, rows[at]))
    }
    if 0 not in bare or 0 in totals:
        return set()
    sums = totals - bare
    found = {at for at in bare if not at or (at - 1 in sums and at + 1 not in sums and at < max(sums))}
    if _has_no_day(odd, rows[0]):
        found |= {at for at in bare - totals if _has_no_day(odd, rows[at]) and filled(rows[at]) == filled(rows[0])}
    found |= {at for at in (bare & gaps) - totals if filled(rows[at]) == filled(rows[0])}
    return found if len(found) > 1 else set()


def stray_titles(odd: OddRows, left_out: set[int], body: Sequence[int], ask: Asker) -> set[int]:
    """Where there are titles, one that was taken for a row would leave its rows to the title before it."""
    rows = [at for at in odd.found if at not in left_out and not has_amount(odd, at) and _has_no_day(odd, odd.rows[at])]
    if not rows:
        return set()
    message = f"{ask.grid.where(body[rows[0]]).capitalize()} of {ask.grid.name} has no date and no amount. What is it?"
    choices = {"title": "A title of the rows below", "row": "A row of its own"}
    return set(rows) if ask("lines without dates", message, choices, [body[at] for at in rows]) == "title" else set()


def _has_no_day(odd: OddRows, cells: Cells) -> bool:
    """Whether it has something else where the rows have their date."""
    days = (place for place in odd.profile.keys if odd.profile.kinds[place] == "date")
    return any(kind_of(cell_at(cells, place)) in ("text", "number") for place in days)


def section_sums(odd: OddRows, series: Sequence[FigureColumn]) -> set[int]:
    """Such as position 2, whose amount is that of 2.1 and 2.2 below it."""
    place = min(odd.profile.kinds)
    if not any(_is_over(odd.rows[at], odd.rows[at + 1], place) for at in odd.found if at + 1 < len(odd.rows)):
        return set()
    latest: dict[str, int] = {}
    parts = defaultdict[int, list[int]](list)
    for at, cells in enumerate(odd.rows):
        if _POSITION.fullmatch(position := _position(cells, place)):
            latest[position] = at
            if (whole := latest.get(position.rpartition(".")[0])) is not None:
                parts[whole].append(at)
    for values in (each.values for each in series if each.column != place):
        wholes = [at for at in parts if values[at]]
        add_up = all(at in odd.found and values[at] == sum(values[part] for part in parts[at]) for at in wholes)
        if add_up and any(len(parts[at]) > 1 for at in wholes):
            return set(wholes)
    return set()


def is_beyond_section(title: Cells, first: Cells, cells: Cells) -> bool:
    """Position 3 is not under the title "2 Concrete", whose `first` row is 2.1."""
    place = filled(title)[0]
    is_numbered = _is_over(title, first, place) and bool(_POSITION.fullmatch(_position(cells, place)))
    return is_numbered and not _is_over(title, cells, place)


def _position(cells: Cells, place: int) -> str:
    return display(cell_at(cells, place)).strip().rstrip(".")


def _is_over(cells: Cells, below: Cells, place: int) -> bool:
    return _position(below, place).startswith(f"{_position(cells, place)}.")


def has_amount(odd: OddRows, at: int) -> bool:
    """Or something such as n/a in its place. A title may itself start in a column of numbers."""
    cells = odd.rows[at]
    places = [place for place in filled(cells) if place in odd.profile.amounts]
    if places == filled(cells)[:1] and len(filled(cells)) > 1 and len(odd.profile.amounts) > 1 and not places[0]:
        return False  # Such as an item's number.
    return any(kind_of(cells[place]) in ("number", None) for place in places)


def _numbers_next(title: Cells, below: Cells) -> bool:
    place = filled(title)[0]
    number = display(title[place]).strip().rstrip(".")
    return (
        len(filled(title)) == 2
        and display(cell_at(below, place)).strip().startswith(f"{number}.")
        and (number.replace(".", "").isdecimal())
    )


def _is_lone_date(odd: OddRows, cells: Cells) -> bool:
    place, *others = filled(cells)
    return not others and kind_of(cells[place]) == "date" != odd.profile.kinds.get(place, "date")


def numbered_word(cell: Value) -> str:
    """The first word of a text that has a number or a colon too. All such as "2. Concrete" have the same one."""
    if type(cell) is str and _NUMBERED.match(cell) and kind_of(cell) == "text":
        return "1."
    if type(cell) is not str or kind_of(cell) != "text" or not (":" in cell or any(map(str.isdigit, cell))):
        return ""
    return next((word for word in plain(cell).split() if len(word) > 1), "")
