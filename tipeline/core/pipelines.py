"""Runs: starting, finding, canceling, resuming, retrying and undoing them."""

import builtins
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from tipeline.core import answers, previews, second_chances
from tipeline.core.approvals import open_requests
from tipeline.core.launching import Busy, holding
from tipeline.core.operations import Operations
from tipeline.core.requests import ResumeRequest, RunRequest
from tipeline.history import runs
from tipeline.history.changes import change_row
from tipeline.history.new_runs import record_run, runnable
from tipeline.history.plans import Plan, ticks_of
from tipeline.history.recovery import add_verdict, has_unknown_outcome
from tipeline.history.shapes import ACTIVE, ChangeRow, FailureRow, RunResult, RunSummary, State, Undone
from tipeline.store.assignments import assign_if_set_up, is_offered, take_said
from tipeline.store.paging import PAGE_SIZE, Page, page_of
from tipeline.store.records import now
from tipeline.store.runs import Pipeline
from tipeline.store.sources import find_task, task_source
from tipeline.workflow.inputs import accept_inputs
from tipeline.workflow.problems import Refusal
from tipeline.workflow.source import Source, read_source
from tipeline.workflow.variables import Variable


class Pipelines(Operations):
    def start(self, request: RunRequest) -> RunSummary:
        run = self.create(request).identifier
        self.launch(run)
        return self.summary(run)

    def create(self, request: RunRequest) -> RunSummary:
        """Check the workflow and its inputs, and put the run on record as pending."""
        gathered = runnable(self._store, self._core.catalog, self._source(request))
        inputs = accept_inputs(gathered.main, request.inputs, Path(request.base) if request.base else None)
        scheduled = request.scheduled_for.isoformat() if request.scheduled_for else None
        until = request.until if request.preview else None
        plan = Plan(
            gathered.bundle,
            inputs,
            request.cache,
            request.trigger_data,
            scheduled,
            request.day.isoformat() if request.day else scheduled,
            until,
            request.breakpoints,
        )
        plan.hidden = request.hidden
        if request.answered_in:
            plan.chosen = answers.given_in(self._core, request.answered_in)
        with self._store.writing():
            if request.document is not None and gathered.main.source.installed:
                plan.draft_of = previews.draft_of(self._store, gathered.main.source)
            pipeline = record_run(
                self._store, self._core.catalog, plan, gathered.main, request.trigger, preview=request.preview
            )
            if request.task and request.document is None and request.breakpoints is None:
                assign_if_set_up(self._store, pipeline.id, gathered.main.details)
            return runs.summary_of(pipeline.id)

    def launch(self, run: str) -> None:
        """Start a pending run, unless another process has."""
        with suppress(Busy), holding(self._core, run) as held:
            with self._store.writing():
                unstarted = (Pipeline.id == held.pipeline.id) & (Pipeline.status == "pending") & ~is_offered()
                starts = Pipeline.update(started_at=now()).where(unstarted).execute()
            if starts:
                held.launch()

    def wait(self, run: str, seconds: float | None = None) -> RunResult:
        """Until the run has ended or needs a person, but no longer than `seconds`."""
        give_up = time.monotonic() + (1e9 if seconds is None else seconds)
        identifier = self.summary(run).identifier
        while not self.has_ended(identifier, min(0.2, max(0, give_up - time.monotonic()))):
            if time.monotonic() >= give_up:
                break
        return self.get(identifier)

    def has_ended(self, identifier: str, seconds: float = 0) -> bool:
        """Waits up to `seconds` for it."""
        drive = self._core.workers.drive_of(identifier)
        if drive and not drive.ended.is_set() and not drive.ended.wait(seconds):
            return False
        if drive and drive.fault:
            raise Refusal(f"{drive.fault} The run has stopped, and can be resumed.")
        with suppress(Busy):
            if self.summary(identifier).status != "pending":
                with holding(self._core, identifier) as held:
                    return held.pipeline.state not in ACTIVE
        time.sleep(seconds)
        return False

    def messages(self, run: str) -> builtins.list[str]:
        """What a run that was started here, or is on a worker, has said since this was last asked."""
        drive = self._core.workers.drive_of(run)
        said = [drive.said.popleft() for _ in range(len(drive.said))] if drive else []
        return said or take_said(self._store, run)

    def summary(self, run: str) -> RunSummary:
        with self._store.reading():
            return runs.summary_of(runs.find_run(run).id)

    def get(self, run: str) -> RunResult:
        with self._store.reading():
            return runs.result_of(self._store, runs.find_run(run))

    def list(
        self,
        task: str | None = None,
        states: Sequence[State] = (),
        search: str = "",
        since: datetime | None = None,
        offset: int = 0,
        limit: int = PAGE_SIZE,
    ) -> Page[RunSummary]:
        with self._store.reading():
            query = Pipeline.select().where(~Pipeline.preview).order_by(Pipeline.started_at.desc())
            if task:
                query = query.where(Pipeline.task == find_task(task, trashed=True))
            if states:
                query = query.where(Pipeline.state.in_(builtins.list(states)))
            if search:
                query = query.where(Pipeline.flow_name.contains(search) | Pipeline.run_id.contains(search))
            if since:
                query = query.where(Pipeline.started_at >= since)
            return Page(runs.summaries(query.offset(offset).limit(limit)), query.count(), offset)

    def failures(self, run: str, offset: int = 0, limit: int = PAGE_SIZE) -> Page[FailureRow]:
        with self._store.reading():
            return page_of(runs.failures_of(runs.find_run(run)), runs.failure_row, offset, limit)

    def changes(self, run: str, offset: int = 0, limit: int = PAGE_SIZE) -> Page[ChangeRow]:
        with self._store.reading():
            return page_of(runs.changes_of(runs.find_run(run)), partial(change_row, self._store), offset, limit)

    def cancel(self, run: str, at_once: bool = False) -> None:
        """Stop the run after its Finally or, `at_once`, without. It may be at work in another process."""
        from tipeline.history.endings import close_run

        with self._store.writing():
            found = runs.find_run(run)
            if found.status not in (*ACTIVE, "paused"):
                raise Refusal(f"The run {found.run_id} has already ended.")
            wish = max(found.cancel_requested, 2 if at_once else 1)
            Pipeline.update(cancel_requested=wish).where(Pipeline.id == found.id).execute()
        with suppress(Busy), holding(self._core, found.identifier) as held:
            pipeline = held.pipeline
            if pipeline.status not in ("pending", "paused"):
                return
            with self._store.reading():
                resume_tick, recorded = ticks_of(pipeline.id)
            # Going on to Finally would free the item for other runs, with a change that is on no record of its own.
            has_left_change = pipeline.status == "paused" and pipeline.question["key"] == "unfinished"
            if at_once or pipeline.preview or resume_tick is not None or not recorded or has_left_change:
                close_run(self._store, pipeline.id, "canceled")
            elif pipeline.status == "paused" or not found.cancel_requested:
                add_verdict(self._store, pipeline.id, {"cancel": True})
                # Files that could not be put back must not keep the run from ending.
                held.launch(question_kind="stale", question_key="unfinished", answer="skip")

    def resume(self, run: str, request: ResumeRequest | None = None) -> RunSummary:
        """Go on with the same run, from where it stopped. A preview that has asked is followed by a new one."""
        return self.summary(second_chances.resume(self._core, run, request or ResumeRequest()))

    def resume_and_remember(self, run: str, request: ResumeRequest) -> RunSummary:
        """As `resume`, and the choice is written into the step that asked, so that no later run asks."""
        return self.summary(second_chances.resume(self._core, run, request, remember=True))

    def variables_to_correct(self, run: str) -> builtins.list[Variable]:
        """Those of the workflow that can be set, each with the value it was given, unless that is secret."""
        return second_chances.variables_to_correct(self._core, run)

    def retry(
        self, run: str, inputs: dict[str, Any] | None = None, accept_labels: bool = False, base: str | None = None
    ) -> RunSummary:
        """Start a new run that does what this one left undone, on the current workflow and freshly read data."""
        return self.summary(second_chances.retry(self._core, run, inputs or {}, accept_labels, base))

    def undo(self, run: str) -> Undone:
        return second_chances.undo(self._core, run)

    def dismiss(self, run: str) -> None:
        """Take it off the list of what needs the user."""
        with self._store.writing():
            Pipeline.update(dismissed_at=now()).where(Pipeline.id == runs.find_run(run).id).execute()

    def safe_to_resume(self, run: str) -> bool:
        with self._store.reading():
            pipeline = runs.find_run(run)
            resumable = pipeline.state == "interrupted" and runs.can_resume(pipeline)
            return resumable and not has_unknown_outcome(pipeline.id)

    def close_interrupted(self) -> None:
        """Close the runs that are marked as running although no process is at work on them."""
        with self._store.reading():
            running = builtins.list(
                Pipeline.select(Pipeline.id, Pipeline.identifier).where(Pipeline.status == "running")
            )
        for pipeline in running:
            with suppress(Busy), holding(self._core, pipeline.identifier):
                shutil.rmtree(self._core.home.scratch_of(pipeline.id), ignore_errors=True)

    def tend(self) -> None:
        """Close interrupted runs, and go on with those whose time for an approval is up."""
        self.close_interrupted()
        self._core.assignments.note_long_waits()
        with self._store.reading():
            overdue = [row.pipeline.identifier for row in open_requests() if row.expires_at and row.expires_at <= now()]
        for run in overdue:
            with suppress(Refusal):  # Another process got there first.
                self.resume(run)

    def _source(self, request: RunRequest) -> Source:
        if request.file:
            return read_source(Path(request.file))
        if not request.task:
            raise Refusal("Say which workflow to run.")
        with self._store.reading():
            return task_source(self._store, find_task(request.task), request.document)
