"""Titles at the ends of pages, such as each supplier's name, which are not to be taken for headers and footers."""

from itertools import pairwise, takewhile

from tipeline.tables.common.titles import title_text
from tipeline.tables.pdf.kinds import is_money
from tipeline.tables.pdf.line_roles import NEXT_LINE
from tipeline.tables.pdf.page import TextLine
from tipeline.tables.pdf.table import PdfTable, TablePart

_MOST_LINES = 12
_ALIGNED_POINTS = 3


def take_titles_at_breaks(table: PdfTable, taken: set[TextLine]) -> None:
    """Lines next to the rows on either side of a page break, if they look like the titles between other rows."""
    pattern, lines = table.pattern, [line for part in table.parts for line in part.lines]
    worded = (line for line in lines if not (pattern.has_amount(line) or pattern.is_dated(line)))
    models = {(round(line.phrases[0].left), line.bold): line for line in worded if pattern.has_figures}
    headers = set.intersection(*({line.text for line in part.page.lines if line.recurs} for part in table.parts))

    def next_to(edge: TextLine, others: list[TextLine]) -> list[TextLine]:
        found = []
        for near, line in pairwise([edge, *others]):
            is_near = abs(line.base - near.base) <= max(pattern.widest_gap * 1.2, NEXT_LINE * line.size * line.bold)
            is_own = line not in taken and line.text not in headers and title_text([line.text])
            if not (is_near and is_own and any(_looks_like(line, model) for model in models.values())):
                break
            found.append(line)
        return found

    for upper, lower in pairwise(table.parts):
        if upper.lines and upper.page is not lower.page:
            upper.lines += next_to(last := upper.lines[-1], upper.page.lines[upper.page.lines.index(last) + 1 :])
        if lower.lines and lower.heading.main not in lower.page.lines:
            lower.lines[:0] = next_to(first := lower.lines[0], lower.page.lines[: lower.page.lines.index(first)][::-1])[
                ::-1
            ]


def page_titles(table: PdfTable) -> dict[TablePart, list[str]]:
    """Over the headings, where the first page has its own and in the same type. Other lines are a page's header."""
    above = {part: lines for part in table.parts if (lines := _lines_above(part))}
    if (first := table.parts[0]) not in above:
        return {}
    known = set(" ".join(above[first].values()).split())
    titles: dict[TablePart, list[str]] = {}
    for model, own in above[first].items():
        alike = {
            part: text
            for part, lines in above.items()
            for line, text in lines.items()
            if _looks_like(line, model) and (_drop(line, part, model, first) < _ALIGNED_POINTS or _is_label(text, own))
        }
        if any(not known.issuperset(text.split()) for text in alike.values()):
            for part, text in alike.items():
                titles.setdefault(part, []).append(text)
    return {part: lines for part, lines in titles.items() if len(lines) == len(titles[first])}


def _lines_above(part: TablePart) -> dict[TextLine, str]:
    if not part.heading.lines or part.heading.lines[0] not in part.page.lines:
        return {}
    lines = list(takewhile(lambda line: line is not part.heading.lines[0], part.page.lines))[-_MOST_LINES:]
    unpriced = (line for line in lines if not any(is_money(phrase.text) for phrase in line.phrases))
    return {line: text for line in unpriced if (text := title_text(phrase.text for phrase in line.phrases))}


def _looks_like(line: TextLine, model: TextLine) -> bool:
    one, other = line.phrases[0], model.phrases[0]
    shifts = (one.left - other.left, one.middle - other.middle, one.right - other.right)
    return min(map(abs, shifts)) < _ALIGNED_POINTS and line.bold == model.bold and abs(line.size - model.size) < 0.5


def _drop(line: TextLine, part: TablePart, model: TextLine, first: TablePart) -> float:
    return abs((part.heading.main.base - line.base) - (first.heading.main.base - model.base))


def _is_label(text: str, other: str) -> bool:
    """Whether both start with the same one, such as "Supplier:"."""
    return ":" in text and text.partition(":")[0] == other.partition(":")[0]
