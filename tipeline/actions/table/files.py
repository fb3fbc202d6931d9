"""Tables in files."""

import csv
import io
import re
from pathlib import Path

from tipeline.sdk import Context, Effect, InputFile, OutputFile, Row, Table, Value, action, display, to_number


@action(Effect.READS, title="Read a table", sentence="Read the table in {path}", result="rows", everyday=True)
def read(run: Context, path: InputFile, sheet: str = "") -> list[Row]:
    """Gives the rows of a CSV file or a workbook.

    Args:
        path: The file.
        sheet: The sheet of a workbook.
    """
    grid: list[list[Value]]
    if path.suffix.lower() == ".xlsx":
        from python_calamine import load_workbook

        with load_workbook(run.files.readable(path)) as book:
            grid = book.get_sheet_by_name(sheet or book.sheet_names[0]).to_python()
        grid = [[int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row] for row in grid]
    else:
        number = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
        lines = csv.reader(io.StringIO(run.files.read_text(path), newline=""))
        grid = [[to_number(cell) if number.fullmatch(cell) else cell for cell in row] for row in lines if row]
    return [dict(zip(grid[0], row, strict=True)) for row in grid[1:]]


@action(Effect.FILES, title="Write a table", sentence="Write {rows} to {path}", result="path", everyday=True)
def write(run: Context, path: OutputFile, rows: Table, sheet: str = "") -> Path:
    """Writes rows to a CSV file or a workbook.

    Args:
        path: The file.
        rows: The table.
        sheet: The sheet of a workbook.
    """
    names = list(rows[0]) if rows else []
    grid = [names, *([row.get(name) for name in names] for row in rows)]
    with run.files.writing(path) as real:
        if path.suffix.lower() == ".xlsx":
            import xlsxwriter

            with xlsxwriter.Workbook(real, {"strings_to_formulas": False}) as book:
                page = book.add_worksheet(sheet or None)
                for index, cells in enumerate(grid):
                    page.write_row(index, 0, cells)
        else:
            with real.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(map(display, cells) for cells in grid)
    return path
