"""Resume, retry and undo: what is checked and prepared before a worker, or the undoing, takes over."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tipeline.db.models.assignments import assign, assign_if_set_up, assignment_of
from tipeline.db.models.base import now
from tipeline.db.models.journal import ApprovalRecord, ChangeRecord
from tipeline.db.models.runs import RunRecord
from tipeline.engine.asking import Chosen
from tipeline.features.runs import answers, previews, remembered_answers
from tipeline.features.runs.history import lookup, recovery
from tipeline.features.runs.history.changes import (
    HOLDS_FILES,
    change_row,
    left_behind,
    note_put_back,
    standing_file_changes,
)
from tipeline.features.runs.history.item_progress import built_on, forget_undone
from tipeline.features.runs.history.new_runs import record_run, runnable, user_name
from tipeline.features.runs.history.snapshot import RunSnapshot, drop_journal, load_snapshot, save_snapshot, ticks_of
from tipeline.features.runs.launcher import lock_run
from tipeline.features.runs.remote import rollback
from tipeline.features.runs.requests import ResumeRequest
from tipeline.features.runs.schemas import RESTORED, ChangeRow, Undone
from tipeline.sdk import Row, StepError, choices_hint
from tipeline.workflow.checks import known_names
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.inputs import accept_inputs, accept_value
from tipeline.workflow.model import Workflow
from tipeline.workflow.problems import InvalidWorkflow, UserError
from tipeline.workflow.secrets import looks_secret
from tipeline.workflow.variables import Variable

if TYPE_CHECKING:
    from tipeline.services import Services

_BUILT_ON = "A later run has finished this item, and needs it."
_BEFORE_ANY_STEP = ("inputs", "unfinished", "cleanup", RESTORED)
"""The keys of the questions that a worker asks while it recovers what an earlier attempt left."""


def resume(services: "Services", run: str, request: ResumeRequest, *, remember: bool = False) -> str:
    store = services.store
    with lock_run(services, run) as held:
        record = held.record
        question = answers.open_question(record)
        choice = answers.choice_of(question, request, remember=remember)
        plan = _plan_if(services, record, "resumed")
        if gone := [p for each in _workflows(services, plan) for p in each.problems if p.severity == "unavailable"]:
            raise InvalidWorkflow(gone)
        corrections = _corrections(services, plan, request)
        kind, key = (question.kind, question.key) if question else ("unknown", None)
        if request.answer == "retry" and kind == "stale":
            raise UserError("This run cannot read its data again. Retry it instead, or go on with what it read.")
        if request.answer == "skip" and kind == "labels":
            raise UserError("These items can only be accepted. To leave them out, cancel the run and correct the data.")
        if question and choice:
            if remember:
                remembered_answers.remember(services, plan, question, choice)
            topic = question.topic if request.for_all or remember else None
            plan.chosen.append(Chosen(question.key, choice.key, topic))
        plan.breakpoints = None  # Nobody is stepping through it any more.
        if record.preview:
            plan.inputs |= corrections
            return answers.preview_again(services, record, plan)
        with store.writing():
            given = ApprovalRecord.select(ApprovalRecord.address).where(
                (ApprovalRecord.pipeline == record.id) & ApprovalRecord.approved
            )
            approved = kind == "approval" and key in {bytes(address).hex() for address in given.scalars()}
            resume_tick, recorded = ticks_of(record.id)
            plan.corrections |= corrections
            if resume_tick == 0 or not recorded:
                plan.inputs |= corrections
            save_snapshot(store, record.id, plan)
            if corrections or record.status != "paused":
                recovery.add_corrections(store, record, corrections, user_name())
            again = RunRecord.update(attempt=RunRecord.attempt + 1, cancel_requested=0)
            again.where(RunRecord.id == record.id).execute()
        held.launch(
            # A question about data invites correcting a file, which an earlier step may have read already.
            resuming=record.status != "paused" or key in _BEFORE_ANY_STEP or kind == "data",
            approved=approved,
            question_kind=kind if request.answer else None,
            question_key=key,
            answer=request.answer,
            for_all=request.for_all,
        )
        return str(record.identifier)


def variables_to_correct(services: "Services", run: str) -> list[Variable]:
    with services.store.reading():
        record = lookup.find_run(run)
    if (plan := load_snapshot(services.store, record.id)) is None:
        return []
    given = plan.inputs | plan.corrections
    return [
        msgspec.structs.replace(v, value=None if v.secret or looks_secret(v.name) else given.get(v.name, v.value))
        for v in _workflows(services, plan)[0].variables.values()
        if v.is_asked_for
    ]


def retry(services: "Services", run: str, inputs: Row, accept_labels: bool, base: str | None) -> str:
    from tipeline.features.runs.history.endings import close_run

    store = services.store
    with store.reading():
        old = lookup.find_run(run)
        while (later := lookup.retry_of(old)) and _only_asked(later):
            old = later
    with lock_run(services, old.identifier) as held:
        old = held.record
        before = _plan_if(services, old, "retried")
        with store.reading():
            source, draft_of = previews.source_to_retry(store, before)
        gathered = runnable(store, services.catalog, source)
        open_inputs = {v.name for v in gathered.main.variables.values() if v.visibility != "private" and not v.readonly}
        kept = {name: value for name, value in (before.inputs | before.corrections).items() if name in open_inputs}
        plan = msgspec.structs.replace(
            before,
            bundle=gathered.bundle,
            inputs=accept_inputs(gathered.main, kept | inputs, Path(base) if base else None),
            cache="off" if before.cache == "off" else "refresh",
            day=before.day or old.started_at.astimezone().isoformat(),
            breakpoints=None,
            accept_labels=accept_labels,
            chain=[*before.chain, old.identifier],
            corrections={},
            remembered={},
            previewed=None,
            draft_of=draft_of,
        )
        _put_back_unfinished(services, old)
        if old.status == "paused":
            close_run(store, old.id, "canceled")
        with store.writing():
            new = record_run(store, services.catalog, plan, gathered.main, "retry", retry_of_id=old.id)
            if not recovery.has_changed_files(old.id):
                if source.installed and draft_of is None:
                    assign_if_set_up(store, new.id, gathered.main.details)
            elif earlier := assignment_of(old.id):  # It builds on those files, so it runs where they are.
                assign(new.id, gathered.main.details, earlier)
            recovery.copy_journal_to_retry(store, old, new)
    services.runs.launch(new.identifier)
    return str(new.identifier)


def undo(services: "Services", run: str) -> Undone:
    store = services.store
    with lock_run(services, run) as held:
        record = held.record
        with store.reading():
            possible = lookup.can_undo(record)
        if possible:
            rollback.reach(services, record.id)
        with store.writing():
            if record.preview or record.status in ("pending", "paused"):
                raise UserError("A preview has changed nothing." if record.preview else "Cancel the run first.")
            if later := lookup.later_run_in_the_way(record):
                raise UserError(
                    f"The run {later.run_id} has retried this one and builds on its files. Undo that first."
                )
            changed = standing_file_changes(record.id).exists()
            if not changed and record.undone_at:
                raise UserError("This run has been undone already.")
            sent = lookup.changes_of(record).where(ChangeRecord.kind == "external")
            left = [_noted(change_row(store, row), "This cannot be undone.") for row in sent]
            if not changed:
                return Undone([], left)
            # Marked first: were this cut off, the run must not be resumed on files that are half put back.
            RunRecord.update(undone_at=now()).where(RunRecord.id == record.id).execute()
            chain: RunRecord | None = record
            while chain:
                drop_journal(chain.id)
                chain = lookup.retry_of(chain)
        stored, obstacles = rollback.put_back(services, record.id, "all")
        note_put_back(store, stored, obstacles)
        needed = built_on(store, record.id)
        with store.reading():
            rows = standing_file_changes(record.id)
            stay = [change_row(store, row) for row in rows if bytes(row.address) in needed]
        left = left_behind(stored, obstacles) + [_noted(row, _BUILT_ON) for row in stay] + left
        forget_undone(store, record, wholly=all(row.note == HOLDS_FILES for row in left))
    restored = [msgspec.structs.replace(found.shown, undone=True) for found in stored if found.id not in obstacles]
    return Undone(restored, left)


def _put_back_unfinished(services: "Services", old: RunRecord) -> None:
    """A run that has failed or paused over a file that cannot be put back has told the user. One that was cut off has
    yet to.
    """
    stored, obstacles = rollback.put_back(services, old.id, "unfinished")
    if obstacles and old.state == "interrupted":
        recovery.mark_rolled_back(services.store, old.id, stored, obstacles)
        left = left_behind(stored, obstacles)[0]
        raise UserError(f"{left.target} could not be put back. {left.note} Check the file, then resume the run.")
    recovery.drop_unfinished(services.store, old.id, obstacles)


def _noted(row: ChangeRow, note: str) -> ChangeRow:
    return msgspec.structs.replace(row, note=note)


def _only_asked(record: RunRecord) -> bool:
    """A retry that stopped at its question about the items stands in for the run that it retries."""
    if record.status == "paused":
        return bool(record.question["kind"] == "labels")
    return record.status == "canceled" and not lookup.changes_of(record).exists()


def _plan_if(services: "Services", record: RunRecord, done: str) -> RunSnapshot:
    """The run's plan, if the run can be resumed or retried."""
    with services.store.reading():
        possible = (lookup.can_resume if done == "resumed" else lookup.can_retry)(record)
        possible |= done == "resumed" and record.preview and record.status == "paused"
        later = lookup.retry_of(record)
    if possible and (plan := load_snapshot(services.store, record.id)):
        return plan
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


def _workflows(services: "Services", plan: RunSnapshot) -> list[Workflow]:
    sources = sorted(plan.bundle.sources.values(), key=lambda source: source.origin != plan.bundle.main)
    return [compile_workflow(source, services.catalog) for source in sources]


def _corrections(services: "Services", plan: RunSnapshot, request: ResumeRequest) -> Row:
    workflows = _workflows(services, plan) if request.variables else []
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
            corrections[name] = accept_value(variable, value, base) if variable else value
        except StepError as error:
            raise UserError(f"The variable “{name}” has a wrong value. {error.message} {error.fix}".strip()) from None
    return corrections
