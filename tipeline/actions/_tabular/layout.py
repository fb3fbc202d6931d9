"""Which rows under the headings are data, rather than totals, notes, or the headings once more."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from tipeline.actions._tabular import limits
from tipeline.actions._tabular.asking import Asker
from tipeline.actions._tabular.balances import RunningBalance, balance_lines, balance_pair, may_open
from tipeline.actions._tabular.grid import Grid, is_blank, listed
from tipeline.actions._tabular.groups import PAGE_NUMBER, Groups, group_headings, groups_of, unused_rows
from tipeline.actions._tabular.headings import is_detail, is_units
from tipeline.actions._tabular.names import folded
from tipeline.actions._tabular.odd_rows import OddRows
from tipeline.actions._tabular.profile import Cells, cell_at, filled, is_typed, kind_of, typed_columns
from tipeline.actions._tabular.sums import series_of, shown
from tipeline.actions._tabular.totals import Totals, find_totals
from tipeline.sdk import Value, display, numerals

_MOST_NOTE_ROWS = 30
_MOST_LABELS_ASKED_SINGLY = 3
_SAMPLE_ROWS = 20
_NOTE = re.compile(
    r"[*©`]|# |[=-]{3}|\(\d+ rows|(generated|exported|printed|created|page|end of) |(source|notes?|quelle)\b.*:|.*:$",
    re.I,
)
_FOOTER = re.compile(r"(printed|generated|exported|prepared|approved|checked|signed|gedruckt|erstellt|imprimé)\b", re.I)
_RULE = re.compile(r"\s*[-=_*+|]{3,}[-=_*+| ]*")


@dataclass
class Layout:
    header: int | None
    """The last row of the headings."""
    body: list[int]
    """The rows that hold data."""
    totals: list[int] = field(default_factory=list)
    """The totals and balances, between the data and around it."""
    groups: Groups = field(default_factory=Groups)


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


def without_frame(grid: Grid, headings: range, body: list[int], names: Mapping[int, str]) -> list[int]:
    """Without repeated headings, rules, units and notes."""
    body = _without_rules(grid, _without_repeats(grid, headings, body))
    if len(body) > 1 and is_units(grid.rows[body[0]], [grid.rows[at] for at in body[1:_SAMPLE_ROWS]]):
        del body[0]
    return body[: len(body) - _count_notes(grid, names, body)]


def find_layout(grid: Grid, header: int, body: list[int], ask: Asker) -> Layout:
    if len(body) < 2:
        return Layout(header, body)
    columns = list(map(_hashable, columns_in(grid, body)))
    odd = OddRows(grid, body, columns, ask.names)
    if odd.are_none:
        return Layout(header, body)
    gaps = {row for row, (before, at) in enumerate(pairwise(body), 1) if at > before + 1}
    if len(gaps) * 2 > len(body):  # Then the table is only spaced out.
        gaps = set()
    unused = unused_rows(odd) - odd.formulas
    totals = set(odd.formulas)
    if series := series_of(_signed(grid, body, columns), odd.profile.amounts):
        payments, restated = set(), set()
        if balance := RunningBalance.among(series):
            odd.leave_aside(balance.column)
            payments, stated = {row for row in odd.found if balance.moved_by(row)}, balance.restated()
            unused |= {row for row in stated if len(filled(odd.rows[row])) == 1}
            restated = balance_lines(odd, balance, stated)
        found = find_totals(odd, series, gaps, totals | restated | balance_pair(odd, series), payments | unused)
        if balance and 0 not in found.sure and may_open(odd, balance):
            found.doubts.add(0)
        totals = (found.sure | _settled(found, odd, body, ask)) - unused
    names = group_headings(grid, body, odd, gaps, totals)
    if (title := _title_after_total(odd, totals)) and min(names, default=title) == title:
        if _is_part_of_table(odd.found[title].label, body[title:], ask):
            names.add(title)
        else:
            unused |= set(range(title, len(body)))
    left_out = totals | names | unused
    data = [at for row, at in enumerate(body) if row not in left_out] if left_out else body
    return Layout(header, data, [body[row] for row in sorted(totals)], groups_of(body, odd, names, totals))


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


def _without_rules(grid: Grid, body: list[int]) -> list[int]:
    """Rows of dashes or stars."""
    rows = grid.rows
    starts = (at for at in body if type(cell := rows[at][0]) is str and cell[:1] in " -=_*+|")
    rules = {at for at in starts if all(_RULE.fullmatch(display(rows[at][place])) for place in filled(rows[at]))}
    return [at for at in body if at not in rules] if rules else body


def _signed(grid: Grid, body: Sequence[int], columns: Sequence[Cells]) -> list[Cells]:
    """With the signs that number formats show as CR and DR."""
    signed = list(columns)
    for place, signs in grid.signs.items():
        sides = {sign: numerals.side_of(sign) for sign in {"", *signs.values()}}
        if any(sides.values()) and place < len(columns):
            cells = zip(columns[place], (sides[signs.get(at, "")] for at in body), strict=True)
            signed[place] = [abs(cell) * side if side and type(cell) is float else cell for cell, side in cells]
    return signed


def _hashable(cells: Cells) -> Cells:
    """JSON may have lists and objects in its cells."""
    return cells if {list, dict}.isdisjoint(map(type, cells)) else list(map(display, cells))


def _without_repeats(grid: Grid, headings: range, body: list[int]) -> list[int]:
    """Printed reports repeat their headings, and their titles, on each page."""
    rows = grid.rows
    if len(places := filled(rows[headings[-1]])) < 2:
        return body
    first = folded(rows[headings[-1]][places[0]])
    texts = (cell for at in body if type(cell := cell_at(rows[at], places[0])) is str)
    alike = {text for text in texts if text.strip()[:1].casefold() == first[:1]}
    spellings = {text for text in alike if folded(text) == first}
    likely = [at for at in body if display(cell_at(rows[at], places[0])) in spellings] if spellings else []
    repeats = {at for at in likely if _said(rows[at]) == _said(rows[headings[-1]])}
    titles = [_said(row) for row in rows[: headings[-1]]]
    typed = typed_columns([rows[at] for at in body[:_SAMPLE_ROWS]]) if repeats else set()

    def heads_a_page(row: Cells) -> bool:
        kinds = {kind_of(cell_at(row, place)) for place in typed} - {None}
        return not filled(row) or _said(row) in titles or kinds == {"text"}

    for at in list(repeats):
        while (at := at - 1) > headings[-1] and at not in repeats and heads_a_page(rows[at]):
            repeats.add(at)
    return [at for at in body if at not in repeats] if repeats else body


def _said(row: Cells) -> dict[int, str]:
    return {at: folded(row[at]) for at in filled(row)}


def _count_notes(grid: Grid, names: Mapping[int, str], body: list[int]) -> int:
    """The last rows, if they are too sparse to be data and something marks them as remarks."""
    rows, width = grid.rows, len(names)
    sample = [rows[at] for at in body[:_SAMPLE_ROWS] if len(filled(rows[at])) * 2 > width]
    typed = typed_columns(sample)
    start = len(body)
    while width and sample and start > max(1, len(body) - _MOST_NOTE_ROWS):
        row = rows[body[start - 1]]
        places = filled(row)
        is_remark = len(places) <= 2 and width > 2 and is_detail(row) and not typed.intersection(places[1:])
        is_remark = is_remark or _is_footer(row, typed)
        if not is_remark and (len(places) * 2 > width or any(at in typed and is_typed(row[at]) for at in places)):
            break
        start -= 1
    for position in range(start, len(body)):
        row = rows[body[position]]
        places = filled(row)
        first, after_gap = places[0], body[position] > body[position - 1] + 1
        usual_words = max((_words(other[first]) for other in sample if first < len(other)), default=math.inf)
        if (
            _is_footer(row, typed)
            or _NOTE.match(display(row[first]).strip())
            or (after_gap and _words(row[first]) > usual_words)
        ):
            return len(body) - position
        if any(kind_of(row[at]) == "text" for at in typed.intersection(places)) and (
            first != min(names) or first in typed
        ):
            # Text where numbers belong. The scraps just above it are part of the same remark.
            return len(body) - start
    return 0


def _is_footer(row: Cells, typed: set[int]) -> bool:
    """Such as "Printed today", "User: ann" and "Page 1 of 1", spread over the columns."""
    has_only_text = {kind_of(cell_at(row, at)) for at in typed} - {None} == {"text"}
    texts = [display(row[at]).strip() for at in filled(row)]
    return has_only_text and bool(_FOOTER.match(texts[0]) or any(map(PAGE_NUMBER.fullmatch, texts)))


def _settled(found: Totals, odd: OddRows, body: Sequence[int], ask: Asker) -> set[int]:
    """Those of the rows in doubt that the user calls totals."""
    groups: dict[str, list[int]] = {}
    for row in sorted(found.doubts):
        label = " ".join(re.sub(r"\d[\d./-]*", "", odd.found[row].label).split())[:60]
        groups.setdefault(f"row “{label}”" if label else "row without a label", []).append(row)
    if len(groups) > _MOST_LABELS_ASKED_SINGLY:
        groups = {"rows like totals": sorted(found.doubts)}
    totals = set()
    for topic, rows in groups.items():
        first, where = rows[0], ask.grid.where(*(body[row] for row in rows))
        reason = f"{ask.grid.where(body[first]).capitalize()} {_what_is_odd(found, odd, first)}"
        message = f"{ask.grid.name} may have a total or a balance on {where}. {reason}. Is that data?"
        choices = {"total": "Not data: leave it out", "data": "Data: read it"}
        around = rows if len(rows) > 1 else range(max(first - 4, 0), min(first + 3, len(body)))
        if ask(topic, message, choices, [body[row] for row in around]) == "total":
            totals.update(rows)
    return totals


def _what_is_odd(found: Totals, odd: OddRows, at: int) -> str:
    row = odd.found[at]
    if at in found.matches:
        return "is the sum of other rows"
    if row.meaning == "total" and at in found.mismatches:
        column, figure, total = found.mismatches[at]
        place = f" under “{odd.names[column]}”" if column in odd.names else ""
        return f"says {display(shown(figure))}{place}, but all data above it comes to {display(shown(total))}"
    if lacking := [f"“{odd.names[place]}”" for place in sorted(row.lacks) if place in odd.names]:
        return f"lacks what the others have under {listed(lacking)}"
    if row.meaning:
        return f"says “{row.label}”"
    return "follows a total" if found.sure else "is nearly the sum of other rows"


def _words(cell: Value) -> int:
    return len(display(cell).split())
