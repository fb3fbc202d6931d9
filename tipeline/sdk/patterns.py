"""Regular expressions that users write. None of them can hang a run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tipeline.sdk.errors import DataError

if TYPE_CHECKING:
    import regex

PATTERN_SECONDS = 5.0
_MOST_PARTS = 100_000

_CLASS = r"\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*+\]?"
_PART = re.compile(rf"\\.|{_CLASS}|\{{\s*(\d[\d\s]{{0,30}})(?:,[\d\s]*)?\}}|.", re.DOTALL)


@contextmanager
def user_pattern(pattern: str, flags: str = "") -> Iterator["regex.Pattern[str]"]:
    """Compile a pattern with JavaScript's flag letters. Match inside the block, with `timeout=PATTERN_SECONDS`."""
    import regex

    letters = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL, "g": 0, "u": 0}
    if unknown := set(flags) - set(letters):
        raise DataError(f"“{''.join(sorted(unknown))}” is not a pattern flag.", fix="Use g, i, m, s or u.")
    if _unrolled_length(pattern) > _MOST_PARTS:
        raise DataError(f"The pattern, with its repeats written out, is longer than the limit of {_MOST_PARTS:,}.")
    # Under the flag w, a dot stops and $ matches at a Windows line end too.
    source = _PART.sub(lambda part: f"(?w:{part[0]})" if part[0] in ".$" else part[0], pattern)
    try:
        compiled = regex.compile(source, sum(letters[letter] for letter in set(flags)))
    except (regex.error, ValueError, RecursionError) as error:
        problem = "too many brackets" if isinstance(error, RecursionError) else getattr(error, "msg", error)
        raise DataError(f"“{pattern}” is not a valid pattern: {problem}.", fix="Correct the pattern.") from error
    try:
        yield compiled
    except (TimeoutError, MemoryError) as error:
        raise DataError(
            f"The pattern “{pattern}” was still searching after {PATTERN_SECONDS:g} seconds.",
            fix="Simplify the pattern: a repeat inside a repeat, such as (a+)+, can take for ever.",
        ) from error


def _unrolled_length(pattern: str) -> int:
    """Compiling writes out every counted repeat, and no time-out covers that."""
    open_groups, last = [0], 0
    for part in _PART.finditer(pattern):
        if part[0] == "(":
            open_groups.append(0)
            continue
        if part[1]:
            open_groups[-1] -= last
            last *= max(int("".join(part[1].split())), 1)
        elif part[0].isspace() and last > 1:  # Under (?x), a repeat after it is of the group before it.
            continue
        else:
            last = open_groups.pop() if part[0] == ")" and len(open_groups) > 1 else 1
        open_groups[-1] += last
        if last > _MOST_PARTS:
            break
    return sum(open_groups)
