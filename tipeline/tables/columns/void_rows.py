"""Rows that somebody has cancelled by typing a word beside them, where another would have struck them out."""

import re
from collections.abc import Sequence

from tipeline.tables.columns.directions import SAMPLE_ROWS
from tipeline.tables.columns.text_column import TextColumn
from tipeline.tables.common.grid import is_blank
from tipeline.tables.common.profile import kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import words_of

_MARKS = (
    "cancelled", "canceled", "cancel", "cxl", "voided", "void", "deleted", "duplicate", "spoilt", "spoiled", "ignore",
    "in error", "do not bill", "do not pay", "do not use", "do not invoice", "do not count", "storniert", "storno",
    "ungültig", "annulé", "annulée", "anulado", "anulada", "annullato", "annullata", "geannuleerd", "vervallen",
)  # fmt: skip
_MARK = re.compile(rf"(?<![^\W\d])(?<!not )(?:entered )?(?:{'|'.join(_MARKS)})(?![^\W\d])", re.IGNORECASE)
_STEMS = [mark for mark in _MARKS if not any(other != mark and other in mark for other in _MARKS)]
_WORD = re.compile(r"[^\W\d_]{4}")
_APART_BEFORE = re.compile(r"(^|[-–—(\[*:,;/.])\s*$")
_APART_AFTER = re.compile(r"\s*($|[-–—)\]*:,;/.!]|(by|on|see)\b|\d)", re.IGNORECASE)
_OVER_STATES = frozenset(
    ["status", "state", "stage", "outcome", "result", "type", "action", "event", "reason", "statut", "estado", "stato"]
)


def void_rows(columns: Sequence[TextColumn], body: list[int], ask: Asker) -> set[int]:
    """Those to leave out. A Status column that most rows fill is for the workflow to go by, and raises no question."""
    marked: dict[int, str] = {}
    for column in columns:
        every = "\n".join(column.texts).casefold()
        if not any(stem in every for stem in _STEMS) or _is_of_states(column):
            continue
        texts = {text for text in column.texts if _is_mark(text, in_margin=column.place not in ask.names)}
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


def _is_of_states(column: TextColumn) -> bool:
    sample = column.cells[:SAMPLE_ROWS]
    return bool(words_of(column.name) & _OVER_STATES) and sum(map(is_blank, sample)) * 2 < len(sample)


def _is_mark(text: str, *, in_margin: bool) -> bool:
    """The word stands by itself, and is no part of a description such as "Void fill" or "Fee for cancelled order"."""
    if not (found := _MARK.search(text)):
        return False
    before, after = text[: found.start()], text[found.end() :]
    stands_out = found[0].isupper() and not text.isupper()
    is_apart = _APART_BEFORE.search(before[-20:]) and _APART_AFTER.match(after)
    return bool(in_margin or stands_out or is_apart or not _WORD.search(f"{before} {after}"))


def _has_figure(columns: Sequence[TextColumn], at: int) -> bool:
    """A spoilt cheque without an amount changes no total."""
    cells = (column.cells[at] for column in columns if column.subject not in ("code", "date"))
    return any(kind_of(cell) == "number" and re.search("[1-9]", str(cell)) for cell in cells)
