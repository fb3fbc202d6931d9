"""Tells the user which rows of a file the reader has left out, and why."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from tipeline.sdk import Context
from tipeline.tables.common.grid import Grid, is_blank, listed

_MOST_SPANS = 12
_LONGEST = 900


def account_of(grid: Grid) -> str:
    """Empty if every row was read. It quotes no cell: one that is left out is not redacted as a result is."""
    by_reason = defaultdict[str, list[int]](list)
    for at, reason in sorted(grid.left_out.items()):
        if not all(map(is_blank, grid.rows[at])):
            by_reason[reason].append(at)
    parts = [f"{_places(grid, rows)} ({reason})" for reason, rows in by_reason.items()]
    parts += [f"{grid.beside} (beside the table)"] * bool(grid.beside)
    return f"Left out of {grid.name}: {'; '.join(parts)}." if parts else ""


def tell(run: Context, accounts: Iterable[str]) -> None:
    """One for each file."""
    shown, rest = list[str](), 0
    for account in filter(None, accounts):
        if rest or (shown and sum(map(len, shown)) + len(account) > _LONGEST):
            rest += 1
        else:
            shown.append(account)
    if shown:
        run.say("\n".join(shown + [f"And rows of {rest:,} more file{'s' * (rest > 1)}."] * bool(rest)))


def _places(grid: Grid, rows: Sequence[int]) -> str:
    runs = ([grid.number(at) for _, at in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]))
    spans = [span for run in runs for span in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run))]
    if len(spans) > _MOST_SPANS:
        return f"{len(rows):,} {grid.unit}s: {', '.join(spans[:_MOST_SPANS])}, … {spans[-1]}"
    return f"{grid.unit}{'s' * (len(rows) > 1)} {listed(spans, _MOST_SPANS)}"
