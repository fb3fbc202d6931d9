"""A ditto mark stands for the cell above it."""

from itertools import accumulate

from tipeline.actions._tabular.grid import is_blank
from tipeline.actions._tabular.profile import Cells
from tipeline.actions._tabular.text_column import TextColumn
from tipeline.actions._tabular.words import words_of
from tipeline.sdk import Value

_MARKS = ('"', "''", "〃", "”", "“", "„", '-"-', '- " -', "-„-", "ditto", "Ditto", "dito", "dto.", "do.", "idem")
_UNITS = frozenset(("unit", "units", "uom", "einheit", "unite", "symbol", "character"))
"""Under such a heading, the mark may mean inches, or itself."""


def without_dittos(column: TextColumn) -> Cells | None:
    """None if the column has no such marks."""
    marks = {mark for mark in _MARKS if mark in column.spellings}
    if not marks or words_of(column.name) & _UNITS:
        return None

    def meant(above: Value, cell: Value) -> Value:
        return above if type(cell) is str and cell in marks and not is_blank(above) else cell

    return list(accumulate(column.cells, meant))
