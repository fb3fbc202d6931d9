"""Numbers as people write them: 1,234.56, 1.234,56, 1 234,56, (12.50), 12.50-, 12.50 CR, 12%, €12."""

import math
import re
from collections.abc import Collection
from typing import Literal, TypeAlias

Mark: TypeAlias = Literal[".", ","]
"""What stands before the decimals."""
MARKS: tuple[Mark, ...] = (".", ",")

MAX_DIGITS = 15
"""A spreadsheet keeps no more, so a longer run of digits is an identifier."""

CURRENCY = re.compile(
    r"(?:R|US|AU?|CA?|NZ|HK|S|MX)\$|[$€£¥￥₹₩₺₪₽₴₫฿₱₦円元원]|(?<![^\W\d])(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|CZK"
    r"|AED|ARS|BGN|BRL|CLP|CNY|COP|EGP|HKD|HUF|IDR|ILS|ISK|KES|KRW|MXN|MYR|NGN|NZD|PHP|RON|RUB|SAR|SGD|THB|TRY|TWD|UAH"
    r"|VND|ZAR|(?:kr|Fr|Rs)\.?|zł|Kč|Ft|lei|TL|Rp)(?![^\W\d])"
)
LETTERED = re.compile(r"([0-9][0-9.,' ]*[.,][0-9]{2}) ?([CDHS])")
_SIDE = re.compile(r"(?<![^\W\d])(?:(?P<credit>cr|credit|haben)|dr|db|od|debit|soll)\.?(?![^\W\d])", re.IGNORECASE)
_PLAIN = {mark: re.compile(rf"-?(?:0|[1-9][0-9]{{0,14}})(?:\{mark}[0-9]{{1,9}})?") for mark in MARKS}
_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_CODE = re.compile(r"[+-]?0[0-9][0-9.,-]*|[+-]?[0-9]{16,}|\+[0-9 ]{7,}|[0-9]+[eE][0-9]+|[A-Za-z]{2,3}-?[0-9]+")
_IDENTIFIER = re.compile(r" *(?:0+[1-9][0-9]*|[0-9]+[eE][0-9]+) *")
_NEGATIVE = re.compile(r"-[0-9]+([.,:][0-9]+)*")
_GROUPED_CODE = re.compile(r"[0-9]{3}(?: [0-9]{3})+|[0-9]{1,3}(?:\.[12][0-9]{2}){3}")
_NO_CENTS = re.compile(r"(?<=[0-9])([.,])-{1,2}$")
_FOOTNOTE = re.compile(r"\([0-9]\)")
_TYPOGRAPHY = str.maketrans("０１２３４５６７８９．，－＋％−–△▲’\u00a0\u202f\u2009", "0123456789.,-+%----'   ")
_BODY = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{other} '])(?:[0-9]{{3}}(?P=gap))*[0-9]{{3}}"
        r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})"  # As in India.
        rf"(?:\{mark}(?P<decimals>[0-9]+))?(?:[eE](?P<power>[+-]?[0-9]{{1,3}}))?"
    )
    for mark, other in zip(MARKS, reversed(MARKS), strict=True)
}


def is_code(text: str) -> bool:
    """Whether it only resembles a number: 00742, +4930123456, 3E5, CR-1042, or more digits than a spreadsheet keeps."""
    return _CODE.fullmatch(text) is not None


def is_identifier(text: str) -> bool:
    """The codes that other steps would take for a number, though no amount is written so: 007, 1E5."""
    return _IDENTIFIER.fullmatch(text) is not None


def is_negative_figure(text: str) -> bool:
    """An amount or a duration, which starts like a formula and is none: -12,50 €, -$12.50, -01:30."""
    return text.startswith("-") and (_NEGATIVE.fullmatch(text) is not None or looks_like_number(text))


def are_codes(texts: Collection[str]) -> bool:
    """Whether, taken together, they are phone numbers, addresses or footnotes: 555 123 456, 10.100.200.250, (1)."""
    if all(map(_FOOTNOTE.fullmatch, texts)):
        return True
    return all(map(_GROUPED_CODE.fullmatch, texts)) and len(set(map(len, texts))) == 1


def parse(text: str, mark: Mark) -> float | None:
    if len(text) > 60:
        return None
    side = side_of(text)
    text = (_SIDE.sub("", text, count=1) if side else text).translate(_TYPOGRAPHY)
    text, has_currency = CURRENCY.subn("", text, count=1)
    text = _NO_CENTS.sub(r"\g<1>00", text.strip())
    if has_currency and text == "-":  # How Excel's accounting format shows it.
        return 0
    negative = True
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    elif text.startswith("-"):
        text = text[1:]
    elif text.endswith("-"):
        text = text[:-1]
    else:
        negative, text = False, text[1:] if text.startswith("+") else text.removesuffix("+")
    negative = side < 0 if side else negative
    match = _BODY[mark].fullmatch(text.removesuffix("%").strip())
    if match is None or not (match["whole"] or match["decimals"]) or mark in match["whole"]:
        return None
    whole = re.sub(r"\D", "", match["whole"])
    if len(whole) > MAX_DIGITS:
        return None
    power = int(match["power"] or 0) - 2 * text.endswith("%")
    number = float(f"{'-' * negative}{whole or 0}.{match['decimals'] or 0}e{power}")
    return whole_if_possible(number) if math.isfinite(number) else None


def parse_plain(texts: Collection[str]) -> dict[Mark, list[float]] | None:
    """The quick way for texts such as 12 and -12.5, as most columns have. One such as 12.5 rules out the other mark."""
    for mark in MARKS:
        if all(map(_PLAIN[mark].fullmatch, texts)):
            marked = [text for text in texts if mark in text]
            if not marked:
                whole: list[float] = list(map(int, texts))
                return {".": whole, ",": whole}
            if not all(map(_GROUPED.fullmatch, marked)):
                floats = map(float, texts if mark == "." else (text.replace(",", ".") for text in texts))
                return {mark: [int(number) if number.is_integer() else number for number in floats]}
    return None


def side_of(text: str) -> int:
    """1 for an amount that is marked as a credit, -1 for a debit, and otherwise 0."""
    found = _SIDE.search(text)
    return 0 if found is None else 1 if found["credit"] else -1


def with_side_spelled_out(text: str) -> str:
    """Some banks write C and D, or H and S, for CR and DR."""
    found = LETTERED.fullmatch(text)
    return f"{found[1]} {'CR' if found[2] in 'CH' else 'DR'}" if found else text


def with_sides_spelled_out(texts: list[str]) -> list[str]:
    """Only where both letters occur, since 21.50 C alone may be a temperature. Otherwise the very same list."""
    if not any(map(LETTERED.fullmatch, texts[:20])):
        return texts
    letters = {found[2] for found in map(LETTERED.fullmatch, texts) if found}
    return list(map(with_side_spelled_out, texts)) if letters in ({"C", "D"}, {"H", "S"}) else texts


def looks_like_number(text: str) -> bool:
    return any(parse(text, mark) is not None for mark in MARKS)


def whole_if_possible(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 1e15 else number
