"""Writes a table from A1 of a sheet, in place of all that the sheet holds."""

from collections.abc import Sequence

from tipeline.sdk import Context, Row, Value
from tipeline.tables.common.addresses import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, Area, address
from tipeline.tables.common.names import folded
from tipeline.tables.common.stored_values import cells_under, fitted_widths
from tipeline.tables.xlsx import notes
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.package import add_child
from tipeline.tables.xlsx.row_change import RowChange
from tipeline.tables.xlsx.sheet import Sheet
from tipeline.tables.xlsx.table_length import resize


def write_sheet(
    run: Context, book: Book, sheet: Sheet, old_headings: Sequence[Value], names: Sequence[str], rows: list[Row]
) -> None:
    address(len(rows), max(len(names) - 1, 0))  # Refuses a table that is larger than a sheet.
    last = next((row for row, _ in sheet.filled()), None)
    sheet.reset()
    notes.move(sheet, lambda *_: None)
    if last is not None and last != len(rows):
        old = Area(1, 0, last, MAX_SHEET_COLUMNS - 1)
        under = old._replace(top=last + 1, bottom=MAX_SHEET_ROWS - 1)
        resize(book, sheet, RowChange(old, last, max(len(rows), 1), under, 0), set(), None)
    _lay_out(sheet, fitted_widths(names, rows))
    for column, name in enumerate(names):
        run.check()
        # The percent format of what used to be in this column would misrepresent another column's numbers.
        same = last is None or [folded(name)] == [folded(heading) for heading in old_headings[column : column + 1]]
        sheet.write(0, column, name, sheet.styles.bold(sheet.style(0, column) if same else 0))
        first = sheet.style(1, column)
        for at, value in enumerate(cells_under(name, rows), 1):
            sheet.write(at, column, value, (sheet.style(at, column) or first) if same else 0)


def _lay_out(sheet: Sheet, widths: list[int]) -> None:
    """A frozen heading and fitted widths, where the sheet has no view or widths of its own."""
    root = sheet.package.edit(sheet.part)
    data = next(root.iterfind("{*}sheetData"))
    if widths and root.find("{*}cols") is None:
        data.addprevious(columns := add_child(root, "cols"))
        for number, width in enumerate(widths, 1):
            add_child(columns, "col", min=str(number), max=str(number), width=str(width), customWidth="1")
    if widths and root.find("{*}sheetViews") is None:
        following = next(root.iterchildren("{*}sheetFormatPr", "{*}cols"))
        following.addprevious(views := add_child(root, "sheetViews"))
        view = add_child(views, "sheetView", workbookViewId="0")
        add_child(view, "pane", ySplit="1", topLeftCell="A2", activePane="bottomLeft", state="frozen")
