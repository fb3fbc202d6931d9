"""Workbooks, cell by cell."""

from tipeline.actions.spreadsheet.cells import (
    append_row,
    clear_cell,
    clear_range,
    get_cell_address,
    read_cell,
    read_cell_by_ref,
    read_range,
    set_cell_formula,
    write_cell,
    write_range,
)
from tipeline.actions.spreadsheet.files import create, delete, get_spreadsheet_info, open_, save
from tipeline.actions.spreadsheet.sheets import (
    add_sheet,
    delete_sheet,
    get_row_count,
    get_sheet_names,
    get_used_range,
    rename_sheet,
    to_array,
    to_json,
)

__all__ = [
    "add_sheet",
    "append_row",
    "clear_cell",
    "clear_range",
    "create",
    "delete",
    "delete_sheet",
    "get_cell_address",
    "get_row_count",
    "get_sheet_names",
    "get_spreadsheet_info",
    "get_used_range",
    "open_",
    "read_cell",
    "read_cell_by_ref",
    "read_range",
    "rename_sheet",
    "save",
    "set_cell_formula",
    "to_array",
    "to_json",
    "write_cell",
    "write_range",
]
