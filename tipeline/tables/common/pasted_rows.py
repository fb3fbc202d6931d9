"""Rows that were pasted twice would be added up twice. A reference, or a whole run of them, gives them away."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from tipeline.sdk import Context, Row, Value, display
from tipeline.sdk.series import is_date
from tipeline.tables.common.gaps import are_few
from tipeline.tables.common.grid import listed
from tipeline.tables.common.names import match_key
from tipeline.tables.common.repeated_runs import repeated_runs
from tipeline.tables.common.row_questions import answer_about
from tipeline.tables.common.words import plain, subject_of

_OF_RECORDS = re.compile(
    r"\b(invoice|inv|order|document|doc|voucher|receipt|bill|job|po|ticket|booking|claim|cheque|transaction|rechnung"
    r"|beleg|auftrag|facture|factura|fattura|factuur|faktura)$"
)
_OF_THINGS = re.compile(r"item|product|sku|ean|gtin|upc|isbn|barcode|arti[ck]|part|account|konto|zip|post|plz|phone")
_REFERENCE = re.compile(r"[^\W\d]{1,8}[-/ #.]?\d[\w/.-]*|\d+[-/]\w*\d{3}\w*|#\d+|0\d{2,}")
_PERIODS = re.compile(r"week|month|quarter|period|year|day")
_SAMPLE_ROWS = 200
_FEWEST_RECORDS, _FEWEST_THINGS = 3, 20
"""The same product is often sold twice, so a product's code shows only in a long list that it names the row."""
_FEWEST_FOR_REISSUES = 8
_OF_STATE = re.compile(r"status|state\b|stage|\bnotes?\b|remark|comment|^Column [A-Z]+$", re.IGNORECASE)
_MOST_COPIES = 5
_UNIQUE_SHARE = 0.98


class Pasted(NamedTuple):
    reference: str
    """This is the name of the column. It is empty if a repeated run of rows is the evidence."""
    copies: dict[int, int]
    """It maps the place of each copy to the place of the row that it repeats."""
    is_exact: bool = True
    """If not, a row has been entered again with another status, date or amount, and the later row stays."""

    def removed_from(self, rows: list[Row]) -> list[Row]:
        return [row for at, row in enumerate(rows) if at not in self.copies]

    def is_sought(self, keys: Collection[str]) -> bool:
        """Whoever counts the rows of each reference or amount is looking for duplicates."""
        return any(key.casefold() == self.reference.casefold() or subject_of(key) == "money" for key in keys)


def pasted_in(rows: list[Row]) -> Pasted | None:
    """The column File does not count, since a row may have been pasted into another file of the folder."""
    sample = rows[:: len(rows) // _SAMPLE_ROWS + 1]
    for name in rows[0] if rows else ():
        if name == "File" or not _holds_references(name, [row.get(name) for row in sample]):
            continue
        cells = [_bare(str(cell)) if type(cell := row.get(name)) in (str, int) else "" for row in rows]
        counts = Counter(cells)
        filled = len(cells) - counts.pop("", 0)
        if len(counts) == len(rows):
            return None
        fewest = _FEWEST_THINGS if _OF_THINGS.search(plain(name)) else _FEWEST_RECORDS
        if len(counts) == filled or len(counts) < max(fewest, filled / _MOST_COPIES):
            continue
        firsts: dict[Value, int] = {}
        copies = {}
        for at, cell in enumerate(cells):
            first = firsts.setdefault(cell, at)
            if first != at and cell != "" and _content(rows[at]) == _content(rows[first]):
                copies[at] = first
        is_of_records = fewest == _FEWEST_RECORDS and len(counts) >= _FEWEST_FOR_REISSUES
        reissues = _reissues(rows, cells, copies) if is_of_records and are_few(filled - len(counts), filled) else {}
        if (copies or reissues) and len(counts) >= (filled - len(copies) - len(reissues)) * _UNIQUE_SHARE:
            return Pasted(name, reissues | copies, is_exact=not reissues)
    return Pasted("", copies) if (copies := repeated_runs(rows)) else None


def _reissues(rows: list[Row], references: list[str], copies: Collection[int]) -> dict[int, int]:
    """This maps each row to the later one that has its reference, and differs only as a correction would."""
    lasts = {reference: at for at, reference in enumerate(references) if at not in copies}
    earlier = ((at, lasts[each]) for at, each in enumerate(references) if each and at not in copies)
    return {at: last for at, last in earlier if at != last and _is_reissue(rows[at], rows[last])}


def _is_reissue(old: Row, new: Row) -> bool:
    """Another line of an invoice has another description, an instalment another date and amount, a reversal a minus."""
    content = _content(new)
    changed = [name for name, key in _content(old).items() if key != content.get(name) and not _OF_STATE.search(name)]
    pairs = [(old[name], new.get(name)) for name in changed]
    is_repriced = all(type(a) in (int, float) and type(b) in (int, float) and a * b > 0 for a, b in pairs)
    is_repriced = is_repriced and all(subject_of(name) != "code" for name in changed)
    return is_repriced or all(is_date(a) and is_date(b) for a, b in pairs)


def _content(row: Row) -> Row:
    """What two rows share that read the same, whoever has typed them."""
    keys = ((name, cell, match_key(cell)) for name, cell in row.items() if name != "File")
    return {name: _bare(str(key)) if type(cell) is str else key for name, cell, key in keys}


def _bare(text: str) -> str:
    """WB-512 is WB512."""
    return text.casefold().replace(" ", "").replace("-", "")


def names_each_row(rows: list[Row], name: str) -> bool:
    """Whether the column holds a reference, such as an invoice number, that no two rows share."""
    cells = [row.get(name) for row in rows]
    is_reference = _holds_references(name, cells[:: len(cells) // _SAMPLE_ROWS + 1])
    return is_reference and not _OF_THINGS.search(plain(name)) and len(set(map(display, cells))) == len(cells)


def _holds_references(name: str, cells: list[Value]) -> bool:
    filled = [cell for cell in cells if cell not in (None, "")]
    if len(filled) * 2 <= len(cells) or not all(type(cell) in (str, int) for cell in filled):
        return False
    words = plain(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)).strip()
    if subject_of(name) == "code" or _OF_RECORDS.search(words):
        return sum(any(map(str.isdigit, str(cell))) for cell in filled) > len(filled) * 0.8
    if subject_of(name) or _PERIODS.search(words):
        return False
    return all(type(cell) is str and _REFERENCE.fullmatch(cell) and not is_date(cell) for cell in filled)


def counts_once(
    run: Context, rows: list[Row], pasted: Pasted, answers: Mapping[str, str] | None, table: str = ""
) -> bool:
    copy, first = next(iter(pasted.copies.items()))
    places = [at for pair in pasted.copies.items() for at in sorted(pair)]
    if not pasted.is_exact:
        message = (
            f"{display(rows[copy][pasted.reference])} under “{pasted.reference}” is in rows {copy + 1} and {first + 1}"
            f"{f' of {table}' * bool(table)}, which differ a little. The other rows each have their own. Which count?"
        )
        choices = {"last": "Only the later row", "all": "Both rows"}
        return answer_about(run, "references listed twice", message, choices, rows, places, answers) == "last"
    if pasted.reference:
        references = list(dict.fromkeys(display(rows[at][pasted.reference]) for at in pasted.copies))
        what = f"{listed(references)} under “{pasted.reference}” {'are' if len(references) > 1 else 'is'} listed"
        what += " more than once, with every cell the same"
    else:
        what = f"{len(set(pasted.copies.values())):,} rows are listed in the same order more than once"
    message = (
        f"{what}: row {copy + 1}{f' of {table}' * bool(table)} repeats row {first + 1}. "
        "How often does such a row count?"
    )
    choices = {"once": "Once: leave the copies out", "all": "Each time it is listed"}
    return answer_about(run, "rows listed twice", message, choices, rows, places, answers) == "once"


def kept_rows(run: Context, rows: list[Row], kept: list[int], answers: Mapping[str, str] | None) -> list[Row]:
    """A filter asks about a pasted block if it keeps too little of the block for a later total to see it."""
    result, places = [rows[at] for at in kept], set(kept)
    copies = {at: first for at, first in repeated_runs(rows).items() if at in places and first in places}
    if copies and (pasted := pasted_in(rows)) and not pasted.reference:
        seen = {kept[at] for at in later.copies} if (later := pasted_in(result)) else set()
        if copies.keys() - seen and counts_once(run, rows, pasted, answers):
            return [rows[at] for at in kept if at not in copies]
    return result


def with_copies_settled(
    run: Context, rows: list[Row], by: Collection[str], answers: Mapping[str, str] | None, *, only_counts: bool
) -> list[Row]:
    if not (pasted := pasted_in(rows)) or (only_counts and pasted.is_sought(by)):
        return rows
    return pasted.removed_from(rows) if counts_once(run, rows, pasted, answers) else rows
