"""Tells the formulas that add up other rows from those that calculate a value of their own row."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from tipeline.tables.common.addresses import Area, find_area, letters

_TOKEN = re.compile(
    r"""  "[^"]*" | (?P<foreign>(?:'[^']*'|[\w.]+)![$\w:]+ | \[[^\]]*\]+) | (?P<function>[\w.]+)\(
        | (?P<area>\$?[A-Z]{1,3}(?:\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?|:\$?[A-Z]{1,3}))\b
        | (?P<number>[\d.]+) | (?P<name>[\w.]+) | (?P<operator>[-+*/^&<>])""",
    re.VERBOSE,
)
_TOTALS = {"SUBTOTAL", "AGGREGATE"}
_COUNTERS = {"MAX", "COUNT", "COUNTA"}
_AGGREGATES = {"SUM", "SUMIF", "SUMIFS", "SUMPRODUCT", "AVERAGE", "AVERAGEIF", "MEDIAN", "MIN", "COUNTIF"}
_AGGREGATES |= _TOTALS | _COUNTERS
_OTHER_SHEET = Area(-1, -1, -1, -1)


class _Terms(NamedTuple):
    areas: list[Area]
    words: set[str]
    """Its functions and operators, and "0" if it has a number."""


def may_be_sum(formula: str, column: int) -> bool:
    """A quick test that spares most formulas a closer look."""
    own, other = _mentions(column)
    return own.search(formula) is not None and ("(" in formula or other.search(formula) is None)


def sum_cells(formulas: Mapping[tuple[int, int], str]) -> tuple[set[tuple[int, int]], set[int]]:
    """All, and the rows of those that only pick some cells, as a bundle's price does. Formulas are in A1 notation."""
    likely = {cell: _terms(text, *cell) for cell, text in formulas.items() if may_be_sum(text, cell[1])}
    found = {cell: terms for cell, terms in likely.items() if _adds_up(terms, *cell)}
    filled_down = set()
    for (row, column), upper in found.items():
        lower = found.get((row + 1, column))
        if lower and _is_chain(upper, lower, row, column):
            filled_down |= {(row, column), (row + 1, column)}
    sums = found.keys() - filled_down
    for (row, column), terms in sorted(likely.items()) if sums else ():  # Such as the tax on the total above it.
        if (row - 1, column) in sums and all(area[:2] == area[2:] and area[:2] in sums for area in terms.areas):
            sums.add((row, column))
    picked = {area[:2] for cell in sums for area in likely[cell].areas if area[:2] == area[2:]}
    firm = {
        cell[0]
        for cell in sums
        if cell in picked or likely[cell].words & _AGGREGATES or any(area[:2] in sums for area in likely[cell].areas)
    }
    return sums, {row for row, _ in sums} - firm


@cache
def _mentions(column: int) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Of this column, and of any other."""
    own = rf"{letters(column)}(?:\$?\d|:)"
    return re.compile(rf"(?<![A-Z]){own}", re.I), re.compile(rf"(?<![A-Z])(?!{own})[A-Z]", re.I)


def _terms(formula: str, row: int, column: int) -> _Terms:
    areas, words = [], set()
    for token in _TOKEN.finditer(formula.upper()):
        if token["area"] or token["foreign"] or token["name"]:
            areas.append((token["area"] and find_area(token["area"])) or _OTHER_SHEET)
        elif token.lastgroup:
            words.add("0" if token["number"] else token[token.lastgroup])
    return _Terms([area for area in areas if area != (row, column, row, column)], words)


def _adds_up(terms: _Terms, row: int, column: int) -> bool:
    areas, words = terms
    own = [area for area in areas if area.left <= column <= area.right and (area.top, area.bottom) != (row, row)]
    if not own:
        return False
    only_own = len(own) == len(areas)
    if words & _TOTALS:
        return True
    if words & {"INDEX", "OFFSET"}:  # As in SUM(C2:OFFSET(C9,-1,0)), which ends on the row above.
        words = words - {"-", "0"}
    if "ROUND" in words:
        words = words - {"ROUND", "0"}
    if "-" in words and ("0" in words or not only_own or any(area.top > row for area in own)):
        return False  # What is left of a given total, as in a row "Other".
    if "*" in words and "SUMPRODUCT" not in words:
        return False  # A share of the others, such as 10% for the unforeseen, is an amount of its own.
    if words & _COUNTERS and {"+", "0"} <= words:
        return False  # The next serial number.
    if words & _AGGREGATES:
        return only_own or any(area.bottom > area.top for area in own)
    return only_own and len(own) > 1 and words <= {"+", "-"}


def _is_chain(upper: _Terms, lower: _Terms, row: int, column: int) -> bool:
    """Whether the lower formula is a copy of the upper one, and one of them builds on the other."""
    if upper.words != lower.words or upper.words & _TOTALS or len(upper.areas) != len(lower.areas):
        return False
    pairs = list(zip(upper.areas, lower.areas, strict=True))
    return all(b.top - a.top in (0, 1) and b.bottom - a.bottom in (0, 1) for a, b in pairs) and any(
        b.holds(row, column) or a.holds(row + 1, column) for a, b in pairs
    )
