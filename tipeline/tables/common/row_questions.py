"""Questions about some rows of a table that has been read."""

from collections.abc import Mapping

from tipeline.sdk import Choice, Context, Question, Row
from tipeline.tables.common.gaps import forgotten, is_figure
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.questions import Asker

FEWEST_ROWS = 4
"""A shorter table does not show that a total or a join needs every row."""
_SHOWN = 10


def without_key(rows: list[Row], name: str) -> list[int]:
    """This gives the places of the few rows that have a figure, but nothing in a column that the others fill."""
    empty = forgotten(rows, name) if len(rows) >= FEWEST_ROWS else []
    return [at for at in empty if any(is_figure(heading, cell) for heading, cell in rows[at].items())]


def confirm_skipping(
    run: Context, rows: list[Row], name: str, places: list[int], answers: Mapping[str, str] | None
) -> None:
    message = (
        f"{rows_named(places, '')} has nothing under “{name}”, which the other rows fill. "
        "If the figure was forgotten, fill it in."
    )
    answer_about(run, f"empty “{name}”", message, {"skip": "Leave it out of the total"}, rows, places, answers)


def rows_named(places: list[int], table: str) -> str:
    return f"Row {places[0] + 1}{f' of {table}' * bool(table)}{f' (and {len(places) - 1:,} more)' * (len(places) > 1)}"


def answer_about(
    run: Context,
    topic: str,
    message: str,
    choices: dict[str, str],
    rows: list[Row],
    places: list[int],
    answers: Mapping[str, str] | None,
) -> str:
    if (given := Asker(Grid("", []), run.ask, answers or {}).knows(topic)) in choices:
        return str(given)
    buttons = [Choice(key, label, {"answers": {topic: key}}) for key, label in choices.items()]
    return run.ask(Question(topic, message, buttons, [{"Row no.": at + 1} | rows[at] for at in places[:_SHOWN]]))
