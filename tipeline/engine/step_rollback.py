"""Going back to the start of a step that has steps inside, to try it again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from tipeline.engine.control_flow import ActionFailed
from tipeline.engine.frames import Execution
from tipeline.sdk import Handle, Row

if TYPE_CHECKING:
    from tipeline.engine.run import Run


class Checkpoint:
    """Variables, counts and files go back. What was sent cannot, so the next try is told not to send it again."""

    def __init__(self, run: "Run", execution: Execution) -> None:
        self._run = run
        self._execution = execution
        self._scope = execution.block.scope
        self._variables = dict(self._scope)
        self._scope.share(*self._variables)
        self._handles: dict[int, tuple[Handle, Any, Mapping[str, str]]] = {}
        self._serial = next(Handle.serials)
        self._files = dict(run.overwriting.files)
        self._tally = replace(run.tally)
        self.wait = 0.0

    def __enter__(self) -> Self:
        self._run.checkpoints.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._run.checkpoints.pop()
        if not self._run.checkpoints:
            self._run.replay.end_retrying()
            self._run.globals.end_retrying()

    def keep_handles(self, arguments: Row) -> None:
        """Before a step can change them, wherever they are held: a caller's workbook may come in a list."""
        for value in arguments.values():
            is_older = isinstance(value, Handle) and not value.live and value.serial < self._serial
            if is_older and value.serial not in self._handles:
                self._handles[value.serial] = (value, value.state(), value.opened_from)

    def rewind(self) -> None:
        run = self._run
        self._scope.clear()
        self._scope.update(self._variables)
        for handle, state, opened_from in self._handles.values():
            handle.restore(state)
            handle.note_files(opened_from)
        run.overwriting.files = dict(self._files)
        for name in self._tally.__slots__:
            setattr(run.tally, name, getattr(self._tally, name))
        tick, retry = self._execution.tick, self._execution.site.step.retry
        run.replay.reopen_files(tick)
        try:
            run.effects.take_back(run.host.journal.changes_from(tick, run.timeline.tick))
        except ActionFailed:
            left = {change.id for change in run.host.journal.changes_from(tick, run.timeline.tick)}
            run.replay.rewind(tick, left, even_if_sent=False)
            raise
        run.replay.rewind(tick, set(), even_if_sent=bool(retry and retry.even_if_sent))
        run.edits.rewind(tick)
        run.approvals.rewind(tick)
        run.sleep(self.wait)
