"""Links and notes belong to a record. When a table's rows are replaced, they go where that record goes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from tipeline.tables.common.addresses import address
from tipeline.tables.common.grid import listed
from tipeline.tables.common.names import match_key
from tipeline.tables.common.questions import Asker
from tipeline.tables.editing.column_kinds import Cells
from tipeline.tables.writing.sheet_table import SheetTable
from tipeline.tables.xlsx import notes
from tipeline.tables.xlsx.sheet import Sheet

Key = tuple[object, ...]


def new_places(sheet: Sheet, table: SheetTable, rows: Sequence[Cells], ask: Asker) -> dict[int, int | None]:
    """For each old row with a link or a note, its new row. None if it has none, which is asked about."""
    cells = sorted(cell for cell in notes.cells_of(sheet) if table.data.holds(*cell))
    if not cells:
        return {}
    found = table.found
    values = dict(zip(found.positions.values(), found.values, strict=True))
    columns = [at for at in values if rows and at in rows[0] and (table.data.top, at) not in sheet.formulas]
    old = {row: tuple(match_key(values[at][n]) for at in columns) for n, row in enumerate(found.layout.body)}
    new = {at: tuple(match_key(row.get(column)) for column in columns) for at, row in enumerate(rows, table.data.top)}
    texts = [n for n, at in enumerate(columns) if all(type(value) is str for value in values[at])]
    matches = _matches(old, new, texts) if columns else {}
    if lost := [cell for cell in cells if cell[0] not in matches]:
        message = (
            f"{found.grid.name} has links or notes in {listed([address(*cell) for cell in lost])}, "
            "whose rows are not among the new ones."
        )
        shown = sorted({row for row, _ in lost if row < len(found.grid.rows)})
        ask("links and notes", message, {"remove": "Remove them with their rows"}, shown)
    return {row: matches.get(row) for row, _ in cells}


def _matches(old: Mapping[int, Key], new: Mapping[int, Key], texts: Collection[int]) -> dict[int, int]:
    """Rows that are the same, and then those that are mostly the same and share what tells all rows apart."""
    free: defaultdict[Key, list[int]] = defaultdict(list)
    for row in reversed(list(new)):
        free[new[row]].append(row)
    matches = {row: free[key].pop() for row, key in old.items() if free[key]}
    taken, width = set(matches.values()), len(next(iter(old.values()), ()))
    for place in range(width):
        by_value = {key[place]: row for row, key in new.items()}
        if len(by_value) == len(new) and len({key[place] for key in old.values()}) == len(old):
            for row, key in old.items():
                other = by_value.get(key[place])
                if row not in matches and other is not None and other not in taken:
                    same = sum(a == b for a, b in zip(key, new[other], strict=True))
                    if same * 2 + (place in texts) > width:
                        matches[row] = other
            break
    return matches
