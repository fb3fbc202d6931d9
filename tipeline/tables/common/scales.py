"""Units that are a part or a multiple of the usual one: pence, £000, in millions."""

import re
from decimal import Decimal

_MONEY = r"(?:[£$€¥]|gbp|usd|eur|chf)"
_SCALES = {
    Decimal("0.01"): r"pence|pennies|cents?|ct|rappen|gbx|p|¢",
    Decimal(1000): rf"thousands?|tausend|tsd\.?|milliers|['’]?000['’]?s|['’]000|{_MONEY} ?(?:1[,.]?)?000|{_MONEY} ?k"
    rf"|[kt] ?{_MONEY}|x ?1[,.]?000",
    Decimal(10**6): rf"millions?|millionen|mio\.?|mn|{_MONEY} ?mm?|m ?{_MONEY}",
    Decimal(10**9): r"billions?|bn|mrd\.?",
}
_UNITS = {
    factor: re.compile(rf"(?:in )?(?:{_MONEY} ?)?(?:{words})(?: (?:of )?(?:{_MONEY}|pounds|dollars|euros?))?"
                       r"(?: each|(?: per |/)\w+)?", re.IGNORECASE)
    for factor, words in _SCALES.items()
}  # fmt: skip
_IN_TITLE = re.compile(r"\(([^()]{1,30})\)|\bin (\S{2,12})(?: (\w+))?|([£$€] ?['’]?000s?)(?![\d,.])", re.IGNORECASE)


def scale_of(unit: str) -> Decimal | None:
    """What a figure is to be multiplied by."""
    unit = unit.strip(" ()[]")
    if unit == "000":
        return Decimal(1000)
    return next((factor for factor, pattern in _UNITS.items() if pattern.fullmatch(unit)), None)


def scale_in(title: str) -> str:
    """The unit in a title such as "All figures in £000"."""
    for found in _IN_TITLE.finditer(title):
        words = [word.strip(".,;") for word in found.groups() if word]
        if unit := next((text for text in (" ".join(words), words[0]) if len(text) > 1 and scale_of(text)), ""):
            return unit
    return ""
