"""What every file format is read into, before anything is known about headings and types."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import starmap
from typing import Literal, TypeAlias, TypeVar

from tipeline.sdk import Value
from tipeline.tables.common.addresses import Area

EPOCH_1900 = datetime(1899, 12, 30)
EPOCH_1904 = datetime(1904, 1, 1)
_MANY_CELLS = 100_000
_Mark = TypeVar("_Mark")

Percent: TypeAlias = Literal["fraction", "literal"]
"""Whether a cell that shows 8% holds 0.08, or holds 8 and has the sign as a text in its format."""
Blocks: TypeAlias = dict[int, list[str]]
"""By the row at which the headings are repeated, the lines of the title there. The first block is at 0."""

ANOTHER_TABLE = "another table"
"""A reason in `left_out`."""


@dataclass
class Grid:
    name: str
    """As messages name it."""
    rows: list[list[Value]]
    """An empty cell is "". Rows may differ in length."""
    unit: Literal["line", "row", "item"] = "row"
    numbers: Sequence[int] | None = None
    """What the user calls each row, where that is not its position counted from 1."""
    delimiter: str = ""
    merged: list[Area] = field(default_factory=list)
    epoch: datetime = EPOCH_1900
    filtered: set[int] = field(default_factory=set)
    """The rows that an active filter hides."""
    struck: set[tuple[int, int]] = field(default_factory=set)
    """By row and column, the cells that are struck out, or whose note has a word such as Cancelled."""
    sums: set[int] = field(default_factory=set)
    """The rows in which a formula such as SUM or SUBTOTAL takes in other rows of its own column."""
    sum_cells: set[tuple[int, int]] = field(default_factory=set)
    """By row and column, those formulas."""
    lone_sums: set[int] = field(default_factory=set)
    """Those of them, such as =C2+C3, that only pick some cells and have nothing to do with the other sums."""
    signs: dict[int, dict[int, str]] = field(default_factory=dict)
    """By column and row, the text that a number's format shows beside it, such as "Cr" or "$"."""
    percents: dict[int, dict[int, Percent]] = field(default_factory=dict)
    """By column and row, the numbers that their format shows with a % sign."""
    decimals: dict[int, int] = field(default_factory=dict)
    """By column, the most decimals that a format with a sign or a % shows."""
    typed_units: dict[int, str] = field(default_factory=dict)
    """By column, the unit that was typed beside every figure."""
    reversed_signs: dict[int, set[int]] = field(default_factory=dict)
    """By column, the rows whose format shows a number with the other sign, as 50 in -50 or (50)."""
    codes: set[int] = field(default_factory=set)
    """The columns whose numbers are shown with leading zeros. Those cells hold the text that they show."""
    errors: dict[tuple[int, int], str] = field(default_factory=dict)
    """By row and column, the cells that hold an error. Each also has its text, such as "#DIV/0!", in `rows`."""
    has_whole_rows: bool = False
    """The lines of wrapped cells are joined already, as in a PDF's table."""
    blocks: Blocks = field(default_factory=dict)
    """Where the repeated headings and their titles are not among the rows, as in a PDF's table."""
    left_out: dict[int, str] = field(default_factory=dict)
    """By row, why the reader has not taken it as data."""
    beside: str = ""
    """The columns that the reader has left out, as a message names them."""
    region: str = ""
    """The country of the step's locale, or else the user's."""

    def leave_out(self, rows: Iterable[int], reason: str) -> None:
        self.left_out |= dict.fromkeys(rows, reason)

    def narrowed(self, body: list[int], rest: list[int], reason: str) -> list[int]:
        """Gives the `rest`, and notes why the other rows are left out."""
        if len(rest) < len(body):
            self.leave_out(set(body).difference(rest), reason)
        return rest

    def number(self, index: int) -> int:
        return self.numbers[index] if self.numbers else index + 1

    def where(self, *indexes: int) -> str:
        """Such as "line 4", "rows 1 to 4" or "rows 2, 7 and 9"."""
        numbers = [self.number(index) for index in indexes]
        if len(numbers) == 1:
            return f"{self.unit} {numbers[0]}"
        if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
            return f"{self.unit}s {numbers[0]} to {numbers[-1]}"
        return f"{self.unit}s {listed(list(map(str, numbers)))}"

    def drop_padding(self) -> None:
        """One stray cell far from a table gives a sheet millions of empty ones, which each search would go through."""
        rows, width = self.rows, len(self.rows[0]) if self.rows else 0
        sample = rows[:: len(rows) // 20 + 1]
        if len(rows) * width < _MANY_CELLS or sum(row.count("") for row in sample) < len(sample) * width * 0.8:
            return
        empty, merged = [""] * width, max((area.right + 1 for area in self.merged), default=0)
        for row in rows:
            end = 0 if row == empty else width
            while end > merged and row[(half := max(end // 2, merged)) : end] == empty[half:end]:
                end = half
            del row[end:]

    def move_cells(self, rows: Collection[int], places: Mapping[int, int]) -> None:
        """In those rows, to the new place of each column, with all that is known about them."""
        width = max(places.values()) + 1
        for at in rows:
            moved = {places[place]: cell for place, cell in enumerate(self.rows[at]) if place in places}
            self.rows[at] = [moved.get(place, "") for place in range(width)]

        def new(row: int, place: int) -> tuple[int, int]:
            return row, places.get(place, place) if row in rows else place

        def by_column(old: dict[int, dict[int, _Mark]]) -> dict[int, dict[int, _Mark]]:
            marks: dict[int, dict[int, _Mark]] = {}
            for place, column in old.items():
                for row, mark in column.items():
                    marks.setdefault(new(row, place)[1], {})[row] = mark
            return marks

        self.signs, self.percents = by_column(self.signs), by_column(self.percents)
        self.struck = set(starmap(new, self.struck))
        self.errors = {new(*cell): text for cell, text in self.errors.items()}
        self.merged = [
            area._replace(left=(at := new(area.top, area.left)[1]), right=at) if area.left == area.right else area
            for area in self.merged
        ]

    def fill_merged(self) -> None:
        for area in self.merged:
            if area.top < len(self.rows) and area.left < len(self.rows[area.top]):
                value = self.rows[area.top][area.left]
                for row in self.rows[area.top : area.bottom + 1]:
                    span = slice(area.left, area.right + 1)
                    row[span] = [value] * len(row[span])


def is_blank(cell: Value) -> bool:
    return cell.__class__ is str and not cell.strip()


def listed(names: Sequence[str], most: int = 5) -> str:
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
