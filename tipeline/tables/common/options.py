"""What a step says about how a table file is to be read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

ColumnType: TypeAlias = Literal["text", "number", "date"]
Credit: TypeAlias = Literal["positive", "negative"]


@dataclass(frozen=True)
class ReadOptions:
    sheet: str = ""
    header_row: int | None = None
    """Counted from 1. 0 says that there are no headings."""
    range: str = ""
    columns: Sequence[str] = ()
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    locale: str = ""
    delimiter: str = ""
    encoding: str = ""
    empty_values: Collection[str] = ()
    fill_merged: bool | None = None
    """None fills them down, but not across."""
    keep_all_rows: bool = False
    password: str = ""
    language: str = ""
    """Of a scan."""
    credit: Credit | None = None
    answers: Mapping[str, str] = field(default_factory=dict)
    """To the reader's questions, by topic."""
