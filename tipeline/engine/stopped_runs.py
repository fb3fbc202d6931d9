"""A run that stops after some items has what they collected, such as rows for a workbook, only in its journal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from tipeline.engine.asking import answer_to
from tipeline.engine.frames import Execution
from tipeline.engine.remembered import StoppedRun
from tipeline.sdk import Choice, Question
from tipeline.workflow.checks import may_have_effect
from tipeline.workflow.data_flow import collected_by, influenced_by, names_read, names_set
from tipeline.workflow.model import Step, descend

if TYPE_CHECKING:
    from tipeline.engine.run import Run


def confirm_skipping(run: "Run", loop: Execution, stopped: StoppedRun) -> None:
    """Ask before a loop with `once` skips that run's items, if a later step writes or sends what they collected."""
    if step := user_of_results(run, loop, with_finally=stopped.is_interrupted):
        message = (
            f"The run {stopped.run_id} did some of these items and then stopped, so “{step.name}” may lack them. "
            "To have them in it, cancel this run, and resume or retry that one."
        )
        question = Question("done by a stopped run", message, [Choice("skip", "Go on without them")])
        answer_to(run, loop, question, has_read_files=False)


def user_of_results(run: "Run", loop: Execution, *, with_finally: bool, names: Iterable[str] = ()) -> Step | None:
    """The first step after the loop that writes or sends what its items have collected, in these or any variables."""
    places, workflows = list(loop.lineage()), run.setting.workflows
    later = [step for place in places for step in place.block.steps[place.position + 1 :]]
    later += workflows[0].sections["finally"] if with_finally else []
    outputs = (names_set(place.site.step) for place in places if place.site.step.action_name == "subtask.exec")
    collected = influenced_by(set(names or collected_by(loop.site.step)).union(*outputs), workflows)
    return next((step for step in descend(later) if may_have_effect(step) and names_read(step) & collected), None)
