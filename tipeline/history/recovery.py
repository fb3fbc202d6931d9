"""Brings the journal, the history and the files of a stopped run to the point from which it goes on."""

import os
from pathlib import Path
from typing import Any

from tipeline.engine.files.volumes import Disk
from tipeline.history.changes import revert, standing_file_changes, unseal
from tipeline.history.plans import drop_journal, ticks_of
from tipeline.sdk import Row
from tipeline.store.database import Store
from tipeline.store.replay import Approval, Journal, PipelineChange, PipelinePlan
from tipeline.store.runs import ROW_SPAN, Failure, Pipeline, PipelineAction, PipelineBlock, PipelineStep

_EFFECTS = ("files", "external", "global")
# An effect whose place another has taken gets a new address; it can still be found by its content.
_BEQUEATH = f"""
INSERT OR IGNORE INTO journal (pipeline_id, address, tick, kind, state, item, fingerprint, cleanup, inherited, data)
SELECT ?1, iif(
    inherited AND kind IN {_EFFECTS} AND state != 'undone'
    AND address IN (SELECT address FROM journal WHERE pipeline_id = ?2 AND NOT inherited), randomblob(16), address
), tick, kind, state, item, fingerprint, cleanup, 1, data
FROM journal WHERE pipeline_id = ?2 AND kind IN {(*_EFFECTS, "reads", "plan", "item")} AND state != 'taken'
ORDER BY inherited, id"""


def roll_back_unfinished(store: Store, pipeline_id: int) -> list[str]:
    """Take back the file changes of a step that was cut off. Returns what could not be."""
    with store.reading():
        unfinished = _own(pipeline_id).where(Journal.state == "started").select(Journal.address)
        rows = list(standing_file_changes(pipeline_id).where(PipelineChange.address.in_(unfinished)))
    left = _withdraw(store, rows)
    with store.writing():
        unfinished = _own(pipeline_id).where((Journal.state == "started") & (Journal.kind != "external"))
        Journal.delete().where(Journal.id.in_(unfinished.select(Journal.id))).execute()
    return left


def cut(store: Store, pipeline_id: int) -> list[str]:
    """Forget what came from the failure or cancel on, so that it happens anew. Returns the files that had to be left.

    An effect that was completed stays on record. On Error and Finally belong to their attempt, and go with it.
    """
    with store.reading():
        tick, _ = ticks_of(pipeline_id)
        if tick is None:
            return []
        later = _own(pipeline_id).where(Journal.tick >= tick)
        cleanup = later.where(Journal.cleanup & (Journal.kind != "restore")).select(Journal.address)
        rows = list(standing_file_changes(pipeline_id).where(PipelineChange.address.in_(cleanup)))
    left = _withdraw(store, rows)
    with store.writing():
        for entry in list(later):
            if entry.state == "doubtful" and not entry.cleanup:
                Journal.update(state="started").where(Journal.id == entry.id).execute()
            elif not _outlasts_cut(store, entry):
                entry.delete_instance()
        _cut_history(pipeline_id, tick)
        Approval.delete().where((Approval.pipeline == pipeline_id) & (Approval.approved == False)).where(  # noqa: E712
            Approval.address.not_in(_own(pipeline_id).select(Journal.address))
        ).execute()
        fresh = PipelinePlan.update(resume_tick=None, flushed_tick=max(tick - 1, 0))
        fresh.where(PipelinePlan.pipeline == pipeline_id).execute()
    return left


def stale_inputs(store: Store, pipeline_id: int) -> list[str]:
    """Files that are no longer what the run read, although the run itself has not touched them."""
    with store.reading():
        resume, flushed = ticks_of(pipeline_id)
        before = Journal.tick < (flushed + 1 if resume is None else resume)
        read = [_data(store, entry) for entry in _own(pipeline_id).where((Journal.kind == "input") & before)]
        changes = [unseal(store, row.data).change for row in standing_file_changes(pipeline_id)] if read else []
    touched = {path for change in changes if change for path in change.paths}
    untouched = (found for found in read if found["path"] not in touched)
    return [found["path"] for found in untouched if Disk().digest(Path(found["path"])) not in (found["digest"], None)]


def accept_stale_inputs(store: Store, pipeline_id: int, paths: list[str]) -> None:
    with store.writing():
        for entry in list(_own(pipeline_id).where(Journal.kind == "input")):
            if _data(store, entry)["path"] in paths:
                entry.delete_instance()


def add_verdict(store: Store, pipeline_id: int, event: Row) -> None:
    """Have the next worker meet a cancel or a time-out in the step that is open where the record ends."""
    with store.writing():
        _, tick = ticks_of(pipeline_id)
        ended = (Journal.tick == tick) & Journal.kind.in_(_EFFECTS) & (Journal.state != "started")
        _add_event(store, pipeline_id, tick + _own(pipeline_id).where(ended).exists(), event)


def add_corrections(store: Store, pipeline: Pipeline, variables: Row) -> None:
    """Mark the point of resuming, with the variables that apply from there.

    A step that was cut off starts anew with them. One that has a result, or a question open, keeps its values.
    """
    tick, flushed = ticks_of(pipeline.id)
    if tick is None:
        settled = (Journal.tick == flushed) & (Journal.kind != "event")
        settled &= (Journal.state != "started") | (Journal.kind == "external")
        tick = flushed + (pipeline.status == "paused" or _own(pipeline.id).where(settled).exists())
    _add_event(store, pipeline.id, tick, {"correct": variables})


def _add_event(store: Store, pipeline_id: int, tick: int, event: Row) -> None:
    data = store.vault.seal(event)
    Journal.create(pipeline=pipeline_id, address=os.urandom(16), tick=tick, kind="event", state="done", data=data)


def has_unknown_outcome(pipeline_id: int) -> bool:
    return bool(_own(pipeline_id).where((Journal.kind == "external") & (Journal.state == "started")).exists())


def bequeath(store: Store, old: Pipeline, new: Pipeline) -> None:
    """Hand the journal on to a retry, with what the old run had itself inherited and not reached."""
    store.database.execute_sql(_BEQUEATH, (new.id, old.id))
    drop_journal(old.id)


def _own(pipeline_id: int) -> Any:
    return Journal.select().where((Journal.pipeline == pipeline_id) & ~Journal.inherited)


def _data(store: Store, entry: Journal) -> Row:
    data: Row = store.vault.unseal(bytes(entry.data))
    return data


def _withdraw(store: Store, rows: list[PipelineChange]) -> list[str]:
    """Revert changes, and strike them from the list: they will be made again."""
    if not rows:
        return []
    results = revert(store, rows)
    with store.writing():
        PipelineChange.delete().where(
            (PipelineChange.pipeline == rows[0].pipeline_id) & PipelineChange.taken_back
        ).execute()
    return [f"{shown.target} was left as it is. {obstacle}" for shown, obstacle in results if obstacle]


def _outlasts_cut(store: Store, entry: Journal) -> bool:
    if entry.kind == "event":
        return "correct" in _data(store, entry)
    if entry.kind in _EFFECTS:
        return entry.state in ("done", "started") and not entry.cleanup
    return entry.kind in ("source", "restore")


def _cut_history(pipeline_id: int, tick: int) -> None:
    """The failures stay on record, and so does the live log."""
    first, cut_off, end = pipeline_id * ROW_SPAN, pipeline_id * ROW_SPAN + tick, (pipeline_id + 1) * ROW_SPAN
    identifier = Pipeline.select(Pipeline.identifier).where(Pipeline.id == pipeline_id)
    Failure.update(step_result_id=None).where(
        (Failure.execution_id == identifier) & (Failure.step_result_id >= cut_off)
    ).execute()
    for model in (PipelineAction, PipelineBlock, PipelineStep):
        model.delete().where(model.id.between(cut_off, end - 1)).execute()
    for reopened in (PipelineAction, PipelineBlock):
        still_open = reopened.id.between(first, cut_off) & (reopened.end_tick >= tick)
        reopened.update(status="running", finished_at=None, end_tick=None).where(still_open).execute()
