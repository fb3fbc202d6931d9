"""Finding and replacing text."""

from typing import Annotated, TypeAlias

from tipeline.actions.string.fields import Text, text_help, to_units
from tipeline.sdk import PATTERN_SECONDS, Effect, Field, action, user_pattern
from tipeline.sdk.shared_help import with_help

_Wanted: TypeAlias = Annotated[str, Field(label="Look for")]
_Position: TypeAlias = Annotated[int, Field(advanced=True)]
_Replacement: TypeAlias = Annotated[str, Field(label="Replace with")]

_EXACT = "The text to look for. Capitals and small letters differ."
_FROM = "Where to start looking, counting from 0."
_pattern_help = with_help(pattern=r"A regular expression, such as INV-\d+.")
_replace_help = with_help(pattern=_EXACT, replacement="What to put in its place, as it is. When empty, nothing.")


@action(Effect.PURE, title="Does the text contain it?", sentence="Does {string} contain {search}?", result="found",
        keywords="has")  # fmt: skip
@with_help(search=_EXACT, position=_FROM)
@text_help
def includes(string: Text, search: _Wanted, position: _Position = 0) -> bool:
    """Tells whether one text is in another."""
    return to_units(search) in to_units(string)[max(position, 0) :]


@action(Effect.PURE, title="Does the text start with it?", sentence="Does {string} start with {target}?",
        result="found", keywords="prefix begins")  # fmt: skip
@with_help(target=_EXACT, position=_FROM)
@text_help
def starts_with(string: Text, target: _Wanted, position: _Position = 0) -> bool:
    """Tells whether a text starts with another."""
    return to_units(string)[max(position, 0) :].startswith(to_units(target))


@action(Effect.PURE, title="Does the text end with it?", sentence="Does {string} end with {search}?", result="found",
        keywords="suffix")  # fmt: skip
@with_help(search=_EXACT, position="Treat the text as only this long.")
@text_help
def ends_with(string: Text, search: _Wanted, position: _Position | None = None) -> bool:
    """Tells whether a text ends with another."""
    return to_units(string)[: None if position is None else max(position, 0)].endswith(to_units(search))


@action(Effect.PURE, title="Position in a text", sentence="The position of {search} in {string}", result="position",
        keywords="find")  # fmt: skip
@with_help(search=_EXACT, position=_FROM)
@text_help
def index_of(string: Text, search: _Wanted, position: _Position = 0) -> int:
    """Gives where one text first stands in another, counting from 0, or -1 when it does not."""
    units = to_units(string)
    return units.find(to_units(search), min(max(position, 0), len(units)))


@action(Effect.PURE, title="Does the text match a pattern?", sentence="Does {string} match {pattern}?", result="found",
        keywords="regex test")  # fmt: skip
@_pattern_help
@text_help
def contains_regex(string: Text, pattern: str) -> bool:
    """Tells whether a regular expression matches anywhere in a text."""
    with user_pattern(pattern) as compiled:
        return compiled.search(string, timeout=PATTERN_SECONDS) is not None


@action(Effect.PURE, title="Position of a pattern", sentence="The position of {pattern} in {string}", result="position",
        keywords="regex find")  # fmt: skip
@_pattern_help
@text_help
def search(string: Text, pattern: str) -> int:
    """Gives where a regular expression first matches, counting from 0, or -1 when it does not."""
    with user_pattern(pattern) as compiled:
        found = compiled.search(string, timeout=PATTERN_SECONDS)
    return len(to_units(string[: found.start()])) if found else -1


@action(Effect.PURE, title="Find by pattern", sentence="Find {pattern} in {string}", result="matches",
        keywords="regex extract")  # fmt: skip
@_pattern_help
@text_help
def match(string: Text, pattern: str, flag: Annotated[str, Field(label="Flags")] = "") -> list[str | None] | None:
    """Lists the first match and then its groups, or with the flag g every match. Gives nothing when there is none.

    Args:
        flag: Any of g (all matches), i (ignore case), m (^ and $ at each line) and s (a dot matches a line break).
    """
    with user_pattern(pattern, flag) as compiled:
        if "g" in flag:
            return [each[0] for each in compiled.finditer(string, timeout=PATTERN_SECONDS)] or None
        found = compiled.search(string, timeout=PATTERN_SECONDS)
    return [found[0], *found.groups()] if found else None


@action(Effect.PURE, title="Replace text once", sentence="Replace the first {pattern} in {string} with {replacement}",
        result="text", keywords="substitute")  # fmt: skip
@_replace_help
@text_help
def replace(string: Text, pattern: _Wanted, replacement: _Replacement = "") -> str:
    """Replaces the first place where a text stands."""
    return string.replace(pattern, replacement, 1)


@action(Effect.PURE, title="Replace text", sentence="Replace {pattern} in {string} with {replacement}", result="text",
        keywords="substitute remove all")  # fmt: skip
@_replace_help
@text_help
def replace_all(string: Text, pattern: _Wanted, replacement: _Replacement = "") -> str:
    """Replaces every place where a text stands."""
    return string.replace(pattern, replacement)
