"""What follows a preview: the real run of exactly what it showed, or another preview."""

from datetime import datetime
from pathlib import Path

import msgspec

from tipeline.core.library.rows import latest_number
from tipeline.core.operations import Operations
from tipeline.core.requests import RunRequest
from tipeline.history import runs
from tipeline.history.new_runs import record_run
from tipeline.history.plans import Plan, load_plan, save_plan
from tipeline.history.retention import PREVIEW_LIFE
from tipeline.history.shapes import PREVIEWED, RunSummary
from tipeline.store.assignments import assign, assignment_of
from tipeline.store.database import Store
from tipeline.store.library import TaskDraft
from tipeline.store.paging import Shape
from tipeline.store.records import now
from tipeline.store.replay import Journal
from tipeline.store.runs import Pipeline
from tipeline.store.sources import find_task, task_source
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.problems import Refusal
from tipeline.workflow.source import Bundle, Source, read_source


class Standing(Shape):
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
        except Refusal as refusal:
            return Standing(str(refusal))
        is_draft = plan.draft_of is not None and plan.bundle.main in changed
        return Standing(_obstacle(preview, plan), is_draft, len(changed) > is_draft, plan.real_run)

    def run_for_real(self, run: str) -> RunSummary:
        """With the preview's workflows, inputs, answers and day, and on its machine. It can be done once. The run
        asks before its first step if a file that the preview looked at has changed.
        """
        real = self.create_real_run(run).identifier
        self._core.pipelines.launch(real)
        return self._core.pipelines.summary(real)

    def create_real_run(self, run: str, trigger: str = "manual") -> RunSummary:
        """Put it on record as pending."""
        store, catalog = self._store, self._core.catalog
        with store.writing():
            preview, plan = self._find(run)
            if obstacle := self.standing(preview.identifier).obstacle:
                raise Refusal(obstacle)
            day = plan.day or preview.started_at.astimezone().isoformat()
            real = msgspec.structs.replace(
                plan, day=day, previewed=plan.seen, seen=None, samples=None, breakpoints=None
            )
            main = compile_workflow(plan.bundle.sources[plan.bundle.main], catalog)
            new = record_run(store, catalog, real, main, trigger)
            for entry in _late_sub_workflows(preview):
                Journal.create(
                    pipeline=new.id, address=entry.address, tick=0, kind="source", state="done", data=entry.data
                )
            if assignment := assignment_of(preview.id):
                assign(new.id, main.details, assignment)
            save_plan(store, preview.id, msgspec.structs.replace(plan, real_run=new.identifier))
            return runs.summary_of(new.id)

    def again(self, run: str) -> RunSummary:
        """A new preview with the same inputs, of the workflow or its draft as that is now. `run` is a preview, or a
        real run that waits because something has changed since its preview. That run is canceled.
        """
        summary = self._core.pipelines.summary(run)
        if not (summary.preview or (summary.question and summary.question.key == PREVIEWED)):
            raise Refusal(f"The run {summary.run_id} is not a preview, and does not wait for one.")
        request = self.request_behind(summary.identifier)
        if request.document is not None and request.task:
            request.document = self._core.tasks.get(request.task).draft
        new = self._core.pipelines.start(request)
        if summary.status == "paused":
            self._core.pipelines.cancel(summary.identifier, at_once=True)
        return new

    def starter(self, run: str) -> str:
        with self._store.reading():
            return str(runs.find_run(run).started_by)

    def request_behind(self, run: str) -> RunRequest:
        """The request for a preview like this run. It holds secrets, so no server offers it."""
        with self._store.reading():
            pipeline = runs.find_run(run)
            plan = self._plan(pipeline)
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

    def _find(self, run: str) -> tuple[Pipeline, Plan]:
        pipeline = runs.find_run(run)
        if not pipeline.preview:
            raise Refusal(f"The run {pipeline.run_id} is not a preview.")
        return pipeline, self._plan(pipeline)

    def _plan(self, pipeline: Pipeline) -> Plan:
        if (plan := load_plan(self._store, pipeline.id)) is None:
            raise Refusal(f"What the run {pipeline.run_id} was started with is no longer kept.")
        return plan

    def _sources(self, preview: Pipeline, plan: Plan) -> list[Source]:
        late = (self._store.vault.unseal(bytes(entry.data)) for entry in _late_sub_workflows(preview))
        bundles = [plan.bundle, *(msgspec.convert(bundle, Bundle) for bundle in late)]
        return [source for bundle in bundles for source in bundle.sources.values()]

    def _has_changed(self, source: Source) -> bool:
        """Refuses a workflow that has been removed: the limits that its hub gave it have gone with it."""
        current = _current(self._store, source)
        return (msgspec.to_builtins(current.document), current.folder) != (source.document, source.folder)


def draft_of(store: Store, source: Source) -> int | None:
    """The number of the saved version, if this is a draft that differs from it."""
    task = find_task(source.origin)
    return None if task_source(store, task).document == source.document else latest_number(task)


def source_to_retry(store: Store, plan: Plan) -> tuple[Source, int | None]:
    """The workflow as it is now, with the plan's `draft_of`. For the run of a draft that is still the draft, because
    the saved version would do what the draft left out.
    """
    source = plan.bundle.sources[plan.bundle.main]
    if plan.draft_of is not None:
        task = find_task(source.origin)
        if latest_number(task) == plan.draft_of:
            return task_source(store, task, source.document), plan.draft_of
        if TaskDraft.select().where(TaskDraft.task == task).exists():
            raise Refusal(
                f"This run was of a draft, and “{task.name}” has both a newer saved version and a draft. "
                "Save or discard the draft in the builder, then retry."
            )
    return _current(store, source), None


def _current(store: Store, source: Source) -> Source:
    return task_source(store, find_task(source.origin)) if source.installed else read_source(Path(source.origin))


def _late_sub_workflows(preview: Pipeline) -> list[Journal]:
    """Those that a template names, which joined the preview on its way."""
    return list(Journal.select().where(Journal.pipeline == preview.id, Journal.kind == "source"))


def _obstacle(preview: Pipeline, plan: Plan) -> str | None:
    if plan.real_run:
        return "This preview has been run for real already."
    if preview.status != "completed" or plan.until:
        return "This preview did not reach the end of the workflow, so it does not show all that a run would do."
    if preview.started_at < now() - PREVIEW_LIFE:
        return "This preview is more than a day old."
    if plan.seen is None:
        return "Variables were changed during this preview, so a run would not do what it shows."
    return None
