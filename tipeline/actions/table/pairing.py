"""As many pairs as can be made, and among those the closest: the Hungarian method, for groups of equal rows."""

from collections import Counter
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import pairwise
from typing import TypeAlias

Neighbours: TypeAlias = Callable[[int], list[tuple[int, int]]]
"""For a left group, the right groups that it may be paired with, each with its distance."""

_NOBODY = -1
_FURTHEST = 10**18
"""The distance to nobody, which outweighs all others together."""


class Pairing:
    """Groups are known by their place in `left` and `right`, which hold how many rows of each are still alone."""

    def __init__(self, left: list[int], right: list[int], neighbours: Neighbours) -> None:
        self._left, self._right, self._neighbours = left, [*right, sum(left) + 1], neighbours
        self._partners: list[Counter[int]] = [Counter() for _ in self._right]
        # Taken off each distance, these keep it from being negative, and make it 0 for the pairs made so far.
        self._left_offsets, self._right_offsets = [0] * len(left), [0] * len(self._right)

    def pair_equal(self, one: int, other: int) -> None:
        """Two groups at the distance 0. It must come before `pair`."""
        count = min(self._left[one], self._right[other])
        self._partners[other][one] += count
        self._left[one] -= count
        self._right[other] -= count

    def pair(self, one: int) -> None:
        """Finds partners for a left group, where need be by giving other rows other partners."""
        while self._left[one]:
            path = self._shortest_path(one)
            given_up = [(left, right) for (left, _), (_, right) in pairwise(path)]
            end = path[0][1]
            count = min(self._left[one], self._right[end], *(self._partners[right][left] for left, right in given_up))
            for left, right in path:
                self._partners[right][left] += count
            for left, right in given_up:
                self._partners[right] -= Counter({left: count})
            self._left[one] -= count
            self._right[end] -= count

    def pairs(self) -> list[tuple[int, int, int]]:
        """The left group, the right group, and how many rows of them are paired."""
        groups = enumerate(self._partners[:_NOBODY])
        return sorted((one, other, count) for other, partners in groups for one, count in partners.items())

    def _shortest_path(self, start: int) -> list[tuple[int, int]]:
        """The new pairs, from a right group that has room back to `start`."""
        lefts: dict[int, tuple[int, int]] = {}  # How far each is, and the group that it was reached from.
        rights: dict[int, tuple[int, int]] = {}
        queue: list[tuple[int, bool, int]] = []

        def reach(one: int, far: int, before: int) -> None:
            lefts[one] = far, before
            for other, distance in (*self._neighbours(one), (_NOBODY, _FURTHEST)):
                total = far + distance - self._left_offsets[one] - self._right_offsets[other]
                if other not in rights or total < rights[other][0]:
                    rights[other] = total, one
                    heappush(queue, (total, not self._right[other], other))

        reach(start, 0, _NOBODY)
        while True:
            far, is_taken, other = heappop(queue)
            if not is_taken:
                break
            for one in self._partners[other]:
                if one not in lefts:
                    reach(one, far, other)
        for one, (own, _) in lefts.items():
            self._left_offsets[one] += far - own
        for each, (own, _) in rights.items():
            self._right_offsets[each] -= max(far - own, 0)
        path = [(rights[other][1], other)]
        while path[-1][0] != start:
            other = lefts[path[-1][0]][1]
            path.append((rights[other][1], other))
        return path
