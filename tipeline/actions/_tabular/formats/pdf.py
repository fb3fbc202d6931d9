"""The table in a PDF."""

from pathlib import Path

from tipeline.actions._pdf_tables.cells import PdfGrid
from tipeline.actions._pdf_tables.grids import pdf_grids
from tipeline.actions._tabular.formats.choosing import ask_which, having
from tipeline.actions._tabular.grid import Grid
from tipeline.actions._tabular.names import find_column
from tipeline.actions._tabular.options import Options
from tipeline.sdk import Context, DataError, choices_hint

_MOST_DESCRIBED = 12


def read_pdf_table(run: Context, path: Path, options: Options) -> Grid:
    """Of several, the one that the step names as its sheet, or the one with its columns."""
    found = pdf_grids(run, path, options.password, options.answers)
    grids = {f"Table {number}": grid for number, grid in enumerate(found, 1)}
    if not found:
        raise DataError(f"{path.name} has no table.", fix="Read its text instead.")
    if len(found) == 1:
        return found[0]
    if options.sheet:
        if (title := find_column(options.sheet, grids)) is None:
            raise DataError(f"{path.name} has no “{options.sheet}”. {choices_hint(options.sheet, grids)}")
        return grids[title]
    tables = {title: grid.rows for title, grid in grids.items()}
    likely = having(options.columns, tables) or tables
    if len(likely) == 1:
        return grids[next(iter(likely))]
    sizes = "; ".join(f"{title} {_extent(grids[title])}" for title in list(likely)[:_MOST_DESCRIBED])
    return grids[ask_which(run, f"{path.name} has several tables: {sizes}. Which one is to be read?", likely)]


def _extent(grid: PdfGrid) -> str:
    (first, last), rows = grid.pages, len(grid.rows) - 1
    pages = f"page {first}" if first == last else f"pages {first} to {last}"
    return f"on {pages} with {rows:,} row{'s' * (rows != 1)}"
