"""Rewinds the journal and the history of a stopped run to the point from which the run continues.

Between these calls, the machine that has the run's files restores them.
"""

import os
from typing import Any

from tipeline.db.database import Store
from tipeline.db.models.journal import ApprovalRecord, ChangeRecord, JournalRecord, SnapshotRecord
from tipeline.db.models.runs import ROW_SPAN, BlockRecord, FailureRecord, RunRecord, StepRecord, StepRunRecord
from tipeline.features.runs.history.changes import Obstacles, Stored, note_put_back, standing_file_changes, unseal
from tipeline.features.runs.history.snapshot import drop_journal, ticks_of
from tipeline.sdk import Row

_EFFECTS = ("files", "external", "global")
# An inherited effect whose address the old run reused gets a new address, and can still be found by its content.
_BEQUEATH = f"""
INSERT OR IGNORE INTO journal (pipeline_id, address, tick, kind, state, item, fingerprint, cleanup, inherited, data)
SELECT ?1, iif(
    inherited AND kind IN {_EFFECTS} AND state != 'undone'
    AND address IN (SELECT address FROM journal WHERE pipeline_id = ?2 AND NOT inherited), randomblob(16), address
), tick, kind, state, item, fingerprint, cleanup, 1, data
FROM journal WHERE pipeline_id = ?2 AND kind IN {(*_EFFECTS, "reads", "plan", "item")} AND state != 'taken'
ORDER BY inherited, id"""


def unfinished_changes(store: Store, run_pk: int) -> list[Stored]:
    """Returns the file changes of an interrupted step, newest first."""
    return _changes_of(store, run_pk, _own(run_pk).where(JournalRecord.state == "started"))


def drop_unfinished(store: Store, run_pk: int, obstacles: Obstacles) -> None:
    """Deletes an interrupted step's journal entries. Call it after rolling back the `unfinished_changes`."""
    with store.writing():
        mark_rolled_back(store, run_pk, unfinished_changes(store, run_pk), obstacles)
        _detach(obstacles)
        unfinished = _own(run_pk).where((JournalRecord.state == "started") & (JournalRecord.kind != "external"))
        JournalRecord.delete().where(JournalRecord.id.in_(unfinished.select(JournalRecord.id))).execute()


def cleanup_changes(store: Store, run_pk: int) -> list[Stored]:
    """Returns the file changes of On Error and Finally, which are rolled back before the next attempt."""
    with store.reading():
        tick, _ = ticks_of(run_pk)
    cleanup = _own(run_pk).where(
        (JournalRecord.tick >= tick) & JournalRecord.cleanup & (JournalRecord.kind != "restore")
    )
    return [] if tick is None else _changes_of(store, run_pk, cleanup)


def truncate_journal(store: Store, run_pk: int, obstacles: Obstacles) -> None:
    """Deletes the records from the failure or cancel onwards, so that those steps run again.

    Completed effects stay recorded. Call it after rolling back the `cleanup_changes`.
    """
    with store.writing():
        tick, _ = ticks_of(run_pk)
        if tick is None:
            return
        mark_rolled_back(store, run_pk, cleanup_changes(store, run_pk), obstacles)
        _detach(obstacles)
        later = _own(run_pk).where(JournalRecord.tick >= tick)
        for entry in list(later):
            if entry.state == "doubtful" and not entry.cleanup:
                JournalRecord.update(state="started").where(JournalRecord.id == entry.id).execute()
            elif not _outlasts_cut(store, entry):
                entry.delete_instance()
        _cut_history(run_pk, tick)
        ApprovalRecord.delete().where((ApprovalRecord.pipeline == run_pk) & (ApprovalRecord.approved == False)).where(  # noqa: E712
            ApprovalRecord.address.not_in(_own(run_pk).select(JournalRecord.address))
        ).execute()
        fresh = SnapshotRecord.update(resume_tick=None, flushed_tick=max(tick - 1, 0))
        fresh.where(SnapshotRecord.pipeline == run_pk).execute()


def inputs(store: Store, run_pk: int) -> dict[str, list[str]]:
    """Returns the files that the run read, each with the digests it can have if nobody else has changed it since.

    Files that the run appended to, moved or deleted are left out.
    """
    with store.reading():
        resume, flushed = ticks_of(run_pk)
        before = JournalRecord.tick < (flushed + 1 if resume is None else resume)
        entries = _own(run_pk).where((JournalRecord.kind == "input") & before)
        read = [(entry.tick, _data(store, entry)) for entry in entries]
        rows = list(standing_file_changes(run_pk))[::-1] if read else []
    ticks = {found["path"]: tick for tick, found in read}
    digests = {found["path"]: [found["digest"]] for _, found in read}
    for row in rows:
        change = unseal(store, row.data).change
        for path in change.paths if change else ():
            if change and path in digests and row.tick >= ticks[path]:
                if change.kind != "replace":
                    del digests[path]
                elif change.before in digests[path]:
                    digests[path].append(change.after or "")  # Older digests stay: the write may have been cut off.
                else:
                    digests[path].clear()
    return digests


def accept_stale_inputs(store: Store, run_pk: int, paths: list[str]) -> None:
    with store.writing():
        for entry in list(_own(run_pk).where(JournalRecord.kind == "input")):
            if _data(store, entry)["path"] in paths:
                entry.delete_instance()


def record_interrupt(store: Store, run_pk: int, event: Row) -> None:
    """Records a cancel or a time-out, which the next process replays in the last step that was left open."""
    with store.writing():
        _, tick = ticks_of(run_pk)
        ended = (JournalRecord.tick == tick) & JournalRecord.kind.in_(_EFFECTS) & (JournalRecord.state != "started")
        _add_event(store, run_pk, tick + _own(run_pk).where(ended).exists(), event)


def add_corrections(store: Store, record: RunRecord, variables: Row, by: str = "") -> None:
    """Marks the point of resuming, with the corrected variables that apply from there.

    A step that was interrupted, or that waits for an answer before it acts, restarts with the corrections. A step that
    has a result keeps its values.
    """
    tick, flushed = ticks_of(record.id)
    if tick is None:
        last = _own(record.id).where((JournalRecord.tick == flushed) & (JournalRecord.kind != "event"))
        states = {entry.state for entry in last}
        asks = record.question["kind"] if record.status == "paused" else None
        # A step without a result has entries too, if its templates have read a global or the time.
        has_result = bool(states) and "started" not in states and asks not in ("approval", "unknown")
        tick = flushed + (has_result or asks in ("labels", "stale"))
    _add_event(store, record.id, tick, {"correct": variables})
    if variables:
        metadata = record.metadata | {"corrected_by": sorted({*record.metadata.get("corrected_by", ()), by})}
        RunRecord.update(metadata=metadata).where(RunRecord.id == record.id).execute()


def _add_event(store: Store, run_pk: int, tick: int, event: Row) -> None:
    data = store.vault.seal(event)
    JournalRecord.create(pipeline=run_pk, address=os.urandom(16), tick=tick, kind="event", state="done", data=data)


def has_unknown_outcome(run_pk: int) -> bool:
    return bool(_own(run_pk).where((JournalRecord.kind == "external") & (JournalRecord.state == "started")).exists())


def has_changed_files(run_pk: int) -> bool:
    """Whether this run, or a run that it retries, has changed files."""
    inherited = JournalRecord.select().where(
        (JournalRecord.pipeline == run_pk) & JournalRecord.inherited & (JournalRecord.kind == "files")
    )
    return bool(standing_file_changes(run_pk).exists() or inherited.exists())


def copy_journal_to_retry(store: Store, old: RunRecord, new: RunRecord) -> None:
    """Moves the journal to a retry, including the entries that the old run had inherited and not reached."""
    store.database.execute_sql(_BEQUEATH, (new.id, old.id))
    drop_journal(old.id)


def _own(run_pk: int) -> Any:
    return JournalRecord.select().where((JournalRecord.pipeline == run_pk) & ~JournalRecord.inherited)


def _data(store: Store, entry: JournalRecord) -> Row:
    data: Row = store.vault.unseal(bytes(entry.data))
    return data


def _changes_of(store: Store, run_pk: int, entries: Any) -> list[Stored]:
    with store.reading():
        rows = standing_file_changes(run_pk).where(ChangeRecord.address.in_(entries.select(JournalRecord.address)))
        return [unseal(store, row.data) for row in rows]


def mark_rolled_back(store: Store, run_pk: int, stored: list[Stored], obstacles: Obstacles) -> None:
    """Removes rolled-back changes from the run's list of changes, because they will be made again."""
    if stored:
        with store.writing():
            note_put_back(store, stored, obstacles)
            taken_back = (ChangeRecord.pipeline == run_pk) & ChangeRecord.taken_back
            ChangeRecord.delete().where(taken_back).execute()


def _detach(left: Obstacles) -> None:
    """Detaches changes that the user has accepted from the step that now runs again. The changes stay recorded."""
    ChangeRecord.update(address=b"", tick=0).where(ChangeRecord.id.in_(list(left))).execute()


def _outlasts_cut(store: Store, entry: JournalRecord) -> bool:
    if entry.kind == "event":
        return "correct" in _data(store, entry)
    if entry.kind in _EFFECTS:
        return entry.state in ("done", "started") and not entry.cleanup
    return entry.kind in ("source", "restore")


def _cut_history(run_pk: int, tick: int) -> None:
    """Deletes the step and block rows from `tick` onwards. The failures and the live log are kept."""
    first, cut_off, end = run_pk * ROW_SPAN, run_pk * ROW_SPAN + tick, (run_pk + 1) * ROW_SPAN
    identifier = RunRecord.select(RunRecord.identifier).where(RunRecord.id == run_pk)
    FailureRecord.update(step_result_id=None).where(
        (FailureRecord.execution_id == identifier) & (FailureRecord.step_result_id >= cut_off)
    ).execute()
    for model in (StepRunRecord, BlockRecord, StepRecord):
        model.delete().where(model.id.between(cut_off, end - 1)).execute()
    for reopened in (StepRunRecord, BlockRecord):
        still_open = reopened.id.between(first, cut_off) & (reopened.end_tick >= tick)
        reopened.update(status="running", finished_at=None, end_tick=None).where(still_open).execute()
