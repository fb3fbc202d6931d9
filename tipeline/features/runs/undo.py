"""Undoing a run: putting its files back, and listing what cannot be put back."""

from collections.abc import Iterator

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
from tipeline.features.runs.moved_home import require_same_home
from tipeline.features.runs.remote import rollback
from tipeline.features.runs.schemas import ChangeNote, ChangeRow, Undone
from tipeline.workflow.problems import UserError

_BUILT_ON = "A later run has finished this item, and needs it."


def undo(store: Store, run: str) -> Undone:
    with lock_run(store, run) as held:
        record = held.record
        with store.reading():
            possible = lookup.can_undo(record)
            targets = [change_row(store, row).target for row in standing_file_changes(record.id)]
        require_same_home(store, record, targets, "undone")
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
            left = _sent(store, record)
            if not changed:
                return Undone([], left)
            retries = list(_retries(record))
            # These have changed no file, but the items that they finished rest on this run's files.
            taken_along = [retry for retry in retries if not retry.undone_at]
            sent_later = [row for retry in taken_along for row in _sent(store, retry)]
            # Mark first: if the undo is interrupted, the run must not be resumed on half-restored files.
            for one in (record, *taken_along):
                lifecycle.mark_undone(one.id)
            for one in (record, *retries):
                drop_journal(one.id)
        stored, obstacles = rollback.put_back(store, record.id, "all")
        note_put_back(store, stored, obstacles)
        needed = built_on(store, record.id)
        with store.reading():
            rows = standing_file_changes(record.id)
            stay = [change_row(store, row) for row in rows if bytes(row.address) in needed]
        left = left_behind(stored, obstacles) + [_noted(row, _BUILT_ON) for row in stay] + left
        wholly = all(row.note == ChangeNote.HOLDS_FILES for row in left)
        for retry in reversed(taken_along):
            forget_undone(store, retry, wholly=wholly and not sent_later)
        forget_undone(store, record, wholly=wholly)
    restored = [msgspec.structs.replace(found.shown, undone=True) for found in stored if found.id not in obstacles]
    return Undone(restored, left + sent_later)


def _retries(record: RunRecord) -> Iterator[RunRecord]:
    while later := lookup.retry_of(record):
        yield (record := later)


def _sent(store: Store, record: RunRecord) -> list[ChangeRow]:
    sent = lookup.changes_of(record).where(ChangeRecord.kind == "external")
    return [_noted(change_row(store, row), "This cannot be undone.") for row in sent]


def _noted(row: ChangeRow, note: str) -> ChangeRow:
    return msgspec.structs.replace(row, note=note)
