"""Pairing the rows of two tables one to one, as in a bank reconciliation."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Hashable
from decimal import Decimal
from typing import Annotated, Literal, TypeAlias

from tipeline.actions.table.compared_columns import Compared, Kind, by_value, comparable, with_currencies
from tipeline.actions.table.fields import ColumnPairs, MatchCase, case_help, paired_columns
from tipeline.actions.table.leading_zeros import Key, with_zeros_settled
from tipeline.actions.table.matching import paired_keys
from tipeline.actions.table.pairing import Pairing
from tipeline.sdk import Context, DataError, Effect, Field, Row, Table, Value, action, arithmetic
from tipeline.tables.common.gc_pause import without_collector
from tipeline.tables.common.names import columns_of, find_column

Figures: TypeAlias = tuple[Decimal, ...]
Profile: TypeAlias = tuple[Hashable, Figures]
"""What of a row must be equal, and its figures that need only be close."""
_Shelf: TypeAlias = dict[Figures, deque[int]]
"""The rows of one table that agree in all that must be equal."""

_MOST_CANDIDATES = 20_000_000


@action(Effect.PURE, title="Compare two tables", sentence="Compare {left} with {right}", result="comparison",
        keywords="reconcile reconciliation match difference bank statement check diff")  # fmt: skip
@case_help
@without_collector()
def compare(
    run: Context,
    left: Table,
    right: Table,
    keys: ColumnPairs | None = None,
    amounts: ColumnPairs | None = None,
    dates: ColumnPairs | None = None,
    columns: Annotated[ColumnPairs | None, Field(advanced=True)] = None,
    amount_tolerance: Annotated[float, Field(minimum=0)] = 0,
    day_tolerance: Annotated[int, Field(minimum=0)] = 0,
    match_case: MatchCase = False,
    leading_zeros: Annotated[Literal["ask", "ignore", "count"], Field(advanced=True)] = "ask",
) -> Row:
    """Pairs each row with at most one row of the other table: as many as possible, and the closest.

    Gives `matched` and `different`, whose items have a `left` and a `right` row, and the rows `onlyLeft` and
    `onlyRight`. Rows are different when they share a key but not the rest; their `differences` say where. Without
    amounts, dates and columns, all columns that both tables have are compared.

    Args:
        left: One table, such as your ledger.
        right: The other, such as the bank statement.
        keys: The columns that identify a row. Give a name, or for a left column its name on the right.
        amounts: The columns with amounts that should agree.
        dates: The columns with dates that should agree.
        columns: Other columns that should agree.
        amount_tolerance: By how much amounts may differ, such as 0.01.
        day_tolerance: By how many days dates may differ.
        leading_zeros: Does the key 742 match 000742? With ignore it does, and with count it does not.
    """
    left_keys, right_keys = paired_columns(keys or {}, left, right)
    if not (amounts or dates or columns):
        if amount_tolerance or day_tolerance:
            raise DataError("A tolerance is set, but no column for it.", fix="Name the columns under Amounts or Dates.")
        theirs = columns_of(right)
        columns = {
            name: twin for name in columns_of(left) if name not in left_keys and (twin := find_column(name, theirs))
        }
    asked: list[tuple[dict[str, str] | None, Kind, float]] = [
        (amounts, "amount", amount_tolerance),
        (dates, "date", day_tolerance),
        (columns, "exact", 0),
    ]
    compared = [
        Compared(one, other, kind, arithmetic.exact(tolerance))
        for pairs, kind, tolerance in asked
        for one, other in zip(*paired_columns(pairs or {}, left, right), strict=True)
    ]
    if left and right and not compared and not keys:
        raise DataError("The tables have no column in common.", fix="Name the columns to compare, in pairs.")
    compared = with_currencies(left, right, [by_value(each, left, right) for each in compared])
    wanted, offered = paired_keys(left, left_keys, right, right_keys, match_case)
    if leading_zeros != "count":
        wanted = with_zeros_settled(run, left, wanted, offered, ask=leading_zeros == "ask")
    left_side = _Side(left, wanted, [(each.left, each) for each in compared], match_case)
    right_side = _Side(right, offered, [(each.right, each) for each in compared], match_case)
    matched = _pair_agreeing(run, left_side, right_side, [each.tolerance for each in compared if each.tolerance])
    different = _pair_by_key(left_side, right_side) if keys else {}

    def differences(one: int, other: int) -> list[Row]:
        names = {
            each.left: each.right
            for each, ours, theirs in zip(compared, left_side.cells[one], right_side.cells[other], strict=True)
            if not _agree(ours, theirs, each.tolerance)
        }
        return [{"column": name, "left": left[one].get(name), "right": right[other].get(names[name])} for name in names]

    return {
        "matched": [{"left": left[one], "right": right[other]} for one, other in sorted(matched.items())],
        "different": [
            {"left": left[one], "right": right[other], "differences": differences(one, other)}
            for one, other in different.items()
        ],
        "onlyLeft": [left[at] for at in left_side.unpaired],
        "onlyRight": [right[at] for at in right_side.unpaired],
    }


class _Side:
    def __init__(
        self, rows: list[Row], keys: list[Key], compared: list[tuple[str, Compared]], match_case: bool
    ) -> None:
        self.keys = keys
        columns = [comparable(rows, name, each.kind, match_case) for name, each in compared]
        self.cells = list(zip(*columns, strict=True)) if columns else [()] * len(rows)
        self.unpaired = dict.fromkeys(range(len(rows)))
        self._tolerant = [bool(each.tolerance) for _, each in compared]

    def by_profile(self) -> dict[Profile, deque[int]]:
        """Rows that cannot be told apart are handled as one, and paired in their order."""
        profiles: dict[Profile, deque[int]] = {}
        for at, cells in enumerate(self.cells):
            flagged = list(zip(cells, self._tolerant, strict=True))
            equal = tuple(cell is None if tolerant else cell for cell, tolerant in flagged)
            close = tuple(cell or Decimal(0) for cell, tolerant in flagged if tolerant)
            if cells or any(self.keys[at]):
                profiles.setdefault(((self.keys[at], equal), close), deque()).append(at)
        return profiles


def _agree(one: Value, other: Value, tolerance: Decimal) -> bool:
    return bool(one == other or (tolerance and None not in (one, other) and abs(one - other) <= tolerance))


def _pair_agreeing(run: Context, left: _Side, right: _Side, tolerances: list[Decimal]) -> dict[int, int]:
    shelves: dict[Hashable, tuple[_Shelf, _Shelf]] = {}
    for side, profiles in enumerate((left.by_profile(), right.by_profile())):
        for (equal, close), rows in profiles.items():
            shelves.setdefault(equal, ({}, {}))[side][close] = rows
    search, pairs = _Search(run, tolerances), {}
    for ours, theirs in shelves.values():
        for one, other, count in search.pairs(ours, theirs):
            for _ in range(count):
                at = ours[one].popleft()
                pairs[at] = theirs[other].popleft()
                del left.unpaired[at], right.unpaired[pairs[at]]
    return pairs


class _Search:
    def __init__(self, run: Context, tolerances: list[Decimal]) -> None:
        self._run, self._tolerances, self._looked_at = run, tolerances, 0

    def pairs(self, ours: _Shelf, theirs: _Shelf) -> list[tuple[Figures, Figures, int]]:
        """Whose rows are paired, and how many of them."""
        equal = [(each, each, min(len(rows), len(theirs[each]))) for each, rows in ours.items() if each in theirs]
        if sum(count for *_, count in equal) == min(sum(map(len, shelf.values())) for shelf in (ours, theirs)):
            return equal
        lefts, rights = sorted(ours), sorted(theirs)
        known: dict[int, list[tuple[int, int]]] = {}

        def neighbours(one: int) -> list[tuple[int, int]]:
            if one not in known:
                known[one] = self._close(lefts[one], rights)
            self._count(len(known[one]) + 1)
            return known[one]

        pairing = Pairing([len(ours[each]) for each in lefts], [len(theirs[each]) for each in rights], neighbours)
        for each, _, _ in equal:
            pairing.pair_equal(bisect_left(lefts, each), bisect_left(rights, each))
        for one in range(len(lefts)):
            pairing.pair(one)
        return [(lefts[one], rights[other], count) for one, other, count in pairing.pairs()]

    def _close(self, figures: Figures, others: list[Figures]) -> list[tuple[int, int]]:
        """The places of those within the tolerances, each with its distance in millionths of a tolerance."""
        start = bisect_left(others, figures[0] - self._tolerances[0], key=lambda other: other[0])
        stop = bisect_right(others, figures[0] + self._tolerances[0], key=lambda other: other[0])
        self._count(4 * (stop - start))  # Measuring takes longer than looking again.
        found = []
        for at in range(start, stop):
            gaps = [abs(a - b) / most for a, b, most in zip(figures, others[at], self._tolerances, strict=True)]
            if max(gaps) <= 1:
                found.append((at, int(sum(gaps) * 1_000_000)))
        return found

    def _count(self, candidates: int) -> None:
        self._run.check()
        self._looked_at += candidates
        if self._looked_at > _MOST_CANDIDATES:
            raise DataError("Too many rows are close to each other.", fix="Add a key, or lower the tolerances.")


def _pair_by_key(left: _Side, right: _Side) -> dict[int, int]:
    waiting: dict[Hashable, deque[int]] = {}
    for at in right.unpaired:
        if any(right.keys[at]):
            waiting.setdefault(right.keys[at], deque()).append(at)
    pairs = {}
    for at in list(left.unpaired):
        if others := waiting.get(left.keys[at]):
            pairs[at] = others.popleft()
            del left.unpaired[at], right.unpaired[pairs[at]]
    return pairs
