"""The rows behind an answer."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from tipeline.db.times import time_of
from tipeline.features.insights.queries import QueryResult
from tipeline.ui.session import Session
from tipeline.ui.text import moment, tr
from tipeline.ui.widgets import (
    Cell,
    Column,
    Label,
    Table,
    column,
    holding,
    status_look,
)
from tipeline.ui.widgets.values import value_cell

_RUN_COLUMN = "execution_id"
_ROWS_AT_ONCE = 8
_SHARES = {"message": 7, "flow_name": 5, "step_name": 4, "loop_item": 2}


def rows_table(session: Session, found: QueryResult) -> QWidget:
    columns: list[Column[list[Any]]] = [
        Column(_title(name), partial(_cell, name, place), share=_SHARES.get(name, 3))
        for place, name in enumerate(found.columns)
        if name != _RUN_COLUMN
    ]
    table = Table(tr("The rows behind the answer"), columns)
    table.setProperty("boxed", True)
    table.set_rows(found.rows[:_ROWS_AT_ONCE])
    table.fit_height()
    table.set_rows(found.rows)
    if _RUN_COLUMN in found.columns:
        table.opened.connect(lambda line: session.open("run", run=line[found.columns.index(_RUN_COLUMN)]))
    more = [Label(tr("These are the first {} rows.").format(len(found.rows)), "small")] if found.more else []
    return holding(column(table, *more, spacing=5))


def _title(name: str) -> str:
    titles = {
        "failed_at": tr("When"),
        "started_at": tr("Started"),
        "flow_name": tr("Workflow"),
        "step_name": tr("Step"),
        "loop_item": tr("Item"),
        "message": tr("What happened"),
        "duration_seconds": tr("Seconds"),
    }
    return titles.get(name, name.replace("_", " ").capitalize())


def _cell(name: str, place: int, line: list[Any]) -> Cell:
    value = line[place]
    try:
        if name.endswith("_at") and isinstance(value, str) and " " in value:
            return Cell(moment(time_of(value)))
        if name == "status" and isinstance(value, str):
            return Cell(badge=status_look(value))
    except (ValueError, KeyError):  # A model's query can put anything under these names.
        return value_cell(value)
    return value_cell(value)
