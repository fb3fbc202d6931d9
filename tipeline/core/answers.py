"""The answer to a step's question about its data."""

from typing import TYPE_CHECKING

import msgspec

from tipeline.core.requests import ResumeRequest
from tipeline.engine.asking import Chosen
from tipeline.history.new_runs import record_run
from tipeline.history.plans import Plan, load_plan
from tipeline.history.shapes import Choice, Question
from tipeline.store.assignments import assign_if_set_up, assignment_of
from tipeline.store.runs import Pipeline
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.problems import Refusal

if TYPE_CHECKING:
    from tipeline.core.core import Core


def open_question(pipeline: Pipeline) -> Question | None:
    waits = pipeline.status == "paused" and pipeline.question
    return msgspec.convert(pipeline.question, Question) if waits else None


def choice_of(question: Question | None, request: ResumeRequest, *, remember: bool) -> Choice | None:
    """The choice that the request makes. Refuses a request that does not fit the question."""
    if request.question is not None and request.question != (question and question.key):
        raise Refusal("That question is no longer open. Look at the run again.")
    if question is None or question.kind != "data":
        if request.choice is not None or remember:
            raise Refusal("This run does not wait for the answer to a question about its data.")
        return None
    chosen = next((choice for choice in question.choices if choice.key == request.choice), None)
    if chosen is None and (request.choice is not None or request.answer or request.for_all or remember):
        offered = ", ".join(f"{choice.key} ({choice.label})" for choice in question.choices)
        wrong = "This question needs one of its own answers" if request.choice is None else "There is no such answer"
        raise Refusal(f"{wrong}. The answers are: {offered}.")
    return chosen


def given_in(core: "Core", preview: str) -> list[Chosen]:
    """There are none once retention has removed that preview."""
    with core.store.reading():
        found = Pipeline.get_or_none(Pipeline.identifier == preview, Pipeline.preview)
    plan = load_plan(core.store, found.id) if found else None
    return plan.chosen if plan else []


def preview_again(core: "Core", earlier: Pipeline, plan: Plan) -> str:
    """A preview keeps no journal to go on from, so a new one starts with the answers so far."""
    main = compile_workflow(plan.bundle.sources[plan.bundle.main], core.catalog)
    plan = msgspec.structs.replace(plan, samples=None)
    with core.store.writing():
        new = record_run(core.store, core.catalog, plan, main, earlier.trigger, preview=True)
        if assignment_of(earlier.id):
            assign_if_set_up(core.store, new.id, main.details)
    core.pipelines.launch(new.identifier)
    return str(new.identifier)
