"""Excel's rules for the name of a sheet."""

import re
from collections.abc import Iterable

from tipeline.sdk import DataError

_FORBIDDEN = re.compile(r"[\[\]:*?/\\\0-\x1f]|^'|'$")


def same_title(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def check_title(title: str, taken: Iterable[str] = ()) -> None:
    if not title.strip() or len(title) > 31 or _FORBIDDEN.search(title):
        raise DataError(
            f"A sheet cannot be named “{title}”.",
            fix="Use 1 to 31 characters, none of [ ] : * ? / \\, and no apostrophe at either end.",
        )
    if any(same_title(title, other) for other in taken):
        raise DataError(f"There already is a sheet “{title}”.", fix="Choose another name.")
