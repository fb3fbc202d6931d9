"""Sessions that steps bring into a state, such as a browser. No step of one can be skipped singly."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tipeline.engine.context import StepContext, Work
from tipeline.engine.signals import DependsOn
from tipeline.engine.trace import Block, Execution
from tipeline.sdk import Effect, Handle, Row, StepError
from tipeline.workflow.model import descend

if TYPE_CHECKING:
    from tipeline.engine.run import Run


@dataclass
class _Missed:
    """A step that a replay took from the journal, so that the new session has not been through it."""

    execution: Execution
    work: Work
    sends: bool


class Sessions:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._missed: dict[Handle, list[_Missed]] = defaultdict(list)
        self._spent: dict[Handle, str] = {}

    def follow_in_preview(self, execution: Execution, effect: Effect, arguments: Row) -> None:
        """A session runs until its first outside step."""
        for handle in (value for value in arguments.values() if isinstance(value, Handle) and value.live):
            if effect is Effect.EXTERNAL:
                self._spent.setdefault(handle, execution.site.step.name)
            elif handle in self._spent:
                raise DependsOn(self._spent[handle])

    def note_missed(self, execution: Execution, work: Work, *, sends: bool) -> None:
        assert execution.session
        self._missed[execution.session].append(_Missed(execution, work, sends))

    def item_ended(self, item: Block) -> None:
        for missed in self._missed.values():
            while missed and missed[-1].execution.tick > item.tick:
                missed.pop()

    def catch_up(self, execution: Execution) -> None:
        """Before the first step that really runs: set the session up again, and restart its unfinished item."""
        missed = self._missed.get(execution.session) if execution.session else None
        if not missed:
            return
        if clicks := [one for one in missed if one.sends and not is_set_up(one.execution)]:
            message = (
                "The browser has to go through these steps again to get back to where it was, "
                "although they have been done. If you skip them, the run goes on from the page before them."
            )
            address = self._run.replay.entry(execution, "session", "session").address
            if not self._run.replay.ask(
                "changed", address, message, execution, [one.execution.site.path for one in clicks]
            ):
                del missed[missed.index(clicks[0]) :]
        for one in missed:
            context = StepContext(self._run, execution)
            try:
                one.work(context)
            except StepError as error:
                error.about("browser", f"Going through “{one.execution.site.step.name}” again failed")
                error.maybe_sent = False  # Not the present step, at any rate.
                raise
            finally:
                context.close()
        missed.clear()


def steered_among(arguments: Row) -> Handle | None:
    return next((value for value in arguments.values() if isinstance(value, Handle) and value.steered), None)


def is_set_up(execution: Execution) -> bool:
    """Whether the step prepares the session, as logging in does: it comes before a loop of items that use it."""
    group = execution.site.step.action_name.partition(".")[0]
    place: Execution | None = execution
    while place:
        for step in descend(place.block.steps[place.position + 1 :]):
            users = (inner.action_name.partition(".")[0] for inner in descend(step.body))
            if step.is_labelled_loop and not {group, "subtask"}.isdisjoint(users):
                return True
        place = None if place.block.kind in ("item", "pass") else place.block.owner
    return False
