"""What is known about one particular number or text, such as the currency that it was written in.

A tag is kept beside its value, so that the value stays a plain float or str, which every writer and library takes. A
copy has no tag. A resumed run finds the same tags, since it calculates again, and the journal keeps currencies.

Each tag belongs to the `TagRegion` that was active when the tag was made, and stays until that region is swept. Of
the tags that belong to no region, such as those of the builder's samples, only the newest are kept.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

_Tag = TypeVar("_Tag")
FEWEST_TO_SWEEP = 10_000
MOST_OUTSIDE_REGIONS = 100_000

_tables: list["Tags[Any]"] = []
_active: ContextVar["TagRegion | None"] = ContextVar("tag_region", default=None)
_outside_regions: deque[int] = deque()


class Tags(Generic[_Tag]):
    """One kind of tag."""

    def __init__(self) -> None:
        self.entries: dict[int, tuple[object, _Tag]] = {}
        """By the value's id. Holding the value keeps that id from being used again."""
        _tables.append(self)

    def put(self, value: object, tag: _Tag) -> None:
        """The value must be a new object, which nothing else shares."""
        self.entries[key := id(value)] = value, tag
        _register([key])

    def get(self, value: object) -> _Tag | None:
        return entry[1] if (entry := self.entries.get(id(value))) else None


class TagRegion:
    """The tags made by one piece of work, such as the passes of a loop."""

    def __init__(self) -> None:
        self.keys: list[int] = []
        self._sweep_at = FEWEST_TO_SWEEP

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    def sweep(self, in_use: Callable[[], Iterable[object]]) -> None:
        """Once there are many, drop the region's tags whose values are not among those in use, or inside them."""
        if len(self.keys) < self._sweep_at:
            return
        unused = set(self.keys)
        looked_at = _discard_reachable(unused, in_use())
        self.keys = [key for key in self.keys if key not in unused]
        for key in unused:
            _drop(key)
        # The more there is to look through, the later the next sweep, so that the total time stays linear.
        self._sweep_at = max(FEWEST_TO_SWEEP, len(self.keys) + looked_at // 2)

    def close(self) -> None:
        """Hand the remaining tags to the region that is active now."""
        keys, self.keys = self.keys, []
        _register(keys)


def _register(keys: list[int]) -> None:
    if region := _active.get():
        region.keys += keys
        return
    _outside_regions.extend(keys)
    while len(_outside_regions) > MOST_OUTSIDE_REGIONS:
        _drop(_outside_regions.popleft())


def _drop(key: int) -> None:
    for table in _tables:
        if table.entries.pop(key, None):
            return


def _discard_reachable(keys: set[int], values: Iterable[object]) -> int:
    """Gives the number of values that were looked at."""
    waiting: list[Any] = [list(values)]
    seen, count = set[int](), 0
    while waiting:
        holder = waiting.pop()
        count += len(holder)
        for part in holder.values() if isinstance(holder, dict) else holder:
            if not isinstance(part, list | dict | tuple):
                keys.discard(id(part))
            elif id(part) not in seen:
                seen.add(id(part))
                waiting.append(part)
    return count
