"""What adding to a table and updating one have in common, whatever the file format."""

from collections.abc import Callable, Iterable

from tipeline.actions._tabular.addresses import letters
from tipeline.actions._tabular.names import column_named, find_column, match_key
from tipeline.actions._tabular.reading import FoundTable
from tipeline.sdk import DataError, Row, describe


def place_columns(
    table: FoundTable, names: Iterable[str], warn: Callable[[str], None]
) -> tuple[dict[str, int], list[str]]:
    """Where each column is in the grid, and the names of those that have to be added on the right."""
    places: dict[str, int] = {}
    added: list[str] = []
    free = max(table.positions.values()) + 1
    for name in names:
        found = find_column(name, table.positions)
        if found is None or table.positions[found] in places.values():
            places[name] = free + len(added)
            added.append(name)
        else:
            places[name] = table.positions[found]
    for name in added:
        warn(f"{table.grid.name} had no column “{name}”. It was added as column {letters(places[name])}.")
    return places, added


def find_row(table: FoundTable, key: Row) -> int:
    """The place in the grid of the one row that has these values."""
    if not key:
        raise DataError("The key is empty.", fix="Name a column that tells the rows apart, and its value in this row.")
    matches: Iterable[int] = range(len(table.layout.body))
    for name, value in key.items():
        cells = table.values[list(table.positions).index(column_named(name, table.positions))]
        wanted_key = match_key(value)
        matches = [at for at in matches if match_key(cells[at]) == wanted_key]
    found = [table.layout.body[at] for at in matches]
    if len(found) == 1:
        return found[0]
    wanted = " and ".join(f"{name} is {describe(value)}" for name, value in key.items())
    if not found:
        raise DataError(f"{table.grid.name} has no row where {wanted}.", fix="Check the key, and the row in the file.")
    raise DataError(
        f"{table.grid.name} has {len(found)} rows where {wanted}: {table.grid.where(*found)}.",
        fix="Add a column to the key that tells them apart.",
    )
