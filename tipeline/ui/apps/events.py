"""An app's events. Each does its reactions in order, waits for every run, and stops at a run that does not succeed."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tipeline.app_document.bindings import reads_of
from tipeline.app_document.document import Reaction
from tipeline.sdk import Row, StepError, display
from tipeline.ui.apps.app_runs import AppRun, AppRuns
from tipeline.ui.apps.page_state import PageState
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import Dialog


class _Step(NamedTuple):
    reaction: Reaction
    chain: tuple[str, ...] = ()
    """The runnables whose completion led to this reaction."""
    extra: Row = {}
    """An extra name for the reaction's bindings: `result` or `error`."""


@dataclass(eq=False)
class _Event:
    source: str
    """The id of the component that fired, or "" for a runnable that the page starts by itself."""
    reactions: Sequence[Reaction]
    entered: Row
    """The components' values when the event began, so that later typing does not change what the event uses."""
    state: Row | None
    """The app's state when the event began, plus the event's own changes. None means the page's live state."""
    steps: deque[_Step] = field(default_factory=deque)
    """The reactions still to do. While the event waits for a run, the first is the reaction that started the run."""
    results: Row = field(default_factory=dict)
    """The results of the event's own runs, by runnable."""
    attempt: AppRun | None = None
    inputs: Row | None = None
    """The inputs of `attempt`, while it waits for its turn to start."""

    @property
    def is_paused(self) -> bool:
        return bool(self.attempt and self.attempt.is_paused)


def _is_repeat(event: _Event, earlier: _Event) -> bool:
    """Whether an event only repeats an earlier event, as a double click does.

    If the earlier event waits for a person, the user may mean to make a second request.
    """
    source = event.source
    return not source or (not earlier.is_paused and earlier.entered.get(source) == event.entered.get(source))


class Events:
    def __init__(self, page: PageState) -> None:
        self._page = page
        self.attempts = AppRuns(page, self._notice)
        self._open: list[_Event] = []

    def is_busy(self, source: str) -> bool:
        return any(event.source == source and not event.is_paused for event in self._open)

    @property
    def has_work_left(self) -> bool:
        """Whether a workflow would still be started if the page stayed open."""
        for event in self._open:
            left = [step.reaction for step in event.steps]
            if event.attempt and event.inputs is None:
                runnable = self._page.page.runnables[event.attempt.name]
                left[:1] = runnable.on_success + runnable.on_error
            if self.does_work(left):
                return True
        return False

    def does_work(self, reactions: Iterable[Reaction]) -> bool:
        """Whether the reactions can lead to a run that is more than a look-up."""
        runnables = self._page.page.runnables
        return not all(runnables[name].only_looks for name in self._page.page.started_by(reactions))

    def keep_only(self, names: set[str]) -> None:
        self._open = [event for event in self._open if not event.attempt or event.attempt.name in names]

    def fire(self, source: str, reactions: Sequence[Reaction]) -> None:
        values = self._page.values
        event = _Event(source, reactions, values.entered(), dict(values.names["state"]) if source else None)
        event.steps.extend(map(_Step, reactions))
        earlier = [other for other in self._open if (other.source, other.reactions) == (source, reactions)]
        if not self.does_work(reactions):  # Only the newest look-up matters.
            self._open = [other for other in self._open if other not in earlier]
        elif not source and self._page.page.runnables[reactions[0].runnable].only_looks:
            self._open = [other for other in self._open if other not in earlier or other.results]
            earlier = []
        elif earlier and _is_repeat(event, earlier[-1]):
            return
        self._open.append(event)
        if any(other in self._open and other.is_paused and other.entered == event.entered for other in earlier):
            text = tr("The same request is still waiting for an answer or an approval.")
            self._ask(event, tr("Start it a second time?"), text, tr("Start another"), lambda: self._advance(event))
        else:
            self._advance(event)

    def _notice(self, attempt: AppRun) -> None:
        """Called when a run has made progress, paused or ended."""
        if attempt.ended and (event := next((event for event in self._open if event.attempt is attempt), None)):
            self._conclude(event, attempt)
        self._start_waiting()

    def _advance(self, event: _Event) -> None:
        try:
            while event in self._open and event.steps:
                step = event.steps[0]
                if step.reaction.type == "run" and step.reaction.runnable not in step.chain:
                    self._prepare(event, step)
                    self._page.changed.emit(("runnables", step.reaction.runnable, "run"))
                    return
                self._react(event, event.steps.popleft())
        except StepError as error:
            self._page.said.emit(error.message, "error")
        self._end(event)

    def _end(self, event: _Event) -> None:
        if event in self._open:
            self._open.remove(event)
            self._page.event_ended.emit()

    def _react(self, event: _Event, step: _Step) -> None:
        page, reaction = self._page, step.reaction
        match reaction.type:
            case "toast":
                page.said.emit(display(self._evaluate(event, step, reaction.message)), reaction.variant)
            case "navigate":
                page.navigated.emit(reaction.page, self._evaluate(event, step, reaction.params))
            case "setState":
                self._set_state(event, step)
            case "run":
                pass  # This runnable led to this reaction, so starting it would loop for ever.
            case other:
                raise StepError(tr("This version cannot “{}”, so what follows it was not done.").format(other))

    def _set_state(self, event: _Event, step: _Step) -> None:
        key, shared = step.reaction.key, self._page.values.names["state"]
        own = {} if event.state is None else event.state
        own[key] = shared.get(key)  # Starts from the shared value, so that a counter misses no other event.
        own[key] = self._evaluate(event, step, step.reaction.value)
        self._page.remember(key, own[key])

    def _evaluate(self, event: _Event, step: _Step, binding: Any) -> Any:
        values, extra = self._page.values, dict(step.extra)
        if "result" in extra and any(path[:2] == ("result", "outputs") for path in reads_of(binding)):
            extra["result"] = {"outputs": extra["result"]} | extra["result"]
        if event.state is not None:
            extra["state"] = event.state
        extra["runnables"] = values.names["runnables"] | event.results
        return values.evaluate(binding, event.entered | extra)

    def _prepare(self, event: _Event, step: _Step) -> None:
        """Evaluates a run's inputs, asks for any confirmation, and queues the run.

        The run gets the same inputs that the confirmation was worded from.
        """

        def line_up() -> None:
            event.inputs = inputs
            self._start_waiting()

        name = step.reaction.runnable
        if (runnable := self._page.page.runnables.get(name)) is None:
            raise StepError(tr("There is no runnable “{}” on this page.").format(name))
        event.attempt = AppRun(name, event.source)
        try:
            inputs, question = self._evaluate(event, step._replace(extra={}), [runnable.inputs, runnable.confirm])
        except StepError as error:
            self.attempts.fail(event.attempt, error.message)
            return
        if question is True or question is None:  # None: the question's text reads a value that is not there yet.
            self._ask(event, tr("Run it now?"), "", tr("Go ahead"), line_up)
        elif question is not False and display(question).strip():
            self._ask(event, display(question), "", tr("Go ahead"), line_up)
        else:
            line_up()

    def _start_waiting(self) -> None:
        """Starts the queued runs. Each runnable has one run at a time, for the oldest event first."""
        for event in list(self._open):
            if event.attempt and event.inputs is not None and not self.attempts.is_running(event.attempt.name):
                inputs, event.inputs = event.inputs, None
                self.attempts.start(event.attempt, inputs)

    def _conclude(self, event: _Event, attempt: AppRun) -> None:
        runnable, outcome = self._page.page.runnables[attempt.name], attempt.outcome
        chain, event.attempt = (*event.steps.popleft().chain, attempt.name), None
        event.results[attempt.name] = {"outputs": outcome.outputs, "isRunning": False, "error": outcome.error}
        if outcome.error:
            event.steps = deque(_Step(reaction, chain, {"error": outcome.error}) for reaction in runnable.on_error)
        elif outcome.outputs is not None:
            following = [_Step(reaction, chain, {"result": outcome.outputs}) for reaction in runnable.on_success]
            event.steps.extendleft(reversed(following))
        failed = outcome.run.items.failed if outcome.run and outcome.run.items and not outcome.error else 0
        is_harmless = runnable.only_looks and not self.does_work(step.reaction for step in event.steps)
        if failed and event.steps and not is_harmless:
            title = f"{counted(failed, tr('{} item failed.'), tr('{} items failed.'))} {tr('Go on all the same?')}"
            self._ask(event, title, "\n".join(outcome.notes), tr("Go on"), lambda: self._advance(event))
        else:
            self._advance(event)

    def _ask(self, event: _Event, title: str, text: str, yes: str, then: Callable[[], object]) -> None:
        """Asks a question, and calls `then` on a yes. A no ends the event."""
        dialog = Dialog(self._page.widget, title, text)
        button = dialog.add_button(yes, dialog.accept)
        # The dialog opens unexpectedly, so a key that was meant for the app must not answer it.
        if event.results or text:
            button.setDefault(False)
        dialog.accepted.connect(lambda: event in self._open and then())
        dialog.rejected.connect(lambda: self._end(event))
        dialog.open()
