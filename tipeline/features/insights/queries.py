"""Questions to the history: a view or a SELECT, narrowed by filters."""

import math
import re
import sqlite3
from typing import Any, get_args

from tipeline.db.home import Home
from tipeline.db.paging import Schema
from tipeline.db.plain_sql import in_any_case
from tipeline.db.times import time_text
from tipeline.features.insights.dictionary import ViewInfo, dictionary
from tipeline.features.insights.periods import period_end, period_start
from tipeline.features.insights.read_only import Reader, one_select, quoted, read_only
from tipeline.features.run_status import RunStatus
from tipeline.sdk.errors import choices_hint
from tipeline.workflow.problems import UserError

SECONDS = 10.0
MOST_ROWS = 100_000
MOST_CHARACTERS = 100_000_000
MOST_SQL = 100_000

TIME_COLUMNS = ("failed_at", "started_at", "start_time", "last_run_at", "last_heartbeat", "applied_at")
_STATES = (*get_args(RunStatus), "skipped", "online", "busy", "offline")
_MAIN_COLUMNS = {
    "v_runs": "started_at run_id flow_name status duration_seconds items_done items_failed error_message",
    "v_failures": "failed_at run_id flow_name step_name loop_item handled message",
    "v_steps": "started_at run_id flow_name step_name loop_item status duration_seconds error",
    "executions": "start_time run_id flow_name status duration_seconds error_message",
    "step_results": "started_at execution_id step_name action status duration_seconds",
    "failures": "failed_at flow_name step_name handled message",
}
_NEWEST_FIRST = {"v_steps": "step_result_id", "step_results": "id"}
"""These ids follow the order of runs and of start times, so sorting by id avoids sorting millions of rows by time."""


class Query(Schema):
    text: str
    """A view's name, or a SELECT."""
    since: str | None = None
    until: str | None = None
    flow: str | None = None
    worker: str | None = None
    status: str | None = None
    filters: list[tuple[str, str]] = []
    """Columns, each with the value that it must have."""
    limit: int = MOST_ROWS
    brief: bool = False
    """If true, a view returns only its main columns."""


class QueryResult(Schema):
    columns: list[str]
    rows: list[list[Any]]
    more: bool = False
    """There were more rows than the limit."""
    notes: list[str] = []


def ask(home: Home, query: Query, seconds: float = SECONDS) -> QueryResult:
    if len(query.text) > MOST_SQL:
        raise UserError(f"A query may be {MOST_SQL:,} characters long at most.")
    with read_only(home, seconds) as reader:
        answer = _collect(reader.execute(*_statement(reader, query)), min(query.limit, MOST_ROWS))
        if reader.withheld:
            answer.notes = [f"Private, and so shown empty: {', '.join(sorted(reader.withheld))}."]
        return answer


def views(home: Home) -> list[ViewInfo]:
    """Returns the views of the data dictionary, then the user's own views."""
    with read_only(home, SECONDS) as reader:
        for view in reader.custom.values():
            try:
                view.columns = {} if view.problem else dict.fromkeys(reader.columns(quoted(view.name)), "")
            except sqlite3.Error as error:
                view.problem = reader.explain(error)
        return [*dictionary().values(), *reader.custom.values()]


def _statement(reader: Reader, query: Query) -> tuple[str, list[Any]]:
    name = query.text.strip().rstrip(";").lower()
    if not re.fullmatch(r"[\w-]*", name) and name not in reader.custom:
        select = one_select(query.text)
        if not (query.since or query.until or query.flow or query.worker or query.status or query.filters):
            return select, []
        where, values = _conditions(query, reader.columns(f"({select})"))
        return f"SELECT * FROM ({select}) {where}", values
    known = [*dictionary(), *reader.custom]
    name = f"v_{name}" if name not in known and f"v_{name}" in known else name
    if name not in known:
        raise UserError(f"There is no view “{query.text.strip()}”. {choices_hint(name, known, most=40)}")
    columns = reader.columns(quoted(name))
    where, values = _conditions(query, columns)
    shown = ", ".join(_MAIN_COLUMNS[name].split()) if query.brief and name in _MAIN_COLUMNS else "*"
    newest = _NEWEST_FIRST.get(name) or next((column for column in TIME_COLUMNS if column in columns), None)
    order = f"ORDER BY {newest} DESC" if newest and name not in reader.custom else ""
    return f"SELECT {shown} FROM {quoted(name)} {where} {order} LIMIT {min(query.limit, MOST_ROWS) + 1}", values


def _conditions(query: Query, columns: list[str]) -> tuple[str, list[Any]]:
    by_folded = {column.lower(): column for column in columns}

    def column(*names: str) -> str:
        found = next((by_folded[name.lower()] for name in names if name.lower() in by_folded), None)
        if found is None:
            raise UserError(f"There is no column “{names[0]}” to filter by. {choices_hint(names[0], columns, most=30)}")
        return quoted(found)

    tests: list[tuple[str, ...]] = []
    if query.since:
        tests.append((f"{column(*TIME_COLUMNS)} >= ?", time_text(period_start(query.since))))
    if query.until:
        tests.append((f"{column(*TIME_COLUMNS)} < ?", time_text(period_end(query.until))))
    if query.status and query.status.lower() not in _STATES:
        raise UserError(f"There is no status “{query.status}”. {choices_hint(query.status, _STATES)}")
    for value, names in (
        (query.flow, ("flow_name",)),
        (query.worker, ("worker_id",)),
        (query.status, ("status", "run_status", "last_status")),
        *((value, (name.strip(),)) for name, value in query.filters),
    ):
        if value is not None:
            tests.append(_equals(column(*names), value))
    where = "WHERE " + " AND ".join(test[0] for test in tests) if tests else ""
    return where, [value for test in tests for value in test[1:]]


def _equals(column: str, typed: str) -> tuple[str, ...]:
    """Returns an SQL equality test, followed by its parameters. The test ignores letter case, and 3 equals 3.0."""
    if not typed:
        return (f"coalesce({column}, '') = ''",)
    if not typed.isascii():
        return f"lower({column}) GLOB ?", in_any_case(typed)
    return f"({column} = ? COLLATE NOCASE OR CAST({column} AS TEXT) IN (?, ?))", typed, typed, f"{typed}.0"


def _collect(cursor: sqlite3.Cursor, limit: int) -> QueryResult:
    names: list[str] = []
    for name, *_ in cursor.description:  # A row becomes an object, where two columns cannot share a name.
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    rows: list[list[Any]] = []
    size = 0
    for row in cursor:
        if len(rows) >= limit:
            return QueryResult(names, rows, more=True)
        rows.append([_plain(value) for value in row])
        size += sum(len(value) if isinstance(value, str) else 8 for value in rows[-1])
        if size > MOST_CHARACTERS:
            raise UserError("The answer is larger than 100 MB. Ask for fewer rows or columns.")
    return QueryResult(names, rows)


def _plain(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value.hex() if isinstance(value, bytes) else value
