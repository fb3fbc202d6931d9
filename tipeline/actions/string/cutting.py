"""Taking parts out of a text."""

import re
from typing import Annotated, TypeAlias

from tipeline.actions.string.fields import Text, from_units, text_help, to_units
from tipeline.sdk import DataError, Effect, Field, Value, action, describe
from tipeline.sdk.shared_help import with_help

_IgnoreCase: TypeAlias = Annotated[bool, Field(label="Ignore upper and lower case", advanced=True)]
_Default: TypeAlias = Annotated[Value, Field(label="When not found", advanced=True)]
_Marker: TypeAlias = Annotated[str, Field(label="Look for")]

# JavaScript's white space, which has the byte order mark in it.
_SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_SPACE = "[ \xa0\u202f]"
"""These look alike, and PDFs and web pages are full of the two that do not break."""

_marker_help = with_help(
    string="The text, such as that of a document.",
    ignore_case="Treat “A” and “a” as the same.",
    default_value="What to give when the words are not there. Without it, the step fails.",
)


@action(Effect.PURE, title="Take the text after", sentence="Take what follows {search} in {string}", result="text",
        keywords="extract label value invoice")  # fmt: skip
@_marker_help
def after(
    string: Text,
    search: _Marker,
    one_line: Annotated[bool, Field(label="Only to the end of the line")] = False,
    ignore_case: _IgnoreCase = False,
    default_value: _Default = None,
) -> Value:
    """Gives what follows the first place where some words stand, without the spaces around it.

    Args:
        search: The words, such as “Invoice number:”.
        one_line: Stop at the end of the line. When nothing follows on the same line, take the next one.
    """
    if not (found := _marker(search, ignore_case).search(string)):
        return _not_found(search, default_value)
    rest = string[found.end() :].strip(_SPACES)
    return rest.splitlines()[0].strip(_SPACES) if one_line and rest else rest


@action(Effect.PURE, title="Take the text before", sentence="Take what comes before {search} in {string}",
        result="text", keywords="extract left")  # fmt: skip
@_marker_help
def before(
    string: Text,
    search: _Marker,
    one_line: Annotated[bool, Field(label="Only from the start of the line")] = False,
    ignore_case: _IgnoreCase = False,
    default_value: _Default = None,
) -> Value:
    """Gives what comes before the first place where some words stand, without the spaces around it.

    Args:
        search: The words, such as “EUR”.
        one_line: Start at the start of the line. When nothing comes before on the same line, take the one above.
    """
    if not (found := _marker(search, ignore_case).search(string)):
        return _not_found(search, default_value)
    rest = string[: found.start()].strip(_SPACES)
    return rest.splitlines()[-1].strip(_SPACES) if one_line and rest else rest


@action(Effect.PURE, title="Take the text between", sentence="Take what is between {start} and {end} in {string}",
        result="text", keywords="extract middle")  # fmt: skip
@_marker_help
def between(
    string: Text,
    start: Annotated[str, Field(label="After")],
    end: Annotated[str, Field(label="Before")],
    ignore_case: _IgnoreCase = False,
    default_value: _Default = None,
) -> Value:
    """Gives what stands between two markers, without the spaces around it.

    Args:
        start: The words before the part that you want.
        end: The words after it.
    """
    if not (opening := _marker(start, ignore_case).search(string)):
        return _not_found(start, default_value)
    if not (closing := _marker(end, ignore_case).search(string, opening.end())):
        return _not_found(end, default_value, f" after {describe(start)}")
    return string[opening.end() : closing.start()].strip(_SPACES)


def _marker(words: str, ignore_case: bool) -> re.Pattern[str]:
    """Documents space and wrap their words freely, so any white space between words matches any other."""
    if not words:
        raise DataError("There is nothing to look for.", fix="Give the words that stand next to the part you want.")
    pattern = re.sub(r"(?<=\S) +(?=\S)|\r?\n|(.)", _marker_part, re.sub(_SPACE, " ", words), flags=re.DOTALL)
    return re.compile(pattern, re.IGNORECASE if ignore_case else 0)


def _marker_part(part: re.Match[str]) -> str:
    if part[1] == " ":
        return _SPACE
    return re.escape(part[1]) if part[1] else r"\r?\n" if "\n" in part[0] else r"\s+"


def _not_found(words: str, default: Value, where: str = "") -> Value:
    if default is None:
        raise DataError(
            f"The text does not contain {describe(words)}{where}.",
            fix="Check the spelling and the capitals, or say what to give when it is not found.",
        )
    return default


@action(Effect.PURE, title="Take part of a text", sentence="Take {string} from {start} to {end}", result="part",
        keywords="left right mid")  # fmt: skip
@text_help
def slice_(string: Text, start: int, end: int | None = None) -> str:
    """Gives the characters between two positions. Negative positions count from the end.

    Args:
        start: The first position to take, counting from 0.
        end: Stop before this position. When empty, take the rest.
    """
    return from_units(to_units(string)[start:end])


@action(Effect.PURE, title="Take a substring", sentence="Take {string} between positions {start} and {end}",
        result="part", keywords="mid")  # fmt: skip
@text_help
def substring(string: Text, start: int, end: int) -> str:
    """Gives the characters between two positions, in whichever order they are given. A negative position counts as 0.

    Args:
        start: One end of the part, counting from 0.
        end: The other end. The character at the higher position is not taken.
    """
    low, high = sorted((max(start, 0), max(end, 0)))
    return from_units(to_units(string)[low:high])


@action(Effect.PURE, title="Split a text", sentence="Split {string} at {separator}", result="parts",
        keywords="separate cut list")  # fmt: skip
@text_help
def split(
    string: Text, separator: str, limit: Annotated[int | None, Field(minimum=0, advanced=True)] = None
) -> list[str]:
    """Cuts a text into a list.

    Args:
        separator: Where to cut. When empty, between all characters.
        limit: Keep only this many parts, from the start.
    """
    return (string.split(separator) if separator else list(string))[:limit]


@action(Effect.PURE, title="Trim spaces", sentence="Trim {string}", result="text", keywords="strip clean")
@text_help
def trim(string: Text) -> str:
    """Takes spaces and line breaks off both ends."""
    return string.strip(_SPACES)


@action(Effect.PURE, title="Trim the start", sentence="Trim the start of {string}", result="text",
        keywords="strip left")  # fmt: skip
@text_help
def trim_start(string: Text) -> str:
    """Takes spaces and line breaks off the start."""
    return string.lstrip(_SPACES)


@action(Effect.PURE, title="Trim the end", sentence="Trim the end of {string}", result="text", keywords="strip right")
@text_help
def trim_end(string: Text) -> str:
    """Takes spaces and line breaks off the end."""
    return string.rstrip(_SPACES)


@action(Effect.PURE, title="Length of a text", sentence="The length of {string}", result="length",
        keywords="count characters size")  # fmt: skip
@text_help
def len_(string: Text) -> int:
    """Gives the number of characters. An emoji counts as two."""
    return len(to_units(string))
