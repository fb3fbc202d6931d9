"""Resume, retry and undo: what is checked and prepared before a worker, or the undoing, takes over."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tipeline.core import answers, errands, previews, remembering
from tipeline.core.launching import holding
from tipeline.core.requests import ResumeRequest
from tipeline.engine.asking import Chosen
from tipeline.history import recovery, runs
from tipeline.history.changes import HOLDS_FILES, change_row, left_behind, note_put_back, standing_file_changes
from tipeline.history.item_progress import built_on, forget_undone
from tipeline.history.new_runs import record_run, runnable, user_name
from tipeline.history.plans import Plan, drop_journal, load_plan, save_plan, ticks_of
from tipeline.history.shapes import RESTORED, ChangeRow, Undone
from tipeline.sdk import Row, StepError, choices_hint
from tipeline.store.assignments import assign, assign_if_set_up, assignment_of
from tipeline.store.records import now
from tipeline.store.replay import Approval, PipelineChange
from tipeline.store.runs import Pipeline
from tipeline.workflow.checks import known_names
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.inputs import accept_inputs, accept_value
from tipeline.workflow.model import Workflow
from tipeline.workflow.problems import InvalidWorkflow, Refusal
from tipeline.workflow.secrets import looks_secret
from tipeline.workflow.variables import Variable

if TYPE_CHECKING:
    from tipeline.core.core import Core

_BUILT_ON = "A later run has finished this item, and needs it."
_BEFORE_ANY_STEP = ("inputs", "unfinished", "cleanup", RESTORED)
"""The keys of the questions that a worker asks while it recovers what an earlier attempt left."""


def resume(core: "Core", run: str, request: ResumeRequest, *, remember: bool = False) -> str:
    store = core.store
    with holding(core, run) as held:
        pipeline = held.pipeline
        question = answers.open_question(pipeline)
        choice = answers.choice_of(question, request, remember=remember)
        plan = _plan_if(core, pipeline, "resumed")
        if gone := [p for each in _workflows(core, plan) for p in each.problems if p.severity == "unavailable"]:
            raise InvalidWorkflow(gone)
        corrections = _corrections(core, plan, request)
        kind, key = (question.kind, question.key) if question else ("unknown", None)
        if request.answer == "retry" and kind == "stale":
            raise Refusal("This run cannot read its data again. Retry it instead, or go on with what it read.")
        if request.answer == "skip" and kind == "labels":
            raise Refusal("These items can only be accepted. To leave them out, cancel the run and correct the data.")
        if question and choice:
            if remember:
                remembering.remember(core, plan, question, choice)
            topic = question.topic if request.for_all or remember else None
            plan.chosen.append(Chosen(question.key, choice.key, topic))
        plan.breakpoints = None  # Nobody is stepping through it any more.
        if pipeline.preview:
            plan.inputs |= corrections
            return answers.preview_again(core, pipeline, plan)
        with store.writing():
            given = Approval.select(Approval.address).where((Approval.pipeline == pipeline.id) & Approval.approved)
            approved = kind == "approval" and key in {bytes(address).hex() for address in given.scalars()}
            resume_tick, recorded = ticks_of(pipeline.id)
            plan.corrections |= corrections
            if resume_tick == 0 or not recorded:
                plan.inputs |= corrections
            save_plan(store, pipeline.id, plan)
            if corrections or pipeline.status != "paused":
                recovery.add_corrections(store, pipeline, corrections, user_name())
            again = Pipeline.update(attempt=Pipeline.attempt + 1, cancel_requested=0)
            again.where(Pipeline.id == pipeline.id).execute()
        held.launch(
            # A question about data invites correcting a file, which an earlier step may have read already.
            resuming=pipeline.status != "paused" or key in _BEFORE_ANY_STEP or kind == "data",
            approved=approved,
            question_kind=kind if request.answer else None,
            question_key=key,
            answer=request.answer,
            for_all=request.for_all,
        )
        return str(pipeline.identifier)


def variables_to_correct(core: "Core", run: str) -> list[Variable]:
    with core.store.reading():
        pipeline = runs.find_run(run)
    if (plan := load_plan(core.store, pipeline.id)) is None:
        return []
    given = plan.inputs | plan.corrections
    return [
        msgspec.structs.replace(v, value=None if v.secret or looks_secret(v.name) else given.get(v.name, v.value))
        for v in _workflows(core, plan)[0].variables.values()
        if v.is_asked_for
    ]


def retry(core: "Core", run: str, inputs: Row, accept_labels: bool, base: str | None) -> str:
    from tipeline.history.endings import close_run

    store = core.store
    with store.reading():
        old = runs.find_run(run)
        while (later := runs.retry_of(old)) and _only_asked(later):
            old = later
    with holding(core, old.identifier) as held:
        old = held.pipeline
        before = _plan_if(core, old, "retried")
        with store.reading():
            source, draft_of = previews.source_to_retry(store, before)
        gathered = runnable(store, core.catalog, source)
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
        _put_back_unfinished(core, old)
        if old.status == "paused":
            close_run(store, old.id, "canceled")
        with store.writing():
            new = record_run(store, core.catalog, plan, gathered.main, "retry", retry_of_id=old.id)
            if not recovery.has_changed_files(old.id):
                if source.installed and draft_of is None:
                    assign_if_set_up(store, new.id, gathered.main.details)
            elif earlier := assignment_of(old.id):  # It builds on those files, so it runs where they are.
                assign(new.id, gathered.main.details, earlier)
            recovery.bequeath(store, old, new)
    core.pipelines.launch(new.identifier)
    return str(new.identifier)


def undo(core: "Core", run: str) -> Undone:
    store = core.store
    with holding(core, run) as held:
        pipeline = held.pipeline
        with store.reading():
            possible = runs.can_undo(pipeline)
        if possible:
            errands.reach(core, pipeline.id)
        with store.writing():
            if pipeline.preview or pipeline.status in ("pending", "paused"):
                raise Refusal("A preview has changed nothing." if pipeline.preview else "Cancel the run first.")
            if later := runs.later_run_in_the_way(pipeline):
                raise Refusal(f"The run {later.run_id} has retried this one and builds on its files. Undo that first.")
            changed = standing_file_changes(pipeline.id).exists()
            if not changed and pipeline.undone_at:
                raise Refusal("This run has been undone already.")
            sent = runs.changes_of(pipeline).where(PipelineChange.kind == "external")
            left = [_noted(change_row(store, row), "This cannot be undone.") for row in sent]
            if not changed:
                return Undone([], left)
            # Marked first: were this cut off, the run must not be resumed on files that are half put back.
            Pipeline.update(undone_at=now()).where(Pipeline.id == pipeline.id).execute()
            chain: Pipeline | None = pipeline
            while chain:
                drop_journal(chain.id)
                chain = runs.retry_of(chain)
        stored, obstacles = errands.put_back(core, pipeline.id, "all")
        note_put_back(store, stored, obstacles)
        needed = built_on(store, pipeline.id)
        with store.reading():
            rows = standing_file_changes(pipeline.id)
            stay = [change_row(store, row) for row in rows if bytes(row.address) in needed]
        left = left_behind(stored, obstacles) + [_noted(row, _BUILT_ON) for row in stay] + left
        forget_undone(store, pipeline, wholly=all(row.note == HOLDS_FILES for row in left))
    restored = [msgspec.structs.replace(found.shown, undone=True) for found in stored if found.id not in obstacles]
    return Undone(restored, left)


def _put_back_unfinished(core: "Core", old: Pipeline) -> None:
    """A run that has failed or paused over a file that cannot be put back has told the user. One that was cut off has
    yet to.
    """
    stored, obstacles = errands.put_back(core, old.id, "unfinished")
    if obstacles and old.state == "interrupted":
        recovery.strike(core.store, old.id, stored, obstacles)
        left = left_behind(stored, obstacles)[0]
        raise Refusal(f"{left.target} could not be put back. {left.note} Check the file, then resume the run.")
    recovery.drop_unfinished(core.store, old.id, obstacles)


def _noted(row: ChangeRow, note: str) -> ChangeRow:
    return msgspec.structs.replace(row, note=note)


def _only_asked(pipeline: Pipeline) -> bool:
    """A retry that stopped at its question about the items stands in for the run that it retries."""
    if pipeline.status == "paused":
        return bool(pipeline.question["kind"] == "labels")
    return pipeline.status == "canceled" and not runs.changes_of(pipeline).exists()


def _plan_if(core: "Core", pipeline: Pipeline, done: str) -> Plan:
    """The run's plan, if the run can be resumed or retried."""
    with core.store.reading():
        possible = (runs.can_resume if done == "resumed" else runs.can_retry)(pipeline)
        possible |= done == "resumed" and pipeline.preview and pipeline.status == "paused"
        later = runs.retry_of(pipeline)
    if possible and (plan := load_plan(core.store, pipeline.id)):
        return plan
    reasons = {
        "success": "it has ended well",
        "partial": "it has reached its end. Retry its failed items instead",
        "pending": "it has yet to start",
        "paused": "it is waiting for an approval. Cancel it first",
    }
    if pipeline.preview or pipeline.undone_at:
        reason = "it is a preview" if pipeline.preview else "it has been undone"
    elif later:
        reason = f"the run {later.run_id} has retried it. Go on with that one"
    elif pipeline.state == "partial" and done == "retried":
        reason = "its journal is no longer kept"
    else:
        reason = reasons.get(pipeline.state, "its journal is no longer kept")
    raise Refusal(f"The run {pipeline.run_id} cannot be {done}: {reason}.")


def _workflows(core: "Core", plan: Plan) -> list[Workflow]:
    sources = sorted(plan.bundle.sources.values(), key=lambda source: source.origin != plan.bundle.main)
    return [compile_workflow(source, core.catalog) for source in sources]


def _corrections(core: "Core", plan: Plan, request: ResumeRequest) -> Row:
    workflows = _workflows(core, plan) if request.variables else []
    corrections = {}
    for name, value in request.variables.items():
        workflow = next((workflow for workflow in workflows if name in known_names(workflow)), None)
        if workflow is None:
            raise Refusal(f"There is no variable “{name}”. {choices_hint(name, sorted(known_names(workflows[0])))}")
        variable = workflow.variables.get(name)
        if variable and variable.readonly:
            raise Refusal(f"“{name}” is read-only.")
        try:
            base = Path(request.base) if request.base else None
            corrections[name] = accept_value(variable, value, base) if variable else value
        except StepError as error:
            raise Refusal(f"The variable “{name}” has a wrong value. {error.message} {error.fix}".strip()) from None
    return corrections
