"""Cells and ranges of an open workbook."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias

from tipeline.actions._shared.added_rows import has_rows
from tipeline.actions.spreadsheet.workbook import ColumnIndex, Index, Workbook, cell_help, range_help, sheet_help
from tipeline.actions.table.fields import Answers, answers_help
from tipeline.sdk import Context, Effect, Field, Value, action
from tipeline.tables.common.addresses import Area, address, parse_area, parse_cell

CellRef: TypeAlias = Annotated[str, Field(label="Cell")]


@action(Effect.PURE, title="Read a cell by row and column", sentence="Read row {row}, column {col} on {sheet}",
        result="value", keywords="excel get")  # fmt: skip
@sheet_help
@cell_help
def read_cell(run: Context, workbook: Workbook, sheet: str, row: Index, col: ColumnIndex) -> Value:
    """Gives a cell's value, or nothing if it is empty. A formula gives its result."""
    return workbook.opened.value(run, sheet, row, col)


@action(Effect.PURE, title="Read a cell", sentence="Read {cellRef} on {sheet}", result="value", keywords="excel get A1")
@sheet_help
def read_cell_by_ref(run: Context, workbook: Workbook, sheet: str, cell_ref: CellRef) -> Value:
    """Gives a cell's value, or nothing if it is empty. A formula gives its result.

    Args:
        cell_ref: Such as B7.
    """
    return workbook.opened.value(run, sheet, *parse_cell(cell_ref))


@action(Effect.PURE, title="Write a cell", sentence="Write {value} to row {row}, column {col} on {sheet}",
        keywords="excel set fill")  # fmt: skip
@sheet_help
@cell_help
def write_cell(workbook: Workbook, sheet: str, row: Index, col: ColumnIndex, value: Value) -> Workbook:
    """Puts a value into a cell, which keeps its formatting.

    Args:
        value: The value. Text stays text, even if it begins with =.
    """
    workbook.sheet_to_change(sheet).write(row, col, value)
    return workbook


@action(Effect.PURE, title="Clear a cell", sentence="Clear row {row}, column {col} on {sheet}",
        keywords="excel empty delete")  # fmt: skip
@sheet_help
@cell_help
def clear_cell(workbook: Workbook, sheet: str, row: Index, col: ColumnIndex) -> Workbook:
    """Empties a cell, which keeps its formatting."""
    workbook.sheet_to_change(sheet).write(row, col, None)
    return workbook


@action(Effect.PURE, title="Set a formula", sentence="Set {cellRef} on {sheet} to the formula {formula}",
        keywords="excel calculate function sum")  # fmt: skip
@sheet_help
def set_cell_formula(workbook: Workbook, sheet: str, cell_ref: CellRef, formula: str) -> Workbook:
    """Puts a formula into a cell.

    Args:
        cell_ref: Such as B7.
        formula: With English names and commas, such as =ROUND(SUM(B2:B6),2).
    """
    from tipeline.tables.xlsx.typed_formulas import enter

    enter(formula, workbook.opened.edit(), workbook.sheet_to_change(sheet), parse_cell(cell_ref))
    return workbook


@action(Effect.PURE, title="Get a cell's address", sentence="Get the address of row {row}, column {col}",
        result="address", keywords="excel reference A1")  # fmt: skip
@cell_help
def get_cell_address(row: Index, col: ColumnIndex) -> str:
    """Gives an address such as B7."""
    return address(row, col)


def _has_row(run: Context, given: Mapping[str, Any]) -> bool:
    return has_rows(given["workbook"].opened.grid(run, given["sheet"]).rows, [given["values"]])


@action(Effect.PURE, title="Add a row to a sheet", sentence="Add the row {values} to {sheet}",
        keywords="excel append bottom", is_there=_has_row)  # fmt: skip
@sheet_help
@answers_help
def append_row(run: Context, workbook: Workbook, sheet: str, values: list[Value], answers: Answers = None) -> Workbook:
    """Writes values under the last row, above any total. Formulas are filled in, and sums and charts take it in.

    Args:
        values: The values, starting at column A.
    """
    workbook.opened.append(run, sheet, values, answers or {})
    return workbook


@action(Effect.PURE, title="Read a range", sentence="Read {startCell} to {endCell} on {sheet}", result="cells",
        keywords="excel block area")  # fmt: skip
@sheet_help
@range_help
def read_range(run: Context, workbook: Workbook, sheet: str, start_cell: str, end_cell: str) -> list[list[Value]]:
    """Gives a list of values for each row of a range. A formula is given as it is typed, starting with =."""
    return workbook.opened.contents(run, sheet, _between(start_cell, end_cell))


@action(Effect.PURE, title="Write a range", sentence="Write {values} from {startCell} on {sheet}",
        keywords="excel block paste fill")  # fmt: skip
@sheet_help
def write_range(workbook: Workbook, sheet: str, start_cell: str, values: list[list[Value]]) -> Workbook:
    """Puts values into a block of cells, which keep their formatting. Text stays text, even if it begins with =.

    Args:
        start_cell: The top left cell, such as A1.
        values: A list of values for each row.
    """
    top, left = parse_cell(start_cell)
    cells = [(row, column, value) for row, line in enumerate(values, top) for column, value in enumerate(line, left)]
    workbook.sheet_to_change(sheet).write_all(cells)
    return workbook


@action(Effect.PURE, title="Clear a range", sentence="Clear {startCell} to {endCell} on {sheet}",
        keywords="excel empty delete block")  # fmt: skip
@sheet_help
@range_help
def clear_range(workbook: Workbook, sheet: str, start_cell: str, end_cell: str) -> Workbook:
    """Empties a block of cells, which keep their formatting."""
    workbook.sheet_to_change(sheet).clear(_between(start_cell, end_cell))
    return workbook


def _between(start_cell: str, end_cell: str) -> Area:
    return parse_area(f"{address(*parse_cell(start_cell))}:{address(*parse_cell(end_cell))}")
