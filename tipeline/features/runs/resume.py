"""Going on with a stopped run: what is checked and prepared before its process starts."""

from pathlib import Path

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.journal import ApprovalRecord
from tipeline.db.models.runs import RunRecord
from tipeline.engine.state.config import Chosen
from tipeline.features.actors import user_name
from tipeline.features.runs import answers, lifecycle, remembered_answers
from tipeline.features.runs.history import lookup, recovery
from tipeline.features.runs.history.snapshot import RunSnapshot, load_snapshot, save_snapshot, ticks_of
from tipeline.features.runs.launcher import Launcher
from tipeline.features.runs.locked_run import lock_run
from tipeline.features.runs.moved_home import require_same_home
from tipeline.features.runs.process.messages import Continuation
from tipeline.features.runs.requests import ResumeRequest
from tipeline.features.runs.schemas import RESTORED
from tipeline.sdk import Row, StepError, choices_hint
from tipeline.workflow.checks import known_names
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.inputs import accept_value, check_percent_sign
from tipeline.workflow.model import Catalog, Workflow
from tipeline.workflow.problems import InvalidWorkflow, UserError
from tipeline.workflow.secrets import looks_secret
from tipeline.workflow.variables import Variable

_BEFORE_ANY_STEP = ("inputs", "unfinished", "cleanup", RESTORED)
"""The keys of the questions that a run's process asks while it recovers what an earlier attempt left."""


def resume(
    store: Store,
    catalog: Catalog,
    launcher: Launcher,
    run: str,
    request: ResumeRequest,
    *,
    remember: bool = False,
    actor: str | None,
) -> str:
    with lock_run(store, run) as held:
        record = held.record
        question = answers.open_question(record)
        choice = answers.choice_of(question, request, remember=remember)
        snapshot = snapshot_to_continue(store, record, "resumed")
        if gone := [p for each in _workflows(catalog, snapshot) for p in each.problems if p.severity == "unavailable"]:
            raise InvalidWorkflow(gone)
        corrections = _corrections(catalog, snapshot, request)
        kind, key = (question.kind, question.key) if question else ("unknown", None)
        if request.answer == "retry" and kind == "stale":
            raise UserError("This run cannot read its data again. Retry it instead, or go on with what it read.")
        if request.answer == "skip" and kind == "labels":
            raise UserError("These items can only be accepted. To leave them out, cancel the run and correct the data.")
        if question and choice:
            if remember:
                remembered_answers.remember(store, catalog, snapshot, question, choice)
            topic = question.topic if request.for_all or remember else None
            snapshot.chosen.append(Chosen(question.key, choice.key, topic))
        snapshot.breakpoints = None  # Nobody is stepping through it any more.
        if record.preview:
            snapshot.inputs |= corrections
            return answers.preview_again(store, catalog, launcher, record, snapshot, actor=actor)
        with store.writing():
            given = ApprovalRecord.select(ApprovalRecord.address).where(
                (ApprovalRecord.pipeline == record.id) & ApprovalRecord.approved
            )
            approved = kind == "approval" and key in {bytes(address).hex() for address in given.scalars()}
            resume_tick, recorded = ticks_of(record.id)
            snapshot.corrections |= corrections
            if resume_tick == 0 or not recorded:
                snapshot.inputs |= corrections
            save_snapshot(store, record.id, snapshot)
            if corrections or record.status != "paused":
                recovery.add_corrections(store, record, corrections, user_name(actor))
            lifecycle.begin_next_attempt(record.id)
        how = Continuation(
            # A question about data invites correcting a file, which an earlier step may have read already.
            resuming=record.status != "paused" or key in _BEFORE_ANY_STEP or kind == "data",
            approved=approved,
            question_kind=kind if request.answer else None,
            question_key=key,
            answer=request.answer,
            for_all=request.for_all,
        )
        launcher.launch(held, how)
        return str(record.identifier)


def variables_to_correct(store: Store, catalog: Catalog, run: str) -> list[Variable]:
    with store.reading():
        record = lookup.find_run(run)
    if (snapshot := load_snapshot(store, record.id)) is None:
        return []
    given = snapshot.inputs | snapshot.corrections
    return [
        msgspec.structs.replace(v, value=None if v.secret or looks_secret(v.name) else given.get(v.name, v.value))
        for v in _workflows(catalog, snapshot)[0].variables.values()
        if v.is_asked_for
    ]


def snapshot_to_continue(store: Store, record: RunRecord, done: str) -> RunSnapshot:
    """The run's snapshot, if the run can be resumed or retried."""
    with store.reading():
        possible = (lookup.can_resume if done == "resumed" else lookup.can_retry)(record)
        possible |= done == "resumed" and record.preview and record.status == "paused"
        later = lookup.retry_of(record)
    if possible and (snapshot := load_snapshot(store, record.id)):
        require_same_home(store, record, (source.folder for source in snapshot.bundle.sources.values()), done)
        return snapshot
    reasons = {
        "success": "it has ended well",
        "partial": "it has reached its end. Retry its failed items instead",
        "pending": "it has yet to start",
        "paused": "it is waiting for an approval. Cancel it first",
    }
    if record.preview or record.undone_at:
        reason = "it is a preview" if record.preview else "it has been undone"
    elif later:
        reason = f"the run {later.run_id} has retried it. Go on with that one"
    elif record.state == "partial" and done == "retried":
        reason = "its journal is no longer kept"
    else:
        reason = reasons.get(record.state, "its journal is no longer kept")
    raise UserError(f"The run {record.run_id} cannot be {done}: {reason}.")


def _workflows(catalog: Catalog, snapshot: RunSnapshot) -> list[Workflow]:
    sources = sorted(snapshot.bundle.sources.values(), key=lambda source: source.origin != snapshot.bundle.main)
    return [compile_workflow(source, catalog) for source in sources]


def _corrections(catalog: Catalog, snapshot: RunSnapshot, request: ResumeRequest) -> Row:
    workflows = _workflows(catalog, snapshot) if request.variables else []
    corrections = {}
    for name, value in request.variables.items():
        workflow = next((workflow for workflow in workflows if name in known_names(workflow)), None)
        if workflow is None:
            raise UserError(f"There is no variable “{name}”. {choices_hint(name, sorted(known_names(workflows[0])))}")
        variable = workflow.variables.get(name)
        if variable and variable.readonly:
            raise UserError(f"“{name}” is read-only.")
        try:
            base = Path(request.base) if request.base else None
            if variable:
                check_percent_sign(workflow, variable, value)
            corrections[name] = accept_value(variable, value, base) if variable else value
        except StepError as error:
            raise UserError(f"The variable “{name}” has a wrong value. {error.message} {error.fix}".strip()) from None
    return corrections
