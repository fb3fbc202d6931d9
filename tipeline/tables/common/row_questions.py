"""Questions about some rows of a table that has been read."""

from collections.abc import Mapping

from tipeline.sdk import Choice, Context, Question, Row, display
from tipeline.tables.common.gaps import forgotten, is_figure
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.questions import Asker

FEWEST_ROWS = 4
"""A shorter table does not show that a total or a join needs every row."""
_SHOWN = 10
_LONGEST_CELL = 60
_TABLE_FILES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".csv", ".tsv", ".txt", ".pdf", ".json")


def without_key(rows: list[Row], name: str) -> list[int]:
    """This gives the places of the few rows that have a figure, but nothing in a column that the others fill."""
    empty = forgotten(rows, name) if len(rows) >= FEWEST_ROWS else []
    return [at for at in empty if any(is_figure(heading, cell) for heading, cell in rows[at].items())]


def confirm_skipping(
    run: Context, rows: list[Row], name: str, places: list[int], answers: Mapping[str, str] | None
) -> None:
    message = (
        f"{rows_named(rows, places, '')} has nothing under “{name}”, which the other rows fill. "
        "If the figure was forgotten, fill it in."
    )
    answer_about(run, f"empty “{name}”", message, {"skip": "Leave it out of the total"}, rows, places, answers)


def rows_named(rows: list[Row], places: list[int], table: str) -> str:
    more = f" (and {len(places) - 1:,} more)" * (len(places) > 1)
    return f"Row {places[0] + 1}{f' of {table}' * bool(table)}{origin_of(rows[places[0]])}{more}"


def file_of(row: Row) -> str:
    """The reader of a folder puts the file's name under File, or under another name in the last column."""
    cell = row.get("File", next(reversed(row.values()), None))
    return cell if isinstance(cell, str) and cell.lower().endswith(_TABLE_FILES) else ""


def origin_of(row: Row) -> str:
    """A row does not know its number in its file, so its first cells tell which it is."""
    if not (file := file_of(row)):
        return ""
    cells = [text for cell in row.values() if 0 < len(text := display(cell)) <= _LONGEST_CELL and text != file]
    return f" (in {file}, the row “{', '.join(cells[:3])}”)"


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
