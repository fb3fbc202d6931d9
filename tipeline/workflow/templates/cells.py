"""A value that a template takes from a row is judged by the other cells of its column."""

from tipeline.sdk import Value, display
from tipeline.sdk.row_checks import row_checks
from tipeline.sdk.same_text import only_alike
from tipeline.sdk.yes_no import is_answer


def _heading(row: Value, name: Value) -> str | None:
    if type(row) is not dict:
        return None
    return heading if (heading := display(name)) in row else only_alike(heading, row)


def in_its_column(text: str, row: Value, name: Value) -> Value:
    """Returns a text that is tested on its own. In a column of Yes and No, "part" is marked as being neither."""
    if (is_answer(text) and len(text.strip()) > 1) or not text.strip() or (heading := _heading(row, name)) is None:
        return text
    is_the_cell = type(cell := row[heading]) is str and cell.strip().casefold() == text.strip().casefold()
    return checks.marked_answer(row, heading) if is_the_cell and (checks := row_checks()) else text


def confirm_hole(row: Value, name: Value) -> None:
    if (heading := _heading(row, name)) is not None and (checks := row_checks()):
        checks.confirm_hole(row, heading)
