"""Several whole rows that come again in the same order have been pasted, unless chance explains them."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import pairwise
from math import log

from tipeline.sdk import Row
from tipeline.sdk.series import is_date
from tipeline.tables.common.gaps import is_figure
from tipeline.tables.common.remarks import remark_columns

_MOST_COPIES = 5
_UNLIKELY = log(0.01)


def repeated_runs(rows: list[Row]) -> dict[int, int]:
    """This maps the place of each row in such a run to the place of the row that it repeats. A note that has been
    typed beside one of the two does not set them apart.
    """
    notes = {name: None for name in remark_columns(rows) if sum(bool(r.get(name)) for r in rows) * 2 < len(rows)}
    try:
        keys: list[Hashable] = [tuple((row | notes if notes else row).values()) for row in rows]
        counts = Counter(keys)
    except TypeError:  # Rows that hold lists are made by steps, not pasted.
        return {}
    if len(counts) + 2 > len(rows):
        return {}
    runs = list(_runs(keys))
    in_runs = Counter(keys[at] for run, _ in runs for at in run)
    lone_share = max((len(rows) - len(counts) - in_runs.total()) / len(rows), 1e-9)
    alike = Counter((first, len(run)) for run, first in runs)
    copies: dict[int, int] = {}
    for run, first in runs:
        if not _is_telling([rows[at] for at in run], len({keys[at] for at in run})):
            continue
        # In a log of a few articles, each row is common, and so are short runs of them.
        own = 1 + min(alike[first, len(run)], _MOST_COPIES)
        chance = sum(log(max(counts[keys[at]] - own, lone_share) / len(rows)) for at in run)
        if chance + log(len(rows) ** 2 / 2) < _UNLIKELY:
            copies |= {at: first + at - run.start for at in run}
            copies |= _past_edited_rows(keys, run, run.start - first)
    return {at: first for at, first in sorted(copies.items()) if first not in copies}


def _past_edited_rows(keys: list[Hashable], run: range, distance: int) -> dict[int, int]:
    """The block goes on, on either side, past a single row that has been edited since it was pasted."""
    copies = {}
    before = range(run.start - 1, max(run.stop - distance, distance) - 1, -1)
    for places in (before, range(run.stop, min(run.start + distance, len(keys)))):
        edited = 0
        for at in places:
            edited = 0 if keys[at] == keys[at - distance] else edited + 1
            if edited > 1:
                break
            if not edited:
                copies[at] = at - distance
    return copies


def has_date(row: Row) -> bool:
    return any(map(is_date, row.values()))


def _runs(keys: list[Hashable]) -> Iterator[tuple[range, int]]:
    """The places of each run of two rows or more, and where it first begins."""
    starts: dict[Hashable, list[int]] = {}
    copied: set[int] = set()

    def length(at: int, first: int) -> int:
        count = 0
        while at + count < len(keys) and first + count < at and first + count not in copied:
            if keys[at + count] != keys[first + count]:
                break
            count += 1
        return count

    for at, pair in enumerate(pairwise(keys)):
        if at in copied:
            continue
        earlier = starts.setdefault(pair, [])
        count, first = max(((length(at, each), each) for each in earlier), default=(0, at))
        if count > 1:
            copied.update(run := range(at, at + count))
            yield run, first
        elif len(earlier) < _MOST_COPIES:
            earlier.append(at)


def _is_telling(run: list[Row], different: int) -> bool:
    """Two rows are enough only if they have dates. Rows of a name and a figure say too little, unless they are many."""
    if len(run[0]) < 2 or not any(is_figure(name, cell) for row in run for name, cell in row.items()):
        return False
    return different >= (4 if len(run[0]) == 2 else 2 if all(map(has_date, run)) else 3)
