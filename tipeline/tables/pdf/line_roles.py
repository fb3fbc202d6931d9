"""Whether a line belongs to a table, to the page's margin, or to the next table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from tipeline.tables.pdf import headings
from tipeline.tables.pdf.headings import WRAPPED, Heading
from tipeline.tables.pdf.kinds import CellKind, is_money, squeezed
from tipeline.tables.pdf.page import PdfPage, TextLine
from tipeline.tables.pdf.table import PdfTable

# Of the letters' size: how far below the line before a line may stand.
NEXT_LINE, FIRST_ROW, LIKE_A_ROW = 3.2, 6, 8
_NOTE = re.compile(r"[*†]|(notes?|source|quelle|hinweis):|thank(s\b| you)|vielen dank", re.IGNORECASE)


def mark_recurring(pages: Sequence[PdfPage]) -> None:
    places = defaultdict[str, list[tuple[int, TextLine]]](list)
    for page in pages:
        for line in page.lines:
            places[re.sub(rf"(?<![\d.,]){page.number}(?![\d.,])", "#", line.text, count=1)].append((page.number, line))
            places[line.text].append((page.number, line))
    for alike in places.values():
        alike.sort(key=lambda found: found[1].base)
        for (one, upper), (other, lower) in pairwise(alike):
            if one != other and lower.base - upper.base < 2:
                upper.recurs = lower.recurs = True


def is_margin(table: PdfTable, line: TextLine, gap: float) -> bool:
    """Rows and the lines of their cells can also be the same on two pages."""
    if not line.recurs or table.pattern.has_amount(line):
        return False
    if not table.pattern.rows and len(line.phrases) > 2 and is_money(line.phrases[-1].text):
        return False  # On a copy, the first row stands in the same place.
    starts_first_row = not table.pattern.rows and len(line.phrases) == 1
    return not 0 < gap <= max((NEXT_LINE if starts_first_row else WRAPPED) * line.size, table.pattern.widest_gap * 1.1)


def is_record(table: PdfTable, line: TextLine) -> bool:
    pattern, heading = table.pattern, table.heading
    if pattern.has_amount(line) or pattern.is_dated(line):
        return True
    if len(line.phrases) < 2:
        return not pattern.has_figures and is_money(line.text) and bool(heading.above(line.phrases[0]))
    if pattern.has_figures:
        is_under_heading = any(each.kind is CellKind.NUMBER and heading.above(each) for each in line.phrases)
        first, second, *_ = line.phrases
        if first.kind is CellKind.DATE and heading.above(first) and pattern.holds(second):
            return True  # The first row that has a date.
        return pattern.fits(line) or (is_under_heading and pattern.holds(line.phrases[0]))
    return line.has_figures or (not heading.is_crossed_by(line) and (not pattern.rows or pattern.fits(line)))


def is_rest_of_row(table: PdfTable, page: PdfPage, at: int) -> bool:
    """Whether a line without figures still belongs to the table when no row follows it."""
    before, line = page.lines[at - 1 : at + 1]
    pattern, gap = table.pattern, line.base - before.base
    if not pattern.rows or not (pattern.holds(line.phrases[0]) or gap <= WRAPPED * line.size):
        return False
    is_under_first = table.heading.above(line.phrases[0])[:1] == [0]
    if is_under_first and line.is_words and pattern.is_in_figure_column(line.phrases[0]):
        return False
    if is_under_first and _is_note(table, page, at):
        return False
    if table.heading.is_crossed_by(line):
        reaches_figures = any(map(pattern.is_in_figure_column, line.phrases))
        return gap <= WRAPPED * line.size and not reaches_figures and not table.heading.rules(page, before, line)
    if table.heading.rules(page, before, line) and len(line.phrases) == 1:
        closing = page.rules_between(line.middle, line.middle + gap)
        return any(rule.start < title.middle < rule.end for rule in closing for title in table.heading.titles[-1:])
    is_inset = line.phrases[0].left > table.heading.titles[0].right
    return gap <= max((2 if is_inset else WRAPPED) * line.size, pattern.widest_gap * 1.1)


def _is_note(table: PdfTable, page: PdfPage, at: int) -> bool:
    """Close under the first column, it still shows by starting further left, or by running on under the next cell."""
    line, phrase = page.lines[at], page.lines[at].phrases[0]
    above = next((each for each in reversed(page.lines[:at]) if len(each.phrases) > 1), None)
    if above is None or len(line.phrases) > 1 or table.heading.above(above.phrases[0])[:1] != [0]:
        return False
    first, second, *_ = above.phrases
    is_outdented = phrase.left < min(first.left, table.heading.titles[0].left) - 2
    is_centred = abs(phrase.middle - first.middle) < 2
    runs_on = second.kind is CellKind.TEXT and phrase.right > second.left
    return (is_outdented and not is_centred) or runs_on or bool(_NOTE.match(line.text))


def starts_another(table: PdfTable, page: PdfPage, at: int) -> bool:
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
    is_apart = gap > max(pattern.widest_gap * 1.2, WRAPPED * line.size) if pattern.rows else gap > NEXT_LINE * line.size
    is_wider = not pattern.has_figures and len(line.phrases) > len(heading.titles)
    stands_out = is_apart or is_wider or not heading.lines or (line.bold and not pattern.bold_rows)
    is_aligned = all(map(pattern.holds, line.phrases)) and (pattern.has_figures or not line.bold)
    return stands_out and not is_aligned and headings.headings_at(page, at, at) is not None


def goes_on_at(table: PdfTable, page: PdfPage, at: int) -> bool:
    line, pattern, heading = page.lines[at], table.pattern, table.heading
    if not pattern.rows:  # The headings were the last thing on their page.
        return line.has_figures and [heading.above(each) for each in line.phrases] == [
            [place] for place in range(len(heading.titles))
        ]
    if not pattern.has_figures:
        is_beside_wrapped = at > 0 and 0 < line.base - page.lines[at - 1].base < line.size * 0.9
        is_row = pattern.is_row(line) or (is_beside_wrapped and pattern.fits(line))
        return is_row and not line.recurs and not (line.bold and not pattern.bold_rows)
    is_boxed = heading.encloses(page, line, line) and not headings.could_be_headings(line)
    if pattern.is_row(line) and not is_margin(table, line, 0):
        return True
    # A row with few cells, unless it stands above the headings, as a balance that is brought forward may.
    is_above = any(squeezed(other.text) == squeezed(heading.main.text) for other in page.lines[at:])
    is_marked = is_boxed or pattern.has_amount(line) or pattern.is_dated(line)
    return not is_above and not line.recurs and is_marked and (pattern.fits(line) or is_money(line.text))


def heads_other_table(heading: Heading, earlier: PdfTable) -> bool:
    """Above rows like the earlier table's there may also be a page's header, or the end of a wrapped row."""
    fewest = min(earlier.pattern.cells, 3) if heading.main.bold else earlier.pattern.cells
    if not heading.lines or heading.main.recurs or len(heading.titles) < fewest:
        return False
    return heading.main.bold or sum(not earlier.pattern.holds(phrase) for phrase in heading.main.phrases) > 1


def leads_in(table: PdfTable, page: PdfPage, at: int) -> bool:
    """Whether a line above the first sure row on a page belongs to the table."""
    line, below = page.lines[at : at + 2]
    pattern, gap = table.pattern, below.base - line.base
    if table.heading.encloses(page, line, below):
        return True
    is_close = 0 < gap <= max(WRAPPED * line.size, pattern.widest_gap * 1.2)
    if not is_close or line.size > below.size * 1.2 or (line.recurs and gap > WRAPPED * line.size and at == 0):
        return False
    return pattern.has_amount(line) or (pattern.holds(line.phrases[0]) and not table.heading.is_crossed_by(line))
