"""The table in a PDF."""

import re
from collections.abc import Mapping
from pathlib import Path

from tipeline.sdk import Context, DataError, choices_hint, display
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.names import find_column
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.common.words import label_of, plain
from tipeline.tables.formats.sheet_choice import Rows, ask_which, having, title_for
from tipeline.tables.pdf.cells import PdfGrid
from tipeline.tables.pdf.grids import pdf_grids
from tipeline.tables.pdf.kinds import is_money

_MOST_DESCRIBED = 12
_MOST_BOX_ROWS = 10
_DETAIL = re.compile(
    r"\b(?:order|p ?o\b|invoice|customer|account|terms|due|ship|deliver|sales ?(?:rep|person)|iban|sort code|period"
    r"|bestell|auftrag|rechnung|kunde|konto|zahlung|fa?e?llig|liefer|versand)"
)
_OF_A_LINE = re.compile(r"qty|quantity|amount|price|description|item|menge|anzahl|betrag|preis|bezeichnung|artikel")


def read_pdf_table(run: Context, path: Path, options: ReadOptions) -> Grid:
    """Of several, the one that the step names as its sheet, or the one with its columns."""
    found = pdf_grids(run, path, options.password, options.answers, language=options.language, locale=options.locale)
    grids = {f"Table {number}": grid for number, grid in enumerate(found, 1)}
    if not found:
        raise DataError(f"{path.name} has no table.", fix="Read its text instead.")
    sheet = title_for(options.sheet, {title: grid.rows for title, grid in grids.items()}, path.name)
    if len(found) == 1:
        return found[0]
    if sheet:
        if (title := find_column(sheet, grids)) is None:
            raise DataError(f"{path.name} has no “{options.sheet}”. {choices_hint(options.sheet, grids)}")
        return grids[title]
    tables = _without_copies({title: grid.rows for title, grid in grids.items()})
    likely = having(options.columns, tables) or _without_boxes(tables)
    if len(likely) == 1:
        return grids[next(iter(likely))]
    sizes = "; ".join(f"{title} {_extent(grids[title])}" for title in list(likely)[:_MOST_DESCRIBED])
    return grids[ask_which(run, f"{path.name} has several tables: {sizes}. Which one is to be read?", likely)]


def _without_copies(tables: Mapping[str, Rows]) -> dict[str, Rows]:
    """Of tables that are the same, it does not matter which is read."""
    firsts: dict[str, str] = {}
    return {title: rows for title, rows in tables.items() if firsts.setdefault(repr(rows), title) == title}


def _without_boxes(tables: Mapping[str, Rows]) -> Mapping[str, Rows]:
    """The lines of a statement or an invoice, if all else only sums them up or says whose they are."""
    others = {title: rows for title, rows in tables.items() if not _is_box([list(map(display, row)) for row in rows])}
    return others if len(others) == 1 and all(len(rows[0]) > 2 for rows in others.values()) else tables


def _is_box(rows: list[list[str]]) -> bool:
    """A few labels with one value each, beside or under them."""
    if len(rows) == 2:
        labels, values = rows
    elif len(rows[0]) == 2 and len(rows) <= _MOST_BOX_ROWS:
        labels, values = [row[0] for row in rows], [row[1] for row in rows]
    else:
        return False
    if sum(label.meaning == "opening or closing balance" for label in filter(None, map(label_of, labels))) > 1:
        return True
    if len(rows) == 2 and len(values) > 2 and all(map(is_money, filter(None, values))):  # Such as debts by their age.
        return True
    names = list(map(plain, labels))
    is_line = any(map(is_money, values)) or any(map(_OF_A_LINE.search, names))
    return not is_line and sum(bool(_DETAIL.search(name)) for name in names) * 2 >= len(names)


def _extent(grid: PdfGrid) -> str:
    (first, last), rows = grid.pages, len(grid.rows) - 1
    pages = f"page {first}" if first == last else f"pages {first} to {last}"
    return f"on {pages} with {rows:,} row{'s' * (rows != 1)}"
