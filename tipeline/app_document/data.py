"""Prepares rows for tables and charts. These functions are meant for long lists, on a background thread."""

import heapq
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from tipeline.sdk import DataError, Row, describe, display, is_empty, no_such_column, to_moment, to_number

_LOOKED_AT = 200
_MOST_SERIES = 6
_RUN = 10_000
_PLAIN = (str, int, float)


class ChartSeries(NamedTuple):
    label: str
    values: list[float | None]


class Plot(NamedTuple):
    labels: list[str]
    series: list[ChartSeries]


def as_rows(data: Any) -> list[Row]:
    """Converts data to rows. A plain list gives one column, and an object gives the columns Name and Value."""
    if is_empty(data):
        return []
    if isinstance(data, dict):
        return [{"Name": name, "Value": value} for name, value in data.items()]
    if not isinstance(data, list):
        raise DataError(f"This needs rows, not {describe(data)}.")
    return [row if isinstance(row, dict) else {"Value": row} for row in data]


def column_names(rows: Sequence[Row], wanted: Sequence[str] = ()) -> list[str]:
    """Returns the names of all columns in the rows. Raises if a `wanted` column is missing."""
    names = dict.fromkeys(name for row in rows for name in row)
    if rows and (missing := [name for name in wanted if name not in names]):
        raise no_such_column(missing[0], names)
    return list(names)


def holds_numbers(rows: Sequence[Row], key: str) -> bool:
    cells = [cell for row in rows[:_LOOKED_AT] if not is_empty(cell := row.get(key))]
    return bool(cells) and all(type(cell) in (int, float) for cell in cells)


def search(rows: Sequence[Row], keys: Sequence[str], text: str) -> list[Row]:
    """The rows that have each word somewhere in those columns."""
    words = text.casefold().split()

    def fits(row: Row) -> bool:
        line = "\n".join(
            [str(cell) if type(cell) in _PLAIN else display(cell) for cell in map(row.get, keys)]
        ).casefold()
        return all(word in line for word in words)

    return list(filter(fits, rows) if words else rows)


def sort(rows: Sequence[Row], key: str, descending: bool) -> list[Row]:
    """Sorts numbers, then dates, then texts, as a spreadsheet does. Empty cells come last in both directions."""
    groups: list[tuple[list[Any], list[Row]]] = [([], []) for _ in range(3)]
    empty = []
    for row in rows:
        if (cell := row.get(key)) is None or cell == "":
            empty.append(row)
            continue
        place, value = _sort_key(cell)
        groups[place][0].append(value)
        groups[place][1].append(row)
    ordered = []
    for values, members in reversed(groups) if descending else groups:
        # Sort in pieces and merge them: one long sort would hold the GIL, and so freeze the window.
        places, value_at = range(len(values)), values.__getitem__
        runs = [sorted(places[at : at + _RUN], key=value_at, reverse=descending) for at in places[::_RUN]]
        ordered += [members[at] for at in heapq.merge(*runs, key=value_at, reverse=descending)]
    return ordered + empty


def _sort_key(cell: Any) -> tuple[int, Any]:
    if isinstance(cell, int | float):
        return 0, cell
    if isinstance(cell, date):
        return 1, to_moment(cell).replace(tzinfo=None)
    return 2, display(cell).casefold()


def entries(value: Any, key: str) -> list[Row]:
    """A list of columns, series or fields, in which a bare name stands for `{key: name}`."""
    listed = [] if is_empty(value) else value if isinstance(value, list) else [value]
    found = (entry if isinstance(entry, dict) else {key: entry} for entry in listed)
    return [entry | {key: display(entry[key])} for entry in found if not is_empty(entry.get(key))]


def plot(data: Any, x_key: str | None, series: Any) -> Plot:
    """Builds a chart's data. Rows with the same value in the column `x_key` are added up.

    By default, `x_key` is the first column that is not numeric, and the series are the numeric columns.
    """
    if not (rows := as_rows(data)):
        return Plot([], [])
    chosen = entries(series, "key")
    names = column_names(rows, [*([x_key] if x_key else []), *(entry["key"] for entry in chosen)])
    numeric = [name for name in names if holds_numbers(rows, name)]
    x_key = x_key or next((name for name in names if name not in numeric), next(iter(names), ""))
    chosen = chosen or [{"key": name} for name in numeric if name != x_key][:_MOST_SERIES]
    if not chosen:
        raise DataError("There is no column of numbers to draw.")
    places: dict[str, int] = {}
    spots = [places.setdefault(display(row.get(x_key)), len(places)) for row in rows]
    drawn = []
    for entry in chosen:
        totals: list[float | None] = [None] * len(places)
        for spot, row in zip(spots, rows, strict=True):
            if not is_empty(cell := row.get(entry["key"])):
                totals[spot] = (totals[spot] or 0) + to_number(cell)
        drawn.append(ChartSeries(display(entry.get("label") or entry["key"]), totals))
    return Plot(list(places), drawn)
