"""Reads and updates the rollback records. The run's process restores the files."""

from typing import Literal, TypeAlias

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.features.runs.history import gaps, recovery
from tipeline.features.runs.history.changes import Obstacles, Stored
from tipeline.features.runs.history.endings import add_warnings
from tipeline.features.runs.history.snapshot import load_snapshot, ticks_of
from tipeline.rpc import operation

Leftover: TypeAlias = Literal["unfinished", "cleanup"]


class RecoveryStorage:
    def __init__(self, store: Store, run_pk: int) -> None:
        self._store = store
        self._id = run_pk

    @operation("worker")
    def ticks(self) -> tuple[int | None, int]:
        with self._store.reading():
            return ticks_of(self._id)

    @operation("worker")
    def accept_missing_history(self) -> None:
        with self._store.writing():
            snapshot = load_snapshot(self._store, self._id)
            assert snapshot
            gaps.accept_missing_history(RunRecord.get_by_id(self._id), snapshot)

    @operation("worker")
    def inputs(self) -> dict[str, list[str]]:
        return recovery.inputs(self._store, self._id)

    @operation("worker")
    def accept_stale_inputs(self, paths: list[str]) -> None:
        recovery.accept_stale_inputs(self._store, self._id, paths)

    @operation("worker")
    def changes(self, leftover: Leftover) -> list[Stored]:
        find = recovery.unfinished_changes if leftover == "unfinished" else recovery.cleanup_changes
        return find(self._store, self._id)

    @operation("worker")
    def mark_rolled_back(self, leftover: Leftover, obstacles: Obstacles) -> None:
        """Records which of the `changes` were rolled back. The next attempt tries the remaining changes again."""
        recovery.mark_rolled_back(self._store, self._id, self.changes(leftover), obstacles)

    @operation("worker")
    def drop(self, leftover: Leftover, obstacles: Obstacles) -> None:
        """Deletes the leftover's journal entries. Call it after rolling back the leftover's `changes`."""
        (recovery.drop_unfinished if leftover == "unfinished" else recovery.truncate_journal)(
            self._store, self._id, obstacles
        )

    @operation("worker")
    def warn(self, warnings: list[str]) -> None:
        add_warnings(self._store, self._id, warnings)
