"""The text of each cell of a table, once its columns and rows are known."""

import re
from dataclasses import dataclass
from itertools import pairwise, takewhile

from tipeline.sdk import number_parser
from tipeline.tables.common.addresses import Area
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.words import labels_among
from tipeline.tables.pdf.broken_words import mend_cells, mended_names
from tipeline.tables.pdf.columns import cut_into_columns
from tipeline.tables.pdf.kinds import CellKind, is_money
from tipeline.tables.pdf.page_titles import page_titles
from tipeline.tables.pdf.questions import Doubts
from tipeline.tables.pdf.rows import Lines, RowFinder
from tipeline.tables.pdf.table import PdfTable

_INDENT_POINTS = 4


@dataclass
class PdfGrid(Grid):
    pages: tuple[int, int] = (1, 1)
    """The first and the last that it is on."""


def grid_of(name: str, table: PdfTable, doubts: Doubts) -> PdfGrid:
    names, lines = cut_into_columns(table)
    names = mended_names(names, table.parts[0], doubts.is_one_word)
    mend_cells(names, lines, doubts.is_one_word)
    finder = RowFinder(lines, doubts)
    found = _without_note(finder.rows(), doubts)
    rows = [
        ["\n".join(line.texts[at] for line in row if at in line.texts) for at in range(len(names))] for row in found
    ]
    groups = _group_names(rows, found)
    for column in range(len(names)):
        if column in finder.amounts:
            _part_labels(rows, column)
        elif len(names) == len(table.heading.titles):
            _fill_merged(rows, found, column)
    sums: set[int] = set()
    if last := max(finder.amounts, default=None):
        parents = _parents(rows, found, last)
        sums = {at + 1 for at in parents | _stressed_totals(rows, found, last, parents)}
    for at, text in groups.items():
        rows[at] = [text, *[""] * (len(names) - 1)]
    merged = [Area(at + 1, 0, at + 1, len(names) - 1) for at in groups]
    names = [name or f"Column {at}" for at, name in enumerate(names, 1)]
    pages = table.parts[0].page.number, table.parts[-1].page.number
    grid = PdfGrid(name, [list(names), *map(list, rows)], merged=merged, sums=sums, has_whole_rows=True, pages=pages)
    grid.struck = {
        (at, column)
        for at, row in enumerate(found, 1)
        for line in row
        for column, phrase in line.phrases.items()
        if any(word.struck for word in phrase.words)
    }
    titles = page_titles(table)
    starts = {row[0].part: at for at, row in reversed(list(enumerate(found, 1)))}
    if len(starts) > 1:
        grid.blocks = {at: titles.get(part, []) for part, at in starts.items()}
    return grid


def _without_note(rows: list[Lines], doubts: Doubts) -> list[Lines]:
    """Without rules around it, a last row with only words in its first cell may be a note under the table."""

    def is_lone(row: Lines) -> bool:
        return all(set(line.texts) == {0} and line.line.phrases[0].kind is CellKind.TEXT for line in row)

    end = len(rows)
    while end and is_lone(rows[end - 1]):
        end -= 1
    if end in (0, len(rows)) or any(map(is_lone, rows[:end])):
        return rows
    above, line = rows[end - 1][-1], rows[end][0]
    is_boxed = above.part is not line.part or line.part.heading.encloses(line.part.page, above.line, line.line)
    is_ruled = line.part.heading.rules(line.part.page, above.line, line.line)
    return rows if is_boxed or is_ruled or not doubts.is_note(line, above) else rows[:end]


def _group_names(rows: list[list[str]], lines: list[Lines]) -> dict[int, str]:
    """The rows with one text over other rows, which is merged across the table, or bold where they are not."""
    groups = {}
    for at, (row, below) in enumerate(pairwise(lines)):
        first, (text, *others) = row[0], filter(None, rows[at])
        if others or not first.line.is_words or sum(map(bool, rows[at + 1])) < 2:
            continue
        own, next_rules = (len(each.part.page.borders(each.line, each.line)) for each in (first, below[0]))
        under = [line.phrases[column] for line in below for column in first.phrases if column in line.phrases]
        is_bolder = first.line.bold and not (under[0].words[0].bold if under else below[0].line.bold)
        if is_bolder or (own <= 2 and next_rules > own and first.part.heading.borders):
            groups[at] = text
    return groups


def _part_labels(rows: list[list[str]], column: int) -> None:
    """A label and its amount may be one text, “Subtotal $ 112.00”, in a row that is merged across the table."""
    for row in rows:
        found = re.fullmatch(r"((?:[^\W\d]{4,}:? )+)(.+)", row[column])
        if found and is_money(found[2]) and not any(row[:column]):
            row[column - 1], row[column] = found[1].strip(), found[2]


def _fill_merged(rows: list[list[str]], lines: list[Lines], column: int) -> None:
    """A cell that reaches down over several rows counts for each. The rules between those rows stop short of it."""
    spans = [[0]] if rows else []
    for at, (upper, lower) in enumerate(pairwise(lines), 1):
        part = lower[0].part
        is_boxed = upper[-1].part is part and part.heading.encloses(part.page, upper[-1].line, lower[0].line)
        rules = part.heading.rules(part.page, upper[-1].line, lower[0].line) if is_boxed else []
        if not rules or any(rule.start < part.heading.titles[column].middle < rule.end for rule in rules):
            spans.append([])
        spans[-1].append(at)
    for span in spans:
        text = "\n".join(filter(None, (rows[at][column] for at in span)))
        for at in span:
            rows[at][column] = text


def _parents(rows: list[list[str]], lines: list[Lines], column: int) -> set[int]:
    """The rows whose amount is the sum of the rows that are indented under them."""
    labels = [row[0].line.phrases[0] for row in lines]
    if any(not row[0] for row in rows) or any(label.kind is not CellKind.TEXT for label in labels):
        return set()
    lefts, parents, others = [label.left for label in labels], set(), 0
    for at, left in enumerate(lefts):
        under = list(takewhile((left + _INDENT_POINTS).__lt__, map(lefts.__getitem__, range(at + 1, len(rows)))))
        parts = [rows[row][column] for row, each in enumerate(under, at + 1) if each < under[0] + _INDENT_POINTS]
        if len(parts) > 1 and any(_adds_up(rows[at][column], parts, mark) for mark in number_parser.MARKS):
            parents.add(at)
        elif parts and rows[at][column]:
            others += 1
    return set() if others else parents


def _stressed_totals(rows: list[list[str]], lines: list[Lines], column: int, parents: set[int]) -> set[int]:
    """Rows that say "total", add up, and stand out by their type, which a grid does not keep."""
    totals, start = set(), 0
    labels = labels_among({row[0] for row in rows})
    for at, (upper, lower) in enumerate(pairwise(lines), 1):
        before, line, label = upper[0].line, lower[0].line, labels.get(rows[at][0])
        if label and label.meaning == "total" and (line.bold > before.bold or line.size > before.size + 0.5):
            parts = [rows[row][column] for row in range(start, at) if row not in parents]
            if any(_adds_up(rows[at][column], parts, mark) for mark in number_parser.MARKS):
                totals.add(at)
            start = at + 1
    return totals


def _adds_up(total: str, parts: list[str], mark: number_parser.Mark) -> bool:
    whole = number_parser.parse(total, mark)
    return whole is not None and abs(whole - sum(number_parser.parse(part, mark) or 0 for part in parts)) < 0.005
