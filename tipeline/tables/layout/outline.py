"""Which titles stand over which: a supplier over its months, a name over its telephone number."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

from tipeline.sdk import Value, display
from tipeline.tables.common.profile import filled, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.titles import is_refund_title, is_remark, is_total_of, reads_as_note
from tipeline.tables.common.words import is_period
from tipeline.tables.layout.sections import numbered_word
from tipeline.tables.totals.odd_rows import OddRows
from tipeline.tables.totals.sums import FigureColumn

Run = list[int]
"""Titles with no row between them."""

_MOST_LEVELS = 6
_RANKS = {
    "first": "The first line is the name, and the others say more about it",
    "levels": "They are levels: a single title is under the upper one before it",
    "last": "Only the last line counts",
}


@dataclass
class TitleOutline:
    """Rows are counted within `body`."""

    odd: OddRows
    series: Sequence[FigureColumn]
    totals: set[int]
    gaps: set[int]
    body: Sequence[int]
    ask: Asker

    def paths(self, titles: Mapping[int, Value], said: set[int]) -> dict[int, Run]:
        """From the last title of each run, and from a total that ends one: the titles that hold, the outermost first.

        `said` are those of which the user has said that they are titles.
        """
        self._titles = dict(titles)
        self._find_runs()
        if notes := self._notes(said):
            self._titles = {at: title for at, title in titles.items() if at not in notes}
            self._find_runs()
        paths = self._paths()
        for (last, path), end in zip(list(paths.items()), [*list(paths)[1:], len(self.body)], strict=False):
            sums = [at for at in range(last + 1, end) if at in self.totals and at not in self._titles]
            for rank, title in reversed(list(enumerate(path))):
                is_inner = rank and self._ends.get(path[rank - 1], -1) > self._ends.get(title, end)
                own = [at for at in sums if self._names(at, title) or (is_inner and self._ends.get(title) == at)]
                paths |= dict.fromkeys(own[-1:], path[:rank])
        return paths

    def _paths(self) -> dict[int, Run]:
        runs = self._runs
        if len(set(map(len, runs))) < 2 and not any(map(self._is_enclosed, runs[1:], runs)):
            return {run[-1]: run[-_MOST_LEVELS:] for run in runs}
        paths, doubt = self._ranked("")
        if doubt:
            run = doubt if len(doubt) > 1 else max(runs, key=len)
            message = (
                f"{self.ask.grid.name} has several titles in a row on {self._where(run)}, and fewer elsewhere. "
                "How are they meant?"
            )
            shown = [self.body[at] for each in runs for at in each if at >= min(run[0], doubt[0])]
            paths, _ = self._ranked(self.ask("titles", message, _RANKS, shown))
        return paths

    def _find_runs(self) -> None:
        order = groupby(enumerate(sorted(self._titles)), lambda pair: pair[1] - pair[0])
        self._runs = [[at for _, at in run] for _, run in order]
        self._sums = max(
            map(self._sums_of_runs, self.series), key=lambda found: sum(map(len, found.values())), default={}
        )
        self._ends: dict[int, int] = {}
        for run in self._runs:  # Any further total takes in the next titles too.
            self._ends |= zip(run, reversed(self._sums.get(run[0], [])[: len(run)]), strict=False)

    def _sums_of_runs(self, each: FigureColumn) -> dict[int, list[int]]:
        """By the first row of a run, the totals of what follows it. The total of everything is no title's own."""
        rows, found = self.odd.found, defaultdict[int, list[int]](list)
        above = [0, *accumulate(0 if at in self.totals else value for at, value in enumerate(each.values))]
        firsts, starts = {run[0] for run in self._runs}, dict[int, int]()
        for at in sorted(firsts | self.totals):
            if at in firsts:
                starts[above[at]] = at
            elif at in rows and rows[at].meaning in ("total", None) and each.values[at]:
                start = starts.get(above[at] - each.values[at])
                is_of_all = start == self._runs[0][0] and above[at] == above[-1]
                if start is not None and (not is_of_all or self._names(at, start)):
                    found[start].append(at)
        return found

    def _notes(self, said: set[int]) -> set[int]:
        """A lone line amid a group's rows is no title where the subtotals, or the other titles, speak against it."""
        lone = {run[0] for run in self._runs if len(run) == 1 and run[0] and not self._is_set_off(run[0])} - said
        worded = {at for at in self._titles if reads_as_note(self._text(at))}
        if 0 in self._titles.keys() - worded or len(self._titles) == 1:  # Else they may be "Not paid" and "Paid late".
            lone |= {run[0] for run in self._runs if len(run) == 1 and run[0] and run[0] in worded} - said
        else:
            worded = set()
        lone = {at for at in lone if not is_refund_title(self._text(at))}
        are_set_off = any(run[0] and self._is_set_off(run[0]) for run in self._runs)
        doubts, end, above = [], -1, list[int]()
        for run in self._runs:
            if (at := run[0]) in lone and at not in self._ends and at not in self.totals and len(above) < 2:
                is_alone = len(self._runs) == 1 or (are_set_off and not self._look(at)[-1])  # No month or "Order 2".
                if is_remark(self._text(at)) or at in worded or end > at or is_alone:
                    doubts.append(at)
                    continue
            end, above = self._ends.get(at, -1), run
        if not doubts:
            return set()
        message = (
            f"“{self._text(doubts[0])}” on {self._where(doubts[:1])} of {self.ask.grid.name} stands between rows that "
            "seem to belong together. What is such a line?"
        )
        choices = {"note": "A note: leave it out", "title": "A title of the rows below"}
        shown = sorted({self.body[near] for at in doubts for near in (at - 1, at, at + 1) if near < len(self.body)})
        return set(doubts) if self.ask("lines between rows", message, choices, shown) == "note" else set()

    def _ranked(self, answer: str) -> tuple[dict[int, Run], Run | None]:
        """With the first run whose rank nothing shows."""
        paths: dict[int, Run] = {}
        path: Run = []
        seen: dict[str, int] = {}
        for run in self._runs:
            if answer:
                kept = max(len(path) - len(run), 0) if answer == "levels" else 0
                path = run[-1:] if answer == "last" else path[:kept] + run
            elif (rank := self._rank(run, path, seen)) is None:
                return paths, run
            else:
                path = path[:rank] + run
                seen |= {self._text(at): rank for rank, at in enumerate(path)}
            paths[run[-1]] = path = path[-_MOST_LEVELS:]
        fewest = min(map(len, paths.values()))
        for run in () if answer else self._runs:  # The upper of two may be that of a group without rows.
            if len(run) > 1 and len(paths[run[-1]]) > fewest and not self._is_over(run):
                if run[-1] not in self.gaps and not any(self._names(at, run[-1]) for at in self._sums.get(run[0], ())):
                    return paths, run
                paths[run[-1]] = [at for at in paths[run[-1]] if at not in run[:-1]]
        return paths, None

    def _rank(self, run: Run, path: Run, seen: Mapping[str, int]) -> int | None:
        first = start = run[0]
        while start - 1 in self.totals and start - 1 not in self._titles:
            start -= 1
        sums = range(start, first)
        held = sum(self._ends.get(at, -1) > first for at in path)
        if named := [rank for rank, at in enumerate(path) if rank >= held and any(self._names(n, at) for n in sums)]:
            return named[0] if len(run) == 1 else max(min(named[0], len(path) - len(run)), held)
        if held or len(run) >= len(path):
            return max(len(path) - len(run), held) if first in self._ends or len(path) > held else held - 1
        if self._text(first) in seen:
            return min(seen[self._text(first)], len(path))
        if len(alike := [rank for rank, at in enumerate(path) if self._look(at) == self._look(first)]) == 1:
            is_plain = not self._look(first)[-1]
            others = (self._look(at) for at in path if at != path[alike[0]])
            if not is_plain or all(look[-1] in ("", "period", "remark") for look in others):
                return alike[0]
        return 0 if self._ends.get(path[0], -1) in sums and path[-1] > path[0] + len(path) - 1 else None

    def _is_over(self, run: Run) -> bool:
        upper, lower = run[-2:]
        is_marked = self._look(lower)[:2] != self._look(upper)[:2] or self._look(lower)[-1] in ("period", "remark")
        is_summed = len(sums := self._sums.get(run[0], ())) > 1 or any(self._names(at, upper) for at in sums)
        return is_marked or is_summed or upper in self.totals

    def _is_enclosed(self, run: Run, above: Run) -> bool:
        return self._ends.get(above[0], -1) > run[0]

    def _is_set_off(self, at: int) -> bool:
        return at in self.gaps or at - 1 in self.totals

    def _look(self, at: int) -> tuple[int, int, str]:
        """Its column, its indent, and what kind of thing it says."""
        place = filled(self.odd.rows[at])[0]
        cell, text = display(self.odd.rows[at][place]), self._text(at)
        is_time = kind_of(self._titles[at]) == "date" or is_period(text)
        kind = "period" if is_time else "remark" if is_remark(text) else numbered_word(text)
        return place, len(cell) - len(cell.lstrip()), kind

    def _names(self, total: int, title: int) -> bool:
        return total in self.odd.found and is_total_of(self.odd.found[total].label, self._text(title))

    def _text(self, at: int) -> str:
        return display(self._titles[at])

    def _where(self, rows: Run) -> str:
        return self.ask.grid.where(*(self.body[at] for at in rows))
