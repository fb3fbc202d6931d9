"""A total that is a typed number rather than a formula."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, TypeAlias

from tipeline.tables.editing.footer_lines import Factors

Rule: TypeAlias = Literal["sum", "count", "average", "last", "lines"]
Cell: TypeAlias = tuple[int, int]


@dataclass(eq=False)
class TypedTotal:
    cell: Cell
    """Where it was found."""
    column: int
    """The one that it stands for."""
    value: Decimal
    rule: Rule | None
    """None if nothing explains it."""
    figures: dict[int, Decimal | None]
    """What it is made of, by row."""
    place: int
    """The row that it is on by now."""
    above: list["TypedTotal"] = field(default_factory=list)
    """The lines between it and the rows."""
    factors: Factors | None = None
    """How it follows from those lines. Without a rule, how it might."""
    signs: Mapping[int, int] = field(default_factory=dict)
    """Of a balance: the other columns that it adds or takes off."""
    is_formula: bool = False
    """Then it is followed only for the typed lines that build on it."""
    around: tuple[str, str] | None = None
    """The text before and after it, in a label such as Total (2 items)."""
    spelled: str = ""
    """How it is written there, such as 2,925.00."""
    currency: str = ""
    """The sign that stands before those digits, and after a minus."""
    label: str = ""
    """Of one of which only the value tells that it is about the rows. It changes only if the user agrees."""
    only: tuple[int, Hashable] | None = None
    """The column and the key of the rows that it is for."""

    @property
    def sources(self) -> Mapping[int, int]:
        return self.signs or {self.column: 1}

    def follows(self, columns: Collection[int]) -> bool:
        """Whether it depends on the values in one of them. The number of rows does not."""
        return self.rule != "count" and not self.sources.keys().isdisjoint(columns)
