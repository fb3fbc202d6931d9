"""Stateful sessions, such as a browser. A session's steps build on each other, so none can be skipped singly."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from tipeline.engine.basics.control_flow import DependsOn
from tipeline.engine.basics.frames import Block, Execution
from tipeline.engine.basics.sentences import sentence
from tipeline.engine.state.entries import Entries
from tipeline.engine.state.questions import Questions
from tipeline.sdk import Effect, Handle, Row, StepError
from tipeline.workflow.model import SIGN_IN
from tipeline.workflow.sign_in import is_repeatable


@dataclass
class _MissedStep:
    """A step that a replay took from the journal, so that the new session has not been through it."""

    execution: Execution
    repeat: Callable[[Execution], None]
    """Does the step again, on behalf of the step that is given."""
    sends: bool
    declined: bool
    """The step sends, and the user has chosen not to do it again."""


class Sessions:
    def __init__(self, entries: Entries, questions: Questions) -> None:
        self._entries = entries
        self._questions = questions
        self._missed: dict[Handle, deque[_MissedStep]] = defaultdict(deque)
        self._stopped_at: dict[Handle, str] = {}

    def follow_in_preview(self, execution: Execution, effect: Effect, arguments: Row) -> None:
        """In a preview, a session runs until its first step with an outside effect."""
        for handle in (value for value in arguments.values() if isinstance(value, Handle) and value.live):
            if effect is Effect.EXTERNAL:
                self._stopped_at.setdefault(handle, execution.site.step.name)
            elif handle in self._stopped_at:
                raise DependsOn(self._stopped_at[handle])

    def note_missed(
        self, execution: Execution, repeat: Callable[[Execution], None], *, sends: bool, was_asked: bool
    ) -> None:
        assert execution.session
        self._missed[execution.session].append(_MissedStep(execution, repeat, sends, sends and was_asked))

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
            address = self._entries.entry(execution, "session", "session").address
            lines = [f"{one.execution.site.path}: {sentence(one.execution.site.step, {})}" for one in clicks]
            if not self._questions.ask("changed", address, message, execution, lines):
                for one in clicks:
                    one.declined = True
        missed = self._missed[execution.session] = _without_declined(missed, execution)
        while missed:
            try:
                missed[0].repeat(execution)
            except StepError as error:
                error.about("browser", f"Going through “{missed[0].execution.site.step.name}” again failed")
                error.maybe_sent = False  # Not the present step, at any rate.
                raise
            missed.popleft()  # If a later one fails and the run goes on, this one is not done a third time.


def stateful_among(arguments: Row) -> Handle | None:
    return next((value for value in arguments.values() if isinstance(value, Handle) and value.stateful), None)


def effect_in_place(execution: Execution, arguments: Row) -> Effect:
    """The step's effect. Inside “Sign in”, a click only changes the session, and is previewed and repeated as typing
    is.
    """
    step = execution.site.step
    effect = step.action.effect_of(arguments)
    is_session_step = (
        effect is Effect.EXTERNAL and stateful_among(arguments) and _signs_in(execution) and is_repeatable(step)
    )
    return Effect.SESSION if is_session_step else effect


def _signs_in(execution: Execution) -> bool:
    block = execution.block
    while block.owner and block.kind != "item":
        if block.kind == "branch" and block.owner.site.step.action_name == SIGN_IN:
            return True
        block = block.owner.block
    return False


def _without_declined(missed: deque[_MissedStep], present: Execution) -> deque[_MissedStep]:
    """Drop the declined clicks, and the steps on a page that only such a click led to, unless the present step needs
    that page.
    """
    kept: deque[_MissedStep] = deque()
    after_click: list[_MissedStep] = []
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


def _outlasts_page(missed: _MissedStep) -> bool:
    uses_element = "selector" in missed.execution.site.step.action.parameters
    return _signs_in(missed.execution) or not (uses_element or missed.sends)
