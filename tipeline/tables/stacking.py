"""Tables one under the other, with their columns lined up by name."""

from collections.abc import Sequence

from tipeline.sdk import Row
from tipeline.tables.names import columns_of, find_column, folded


def stacked(tables: Sequence[list[Row]]) -> tuple[list[Row], list[list[str]]]:
    """The rows, and for each table the columns that it lacks. A column keeps the spelling that comes first."""
    names: list[str] = []
    renamings = []
    for table in tables:
        own, renaming = columns_of(table), {}
        for name in own:
            twin = find_column(name, names) if sum(folded(other) == folded(name) for other in own) == 1 else None
            renaming[twin or name] = name
        names += [name for name in renaming if name not in names]
        renamings.append(renaming)
    rows, lacking = [], []
    for table, renaming in zip(tables, renamings, strict=True):
        lacking.append([name for name in names if table and name not in renaming])
        sources = [renaming.get(name, name) for name in names]
        rows += [dict(zip(names, map(row.get, sources), strict=True)) for row in table]
    return rows, lacking
