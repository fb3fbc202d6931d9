"""A figure that was typed beside its column, which leaves the row without an amount."""

from collections.abc import Sequence

from tipeline.sdk import display
from tipeline.tables.columns.directions import SAMPLE_ROWS
from tipeline.tables.columns.text_column import TextColumn
from tipeline.tables.common.profile import kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import words_of

_OVER_REMARKS = frozenset(["note", "notes", "comment", "comments", "remark", "remarks", "memo", "bemerkung", "notiz"])


def move_stray_figures(columns: Sequence[TextColumn], ask: Asker) -> bool:
    """Returns whether the grid has changed."""
    for column in columns:
        if column.place not in ask.names or column.subject in ("code", "date") or "" not in column.cells:
            continue
        kinds = list(map(kind_of, column.cells[:SAMPLE_ROWS]))
        if kinds.count("number") * 2 < len(kinds):
            continue
        gaps = [at for at, cell in enumerate(column.cells) if cell == ""]
        if ask.grid.unit == "line":  # A line that lacks the field has a question of its own.
            gaps = [at for at in gaps if len(ask.grid.rows[column.body[at]]) > column.place]
        for other in columns:
            is_near = abs(other.place - column.place) == 1 or other.place not in ask.names
            if is_near and (strays := _strays(other, gaps, ask)) and _moved(other, column, strays, ask):
                return True
    return False


def _strays(column: TextColumn, gaps: Sequence[int], ask: Asker) -> list[int]:
    """The gaps beside which it has a number, if numbers are out of place in it."""
    rows = [at for at in gaps if kind_of(column.cells[at]) == "number"]
    if not rows or any(column.place >= len(ask.grid.rows[column.body[at]]) for at in rows):
        return []  # The latter is a column of titles.
    own = set(rows)
    others = [kind_of(cell) for at, cell in enumerate(column.cells[:SAMPLE_ROWS]) if at not in own]
    if "number" in others:
        return []
    is_for_words = sum(map(bool, others)) >= len(rows) or words_of(column.name) & _OVER_REMARKS
    return rows if is_for_words or column.place not in ask.names else []


def _moved(source: TextColumn, target: TextColumn, strays: list[int], ask: Asker) -> bool:
    grid, rows = ask.grid, [source.body[at] for at in strays]
    message = (
        f"{grid.name} has nothing under “{target.name}” on {grid.where(*rows)}, but has "
        f"{display(source.cells[strays[0]]).strip()} beside it, under “{source.name}”. Where does such a figure belong?"
    )
    choices = {"move": f"Under “{target.name}”", "keep": "Where it is"}
    if ask(f"figures beside “{target.name}”", message, choices, rows) == "keep":
        return False
    places = {at: at for at in range(max(target.place + 1, *(len(grid.rows[row]) for row in rows)))}
    grid.move_cells(set(rows), places | {source.place: target.place, target.place: source.place})
    return True
