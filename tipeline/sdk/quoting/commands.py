"""Values in a command line that no shell reads, and what all command lines have in common."""

import re
import shlex

from tipeline.sdk.errors import DataError
from tipeline.sdk.quoting.filled import SLOT, Filled, Part
from tipeline.sdk.values import to_text


def command_of(text: str) -> Filled:
    """A value that is the whole command is a line like a typed one."""
    filled = Filled.of(text)
    return Filled.of(str(text)) if filled.is_one_value else filled


def with_arguments(command: Filled, arguments: list[str]) -> Filled:
    if SLOT in command or any(SLOT in argument for argument in arguments):
        raise DataError("A command cannot hold a null character.", fix="Check the values in it.")
    added = [Part(" ", typed=True), Part(" ".join(arguments), value=arguments)] if arguments else []
    return Filled([*command.parts, *added])


def arguments_in(part: Part, *, stands_alone: bool) -> list[str]:
    """A list gives one argument for each item."""
    if not isinstance(part.value, list):
        return [part.text]
    if not stands_alone:
        fix = "Put spaces around it and no quotes, for one argument an item. Or make it one text with the join filter."
        raise DataError("A list cannot be part of one argument.", fix=fix)
    return [to_text(item) for item in part.value]


def to_words(command: Filled, *, windows: bool) -> list[str]:
    """Only what the author typed is split."""
    lexer = shlex.shlex(command.outline, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if windows:
        lexer.escape, lexer.quotes = "", '"'
    try:
        outlines = list(lexer)
    except ValueError:
        raise DataError("The command has a quote that is not closed.", fix="Give the arguments as a list.") from None
    values = iter(command.values)
    words = []
    for outline in outlines:
        if outline == SLOT:
            words += arguments_in(next(values), stands_alone=True)
        else:
            words.append(re.sub(SLOT, lambda _: arguments_in(next(values), stands_alone=False)[0], outline))
    return words


def as_shown(command: Filled) -> str:
    """For a person: quotes show where an argument ends. Nothing is escaped, or redaction would miss a secret."""
    if command.is_one_value:
        return str(command)
    shown = typed = ""
    for part in command.parts:
        if part.typed:
            shown, typed = shown + part.text, typed + part.text
            continue
        in_quotes = typed.count('"') % 2 or typed.count("'") % 2
        items = [str(item) for item in part.value] if isinstance(part.value, list) else [part.text]
        shown += " ".join(
            item if in_quotes or re.fullmatch(r"[\w@%+=:,./\\-]+", item) else f'"{item}"' for item in items
        )
    return shown
