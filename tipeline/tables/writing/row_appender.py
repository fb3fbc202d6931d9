"""Adds rows to a sheet of an open workbook, one step at a time. The table is looked for once, not for each row."""

from collections.abc import Callable, Mapping, Sequence

from tipeline.sdk import Context, Value
from tipeline.tables.common.addresses import Area
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.writing.sheet_table import find_sheet_table
from tipeline.tables.writing.table_editor import TableEditor
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.sheet import Sheet


class RowAppender:
    def __init__(
        self, run: Context, book: Book, sheet: Sheet, grid: Callable[[], Grid], answers: Mapping[str, str]
    ) -> None:
        self._sheet = sheet
        self._editor: TableEditor | None = None
        self._filling: set[int] = set()
        # A sheet that the workflow has filled itself is built from top to bottom, totals included.
        if not sheet.tables and all(cell in sheet.written for cell in sheet.filled()):
            return
        options = ReadOptions(answers={"first row": "headings", **answers})  # Values go by their place, so any will do.
        table = find_sheet_table(run, sheet, grid(), (), options)
        if table is None:
            return
        under = list(sheet.filled(Area(table.end + 1, table.data.left, sheet.rows.numbers[-1], table.data.right)))
        has_total = any(row in table.totals and (row, column) not in sheet.written for row, column in under)
        if table.excel or has_total or not under:
            self._editor = TableEditor(run, book, sheet, table, options)
            self._filling = {
                at
                for at, model in self._editor.formulas.models(table.end).items()
                if table.excel or (model.row, at) not in sheet.written
            }

    def append(self, run: Context, values: Sequence[Value]) -> None:
        sheet, editor = self._sheet, self._editor
        if editor is None or len(values) <= editor.table.data.left:
            row = next((row + 1 for row, _ in sheet.filled()), 0)
            sheet.write_all([(row, column, value) for column, value in enumerate(values)])
        else:
            editor.use(run)
            editor.append([dict(enumerate(values))], self._filling)
        sheet.recent.clear()

    def is_current(self) -> bool:
        """Whether the table is still as it was found, whatever other steps have written since."""
        if self._editor is None:
            return True
        table, typed = self._editor.table, self._editor.totalled_columns()
        return not any(
            table.data.left <= column <= table.data.right
            and (row > table.data.bottom or column in typed or self._sheet.written.get((row, column)) is None)
            for row, column in self._sheet.recent
        )
