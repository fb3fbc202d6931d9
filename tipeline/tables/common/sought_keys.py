"""A test for one customer would miss the rows that spell the name in another way, or leave it out."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeAlias

from tipeline.sdk import Context, Row
from tipeline.sdk.same_text import text_key
from tipeline.sdk.series import is_date
from tipeline.sdk.yes_no import is_answer
from tipeline.tables.common.gaps import NOT_YET
from tipeline.tables.common.row_questions import answer_about, rows_named, without_key
from tipeline.tables.common.similar_keys import SimilarKeys, similar_pairs

Cells: TypeAlias = dict[int, str]
"""By the place of a row, another text for its cell."""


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
    wanted = {text_key(text): text for text in sought if text.strip() and not is_answer(text) and not is_date(text)}
    if not wanted:
        return {}
    meant: Cells = {}
    if not (keys := SimilarKeys(run, answers)).is_off:
        texts = [cell if type(cell := row.get(name)) is str else "" for row in rows]
        spelled = {text: text_key(text) for text in dict.fromkeys(texts)}
        for own, other in similar_pairs(dict.fromkeys(spelled.values()), wanted):
            places = [at for at, text in enumerate(texts) if spelled[text] == own]
            cells, where = dict.fromkeys(places, wanted[other]), f"row {places[0] + 1}{f' of {table}' * bool(table)}"
            if places[0] not in meant and matters(cells) and keys.is_meant(texts[places[0]], wanted[other], where):
                meant |= cells
    # Where the test is for "paid" or "done", an empty cell says that it has not happened.
    for text in (text for key, text in wanted.items() if asks_about_empty and key not in NOT_YET):
        if not (places := without_key(rows, name)):
            break
        if matters(dict.fromkeys(places, text)):
            message = (
                f"{rows_named(rows, places, table)} has a figure but nothing under “{name}”, so a test for a text "
                "there would miss it. To count it, fill in that cell."
            )
            answer_about(run, f"empty “{name}”", message, {"skip": "Go on without it"}, rows, places, answers)
            break
    return meant


def with_cells(rows: list[Row], name: str, cells: Cells) -> list[Row]:
    return [row | {name: cells[at]} if at in cells else row for at, row in enumerate(rows)] if cells else rows
