"""Lines under a total that build on it: a tax or a discount, and what they come to together."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from tipeline.sdk import Value
from tipeline.tables.common.words import TAXES, plain
from tipeline.tables.editing.exact_numbers import rounds_to

_RATE = re.compile(r"(\d+(?:[.,]\d+)?) ?%")
_MOST_LINES = 6

Factors = dict[int, Decimal]
"""By the place of each line among those above, what it is multiplied by."""


class FooterLine(NamedTuple):
    value: Decimal
    cells: Sequence[Value]

    @property
    def rates(self) -> list[Decimal]:
        """Those that its label names."""
        found = (rate for cell in self.cells if type(cell) is str for rate in _RATE.findall(cell))
        return [Decimal(rate.replace(",", ".")) / 100 for rate in found]

    @property
    def is_tax(self) -> bool:
        return any(TAXES.intersection(plain(cell).split()) for cell in self.cells if type(cell) is str)


def stated_share(line: FooterLine, above: Sequence[FooterLine]) -> Factors | None:
    """Such as "VAT 20%", of a line above or of the last ones together."""
    places = range(len(above))
    bases = [[at] for at in reversed(places) if not above[at].rates] + [list(places[at:]) for at in places[:-1]]
    for rate, base in product(line.rates, bases):
        whole = sum((above[at].value for at in base), Decimal(0))
        for factor in (rate, -rate, rate / (1 + rate), 1 + rate, 1 - rate):
            if rounds_to(whole * factor, line.value) and (whole or line.is_tax):
                return dict.fromkeys(base, factor)
    return None


def likely_share(line: FooterLine, above: Sequence[FooterLine]) -> Factors | None:
    """A round percentage of the line above, which may be chance."""
    if not (above and above[-1].value and line.value):
        return None
    rate = round(line.value / above[-1].value * 200) / Decimal(200)
    return {len(above) - 1: rate} if abs(rate) < 1 and rounds_to(above[-1].value * rate, line.value) else None


def combination(line: FooterLine, above: Sequence[FooterLine]) -> Factors | None:
    """The last lines, added or taken off. Of one that is 0, only a tax is known to be added."""
    for start in range(max(len(above) - _MOST_LINES, 0), len(above)):
        first, *others = above[start:]
        if all(other.value or other.is_tax for other in others):
            for signs in product((1, -1), repeat=len(others)):
                together = first.value + sum(sign * other.value for sign, other in zip(signs, others, strict=True))
                if rounds_to(together, line.value) and (others or first.value):
                    return {at: Decimal(sign) for at, sign in enumerate((1, *signs), start)}
    return None
