"""Questions to the user. Each is answered from what the user has already said, or else pauses the run."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from tipeline.engine.basics.control_flow import Canceled, Paused
from tipeline.engine.basics.frames import CallSite, Execution
from tipeline.engine.basics.sentences import differences, values_of
from tipeline.engine.host import Journal, JournalEntry
from tipeline.engine.state.config import Answers, RunConfig
from tipeline.engine.state.timeline import Timeline
from tipeline.sdk import Effect, Question, Row, display
from tipeline.workflow.serialization import pack
from tipeline.workflow.step_edits import step_content

TAKEN_OUT = "was done by an earlier run, but what it added is no longer in the file"

_NEW_VALUES = (
    " If you skip it, the later steps still use the new values, so they may record what was not sent. To finish with "
    "the values that were sent, cancel this run, put those values back, and retry."
)
_TWICE = (
    " If the step adds to the cell or takes from it, as with a balance, doing it again counts this item twice. "
    "Skip it, unless the file lacks the first change."
)
_MOST_DIFFERENCES = 20


@dataclass(eq=False, kw_only=True)
class Asked(Paused):
    """An action has a question about its data."""

    question: Question
    site: CallSite
    stand_ins: dict[str, str]
    """For each choice's key, a digest that answers as well, in case the key has to be hidden."""
    step_digest: str
    topic: str
    rereads: bool
    """The step has read something itself, and so will again when it starts anew."""


class Questions:
    def __init__(self, config: RunConfig, journal: Journal, answers: Answers, timeline: Timeline) -> None:
        self._config = config
        self._journal = journal
        self._answers = answers
        self._timeline = timeline

    def ask(
        self,
        kind: Literal["unknown", "changed", "labels", "stale"],
        address: bytes,
        message: str,
        execution: Execution,
        lines: Sequence[str] = (),
    ) -> bool:
        """Whether the user wants the step done again. Pauses the run if they have yet to say."""
        answer = self._answers.take(kind, address.hex())
        if answer is None and self._timeline.canceled_here():
            raise Canceled(self._timeline.tick)
        if answer is None:
            raise Paused(kind, address.hex(), message, execution.site.step.name, execution.block.label, list(lines))
        return answer == "retry"

    def ask_changed(self, execution: Execution, entry: JournalEntry, reason: str, earlier: Row | None = None) -> bool:
        """Whether to do a step again that was done before. `earlier` is the outcome that the step had then."""
        then = earlier.get("shown") if earlier and execution.shown else None
        lines = list(islice(differences(then, execution.shown), _MOST_DIFFERENCES)) if then else []
        later = ""
        if earlier and entry.kind == "external":
            later = _NEW_VALUES
        elif (
            earlier
            and execution.update
            and any(any(map(str.isdigit, display(cell))) for cell in execution.update["values"].values())
        ):
            later = _TWICE
        message = f"{_named(execution)} {reason.rstrip('.')}.{later}"
        return self.ask("changed", entry.address, message, execution, lines)

    def ask_unknown(self, execution: Execution, entry: JournalEntry, fingerprint: bytes | None, earlier: Row) -> bool:
        message = f"{_named(execution)} may or may not have got through. Check, then say what to do."
        then = earlier.get("shown")
        lines = list(differences(then, execution.shown)) if then and execution.shown else []
        if fingerprint not in (None, entry.fingerprint):
            message += " It had other values then. If you skip it, the later steps still use the new ones."
            if not self._journal.inherited and entry.address not in self._journal.own:
                message += " To keep a number that it drew, cancel this run and retry the run that began the item."
        return self.ask("unknown", entry.address, message, execution, [*lines, *values_of(then)][:_MOST_DIFFERENCES])

    def choose(self, execution: Execution, question: Question, *, has_read_files: bool = False) -> str:
        """The key of the choice that the user has made. Pauses the run if the user has yet to choose."""
        site, digest = execution.site, self._journal.digest
        about = [site.workflow.source.origin, site.step.identifier, question.topic]
        labels = {choice.key: choice.label for choice in question.choices}
        stand_ins = {key: digest(pack(key)).hex()[:8] for key in labels}
        offered = {spelling: key for key, stand_in in stand_ins.items() for spelling in (key, stand_in)}
        key = digest(pack([*about, question.message, question.rows, labels])).hex()
        topic = digest(pack(about)).hex()
        exact = [chosen for chosen in self._config.chosen if chosen.question == key]
        # The oldest comes first, so that a newer answer changes nothing in a replay.
        general = [chosen for chosen in self._config.chosen if chosen.topic == topic and chosen.choice in offered]
        if found := exact or general:
            return offered[found[0].choice]
        if self._timeline.canceled_here():
            raise Canceled(execution.tick)
        raise Asked(
            "data", key, question.message, site.step.name, execution.block.label,
            question=question, site=site, stand_ins=stand_ins, step_digest=digest(step_content(site.step)).hex(),
            topic=topic, rereads=has_read_files or site.step.action.effect is Effect.READS,
        )  # fmt: skip


def _named(execution: Execution) -> str:
    label = execution.block.label
    return f"“{execution.site.step.name}”" + (f" for {label}" if label else "")
