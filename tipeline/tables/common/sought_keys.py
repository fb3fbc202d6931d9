"""A test for one customer would miss the rows that spell the name in another way, or leave it out."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TypeAlias

from tipeline.sdk import Context, Row, Value, display
from tipeline.sdk.same_text import text_key
from tipeline.sdk.series import is_blank, is_date
from tipeline.sdk.yes_no import is_answer
from tipeline.tables.common.gaps import NOT_YET, are_few, forgotten
from tipeline.tables.common.row_questions import FEWEST_ROWS, answer_about, rows_named, without_key
from tipeline.tables.common.similar_keys import SimilarKeys, similar_pairs
from tipeline.tables.common.void_marks import is_void_mark
from tipeline.tables.common.words import is_placeholder

Cells: TypeAlias = dict[int, str]
"""By the place of a row, another text for its cell."""
_NOT_YES = re.compile(r"(no|not|un|part|pending|await|maybe|tb[acd]|exempt).*")
_OVER_MARKS = re.compile(r"status|state|stage", re.IGNORECASE)
"""Where such a column has one word only, an empty cell means that the row is still open."""
_NO = ("no", "n", "false")
_TICKS = ("ok", "okay", "x", "1")


def respelled(
    run: Context,
    rows: list[Row],
    name: str,
    sought: Collection[str],
    matters: Callable[[Cells], bool],
    answers: Mapping[str, str] | None,
    table: str = "",
    *,
    asks_about_empty: bool = True,
) -> Cells:
    """This gives the cells that mean a sought text. `matters` tells whether other cells would change the result."""
    wanted = {text_key(text): text for text in sought if text.strip() and not is_date(text)}
    if not wanted:
        return {}
    meant: Cells = {}
    if not (keys := SimilarKeys(run, answers)).is_off:
        texts = [cell if type(cell := row.get(name)) is str else "" for row in rows]
        spelled = {text: text_key(text) for text in dict.fromkeys(texts)}
        names = [key for key in wanted if not is_answer(key)]
        pairs = [*similar_pairs(dict.fromkeys(spelled.values()), names)] if names else []
        pairs += _other_void_marks(spelled.values(), wanted)
        for own, other in dict.fromkeys([*pairs, *_odd_answers([spelled[text] for text in texts if text], wanted)]):
            places = [at for at, text in enumerate(texts) if spelled[text] == own]
            cells, where = dict.fromkeys(places, wanted[other]), f"row {places[0] + 1}{f' of {table}' * bool(table)}"
            if places[0] not in meant and matters(cells) and keys.is_meant(texts[places[0]], wanted[other], where):
                meant |= cells
    # Where the test is for "paid" or "done", an empty cell says that it has not happened.
    for text in (text for key, text in wanted.items() if asks_about_empty and key not in NOT_YET):
        is_yes_or_no = is_answer(text) and len(rows) >= FEWEST_ROWS
        places = _unanswered(rows, name) if is_yes_or_no else [] if is_answer(text) else without_key(rows, name)
        is_a_mark = places and all(
            is_blank(cell := row.get(name)) or text_key(display(cell)) == text_key(text) for row in rows
        )
        if places and not (is_a_mark and _OVER_MARKS.fullmatch(name)) and matters(dict.fromkeys(places, text)):
            message = (
                f"{rows_named(rows, places, table)} has {'a figure but ' * (not is_yes_or_no)}nothing under “{name}”, "
                "so a test for a text there would miss it. To count it, fill in that cell."
            )
            answer_about(run, f"empty “{name}”", message, {"skip": "Go on without it"}, rows, places, answers)
            break
    return meant


def _other_void_marks(texts: Iterable[str], wanted: Collection[str]) -> list[tuple[str, str]]:
    """A test for Cancelled may mean Void too."""
    sought = next((key for key in wanted if is_void_mark(key, in_margin=False)), None)
    others = (text for text in texts if sought and text not in wanted and is_void_mark(text, in_margin=False))
    return [(text, sought) for text in others if sought]


def _unanswered(rows: list[Row], name: str) -> list[int]:
    """Where other rows say No, an empty cell is no way to say so, even under a heading such as Approved."""
    empty = [at for at, row in enumerate(rows) if is_blank(row.get(name))]
    if are_few(len(empty), len(rows)) and any(text_key(display(row.get(name))) in _NO for row in rows):
        return empty
    return forgotten(rows, name)


def _odd_answers(cells: list[str], wanted: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each rare text in a column of two answers, with the sought answer that it may mean.

    Among Yes and No, any word may mean yes. In another language, one does that has the letters of the sought answer.
    """
    counts = Counter(cells)
    usual = dict(counts.most_common(2))
    are_answers = sum(count for text, count in counts.items() if is_answer(text)) * 3 >= len(cells) * 2
    if not are_answers and sum(usual.values()) * 3 < len(cells) * 2:
        return
    for text, count in counts.items():
        is_odd = text in _TICKS or (are_few(count, len(cells)) and not is_placeholder(text))
        if text in wanted or is_answer(text) or not is_odd:
            continue
        for key in wanted:
            is_slip = key in usual and key.isalpha() and len(key) > 1 and set(filter(str.isalnum, text)) == set(key)
            if is_slip or (are_answers and is_answer(key) and not _NOT_YES.fullmatch(text)):
                yield text, key


def with_cells(rows: list[Row], name: str, cells: Mapping[int, Value]) -> list[Row]:
    return [row | {name: cells[at]} if at in cells else row for at, row in enumerate(rows)] if cells else rows
