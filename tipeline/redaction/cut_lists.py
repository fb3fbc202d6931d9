"""A run's record keeps the start of a long list, and ends it with a mark that counts the rest.

The mark is part of the stored format, so it is written and read only here.
"""

import re
from collections.abc import Sequence

_MARK = re.compile(r"\.\.\. (\d[\d,]*) more")


def cut_mark(count: int) -> str:
    return f"... {count:,} more"


def count_cut_off(items: Sequence[object]) -> int:
    found = _MARK.fullmatch(items[-1]) if items and isinstance(items[-1], str) else None
    return int(found[1].replace(",", "")) if found else 0
