"""Where the tables are: which lines of which pages belong to each."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tipeline.actions._pdf_tables import headings
from tipeline.actions._pdf_tables.headings import WRAPPED, Heading
from tipeline.actions._pdf_tables.kinds import Kind, is_money, squeezed
from tipeline.actions._pdf_tables.page import Line, Page
from tipeline.actions._pdf_tables.pattern import Pattern

# Of the letters' size: how far below the line before a line may stand.
_NEXT_LINE, _FIRST_ROW, _LIKE_A_ROW = 3.2, 6, 8


@dataclass(eq=False)
class Part:
    """What one page has of a table."""

    page: Page
    heading: Heading
    lines: list[Line] = field(default_factory=list)


@dataclass(eq=False)
class Table:
    parts: list[Part]
    pattern: Pattern = field(default_factory=Pattern)
    is_closed: bool = False

    @property
    def heading(self) -> Heading:
        return self.parts[-1].heading

    @property
    def is_plain_to_see(self) -> bool:
        """Addresses and an invoice's details stand in columns too."""
        heading, rows = self.parts[0].heading, self.pattern.rows
        lines = [line for part in self.parts for line in part.lines]
        priced = sum(any(is_money(each.text) for each in line.phrases) for line in lines)
        if not heading.lines:
            return rows > 1 if heading.borders else priced > 2
        if heading.borders or any(name.endswith(":") for name in heading.names):
            return bool(heading.borders and lines)
        is_marked = heading.is_underlined or (heading.main.bold and not self.pattern.bold_rows)
        has_figures = self.pattern.shapes.total() > 2 and all(Kind.NUMBER in shape for shape in self.pattern.shapes)
        return priced * 2 > rows or priced > 1 or has_figures or (is_marked and rows > (2 - heading.is_underlined))


class Finder:
    def __init__(self, names: Sequence[str], until: str) -> None:
        self._names, self._until = names, squeezed(until)
        self._tables: list[Table] = []
        self._open: list[Table] = []
        self.passed_over: set[Line] = set()
        """The lines that `until` keeps out."""

    def tables(self) -> list[Table]:
        if self._names:
            return self._tables
        plain = [table for table in self._tables if table.is_plain_to_see]
        return plain or [table for table in self._tables if table.heading.lines and _is_list(table)]

    def read(self, page: Page) -> None:
        at = floor = 0
        on_page: list[Table] = []
        earlier, resumes = self._open, self._resumes_at(page)
        while at < len(page.lines):
            found = self._go_on(page, at, floor, earlier) or self._start(page, at, floor, resumes if earlier else None)
            if found:
                table, end = found
                on_page.append(table)
                if self._names or table.is_plain_to_see or len(table.parts) > 1 or _is_list(table):
                    at = floor = max(end, at + 1)
                    earlier = [] if len(table.parts) > 1 or (resumes is not None and at > resumes) else earlier
                    continue
            if any(table.is_closed for table in (on_page or self._tables)[-1:]):
                self.passed_over.add(page.lines[at])
            at += 1
        plain = [table for table in on_page if table.is_plain_to_see]
        waiting = [table for table in on_page if table not in plain and table.heading.lines]
        self._open = [table for table in (plain[::-1] or self._open[:3]) + waiting[::-1] if not table.is_closed]

    def _go_on(self, page: Page, at: int, floor: int, earlier: list[Table]) -> tuple[Table, int] | None:
        """A table from an earlier page, under its headings again or without them."""
        line = page.lines[at]
        for table in earlier:
            if table.parts[-1].page is page:
                continue
            if table.heading.lines and squeezed(line.text) == squeezed(table.heading.main.text):
                heading = self._heading_at(page, at, floor)
                if heading and heading.names == table.heading.names:
                    table.parts.append(Part(page, heading))
                    return table, self._grow(table, page.lines.index(heading.lines[-1]) + 1)
            elif (table is earlier[0] or not table.pattern.rows) and _goes_on_at(table, page, at):
                first = at
                while first > floor and _leads_in(table, page, first - 1):
                    first -= 1
                table.parts.append(Part(page, table.heading, page.lines[first : at + 1]))
                table.pattern.add(line)
                return table, self._grow(table, at + 1)
        return None

    def _resumes_at(self, page: Page) -> int | None:
        """The first line that is a row of the table which the page before ended with."""
        rows = (at for table in self._open[:1] for at in range(len(page.lines)) if _goes_on_at(table, page, at))
        return next(rows, None) if self._open and self._open[0].is_plain_to_see else None

    def _start(self, page: Page, at: int, floor: int, resumes: int | None) -> tuple[Table, int] | None:
        line = page.lines[at]
        if heading := self._heading_at(page, at, floor):
            start = page.lines.index(heading.lines[-1]) + 1
        elif not self._names and len(line.phrases) > 1 and line.has_figures and not line.recurs:
            heading, start = headings.without_headings(page, line), at
        else:
            return None
        if self._names and self._tables and not self._tables[-1].is_closed:
            self._tables[-1].parts.append(Part(page, heading))
            return self._tables[-1], self._grow(self._tables[-1], start)
        end = self._grow(table := Table([Part(page, heading)]), start)
        if resumes is not None and at < resumes and not self._names:
            is_in_the_way = end > resumes or all(_leads_in(self._open[0], page, each) for each in range(at, resumes))
            if is_in_the_way and not _heads_other_table(heading, self._open[0]):
                return None
        self._tables.append(table)
        return table, end

    def _heading_at(self, page: Page, at: int, floor: int) -> Heading | None:
        if self._names:
            return headings.named_headings_at(page, at, floor, self._names)
        return headings.headings_at(page, at, floor)

    def _grow(self, table: Table, start: int) -> int:
        """Take in the lines from `start` to the table's last on this page, and return where the rest begins."""
        part, pattern, end, is_near = table.parts[-1], table.pattern, start, True
        page, heading, lines = part.page, part.heading, part.page.lines
        for at in range(start, len(lines)):
            line = lines[at]
            if line is heading.main:
                pattern.add(line)
                end = at + 1
                continue
            gap = line.base - lines[at - 1].base
            if self._until and squeezed(line.text).startswith(self._until):
                table.is_closed = True
                end = max([end, *(each + 1 for each in range(end, at) if pattern.has_amount(lines[each]))])
                break
            if gap < 0 or _starts_another(table, page, at):
                break
            is_enclosed = is_near and heading.encloses(page, lines[at - 1], line)
            reach = max(line.size * (_NEXT_LINE if pattern.rows else _FIRST_ROW), pattern.widest_gap * 1.3)
            is_near = is_enclosed or (is_near and gap < reach and not _is_margin(table, line, gap))
            was_near = is_near or at == end
            is_like = at == end and gap < _LIKE_A_ROW * line.size and pattern.has_amount(line) and pattern.fits(line)
            is_far_row = pattern.is_row(line) and (pattern.has_figures or at == end) and not _is_margin(table, line, 0)
            if (is_near and _is_record(table, line)) or is_like or is_far_row:
                pattern.add(line)
                is_near = True
            elif not is_enclosed and not (is_near and at == end and _is_rest_of_row(table, page, at)):
                continue
            if was_near:
                pattern.add_gap(min(gap, reach))
            end = at + 1
        part.lines += lines[start:end]
        return end


def mark_recurring(pages: Sequence[Page]) -> None:
    places = defaultdict[str, list[tuple[int, Line]]](list)
    for page in pages:
        for line in page.lines:
            places[re.sub(rf"(?<![\d.,]){page.number}(?![\d.,])", "#", line.text, count=1)].append((page.number, line))
            places[line.text].append((page.number, line))
    for alike in places.values():
        alike.sort(key=lambda found: found[1].base)
        for (one, upper), (other, lower) in pairwise(alike):
            if one != other and lower.base - upper.base < 2:
                upper.recurs = lower.recurs = True


def _is_list(table: Table) -> bool:
    """Whether nothing but their columns marks some lines as a table."""
    return table.pattern.rows > 1 and table.pattern.cells * 2 > len(table.heading.titles)


def _is_margin(table: Table, line: Line, gap: float) -> bool:
    """Rows and the lines of their cells can also be the same on two pages."""
    if not line.recurs or table.pattern.has_amount(line):
        return False
    return not 0 < gap <= max(WRAPPED * line.size, table.pattern.widest_gap * 1.1)


def _is_record(table: Table, line: Line) -> bool:
    pattern, heading = table.pattern, table.heading
    if pattern.has_amount(line) or pattern.is_dated(line):
        return True
    if len(line.phrases) < 2:
        return not pattern.has_figures and is_money(line.text) and bool(heading.above(line.phrases[0]))
    if pattern.has_figures:
        is_under_heading = any(each.kind is Kind.NUMBER and heading.above(each) for each in line.phrases)
        return pattern.fits(line) or (is_under_heading and pattern.holds(line.phrases[0]))
    return line.has_figures or (not heading.is_crossed_by(line) and (not pattern.rows or pattern.fits(line)))


def _is_rest_of_row(table: Table, page: Page, at: int) -> bool:
    """Whether a line without figures still belongs to the table when no row follows it."""
    before, line = page.lines[at - 1 : at + 1]
    pattern, gap = table.pattern, line.base - before.base
    if not pattern.rows or not (pattern.holds(line.phrases[0]) or gap <= WRAPPED * line.size):
        return False
    is_under_first = table.heading.above(line.phrases[0])[:1] == [0]
    if is_under_first and line.is_words and pattern.is_in_figure_column(line.phrases[0]):
        return False
    if table.heading.is_crossed_by(line):
        reaches_figures = any(map(pattern.is_in_figure_column, line.phrases))
        return gap <= WRAPPED * line.size and not reaches_figures and not table.heading.rules(page, before, line)
    if table.heading.rules(page, before, line) and len(line.phrases) == 1:
        closing = page.rules_between(line.middle, line.middle + gap)
        return any(rule.start < title.middle < rule.end for rule in closing for title in table.heading.titles[-1:])
    is_inset = line.phrases[0].left > table.heading.titles[0].right
    return gap <= max((2 if is_inset else WRAPPED) * line.size, pattern.widest_gap * 1.1)


def _starts_another(table: Table, page: Page, at: int) -> bool:
    before, line = page.lines[at - 1 : at + 1]
    heading, pattern, gap = table.heading, table.pattern, line.base - before.base
    if not headings.could_be_headings(line):
        is_caption = line.is_words and gap > max(pattern.widest_gap * 1.5, 2 * line.size)
        return is_caption and not heading.lines
    if heading.encloses(page, before, line):
        return not heading.lines and pattern.rows < 2 and line.bold > before.bold
    is_boxed = bool(headings.without_headings(page, line).borders)
    if squeezed(line.text) == squeezed(heading.main.text) or (is_boxed and gap > WRAPPED * line.size):
        return bool(pattern.rows) or not heading.borders
    is_apart = (
        gap > max(pattern.widest_gap * 1.2, WRAPPED * line.size) if pattern.rows else gap > _NEXT_LINE * line.size
    )
    is_wider = not pattern.has_figures and len(line.phrases) > len(heading.titles)
    stands_out = is_apart or is_wider or not heading.lines or (line.bold and not pattern.bold_rows)
    is_aligned = all(map(pattern.holds, line.phrases)) and (pattern.has_figures or not line.bold)
    return stands_out and not is_aligned and headings.headings_at(page, at, at) is not None


def _goes_on_at(table: Table, page: Page, at: int) -> bool:
    line, pattern, heading = page.lines[at], table.pattern, table.heading
    if not pattern.rows:  # The headings were the last thing on their page.
        return line.has_figures and [heading.above(each) for each in line.phrases] == [
            [place] for place in range(len(heading.titles))
        ]
    if not pattern.has_figures:
        return pattern.is_row(line) and not line.recurs and not (line.bold and not pattern.bold_rows)
    is_boxed = heading.encloses(page, line, line) and not headings.could_be_headings(line)
    if pattern.is_row(line) and not _is_margin(table, line, 0):
        return True
    # A row with few cells, unless it stands above the headings, as a balance that is brought forward may.
    is_above = any(squeezed(other.text) == squeezed(heading.main.text) for other in page.lines[at:])
    is_marked = is_boxed or pattern.has_amount(line) or pattern.is_dated(line)
    return not is_above and not line.recurs and is_marked and (pattern.fits(line) or is_money(line.text))


def _heads_other_table(heading: Heading, earlier: Table) -> bool:
    """Above rows like the earlier table's there may also be a page's header, or the end of a wrapped row."""
    fewest = min(earlier.pattern.cells, 3) if heading.main.bold else earlier.pattern.cells
    if not heading.lines or heading.main.recurs or len(heading.titles) < fewest:
        return False
    return heading.main.bold or sum(not earlier.pattern.holds(phrase) for phrase in heading.main.phrases) > 1


def _leads_in(table: Table, page: Page, at: int) -> bool:
    """Whether a line above the first sure row on a page belongs to the table."""
    line, below = page.lines[at : at + 2]
    pattern, gap = table.pattern, below.base - line.base
    if table.heading.encloses(page, line, below):
        return True
    is_close = 0 < gap <= max(WRAPPED * line.size, pattern.widest_gap * 1.2)
    if not is_close or line.size > below.size * 1.2 or (line.recurs and gap > WRAPPED * line.size and at == 0):
        return False
    return pattern.has_amount(line) or (pattern.holds(line.phrases[0]) and not table.heading.is_crossed_by(line))
