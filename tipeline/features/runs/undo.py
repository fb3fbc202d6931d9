"""Undoing a run: putting its files back, and listing what cannot be put back."""

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.journal import ChangeRecord
from tipeline.db.models.runs import RunRecord
from tipeline.features.runs import lifecycle
from tipeline.features.runs.history import lookup
from tipeline.features.runs.history.changes import (
    change_row,
    left_behind,
    note_put_back,
    standing_file_changes,
)
from tipeline.features.runs.history.item_progress import built_on, forget_undone
from tipeline.features.runs.history.snapshot import drop_journal
from tipeline.features.runs.locked_run import lock_run
from tipeline.features.runs.remote import rollback
from tipeline.features.runs.schemas import ChangeNote, ChangeRow, Undone
from tipeline.workflow.problems import UserError

_BUILT_ON = "A later run has finished this item, and needs it."


def undo(store: Store, run: str) -> Undone:
    with lock_run(store, run) as held:
        record = held.record
        with store.reading():
            possible = lookup.can_undo(record)
        if possible:
            rollback.reach(store, record.id)
        with store.writing():
            if record.preview or record.status in ("pending", "paused"):
                raise UserError("A preview has changed nothing." if record.preview else "Cancel the run first.")
            if later := lookup.later_run_in_the_way(record):
                raise UserError(
                    f"The run {later.run_id} has retried this one and builds on its files. Undo that first."
                )
            changed = standing_file_changes(record.id).exists()
            if not changed and record.undone_at:
                raise UserError("This run has been undone already.")
            sent = lookup.changes_of(record).where(ChangeRecord.kind == "external")
            left = [_noted(change_row(store, row), "This cannot be undone.") for row in sent]
            if not changed:
                return Undone([], left)
            # Mark first: if the undo is interrupted, the run must not be resumed on half-restored files.
            lifecycle.mark_undone(record.id)
            chain: RunRecord | None = record
            while chain:
                drop_journal(chain.id)
                chain = lookup.retry_of(chain)
        stored, obstacles = rollback.put_back(store, record.id, "all")
        note_put_back(store, stored, obstacles)
        needed = built_on(store, record.id)
        with store.reading():
            rows = standing_file_changes(record.id)
            stay = [change_row(store, row) for row in rows if bytes(row.address) in needed]
        left = left_behind(stored, obstacles) + [_noted(row, _BUILT_ON) for row in stay] + left
        forget_undone(store, record, wholly=all(row.note == ChangeNote.HOLDS_FILES for row in left))
    restored = [msgspec.structs.replace(found.shown, undone=True) for found in stored if found.id not in obstacles]
    return Undone(restored, left)


def _noted(row: ChangeRow, note: str) -> ChangeRow:
    return msgspec.structs.replace(row, note=note)
