"""Rows that somebody has cancelled by typing a word beside them, where another would have struck them out."""

import re
from collections.abc import Sequence

from tipeline.tables.columns.directions import SAMPLE_ROWS
from tipeline.tables.columns.text_column import TextColumn
from tipeline.tables.common.grid import is_blank
from tipeline.tables.common.profile import kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.remarks import REMARK_CHOICES, cancels, lone_remarks, remark_topic
from tipeline.tables.common.void_marks import VOID_STEMS
from tipeline.tables.common.words import words_of

_OVER_STATES = frozenset(
    ["status", "state", "stage", "outcome", "result", "type", "action", "event", "reason", "statut", "estado", "stato"]
)


def void_rows(columns: Sequence[TextColumn], body: list[int], ask: Asker) -> set[int]:
    """Those to leave out. A Status column that most rows fill is for the workflow to go by, and raises no question."""
    marked: dict[int, str] = {}
    for column in columns:
        every = "\n".join(column.texts).casefold()
        if not any(stem in every for stem in VOID_STEMS) or _is_of_states(column):
            continue
        texts = {text for text in column.texts if cancels(text, column.name if column.place in ask.names else None)}
        for at, cell in enumerate(column.cells if texts else ()):
            if type(cell) is str and column.spellings[cell] in texts and _has_figure(columns, at):
                marked.setdefault(body[at], column.spellings[cell])
    if not (rows := sorted(marked)):
        return set()
    grid = ask.grid
    message = f"{grid.name} says “{marked[rows[0]]}” on {grid.where(rows[0])}"
    message += f", and the like on {grid.where(*rows[1:])}" if rows[1:] else ""
    choices = {"leave": "No: leave them out", "read": "Yes: read them"}
    answer = ask("cancelled rows", f"{message}. Do such rows count?", choices, rows)
    return set(rows) if answer == "leave" else set()


def remarked_rows(unread: Sequence[TextColumn], read: Sequence[TextColumn], body: list[int], ask: Asker) -> set[int]:
    """Those to leave out for a remark in a column without a heading, which no later step will see."""
    left: set[int] = set()
    for column in (column for column in unread if ask.names and column.place not in ask.names):
        for text, places in lone_remarks(column.cells).items():
            rows = [body[at] for at in places if _has_figure(read, at)]
            if rows and not cancels(text, None):
                message = f"{ask.grid.name} says “{text}” beside {ask.grid.where(*rows)}. Does such a row count?"
                left.update(rows if ask(remark_topic(text), message, REMARK_CHOICES, rows) == "leave" else ())
    return left


def _is_of_states(column: TextColumn) -> bool:
    sample = column.cells[:SAMPLE_ROWS]
    return bool(words_of(column.name) & _OVER_STATES) and sum(map(is_blank, sample)) * 2 < len(sample)


def _has_figure(columns: Sequence[TextColumn], at: int) -> bool:
    """A spoilt cheque without an amount changes no total."""
    cells = (column.cells[at] for column in columns if column.subject not in ("code", "date"))
    return any(kind_of(cell) == "number" and re.search("[1-9]", str(cell)) for cell in cells)
