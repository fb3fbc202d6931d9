"""As much of the formula language as editing needs: what a formula refers to, and how to move or rename that."""

import re
from collections.abc import Callable, Iterator

from tipeline.tables.common.addresses import Area, column_number, find_area, letters

_CELL = r"\$?[A-Z]{1,3}\$?\d+"
TOKEN = re.compile(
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
_ROW = re.compile(r"\d+")
_READS_TEXT_AS_CELLS = re.compile(r"\b(INDIRECT|HYPERLINK)\(", re.IGNORECASE)


def tokens(formula: str) -> Iterator[re.Match[str]]:
    return TOKEN.finditer(formula)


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

    return TOKEN.sub(shift, formula)


def continued(above: str, formula: str, down: int) -> str:
    """The formula for a row further down. A cell that the row above uses too was meant to stay, with or without $."""
    if pattern(above) != pattern(formula):
        return shifted(formula, down, 0)
    earlier = iter([row for token in tokens(above) for row in _ROW.findall(token["area"] or "")])

    def next_row(row: re.Match[str]) -> str:
        stays = next(earlier) == row[0] or row.string[: row.start()].endswith("$")
        return row[0] if stays else str(max(int(row[0]) + down, 1))

    return with_areas(formula, lambda token: _ROW.sub(next_row, token["area"]))


def pattern(formula: str) -> str:
    """What the formulas of a column have in common."""
    return with_areas(formula, lambda token: _ROW.sub("", token["area"]))


def with_areas(formula: str, change: Callable[[re.Match[str]], str]) -> str:
    return TOKEN.sub(lambda t: t[0].removesuffix(t["area"]) + change(t) if t["area"] else t[0], formula)


def with_rows(written: str, top: int, bottom: int) -> str:
    """A reference such as $B$2:$B$9 to other rows. That to one cell becomes a range if need be."""
    start, colon, end = written.partition(":")
    first = _ROW.sub(str(top + 1), start)
    return f"{first}:{_ROW.sub(str(bottom + 1), end or start)}" if colon or top != bottom else first


def areas_on(formula: str, sheet: str) -> list[Area]:
    """What a formula uses of the sheet that it is on."""
    return areas_of(formula, sheet, sheet)


def areas_of(formula: str, home: str, sheet: str) -> list[Area]:
    """What a formula on `home` uses of `sheet`."""
    wanted = [sheet.casefold()]
    own = (t for t in tokens(formula) if t["area"] and [n.casefold() for n in sheets_in(t) or [home]] == wanted)
    return [area for token in own if (area := find_area(token["area"]))]


def words(formula: str) -> set[str]:
    """The names and Excel tables that it uses, in small letters."""
    texts = (formula, *quoted_references(formula))
    found = (token["name"] or token["table"] or token["function"] for text in texts for token in tokens(text))
    return {word.casefold() for word in found if word}


def quoted_references(formula: str) -> list[str]:
    """Such as Lists!A1 in INDIRECT("Lists!A1")."""
    if not _READS_TEXT_AS_CELLS.search(formula):
        return []
    return [token["text"][1:-1].replace('""', '"') for token in tokens(formula) if token["text"]]


def mentions(formula: str, sheet: str) -> bool:
    return "!" in formula and renamed(formula, sheet, sheet + "'") != formula


def renamed(formula: str, old: str, new: str) -> str:
    in_texts = _READS_TEXT_AS_CELLS.search(formula) is not None
    spellings = "|".join(map(re.escape, (old, _quoted([old]))))

    def rename(token: re.Match[str]) -> str:
        if token["text"] and in_texts:
            name = _quoted([new]).replace('"', '""')
            return re.sub(rf'(?i)^("#?)(?:{spellings})!', lambda start: f"{start[1]}{name}!", token[0])
        names = [new if name.casefold() == old.casefold() else name for name in sheets_in(token)]
        return token[0] if names == sheets_in(token) else _quoted(names) + token[0].removeprefix(token["sheet"])

    return TOKEN.sub(rename, formula)


def _quoted(sheets: list[str]) -> str:
    return "'" + ":".join(sheets).replace("'", "''") + "'"
