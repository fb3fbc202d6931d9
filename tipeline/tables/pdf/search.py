"""Where the tables are: which lines of which pages belong to each."""

from collections.abc import Sequence
from itertools import pairwise

from tipeline.tables.pdf import headings, line_roles
from tipeline.tables.pdf.headings import Heading
from tipeline.tables.pdf.kinds import squeezed
from tipeline.tables.pdf.line_roles import FIRST_ROW, LIKE_A_ROW, NEXT_LINE
from tipeline.tables.pdf.page import PdfPage, TextLine
from tipeline.tables.pdf.table import PdfTable, TablePart


class TableFinder:
    def __init__(self, names: Sequence[str], until: str) -> None:
        self._names, self._until = names, squeezed(until)
        self._tables: list[PdfTable] = []
        self._open: list[PdfTable] = []
        self.passed_over: set[TextLine] = set()
        """The lines that `until` keeps out."""

    def tables(self) -> list[PdfTable]:
        if self._names:
            return self._tables
        if any(table.is_plain_to_see for table in self._tables):
            return [table for table in self._tables if table.is_plain_to_see or table.is_long_list]
        return [table for table in self._tables if table.heading.lines and table.is_list]

    def read(self, page: PdfPage) -> None:
        at = floor = 0
        on_page: list[PdfTable] = []
        earlier, resumes = self._open, self._resumes_at(page)
        while at < len(page.lines):
            found = self._go_on(page, at, floor, earlier) or self._start(page, at, floor, resumes if earlier else None)
            if found:
                table, end = found
                on_page.append(table)
                if self._names or table.is_plain_to_see or len(table.parts) > 1 or table.is_list:
                    at = floor = max(end, at + 1)
                    earlier = [] if len(table.parts) > 1 or (resumes is not None and at > resumes) else earlier
                    continue
            if any(table.is_closed for table in (on_page or self._tables)[-1:]):
                self.passed_over.add(page.lines[at])
            at += 1
        self._keep_open(on_page)

    def _keep_open(self, on_page: list[PdfTable]) -> None:
        """The tables that the next page may go on with, the likeliest first."""
        plain = [table for table in on_page[::-1] if table.is_plain_to_see] or self._open[:3]
        has_plain = any(table.is_plain_to_see for table in plain)
        waiting = [
            table
            for table in on_page[::-1]
            if table not in plain and table.heading.lines
            # A page's header or footer looks like headings that are repeated.
            if not table.heading.main.recurs or (table.is_list and not has_plain)
        ]
        likely = plain + waiting if has_plain else sorted(waiting + plain, key=lambda table: -table.pattern.rows)
        self._open = [table for table in likely if not table.is_closed]

    def _go_on(self, page: PdfPage, at: int, floor: int, earlier: list[PdfTable]) -> tuple[PdfTable, int] | None:
        """A table from an earlier page, under its headings again or without them."""
        line = page.lines[at]
        for table in earlier:
            if table.parts[-1].page is page:
                continue
            if table.heading.lines and squeezed(line.text) == squeezed(table.heading.main.text):
                heading = self._heading_at(page, at, floor)
                if heading and heading.names == table.heading.names:
                    table.parts.append(TablePart(page, heading))
                    return table, self._grow(table, page.lines.index(heading.lines[-1]) + 1)
            elif (table is earlier[0] or not table.pattern.rows) and line_roles.goes_on_at(table, page, at):
                first = at
                while first > floor and line_roles.leads_in(table, page, first - 1):
                    first -= 1
                table.parts.append(TablePart(page, table.heading))
                table.take(page.lines[first : at + 1])
                table.pattern.add(line)
                return table, self._grow(table, at + 1)
        return None

    def _resumes_at(self, page: PdfPage) -> int | None:
        """The first line that is a row of the table which the page before ended with."""
        rows = (
            at for table in self._open[:1] for at in range(len(page.lines)) if line_roles.goes_on_at(table, page, at)
        )
        return next(rows, None) if self._open and self._open[0].is_plain_to_see else None

    def _start(self, page: PdfPage, at: int, floor: int, resumes: int | None) -> tuple[PdfTable, int] | None:
        line = page.lines[at]
        if heading := self._heading_at(page, at, floor):
            start = page.lines.index(heading.lines[-1]) + 1
        elif not self._names and len(line.phrases) > 1 and line.has_figures and not line.recurs:
            heading, start = headings.without_headings(page, line), at
        else:
            return None
        if self._names and self._tables and not self._tables[-1].is_closed:
            self._tables[-1].parts.append(TablePart(page, heading))
            return self._tables[-1], self._grow(self._tables[-1], start)
        end = self._grow(table := PdfTable([TablePart(page, heading)]), start)
        if resumes is not None and at < resumes and not self._names:
            is_in_the_way = end > resumes or all(
                line_roles.leads_in(self._open[0], page, each) for each in range(at, resumes)
            )
            if is_in_the_way and not line_roles.heads_other_table(heading, self._open[0]):
                return None
        self._tables.append(table)
        return table, end

    def _heading_at(self, page: PdfPage, at: int, floor: int) -> Heading | None:
        if self._names:
            return headings.named_headings_at(page, at, floor, self._names)
        return headings.headings_at(page, at, floor)

    def _grow(self, table: PdfTable, start: int) -> int:
        """Take in the lines from `start` to the table's last on this page, and return where the rest begins."""
        part, pattern, end, is_near = table.parts[-1], table.pattern, start, True
        page, heading, lines = part.page, part.heading, part.page.lines
        pattern.add_headings(heading.lines)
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
            if gap < 0 or line_roles.starts_another(table, page, at):
                break
            is_enclosed = is_near and heading.encloses(page, lines[at - 1], line)
            reach = max(line.size * (NEXT_LINE if pattern.rows else FIRST_ROW), pattern.widest_gap * 1.3)
            is_near = is_enclosed or (is_near and gap < reach and not line_roles.is_margin(table, line, gap))
            was_near = is_near or at == end
            is_like = at == end and gap < LIKE_A_ROW * line.size and pattern.has_amount(line) and pattern.fits(line)
            is_far_row = (
                pattern.is_row(line) and (pattern.has_figures or at == end) and not line_roles.is_margin(table, line, 0)
            )
            if (is_near and line_roles.is_record(table, line)) or is_like or is_far_row:
                pattern.add(line)
                is_near = True
            elif not is_enclosed and not (is_near and at == end and line_roles.is_rest_of_row(table, page, at)):
                continue
            for upper, lower in pairwise(lines[end - 1 : at + 1] if was_near else ()):
                pattern.add_gap(min(lower.base - upper.base, reach))
            end = at + 1
        table.take(lines[start:end])
        return end
