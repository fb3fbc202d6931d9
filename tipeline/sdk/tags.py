"""What is known about one particular number or text, such as the currency that it was written in.

It is kept beside the value, so that the value stays a plain float or str, which every writer and library takes. A copy
has no tag. A resumed run finds the same tags, since it calculates again, and the journal keeps currencies.
"""

import sys
from typing import Generic, TypeVar

_Tag = TypeVar("_Tag")
_FEWEST_TO_PRUNE = 10_000


class Tags(Generic[_Tag]):
    def __init__(self) -> None:
        self.entries: dict[int, tuple[object, _Tag]] = {}
        """By the value's id. Holding the value keeps that from being used again."""
        self._prune_at = _FEWEST_TO_PRUNE

    def put(self, value: object, tag: _Tag) -> None:
        if len(self.entries) >= self._prune_at:
            unused = _holders((object(), None))
            self.entries = {key: entry for key, entry in self.entries.copy().items() if _holders(entry) > unused}
            self._prune_at = max(2 * len(self.entries), _FEWEST_TO_PRUNE)
        self.entries[id(value)] = value, tag

    def get(self, value: object) -> _Tag | None:
        return entry[1] if (entry := self.entries.get(id(value))) else None


def _holders(entry: tuple[object, object]) -> int:
    return sys.getrefcount(entry[0])
