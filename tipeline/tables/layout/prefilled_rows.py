"""A form's spare rows, which hold only what was filled in beforehand: a name, a default such as Car, and 0."""

from collections import Counter
from collections.abc import Mapping

from tipeline.sdk import Value, display
from tipeline.tables.common.gaps import is_optional
from tipeline.tables.common.grid import Grid, is_blank
from tipeline.tables.common.profile import cell_at, filled, kind_of, kinds_of
from tipeline.tables.common.words import label_of, subject_of
from tipeline.tables.layout.groups import is_nothing

_SAMPLE_ROWS = 200


def without_prefilled(grid: Grid, body: list[int], names: Mapping[int, str]) -> list[int]:
    """They follow the last dated row, lack its date and its description, and say nothing new."""
    kinds = kinds_of([grid.rows[at] for at in body[:_SAMPLE_ROWS]])
    dated = (at for at, name in names.items() if kinds.get(at) == "date" or subject_of(name) == "date")
    if (day := next(dated, None)) is None or is_optional(names[day]):
        return body
    end = len(body)
    while end and not any(map(str.isdigit, display(cell_at(grid.rows[body[end - 1]], day)))):
        end -= 1
    if end in (0, len(body)):
        return body
    used = [grid.rows[at] for at in body[max(end - _SAMPLE_ROWS, 0) : end]]
    described = [at for at in names if at != day and all(kind_of(cell_at(row, at)) == "text" for row in used)]
    known = {(place, row[place]) for row in used for place in filled(row)}

    def said(position: int) -> tuple[tuple[int, Value], ...]:
        row, above = grid.rows[body[position]], grid.rows[body[position - 1]]
        is_numbered = display(row[0]).isdecimal() and display(above[0]) == str(int(display(row[0])[:9]) - 1)
        return tuple((at, row[at]) for at in filled(row) if not is_nothing(row[at]) and (at or not is_numbered))

    rest = {position: said(position) for position in range(end, len(body))}
    counts, stop = Counter(rest.values()), end
    for position, cells in rest.items():
        row = grid.rows[body[position]]
        if any(type(cell) is str and label_of(cell) for _, cell in cells):
            break
        has_entry = any(kind_of(cell) != "text" or kinds.get(at) != "text" for at, cell in cells)
        is_new = counts[cells] < 2 and not known.issuperset(cells)
        if has_entry or is_new or not any(is_blank(cell_at(row, at)) for at in described):
            return body
        stop = position + 1
    return [*body[:end], *body[stop:]]
