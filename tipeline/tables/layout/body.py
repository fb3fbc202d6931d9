"""Which rows under the headings are data, rather than totals, titles or the rest of another row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from tipeline.sdk import display, number_parser
from tipeline.tables.common import limits
from tipeline.tables.common.grid import Grid, is_blank
from tipeline.tables.common.profile import Cells, cell_at, filled, is_typed
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.titles import Level
from tipeline.tables.layout.groups import (
    Groups,
    group_headings,
    groups_of,
    hand_down_names,
    names_in_totals,
    unused_rows,
)
from tipeline.tables.layout.outline import TitleOutline
from tipeline.tables.layout.sections import opening_titles, section_sums, section_titles, stray_titles
from tipeline.tables.layout.wrapped_lines import join_lines, sort_loose_lines
from tipeline.tables.totals.balances import RunningBalance, balance_lines, balance_pair, may_open, pending_rows
from tipeline.tables.totals.box_below import box_below
from tipeline.tables.totals.breakdowns import without_breakdowns
from tipeline.tables.totals.charges import bill_foot, counted_charges, deductions
from tipeline.tables.totals.doubtful_rows import settled
from tipeline.tables.totals.item_totals import item_totals
from tipeline.tables.totals.odd_rows import OddRows
from tipeline.tables.totals.record_ids import References
from tipeline.tables.totals.search import Totals, find_totals
from tipeline.tables.totals.sums import FigureColumn, series_of
from tipeline.tables.totals.sums_by_key import sums_by_key
from tipeline.tables.totals.total_check import reconciled


@dataclass
class Layout:
    header: int | None
    """The last row of the headings."""
    body: list[int]
    """The rows that hold data."""
    totals: list[int] = field(default_factory=list)
    """The totals and balances, between the data and around it."""
    groups: Groups = field(default_factory=dict)
    levels: list[Level] = field(default_factory=list)
    """The titles that need new columns, the outermost first."""

    def extend(self, rows: Sequence[int]) -> None:
        """With rows that follow the last one, and so stand under its titles."""
        for level in (*self.groups.values(), *self.levels):
            if self.body[-1] in level:
                level |= dict.fromkeys(rows, level[self.body[-1]])
        self.body = [*self.body, *rows]


def rows_under(grid: Grid, header: int | None) -> list[int]:
    """Those that are not empty."""
    first = 0 if header is None else header + 1
    rows = enumerate(grid.rows[first:], first)
    return [at for at, row in rows if row and not (is_blank(row[0]) and all(map(is_blank, row)))]


def columns_in(grid: Grid, body: Sequence[int], width: int = 0) -> list[Cells]:
    records = [grid.rows[at] for at in body]
    limits.check_cells(grid.name, len(records), max(map(len, records), default=0))
    columns: list[Cells] = list(zip_longest(*records, fillvalue=""))
    return columns + [[""] * len(records)] * (width - len(columns))


def find_layout(grid: Grid, header: int, body: list[int], ask: Asker, *, reading: bool) -> Layout:
    """Only for `reading` are rows of the grid joined or completed. A step that writes leaves each where it is."""
    if len(body) < 2:
        return Layout(header, body)
    columns = list(map(_hashable, columns_in(grid, body)))
    odd = OddRows(grid, body, columns, ask.names)
    if odd.are_none:
        return Layout(header, body)
    gaps = {row for row, (before, at) in enumerate(pairwise(body), 1) if at > before + 1}
    if len(gaps) * 2 > len(body):  # Then the table is only spaced out.
        gaps = set()
    unused = unused_rows(odd) - odd.formulas - odd.like_data
    totals, charges = odd.formulas | odd.like_data, set[int]()
    if series := series_of(_signed(grid, body, columns), odd.profile.amounts):
        search = _Search(odd, series, gaps, unused)
        found, unused = search.totals(set(), set()), search.unused
        if reading and (rest := without_breakdowns(odd, series, found.sure, body, ask)) != body:
            return find_layout(grid, header, grid.narrowed(body, rest, "counted in other rows"), ask, reading=True)
        if box := box_below(odd, series, gaps, found, body, ask):
            search.known |= box
            found = search.totals(set(), set())
        search.certain |= box | found.answered
        found = settled(search.references.checked(found, search.certain), search.checked, odd, body, ask)
        if reading and search.by_key.isdisjoint(found.sure):
            found.sure = reconciled(odd, series, found, unused, body, ask)
        totals = found.sure - unused
        if reading:
            charges = counted_charges(odd, series, found, body, ask)
            pending = pending_rows(odd, search.balance, totals | unused, body, ask)
            grid.leave_out((body[row] for row in pending), "pending")
            unused = unused | pending
    names = opening_titles(odd, totals | unused, gaps)
    totals -= names
    names |= group_headings(grid, body, odd, gaps, totals) | section_titles(odd, totals | unused)
    if (title := _title_after_total(odd, totals)) and min(names, default=title) == title:
        if _is_part_of_table(odd.found[title].label, body[title:], ask):
            names.add(title)
        else:
            unused |= set(range(title, len(body)))
            grid.leave_out(body[title:], "under the total")
    wrapped, titles = set[int](), set[int]()
    if reading and not grid.has_whole_rows:
        wrapped, titles = sort_loose_lines(odd, totals | names | unused, gaps, body, ask)
        names |= titles
        join_lines(odd.rows, wrapped)
    if reading and names:
        titles |= stray_titles(odd, totals | names | unused | wrapped, body, ask)
        names |= titles
    left_out = (totals - charges) | names | unused | wrapped
    for rows, reason in (
        ({row for row in unused if body[row] not in grid.left_out}, "no entry"),
        (totals - charges, "total, balance or tax"),
        (names, "title or note"),
        (wrapped, "joined to the row above"),
    ):
        grid.leave_out((body[row] for row in rows), reason)
    data = [at for row, at in enumerate(body) if row not in left_out] if left_out else body
    layout = Layout(header, data, [body[row] for row in sorted(totals - charges)])
    if reading:
        layout.groups, layout.levels = groups_of(TitleOutline(odd, series, totals, gaps, body, ask), names, titles)
        hand_down_names(odd, totals)
        if not (names or layout.groups or layout.levels):
            layout.levels = names_in_totals(odd, series, totals - charges, body)
    return layout


class _Search:
    """For totals, with what a running balance and the sums by currency or kind tell beforehand."""

    def __init__(self, odd: OddRows, series: list[FigureColumn], gaps: set[int], unused: set[int]) -> None:
        self._odd, self._series, self._gaps = odd, series, gaps
        self.unused, self._payments, restated = set(unused), set[int](), set[int]()
        self.balance = balance = RunningBalance.among(series)
        if balance:
            odd.leave_aside(balance.column)
            self._payments, stated = {row for row in odd.found if balance.moved_by(row)}, balance.restated()
            self.unused |= {row for row in stated if len(filled(odd.rows[row])) == 1}
            restated = balance_lines(odd, balance, stated)
        self.known = odd.formulas | restated | balance_pair(odd, series)
        self.known |= bill_foot(odd, series) | deductions(odd, series)
        per_item, self._like_totals = item_totals(odd, series)
        self.by_key = sums_by_key(odd, series) | per_item
        self.references = References(odd, series)
        self.known |= self.by_key | section_sums(odd, series) | self.references.foot(gaps)
        self.certain = self.known | self.unused | self._payments
        """What their shape does not put in doubt."""
        self._may_open = balance is not None and may_open(odd, balance)

    def totals(self, known: set[int], data: set[int]) -> Totals:
        data = data | self._payments | self.unused
        found = find_totals(self._odd, self._series, self._gaps, self.known | known, data)
        found.doubts |= (self._odd.like_data | self._like_totals) - found.sure - data
        if self._may_open and 0 not in found.sure:
            found.doubts.add(0)
        return found

    def checked(self, known: set[int], data: set[int]) -> Totals:
        return self.references.checked(self.totals(known, data), self.certain | known | data)


def _title_after_total(odd: OddRows, totals: set[int]) -> int | None:
    """Such as "Back orders", over rows that no total takes in."""
    if not totals or not (total := odd.found.get(end := max(totals))) or not total.bare or total.meaning != "total":
        return None
    title = odd.found.get(end + 1)
    if not title or not title.label or len(filled(odd.rows[end + 1])) > 1 or totals != set(range(min(totals), end + 1)):
        return None
    figures = (cell_at(row, at) for row in odd.rows[end + 2 : end + 5] for at in odd.profile.amounts)
    return end + 1 if min(totals) and any(map(is_typed, figures)) else None


def _is_part_of_table(title: str, rows: Sequence[int], ask: Asker) -> bool:
    message = f"Under its total, {ask.grid.name} goes on with “{title}” on {ask.grid.where(rows[0])}. Do those count?"
    choices = {"leave": "No: the table ends with its total", "read": "Yes: read them too"}
    return ask("rows under the total", message, choices, rows) == "read"


def _signed(grid: Grid, body: Sequence[int], columns: Sequence[Cells]) -> list[Cells]:
    """With the signs that number formats show as CR and DR."""
    signed = list(columns)
    for place, signs in grid.signs.items():
        sides = {sign: number_parser.side_of(sign) for sign in {"", *signs.values()}}
        if any(sides.values()) and place < len(columns):
            cells = zip(columns[place], (sides[signs.get(at, "")] for at in body), strict=True)
            signed[place] = [abs(cell) * side if side and type(cell) is float else cell for cell, side in cells]
    return signed


def _hashable(cells: Cells) -> Cells:
    """JSON may have lists and objects in its cells."""
    return cells if {list, dict}.isdisjoint(map(type, cells)) else list(map(display, cells))
