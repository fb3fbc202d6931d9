"""Brings the journal and the history of a stopped run to the point from which it goes on.

Its files are put back in between, by whoever has them.
"""

import os
from typing import Any

from tipeline.history.changes import Obstacles, Stored, note_put_back, standing_file_changes, unseal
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


def unfinished_changes(store: Store, pipeline_id: int) -> list[Stored]:
    """The file changes of a step that was cut off, newest first."""
    return _changes_of(store, pipeline_id, _own(pipeline_id).where(Journal.state == "started"))


def drop_unfinished(store: Store, pipeline_id: int, obstacles: Obstacles) -> None:
    """Once its `unfinished_changes` have been put back."""
    with store.writing():
        strike(store, pipeline_id, unfinished_changes(store, pipeline_id), obstacles)
        _detach(obstacles)
        unfinished = _own(pipeline_id).where((Journal.state == "started") & (Journal.kind != "external"))
        Journal.delete().where(Journal.id.in_(unfinished.select(Journal.id))).execute()


def cleanup_changes(store: Store, pipeline_id: int) -> list[Stored]:
    """The file changes of On Error and Finally, which belong to their attempt and go with it."""
    with store.reading():
        tick, _ = ticks_of(pipeline_id)
    cleanup = _own(pipeline_id).where((Journal.tick >= tick) & Journal.cleanup & (Journal.kind != "restore"))
    return [] if tick is None else _changes_of(store, pipeline_id, cleanup)


def cut(store: Store, pipeline_id: int, obstacles: Obstacles) -> None:
    """Once its `cleanup_changes` have been put back: forget what came from the failure or cancel on, so that it
    happens anew. An effect that was completed stays on record.
    """
    with store.writing():
        tick, _ = ticks_of(pipeline_id)
        if tick is None:
            return
        strike(store, pipeline_id, cleanup_changes(store, pipeline_id), obstacles)
        _detach(obstacles)
        later = _own(pipeline_id).where(Journal.tick >= tick)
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


def inputs(store: Store, pipeline_id: int) -> dict[str, list[str]]:
    """The files that the run has read, each with the digests that it can have if nobody else has changed it since.

    Those that the run has appended to, moved or deleted are left out.
    """
    with store.reading():
        resume, flushed = ticks_of(pipeline_id)
        before = Journal.tick < (flushed + 1 if resume is None else resume)
        entries = _own(pipeline_id).where((Journal.kind == "input") & before)
        read = [(entry.tick, _data(store, entry)) for entry in entries]
        rows = list(standing_file_changes(pipeline_id))[::-1] if read else []
    ticks = {found["path"]: tick for tick, found in read}
    digests = {found["path"]: [found["digest"]] for _, found in read}
    for row in rows:
        change = unseal(store, row.data).change
        for path in change.paths if change else ():
            if change and path in digests and row.tick >= ticks[path]:
                if change.kind != "replace":
                    del digests[path]
                elif change.before in digests[path]:
                    digests[path].append(change.after or "")  # The older ones stay, since it may have been cut off.
                else:
                    digests[path].clear()
    return digests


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


def add_corrections(store: Store, pipeline: Pipeline, variables: Row, by: str = "") -> None:
    """Mark the point of resuming, with the variables that apply from there.

    A step that was cut off, has asked about its data or waits for an approval starts anew with them. One that has a
    result, or another question open, keeps its values.
    """
    tick, flushed = ticks_of(pipeline.id)
    if tick is None:
        settled = (Journal.tick == flushed) & (Journal.kind != "event")
        settled &= (Journal.state != "started") | (Journal.kind == "external")
        waits = pipeline.status == "paused" and pipeline.question["kind"] not in ("data", "approval")
        tick = flushed + (waits or _own(pipeline.id).where(settled).exists())
    _add_event(store, pipeline.id, tick, {"correct": variables})
    if variables:
        metadata = pipeline.metadata | {"corrected_by": sorted({*pipeline.metadata.get("corrected_by", ()), by})}
        Pipeline.update(metadata=metadata).where(Pipeline.id == pipeline.id).execute()


def _add_event(store: Store, pipeline_id: int, tick: int, event: Row) -> None:
    data = store.vault.seal(event)
    Journal.create(pipeline=pipeline_id, address=os.urandom(16), tick=tick, kind="event", state="done", data=data)


def has_unknown_outcome(pipeline_id: int) -> bool:
    return bool(_own(pipeline_id).where((Journal.kind == "external") & (Journal.state == "started")).exists())


def has_changed_files(pipeline_id: int) -> bool:
    """Itself, or through a run that it retries."""
    inherited = Journal.select().where(
        (Journal.pipeline == pipeline_id) & Journal.inherited & (Journal.kind == "files")
    )
    return bool(standing_file_changes(pipeline_id).exists() or inherited.exists())


def bequeath(store: Store, old: Pipeline, new: Pipeline) -> None:
    """Hand the journal on to a retry, with what the old run had itself inherited and not reached."""
    store.database.execute_sql(_BEQUEATH, (new.id, old.id))
    drop_journal(old.id)


def _own(pipeline_id: int) -> Any:
    return Journal.select().where((Journal.pipeline == pipeline_id) & ~Journal.inherited)


def _data(store: Store, entry: Journal) -> Row:
    data: Row = store.vault.unseal(bytes(entry.data))
    return data


def _changes_of(store: Store, pipeline_id: int, entries: Any) -> list[Stored]:
    with store.reading():
        rows = standing_file_changes(pipeline_id).where(PipelineChange.address.in_(entries.select(Journal.address)))
        return [unseal(store, row.data) for row in rows]


def strike(store: Store, pipeline_id: int, stored: list[Stored], obstacles: Obstacles) -> None:
    """What was put back leaves the list of changes: it will be made again."""
    if stored:
        with store.writing():
            note_put_back(store, stored, obstacles)
            taken_back = (PipelineChange.pipeline == pipeline_id) & PipelineChange.taken_back
            PipelineChange.delete().where(taken_back).execute()


def _detach(left: Obstacles) -> None:
    """The user has accepted these changes. They stay on record, but not as those of the step that now runs again."""
    PipelineChange.update(address=b"", tick=0).where(PipelineChange.id.in_(list(left))).execute()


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
