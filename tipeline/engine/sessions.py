"""Sessions that steps bring into a state, such as a browser. No step of one can be skipped singly."""

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tipeline.engine.context import StepContext, Work
from tipeline.engine.control_flow import DependsOn
from tipeline.engine.frames import Block, Execution
from tipeline.engine.sentences import sentence
from tipeline.sdk import Effect, Handle, Row, StepError
from tipeline.workflow.model import SIGN_IN
from tipeline.workflow.sign_in import is_repeatable

if TYPE_CHECKING:
    from tipeline.engine.run import Run


@dataclass
class _Missed:
    """A step that a replay took from the journal, so that the new session has not been through it."""

    execution: Execution
    work: Work
    sends: bool
    declined: bool
    """It sends, and the user has said not to do it again."""


class Sessions:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._missed: dict[Handle, deque[_Missed]] = defaultdict(deque)
        self._spent: dict[Handle, str] = {}

    def follow_in_preview(self, execution: Execution, effect: Effect, arguments: Row) -> None:
        """A session runs until its first outside step."""
        for handle in (value for value in arguments.values() if isinstance(value, Handle) and value.live):
            if effect is Effect.EXTERNAL:
                self._spent.setdefault(handle, execution.site.step.name)
            elif handle in self._spent:
                raise DependsOn(self._spent[handle])

    def note_missed(self, execution: Execution, work: Work, *, sends: bool, was_asked: bool) -> None:
        assert execution.session
        self._missed[execution.session].append(_Missed(execution, work, sends, sends and was_asked))

    def lacks_page(self, execution: Execution) -> bool:
        """Whether the step needs the page that a skipped click led to. A retry then takes its earlier result."""
        if execution.session and not (_opens_page(execution) or _signs_in(execution)):
            for one in reversed(self._missed[execution.session]):
                if one.declined or _opens_page(one.execution):
                    return one.declined
        return False

    def item_ended(self, item: Block) -> None:
        for missed in self._missed.values():
            while missed and missed[-1].execution.tick > item.tick:
                missed.pop()

    def catch_up(self, execution: Execution) -> None:
        """Before the first step that really runs: set the session up again, and restart its unfinished item."""
        if not execution.session or not (missed := self._missed.get(execution.session)):
            return
        if clicks := [one for one in missed if one.sends and not one.declined]:
            message = (
                "The browser is a new one, and these steps were done in the old one. Doing them again may send "
                "something twice. If you skip them, the browser only goes to the pages and fills them in again."
            )
            address = self._run.replay.entry(execution, "session", "session").address
            lines = [f"{one.execution.site.path}: {sentence(one.execution.site.step, {})}" for one in clicks]
            if not self._run.replay.ask("changed", address, message, execution, lines):
                for one in clicks:
                    one.declined = True
        missed = self._missed[execution.session] = _without_declined(missed, execution)
        while missed:
            context = StepContext(self._run, execution)
            try:
                missed[0].work(context)
            except StepError as error:
                error.about("browser", f"Going through “{missed[0].execution.site.step.name}” again failed")
                error.maybe_sent = False  # Not the present step, at any rate.
                raise
            finally:
                context.close()
            missed.popleft()  # If a later one fails and the run goes on, this one is not done a third time.


def steered_among(arguments: Row) -> Handle | None:
    return next((value for value in arguments.values() if isinstance(value, Handle) and value.steered), None)


def effect_in_place(execution: Execution, arguments: Row) -> Effect:
    """Inside “Sign in”, a click only steers the session: it is previewed and repeated as typing is."""
    step = execution.site.step
    effect = step.action.effect_of(arguments)
    steers = effect is Effect.EXTERNAL and steered_among(arguments) and _signs_in(execution) and is_repeatable(step)
    return Effect.SESSION if steers else effect


def _signs_in(execution: Execution) -> bool:
    block = execution.block
    while block.owner and block.kind != "item":
        if block.kind == "branch" and block.owner.site.step.action_name == SIGN_IN:
            return True
        block = block.owner.block
    return False


def _without_declined(missed: deque[_Missed], present: Execution) -> deque[_Missed]:
    """The steps on a page that only such a click led to go as well, unless the present step needs that page."""
    kept: deque[_Missed] = deque()
    after_click: list[_Missed] = []
    clicked = False
    for one in missed:
        if _opens_page(one.execution):
            kept += filter(_outlasts_page, after_click)
            after_click, clicked = [], False
        if one.declined:
            clicked = True
        else:
            (after_click if clicked else kept).append(one)
    kept += filter(_outlasts_page, after_click) if _opens_page(present) else after_click
    return kept


def _opens_page(execution: Execution) -> bool:
    return execution.site.step.action_name in ("browser.goTo", "browser.setContent")


def _outlasts_page(missed: _Missed) -> bool:
    uses_element = "selector" in missed.execution.site.step.action.parameters
    return _signs_in(missed.execution) or not (uses_element or missed.sends)
