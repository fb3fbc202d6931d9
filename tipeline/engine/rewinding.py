"""Going back to the start of a step that has steps inside, to try it again."""

from dataclasses import replace
from typing import TYPE_CHECKING, Self

from tipeline.engine.trace import Execution
from tipeline.sdk import Handle

if TYPE_CHECKING:
    from tipeline.engine.run import Run


class Checkpoint:
    """Variables, counts and files go back. What was sent cannot, so the next try is told not to send it again."""

    def __init__(self, run: "Run", execution: Execution) -> None:
        self._run = run
        self._execution = execution
        self._scope = execution.block.scope
        self._variables = dict(self._scope)
        self._states = {
            name: value.state() for name, value in self._scope.items() if isinstance(value, Handle) and not value.live
        }
        self._tally = replace(run.tally)
        self.wait = 0.0

    def __enter__(self) -> Self:
        self._run.replay.retrying += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._run.replay.end_retrying()

    def rewind(self) -> None:
        run = self._run
        self._scope.clear()
        self._scope.update(self._variables)
        for name, state in self._states.items():
            self._scope[name] = self._variables[name].from_state(state)
        for name in self._tally.__slots__:
            setattr(run.tally, name, getattr(self._tally, name))
        retry = self._execution.site.step.retry
        run.replay.rewind(self._execution.tick, even_if_sent=bool(retry and retry.even_if_sent))
        run.approvals.rewind(self._execution.tick)
        run.effects.take_back(run.host.journal.changes_from(self._execution.tick, run.timeline.tick))
        run.sleep(self.wait)
