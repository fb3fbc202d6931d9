"""Ranges that a formula goes through side by side, as SUMPRODUCT does. They have to stay equally long."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tipeline.tables.common.addresses import Area, find_area
from tipeline.tables.common.questions import Asker
from tipeline.tables.xlsx import formulas, functions
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.sheet import Sheet

_PAIRING = {
    "SUMPRODUCT", "SUMIF", "SUMIFS", "COUNTIFS", "AVERAGEIF", "AVERAGEIFS", "MAXIFS", "MINIFS", "XLOOKUP", "LOOKUP",
    "FILTER", "SORTBY", "CORREL", "SLOPE", "INTERCEPT", "RSQ", "PEARSON", "FORECAST", "FORECAST.LINEAR", "COVAR",
    "COVARIANCE.P", "COVARIANCE.S", "XIRR", "XNPV", "SUMXMY2",
}  # fmt: skip
_PARTS = re.compile(rf"{formulas.TOKEN.pattern}|[(),]", formulas.TOKEN.flags)


def equally_long(book: Book, home: Sheet, old: str, new: str, where: str, ask: Asker | None) -> str:
    """The new formula, in which the partners of the ranges that have changed their length have changed too."""
    before, after = ([token for token in formulas.tokens(text) if token["area"]] for text in (old, new))
    written = [token["area"] for token in after]
    for group in _side_by_side(old):
        areas = {at: (_area(before[at]), _area(after[at])) for at in group}
        lengths = {was.bottom - was.top: now.bottom - now.top for was, now in areas.values() if _grown(was, now)}
        for at, (was, now) in areas.items():
            if _grown(was, now) or was.bottom - was.top not in lengths:
                continue
            bottom = now.top + lengths[was.bottom - was.top]
            title = (formulas.sheets_in(after[at]) or [home.title])[0]
            sheets = (sheet for sheet in book.sheets if sheet.title.casefold() == title.casefold())
            if ask and any(any(sheet.filled(was._replace(top=was.bottom + 1, bottom=bottom))) for sheet in sheets):
                message = (
                    f"{where[0].upper()}{where[1:]} pairs the table's rows with {before[at][0]}. To stay as long, "
                    "that range has to take in the cells under it, which are not empty."
                )
                ask(f"pairs of {where}", message, {"extend": "They belong to the new rows: take them in"}, ())
            written[at] = formulas.with_rows(written[at], now.top, bottom)
    return formulas.with_areas(new, lambda _: written.pop(0))


def _area(token: re.Match[str]) -> Area:
    return find_area(token["area"]) or Area(0, 0, 0, 0)


def _grown(was: Area, now: Area) -> int:
    return (now.bottom - now.top) - (was.bottom - was.top)


def _side_by_side(text: str) -> Iterator[list[int]]:
    """Each group, as the places of its ranges among the formula's references to cells."""
    groups: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    calls: list[tuple[str, int, int]] = []
    """The name, place and current argument of each bracket that is open."""
    count = 0
    for part in _PARTS.finditer(text):
        if part["function"] or part[0] == "(":
            calls.append((functions.bare(part["function"] or ""), part.start(), 0))
        elif part[0] == ")":
            del calls[-1:]
        elif part[0] == "," and calls:
            calls[-1] = (*calls[-1][:2], calls[-1][2] + 1)
        elif part["area"]:
            takers = (call for call in reversed(calls) if call[0] in _PAIRING or call[0] in functions.RANGE_ARGUMENTS)
            name, start, argument = next(takers, ("", -1, 0))
            if ":" in part["area"]:
                groups[start, 0 if name in _PAIRING else argument].append(count)
            count += 1
    return (group for group in groups.values() if len(group) > 1)
