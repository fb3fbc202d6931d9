"""Puts a step's file changes on record before they are made, and rolls recorded changes back."""

from collections.abc import Sequence
from pathlib import Path

from tipeline.engine.basics.control_flow import ActionFailed, ErrorInfo
from tipeline.engine.basics.frames import Execution
from tipeline.engine.effects.context import StepContext
from tipeline.engine.effects.numbering import Numbering
from tipeline.engine.effects.overwrites import OverwriteCheck
from tipeline.engine.files.changes import Change, rollback_changes
from tipeline.engine.files.filesystem import Overlay
from tipeline.engine.host import Journal, JournalEntry
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Row


class JournalLedger:
    """Puts the barrier before each of a step's file changes."""

    def __init__(
        self, journal: Journal, entry: JournalEntry, execution: Execution, origin: Row, *, preview: bool
    ) -> None:
        self._origin = origin
        self._journal = journal
        self._entry = entry
        self._execution = execution
        self._preview = preview

    def keep(self, real: Path, digest: str) -> bool:
        return self._journal.keep(real, digest)

    def intend(self, changes: Sequence[Change]) -> None:
        self._journal.add_changes(self._entry, self._execution, changes)
        if not self._preview:
            self._entry.state = "started"
            self._journal.write(self._entry, self._origin)
            self._journal.commit(sync=True)


class FileRollback:
    def __init__(self, shared: SharedState, lane: Lane, numbering: Numbering, overwrites: OverwriteCheck) -> None:
        self._shared = shared
        self._lane = lane
        self._numbering = numbering
        self._overwrites = overwrites
        self._journal = shared.host.journal
        self._restorations = 0

    def rollback(self, changes: Sequence[Change], after: ErrorInfo | None = None) -> None:
        """Roll changes back. If a change has to stay, the run fails: later steps would build on a half-written file."""
        left = {}
        for change, obstacle in rollback_changes(
            self._shared.volume, changes, self._journal.kept, self._shared.scratch
        ):
            if obstacle:
                left[change.target] = obstacle
            else:  # Noted at once: after a kill, an older state of the file would look like someone else's.
                self._journal.mark_rolled_back([change])
                for path in change.paths:
                    self._numbering.note_own_change(Path(path))
                self._journal.commit()
        if left:
            message = " ".join(f"The change to {path} could not be taken back. {why}" for path, why in left.items())
            cause = after.message if after else "The step did not finish."
            raise ActionFailed(ErrorInfo(message, cause, "Put the file right by hand, then retry the run.", fatal=True))

    def restore(self, execution: Execution, wanted: Overlay, rolled_back: Sequence[JournalEntry]) -> None:
        """Roll back an earlier run's file changes. The rollback is recorded as a change of this run."""
        self._restorations += 1
        entry = self._lane.entries.entry(
            execution, f"restore{self._shared.config.attempt}.{self._restorations}", "restore"
        )
        context = StepContext(
            self._shared, self._lane, execution, JournalLedger(self._journal, entry, execution, {}, preview=False)
        )
        try:
            context.files.restore(wanted)
        except BaseException:
            self.rollback(context.files.changes[::-1])
            raise
        finally:
            context.close()
        for change in context.files.changes:
            self._overwrites.note_change(None, change)
            self._numbering.note_own_change(Path(change.target))
        with self._journal.together():
            for earlier in rolled_back:
                self._journal.mark(earlier, "undone")
            entry.state = "done"
            self._journal.write(entry, {})
        self._journal.commit()
