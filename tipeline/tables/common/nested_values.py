"""A cell holds one value, so objects inside rows become columns: left.Amount, right.Amount."""

from collections.abc import Iterator, Sequence
from itertools import chain

from tipeline.sdk import DataError, Row, Value
from tipeline.tables.common.names import column_named, columns_named, columns_of, folded

_MOST_NUMBERED = 20


def flattened(rows: list[Row], chosen: Sequence[str] = ()) -> tuple[list[str], list[Row]]:
    """The columns to write, and the rows. `chosen` may name an object, or single columns that come of it."""
    if {dict, list}.isdisjoint(map(type, chain.from_iterable(map(dict.values, rows)))):
        return columns_named(chosen, rows) or columns_of(rows), rows
    wanted = {name for name in columns_of(rows) if not chosen or any(_is_within(each, name) for each in chosen)}
    flat = [_flat_row(number, row, wanted) for number, row in enumerate(rows, 1)]
    names = columns_of(flat)
    # Where other rows have an object, a row that has none needs no column of its own.
    objects = {name[:at] for name in names for at, letter in enumerate(name) if letter == "."}
    names = [name for name in names if name not in objects or any(row.get(name) is not None for row in flat)]
    groups = chosen or columns_of(rows)
    parts = ([name for name in names if _is_within(name, group)] or [column_named(group, names)] for group in groups)
    return list(dict.fromkeys(chain.from_iterable(parts))), flat


def _is_within(name: str, outer: str) -> bool:
    return f"{folded(name)}.".startswith(f"{folded(outer)}.")


def _flat_row(number: int, row: Row, wanted: set[str]) -> Row:
    flat: Row = {}
    for name, value in chain.from_iterable(_cells(number, *item) for item in row.items() if item[0] in wanted):
        if name in flat:
            raise DataError(f"Row {number} has two values for the column “{name}”.", fix="Rename one of them first.")
        flat[name] = value
    return flat


def _cells(number: int, name: str, value: Value) -> Iterator[tuple[str, Value]]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _cells(number, f"{name}.{key}", inner)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        if len(value) > _MOST_NUMBERED or not all(isinstance(item, dict) for item in value):
            raise DataError(
                f"Row {number} has a table of its own under “{name}”, which does not fit into a row.",
                fix="Leave that column out with Columns, or write it to a sheet of its own or to a .json file.",
            )
        yield from _cells(number, name, dict(enumerate(value, 1)))
    else:
        yield name, None if value in ({}, []) else value
