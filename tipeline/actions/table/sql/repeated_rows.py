"""Finds, while a query runs, the totals that take in a row twice."""

from collections import Counter

from tipeline.sdk import Value

_TWICE, _SEVERAL = 1, 2


class RepeatedTotals:
    def __init__(self) -> None:
        self.doubtful: list[str] = []
        self._found: dict[int, int] = {}

    def note(self, total: Value, place: int, label: str, finding: int | None) -> Value:
        """A count by customer is meant to take in its one customer several times. A count by region is not."""
        self._found[place] = self._found.get(place, 0) | (finding or 0)
        if self._found[place] == _TWICE | _SEVERAL and label not in self.doubtful:
            self.doubtful.append(label)
        return total


class Repeats:
    """An aggregate over a value and the numbers of the rows that it comes from."""

    def __init__(self) -> None:
        self._kind, self._count = "", 0
        self._times: list[Counter[int]] = []

    def step(self, kind: str, cell: Value, *rows: int, sign: int = 1) -> None:
        if cell is None or rows[-1] is None or (kind == "total" and not cell):
            return
        if not self._times:
            self._kind, self._times = kind, [Counter() for _ in rows]
        self._count += sign
        for times, row in zip(self._times, rows, strict=True):
            times[row] += sign
            if not times[row]:
                del times[row]

    def inverse(self, kind: str, cell: Value, *rows: int) -> None:
        self.step(kind, cell, *rows, sign=-1)

    def value(self) -> int:
        if not self._count:
            return 0
        is_twice = all(len(times) < self._count for times in self._times)
        if is_twice and self._kind == "average":  # It is the same if all are repeated equally often.
            counts = self._times[-1].values()
            is_twice = any(count * len(counts) != self._count for count in counts)
        return _TWICE * is_twice | _SEVERAL * (self._kind != "groups" or len(self._times[-1]) > 1)

    def finalize(self) -> int:
        return self.value()
