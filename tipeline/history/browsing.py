"""The steps, items and variables of one run, a page at a time. Call these inside `store.reading()`.

They are plain SQL, since SQLite lets other threads work while it scans and building model objects does not.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

import msgspec

from tipeline.history.runs import failure_row
from tipeline.history.shapes import FailureRow
from tipeline.store.paging import Page, Shape
from tipeline.store.records import current_database, time_of
from tipeline.store.runs import ROW_SPAN, Failure, Pipeline, PipelineVariable
from tipeline.workflow.problems import Refusal

Status = Literal["running", "done", "troubled", "failed", "skipped", "canceled"]
"""What is `troubled` came to its end, though something inside it failed."""

MARK = "substr(status, 1, 1)"
"""A block's status as one letter: r, d, f, s or c."""
_AMONG = "IN (SELECT value FROM json_each(?))"
_ITEMS = "FROM pipeline_block WHERE pipeline_id = ? AND kind = 'item'"


class Line(Shape):
    key: str
    """a (a step), b (a block) or f (folded blocks), and its id."""
    kind: str
    """step, or the kind of the block."""
    name: str
    status: Status
    started_at: datetime
    seconds: float | None
    result: Any = None
    """A preview."""
    size: int | None = None
    """The real length of the result, or the number of folded blocks."""
    message: str | None = None
    """Why it failed or was skipped."""
    action: str = ""
    item: str | None = None
    index: int | None = None
    passes: dict[str, int] = {}
    """A loop's, counted by their status."""
    note: str | None = None
    retries: int = 0
    warnings: list[str] = []
    last_name: str = ""
    last_index: int | None = None
    """With `last_name`, of the last of the folded blocks."""
    depth: int = 0
    open: bool | None = None


class Detail(Shape):
    """All that is known about one execution of a step."""

    id: int
    line: Line
    number: str
    step: str
    """Its identifier in the workflow that `origin` names."""
    origin: str
    failure: FailureRow | None
    item_value: Any
    """A preview of the item, if that failed."""


class Strip(Shape):
    marks: str
    """A letter for each item so far: r (running), d (done), f (failed), s (skipped) or c (canceled)."""
    expected: int


class RunVariable(Shape):
    name: str
    type: str
    value: Any


def sql(query: str, *parameters: Any) -> list[Any]:
    return list(current_database.get().execute_sql(query, parameters))


def action_lines(ids: Sequence[int]) -> dict[int, Line]:
    query = f"""
        SELECT a.id, s.name, a.status, a.started_at, a.duration_seconds, a.result, a.size, a.error, a.skipped_reason,
            s.action, b.loop_item, b.loop_index, a.note, a.retries, a.warnings, (
                SELECT json_object('all', count(*), 'done', sum(status = 'done'), 'failed', sum(status = 'failed'),
                    'skipped', sum(status = 'skipped'))
                FROM pipeline_block WHERE parent_block_id = a.block_id AND action_id = a.id AND +kind IN ('item', 'pass')
                GROUP BY action_id)
        FROM pipeline_action a JOIN pipeline_step s ON s.id = a.step_id JOIN pipeline_block b ON b.id = a.block_id
        WHERE a.id {_AMONG}"""
    lines = {}
    for id, name, status, start, seconds, result, size, error, skipped, *rest in sql(query, str(list(ids))):
        action, item, index, note, retries, warnings, passes = rest
        status = "skipped" if skipped else "done" if status == "completed" else status
        outcome = (_decoded(result), size, error or skipped)
        details = (action, item, index, _decoded(passes) or {}, note, retries, _decoded(warnings) or [])
        lines[id] = Line(f"a{id}", "step", name, status, time_of(start), seconds, *outcome, *details)
    return lines


def block_lines(ids: Sequence[int]) -> dict[int, Line]:
    query = f"""
        SELECT id, kind, iif(kind = 'item', loop_item, ''), status, started_at, finished_at, iteration, loop_index,
            iif(status = 'failed',
                (SELECT error FROM pipeline_action WHERE block_id = b.id AND error IS NOT NULL ORDER BY id DESC),
                json_extract(metadata, '$.reason'))
        FROM pipeline_block b WHERE id {_AMONG}"""
    lines = {}
    for id, kind, name, status, start, end, iteration, index, message in sql(query, str(list(ids))):
        seconds = end and (time_of(end) - time_of(start)).total_seconds()
        index = index if kind == "item" else iteration
        lines[id] = Line(f"b{id}", kind, name, status, time_of(start), seconds, message=message, index=index)
    return lines


def items(run: Pipeline, only_failed: bool, search: str, offset: int, limit: int) -> Page[Line]:
    source = _ITEMS + " AND status = 'failed'" * only_failed + " AND instr(lower(loop_item), lower(?))" * bool(search)
    ids, total = _page_of_ids("id", source, [run.id, *filter(None, [search])], offset, limit)
    lines = block_lines(ids)
    return Page([lines[id] for id in ids], total, offset)


def log(run: Pipeline, search: str, offset: int, limit: int) -> Page[Line]:
    """Every step in the order of starting."""
    source = "FROM pipeline_action a WHERE a.pipeline_id = ?"
    parameters: list[Any] = [run.id]
    if search:
        source = """
            FROM pipeline_action a JOIN pipeline_step s ON s.id = a.step_id JOIN pipeline_block b ON b.id = a.block_id
            WHERE a.pipeline_id = ?
                AND instr(lower(printf('%s %s %s %s', s.name, b.loop_item, a.result, a.error)), lower(?))"""
        parameters.append(search)
    ids, total = _page_of_ids("a.id", source, parameters, offset, limit)
    lines = action_lines(ids)
    return Page([lines[id] for id in ids], total, offset)


def strip(run: Pipeline) -> Strip:
    query = f"SELECT group_concat({MARK}, ''), max(loop_of) FROM (SELECT status, loop_of {_ITEMS} ORDER BY id)"
    ((marks, expected),) = sql(query, run.id)
    return Strip(marks or "", max(len(marks or ""), expected or 0))


def variables(run: Pipeline) -> list[RunVariable]:
    rows = PipelineVariable.select().where(PipelineVariable.pipeline == run).order_by(PipelineVariable.id)
    return [RunVariable(row.name, row.type, _decoded(row.value)) for row in rows]


def first_failure(run: Pipeline) -> int | None:
    """The step that stopped the run, or else the first that failed."""
    failures = Failure.select(Failure.step_result_id).where(Failure.execution_id == run.identifier)
    if run.failure_id:
        failures = failures.where(Failure.id == run.failure_id)
    else:
        failures = failures.where(Failure.handled != "stopped", Failure.step_result_id.is_null(False))
    found: int | None = failures.order_by(Failure.step_result_id).scalar()
    return found


def detail(run: Pipeline, key: str) -> Detail | None:
    """Of a line's step. What failed leads to the step inside it that did, and another block to its first step."""
    id = int(key[1:])
    if id // ROW_SPAN != run.id:
        raise Refusal("That step is not part of this run.")
    if key[0] != "a" and (id := _telling_step(id)) is None:
        return None
    failures = Failure.select().where(Failure.execution_id == run.identifier).order_by(Failure.id.desc())
    inner = """
        SELECT b.id FROM pipeline_action a JOIN pipeline_block b ON b.parent_block_id = a.block_id AND b.action_id = a.id
        WHERE a.id = ? AND a.status = 'failed' AND b.status = 'failed' ORDER BY b.id DESC LIMIT 1"""
    while not (failure := failures.where(Failure.step_result_id == id).first()) and (below := sql(inner, id)):
        if (deeper := _telling_step(below[0][0])) is None:
            break
        id = deeper
    place = "SELECT number, s.identifier, origin FROM pipeline_action a JOIN pipeline_step s ON s.id = step_id WHERE a.id = ?"
    if not (found := sql(place, id)):
        return None
    return Detail(id, action_lines([id])[id], *found[0], failure and failure_row(failure), _item_value(id))


def _telling_step(block: int) -> int | None:
    query = "SELECT id FROM pipeline_action WHERE block_id = ? ORDER BY iif(status = 'failed', -id, id) LIMIT 1"
    return next((id for (id,) in sql(query, block)), None)


def _item_value(step: int) -> Any:
    query = """
        WITH RECURSIVE above(id) AS (
            SELECT block_id FROM pipeline_action WHERE id = ?
            UNION SELECT parent_block_id FROM pipeline_block JOIN above USING (id))
        SELECT metadata FROM above JOIN pipeline_block USING (id) WHERE kind = 'item' ORDER BY id DESC"""
    return next(((_decoded(metadata) or {}).get("value") for (metadata,) in sql(query, step)), None)


def _page_of_ids(id: str, source: str, parameters: list[Any], offset: int, limit: int) -> tuple[list[int], int]:
    rows = sql(f"SELECT {id} {source} ORDER BY {id} LIMIT ? OFFSET ?", *parameters, limit, offset)
    return [found for (found,) in rows], sql(f"SELECT count(*) {source}", *parameters)[0][0]


def _decoded(text: str | None) -> Any:
    return None if text is None else msgspec.json.decode(text)
