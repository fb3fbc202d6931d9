"""The files of a folder as one table."""

from collections.abc import Sequence
from pathlib import Path

from tipeline.actions._tabular.grid import listed
from tipeline.actions._tabular.names import find_column, placed
from tipeline.actions._tabular.options import Options
from tipeline.actions._tabular.reading import read_table
from tipeline.actions._tabular.stacking import stacked
from tipeline.sdk import Context, DataError, Row, StepError

_STRAY = "If a file does not belong, such as a report made from the others, move it out or narrow Files."


def read_tables(run: Context, folder: Path, paths: Sequence[Path], options: Options, file_column: str) -> list[Row]:
    """Files with other columns are refused, since a report saved among them would be counted twice."""
    names = [path.relative_to(folder).as_posix() for path in paths]
    tables = [_read_one(run, path, name, options) for path, name in zip(paths, names, strict=True)]
    for name, table in zip(names, tables, strict=True):
        if file_column and table and find_column(file_column, table[0]):
            raise DataError(
                f"{name} has a column “{file_column}” already.",
                fix=f"Give another name under Column for the file's name. {_STRAY}",
            )
    rows, lacking = stacked(tables)
    for name, missing in zip(names, lacking, strict=True):
        if missing:
            other = next(n for n, t, m in zip(names, tables, lacking, strict=True) if t and missing[0] not in m)
            raise DataError(
                f"The files have different columns: {other} has “{missing[0]}”, and {name} does not.",
                cause=f"{name} lacks {listed(missing)}.",
                fix=f"Correct the headings, or list the ones that you need under Columns. {_STRAY}",
            )
    if file_column:
        for row, name in zip(rows, (n for n, table in zip(names, tables, strict=True) for _ in table), strict=True):
            row[file_column] = name
    return rows


def _read_one(run: Context, path: Path, name: str, options: Options) -> list[Row]:
    try:
        return read_table(run, path, options)
    except StepError as error:
        if name not in error.message:
            placed(error, name)
        raise
