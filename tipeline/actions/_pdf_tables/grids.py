"""From a PDF file to a grid for each of its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from tipeline.actions._pdf_tables.belonging import mark_recurring
from tipeline.actions._pdf_tables.cells import grid_of
from tipeline.actions._pdf_tables.checking import check_legible, left_outside
from tipeline.actions._pdf_tables.columns import Cells
from tipeline.actions._pdf_tables.finding import Finder
from tipeline.actions._pdf_tables.loading import load_pages
from tipeline.actions._pdf_tables.page import Page
from tipeline.actions._pdf_tables.table import Part
from tipeline.actions._tabular.asking import Asker
from tipeline.actions._tabular.grid import Grid
from tipeline.actions._tesseract import LEAST_CONFIDENCE, Recognizer
from tipeline.sdk import Context, DataError, Row

_MOST_ROWS_SHOWN = 10


def pdf_grids(
    run: Context,
    path: Path,
    password: str = "",
    answers: Mapping[str, str] | None = None,
    *,
    headings: Sequence[str] = (),
    until: str = "",
    language: str = "eng",
    min_confidence: int = LEAST_CONFIDENCE,
) -> list[Grid]:
    """Each has its headings in the first row, and text in its cells. None only where no text stands in columns."""
    pages = load_pages(run, path, password, cache(lambda: Recognizer(run, language, min_confidence)))
    mark_recurring(pages)
    finder = _searched(run, pages, headings, until)
    if not (tables := finder.tables()):
        if headings or sum(len(line.phrases) > 1 for page in pages for line in page.lines) > 1:
            raise _none_found(run, path, pages, headings)
        return []
    doubts = _Doubts(run, path.name, answers or {})
    doubts.confirm_left_out(list(left_outside(pages, tables, finder.passed_over)))
    for table in tables:
        for part in table.parts:
            check_legible(path.name, part)
            doubts.confirm_words(part)
    names = [f"Table {number} of {path.name}" for number in range(1, len(tables) + 1)] if tables[1:] else [path.name]
    return [grid_of(name, table, doubts.is_rest_of_row) for name, table in zip(names, tables, strict=True)]


def _searched(run: Context, pages: list[Page], headings: Sequence[str] = (), until: str = "") -> Finder:
    finder = Finder(headings, until)
    for page in pages:
        run.check()
        finder.read(page)
    return finder


def _none_found(run: Context, path: Path, pages: list[Page], headings: Sequence[str]) -> DataError:
    if not headings:
        fix = "If it has one, give its column headings in “Read the tables in a PDF”. Otherwise read its text."
        return DataError(f"No table was found in {path.name}.", fix=fix)
    found = [", ".join(table.heading.names) for table in _searched(run, pages).tables() if table.heading.lines]
    return DataError(
        f"{path.name} has no table with the headings {', '.join(headings)}.",
        cause=f"Its tables have: {'; '.join(found[:5])}." if found else "",
        fix="Give all of the table's headings from left to right, or none.",
    )


class _Doubts:
    def __init__(self, run: Context, name: str, answers: Mapping[str, str]) -> None:
        self._run, self._name, self._answers = run, name, answers

    def confirm_left_out(self, lines: list[Row]) -> None:
        if lines:
            message = (
                f"A table in {self._name} may be incomplete. This, on page {lines[0]['Page']}, is in none of its "
                f"cells: {lines[0]['Left out']}"
            )
            self._ask("text outside the table", message, {"ignore": "It is no part of the table"}, lines)

    def confirm_words(self, part: Part) -> None:
        unsure: list[Row] = [
            {"Read as": word.text, "In the line": line.text}
            for line in (*part.heading.lines, *part.lines)
            if line in part.page.lines
            for phrase in line.phrases
            for word in phrase.words
            if not word.sure
        ]
        if unsure:
            where = f"page {part.page.number} of {self._name}"
            message = f"“{unsure[0]['Read as']}” on {where} may have been misread. Compare these lines with the scan."
            self._ask(f"unsure words on {where}", message, {"use": "They are right: use them"}, unsure)

    def is_rest_of_row(self, line: Cells, above: Cells) -> bool:
        message = (
            f"“{line.line.text}” on page {line.part.page.number} of {self._name} has no figures beside it. "
            "Does such a line belong to the row above?"
        )
        choices = {"join": "It belongs to the row above", "rows": "It is a row of its own"}
        rows: list[Row] = [{"Line": each.line.text} for each in (above, line)]
        return self._ask("lines without figures", message, choices, rows) == "join"

    def _ask(self, topic: str, message: str, choices: dict[str, str], rows: list[Row]) -> str:
        shown = rows[:_MOST_ROWS_SHOWN]
        ask = Asker(Grid(self._name, []), lambda asked: self._run.ask(replace(asked, rows=shown)), self._answers)
        return ask(topic, message, choices, [])
