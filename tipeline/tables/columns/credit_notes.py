"""Credit notes and refunds that a type or a title sets apart from the other rows, whatever those are called."""

import re
from collections.abc import Iterator

from tipeline.tables.columns.directions import SAMPLE_ROWS, Columns, Directions, is_number
from tipeline.tables.common.words import is_plain_tax, label_of, plain, subject_of, words_of

_WHOSE = "(supplier|vendor|purchase|sales|customer|bill|card)"
_ANYWHERE = re.compile(rf"(less )?({_WHOSE} )?(credit ?(note|memo)s?|gutschrift(en)?)|(supplier|vendor) credits?")
_AS_A_KIND = re.compile(
    rf"(less )?({_WHOSE} )?(credit ?(note|memo)s?|credits|refunds?|returns|gutschrift(en)?|avoirs?)\b.*"
    rf"|{_WHOSE} (credit|return)|cr?n|c n|cr note"
)
_OVER_KINDS = {"type", "typ", "kind", "group", "section", "document", "doc", "transaction", "art", "belegart"}
_CODES = {"pi": "pc", "si": "sc"}
"""An invoice's code, and that of its credit note."""
_PAYMENT = re.compile(r"\b(payments?|receipts?|pp|pa|sr|sa)\b")
_MOST_KINDS = 200


def by_credit_notes(columns: Columns, every: Columns) -> Iterator[Directions]:
    """For each column of money, since a credit note takes back the net amount and the tax alike."""
    money = [name for name, cells in columns.items() if _is_money(name) and any(map(is_number, cells[:SAMPLE_ROWS]))]
    for name, cells in every.items() if money else ():
        texts = {cell for cell in cells if type(cell) is str}
        if len(texts) > _MOST_KINDS:
            continue
        words = {text: " ".join(plain(text).split()) for text in texts}
        is_kind = not _OVER_KINDS.isdisjoint(words_of(name))
        codes = {_CODES.get(word) for word in words.values()}
        pattern = _AS_A_KIND if is_kind else _ANYWHERE
        if sides := {text: 1 for text, word in words.items() if pattern.fullmatch(word) or word in codes}:
            sides = {text: 0 for text, word in words.items() if _PAYMENT.search(word)} | sides
            by_row = [sides.get(cell, -1) if type(cell) is str else -1 for cell in cells]
            marks = [cell if type(cell) is str else None for cell in cells]
            yield from (Directions(amounts, by_row, name, marks, "credit notes") for amounts in money)


def _is_money(heading: str) -> bool:
    label = label_of(heading)
    return (subject_of(heading) == "money" or is_plain_tax(heading)) and not (label and "balance" in label.meaning)
