"""Figures that are typed with a word: 23 miles under Miles, a whole column of 45p per mile, or nil."""

import re
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal

from tipeline.sdk import Row, Value, number_parser
from tipeline.sdk.durations import time_unit
from tipeline.tables.columns.money import unit_key
from tipeline.tables.columns.time_columns import is_in_hours
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.measures import measure_in, measure_of, per_unit
from tipeline.tables.common.prices import period_of
from tipeline.tables.common.profile import Cells, cell_at, filled, kind_of
from tipeline.tables.common.scales import scale_of
from tipeline.tables.common.words import DITTO_MARKS, label_of, plain, subject_of

_FIGURE = r"(?P<figure>[-£$€]{0,2}\d(?:[\d.,]{0,18}\d)?)"
_WORD = r"[^\W\d_]{1,12}"
_WITH_WORD = re.compile(rf"{_FIGURE}\s?(?P<unit>{_WORD})??(?:(?: per | an? | ?/ ?)(?P<per>{_WORD}))?\.?(?<!\d)")
_ZEROS = frozenset(spelled for word in ("nil", "zero") for spelled in (word, word.title(), word.upper()))
_IN_PENCE = re.compile(r"\b(pence|ppl)\b|(\(|\bin )p\b", re.IGNORECASE)
_MEASURED = re.compile(r"distance|mileage|length|width|height|depth|weight|volume|strecke|entfernung|gewicht")
_WEIGHED = re.compile(r"gross|nett?|tare|brutto|netto|tara")
_PIECES = frozenset(("pcs", "pc", "pieces", "units", "stk", "stück"))
_COUNTED = re.compile(r"^(counted|count|on hand|in stock|stock|ordered|sold|received)$", re.IGNORECASE)
_PRICED = re.compile(r"\b(price|cost)\b", re.IGNORECASE)
_NAMING = re.compile(r"size|pack|terms?\b|desc|product|name|type|class|category|unit\b|format|event|race|notes?\b")
"""Under such a heading, 500 g is what a thing is called."""


def settle_typed_units(grid: Grid, rows: Sequence[int], headings: Mapping[int, str], empty: Collection[str]) -> None:
    """This leaves the bare figures in the grid, before its totals are sought. A unit in doubt stays in its cell."""
    texts = {cell for at in rows for cell in grid.rows[at] if type(cell) is str and not cell[-1:].isdigit()}
    texts = {text for text in texts if text.strip() not in empty}
    worded = {text: found for text in texts if (found := _WITH_WORD.fullmatch(text.strip()))}
    worded = {text: found for text, found in worded.items() if found["unit"] or found["per"]}
    zeros = {text for text in texts if text.strip() in _ZEROS}
    for place, heading in headings.items() if worded or zeros else ():
        if subject_of(heading) in ("code", "date"):
            continue
        cells = {at: cell_at(grid.rows[at], place) for at in rows}
        meant: dict[str, Value] = {}
        if own := {cell: worded[cell] for cell in cells.values() if type(cell) is str and cell in worded}:
            others = (at for at, cell in cells.items() if cell not in own and cell not in zeros and _says_more(cell))
            is_whole = all(_is_no_record(grid.rows[at], place, heading) for at in others)
            meant, unit = _without_words(own, heading, is_whole)
            if unit:
                grid.typed_units[place] = unit
        if not zeros.isdisjoint(cells.values()) and _are_figures([meant.get(c, c) for c in cells.values()], heading):
            meant |= dict.fromkeys(zeros, "0")
        for at, cell in cells.items() if meant else ():
            if cell in meant and (cell not in zeros or len(filled(grid.rows[at])) > 1 or len(headings) == 1):
                grid.rows[at][place] = meant[cell]


def settle_zeros(rows: list[Row], as_text: Collection[str]) -> None:
    """One file of a folder may have nothing but nil in a column that the others fill with figures."""
    for name in rows[0] if rows else ():
        cells = [row[name] for row in rows]
        if name in as_text or not any(type(cell) is str and cell in _ZEROS for cell in cells):
            continue
        if any(type(cell) in (int, float) for cell in cells) and subject_of(name) != "code" and _are_figures(cells, ""):
            for row in rows:
                row[name] = 0 if type(row[name]) is str and row[name] in _ZEROS else row[name]


def _says_more(cell: Value) -> bool:
    if type(cell) is str:
        return kind_of(cell) is not None and cell.strip() not in DITTO_MARKS and cell.strip() != "0"
    return bool(cell)


def _is_no_record(row: Cells, place: int, heading: str) -> bool:
    """A total may leave the unit out."""
    return row[place] == heading or len(filled(row)) == 1 or any(label_of(c) for c in row if type(c) is str)


def _are_figures(cells: Sequence[Value], heading: str) -> bool:
    kinds = [kind for cell in cells[:1000] if cell is not None and (kind := kind_of(cell))]
    return kinds.count("number") * 2 > len(kinds) if kinds else subject_of(heading) in ("money", "measure", "count")


def _without_words(found: Mapping[str, re.Match[str]], heading: str, is_whole: bool) -> tuple[dict[str, Value], str]:
    """What the texts stand for, and the unit that the whole column has unless its heading names it."""
    if is_in_hours(heading) or time_unit(heading) == "minutes":
        return {}, ""
    pers = {unit_key(each["per"] or "") for each in found.values()}
    shared = min(pers) if is_whole and len(pers) == 1 else ""
    per = unit_key(per_unit(heading)) or shared
    rate = f"per {next(iter(found.values()))['per']}" if shared == per != "" else ""
    fitting = {
        text: each
        for text, each in found.items()
        if not period_of(text.strip()) and (not each["per"] or unit_key(each["per"]) == per)
    }
    if not fitting:
        return {}, ""
    meant: dict[str, Value] = {
        text: each["figure"] for text, each in fitting.items() if not each["unit"] or _is_named(each["unit"], heading)
    }
    rest = {text: each for text, each in fitting.items() if text not in meant}
    is_whole = is_whole and len(rest) == len(found)
    if pence := {text: each["figure"] for text, each in rest.items() if each["unit"] in ("p", "pence")}:
        is_price = bool(per) or subject_of(heading) in ("money", "measure")
        are_pence = is_whole and len(pence) == len(rest) and (is_price or max(map(len, pence.values())) < 3)
        if are_pence and all(re.fullmatch(r"-?\d+(\.\d+)?", figure) for figure in pence.values()):
            return {text: float(Decimal(figure) / 100) for text, figure in pence.items()}, rate
        return meant | {text: f"{figure}p" for text, figure in pence.items() if rest[text]["per"]}, rate
    units = {each["unit"] for each in rest.values()}
    if is_whole and len({measure_of(u) or unit_key(u) for u in units}) == 1 and _counts_in(min(units), heading, rest):
        return {text: each["figure"] for text, each in rest.items()}, min(units)
    return meant, rate


def _is_named(unit: str, heading: str) -> bool:
    words = [word for word in plain(heading).split() if word != per_unit(heading).casefold()]
    if unit in ("p", "pence"):
        return "£" not in heading and _IN_PENCE.search(heading) is not None
    if own := measure_in(heading):
        return measure_of(unit, own) == own
    if unit.casefold() in _PIECES and _COUNTED.search(heading):
        return True
    if unit.casefold() in ("each", "ea") and _PRICED.search(heading):
        return not per_unit(heading)
    return len(unit) > 2 and _is_plain_word(unit) and unit_key(unit) in map(unit_key, words)


def _is_plain_word(unit: str) -> bool:
    """Unlike CR, EUR or million, which change what a figure is worth."""
    return bool(unit_key(unit)) and not scale_of(unit) and not number_parser.CURRENCY.fullmatch(unit.upper())


def _counts_in(unit: str, heading: str, texts: Collection[str]) -> bool:
    """Whether a column in which every figure has that unit holds quantities, rather than names such as 500 g."""
    name, measure, own = heading.casefold(), measure_of(unit), measure_in(heading)
    if own:
        return measure is not None and measure.kind == own.kind
    if _WEIGHED.fullmatch(name):
        return measure is not None and measure.kind == "weight"
    if subject_of(heading) == "money" or _NAMING.search(name) or (measure and measure.kind == "time"):
        return False
    if _MEASURED.search(name):
        return measure is not None
    if len(unit) == 1 and unit.casefold() not in "gl":  # 3m may be three million.
        return False
    if subject_of(heading) == "count":
        return _is_plain_word(unit)
    return measure is not None and len(texts) > 1
