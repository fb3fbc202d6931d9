"""Between a formula as people type it and as a file holds it. With a malformed one, Excel calls the file damaged."""

import re
from dataclasses import dataclass

from tipeline.sdk import DataError
from tipeline.sdk.errors import nearest
from tipeline.tables.common.addresses import find_area
from tipeline.tables.xlsx import formulas, functions
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.dynamic_arrays import dynamic_mark
from tipeline.tables.xlsx.sheet import Sheet
from tipeline.tables.xlsx.table_references import stored_selector

_MOST_CHARACTERS = 8192
_MOST_LEVELS = 65
_MOST_IN_TEXT = 255
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:E[+-]?\d+)?"
_ERROR = r"#(?:N/A|(?:REF|VALUE|NUM|NULL|DIV/0|SPILL|CALC)!|NAME\?)"
_CONSTANT = re.compile(rf'"(?:[^"]|"")*+"|{_ERROR}|(?:{_NUMBER}(?!:\$?\d)|TRUE|FALSE)(?![\w.(!\[])', re.IGNORECASE)
_OPERATOR = re.compile(r"<=|>=|<>|[-+*/^&<>=]")
_TAKES_FUNCTIONS = re.compile(r"(GROUPBY|PIVOTBY|BYROW|BYCOL|MAP|SCAN|REDUCE)\(", re.IGNORECASE)
_ENGLISH = "Write it the English way, which Excel then translates: =ROUND(A1*1.5,2)."


@dataclass
class _Term:
    text: str
    is_range: bool = False
    """Whether it stands for several values."""
    is_reference: bool = False


def enter(typed: str, book: Book, sheet: Sheet, cell: tuple[int, int]) -> None:
    """As if typed into Excel, which works out ranges cell by cell where one value is expected, and spills."""
    parser = _Parser(typed, book, sheet, cell)
    term = parser.whole()
    is_array = parser.uses_arrays or term.is_range
    sheet.write_formula(*cell, term.text, mark=dynamic_mark(book.package) if is_array else None)


def as_shown(stored: str) -> str:
    def show(token: re.Match[str]) -> str:
        return token[0] if token["text"] else re.sub(r"_xl(fn|ws|pm)\.", "", token[0])

    return "=" + formulas.TOKEN.sub(show, re.sub(r"_xlfn\.ANCHORARRAY\(([^()]+)\)", r"\1#", stored))


class _Parser:
    def __init__(self, typed: str, book: Book, sheet: Sheet, cell: tuple[int, int]) -> None:
        self._typed, self._book, self._sheet, self._cell = typed, book, sheet, cell
        text = typed.strip()
        self.uses_arrays = text.startswith("{=") and text.endswith("}")
        self._text = (text[1:-1] if self.uses_arrays else text).removeprefix("=").replace("\r\n", "\n").strip()
        self._at = self._level = 0
        self._names = book.defined_names()
        self._variables: set[str] = set()

    def whole(self) -> _Term:
        if len(self._text) > _MOST_CHARACTERS or re.search("[\0-\x08\x0b-\x1f]", self._text):
            raise self._refusal(f"is longer than {_MOST_CHARACTERS:,} characters, or has a control character")
        term = self._expression()
        if self._at < len(self._text):
            raise self._unexpected()
        return term

    def _expression(self) -> _Term:
        self._level += 1
        if self._level > _MOST_LEVELS:
            raise self._refusal(f"has more than {_MOST_LEVELS - 1} brackets inside each other")
        term = self._operand()
        while operator := self._take(_OPERATOR):
            term = self._calculated(f"{term.text}{operator}", term, self._operand())
        self._level -= 1
        return term

    def _calculated(self, before: str, *terms: _Term) -> _Term:
        is_range = any(term.is_range for term in terms)
        self.uses_arrays |= is_range
        return _Term(before + terms[-1].text, is_range)

    def _operand(self) -> _Term:
        signs = self._take(r"[-+][-+\s]*")
        is_single = self._take("@")
        term = self._value()
        while term.is_reference and (joint := self._take(r":|(?<=\s)(?=[\w$'(])")) is not None:
            other = self._value()
            if not other.is_reference:
                raise self._refusal(f"has no operator before {other.text}")
            term = _Term(f"{term.text}{joint or ' '}{other.text}", True, True)
        if is_single:
            term = _Term(f"_xlfn.SINGLE({term.text})")
        percent = self._take("%+") or ""
        return self._calculated(signs or "", _Term(term.text + percent, term.is_range)) if signs or percent else term

    def _value(self) -> _Term:
        if constant := self._take(_CONSTANT):
            if len(constant.replace('""', '"')) > _MOST_IN_TEXT + 2:
                raise self._refusal(f"has a text of more than {_MOST_IN_TEXT} characters", "Join shorter ones with &.")
            return _Term(constant if constant.startswith('"') else constant.upper())
        if self._take(r"\{"):
            return self._array()
        if self._take(r"\("):
            terms = self._arguments("")
            if not terms or (len(terms) > 1 and not all(term.is_reference for term in terms)):
                raise self._refusal("has brackets that hold no value, or a comma between values", _ENGLISH)
            text = f"({','.join(term.text for term in terms)})"
            return _Term(text, len(terms) > 1 or terms[0].is_range, terms[0].is_reference)
        token = formulas.TOKEN.match(self._text, self._at)
        if token is None or not any(token[kind] for kind in ("area", "columns", "function", "name")):
            raise self._unexpected()
        self._at = token.end()
        if token["area"]:
            return self._area(token)
        if token["columns"]:
            text, is_range = stored_selector(token, self._book, self._sheet, self._cell, self._refusal)
            return _Term(text, is_range, True)
        return self._call(token) if token["function"] else self._name(token)

    def _area(self, token: re.Match[str]) -> _Term:
        area = find_area(token["area"])
        if area is None:
            return self._name(token)
        text = token[0].removesuffix(token["area"]) + token["area"].upper()
        if self._take("#(?![A-Za-z])"):
            return _Term(f"_xlfn.ANCHORARRAY({text})", True, True)
        return _Term(text, area[:2] != area[2:], True)

    def _name(self, token: re.Match[str]) -> _Term:
        name = (token["name"] or token["area"]).removeprefix("_xlpm.")
        if name.casefold() in self._variables:
            return _Term(f"_xlpm.{name}", is_reference=True)
        tables = {table.name.casefold() for sheet in self._book.sheets for table in sheet.tables}
        if name.casefold() in {*self._names, *tables} or "[" in (token["sheet"] or ""):
            meanings = self._names.get(name.casefold(), [":"])
            return _Term(token[0], any(re.search(r"[:\[{(]", meaning) for meaning in meanings), True)
        if name.upper() in functions.ARGUMENTS and _TAKES_FUNCTIONS.search(self._text):
            return _Term(f"_xleta.{name.upper()}")
        raise self._refusal(f"uses “{name}”, which is no name in the workbook", "Put text in quotation marks.")

    def _call(self, token: re.Match[str]) -> _Term:
        typed, name = token["function"], functions.bare(token["function"])
        terms = self._arguments(name)
        if name in functions.ARGUMENTS and not token["sheet"]:
            fewest, most = functions.ARGUMENTS[name]
            if not fewest <= len(terms) <= most or (name == "LET" and len(terms) % 2 == 0):
                wanted = fewest if fewest == most else f"{fewest} to {most}"
                given = f"{len(terms)} argument{'s' * (len(terms) != 1)}"
                raise self._refusal(f"gives {name} {given}, but it takes {wanted}", _ENGLISH)
            start = f"{functions.PREFIXES.get(name, '')}{name}("
        elif typed.casefold() in self._variables:
            start = f"_xlpm.{typed}("
        elif typed.startswith("_xl") or token["sheet"] or typed.casefold() in self._names or self._book.has_macros():
            start = token[0]
        else:
            guess = nearest(name, functions.ARGUMENTS)
            raise self._refusal(
                f"uses {name}, which is no function", f"Did you mean {guess}? " * bool(guess) + _ENGLISH
            )
        text = f"{start}{','.join(term.text for term in terms)})"
        if name == "LAMBDA" and self._take(r"\("):
            text += f"({','.join(term.text for term in self._arguments(''))})"
        places = functions.RANGE_ARGUMENTS.get(name, ())
        is_range = name in functions.GIVE_ARRAYS or any(t.is_range for at, t in enumerate(terms) if at not in places)
        self.uses_arrays |= is_range or name in ("LET", "LAMBDA") or _may_give_several(name, terms)
        return _Term(text, is_range, name in ("INDEX", "OFFSET", "INDIRECT", "XLOOKUP", "CHOOSE", "IF"))

    def _arguments(self, function: str) -> list[_Term]:
        """Up to and with the closing bracket."""
        terms: list[_Term] = []
        outer = set(self._variables)
        while not (not terms and self._take(r"\)")):
            declares = function == "LAMBDA" or (function == "LET" and len(terms) % 2 == 0)
            if declares and (name := self._take(r"[^\W\d][\w.]*(?=\s*,)")):
                self._variables.add(name.removeprefix("_xlpm.").casefold())
                terms.append(_Term(f"_xlpm.{name.removeprefix('_xlpm.')}"))
            else:
                terms.append(_Term("") if function and self._take(r"(?=[,)])") is not None else self._expression())
            if self._take(r"\)"):
                break
            if not self._take(","):
                raise self._unexpected()
        self._variables = outer
        return terms

    def _array(self) -> _Term:
        rows: list[list[str]] = [[]]
        while True:
            sign, constant, after = self._take("-") or "", self._take(_CONSTANT), self._take("[,;}]")
            if not constant or not after:
                raise self._unexpected()
            rows[-1].append(sign + constant)
            if after == "}":
                break
            rows += [[]] * (after == ";")
        if len(set(map(len, rows))) > 1:
            raise self._refusal("has rows of different lengths between { and }")
        return _Term("{" + ";".join(map(",".join, rows)) + "}", is_range=True)

    def _take(self, pattern: str | re.Pattern[str]) -> str | None:
        while self._text[self._at : self._at + 1].isspace():
            self._at += 1
        found = re.compile(pattern).match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else None

    def _unexpected(self) -> DataError:
        rest = self._text[self._at :].lstrip()
        if rest.startswith(";"):
            return self._refusal("has a semicolon", _ENGLISH)
        return self._refusal(f"makes no sense from “{rest[:20]}” on" if rest else "is not complete")

    def _refusal(self, fault: str, fix: str = "Check its brackets, operators and quotation marks.") -> DataError:
        return DataError(f"The formula “{self._typed[:200]}” {fault}.", fix=fix)


def _may_give_several(name: str, terms: list[_Term]) -> bool:
    """Whether a function that finds cells could find more than one."""
    if name == "XLOOKUP":
        area = find_area(terms[2].text.rpartition("!")[2])
        return area is not None and area.left < area.right and area.top < area.bottom
    if name == "INDEX":
        return any(term.text in ("", "0") for term in terms[1:])
    return name == "INDIRECT" or (name == "OFFSET" and (len(terms) > 3 or terms[0].is_range))
