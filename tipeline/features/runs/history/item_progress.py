"""The stored progress of failed items in loops with `once`, and how an undo changes that progress."""

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.journal import ChangeRecord, DoneItem
from tipeline.db.models.runs import RunRecord
from tipeline.engine.basics.remembered import ItemProgress
from tipeline.features.runs.history.changes import standing_file_changes, unseal


def packed_progress(progress: ItemProgress) -> bytes:
    return msgspec.json.encode(progress)


def sealed_progress(store: Store, progress: ItemProgress | None) -> bytes | None:
    return store.vault.encrypt(packed_progress(progress)) if progress and progress.steps else None


def progress_of(store: Store, item: DoneItem) -> ItemProgress | None:
    if item.progress is None:
        return None
    return msgspec.json.decode(store.vault.decrypt(bytes(item.progress)), type=ItemProgress)


def deleted_by(store: Store, run: str) -> set[str]:
    rows = standing_file_changes(RunRecord.select(RunRecord.id).where(RunRecord.identifier == run).scalar() or 0)
    changes = (unseal(store, row.data).change for row in rows)
    return {change.target for change in changes if change and change.kind == "delete"}


def put_back_after_sending(store: Store, origin: str) -> dict[tuple[str, str | int], str]:
    """Finds the files restored by undoing runs that had also sent something.

    Maps (path, old digest) to the run id. After an append, the key has the old size in place of the digest.
    """
    with store.reading():
        sent = ChangeRecord.select(ChangeRecord.pipeline).where(ChangeRecord.kind == "external")
        undone = RunRecord.select().where((RunRecord.origin == origin) & RunRecord.undone_at.is_null(False))
        return {
            (change.target, change.before or change.length): run.run_id
            for run in undone
            if sent.where(ChangeRecord.pipeline == run.id).exists()
            for row in ChangeRecord.select().where((ChangeRecord.pipeline == run.id) & ChangeRecord.taken_back)
            if (change := unseal(store, row.data).change) and change.kind in ("replace", "append")
        }


def built_on(store: Store, run_pk: int) -> set[bytes]:
    """Returns the addresses of this run's file steps that a later run continued from and still needs."""
    with store.reading():
        record = RunRecord.get_by_id(run_pk)
        undone = RunRecord.select(RunRecord.identifier).where(RunRecord.undone_at.is_null(False))
        others = (DoneItem.pipeline_identifier != record.identifier) & DoneItem.pipeline_identifier.not_in(undone)
        items = DoneItem.select().where((DoneItem.origin == record.origin) & DoneItem.finished & others)
        found = [progress_of(store, item) for item in items.where(DoneItem.progress.is_null(False))]
    steps = (step for progress in found if progress for step in progress.steps)
    return {step.address for step in steps if step.handed_on and step.run == record.identifier}


def forget_undone(store: Store, record: RunRecord, *, wholly: bool) -> None:
    """Removes an undone run's steps from the stored progress of its items.

    `wholly` means that the undo left nothing behind. The items then return to their state before this run.
    """
    with store.writing():
        changes = ChangeRecord.select(ChangeRecord.address).where(ChangeRecord.pipeline == record.id)
        undone = {bytes(address) for address in changes.where(ChangeRecord.taken_back).scalars()}
        mine = DoneItem.pipeline_identifier == record.identifier
        for item in list(DoneItem.select().where(mine | (DoneItem.origin == record.origin) & ~DoneItem.finished)):
            is_forgotten = wholly and item.pipeline_identifier == record.identifier
            if progress := progress_of(store, item):
                gone = [step for step in progress.steps if step.run == record.identifier and step.address in undone]
                # The files that the run read before those changes are restored, so the reads can run again.
                gone += [step for step in progress.steps if gone and step.kind == "reads" and step.run == gone[0].run]
                progress.steps = [step for step in progress.steps if step not in gone]
                item.progress = sealed_progress(store, progress)
            if item.progress is None and (is_forgotten or item.failed):
                item.delete_instance()
            elif progress:
                if is_forgotten:
                    item.finished, item.failed = False, True
                item.save()
