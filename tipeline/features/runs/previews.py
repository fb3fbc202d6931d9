"""What follows a preview: the real run of exactly what it showed, or another preview."""

from datetime import datetime

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.journal import JournalRecord
from tipeline.db.models.runs import RunRecord
from tipeline.db.paging import Schema
from tipeline.db.sources import find_workflow
from tipeline.db.times import now
from tipeline.features.runs.drafts import current_source
from tipeline.features.runs.history import lookup
from tipeline.features.runs.history.new_runs import record_run
from tipeline.features.runs.history.retention import PREVIEW_LIFE
from tipeline.features.runs.history.snapshot import RunSnapshot, load_snapshot, save_snapshot
from tipeline.features.runs.requests import RunRequest
from tipeline.features.runs.schemas import PREVIEWED, RunSummary
from tipeline.features.runs.service import Runs
from tipeline.features.runs.worker_queue import assign, assignment_of
from tipeline.features.workflows.versions import read_draft
from tipeline.rpc import operation
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Bundle, Source


class PreviewStanding(Schema):
    """What **Run for real** would do with a preview."""

    obstacle: str | None = None
    """Why the preview cannot be run for real."""
    is_draft: bool = False
    """The preview was of a draft that differs from the saved version."""
    is_outdated: bool = False
    """The workflow or a sub-workflow has changed since the preview."""
    real_run: str | None = None
    """The identifier of the real run that was started from the preview."""


class Previews:
    def __init__(self, store: Store, catalog: Catalog, runs: Runs) -> None:
        self._store = store
        self._catalog = catalog
        self._runs = runs

    @operation("view")
    def standing(self, run: str) -> PreviewStanding:
        try:
            with self._store.reading():
                preview, snapshot = self._find(run)
                changed = {source.origin for source in self._sources(preview, snapshot) if self._has_changed(source)}
        except UserError as refusal:
            return PreviewStanding(str(refusal))
        is_draft = snapshot.draft_of is not None and snapshot.bundle.main in changed
        return PreviewStanding(_obstacle(preview, snapshot), is_draft, len(changed) > is_draft, snapshot.real_run)

    @operation("run")
    def run_for_real(self, run: str, *, actor: str | None = None) -> RunSummary:
        """Starts a real run with the preview's workflows, inputs, answers, day and machine, once for each preview.

        The run asks before its first step if a file that the preview read has changed.
        """
        real = self.create_real_run(run, actor=actor).identifier
        self._runs.launch(real)
        return self._runs.summary(real)

    def create_real_run(self, run: str, trigger: str = "manual", *, actor: str | None = None) -> RunSummary:
        """Records the preview's real run as pending, without launching it."""
        store, catalog = self._store, self._catalog
        with store.writing():
            preview, snapshot = self._find(run)
            if obstacle := self.standing(preview.identifier).obstacle:
                raise UserError(obstacle)
            day = snapshot.day or preview.started_at.astimezone().isoformat()
            real = msgspec.structs.replace(
                snapshot, day=day, previewed=snapshot.seen, seen=None, samples=None, breakpoints=None
            )
            main = compile_workflow(snapshot.bundle.sources[snapshot.bundle.main], catalog)
            new = record_run(store, catalog, real, main, trigger, actor=actor)
            for entry in _late_sub_workflows(preview):
                JournalRecord.create(
                    pipeline=new.id, address=entry.address, tick=0, kind="source", state="done", data=entry.data
                )
            if assignment := assignment_of(preview.id):
                assign(new.id, main.details, assignment)
            save_snapshot(store, preview.id, msgspec.structs.replace(snapshot, real_run=new.identifier))
            return lookup.summary_of(new.id)

    @operation("run")
    def again(self, run: str, *, actor: str | None = None) -> RunSummary:
        """Starts a new preview of the current workflow or draft, with the same inputs.

        `run` is a preview, or a real run that paused because something changed since its preview. A paused run is
        canceled.
        """
        summary = self._runs.summary(run)
        if not (summary.preview or (summary.question and summary.question.key == PREVIEWED)):
            raise UserError(f"The run {summary.run_id} is not a preview, and does not wait for one.")
        request = self.request_behind(summary.identifier)
        if request.document is not None and request.task:
            with self._store.reading():
                request.document = read_draft(self._store, find_workflow(request.task, trashed=True))
        new = self._runs.start(request, actor=actor)
        if summary.status == "paused":
            self._runs.cancel(summary.identifier, at_once=True)
        return new

    def starter(self, run: str) -> str:
        with self._store.reading():
            return str(lookup.find_run(run).started_by)

    def request_behind(self, run: str) -> RunRequest:
        """Returns a request for a preview like this run. The request holds secrets, so this is not an `@operation`."""
        with self._store.reading():
            record = lookup.find_run(run)
            snapshot = self._snapshot(record)
        main = snapshot.bundle.sources[snapshot.bundle.main]
        return RunRequest(
            task=main.origin if main.installed else None,
            file=None if main.installed else main.origin,
            document=None if snapshot.draft_of is None else main.document,
            inputs=snapshot.inputs,
            preview=True,
            cache=snapshot.cache,
            trigger_data=snapshot.trigger_data,
            scheduled_for=datetime.fromisoformat(snapshot.scheduled_for) if snapshot.scheduled_for else None,
            hidden=snapshot.hidden,
        )

    def _find(self, run: str) -> tuple[RunRecord, RunSnapshot]:
        record = lookup.find_run(run)
        if not record.preview:
            raise UserError(f"The run {record.run_id} is not a preview.")
        return record, self._snapshot(record)

    def _snapshot(self, record: RunRecord) -> RunSnapshot:
        if (snapshot := load_snapshot(self._store, record.id)) is None:
            raise UserError(f"What the run {record.run_id} was started with is no longer kept.")
        return snapshot

    def _sources(self, preview: RunRecord, snapshot: RunSnapshot) -> list[Source]:
        late = (self._store.vault.unseal(bytes(entry.data)) for entry in _late_sub_workflows(preview))
        bundles = [snapshot.bundle, *(msgspec.convert(bundle, Bundle) for bundle in late)]
        return [source for bundle in bundles for source in bundle.sources.values()]

    def _has_changed(self, source: Source) -> bool:
        """Whether the workflow has changed. Refuses a removed workflow, because its hub's access limits are gone."""
        current = current_source(self._store, source)
        return (msgspec.to_builtins(current.document), current.folder) != (source.document, source.folder)


def _late_sub_workflows(preview: RunRecord) -> list[JournalRecord]:
    """Returns the sub-workflows that templates name, which were loaded while the preview ran."""
    return list(JournalRecord.select().where(JournalRecord.pipeline == preview.id, JournalRecord.kind == "source"))


def _obstacle(preview: RunRecord, snapshot: RunSnapshot) -> str | None:
    if snapshot.real_run:
        return "This preview has been run for real already."
    if preview.status != "completed" or snapshot.until:
        return "This preview did not reach the end of the workflow, so it does not show all that a run would do."
    if preview.started_at < now() - PREVIEW_LIFE:
        return "This preview is more than a day old."
    if snapshot.seen is None:
        return "Variables were changed during this preview, so a run would not do what it shows."
    return None
