"""A remark that is typed beside a row may say that the row does not count, whatever its words."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from tipeline.sdk import Context, Row, Value
from tipeline.tables.common.gaps import is_figure
from tipeline.tables.common.row_questions import answer_about, rows_named
from tipeline.tables.common.void_marks import is_void_mark

_UNHEADED = re.compile(r"Column [A-Z]{1,3}")
_OVER_NOTES = re.compile(r"(notes?|remarks?|comments?|bemerkung(en)?|notiz|remarques?|notas?)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2}")
_NO_ACRONYM = re.compile(r"[^\W\d_]{4}(?:[^\W\d_]| [^\W\d_]{2})|[^\W\d_]{2} [^\W\d_]{4}")
_MOST_REMARKS = 5
_SHORT_NOTE = 3
REMARK_CHOICES = {"count": "Yes: it counts", "leave": "No: leave it out"}


def lone_remarks(cells: Sequence[Value], *, has_heading: bool = False) -> dict[str, list[int]]:
    """Each with its places. Where notes are usual, only those count that stand out by their capitals."""
    found: dict[str, list[int]] = {}
    for at, cell in enumerate(cells):
        if type(cell) is str and _WORD.search(cell):
            found.setdefault(cell.strip(), []).append(at)
    count = sum(cell not in (None, "") for cell in cells)
    if has_heading or len(found) > _MOST_REMARKS or count > max(len(cells) // 2, 1):
        found = {text: places for text, places in found.items() if text.isupper() and _NO_ACRONYM.search(text)}
        if len(found) > _MOST_REMARKS or sum(map(len, found.values())) > max(len(cells) // 5, 1):
            return {}
    return found


def cancels(text: str, heading: str | None) -> bool:
    """Whether the reader asks about it. A short note, such as "Trip cancelled", is about its own row."""
    is_about_row = heading is None or (_OVER_NOTES.fullmatch(heading) and len(text.split()) <= _SHORT_NOTE)
    return is_void_mark(text, in_margin=bool(is_about_row))


def remark_topic(text: str) -> str:
    return f"remark “{text}”"


def remark_columns(rows: list[Row]) -> list[str]:
    names = [name for name in (rows[0] if rows else ()) if _UNHEADED.fullmatch(name) or _OVER_NOTES.fullmatch(name)]
    return names if names and len(names) < len(rows[0]) else []


def note_use(run: Context, name: str) -> None:
    """The workflow goes by that column itself, so later steps do not ask about it."""
    run.note_look(f"{name} (use)", "used", [1])


def remarks_in(run: Context, rows: list[Row], used: Collection[str] = ()) -> dict[str, list[int]]:
    """Those beside a figure. The reader has asked about words such as CANCELLED."""
    found: dict[str, list[int]] = {}
    for name in remark_columns(rows):
        if name.casefold() in map(str.casefold, used):
            note_use(run, name)
        elif not run.look_of(f"{name} (use)", 1):
            cells = [row.get(name) for row in rows]
            heading = None if _UNHEADED.fullmatch(name) else name
            for text, places in lone_remarks(cells, has_heading=bool(heading)).items():
                places = [at for at in places if any(is_figure(*cell) for cell in rows[at].items())]
                if places and not cancels(text, heading):
                    found.setdefault(text, []).extend(places)
    return found


def places_to_leave(
    run: Context,
    rows: list[Row],
    remarks: Mapping[str, list[int]],
    answers: Mapping[str, str] | None,
    matters: Callable[[list[int]], bool] = lambda _: True,
    table: str = "",
) -> set[int]:
    left: set[int] = set()
    for text, places in remarks.items():
        if matters(places):
            message = f"{rows_named(rows, places, table)} has “{text}” typed beside it. Does such a row count?"
            if answer_about(run, remark_topic(text), message, REMARK_CHOICES, rows, places, answers) == "leave":
                left.update(places)
    return left


def without(rows: list[Row], places: Collection[int]) -> list[Row]:
    gone = set(places)
    return [row for at, row in enumerate(rows) if at not in gone] if gone else rows


def with_remarks_settled(
    run: Context, rows: list[Row], used: Collection[str], answers: Mapping[str, str] | None
) -> list[Row]:
    return without(rows, places_to_leave(run, rows, remarks_in(run, rows, used), answers))
