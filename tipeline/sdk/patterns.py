"""Regular expressions that users write. None of them can hang a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tipeline.sdk.errors import DataError

if TYPE_CHECKING:
    import regex

PATTERN_SECONDS = 5.0


@contextmanager
def user_pattern(pattern: str, flags: str = "") -> Iterator["regex.Pattern[str]"]:
    """Compile a pattern with JavaScript's flag letters. Match inside the block, with `timeout=PATTERN_SECONDS`."""
    import regex

    letters = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL, "g": 0, "u": 0}
    if unknown := set(flags) - set(letters):
        raise DataError(f"“{''.join(sorted(unknown))}” is not a pattern flag.", fix="Use g, i, m, s or u.")
    try:
        compiled = regex.compile(pattern, sum(letters[letter] for letter in set(flags)))
    except regex.error as error:
        raise DataError(f"“{pattern}” is not a valid pattern: {error}.", fix="Correct the pattern.") from error
    try:
        yield compiled
    except TimeoutError as error:
        raise DataError(
            f"The pattern “{pattern}” was still searching after {PATTERN_SECONDS:g} seconds.",
            fix="Simplify the pattern: a repeat inside a repeat, such as (a+)+, can take for ever.",
        ) from error
