"""Credit notes and refunds that a type, a title or a number sets apart from the other rows."""

import re
from collections.abc import Iterator

from tipeline.sdk import Value
from tipeline.tables.columns.directions import SAMPLE_ROWS, Columns, Directions, is_number
from tipeline.tables.common.titles import REFUNDS, WHOSE
from tipeline.tables.common.words import is_plain_tax, label_of, plain, subject_of, words_of

_ANYWHERE = re.compile(rf"(less )?({WHOSE} )?(credit ?(note|memo)s?|gutschrift(en)?)|(supplier|vendor) credits?")
_AS_A_KIND = re.compile(rf"{REFUNDS.pattern}\b.*|{WHOSE} (credit|return)|cr?n|c n|cr note|return")
_OVER_KINDS = {"type", "typ", "kind", "group", "section", "document", "doc", "transaction", "art", "belegart"}
_MONEY_BACK = re.compile(plain(
    "refund refunded chargeback reversal erstattung rückerstattung rückzahlung remboursement reembolso devolución "
    "rimborso terugbetaling estorno zwrot återbetalning"
).strip().replace(" ", "|"))  # fmt: skip
_OVER_STATES = {"status", "state", "stage", "outcome", "result", "action", "reason"}
_CODES = {"pi": "pc", "si": "sc"}
"""An invoice's code, and that of its credit note."""
_PAYMENT = re.compile(r"\b(payments?|receipts?|pp|pa|sr|sa)\b")
_MOST_KINDS = 200
_NUMBER = re.compile(r"([^\W\d_]+(?:/[^\W\d_])?)[-/ .#]*\d[\d/-]*")
_PREFIXES = {"CN", "CRN", "C/N", "CR", "SCN", "PCN"}
_PER_UNIT = {"unit", "each", "per"}
_WHOLE_LINE = {"amount", "total", "net", "gross", "betrag"}
_TIMES = {"hours", "stunden", "weight", "kg", "km", "litres"}


def by_credit_notes(columns: Columns, every: Columns) -> Iterator[Directions]:
    """For each column of money or quantities, since a credit note takes back the goods, their cost and the tax."""
    numbers = [name for name, cells in columns.items() if any(map(is_number, cells[:SAMPLE_ROWS]))]
    money = [name for name in numbers if _is_money(name)]
    counts = [name for name in numbers if subject_of(name) == "count" or (words_of(name) <= _TIMES and words_of(name))]
    if not money and not counts:  # Such as Sheets and Towels.
        counts = [name for name in numbers if subject_of(name) is None and not label_of(name)]
    # "Cost" may be that of one piece, and must then not turn together with the quantity.
    are_whole = all(_WHOLE_LINE.intersection(plain(name).split()) or is_plain_tax(name) for name in money)
    for name, cells in every.items() if money or counts else ():
        if found := _by_kind(name, cells) or _by_number(cells):
            sides, marks = found
            yield from (Directions(amounts, sides, name, marks, "credit notes") for amounts in money)
            yield from (Directions(count, sides, name, marks, "credit notes", are_whole) for count in counts)


def is_refund(text: str) -> bool:
    word = " ".join(plain(text).split())
    return _AS_A_KIND.fullmatch(word) is not None and word not in ("credits", "avoir")


def _by_kind(heading: str, cells: list[Value]) -> tuple[list[int], list[Value]] | None:
    texts = {cell for cell in cells if type(cell) is str}
    if len(texts) > _MOST_KINDS:
        return None
    words = {text: " ".join(plain(text).split()) for text in texts if not _NUMBER.fullmatch(text)}
    codes = {_CODES.get(word) for word in words.values()}
    pattern = _ANYWHERE if _OVER_KINDS.isdisjoint(words_of(heading)) else _AS_A_KIND
    sides = {text: 1 for text, word in words.items() if pattern.fullmatch(word) or word in codes}
    if _OVER_STATES.isdisjoint(words_of(heading)):
        # A few texts that fill most rows are kinds, whatever their heading: Card, Cheque, Card refund.
        filled = sum(type(cell) is str for cell in cells)
        are_kinds = len(texts) * 3 <= filled * 2 and filled * 2 > len(cells)
        for text, word in words.items() if filled * 2 > len(cells) else ():
            parts = word.split()
            if any(map(_MONEY_BACK.fullmatch, parts)) and len(parts) <= (3 if are_kinds else 1):
                sides[text] = 1
    if not sides:
        return None
    sides = {text: 0 for text, word in words.items() if _PAYMENT.search(word)} | sides
    marks: list[Value] = [cell if type(cell) is str else None for cell in cells]
    return [sides.get(mark, -1) for mark in marks], marks


def _by_number(cells: list[Value]) -> tuple[list[int], list[Value]] | None:
    """CN-88 among INV-101 and INV-102."""
    starts = tuple(spelled for prefix in _PREFIXES for spelled in (prefix, prefix.lower()))
    likely = {cell for cell in cells if type(cell) is str and cell.startswith(starts)}
    prefixes = {text: found[1].upper() for text in likely if (found := _NUMBER.fullmatch(text))}
    if not (prefixes := {text: prefix for text, prefix in prefixes.items() if prefix in _PREFIXES}):
        return None
    marks: list[Value] = [prefixes.get(cell) if type(cell) is str else None for cell in cells]
    return [1 if mark else -1 for mark in marks], marks


def _is_money(heading: str) -> bool:
    label = label_of(heading)
    if _PER_UNIT.intersection(plain(heading).split()) or (label and "balance" in label.meaning):
        return False
    return subject_of(heading) == "money" or is_plain_tax(heading)
