"""Holds the tables against the pages: what should be in one and is not."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, product

from tipeline.sdk import DataError, Row
from tipeline.tables.pdf.kinds import CellKind, is_money, squeezed
from tipeline.tables.pdf.page import PdfPage, TextLine
from tipeline.tables.pdf.pattern import shape_of
from tipeline.tables.pdf.table import PdfTable, TablePart

_OVERPRINTED = 0.75
"""Of the letters' size."""
_SENTENCE = re.compile(r".+ [^\W\dA-Z]{3,}[.!:]")


def left_outside(
    pages: Sequence[PdfPage], tables: Sequence[PdfTable], passed_over: Collection[TextLine]
) -> Iterator[Row]:
    """Lines that look like a table's rows, and what stands inside a table but could not be read."""
    parts = [part for table in tables for part in table.parts]
    taken = {line for part in parts for line in (*part.heading.lines, *part.lines)}
    texts = {line.text for part in parts for line in part.lines}
    adjoining = {line for table in tables for line in _adjoining(table, pages, texts)}
    for page in pages:
        begun = [table for table in tables if table.parts[0].page.number <= page.number]
        for line in page.lines:
            if line in taken or line in passed_over:
                continue
            if line in adjoining or any(_is_row_of(each, line) for each in begun[-3:]):
                yield {"Page": page.number, "Left out": line.text}
    for part in parts:
        yield from _unread(part)


def check_legible(name: str, part: TablePart) -> None:
    """A spreadsheet's rows may be too low for their text, which then runs into other rows."""
    for upper, lower in pairwise([*part.heading.lines[-1:], *part.lines]):
        pairs = [*pairwise(upper.phrases), *pairwise(lower.phrases)]
        if 0 < lower.base - upper.base < _OVERPRINTED * lower.size:
            pairs += product(upper.phrases, lower.phrases)
        for one, other in pairs:
            if min(abs(one.left - other.left), abs(one.right - other.right)) < 1:
                raise DataError(
                    f"“{one.text}” and “{other.text}” overprint each other on page {part.page.number} of {name}.",
                    fix="Make the PDF again with rows that are high enough, or read the file that it was made from.",
                )


def _adjoining(table: PdfTable, pages: Sequence[PdfPage], texts: Collection[str]) -> Iterator[TextLine]:
    """Lines with however few cells that stand in the table's columns, in its type, where its next row would."""
    gaps = {round(lower.base - upper.base) for part in table.parts for upper, lower in pairwise(part.lines)}
    headed = {part.page for part in table.parts if part.heading.main in part.page.lines}
    usual = next((line for part in table.parts for line in part.lines), None)
    if usual is None:
        return
    for part in table.parts:
        last = (part.lines or part.heading.lines)[-1]
        # What a row has too is no header or footer, though it stands in the same place on two pages.
        below, later = (
            [line for line in lines if not line.recurs or line.text in texts]
            for lines in (
                part.page.lines[part.page.lines.index(last) + 1 :],
                [
                    line
                    for page in pages[part.page.number : part.page.number + 1]
                    if page not in headed
                    for line in page.lines
                ],
            )
        )
        if below:
            near = [line for line in below[:1] if round(line.base - last.base) in gaps or not part.lines]
        else:
            near = later[:1]
        for line in near:
            if len(line.phrases) == 1 and _SENTENCE.fullmatch(line.text):
                continue
            is_alike = abs(line.size - usual.size) < usual.size / 20 and line.bold <= usual.bold
            is_priced = table.pattern.has_amount(line) and all(map(part.heading.above, line.phrases))
            is_in_columns = is_priced or all(map(table.pattern.holds, line.phrases))
            if is_alike and is_in_columns and not part.heading.is_crossed_by(line):
                yield line


def _is_row_of(table: PdfTable, line: TextLine) -> bool:
    shape, pattern = shape_of(line), table.pattern
    if len(shape) < 2 or squeezed(line.text) == squeezed(table.heading.main.text):
        return False
    if line.recurs or len(shape) < 3 or CellKind.NUMBER not in shape:
        # A header, an address or a note may fit some of the columns by chance, but not all.
        is_full = len(shape) >= max(pattern.cells - (pattern.cells > 3), 3 if line.recurs else 2)
        return is_full and pattern.fits(line) and all(map(pattern.holds, line.phrases))
    is_priced = any(is_money(phrase.text) for phrase in line.phrases)
    return pattern.is_row(line) or (is_priced and pattern.shapes[shape] * 4 > pattern.rows)


def _unread(part: TablePart) -> Iterator[Row]:
    lines = [line for line in (*part.heading.lines, *part.lines) if line in part.page.lines] if part.page.unread else []
    if not lines:
        return
    left, right = min(line.phrases[0].left for line in lines), max(line.phrases[-1].right for line in lines)
    # A whole row may have gone unrecognised, also the first or the last.
    top, bottom = lines[0].base - lines[0].size, lines[-1].base + 2 * lines[-1].size
    marks: dict[TextLine, str] = {}
    for mark in part.page.unread:
        if left < mark.right and mark.left < right and top < mark.base < bottom:
            nearest = min(lines, key=lambda line: abs(line.middle - mark.base))
            marks[nearest] = marks.get(nearest, "") + mark.text
    for line, text in marks.items():
        what = f"“{text}”, which is on its side," if text else "Something that could not be recognised,"
        yield {"Page": part.page.number, "Left out": f"{what} near “{line.text}”"}
