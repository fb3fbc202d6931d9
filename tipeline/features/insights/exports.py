"""Exports a query's result as a file. Text stays text: no cell becomes a formula or a link."""

import csv
import io
import re
from datetime import datetime
from typing import Any, Literal, TypeAlias

import msgspec

from tipeline.features.insights.queries import QueryResult
from tipeline.features.runs.history.report import inline
from tipeline.sdk.values import display

Format: TypeAlias = Literal["csv", "xlsx", "json", "md"]

_STORED_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}")
_FORMULA = re.compile(r"[\t\r]|\s*(?![+-][\d.]+$)[=+@-]")


def as_objects(answer: QueryResult) -> list[dict[str, Any]]:
    return [dict(zip(answer.columns, row, strict=True)) for row in answer.rows]


def export(answer: QueryResult, kind: Format) -> bytes:
    if kind == "json":
        return msgspec.json.format(msgspec.json.encode(as_objects(answer))) + b"\n"
    if kind == "xlsx":
        return _workbook(answer)
    # Without a byte order mark, Excel reads a CSV file in the system's legacy encoding.
    return _csv(answer).encode("utf-8-sig") if kind == "csv" else _markdown(answer).encode()


def _csv(answer: QueryResult) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else display(value) for value in row]
        for row in (answer.columns, *answer.rows)
    )
    return text.getvalue()


def _markdown(answer: QueryResult) -> str:
    rows = (answer.columns, ["---"] * len(answer.columns), *answer.rows)
    cells = ((inline(display(value), most=None).replace("|", "\\|") for value in row) for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)


def _workbook(answer: QueryResult) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Answer")
        bold, moment = book.add_format({"bold": True}), book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for column, name in enumerate(answer.columns):
            sheet.write_string(0, column, name, bold)
            longest = max((len(display(row[column])) for row in answer.rows[:200]), default=0)
            sheet.set_column(column, column, min(60, max(longest, len(name)) + 3))
        for line, row in enumerate(answer.rows, 1):
            for column, value in enumerate(row):
                if isinstance(value, str) and (at := stored_time(value)):
                    sheet.write_datetime(line, column, at, moment)
                elif isinstance(value, int | float) and abs(value) < 1e15:
                    sheet.write_number(line, column, value)
                elif value is not None:
                    sheet.write_string(line, column, display(value))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(answer.rows), len(answer.columns) - 1)
    return file.getvalue()


def stored_time(text: str) -> datetime | None:
    """Parses a time in the database's format, as UTC without a zone. Returns None for any other text."""
    try:
        return datetime.fromisoformat(text) if _STORED_TIME.fullmatch(text) else None
    except ValueError:
        return None
