"""Whole sheets of an open workbook."""

from tipeline.actions.spreadsheet.workbook import Workbook, sheet_help, workbook_help
from tipeline.sdk import Context, Effect, Row, Value, action


@action(Effect.PURE, title="List the sheets", sentence="List the sheets of {workbook}", result="sheets",
        keywords="excel tabs names worksheets")  # fmt: skip
@workbook_help
def get_sheet_names(workbook: Workbook) -> list[str]:
    """Gives the names of the sheets that have cells, in order."""
    return [sheet.title for sheet in workbook.opened.book.sheets]


@action(Effect.PURE, title="Add a sheet", sentence="Add the sheet {name} to {workbook}", keywords="excel new tab")
@workbook_help
def add_sheet(workbook: Workbook, name: str) -> Workbook:
    """Adds an empty sheet after the others.

    Args:
        name: Its name, of up to 31 characters.
    """
    workbook.opened.edit().add_sheet(name)
    return workbook


@action(Effect.PURE, title="Delete a sheet", sentence="Delete the sheet {name} of {workbook}",
        keywords="excel remove tab")  # fmt: skip
@workbook_help
def delete_sheet(workbook: Workbook, name: str) -> Workbook:
    """Deletes a sheet. It fails if anything elsewhere, such as a formula, chart or drop-down, uses the sheet's cells.

    Args:
        name: The sheet to delete.
    """
    workbook.opened.edit().delete_sheet(name)
    return workbook


@action(Effect.PURE, title="Rename a sheet", sentence="Rename the sheet {name} of {workbook} to {newName}",
        keywords="excel tab title")  # fmt: skip
@workbook_help
def rename_sheet(workbook: Workbook, name: str, new_name: str) -> Workbook:
    """Renames a sheet. The formulas, charts, rules and links that use it follow.

    Args:
        name: The sheet to rename.
        new_name: Its new name, of up to 31 characters.
    """
    workbook.opened.edit().rename_sheet(name, new_name)
    return workbook


@action(Effect.PURE, title="Read a sheet as a table", sentence="Read the table on {sheet} of {workbook}", result="rows",
        keywords="excel rows objects json")  # fmt: skip
@sheet_help
def to_json(run: Context, workbook: Workbook, sheet: str) -> list[Row]:
    """Gives every row under the first one, which has the headings. Cells keep the types that they have."""
    from tipeline.tables.reading.reader import rows_as_they_are

    return rows_as_they_are(workbook.opened.grid(run, sheet))


@action(Effect.PURE, title="Read a sheet as lists", sentence="Read all cells on {sheet} of {workbook}", result="cells",
        keywords="excel rows array grid")  # fmt: skip
@sheet_help
def to_array(run: Context, workbook: Workbook, sheet: str) -> list[list[Value]]:
    """Gives a list of values for each row, starting at A1 and including the headings."""
    from tipeline.tables.common.cell_values import native

    return [list(map(native, row)) for row in workbook.opened.grid(run, sheet).rows]


@action(Effect.PURE, title="Count a sheet's rows", sentence="Count the rows on {sheet} of {workbook}", result="count",
        keywords="excel last length")  # fmt: skip
@sheet_help
def get_row_count(workbook: Workbook, sheet: str) -> int:
    """Gives the number of the last row that has a value or a formula. Headings count."""
    return workbook.opened.row_count(sheet)


@action(Effect.PURE, title="Get the used range", sentence="Get the used range on {sheet} of {workbook}", result="range",
        keywords="excel extent dimensions")  # fmt: skip
@sheet_help
def get_used_range(workbook: Workbook, sheet: str) -> str | None:
    """Gives the range around all filled cells, such as A1:D20, or nothing for an empty sheet."""
    area = workbook.opened.used_area(sheet)
    return str(area) if area else None
