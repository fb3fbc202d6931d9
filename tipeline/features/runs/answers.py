"""The answer to a step's question about its data."""

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.engine.state.config import Chosen
from tipeline.features.runs.history.new_runs import record_run
from tipeline.features.runs.history.snapshot import RunSnapshot, load_snapshot
from tipeline.features.runs.launcher import Launcher
from tipeline.features.runs.requests import ResumeRequest
from tipeline.features.runs.schemas import RunChoice, RunQuestion
from tipeline.features.runs.worker_queue import assign_if_set_up, assignment_of
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import UserError


def open_question(record: RunRecord) -> RunQuestion | None:
    waits = record.status == "paused" and record.question
    return msgspec.convert(record.question, RunQuestion) if waits else None


def choice_of(question: RunQuestion | None, request: ResumeRequest, *, remember: bool) -> RunChoice | None:
    """Returns the choice that the request selects. Refuses a request that does not fit the question."""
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


def given_in(store: Store, preview: str) -> list[Chosen]:
    """Returns the answers given in a preview, or an empty list once retention has removed the preview."""
    with store.reading():
        found = RunRecord.get_or_none(RunRecord.identifier == preview, RunRecord.preview)
    snapshot = load_snapshot(store, found.id) if found else None
    return snapshot.chosen if snapshot else []


def preview_again(
    store: Store, catalog: Catalog, launcher: Launcher, earlier: RunRecord, snapshot: RunSnapshot, *, actor: str | None
) -> str:
    """Starts a new preview with the answers so far, because a preview keeps no journal to resume from."""
    main = compile_workflow(snapshot.bundle.sources[snapshot.bundle.main], catalog)
    snapshot = msgspec.structs.replace(snapshot, samples=None)
    with store.writing():
        new = record_run(store, catalog, snapshot, main, earlier.trigger, preview=True, actor=actor)
        if assignment_of(earlier.id):
            assign_if_set_up(store, new.id, main.details)
    launcher.launch_pending(new.identifier)
    return str(new.identifier)
