"""A register whose balance runs upwards has its newest row first, so new rows go to the top."""

from collections.abc import Collection, Sequence
from datetime import date

from tipeline.sdk.comparisons import local_day
from tipeline.tables.common.questions import Asker
from tipeline.tables.editing.column_kinds import Cells
from tipeline.tables.reading.reader import FoundTable


def order_on_top(table: FoundTable, rows: Sequence[Cells], balances: Collection[int], ask: Asker) -> list[int] | None:
    """The places of the new rows, newest first. None if they go to the bottom."""
    if not balances:
        return None
    columns = dict(zip(table.positions.values(), table.values, strict=True))
    dated = next((at for at, cells in columns.items() if all(isinstance(cell, date) for cell in cells)), None)
    old = list(map(local_day, columns[dated])) if dated is not None else []
    new = [local_day(day) for row in rows if dated is not None and isinstance(day := row.get(dated), date)]
    places = list(range(len(rows)))
    if len(new) < len(rows):
        return places[::-1]
    if min(new) < max(old):
        has_balances = all(row.get(at) is not None for row in rows for at in balances)
        if has_balances and max(new) <= min(old):
            return None
        message = f"{table.grid.name} has its newest row first, with a running balance, and the new rows are older."
        ask("older rows", message, {"top": "Put them on top all the same"}, table.layout.body[:3])
    return sorted(places if new[0] > new[-1] else places[::-1], key=new.__getitem__, reverse=True)
