"""As much of the formula language as editing needs: what a formula refers to, and how to move or rename that."""

import re
from collections.abc import Iterator

from tipeline.actions._tabular.addresses import column_number, letters
from tipeline.sdk import DataError

_CELL = r"\$?[A-Z]{1,3}\$?\d+"
_TOKEN = re.compile(
    rf"""
    (?P<text>"(?:[^"]|"")*+")
    | (?:(?P<sheet>'(?:[^']|'')++'|(?:\[\d+\])?[\w.]++(?::[\w.]++)?|\[\d+\])!)?
      (?: (?P<area>{_CELL}(?::{_CELL})?|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}|\$?\d+:\$?\d+)(?![\w.(\[!])
        | \d[\d.]*+(?:E[+-]?\d+)?
        | (?P<table>[\w.\\]*+)(?P<columns>\[(?:'.|[^\[\]']|\[(?:'.|[^\]'])*+\])*+\])
        | (?P<function>[\w.]++)\(
        | (?P<name>[\w.\\]++)
        | \#[A-Z/0]+[!?]?)
    | (?P<colon>:)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_COORDINATE = re.compile(r"(\$?)([A-Za-z]+|\d+)")

# A file must mark the functions that came after Excel 2007, or Excel shows #NAME? for them.
_NEWER = (
    "CONCAT DAYS IFNA IFS ISOWEEKNUM MAXIFS MINIFS NUMBERVALUE RANK.AVG RANK.EQ SEQUENCE SORTBY STDEV.P STDEV.S SWITCH "
    "TEXTAFTER TEXTBEFORE TEXTJOIN TEXTSPLIT UNIQUE VAR.P VAR.S XLOOKUP XMATCH XOR CEILING.MATH FLOOR.MATH MODE.SNGL "
    "PERCENTILE.EXC PERCENTILE.INC QUARTILE.EXC QUARTILE.INC UNICHAR UNICODE ISFORMULA FORMULATEXT"
)
_PREFIXES = dict.fromkeys(_NEWER.split(), "_xlfn.") | dict.fromkeys(("FILTER", "SORT"), "_xlfn._xlws.")


def tokens(formula: str) -> Iterator[re.Match[str]]:
    return _TOKEN.finditer(formula)


def sheets_in(token: re.Match[str]) -> list[str]:
    """The sheet that a reference names, or the first and last of a run of sheets."""
    written = token["sheet"] or ""
    return (written[1:-1].replace("''", "'") if written.startswith("'") else written).split(":") if written else []


def shifted(formula: str, down: int, right: int) -> str:
    """The formula as it is after being copied to another cell."""

    def move(coordinate: re.Match[str]) -> str:
        fixed, value = coordinate.groups()
        if fixed:
            return coordinate[0]
        return str(int(value) + down) if value.isdigit() else letters(max(column_number(value) + right, 0))

    def shift(token: re.Match[str]) -> str:
        area = token["area"]
        return token[0].removesuffix(area) + _COORDINATE.sub(move, area) if area else token[0]

    return _TOKEN.sub(shift, formula)


def mentions(formula: str, sheet: str) -> bool:
    return any(name.casefold() == sheet.casefold() for token in tokens(formula) for name in sheets_in(token))


def renamed(formula: str, old: str, new: str) -> str:
    def rename(token: re.Match[str]) -> str:
        names = [new if name.casefold() == old.casefold() else name for name in sheets_in(token)]
        if names == sheets_in(token):
            return token[0]
        return "'" + ":".join(names).replace("'", "''") + "'" + token[0].removeprefix(token["sheet"])

    return _TOKEN.sub(rename, formula)


def as_stored(typed: str) -> str:
    """A formula as a file holds it. One that is malformed would make Excel call the whole file damaged."""
    formula = typed.strip().removeprefix("=").strip()
    signs = re.sub(r"\{[^{}]*\}", "0", _TOKEN.sub(lambda token: "(" if token["function"] else "0", formula))
    if ";" in signs:
        raise DataError(
            f"The formula “{typed}” has a semicolon.",
            fix="Write it the English way, which Excel then translates: =ROUND(A1*1.5,2).",
        )
    while (flatter := re.sub(r"\([0,+\-*/^&<>=%\s]*\)", "0", signs)) != signs:
        signs = flatter
    if (
        not re.fullmatch(r"[0+\-*/^&<>=%\s]*[0%]", signs)
        or re.search("[\0-\x08\x0b-\x1f]", formula)
        or len(formula) > 8192
    ):
        raise DataError(f"“{typed}” is not a complete formula.", fix="Check its brackets and quotation marks.")

    def spell(token: re.Match[str]) -> str:
        if token["function"] and not token["sheet"] and not token["function"].startswith("_xl"):
            return _PREFIXES.get(token["function"].upper(), "") + token[0].upper()
        return token[0].removesuffix(token["area"]) + token["area"].upper() if token["area"] else token[0]

    return _TOKEN.sub(spell, formula)


def as_shown(stored: str) -> str:
    return "=" + _TOKEN.sub(lambda token: token[0] if token["text"] else re.sub(r"_xl\w\w\.", "", token[0]), stored)
