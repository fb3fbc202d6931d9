"""An action's question about its data: answered from what the user has said, or put to the user."""

from typing import TYPE_CHECKING

import msgspec

from tipeline.engine.control_flow import Asked, Canceled
from tipeline.engine.frames import Execution
from tipeline.sdk import Effect, Question
from tipeline.workflow.serialization import pack
from tipeline.workflow.step_edits import step_content

if TYPE_CHECKING:
    from tipeline.engine.run import Run


class Chosen(msgspec.Struct):
    """An answer. It lasts as long as the run and its retries, since a step that only calculates asks in each replay."""

    question: str
    """A keyed digest of the step and of all that the question says."""
    choice: str
    topic: str | None = None
    """A keyed digest of the step and the topic, if the answer is also for later questions."""


def answer_to(run: "Run", execution: Execution, question: Question, *, has_read_files: bool) -> str:
    site, digest = execution.site, run.host.journal.digest
    about = [site.workflow.source.origin, site.step.identifier, question.topic]
    labels = {choice.key: choice.label for choice in question.choices}
    stand_ins = {key: digest(pack(key)).hex()[:8] for key in labels}
    offered = {spelling: key for key, stand_in in stand_ins.items() for spelling in (key, stand_in)}
    key = digest(pack([*about, question.message, question.rows, labels])).hex()
    topic = digest(pack(about)).hex()
    exact = [chosen for chosen in run.setting.chosen if chosen.question == key]
    # The oldest comes first, so that a newer answer changes nothing in a replay.
    general = [chosen for chosen in run.setting.chosen if chosen.topic == topic and chosen.choice in offered]
    if found := exact or general:
        return offered[found[0].choice]
    if run.timeline.canceled_here():
        raise Canceled(execution.tick)
    raise Asked(
        "data", key, question.message, site.step.name, execution.block.label,
        question=question, site=site, stand_ins=stand_ins, step_digest=digest(step_content(site.step)).hex(),
        topic=topic, rereads=has_read_files or site.step.action.effect is Effect.READS,
    )  # fmt: skip
