"""A workbook made from nothing, row by row."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path

import xlsxwriter

from tipeline.sdk import Context, Row
from tipeline.tables.common.addresses import address
from tipeline.tables.common.grid import EPOCH_1900
from tipeline.tables.common.stored_values import (
    DATE_FORMAT,
    DATE_TIME_FORMAT,
    DURATION_FORMAT,
    cells_under,
    fitted_widths,
    serial,
    storable,
)
from tipeline.tables.xlsx.origin import AUTHOR
from tipeline.tables.xlsx.titles import check_title

FIRST_SHEET = "Sheet1"


def write_new(run: Context, real_path: Path, title: str, names: Sequence[str], rows: list[Row]) -> None:
    check_title(title)
    address(len(rows), max(len(names) - 1, 0))  # Refuses a table that is larger than a sheet.
    options = {"constant_memory": True, "tmpdir": run.files.scratch(), "use_zip64": True}
    with xlsxwriter.Workbook(real_path, options) as book:
        book.set_properties({"author": AUTHOR})
        sheet = book.add_worksheet(title)
        bold = book.add_format({"bold": True})
        formats: dict[type, object] = {date: book.add_format({"num_format": DATE_FORMAT})}
        formats[datetime] = book.add_format({"num_format": DATE_TIME_FORMAT})
        formats[timedelta] = book.add_format({"num_format": DURATION_FORMAT})
        with_seconds = book.add_format({"num_format": f"{DURATION_FORMAT}:ss"})
        for column, (name, width) in enumerate(zip(names, fitted_widths(names, rows), strict=True)):
            sheet.set_column(column, column, width)
            sheet.write_string(0, column, name, bold)
        if names:
            sheet.freeze_panes(1, 0)
        # `write` would make formulas and links of some texts.
        writers: dict[type, Callable[..., object]] = {
            str: sheet.write_string,
            int: sheet.write_number,
            float: sheet.write_number,
            bool: sheet.write_boolean,
        }
        for number, row in enumerate(zip(*(cells_under(name, rows) for name in names), strict=True), 1):
            if number % 10_000 == 0:
                run.check()
            for column, value in enumerate(map(storable, row)):
                if write := writers.get(type(value)):
                    write(number, column, value)
                elif value is not None:
                    shown = with_seconds if type(value) is timedelta and value.seconds % 60 else formats[type(value)]
                    sheet.write_number(number, column, serial(value, EPOCH_1900), shown)
