"""Which columns hold numbers, rather than codes that resemble them, and how those numbers are written."""

import re
from collections.abc import Collection
from itertools import pairwise

from tipeline.sdk import Value, display, number_parser
from tipeline.sdk.number_parser import Mark
from tipeline.tables.columns.text_column import Readings, TextColumn
from tipeline.tables.common.prices import as_amount, as_amounts
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import is_placeholder, plain

_NUMBERED = re.compile(r"[0-9]{1,6}(?:\.[0-9]{1,4})*\.?")
_SIGNED_AFTER = re.compile(r"[0-9]+[-+]|\([0-9]+\)")
_DECIMALS = re.compile(r"[0-9][.,][0-9]")
_REFERENCE = re.compile(r"[A-Z]{1,2}[-/]?[0-9]{3,}|[0-9]{3,}[-/][0-9A-Z]+")
_SHORTENED = re.compile(r"[1-9](?:[.,][0-9]{1,9})?E\+(?:1[1-9]|2[0-9])")
_DOCUMENTS = frozenset(
    plain(
        "invoice inv order document doc voucher receipt bill job po rechnung beleg auftrag facture factura fattura "
        "factuur faktura"
    ).split()
)
_QUANTITIES = ("money", "measure", "count")


def as_numbers(column: TextColumn, slips: Collection[str] = ()) -> Readings[Mark] | None:
    """None if it is no column of numbers. A text among them, such as n/a, has no reading, nor have `slips`."""
    texts, forced = column.texts, column.wanted == "number"
    if not forced and (column.wanted or column.place in column.grid.codes or not _has_numbers(column)):
        return None
    spelled = as_amounts(number_parser.with_sides_spelled_out(texts), column.name, column.cells)
    if slips:
        spelled = ["" if text in slips else each for text, each in zip(texts, spelled, strict=True)]
    elif readings := number_parser.parse_plain(spelled):
        return Readings(texts, readings)
    if not forced and _are_references(column):
        return None
    is_padded = column.subject in _QUANTITIES and all("." in text or "," in text for text in texts)
    if not (forced or is_padded) and any(map(number_parser.is_code, texts)):
        return None
    meanings = {mark: [number_parser.parse(text, mark) for text in spelled] for mark in number_parser.MARKS}
    if not any(text.endswith("-") for text in texts):  # Then 65+ is "65 and over".
        for at in (at for at, text in enumerate(texts) if text.endswith("+") and text[:-1].isdecimal()):
            meanings["."][at] = meanings[","][at] = None
    return Readings(texts, meanings)


def _are_references(column: TextColumn) -> bool:
    """Whether the minus of 4410- or the brackets of (4410) are part of a reference, and no sign."""
    texts = [text for text in column.texts if not is_placeholder(text)]
    if column.subject in _QUANTITIES or not any(map(_SIGNED_AFTER.fullmatch, texts)):
        return False
    if any(map(_DECIMALS.search, texts)) or any(type(cell) is float and cell % 1 for cell in column.cells):
        return False
    digits = {
        len(re.sub(r"\D", "", text)) for text in (*texts, *(display(c) for c in column.cells if type(c) is float))
    }
    are_documents = len(digits) == 1 and min(digits) > 3 and not _DOCUMENTS.isdisjoint(plain(column.name).split())
    return column.subject == "code" or are_documents or any(map(_REFERENCE.fullmatch, texts))


def _has_numbers(column: TextColumn) -> bool:
    only_text = column.kinds == {str}
    if not column.kinds <= {str, int, float} or (only_text and number_parser.are_codes(column.texts)):
        return False
    is_lettered = number_parser.with_sides_spelled_out(column.texts) is not column.texts
    misfits = column.mostly(lambda text: is_lettered or number_parser.looks_like_number(as_amount(text)), (int, float))
    if misfits is None or column.subject in _QUANTITIES or not only_text:
        return misfits is not None
    if column.subject == "code" and column.texts[0].startswith("+"):
        return False
    if all(map(str.isdecimal, column.texts)):
        return True
    # House and article numbers: 12, 14, 14a. They are all text, so that they sort and match alike.
    others = [text for text in column.texts if not (text.isdecimal() or is_placeholder(text))]
    if any(number_parser.looks_like_number(as_amount(text)) for text in others[:200]) or is_lettered:
        return not (misfits and column.subject == "code")
    return not others if column.subject == "code" else not any(char.isdigit() for text in others for char in text)


def is_numbering(column: TextColumn, others_have_commas: bool, ask: Asker | None) -> bool:
    """Whether texts such as 1.1 and 1.10 number things, so that they differ."""
    if column.wanted or column.subject in _QUANTITIES or not any("." in text for text in column.texts):
        return False
    texts = [text for text in column.texts if not is_placeholder(text)]
    if not all(map(_NUMBERED.fullmatch, texts)):
        return False
    if not (dotted := [text for text in texts if "." in text]):
        return False
    endings = [text.rpartition(".")[2] for text in dotted]
    if len(dotted) == len(texts) and _count_documents(column.name, texts):
        return True
    if all(number_parser.parse(text, ",") is not None for text in dotted):  # The points may stand between thousands.
        return column.subject == "code"
    if any(text.count(".") > 1 for text in dotted):
        return True
    if not (with_zero := [text for text in dotted if text.endswith("0")]):
        return False
    if column.subject == "code" or others_have_commas:
        return True
    if len(set(map(len, endings))) == 1 or any(ending.startswith("0") and ending != "0" for ending in endings):
        return False
    parts = [[int(part or 0) for part in text.split(".")] for text in texts]
    if column.grid.unit == "row" or (parts == sorted(parts) and any(float(a) >= float(b) for a, b in pairwise(texts))):
        return True
    twins = [text for text in with_zero if text.removesuffix("0") in column.spellings]
    if not (doubtful := twins or [text for text in with_zero if text.endswith(".10") and len(dotted) == len(texts)]):
        return False
    text, short = doubtful[0], display(float(doubtful[0]))
    message = f"{column.where(text)} may be the number {short}, or a code that differs from {short}. Which is it?"
    choices = {"text": "Codes: keep them as they are written", "number": "Numbers"}
    topic, rows = f"type of “{column.name}”", column.rows_with(text, short)
    return ask is None or ask(topic, message, choices, rows, lambda key: {"types": {column.name: key}}) == "text"


def _count_documents(heading: str, texts: list[str]) -> bool:
    """Such as 2026.009 and 2026.010. Under "Invoice" there may also be amounts."""
    stems, _, endings = zip(*(text.partition(".") for text in texts), strict=True)
    if len(set(map(len, endings))) > 1 or len(endings[0]) < 2:
        return False
    are_years = all(re.fullmatch(r"20[0-4]\d", stem) for stem in stems) and len(set(stems)) < max(len(texts), 2)
    are_padded = len(endings[0]) > 2 and any(ending[0] == "0" and int(ending) for ending in endings)
    if _DOCUMENTS.isdisjoint(plain(heading).split()):
        return are_years and are_padded and len(texts) > 2 and _run_on(sorted(map(int, endings)))
    return are_years or (are_padded and len(set(stems)) < 3)


def _run_on(numbers: list[int]) -> bool:
    return all(later == earlier + 1 for earlier, later in pairwise(numbers))


def likely_mark(column: TextColumn, doubtful: str) -> Mark | None:
    """For a column of values like 2.500 in a file that shows its decimal mark nowhere else."""
    sign: Mark = "." if "." in doubtful else ","
    other: Mark = "," if sign == "." else "."
    usual = {";": ",", ",": "."}.get(column.grid.delimiter)
    if sign == usual:
        return sign if column.subject == "measure" else None
    if column.subject == "measure":
        return None
    # Whatever writes 2.500 for two and a half writes 800.000 too, and money has no three decimals.
    has_plain = any(text.lstrip("-").isdecimal() and text != "0" for text in column.texts)
    is_grouped = has_plain and any(sign in text and text.endswith("0") for text in column.texts)
    is_money = column.subject == "money" or number_parser.CURRENCY.search(doubtful) is not None
    are_round = len(column.texts) > 1 and all(text.endswith("00") for text in column.texts if sign in text)
    if usual:
        return other if is_grouped or is_money or are_round or sign == "," else None
    return other if is_grouped and is_money and sign == "," else None


def check_not_shortened(column: TextColumn, ask: Asker) -> bool:
    """Excel shows a long id as 4.00638E+12, and saves it so. Whether such values are to stay text."""
    if column.wanted == "number" or column.subject in _QUANTITIES:
        return False
    shortened: list[Value] = [text for text in column.texts if "E+" in text and _SHORTENED.fullmatch(text)]
    if float in column.kinds:
        numbers = [cell for cell in column.cells if type(cell) is float]
        if 1e11 <= max(numbers) < 1e30 and all(map(float.is_integer, numbers)):
            shortened += [number for number in numbers if _has_lost_digits(number, column.subject == "code")]
    if not shortened or any("E-" in text for text in column.texts):
        return False
    choices = {"keep": "Go on with them as they are"} | (
        {} if column.wanted else {"number": "They are amounts, not ids"}
    )
    message = (
        f"{column.where(shortened[0])} looks like a long id whose last digits Excel has dropped, so different ids may "
        "have become the same. Export the file again, with that column as text."
    )
    return ask(f"shortened ids in “{column.name}”", message, choices, column.rows_with(*shortened[:10])) == "keep"


def _has_lost_digits(number: float, is_id: bool) -> bool:
    digits = len(f"{number:.14e}".partition("e")[0].replace(".", "").rstrip("0"))
    return (number >= 1e15 and (is_id or digits > 10)) or (is_id and number >= 1e11 and 3 < digits <= 6)
