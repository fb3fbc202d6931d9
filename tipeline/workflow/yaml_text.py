"""Between YAML 1.2 (or JSON) text and a document, with line numbers and within limits."""

import io
import math
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from tipeline.workflow.problems import InvalidWorkflow, Problem
from tipeline.workflow.source import MAX_BYTES, Document, copied

# Each of the 50 allowed levels of steps takes three here: the step, its params, and their list of actions.
_MAX_DEPTH = 200

_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
# Stricter than YAML: 007, 0x1F and 3E5 are codes in an office, and stay text. Number parameters convert them anyway.
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_FLOAT = re.compile(r"-?(0|[1-9][0-9]{0,17})?\.[0-9]+([eE][-+]?[0-9]{1,3})?|-?[1-9]e[-+][0-9]{1,3}")
_NEEDS_QUOTES = 'A value that starts with a template needs quotes, as in "{{ name }}".'
_NO_BREAK = "The line has a no-break space, as copied text often does. Type a plain space."
_HINTS = {
    r"^```": "Remove the lines with ``` around the workflow.",
    r"^\s*//": "A comment starts with #.",
    r"^ *\xa0|^[ -]*\w+:\xa0": _NO_BREAK,
    r":\s+\{[{=%]": _NEEDS_QUOTES,
    r"\t": "Indent with spaces, not tabs.",
    r'"[^"]*\\': "Put a path with backslashes in single quotes.",
    r": [^\"'{\[]*: ": "Put a text that holds a colon in quotes.",
}


def parse_yaml(text: str, file: str) -> tuple[Document, dict[str, int]]:
    """The document, and the line of each place in it."""
    if len(text) > MAX_BYTES:
        raise InvalidWorkflow([Problem(file, None, "The text is larger than the limit of 5 MB for a workflow.")])
    reader = _Reader(text.removeprefix("\ufeff"), file)
    return reader.document(), reader.lines


def _events(text: str, file: str) -> Iterator[Any]:
    try:
        yield from YAML(typ="safe", pure=True).parse(text)
    # The library raises the last three for an impossible escape or %YAML version.
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        position = mark.index if mark else getattr(error, "position", None)
        number = None if position is None else text.count("\n", 0, position) + 1
        hint = _hint(text, number) if number else ""
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise InvalidWorkflow([Problem(file, number, f"This is not valid YAML: {cause}.{hint}")]) from error


def _hint(text: str, number: int) -> str:
    """Returns the likely cause, from the faulty line or the line before, since the parser often notices late."""
    lines = text.split("\n")[max(number - 2, 0) : number]
    found = (hint for line in reversed(lines) for pattern, hint in _HINTS.items() if re.search(pattern, line[:1000]))
    return next((f" {hint}" for hint in found), "")


class _Reader:
    """Builds values from parser events, so that input over a limit is refused before it is fully parsed."""

    def __init__(self, text: str, file: str) -> None:
        self._text = text
        self._events = _events(text, file)
        self._file = file
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = 0
        self._deepest = 0
        self.lines: dict[str, int] = {}

    def document(self) -> Document:
        next(self._events)
        start = next(self._events)
        value = None if isinstance(start, events.StreamEndEvent) else self._value(next(self._events), "", 0)
        if not isinstance(value, dict):
            hint = _hint(self._text, start.start_mark.line + 1)
            raise self._refuse(start, f"This is not a workflow: it should hold “name” and “pipeline”.{hint}")
        for event in self._events:
            if isinstance(event, events.NodeEvent) and getattr(event, "value", True):
                raise self._refuse(event, "A file holds one workflow, but a second document starts here.")
        return value

    def _refuse(self, event: Any, message: str) -> InvalidWorkflow:
        return InvalidWorkflow([Problem(self._file, event.start_mark.line + 1, message)])

    def _value(self, event: Any, place: str, depth: int) -> Any:
        self.lines.setdefault(place, event.start_mark.line + 1)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._refuse(event, f"The alias *{event.anchor} has no anchor before it.")
            value, size, height = self._anchors[event.anchor]
            self._grow(event, size, depth + height)
            return copied(value)
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise self._refuse(event, f"A workflow has no use for the YAML tag {event.tag}.")
        size, deepest, self._deepest = self._size, self._deepest, depth
        self._grow(event, 1 + len(getattr(event, "value", "")), depth)
        if isinstance(event, events.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._value(item, f"{place}/{i}", depth + 1) for i, item in enumerate(self._until_end())]
        else:
            value = self._mapping(place, depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._size - size, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return value

    def _grow(self, event: Any, size: int, depth: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if self._size > MAX_BYTES:
            raise self._refuse(event, "With its aliases expanded, the workflow is larger than the limit of 5 MB.")
        if depth > _MAX_DEPTH:
            raise self._refuse(event, "The nesting is deeper than the limit of 50 levels of steps.")

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield event

    def _scalar(self, event: Any) -> Any:
        if event.style or event.tag:
            # JSON writes a character beyond the basic plane as two escapes.
            return event.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return _plain_scalar(event.value)

    def _mapping(self, place: str, depth: int) -> Document:
        own: Document = {}
        merged: Document = {}
        for key in self._until_end():
            if not isinstance(key, events.ScalarEvent) or (not key.style and key.value.startswith("= ")):
                raise self._refuse(key, _NEEDS_QUOTES)
            if not key.style and key.value.startswith("\xa0"):
                raise self._refuse(key, _NO_BREAK)
            name = self._scalar(key) if key.style else key.value
            if name in own:
                raise self._refuse(key, f"“{name}” is given twice here.")
            inner = f"{place}/{name}" if place else name
            self.lines[inner] = key.start_mark.line + 1
            self._grow(key, len(name), depth)
            value = self._value(next(self._events), inner, depth + 1)
            if name != "<<" or key.style:
                own[name] = value
                continue
            for part in value if isinstance(value, list) else [value]:
                if not isinstance(part, dict):
                    raise self._refuse(key, "Only a mapping can be merged with <<.")
                merged = part | merged
        return merged | own


def _plain_scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) and math.isfinite(float(text)) else text


def dump_yaml(document: Document) -> str:
    writer = YAML(pure=True)
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.width = 10_000
    text = io.StringIO()
    writer.dump(_styled(document), text)
    return text.getvalue()


def _styled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key if key.isidentifier() else _styled(key): _styled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_styled(item) for item in value]
    if not isinstance(value, str):
        return value
    if "\n" in value and value.replace("\n", "").isprintable() and not value[0].isspace():
        return LiteralScalarString(value)
    if not value.isprintable() or value.startswith(("{", "=", "<<")) or not isinstance(_plain_scalar(value), str):
        return DoubleQuotedScalarString(value)
    return value
