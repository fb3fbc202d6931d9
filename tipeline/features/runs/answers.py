"""The answer to a step's question about its data."""

from typing import TYPE_CHECKING

import msgspec

from tipeline.db.models.assignments import assign_if_set_up, assignment_of
from tipeline.db.models.runs import RunRecord
from tipeline.engine.asking import Chosen
from tipeline.features.runs.history.new_runs import record_run
from tipeline.features.runs.history.snapshot import RunSnapshot, load_snapshot
from tipeline.features.runs.requests import ResumeRequest
from tipeline.features.runs.schemas import RunChoice, RunQuestion
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.problems import UserError

if TYPE_CHECKING:
    from tipeline.services import Services


def open_question(record: RunRecord) -> RunQuestion | None:
    waits = record.status == "paused" and record.question
    return msgspec.convert(record.question, RunQuestion) if waits else None


def choice_of(question: RunQuestion | None, request: ResumeRequest, *, remember: bool) -> RunChoice | None:
    """The choice that the request makes. Refuses a request that does not fit the question."""
    if request.question is not None and request.question != (question and question.key):
        raise UserError("That question is no longer open. Look at the run again.")
    if question is None or question.kind != "data":
        if request.choice is not None or remember:
            raise UserError("This run does not wait for the answer to a question about its data.")
        return None
    chosen = next((choice for choice in question.choices if choice.key == request.choice), None)
    if chosen is None and (request.choice is not None or request.answer or request.for_all or remember):
        offered = ", ".join(f"{choice.key} ({choice.label})" for choice in question.choices)
        wrong = "This question needs one of its own answers" if request.choice is None else "There is no such answer"
        raise UserError(f"{wrong}. The answers are: {offered}.")
    return chosen


def given_in(services: "Services", preview: str) -> list[Chosen]:
    """There are none once retention has removed that preview."""
    with services.store.reading():
        found = RunRecord.get_or_none(RunRecord.identifier == preview, RunRecord.preview)
    plan = load_snapshot(services.store, found.id) if found else None
    return plan.chosen if plan else []


def preview_again(services: "Services", earlier: RunRecord, plan: RunSnapshot) -> str:
    """A preview keeps no journal to go on from, so a new one starts with the answers so far."""
    main = compile_workflow(plan.bundle.sources[plan.bundle.main], services.catalog)
    plan = msgspec.structs.replace(plan, samples=None)
    with services.store.writing():
        new = record_run(services.store, services.catalog, plan, main, earlier.trigger, preview=True)
        if assignment_of(earlier.id):
            assign_if_set_up(services.store, new.id, main.details)
    services.runs.launch(new.identifier)
    return str(new.identifier)
