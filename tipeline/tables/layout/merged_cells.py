"""Cells that are merged down a column count for each of their rows."""

from tipeline.sdk import display
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.profile import cell_at, filled, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import subject_of


def fill_down(grid: Grid, first: int, ask: Asker) -> None:
    """From the row `first` on. An amount would then be added up several times, so that is asked."""
    areas = [area for area in grid.merged if first <= area.top < min(area.bottom, len(grid.rows))]
    # A row that is empty but for such a cell only makes the one above it taller.
    targets = [
        [at for at in range(a.top + 1, min(a.bottom + 1, len(grid.rows))) if filled(grid.rows[at])] for a in areas
    ]
    answers: dict[int, str] = {}
    for area, rows in zip(areas, targets, strict=True):
        value, name = cell_at(grid.rows[area.top], area.left), ask.names.get(area.left, "")
        if rows and kind_of(value) == "number" and subject_of(name) in ("money", "count") and area.left not in answers:
            answers[area.left] = ask(
                f"merged cells in “{name}”",
                f"In {grid.name}, the {display(value)} under “{name}” is merged over {grid.where(area.top, *rows)}. "
                "Does it count once, or for each row?",
                {"once": "Once, in the first row", "each": "For each row"},
                [area.top, *rows],
            )
        if answers.get(area.left) != "once":
            for at in rows:
                grid.rows[at] += [""] * (area.left + 1 - len(grid.rows[at]))
                grid.rows[at][area.left] = value
