"""Values in JSON, in a form and in the lines of a CSV file."""

import json
import re
from contextlib import suppress

from tipeline.sdk.errors import DataError
from tipeline.sdk.number_parser import is_negative_figure
from tipeline.sdk.quoting.filled import SLOT, Filled, Part
from tipeline.sdk.quoting.urls import in_query
from tipeline.sdk.values import from_json, to_json

_QUOTE = re.compile(r'\\.|(")', re.DOTALL)
_NUMBERS = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(\s*,\s*-?(0|[1-9]\d*)(\.\d+)?)*")
_FORMULA = re.compile(r"\s*[=+@-].", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"\s*[+-][\d.,' ]+%?")


def to_json_text(text: str) -> str:
    """Between the author's quotes a value is escaped. Elsewhere it is one JSON value, with quotes if it is text."""
    pieces, in_string, last = [], False, ""
    for part in Filled.of(text).parts:
        if part.typed:
            pieces.append(part.text)
            in_string ^= "".join(_QUOTE.findall(part.text)).count('"') % 2 == 1
            last = part.text.rstrip()[-1:] or last
        elif in_string:
            pieces.append(in_json_string(part))
        else:  # As in [{{ ids | join: "," }}].
            pieces.append(part.text if last == "[" and _NUMBERS.fullmatch(part.text) else as_json(part))
    return "".join(pieces)


def check_json(text: str) -> None:
    """For a whole document that a template made."""
    try:
        from_json(text)
    except DataError as error:
        fix = "Correct the template. In a loop, write the comma as {% unless forloop.last %},{% endunless %}."
        raise DataError(error.message, fix=fix) from error


def in_json_string(part: Part) -> str:
    if part.encoded == "script":
        return part.text
    if part.encoded == "json" and part.text.startswith('"'):
        return part.text[1:-1]
    return json.dumps(part.text, ensure_ascii=False)[1:-1]


def as_json(part: Part) -> str:
    if part.encoded == "json":
        return part.text
    if not isinstance(part.value, str):
        return to_json(part.value)
    with suppress(DataError):  # Without quotes the author means a number or the like, which may have come as text.
        if not isinstance(from_json(part.text), str):
            return part.text.removeprefix("\ufeff")
    return to_json(part.text)


def to_form(text: str) -> str:
    return "".join(part.text if part.typed else in_query(part) for part in Filled.of(text).parts)


def _is_figure(text: str) -> bool:
    return _SIGNED_NUMBER.fullmatch(text) is not None or is_negative_figure(text.strip(" "))


class CsvPattern(str):
    """A step's template or separator, where the step makes lines of a CSV file."""


def _with_lines_opened(filled: Filled) -> Filled:
    """A line that `append` or `join` has made counts as if it were typed out. Beside other cells, it is one cell."""
    parts: list[Part] = []
    for at, part in enumerate(filled.parts):
        before, after = filled.parts[at - 1].text if at else "", "".join(p.text for p in filled.parts[at + 1 : at + 2])
        is_line = before[-1:] in ("", "\n") and after[:1] in ("", "\r", "\n")
        has_break = any(piece.typed and "\n" in piece.text for piece in part.pieces)
        parts += part.pieces if len(part.pieces) > 1 and (is_line or has_break) else [part]
    return Filled(parts)


def to_csv(text: str) -> str:
    """A value stays in its cell, and starts no formula. A value that is alone on its line is a line."""
    filled = _with_lines_opened(Filled.of(text))
    separator = max(";\t,", key=re.sub(r'"[^"]*"', "", filled.outline).count)
    if not filled.values or separator not in filled.outline:
        return str(text)
    pieces: list[str] = []
    waiting: list[Part] = []
    for part in filled.parts:
        # Lines that a variable holds are quoted already.
        if part.encoded == "csv" and (not waiting or waiting[-1].text.endswith("\n")):
            pieces += _in_cells(Filled(waiting), separator), part.text
            waiting = []
        elif part.text or not part.typed:
            waiting.append(part)
    return "".join([*pieces, _in_cells(Filled(waiting), separator)])


def _in_cells(filled: Filled, separator: str) -> str:
    outline, values = filled.outline, iter(filled.values)

    def cell(found: re.Match[str]) -> str:
        typed = found[0]
        if SLOT not in typed:
            return typed
        if found["line"]:
            return next(values).text
        inside = typed if found["quoted"] is None else found["quoted"].replace('""', '"')
        content = re.sub(SLOT, lambda _: next(values).text, inside)
        if inside.lstrip().startswith(SLOT) and _FORMULA.match(content) and not _is_figure(content):
            content = f"'{content}"
        if found["quoted"] is None and not re.search(f'["\r\n{separator}]', content):
            return content
        return '"{}"'.format(content.replace('"', '""'))

    cells = rf'(?P<line>^\0(?=\r?$))|"(?P<quoted>(?:[^"]|"")*+)"|[^\r\n{separator}]+'
    return re.sub(cells, cell, outline, flags=re.MULTILINE)
