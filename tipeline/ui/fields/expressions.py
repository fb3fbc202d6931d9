"""Templates as a person sees them: text with chips in it. Nothing here imports Qt."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from tipeline.sdk import display
from tipeline.workflow.templates import Reference

STRING = r""""[^"]*"|'[^']*'"""
_NAME = r"[^\W\d][\w-]*"
_SEGMENT = re.compile(rf"\.({_NAME})|\[\s*({STRING})\s*\]|\[\s*(-?\d+)\s*\]")
_PATH = re.compile(rf"({_NAME})((?:{_SEGMENT.pattern})*)")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{1,15})?")
_OUTPUT = re.compile(r"\{\{(?!-)((?:(?!\{\{|\}\}).)+?)(?<!-)\}\}", re.DOTALL)
_TYPED = re.compile(r"\s*\{=((?:(?!=\}).)+)=\}\s*", re.DOTALL)
_MARKUP = re.compile(r"(\{\{-?|\{=|\{%-?\s*\w+)(.*?)(\}\}|=\}|%\})", re.DOTALL)
_WORD = re.compile(rf"{STRING}|\|\s*{_NAME}|(?<![\w.])(?P<name>{_NAME})(?![\w-]|\s*:)")
_CONSTANTS = {"true": True, "false": False, "nil": None, "null": None, "empty": "", "blank": ""}


@dataclass(frozen=True, slots=True)
class Chip:
    source: str
    """What stands between the braces: `row.price | times: row.qty`."""


Part: TypeAlias = str | Chip


class Filter(NamedTuple):
    name: str
    arguments: tuple[str, ...] = ()


class Calculation(NamedTuple):
    """A value, and what is done to it from left to right."""

    start: str
    filters: tuple[Filter, ...] = ()

    @classmethod
    def read(cls, source: str) -> "Calculation":
        start, *rest = split_outside_quotes(source, r"\|")
        filters = []
        for used in rest:
            name, _, arguments = used.partition(":")
            filters.append(Filter(name.strip(), tuple(split_outside_quotes(arguments, ",")) if arguments else ()))
        return cls(start, tuple(filters))

    def __str__(self) -> str:
        filters = (f"{name}: {', '.join(arguments)}" if arguments else name for name, arguments in self.filters)
        return " | ".join([self.start, *filters])


def split_outside_quotes(text: str, separator: str) -> list[str]:
    """Splits text at each match of `separator` that is outside quotes and brackets."""
    pieces, start, depth = [], 0, 0
    for found in re.finditer(rf"{STRING}|[()]|(?P<separator>{separator})", text):
        depth += (found[0] == "(") - (found[0] == ")")
        if found["separator"] and depth <= 0:
            pieces.append(text[start : found.start()].strip())
            start = found.end()
    return [*pieces, text[start:].strip()]


def bracketed(source: str) -> str:
    """Puts brackets around a calculation, so that it can be the argument of another calculation."""
    return f"({source})" if Calculation.read(source).filters else source


def unbracketed(argument: str) -> str:
    is_bracket = argument.startswith("(") and argument.endswith(")") and Calculation.read(argument[1:-1]).filters
    return argument[1:-1] if is_bracket else argument


def split(template: str) -> list[Part]:
    """Splits a template into text and chips. Tags such as `{% if %}` stay text."""
    if typed := _TYPED.fullmatch(template):
        return [Chip(typed[1].strip())]
    pieces = enumerate(_OUTPUT.split(template))
    return [Chip(piece.strip()) if place % 2 else piece for place, piece in pieces if piece]


def join(parts: Iterable[Part], *, typed: bool = False) -> str:
    """Joins parts into a template. With `typed`, a chip that stands alone keeps the type of its value."""
    parts = list(parts)
    if typed and (chip := lone_chip(parts)):
        return f"{{= {chip.source} =}}"
    return "".join(part if isinstance(part, str) else f"{{{{ {part.source} }}}}" for part in parts)


def lone_chip(parts: Iterable[Part]) -> Chip | None:
    filled = [part for part in parts if isinstance(part, Chip) or part.strip()]
    return filled[0] if len(filled) == 1 and isinstance(filled[0], Chip) else None


def read_path(source: str) -> Reference | None:
    """Parses a plain name such as `row["Unit price"]`. Returns None for anything else."""
    if not (found := _PATH.fullmatch(source)) or source in _CONSTANTS:
        return None
    segments = (name or (quoted[1:-1] if quoted else int(index)) for name, quoted, index in _SEGMENT.findall(found[2]))
    return (found[1], *segments)


def write_path(path: Reference) -> str:
    def segment(part: str | int) -> str:
        if isinstance(part, int):
            return f"[{part}]"
        return f".{part}" if re.fullmatch(r"[A-Za-z_]\w*", part, re.ASCII) else f"[{quote(part)}]"

    return str(path[0]) + "".join(map(segment, path[1:]))


def quote(text: str) -> str:
    """Quotes text for Liquid, which has no escapes: text with both kinds of quotation mark is joined from pieces."""
    if '"' not in text:
        return f'"{text}"'
    if "'" not in text:
        return f"'{text}'"
    return " | append: ".join(map(quote, filter(None, re.split('(")', text))))


def plain_value(text: str) -> Any:
    """Converts typed text to a number or a boolean if nothing is lost by that: 007 and 1.50 stay text."""
    if _NUMBER.fullmatch(text) and display(number := float(text) if "." in text else int(text)) == text:
        return number
    return {"true": True, "false": False}.get(text, text)


def to_operand(parts: list[Part]) -> str:
    """One chip or one typed value, as it is written inside an expression."""
    if chip := lone_chip(parts):
        return chip.source
    text = join(parts).strip()
    return text if not text or _NUMBER.fullmatch(text) or text in ("true", "false") else quote(text)


def from_operand(source: str) -> list[Part]:
    if re.fullmatch(STRING, source) and to_operand([source[1:-1]])[1:-1] == source[1:-1] != "":
        return [source[1:-1]]
    return [source if not source or _NUMBER.fullmatch(source) or source in ("true", "false") else Chip(source)]


def paths_in(source: str) -> Iterator[Reference]:
    """The names that an expression or a condition reads."""
    for word in _WORD.finditer(source):
        if word["name"] and (found := _PATH.match(source, word.start())) and (path := read_path(found[0])):
            yield path


def paths_in_value(value: Any) -> Iterator[Reference]:
    if isinstance(value, str):
        for found in _MARKUP.finditer(value):
            yield from paths_in(found[2])
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from paths_in_value(item)


def rename_in_expression(source: str, old: str, new: str) -> str:
    return _WORD.sub(lambda word: new if word["name"] == old else word[0], source)


def rename_in_value(value: Any, old: str, new: str) -> Any:
    """Renames a variable in the templates at any depth of a value. Text, columns and filters of that name stay."""
    if isinstance(value, str):
        return _MARKUP.sub(lambda found: found[1] + rename_in_expression(found[2], old, new) + found[3], value)
    if isinstance(value, list):
        return [rename_in_value(item, old, new) for item in value]
    if isinstance(value, dict):
        return {key: rename_in_value(item, old, new) for key, item in value.items()}
    return value


def as_name(text: str) -> str:
    """Turns “Total amount” into `totalAmount`. Text that is already a valid name stays as it is."""
    text = text.strip()
    if re.fullmatch(rf"(_global\.)?{_NAME}", text) or not (words := re.findall(r"[^\W_]+", text)):
        return text
    name = words[0].lower() + "".join(word.capitalize() for word in words[1:])
    return f"n{name}" if name[0].isdigit() else name
