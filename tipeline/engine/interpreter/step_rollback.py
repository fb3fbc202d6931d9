"""Going back to the start of a step that has steps inside, to try it again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tipeline.engine.basics.control_flow import ActionFailed
from tipeline.engine.basics.frames import Execution
from tipeline.engine.effects.file_rollback import FileRollback
from tipeline.engine.effects.lost_writes import LostWrites
from tipeline.engine.effects.overwrites import OverwriteCheck
from tipeline.engine.effects.own_writes import OwnWrites
from tipeline.engine.effects.replay import Replay
from tipeline.engine.effects.workbook_edits import WorkbookEdits
from tipeline.engine.state.lane import Checkpoint, Lane
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.approvals import ApprovalSteps
from tipeline.engine.variables.globals import Globals


class StepRollback:
    """Goes back to the start of a step: variables, counts and files. What was sent stays, and is not sent again."""

    def __init__(
        self,
        shared: SharedState,
        lane: Lane,
        overwrites: OverwriteCheck,
        own_writes: OwnWrites,
        lost_writes: LostWrites,
        file_rollback: FileRollback,
        edits: WorkbookEdits,
        replay: Replay,
        approvals: ApprovalSteps,
        globals_: Globals,
    ) -> None:
        self._shared = shared
        self._lane = lane
        self._overwrites = overwrites
        self._file_rollback = file_rollback
        self._own_writes = own_writes
        self._lost_writes = lost_writes
        self._edits = edits
        self._replay = replay
        self._approvals = approvals
        self._globals = globals_
        self._timeline = lane.timeline
        self._journal = shared.host.journal

    @contextmanager
    def checkpoint(self, execution: Execution) -> Iterator[Callable[[float], None]]:
        """Yields a function that goes back to this point, and then waits for the given seconds."""
        checkpoint, files = Checkpoint(execution.block.scope, self._shared.tally), dict(self._overwrites.files)

        def go_back(wait: float) -> None:
            checkpoint.restore()
            self._overwrites.files = dict(files)
            self._rollback_effects(execution)
            self._lane.sleep(wait)

        self._lane.checkpoints.append(checkpoint)
        try:
            yield go_back
        finally:
            self._lane.checkpoints.pop()
            if not self._lane.checkpoints:
                self._replay.end_retrying()
                self._globals.end_retrying()

    def _rollback_effects(self, execution: Execution) -> None:
        tick, retry = execution.tick, execution.site.step.retry
        self._replay.reopen_files(tick)
        try:
            self._file_rollback.rollback(self._journal.changes_from(tick, self._timeline.tick))
        except ActionFailed:
            left = {change.id for change in self._journal.changes_from(tick, self._timeline.tick)}
            self._replay.rollback(tick, left, even_if_sent=False)
            raise
        self._replay.rollback(tick, set(), even_if_sent=bool(retry and retry.even_if_sent))
        self._edits.rollback(tick)
        self._own_writes.rollback(tick)
        self._lost_writes.rollback(tick)
        self._approvals.rollback(tick)
