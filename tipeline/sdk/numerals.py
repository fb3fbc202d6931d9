"""Numbers as people write them: 1,234.56, 1.234,56, 1 234,56, (12.50), 12.50-, 12%, €12."""

import math
import re
from collections.abc import Collection
from typing import Literal, TypeAlias

Mark: TypeAlias = Literal[".", ","]
"""What stands before the decimals."""
MARKS: tuple[Mark, ...] = (".", ",")

MAX_DIGITS = 15
"""A spreadsheet keeps no more, so a longer run of digits is an identifier."""

CURRENCY = re.compile(r"R\$|US\$|[$€£¥₹₩₺₪₽]|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|CZK|kr|zł|Kč)\b")
_PLAIN = {mark: re.compile(rf"-?(?:0|[1-9][0-9]{{0,14}})(?:\{mark}[0-9]{{1,9}})?") for mark in MARKS}
_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_CODE = re.compile(r"[+-]?0[0-9][0-9.,-]*|[+-]?[0-9]{16,}|\+[0-9 ]{7,}|[0-9]+[eE][0-9]+")
_GROUPED_CODE = re.compile(r"[0-9]{3}(?: [0-9]{3})+|[0-9]{1,3}(?:\.[12][0-9]{2}){3}")
_FOOTNOTE = re.compile(r"\([0-9]\)")
_TYPOGRAPHY = str.maketrans("０１２３４５６７８９．，－＋％−–’\u00a0\u202f\u2009", "0123456789.,-+%--'   ")
_BODY = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{other} '])(?:[0-9]{{3}}(?P=gap))*[0-9]{{3}}"
        r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})"  # As in India.
        rf"(?:\{mark}(?P<decimals>[0-9]+))?(?:[eE](?P<power>[+-]?[0-9]{{1,3}}))?"
    )
    for mark, other in zip(MARKS, reversed(MARKS), strict=True)
}


def is_code(text: str) -> bool:
    """Whether it only resembles a number: 00742, +4930123456, 3E5, or more digits than a spreadsheet keeps."""
    return _CODE.fullmatch(text) is not None


def are_codes(texts: Collection[str]) -> bool:
    """Whether, taken together, they are phone numbers, addresses or footnotes: 555 123 456, 10.100.200.250, (1)."""
    if all(map(_FOOTNOTE.fullmatch, texts)):
        return True
    return all(map(_GROUPED_CODE.fullmatch, texts)) and len(set(map(len, texts))) == 1


def parse(text: str, mark: Mark) -> float | None:
    if len(text) > 60:
        return None
    text = CURRENCY.sub("", text.translate(_TYPOGRAPHY), count=1).strip()
    negative = True
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    elif text.startswith("-"):
        text = text[1:]
    elif text.endswith("-"):
        text = text[:-1]
    else:
        negative, text = False, text.removeprefix("+")
    match = _BODY[mark].fullmatch(text.removesuffix("%").strip())
    if match is None or not (match["whole"] or match["decimals"]) or mark in match["whole"]:
        return None
    whole = re.sub(r"\D", "", match["whole"])
    if len(whole) > MAX_DIGITS:
        return None
    power = int(match["power"] or 0) - 2 * text.endswith("%")
    number = float(f"{'-' * negative}{whole or 0}.{match['decimals'] or 0}e{power}")
    return whole_if_possible(number) if math.isfinite(number) else None


def parse_all(texts: Collection[str], *, codes: bool = False) -> dict[Mark, list[float]]:
    """The texts as numbers, for each decimal mark with which all of them can be read."""
    for mark in MARKS:
        # Most columns are written plainly, and one value such as 12.5 rules out the other mark.
        if all(map(_PLAIN[mark].fullmatch, texts)):
            marked = [text for text in texts if mark in text]
            if not marked:
                whole: list[float] = list(map(int, texts))
                return {".": whole, ",": whole}
            if not all(map(_GROUPED.fullmatch, marked)):
                floats = map(float, texts if mark == "." else (text.replace(",", ".") for text in texts))
                return {mark: [int(number) if number.is_integer() else number for number in floats]}
    readings = {mark: _parse_each(texts, mark, codes) for mark in MARKS}
    return {mark: numbers for mark, numbers in readings.items() if numbers is not None}


def _parse_each(texts: Collection[str], mark: Mark, codes: bool) -> list[float] | None:
    numbers = []
    for text in texts:
        number = parse(text, mark)
        if number is None or (not codes and is_code(text)):
            return None
        numbers.append(number)
    return numbers


def looks_like_number(text: str) -> bool:
    return any(parse(text, mark) is not None for mark in MARKS)


def whole_if_possible(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 1e15 else number
