"""Column names and key values, matched the way that people mean them."""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from datetime import datetime, time, timedelta
from itertools import chain

from tipeline.sdk import Row, StepError, Value, display, no_such_column, to_json
from tipeline.sdk.durations import clock_seconds, clock_text
from tipeline.sdk.same_text import text_key, wording

_SPACING = re.compile(r"[\s_-]+")


def columns_of(rows: Sequence[Row]) -> list[str]:
    """Every column that some row has, in order of appearance."""
    if rows and len(set().union(*rows)) == len(rows[0]):
        return list(rows[0])
    return list(dict.fromkeys(chain.from_iterable(rows)))


def folded(name: Value) -> str:
    return _SPACING.sub("", text_key(display(name)))


def find_column(name: str, columns: Collection[str]) -> str | None:
    """The column of that name, or the only one that differs from it just in letter case and spacing."""
    if name in columns:
        return name
    similar = [column for column in columns if folded(column) == folded(name)]
    return similar[0] if len(similar) == 1 else None


def column_named(name: str, columns: Collection[str]) -> str:
    found = find_column(name, columns)
    if found is None:
        raise no_such_column(name, columns)
    return found


def columns_named(names: Sequence[str], rows: list[Row]) -> list[str]:
    """The rows' own spelling of each name. A table without rows has any column."""
    if not rows or all(name in rows[0] for name in names):
        return list(names)
    columns = columns_of(rows)
    return [column_named(name, columns) for name in names]


def placed(error: StepError, place: str) -> None:
    """Have an error start with the row or file that it is about."""
    error.message = f"{place}: {error.message}"
    error.args = (error.message,)


def match_key(value: Value, match_case: bool = False) -> Hashable:
    """What equal keys share. Texts go by `text_key`; 7 is "7", but not "007"; 8:00 is 08:00."""
    if isinstance(value, str):
        if (seconds := clock_seconds(value)) is not None:
            return clock_text(seconds)
        return text_key(value, match_case)
    if isinstance(value, timedelta):
        return clock_text(value.total_seconds())
    if isinstance(value, list | dict):
        return to_json(value)
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        value = value.date()
    return display(value).casefold()


def match_keys(rows: list[Row], columns: Sequence[str], match_case: bool = False) -> list[tuple[Hashable, ...]]:
    """Each row's key."""
    if not columns:
        return [()] * len(rows)
    return list(zip(*(_keys_of([row.get(column) for row in rows], match_case) for column in columns), strict=True))


def _keys_of(cells: list[Value], match_case: bool) -> Iterable[Hashable]:
    """The usual keys, all text or all integers, are had without a call for each."""
    kinds = set(map(type, cells))
    if kinds == {int}:
        return map(str, cells)
    if kinds == {str} and ":" not in (joined := "/".join(cells)) and wording(joined) == joined:
        return map(str.strip, cells if match_case else map(str.casefold, cells))
    return [match_key(cell, match_case) for cell in cells]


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
