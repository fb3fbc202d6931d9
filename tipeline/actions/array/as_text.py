"""Lists from text, and text from lists."""

import csv
import io
from collections.abc import Callable
from typing import Annotated, Literal

from tipeline.actions._shared.decoding import guessed
from tipeline.actions.array.fields import Items, list_help
from tipeline.sdk import (
    DataError,
    Effect,
    Field,
    Multiline,
    Value,
    action,
    describe,
    display,
    from_json,
    quoting,
    to_boolean,
    to_json,
    to_number,
)
from tipeline.sdk.series import with_numerals

_CONVERTERS: dict[str, Callable[[Value], Value]] = {"number": to_number, "boolean": to_boolean, "auto": guessed}


@action(Effect.PURE, title="Read text as a list", sentence="Read {text} as a list", result="list",
        keywords="split lines json csv")  # fmt: skip
def parse(
    text: Multiline,
    separator: str = ",",
    type: Annotated[Literal["json", "csv", "lines", "custom"], Field(label="Written as")] = "json",
    trim: Annotated[bool, Field(advanced=True)] = True,
    element_type: Annotated[Literal["string", "number", "boolean", "auto"], Field(label="Items are")] = "string",
) -> list[Value]:
    """Turns text into a list.

    Args:
        text: The text.
        separator: What stands between the items, for csv and custom.
        type: A JSON list; csv, where an item may be in quotes; one item a line; or custom, cut at every separator.
        trim: Take the spaces off both ends of each item. Items of a JSON list are left as they are.
        element_type: What to convert the items to. auto converts plain numbers, true and false, but not 007.
    """
    if type == "json":
        items = from_json(text)
        if not isinstance(items, list):
            raise DataError(f"The JSON text holds {describe(items)}, not a list.", fix="Use “Read JSON text” instead.")
    else:
        items = [piece.strip() if trim else piece for piece in _pieces(text, type, separator, trim)]
    if element_type == "number":
        items = with_numerals(items)
    return list(map(_CONVERTERS[element_type], items)) if element_type in _CONVERTERS else items


def _pieces(text: str, written_as: str, separator: str, trim: bool) -> list[str]:
    if written_as == "lines":
        return [line for line in text.splitlines() if line.strip()]
    if not separator:
        raise DataError("The separator is empty.", fix="Give what stands between the items, such as a comma.")
    if written_as == "custom" or len(separator) > 1:
        return text.split(separator) if text else []
    try:
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=trim)
        return [piece for line in lines for piece in line]
    except (csv.Error, ValueError) as error:
        raise DataError(f"The text cannot be read as csv: {error}.", fix="Read it as custom instead.") from error


@action(Effect.PURE, title="Write a list as text", sentence="Write {array} as {format}", result="text",
        keywords="csv json lines")  # fmt: skip
@list_help
def to_string(array: Items, separator: str = ",", format: Literal["json", "csv", "lines"] = "csv") -> str:
    """Turns a list into text that can be read back as the same items.

    Args:
        separator: What to put between the items, for csv.
        format: csv puts quotes around an item that holds the separator; lines gives each item a line.
    """
    if format == "json":
        return to_json(array)
    texts = [to_json(item) if isinstance(item, list) else display(item) for item in array]
    if format == "lines":
        return "\n".join(texts)
    return '""' if texts == [""] else separator.join(_quoted(text, separator) for text in texts)


def _quoted(text: str, separator: str) -> str:
    needs_quotes = any(mark and mark in text for mark in (separator, '"', "\n", "\r"))
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


@action(Effect.PURE, title="Join into text", sentence="Join {array} with {separator}", result="text",
        keywords="concatenate comma")  # fmt: skip
@list_help
def join(array: Items, separator: str = ",") -> str:
    """Writes the items one after another.

    Args:
        separator: What to put between them.
    """
    if isinstance(separator, quoting.CsvPattern) and "\n" not in separator:
        return quoting.to_csv(quoting.side_by_side((_joined([item], ",") for item in array), separator))
    return _joined(array, separator)


def _joined(items: list[Value], separator: str) -> str:
    return separator.join(_joined(item, ",") if isinstance(item, list) else display(item) for item in items)
