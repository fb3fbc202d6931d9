"""The tables in a PDF."""

from typing import Annotated

from tipeline.actions.pdf.fields import Language, Password, Source, scan_help, source_help
from tipeline.actions.table.fields import Answers, answers_help
from tipeline.connectors.imaging.tesseract import LEAST_CONFIDENCE, Confidence
from tipeline.sdk import Context, Effect, Field, Row, action
from tipeline.tables.reading.reader import text_rows


@action(Effect.READS, title="Read the tables in a PDF", sentence="Read the tables in {path}", result="tables",
        keywords="extract statement invoice lines rows")  # fmt: skip
@answers_help
@scan_help
@source_help
def extract_tables(
    run: Context,
    path: Source,
    headings: Annotated[list[str] | None, Field(label="Column headings")] = None,
    until: Annotated[str, Field(label="Ends before")] = "",
    password: Password = "",
    keep_all_rows: Annotated[bool, Field(advanced=True)] = False,
    answers: Answers = None,
    language: Language = "",
    min_confidence: Confidence = LEAST_CONFIDENCE,
) -> list[list[Row]]:
    """Gives a list of tables, each a list of rows with the text of each cell under its column's heading.

    A table that goes on over several pages is one table. Totals and balances are left out. Scans are read with the
    program Tesseract.

    Args:
        headings: To read only one table: all of its headings, from left to right.
        until: How the first line after the table starts, such as Total, if the table is to end there.
        keep_all_rows: Give everything under the headings, even totals, balances and notes.
    """
    from tipeline.tables.pdf.grids import pdf_grids

    grids = pdf_grids(run, path, password, answers, headings=headings or (), until=until, language=language,
                      min_confidence=min_confidence)  # fmt: skip
    return [text_rows(run, grid, keep_all_rows, answers) for grid in grids]
