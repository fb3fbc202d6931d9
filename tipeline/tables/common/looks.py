"""A column may show its numbers as percentages or with a currency, and a letter should print them that way too."""

from collections.abc import Sequence
from typing import NamedTuple

from tipeline.sdk.currencies import sign_of
from tipeline.tables.common.grid import Grid, is_blank
from tipeline.tables.common.profile import cell_at

_SAMPLE = 200


class NumberLook(NamedTuple):
    sign: str
    """This is % or the sign of a currency."""
    decimals: int
    """The cells' format shows so many. It is 0 if there is no format."""

    def spelled(self) -> str:
        return f"{self.decimals} {self.sign}"

    @classmethod
    def read(cls, text: str) -> "NumberLook":
        decimals, _, sign = text.partition(" ")
        return cls(sign, int(decimals))


def look_of(grid: Grid, body: Sequence[int], place: int, currency: str) -> NumberLook | None:
    """A column has a look if most of its cells show the sign."""
    cells = {at: cell for at in body[:_SAMPLE] if not is_blank(cell := cell_at(grid.rows[at], place))}
    texts = [cell for cell in cells.values() if isinstance(cell, str)]
    percents = len(cells.keys() & grid.percents.get(place, {}).keys()) + sum(text.endswith("%") for text in texts)
    marks = [grid.signs.get(place, {}).get(at, "") for at in cells]
    amounts = sum(bool(sign_of(text)) for text in [*texts, *marks]) if currency else 0
    sign = "%" if percents * 2 > len(cells) else currency if amounts * 2 > len(cells) else ""
    return NumberLook(sign, grid.decimals.get(place, 0)) if sign else None
