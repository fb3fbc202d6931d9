"""The steps, items and variables of one run, a page at a time. Call these inside `store.reading()`.

The queries are plain SQL, since SQLite lets other threads work while it scans and building model objects does not.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

import msgspec

from tipeline.db.models.runs import ROW_SPAN, FailureRecord, RunRecord, VariableRecord
from tipeline.db.paging import Page, Schema
from tipeline.db.plain_sql import in_any_case, rows_of
from tipeline.db.times import time_of
from tipeline.features.runs.history.lookup import failure_row
from tipeline.features.runs.schemas import FailureRow
from tipeline.workflow.problems import UserError

Status = Literal["running", "paused", "done", "troubled", "failed", "skipped", "canceled"]
"""A `troubled` step or block finished, although a step inside it failed."""

MARK = "substr(status, 1, 1)"
"""A block's status as one letter: r, d, f, s or c."""
_ITEMS = "FROM pipeline_block WHERE pipeline_id = ? AND kind = 'item'"
_STEP_LINES = """
    SELECT a.id, s.name, iif(a.skipped_reason IS NULL, replace(a.status, 'completed', 'done'), 'skipped'), a.started_at,
        a.duration_seconds, a.result, a.size, coalesce(a.error, a.skipped_reason), s.action, b.loop_item, b.loop_index,
        (SELECT json_object('done', sum(status = 'done'), 'failed', sum(status = 'failed'),
                'skipped', sum(status = 'skipped'))
            FROM pipeline_block WHERE parent_block_id = a.block_id AND action_id = a.id AND +kind IN ('item', 'pass')
            GROUP BY action_id),
        a.note, a.retries, a.warnings
    FROM pipeline_action a JOIN pipeline_step s ON s.id = a.step_id JOIN pipeline_block b ON b.id = a.block_id
    WHERE a.id IN (SELECT value FROM json_each(?))"""
_BLOCK_LINES = """
    SELECT id, kind, iif(kind = 'item', loop_item, ''), status, started_at, finished_at, iteration, loop_index,
        iif(status = 'failed',
            (SELECT error FROM pipeline_action WHERE block_id = b.id AND error IS NOT NULL ORDER BY id DESC),
            json_extract(metadata, '$.reason'))
    FROM pipeline_block b WHERE id IN (SELECT value FROM json_each(?))"""
_FAILED_BLOCK = """
    SELECT b.id FROM pipeline_action a JOIN pipeline_block b ON b.parent_block_id = a.block_id AND b.action_id = a.id
    WHERE a.id = ? AND a.status = 'failed' AND b.status = 'failed' ORDER BY b.id DESC LIMIT 1"""
_PLACE = """
    SELECT number, s.identifier, origin FROM pipeline_action a JOIN pipeline_step s ON s.id = step_id WHERE a.id = ?"""
ABOVE = """
    WITH RECURSIVE above(id) AS (
        SELECT block_id FROM pipeline_action WHERE id = ?
        UNION SELECT parent_block_id FROM pipeline_block JOIN above USING (id))
    SELECT id, action_id, kind, metadata FROM above JOIN pipeline_block USING (id) ORDER BY id DESC"""
"""A query for the blocks around a step, innermost first."""


class StepLine(Schema):
    key: str
    """A letter and an id. The letter is a (a step), b (a block) or f (folded blocks)."""
    kind: str
    """step, or the kind of the block."""
    name: str
    status: Status
    started_at: datetime
    seconds: float | None
    result: Any = None
    """A shortened, redacted copy of the step's result."""
    size: int | None = None
    """The real length of the result, or the number of folded blocks."""
    message: str | None = None
    """Why the step or block failed or was skipped."""
    action: str = ""
    item: str | None = None
    index: int | None = None
    passes: dict[str, int] = {}
    """For a loop: the number of passes with each status."""
    note: str | None = None
    retries: int = 0
    warnings: list[str] = []
    last_name: str = ""
    last_index: int | None = None
    """`last_name` and `last_index` describe the last of the folded blocks."""
    depth: int = 0
    open: bool | None = None


class Detail(Schema):
    """All that is known about one execution of a step."""

    id: int
    line: StepLine
    number: str
    step: str
    """The step's identifier in the workflow that `origin` names."""
    origin: str
    failure: FailureRow | None
    item_value: Any
    """A shortened copy of the loop item, if the item failed."""


class Strip(Schema):
    marks: str
    """A letter for each item so far: r (running), d (done), f (failed), s (skipped) or c (canceled)."""
    expected: int


class RunVariable(Schema):
    name: str
    type: str
    value: Any


def action_lines(ids: Sequence[int]) -> dict[int, StepLine]:
    lines = {}
    for id, name, status, start, seconds, result, size, message, *rest in rows_of(_STEP_LINES, str(list(ids))):
        action, item, index, passes, note, retries, warnings = rest
        lines[id] = StepLine(
            f"a{id}", "step", name, status, time_of(start), seconds, _decoded(result), size, message,
            action, item, index, _decoded(passes) or {}, note, retries, _decoded(warnings) or [],
        )  # fmt: skip
    return lines


def block_lines(ids: Sequence[int]) -> dict[int, StepLine]:
    lines = {}
    for id, kind, name, status, start, end, iteration, index, message in rows_of(_BLOCK_LINES, str(list(ids))):
        seconds = end and (time_of(end) - time_of(start)).total_seconds()
        index = index if kind == "item" or iteration is None else iteration + 1
        lines[id] = StepLine(f"b{id}", kind, name, status, time_of(start), seconds, message=message, index=index)
    return lines


def items(run: RunRecord, only_failed: bool, search: str, offset: int, limit: int) -> Page[StepLine]:
    source = _ITEMS + " AND status = 'failed'" * only_failed + " AND lower(loop_item) GLOB ?" * bool(search)
    ids, total = _page_of_ids("id", source, [run.id, *_containing(search)], offset, limit)
    lines = block_lines(ids)
    return Page([lines[id] for id in ids], total, offset)


def log(run: RunRecord, search: str, offset: int, limit: int) -> Page[StepLine]:
    """Every step in the order of starting."""
    source = "FROM pipeline_action a WHERE a.pipeline_id = ?"
    if search:
        source = """
            FROM pipeline_action a JOIN pipeline_step s ON s.id = a.step_id JOIN pipeline_block b ON b.id = a.block_id
            WHERE a.pipeline_id = ?
                AND lower(printf('%s %s %s %s', s.name, b.loop_item, a.result, a.error)) GLOB ?"""
    ids, total = _page_of_ids("a.id", source, [run.id, *_containing(search)], offset, limit)
    lines = action_lines(ids)
    return Page([lines[id] for id in ids], total, offset)


def strip(run: RunRecord) -> Strip:
    query = f"SELECT group_concat({MARK}, ''), max(loop_of) FROM (SELECT status, loop_of {_ITEMS} ORDER BY id)"
    ((marks, expected),) = rows_of(query, run.id)
    return Strip(marks or "", max(len(marks or ""), expected or 0))


def variables(run: RunRecord) -> list[RunVariable]:
    rows = VariableRecord.select().where(VariableRecord.pipeline == run).order_by(VariableRecord.id)
    return [RunVariable(row.name, row.type, _decoded(row.value)) for row in rows]


def result_labels(run: RunRecord) -> dict[str, str]:
    query = """
        SELECT json_extract(value, '$.name'), coalesce(json_extract(value, '$.label'), json_extract(value, '$.name'))
        FROM pipeline, json_each(source, '$.pipeline.variables')
        WHERE pipeline.id = ? AND lower(json_extract(value, '$.output')) IN ('1', 'true', 'yes', 'on')"""
    return dict(rows_of(query, run.id))


def first_failure(run: RunRecord) -> int | None:
    """The step that stopped the run, or else the first that failed."""
    failures = FailureRecord.select(FailureRecord.step_result_id).where(FailureRecord.execution_id == run.identifier)
    if run.failure_id:
        failures = failures.where(FailureRecord.id == run.failure_id)
    else:
        failures = failures.where(FailureRecord.handled != "stopped", FailureRecord.step_result_id.is_null(False))
    found: int | None = failures.order_by(FailureRecord.step_result_id).scalar()
    return found


def detail(run: RunRecord, key: str) -> Detail | None:
    """Returns the details of an outline line's step.

    For a failed line, that is the inner step that failed. For any other block, it is the block's first step.
    """
    if int(key[1:]) // ROW_SPAN != run.id:
        raise UserError("That step is not part of this run.")
    id = int(key[1:]) if key[0] == "a" else _telling_step(int(key[1:]))
    if id is None:
        return None
    failures = (
        FailureRecord.select().where(FailureRecord.execution_id == run.identifier).order_by(FailureRecord.id.desc())
    )
    while not (failure := failures.where(FailureRecord.step_result_id == id).first()):
        if not (inner := [step for (block,) in rows_of(_FAILED_BLOCK, id) if (step := _telling_step(block))]):
            break
        id = inner[0]
    for number, step, origin in rows_of(_PLACE, id):
        line = action_lines([id])[id]
        return Detail(id, line, number, step, origin, failure and failure_row(failure), _item_value(id))
    return None


def _telling_step(block: int) -> int | None:
    query = "SELECT id FROM pipeline_action WHERE block_id = ? ORDER BY iif(status = 'failed', -id, id) LIMIT 1"
    return next((id for (id,) in rows_of(query, block)), None)


def _item_value(step: int) -> Any:
    around = (_decoded(metadata) or {} for _, _, kind, metadata in rows_of(ABOVE, step) if kind == "item")
    return next(around, {}).get("value")


def _containing(search: str) -> list[str]:
    return [f"*{in_any_case(search)}*"] if search else []


def _page_of_ids(id: str, source: str, parameters: list[Any], offset: int, limit: int) -> tuple[list[int], int]:
    rows = rows_of(f"SELECT {id} {source} ORDER BY {id} LIMIT ? OFFSET ?", *parameters, limit, offset)
    return [found for (found,) in rows], rows_of(f"SELECT count(*) {source}", *parameters)[0][0]


def _decoded(text: str | None) -> Any:
    return None if text is None else msgspec.json.decode(text)
