"""The rows under a form's headings that only show how to fill it in."""

import re

from tipeline.sdk import display
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.profile import Cells, filled, typed_columns
from tipeline.tables.common.questions import Asker

_MOST_SAMPLES = 3
_ROWS_COMPARED = 50
_WORD = r"(example|sample|beispiel|muster|exemple|ejemplo|esempio|exemplo|voorbeeld)( ?(row|entry|line|only|zeile))?"
_FOR_EXAMPLE = re.compile(
    rf"\W*(e\. ?g\b|eg[.:]|ex:|for example\b|z\. ?b\.|bsp\.|p\. ?(ex|ej)\.|bijv\.)|.*[(\[]{_WORD}[)\]]", re.IGNORECASE
)
_CALLED_SO = re.compile(rf"\W*{_WORD}(\W*$|:| [-–] )|\W*example \d$", re.IGNORECASE)


def without_samples(grid: Grid, body: list[int], ask: Asker) -> list[int]:
    rows = [grid.rows[at] for at in body[:_ROWS_COMPARED]]
    count = next((n for n, row in enumerate(rows) if not _marks(row)), len(rows))
    if not 0 < count <= _MOST_SAMPLES:
        return body
    marks = [_marks(row) for row in rows]
    if not marks[0].keys().isdisjoint(place for later in marks[count:] for place in later):
        return body  # Such as the kind "Sample" among orders.
    lead, typed = min(ask.names, default=0), typed_columns(rows[count:])

    def is_clear(found: dict[int, bool]) -> bool:
        return len(found) > 1 or any(at in typed or at not in ask.names or (at == lead and found[at]) for at in found)

    message = f"{grid.where(body[0]).capitalize()} of {grid.name} may only show how to fill in the table. What is it?"
    choices = {"leave": "An example: leave it out", "read": "Data: read it"}
    if all(map(is_clear, marks[:count])) or ask("example", message, choices, body[: count + 2]) == "leave":
        return body[count:]
    return body


def is_sample(row: Cells) -> bool:
    return any(_marks(row).values())


def _marks(row: Cells) -> dict[int, bool]:
    """The cells that speak of an example, each with whether it can mean nothing else."""
    texts = {at: display(row[at]).strip()[:200] for at in filled(row) if type(row[at]) is str}
    return {
        at: is_plain
        for at, text in texts.items()
        if (is_plain := bool(_FOR_EXAMPLE.match(text))) or _CALLED_SO.match(text)
    }
