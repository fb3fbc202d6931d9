"""Runs: starting, finding, canceling, resuming, retrying and undoing them."""

import builtins
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.db.paging import PAGE_SIZE, Page, page_of
from tipeline.db.sources import find_workflow, workflow_source
from tipeline.features.run_status import ACTIVE, RunStatus
from tipeline.features.runs import answers, lifecycle, resume, retry, undo
from tipeline.features.runs.drafts import draft_of
from tipeline.features.runs.history import lookup
from tipeline.features.runs.history.changes import change_row
from tipeline.features.runs.history.new_runs import load_and_check, record_run
from tipeline.features.runs.history.recovery import has_unknown_outcome, record_interrupt
from tipeline.features.runs.history.snapshot import RunSnapshot, ticks_of
from tipeline.features.runs.launcher import Launcher
from tipeline.features.runs.locked_run import RunBusy, lock_run
from tipeline.features.runs.process.messages import Continuation
from tipeline.features.runs.process_pool import ProcessPool
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.features.runs.schemas import ChangeRow, FailureRow, RunResult, RunSummary, Undone
from tipeline.features.runs.worker_queue import assign_if_set_up, take_messages
from tipeline.rpc import operation
from tipeline.workflow.inputs import accept_inputs
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Source
from tipeline.workflow.source_files import read_source
from tipeline.workflow.variables import Variable


class Runs:
    def __init__(self, store: Store, catalog: Catalog, processes: ProcessPool, launcher: Launcher) -> None:
        self._store = store
        self._catalog = catalog
        self._processes = processes
        self._launcher = launcher

    @operation("run", secrets="required")
    def start(self, request: RunRequest, *, actor: str | None = None) -> RunSummary:
        run = self.create(request, actor=actor).identifier
        self.launch(run)
        return self.summary(run)

    def create(self, request: RunRequest, *, actor: str | None = None) -> RunSummary:
        """Check the workflow and its inputs, and put the run on record as pending."""
        gathered = load_and_check(self._store, self._catalog, self._source(request))
        inputs = accept_inputs(gathered.main, request.inputs, Path(request.base) if request.base else None)
        scheduled = request.scheduled_for.isoformat() if request.scheduled_for else None
        until = request.until if request.preview else None
        snapshot = RunSnapshot(
            gathered.bundle,
            inputs,
            request.cache,
            request.trigger_data,
            scheduled,
            request.day.isoformat() if request.day else scheduled,
            until,
            request.breakpoints,
        )
        snapshot.hidden = request.hidden
        if request.answered_in:
            snapshot.chosen = answers.given_in(self._store, request.answered_in)
        with self._store.writing():
            if request.document is not None and gathered.main.source.installed:
                snapshot.draft_of = draft_of(self._store, gathered.main.source)
            record = record_run(
                self._store,
                self._catalog,
                snapshot,
                gathered.main,
                request.trigger,
                preview=request.preview,
                actor=actor,
            )
            if request.task and request.document is None and request.breakpoints is None:
                assign_if_set_up(self._store, record.id, gathered.main.details)
            return lookup.summary_of(record.id)

    def launch(self, run: str) -> None:
        """Starts a pending run, unless another process has started it."""
        self._launcher.launch_pending(run)

    def wait(self, run: str, seconds: float | None = None) -> RunResult:
        """Waits until the run has ended or needs a person, but no longer than `seconds`."""
        give_up = time.monotonic() + (1e9 if seconds is None else seconds)
        identifier = self.summary(run).identifier
        while not self.has_ended(identifier, min(0.2, max(0, give_up - time.monotonic()))):
            if time.monotonic() >= give_up:
                break
        return self.get(identifier)

    @operation("view")
    def has_ended(self, identifier: str, seconds: float = 0) -> bool:
        """Whether the run has ended or paused. Waits up to `seconds` for that to happen."""
        supervisor = self._processes.supervisor_of(identifier)
        if supervisor and not supervisor.ended.is_set() and not supervisor.ended.wait(seconds):
            return False
        if supervisor and supervisor.fault:
            raise UserError(f"{supervisor.fault} The run has stopped, and can be resumed.")
        with suppress(RunBusy):
            if self.summary(identifier).status != "pending":
                with lock_run(self._store, identifier) as held:
                    return held.record.state not in ACTIVE
        time.sleep(seconds)
        return False

    @operation("run", repeatable=True)
    def messages(self, run: str) -> builtins.list[str]:
        """Returns the log lines since the last call, for a run that this process started or that is on a worker."""
        supervisor = self._processes.supervisor_of(run)
        log_lines = [supervisor.log_lines.popleft() for _ in range(len(supervisor.log_lines))] if supervisor else []
        return log_lines or take_messages(self._store, run)

    @operation("view")
    def summary(self, run: str) -> RunSummary:
        with self._store.reading():
            return lookup.summary_of(lookup.find_run(run).id)

    @operation("view")
    def get(self, run: str) -> RunResult:
        with self._store.reading():
            return lookup.result_of(self._store, lookup.find_run(run))

    @operation("view")
    def list(
        self,
        task: str | None = None,
        states: Sequence[RunStatus] = (),
        search: str = "",
        since: datetime | None = None,
        offset: int = 0,
        limit: int = PAGE_SIZE,
    ) -> Page[RunSummary]:
        with self._store.reading():
            query = RunRecord.select().where(~RunRecord.preview).order_by(RunRecord.started_at.desc())
            if task:
                query = query.where(RunRecord.task == find_workflow(task, trashed=True))
            if states:
                query = query.where(RunRecord.state.in_(builtins.list(states)))
            if search:
                query = query.where(RunRecord.flow_name.contains(search) | RunRecord.run_id.contains(search))
            if since:
                query = query.where(RunRecord.started_at >= since)
            return Page(lookup.summaries(query.offset(offset).limit(limit)), query.count(), offset)

    @operation("view")
    def failures(self, run: str, offset: int = 0, limit: int = PAGE_SIZE) -> Page[FailureRow]:
        with self._store.reading():
            return page_of(lookup.failures_of(lookup.find_run(run)), lookup.failure_row, offset, limit)

    @operation("view")
    def changes(self, run: str, offset: int = 0, limit: int = PAGE_SIZE) -> Page[ChangeRow]:
        with self._store.reading():
            return page_of(lookup.changes_of(lookup.find_run(run)), partial(change_row, self._store), offset, limit)

    @operation("run")
    def cancel(self, run: str, at_once: bool = False) -> None:
        """Stops the run after its Finally steps or, with `at_once`, without them. Another process may have the run."""
        from tipeline.features.runs.history.endings import close_run

        with self._store.writing():
            found = lookup.find_run(run)
            if found.status not in (*ACTIVE, "paused"):
                raise UserError(f"The run {found.run_id} has already ended.")
            lifecycle.request_cancel(found, at_once=at_once)
        with suppress(RunBusy), lock_run(self._store, found.identifier) as held:
            record = held.record
            if record.status not in ("pending", "paused"):
                return
            with self._store.reading():
                resume_tick, recorded = ticks_of(record.id)
            # Running Finally would release the item to other runs, while its leftover file change is unrecorded.
            has_left_change = record.status == "paused" and record.question["key"] == "unfinished"
            if at_once or record.preview or resume_tick is not None or not recorded or has_left_change:
                close_run(self._store, record.id, "canceled")
            elif record.status == "paused" or not found.cancel_requested:
                record_interrupt(self._store, record.id, {"cancel": True})
                # Files that could not be put back must not keep the run from ending.
                self._launcher.launch(
                    held, Continuation(question_kind="stale", question_key="unfinished", answer="skip")
                )

    @operation("run")
    def resume(self, run: str, request: ResumeRequest | None = None, *, actor: str | None = None) -> RunSummary:
        """Continues the same run from where it stopped. For a preview that asked a question, starts a new preview."""
        return self.summary(
            resume.resume(self._store, self._catalog, self._launcher, run, request or ResumeRequest(), actor=actor)
        )

    @operation("admin")
    def resume_and_remember(self, run: str, request: ResumeRequest, *, actor: str | None = None) -> RunSummary:
        """Like `resume`, but also writes the choice into the step that asked, so that no later run asks."""
        return self.summary(
            resume.resume(self._store, self._catalog, self._launcher, run, request, remember=True, actor=actor)
        )

    @operation("view")
    def variables_to_correct(self, run: str) -> builtins.list[Variable]:
        """Returns the workflow's settable variables, each with the value it was given unless that value is secret."""
        return resume.variables_to_correct(self._store, self._catalog, run)

    @operation("run")
    def retry(
        self,
        run: str,
        inputs: dict[str, Any] | None = None,
        accept_labels: bool = False,
        base: str | None = None,
        *,
        actor: str | None = None,
    ) -> RunSummary:
        """Start a new run that does what this one left undone, on the current workflow and freshly read data."""
        return self.summary(
            retry.retry(self._store, self._catalog, self._launcher, run, inputs or {}, accept_labels, base, actor=actor)
        )

    @operation("run")
    def undo(self, run: str) -> Undone:
        if run == "last":
            with self._store.reading():
                lookup.require_one_last_run()
        return undo.undo(self._store, run)

    @operation("run")
    def dismiss(self, run: str) -> None:
        """Takes the run off the list of what needs the user."""
        with self._store.writing():
            lifecycle.dismiss([lookup.find_run(run).id])

    @operation("view")
    def safe_to_resume(self, run: str) -> bool:
        with self._store.reading():
            record = lookup.find_run(run)
            resumable = record.state == "interrupted" and lookup.can_resume(record)
            return resumable and not has_unknown_outcome(record.id)

    def _source(self, request: RunRequest) -> Source:
        if request.file:
            return read_source(Path(request.file))
        if not request.task:
            raise UserError("Say which workflow to run.")
        with self._store.reading():
            return workflow_source(self._store, find_workflow(request.task), request.document)
