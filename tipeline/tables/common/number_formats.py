"""What an Excel number format adds to the meaning of a number: a sign such as Cr, $ or %, or the zeros of a code."""

import locale
import operator
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tipeline.sdk.currencies import codes_of
from tipeline.tables.common.grid import Percent

BUILT_IN = dict.fromkeys((5, 6, 7, 8, 42, 44), '"$"0') | dict.fromkeys((9, 10), "0%")
"""The formats with a sign that a file need not spell out, by their numbers."""

_TOKEN = re.compile(
    r"""  "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[\$(?P<currency>[^\]-]*)-?(?P<country>[^\]]*)\]
        | \[(?P<comparison>[<>]=?|<>|=)\s*(?P<bound>-?\d+(?:\.\d+)?)\] | \[[^\]]*\] | [_*].
        | (?P<number>General|E[+-]|[0#?.,%@]) | (?P<end>;) | (?P<plain>.)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne,
}  # fmt: skip
_DIGITS = ("0", "#", "?")


class CountrySign(str):
    """A sign such as $ or kr, with the `currency` that its format's country shows it to mean."""

    currency: str


@dataclass(frozen=True)
class Section:
    """One of the parts between a format's semicolons."""

    condition: tuple[str, float] | None = None
    sign: str = ""
    code: tuple[str | None, ...] = ()
    """For a code: its texts, and None for each digit."""
    zeros: int = 0
    percent: Percent | None = None
    has_minus: bool = False
    """Or brackets."""
    decimals: int = 0

    def shown(self, number: int) -> str:
        digits, shown = list(str(number).zfill(self.zeros)), []
        first = self.code.index(None)
        for at in reversed(range(len(self.code))):
            text = self.code[at]
            shown.append(text if text is not None else "".join(digits) if at == first else "".join(digits[-1:]))
            if text is None:
                del digits[-1:]
        return "".join(reversed(shown)).strip()


def has_meaning(format_: str) -> bool:
    return reverses_sign(format_, 1) or any(each.sign or each.code or each.percent for each in _sections(format_))


def reverses_sign(format_: str, number: float) -> bool:
    """Whether it shows a positive number as negative, or does that and shows this negative one as positive."""
    if not number or not section_for(format_, abs(number)).has_minus:
        return False
    return number > 0 or not section_for(format_, number).has_minus


def by_style(styles: Sequence[int], formats: Mapping[int, str]) -> dict[int, str]:
    """The formats with a meaning, by the number of each style that uses one. `styles` has each one's format."""
    return {style: formats[key] for style, key in enumerate(styles) if has_meaning(formats.get(key, ""))}


def section_for(format_: str, number: float) -> Section:
    sections = _sections(format_)
    if len(sections) == 1:
        return sections[0]
    usual = [(">", 0.0) if len(sections) > 2 else (">=", 0.0), ("<", 0.0)]
    for section, (comparison, bound) in zip(sections[:-1], usual, strict=False):
        comparison, bound = section.condition or (comparison, bound)
        if _COMPARISONS[comparison](number, bound):
            return section
    return sections[-1]


def format_showing(text: str) -> str:
    """A format with the meaning that a number has when it is shown as this text."""
    found = re.fullmatch(r"(\D*)(\d(?:.*\d)?)(\D*)", text.replace('"', "").strip())
    if not found:
        return ""
    before, number, after = found.groups()
    is_code = re.fullmatch(r"0\d[\d /)-]*|[\d )]+-[\d -]+", number)
    return f'"{before}"{re.sub("[0-9]", "0", number) if is_code else "0"}"{after}"'


@lru_cache(maxsize=1024)
def _sections(format_: str) -> list[Section]:
    """Those for numbers."""
    parts: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(format_):
        if token["end"]:
            parts.append([])
        else:
            parts[-1].append(token)
    return [_section(part) for part in parts[:3] if not any(token["number"] == "@" for token in part)] or [Section()]


def _section(tokens: list[re.Match[str]]) -> Section:
    condition = next(((token["comparison"], float(token["bound"])) for token in tokens if token["bound"]), None)
    texts = [token["quoted"] or token["escaped"] or token["currency"] or token["plain"] or "" for token in tokens]
    places = [at for at, token in enumerate(tokens) if token["number"] in _DIGITS or token[0].lower() == "general"]
    if not places:
        return Section(condition)
    number = "".join(token["number"] or "" for token in tokens)
    before, within, after = map("".join, (texts[: places[0]], texts[places[0] : places[-1]], texts[places[-1] :]))
    if number.endswith(","):  # It shows thousands or millions and says so, but the cell holds the whole number.
        after = re.sub(r"^\s*[^\W\d]+\.?", "", after)
    sign = " ".join(filter(None, (_meaningful(before), _meaningful(after))))
    sign = next((_of_country(sign, token["currency"], token["country"]) for token in tokens if token["currency"]), sign)
    has_minus = bool(
        (re.search("[-−]", before) and not re.search(r"[^\W\d]-", before))
        or (after.strip() in ("-", "−") and ".0" in number)
        or ("(" in before and ")" in after and ")" not in before)
    )
    decimals = sum(map(number.partition(".")[2].count, _DIGITS))
    if "%" in number + before + after:
        return Section(
            condition, sign, percent="fraction" if "%" in number else "literal", has_minus=has_minus, decimals=decimals
        )
    zeros = len(number) - number.index("0") if "0" in number else 0
    is_amount = any(unicodedata.category(letter) == "Sc" for letter in sign) or (_meaningful(after) and zeros < 4)
    is_fraction = "/" in within and "?" in number
    if set(number) <= set(_DIGITS) and (zeros > 1 or "-" in within) and not is_amount and not is_fraction:
        code = tuple(None if token["number"] else text for token, text in zip(tokens, texts, strict=True))
        return Section(condition, code=code, zeros=zeros)
    return Section(condition, sign, has_minus=has_minus, decimals=decimals)


def _of_country(text: str, sign: str, country: str) -> str:
    """A format names its country by Windows' number, as in [$$-1009], or as in [$$-en-CA]."""
    if len(codes := codes_of(sign)) < 2:
        return text
    from babel.numbers import get_territory_currencies

    name = locale.windows_locale.get(int(country, 16), "") if re.fullmatch(r"[\da-fA-F]+", country) else country
    if not (own := set(get_territory_currencies(name[-2:].upper())).intersection(codes)):
        return text
    marked = CountrySign(text)
    marked.currency = min(own)
    return marked


def _meaningful(text: str) -> str:
    """Without the brackets, dashes and arrows that only say whether a number is negative."""
    text = " ".join(re.sub(r"[()+\-−%▲▼△▽↑↓\u200e\u200f]", " ", text).split())
    return text if text.startswith("/") or any(unicodedata.category(letter)[0] in "LS" for letter in text) else ""
