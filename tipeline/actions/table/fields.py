"""What the table actions have in common."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

from tipeline.sdk import Column, Field, Row, StepError, Value, to_list, to_object, to_text
from tipeline.sdk.shared_help import with_help
from tipeline.tables.common.names import columns_named, placed


def _to_pairs(value: Value) -> dict[str, str]:
    """People give one name, a list of names, or for each name of one table that of the other."""
    text = value.lstrip() if isinstance(value, str) else ""
    if isinstance(value, dict) or text.startswith("{"):
        return {left: to_text(right) or left for left, right in to_object(value).items()}
    names = to_list(value) if isinstance(value, list) or text.startswith("[") else [value]
    return {to_text(name): to_text(name) for name in names}


ColumnPairs: TypeAlias = Annotated[dict[str, Column], Field(convert=_to_pairs)]
MatchCase: TypeAlias = Annotated[bool, Field(advanced=True)]
Setting: TypeAlias = Annotated[str, Field(advanced=True)]
Switch: TypeAlias = Annotated[bool, Field(advanced=True)]
Columns: TypeAlias = Annotated[list[Column] | None, Field(advanced=True)]
HeaderRow: TypeAlias = Annotated[int | None, Field(advanced=True, minimum=1)]
Answers: TypeAlias = Annotated[dict[str, str] | None, Field(advanced=True)]

answers_help = with_help(
    answers="What you have answered to the questions about such files, so that none is asked again."
)
key_answers_help = with_help(
    answers="What you have answered to the questions about keys, rows and cells, so that none is asked again."
)
empty_answers_help = with_help(
    answers="What you have answered to the questions about rows and cells, so that none is asked again."
)
file_help = with_help(
    sheet="The sheet of a workbook. When empty, the step finds the sheet with the table, and asks if in doubt.",
    delimiter="What separates the fields of a CSV file, such as ; or tab. When empty, it is recognised from the file.",
    encoding="The encoding of a text file, such as utf-8 or windows-1252. When empty, it is recognised from the file.",
)
case_help = with_help(match_case="Tell keys apart that differ only in letter case, such as aB1 and Ab1.")
rows_help = with_help(rows="The table, such as the result of “Read a table”.")


def paired_columns(pairs: dict[str, str], left: list[Row], right: list[Row]) -> tuple[list[str], list[str]]:
    return columns_named(list(pairs), left), columns_named(list(pairs.values()), right)


def in_row(error: StepError, number: int, column: str = "") -> None:
    """Have an error say which row it is about."""
    placed(error, f"Row {number}, column “{column}”" if column else f"Row {number}")


def picked(row: Row, names: Sequence[str]) -> Row:
    return {name: row.get(name) for name in names}
