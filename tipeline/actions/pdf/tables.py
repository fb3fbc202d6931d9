"""The tables in a PDF."""

import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

from tipeline.actions._grids import named_rows
from tipeline.actions.pdf.fields import Password, Source, pages_named, source_help
from tipeline.actions.pdf.files import checked_content
from tipeline.actions.pdf.unruled import Grid, tables_under
from tipeline.sdk import Context, Effect, Field, Row, action

if TYPE_CHECKING:
    from pdfplumber.page import Page

_SAME_PLACE_POINTS = 3


@action(Effect.READS, title="Read the tables in a PDF", sentence="Read the tables in {path}", result="tables",
        keywords="extract statement invoice lines rows")  # fmt: skip
@source_help
def extract_tables(
    run: Context,
    path: Source,
    headings: Annotated[list[str] | None, Field(label="Column headings")] = None,
    until: Annotated[str, Field(label="Ends before")] = "",
    password: Password = "",
) -> list[list[Row]]:
    """Gives a list of tables, each a list of rows with the text of each cell under its column's heading.

    A table that goes on over several pages is one table.

    Args:
        headings: For a table without lines between its columns: all of its headings, from left to right.
            Each line of text below them is a row.
        until: With headings: how the first line after the table starts, such as Total.
    """
    import pdfplumber
    from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

    from tipeline.actions._pdfium import unreadable

    scans: list[int] = []
    try:
        with pdfplumber.open(io.BytesIO(checked_content(run, path, password)), password=password) as document:
            pages = _one_by_one(run, document.pages, scans)
            grids = tables_under(pages, headings, until) if headings else _ruled_tables(pages)
    except (MalformedPDFException, PdfminerException, TypeError) as error:  # The last for a page without a size.
        raise unreadable(path.name, error) from error
    if scans:
        run.warn(f"{path.name} has only a picture on {pages_named(scans)}, so no table was read there.")
    elif not grids:
        advice = "Check the headings." if headings else "For one without lines between its columns, give its headings."
        run.warn(f"No table was found in {path.name}. {advice}")
    return [named_rows(grid[0], grid[1:]) for grid in grids]


def _one_by_one(run: Context, pages: Iterable["Page"], scans: list[int]) -> Iterator["Page"]:
    for page in pages:
        run.check()
        if page.images and not page.chars:
            scans.append(page.page_number)
        yield page
        page.close()


def _ruled_tables(pages: Iterable["Page"]) -> list[Grid]:
    grids: list[Grid] = []
    edges_before: list[float] = []  # Of the columns of the last table on the page before.
    for page in pages:
        edges: list[float] = []
        for table in page.find_tables():
            lines = [[cell or "" for cell in line] for line in table.extract() if any(line)]
            if len(table.columns) < 2 or not lines:  # A single column is a box around some text.
                continue
            edges = [column.bbox[0] for column in table.columns]
            if edges_before and lines[0] == grids[-1][0]:
                grids[-1] += lines[1:]
            elif _aligned(edges, edges_before):
                grids[-1] += lines
            else:
                grids.append(lines)
            edges_before = []
        edges_before = edges
    return grids


def _aligned(edges: list[float], others: list[float]) -> bool:
    pairs = zip(edges, others, strict=False)
    return len(edges) == len(others) and all(abs(one - other) < _SAME_PLACE_POINTS for one, other in pairs)
