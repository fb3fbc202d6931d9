"""An open workbook as a workflow's value."""

from typing import TYPE_CHECKING, Annotated, Any, Self, TypeAlias

from tipeline.sdk import Field, Handle
from tipeline.sdk.shared_help import with_help

if TYPE_CHECKING:
    from tipeline.tables.xlsx.sheet import Sheet


class Workbook(Handle, kind="workbook"):
    """Steps change it in place, so every variable that holds it sees the change."""

    def __init__(self, name: str, content: bytes, password: str = "") -> None:
        from tipeline.tables.writing.open_workbook import OpenWorkbook

        self.opened = OpenWorkbook(name, content)
        self.password = password

    def sheet_to_change(self, title: str) -> "Sheet":
        return self.opened.edit().sheet(title)

    def state(self) -> Any:
        state = {"name": self.opened.book.name, "content": self.opened.book.to_bytes()}
        return state | {"password": self.password} if self.password else state

    @classmethod
    def from_state(cls, state: Any) -> Self:
        return cls(state["name"], state["content"], state.get("password", ""))

    def __str__(self) -> str:
        return f"[workbook {self.opened.book.name}]"


Index: TypeAlias = Annotated[int, Field(minimum=0)]
ColumnIndex: TypeAlias = Annotated[Index, Field(label="Column")]

_WORKBOOK = "The result of “Open a workbook” or “Create a workbook”."
workbook_help = with_help(workbook=_WORKBOOK)
sheet_help = with_help(workbook=_WORKBOOK, sheet="The name of the sheet.")
cell_help = with_help(row="The row, counted from 0.", col="The column, counted from 0.")
range_help = with_help(start_cell="The top left cell, such as A1.", end_cell="The bottom right cell, such as D20.")
