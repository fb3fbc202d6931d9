"""Values in a line for cmd, the shell of Windows, which also reads the arguments of a batch file."""

import re

from tipeline.sdk.errors import DataError
from tipeline.sdk.quoting.commands import arguments_in
from tipeline.sdk.quoting.filled import SLOT, Filled

_PLAIN = re.compile(r"[\w@+:./\\-]+")
_BATCH_FILE = re.compile(r"\.(bat|cmd)\b", re.IGNORECASE)
_SIGNS = re.compile(r'\0|\^[^\0"]|\^?"')
# Quotes do not stop %NAME%. Any other % stays, such as those of an address: cmd leaves unknown names alone.
_VARIABLE = re.compile(r"(?=(%(?:cd|(?![a-f][0-9a-f]%)[a-z_=][\w()=]*)(?::[^%]*)?%))", re.IGNORECASE)


def to_cmd_line(command: Filled, *, refused: str = "") -> str:
    """Each value arrives unchanged, as one argument or as part of one. Characters that cannot are `refused`."""
    outline, values, in_quotes = command.outline, iter(command.values), False
    _check(command, refused + ('\r\n"' if _BATCH_FILE.search(command) else "\r\n"))  # A batch file would see "".

    def written(found: re.Match[str]) -> str:
        nonlocal in_quotes
        if found[0] != SLOT:
            in_quotes ^= found[0] == '"' or (found[0] == '^"' and in_quotes)
            return found[0]
        before, after = outline[: found.start()], outline[found.end() :]
        alone = not (in_quotes or before[-1:].strip() or after[:1].strip())
        texts = arguments_in(next(values), stands_alone=alone)
        lead = before[len(before.rstrip("\\")) :]
        if in_quotes:
            return _in_quotes(lead + texts[0], at_end=after.startswith('"')).removeprefix(lead)
        is_plain = after[:1] not in ("<", ">", '"')
        # A backslash or caret before the opening quote would escape it, so it is doubled.
        lead += "^" * ((len(before) - len(before.rstrip("^"))) % 2)
        return " ".join(
            text if is_plain and _PLAIN.fullmatch(text) else f'{lead}"{_in_quotes(text, at_end=True)}"'
            for text in texts
        )

    return _SIGNS.sub(written, outline) if command.values else str(command)


def _in_quotes(text: str, *, at_end: bool) -> str:
    """A quote is doubled, since cmd would take \\" for the end. So are the backslashes before any quote."""
    return re.sub(r'(\\*+)("|\Z)' if at_end else r'(\\*+)(")', r"\1\1\2\2", text)


def _check(command: Filled, refused: str) -> None:
    variables, end = list(_VARIABLE.finditer(command)), 0
    for part in command.parts:
        start, end = end, end + len(part.text)
        if part.typed:
            continue
        sign = next((repr(sign) for sign in part.text if sign in refused), None)
        if sign or any(start <= found.start(1) < end or start < found.end(1) <= end for found in variables):
            raise DataError(
                f"A value holds {sign or 'a %NAME%'}, which Windows would take as part of the command.",
                fix="Run the program itself rather than a batch file or the shell, or pass the value in a file.",
            )
