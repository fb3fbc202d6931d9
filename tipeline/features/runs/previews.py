"""What follows a preview: the real run of exactly what it showed, or another preview."""

from datetime import datetime
from pathlib import Path

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.assignments import assign, assignment_of
from tipeline.db.models.base import now
from tipeline.db.models.journal import JournalRecord
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.workflows import WorkflowDraft
from tipeline.db.paging import Schema
from tipeline.db.sources import find_workflow, workflow_source
from tipeline.features.operations import Operations
from tipeline.features.runs.history import lookup
from tipeline.features.runs.history.new_runs import record_run
from tipeline.features.runs.history.retention import PREVIEW_LIFE
from tipeline.features.runs.history.snapshot import RunSnapshot, load_snapshot, save_snapshot
from tipeline.features.runs.requests import RunRequest
from tipeline.features.runs.schemas import PREVIEWED, RunSummary
from tipeline.features.workflows.rows import latest_number
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Bundle, Source, read_source


class Standing(Schema):
    """What **Run for real** would do with a preview."""

    obstacle: str | None = None
    """Why it cannot be run for real."""
    is_draft: bool = False
    """It showed a draft that is not the saved version."""
    is_outdated: bool = False
    """Its workflow or a sub-workflow has been changed since."""
    real_run: str | None = None
    """The identifier of the run that it has led to."""


class Previews(Operations):
    def standing(self, run: str) -> Standing:
        try:
            with self._store.reading():
                preview, plan = self._find(run)
                changed = {source.origin for source in self._sources(preview, plan) if self._has_changed(source)}
        except UserError as refusal:
            return Standing(str(refusal))
        is_draft = plan.draft_of is not None and plan.bundle.main in changed
        return Standing(_obstacle(preview, plan), is_draft, len(changed) > is_draft, plan.real_run)

    def run_for_real(self, run: str) -> RunSummary:
        """With the preview's workflows, inputs, answers and day, and on its machine. It can be done once. The run
        asks before its first step if a file that the preview looked at has changed.
        """
        real = self.create_real_run(run).identifier
        self._services.runs.launch(real)
        return self._services.runs.summary(real)

    def create_real_run(self, run: str, trigger: str = "manual") -> RunSummary:
        """Put it on record as pending."""
        store, catalog = self._store, self._services.catalog
        with store.writing():
            preview, plan = self._find(run)
            if obstacle := self.standing(preview.identifier).obstacle:
                raise UserError(obstacle)
            day = plan.day or preview.started_at.astimezone().isoformat()
            real = msgspec.structs.replace(
                plan, day=day, previewed=plan.seen, seen=None, samples=None, breakpoints=None
            )
            main = compile_workflow(plan.bundle.sources[plan.bundle.main], catalog)
            new = record_run(store, catalog, real, main, trigger)
            for entry in _late_sub_workflows(preview):
                JournalRecord.create(
                    pipeline=new.id, address=entry.address, tick=0, kind="source", state="done", data=entry.data
                )
            if assignment := assignment_of(preview.id):
                assign(new.id, main.details, assignment)
            save_snapshot(store, preview.id, msgspec.structs.replace(plan, real_run=new.identifier))
            return lookup.summary_of(new.id)

    def again(self, run: str) -> RunSummary:
        """A new preview with the same inputs, of the workflow or its draft as that is now. `run` is a preview, or a
        real run that waits because something has changed since its preview. That run is canceled.
        """
        summary = self._services.runs.summary(run)
        if not (summary.preview or (summary.question and summary.question.key == PREVIEWED)):
            raise UserError(f"The run {summary.run_id} is not a preview, and does not wait for one.")
        request = self.request_behind(summary.identifier)
        if request.document is not None and request.task:
            request.document = self._services.workflows.get(request.task).draft
        new = self._services.runs.start(request)
        if summary.status == "paused":
            self._services.runs.cancel(summary.identifier, at_once=True)
        return new

    def starter(self, run: str) -> str:
        with self._store.reading():
            return str(lookup.find_run(run).started_by)

    def request_behind(self, run: str) -> RunRequest:
        """The request for a preview like this run. It holds secrets, so no server offers it."""
        with self._store.reading():
            record = lookup.find_run(run)
            plan = self._plan(record)
        main = plan.bundle.sources[plan.bundle.main]
        return RunRequest(
            task=main.origin if main.installed else None,
            file=None if main.installed else main.origin,
            document=None if plan.draft_of is None else main.document,
            inputs=plan.inputs,
            preview=True,
            cache=plan.cache,
            trigger_data=plan.trigger_data,
            scheduled_for=datetime.fromisoformat(plan.scheduled_for) if plan.scheduled_for else None,
            hidden=plan.hidden,
        )

    def _find(self, run: str) -> tuple[RunRecord, RunSnapshot]:
        record = lookup.find_run(run)
        if not record.preview:
            raise UserError(f"The run {record.run_id} is not a preview.")
        return record, self._plan(record)

    def _plan(self, record: RunRecord) -> RunSnapshot:
        if (plan := load_snapshot(self._store, record.id)) is None:
            raise UserError(f"What the run {record.run_id} was started with is no longer kept.")
        return plan

    def _sources(self, preview: RunRecord, plan: RunSnapshot) -> list[Source]:
        late = (self._store.vault.unseal(bytes(entry.data)) for entry in _late_sub_workflows(preview))
        bundles = [plan.bundle, *(msgspec.convert(bundle, Bundle) for bundle in late)]
        return [source for bundle in bundles for source in bundle.sources.values()]

    def _has_changed(self, source: Source) -> bool:
        """Refuses a workflow that has been removed: the limits that its hub gave it have gone with it."""
        current = _current(self._store, source)
        return (msgspec.to_builtins(current.document), current.folder) != (source.document, source.folder)


def draft_of(store: Store, source: Source) -> int | None:
    """The number of the saved version, if this is a draft that differs from it."""
    task = find_workflow(source.origin)
    return None if workflow_source(store, task).document == source.document else latest_number(task)


def source_to_retry(store: Store, plan: RunSnapshot) -> tuple[Source, int | None]:
    """The workflow as it is now, with the plan's `draft_of`. For the run of a draft that is still the draft, because
    the saved version would do what the draft left out.
    """
    source = plan.bundle.sources[plan.bundle.main]
    if plan.draft_of is not None:
        task = find_workflow(source.origin)
        if latest_number(task) == plan.draft_of:
            return workflow_source(store, task, source.document), plan.draft_of
        if WorkflowDraft.select().where(WorkflowDraft.task == task).exists():
            raise UserError(
                f"This run was of a draft, and “{task.name}” has both a newer saved version and a draft. "
                "Save or discard the draft in the builder, then retry."
            )
    return _current(store, source), None


def _current(store: Store, source: Source) -> Source:
    return (
        workflow_source(store, find_workflow(source.origin)) if source.installed else read_source(Path(source.origin))
    )


def _late_sub_workflows(preview: RunRecord) -> list[JournalRecord]:
    """Those that a template names, which joined the preview on its way."""
    return list(JournalRecord.select().where(JournalRecord.pipeline == preview.id, JournalRecord.kind == "source"))


def _obstacle(preview: RunRecord, plan: RunSnapshot) -> str | None:
    if plan.real_run:
        return "This preview has been run for real already."
    if preview.status != "completed" or plan.until:
        return "This preview did not reach the end of the workflow, so it does not show all that a run would do."
    if preview.started_at < now() - PREVIEW_LIFE:
        return "This preview is more than a day old."
    if plan.seen is None:
        return "Variables were changed during this preview, so a run would not do what it shows."
    return None
