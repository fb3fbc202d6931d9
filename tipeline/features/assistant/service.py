"""Requests in plain words. Only `confirm` runs, schedules, installs or saves anything."""

import logging
import os
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any
from weakref import WeakSet

from tipeline.db.database import Store
from tipeline.db.models.assistant import AgentRun
from tipeline.db.models.runs import FailureRecord
from tipeline.db.paging import PAGE_SIZE, Page, page_of
from tipeline.db.settings import read_setting
from tipeline.db.times import now
from tipeline.features.assistant import repository
from tipeline.features.assistant.answers import Answering
from tipeline.features.assistant.model_settings import choose_model, model_info
from tipeline.features.assistant.privacy import home_redactor
from tipeline.features.assistant.schemas import Candidate, ModelInfo, Proposal, Request, RequestDetails
from tipeline.features.hubs.service import Hubs
from tipeline.features.runs.history import lookup
from tipeline.features.runs.previews import Previews
from tipeline.features.runs.requests import RunRequest
from tipeline.features.runs.service import Runs
from tipeline.features.schedules.schemas import ScheduleRequest
from tipeline.features.schedules.service import Schedules
from tipeline.features.settings.service import Settings
from tipeline.features.variables.service import Variables
from tipeline.features.workflows.gallery import Gallery
from tipeline.features.workflows.service import Workflows
from tipeline.rpc import operation
from tipeline.sdk import StepError
from tipeline.workflow.problems import UserError
from tipeline.workflow.schema import DRAFT_TAG

LONGEST_REQUEST = 2000

_CANCELED = "Canceled. Nothing was changed."
_INTERRUPTED = "The program ended before the answer was ready."

logger = logging.getLogger(__name__)


class _Stopped(Exception):
    pass


class Assistant:
    """Answers requests in the background. Call `wait`, or call `get` when the change topic "assistant" fires."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        variables: Variables,
        workflows: Workflows,
        gallery: Gallery,
        runs: Runs,
        previews: Previews,
        schedules: Schedules,
        hubs: Hubs,
        answering: Callable[[Request, Callable[[], object]], Answering],
    ) -> None:
        self._store = store
        self._settings = settings
        self._variables = variables
        self._workflows = workflows
        self._gallery = gallery
        self._runs = runs
        self._previews = previews
        self._schedules = schedules
        self._hubs = hubs
        self._answering = answering
        self._threads: WeakSet[threading.Thread] = WeakSet()
        self._closing = threading.Event()

    @operation("admin")
    def ask(self, prompt: str) -> Request:
        if not (prompt := " ".join(prompt.split())):
            raise UserError("Say what you would like to do or to know.")
        if len(prompt) > LONGEST_REQUEST:
            raise UserError(f"Say it in {LONGEST_REQUEST:,} characters at most.")
        prompt = home_redactor(self._store).mask_secrets(prompt.encode(errors="replace").decode())
        return self._work_on(self._record(prompt=prompt), Answering.answer)

    @operation("run")
    def explain(self, run: str, failure: int | None = None) -> Request:
        """Explains a failure of the run. The default is the failure that stopped the run, or else the first failure."""
        with self._store.reading():
            record = lookup.find_run(run)
            failures, wanted = lookup.failures_of(record), failure or record.failure_id
            if (found := (failures.where(FailureRecord.id == wanted) if wanted else failures).first()) is None:
                raise UserError(f"The run {record.run_id} has no such failure to explain.")
            row, summary = lookup.failure_row(found), lookup.summary_of(record.id)
        request = self._record(
            prompt=f"Explain why “{row.step or summary.workflow}” failed",
            task_identifier=summary.task,
            task_name=summary.workflow,
            pipeline_identifier=summary.identifier,
        )
        return self._work_on(request, lambda answering: answering.explain(row))

    @operation("run", repeatable=True)
    def get(self, request: int) -> Request:
        self._close_abandoned()
        with self._store.reading():
            return repository.find_request(request)

    @operation("run", repeatable=True)
    def list(self, offset: int = 0, limit: int = PAGE_SIZE) -> Page[Request]:
        """Lists the requests newest first, without their details."""
        self._close_abandoned()

        def brief(row: AgentRun) -> Request:
            row.details = {}
            return repository.request_of(row)

        columns = [field for field in AgentRun._meta.sorted_fields if field is not AgentRun.details]
        with self._store.reading():
            return page_of(AgentRun.select(*columns).order_by(AgentRun.id.desc()), brief, offset, limit)

    def wait(self, request: int, seconds: float = 3600) -> Request:
        give_up, pause = time.monotonic() + seconds, 0.01
        while (found := self.get(request)).status == "running" and time.monotonic() < give_up:
            time.sleep(pause := min(1.5 * pause, 0.25))
        return found

    @operation("run")
    def cancel(self, request: int) -> Request:
        """Stop waiting for the model, or turn a proposal down. A run that was confirmed is canceled on its own page."""
        with self._store.writing():
            found = repository.find_request(request)
            if found.status == "proposed":
                found.status, found.answer, found.details.proposal = "done", "Not confirmed. Nothing was changed.", None
                found.details.notes, found.details.others = [], []
            elif found.status == "running":
                found.status, found.error = "error", "No longer waiting for the answer." if found.run else _CANCELED
            else:
                return found
            repository.save_request(found)
        return found

    @operation("admin")
    def choose(self, request: int, other: int) -> Request:
        """Replaces the proposal with one for the workflow at index `other` of `details.others`."""
        with self._store.writing():
            found = repository.find_request(request)
            details = found.details
            if found.status == "running" or not 0 <= other < len(details.others):
                raise UserError("That workflow is not on offer for this request.")
            chosen, earlier = details.others.pop(other), details.proposal and details.proposal.workflow
            details.others[:0] = [earlier] if earlier else []
            _reopen(found, "")
        return self._work_on(found, lambda answering: answering.propose(chosen))

    @operation("admin")
    def confirm(
        self,
        request: int,
        shown: Proposal,
        inputs: dict[str, Any] | None = None,
        preview: str | None = None,
        *,
        actor: str | None = None,
    ) -> Request:
        """Carries out the proposal once, if it still equals `shown`. `inputs` replace the proposed inputs.

        An install is followed by a new proposal, to run or schedule what was installed. If `preview` names a preview of
        the proposed run, exactly what was previewed is run.
        """
        if shown.kind == "install":
            return self._install(request, shown, actor=actor)
        inputs = shown.inputs if inputs is None else inputs
        with self._store.writing():
            found = _proposed(request, shown)
            found.details.others = []
            if shown.kind == "run":
                wanted = RunRequest(found.task, inputs=inputs, trigger="assistant")
                run = (
                    self._previews.create_real_run(preview, "assistant", actor=actor)
                    if preview
                    else self._runs.create(wanted, actor=actor)
                )
                if run.task != found.task:
                    raise UserError(f"That is not a preview of “{found.workflow}”.")
                found.run = run.identifier
                _reopen(found, f"“{found.workflow}” is running.")
            elif shown.timing and found.task:
                schedule = self._schedules.save(ScheduleRequest(found.task, shown.timing, inputs=inputs))
                _conclude(found, f"“{found.workflow}” is scheduled: {schedule.description}.")
            else:
                task = self._workflows.create(self._workflows.from_yaml(shown.yaml))
                found.task, found.workflow, found.details.drafted = task.identifier, task.name, True
                _conclude(found, f"“{task.name}” is saved as a draft. Check its preview, then mark it as ready.")
        if found.run is None:
            return found
        try:
            self._runs.launch(found.run)
        except UserError as refusal:
            return self._end(found, str(refusal))
        return self._work_on(found, Answering.report)

    @operation("admin")
    def mark_ready(self, task: str) -> None:
        """Removes the workflow's draft tag, so that the workflow can be scheduled."""
        found = self._workflows.get(task)
        if (tags := [tag for tag in found.tags if tag.casefold() != DRAFT_TAG]) == found.tags:
            raise UserError(f"“{found.name}” is not marked as a draft.")
        self._workflows.set_tags(found.identifier, tags)

    @operation("view")
    def model(self) -> ModelInfo:
        return model_info(self._store)

    @operation("admin")
    def set_model(self, provider: str, url: str = "", model: str = "", key: str = "") -> ModelInfo:
        """Chooses the model. An empty `url` or `model` means the provider's default.

        Without a `key`, the stored key is kept unless the server changes.
        """
        choose_model(self._store, self._settings, self._variables, provider, url, model, key)
        return self.model()

    def _install(self, request: int, shown: Proposal, *, actor: str | None) -> Request:
        with self._store.writing():
            found = _proposed(request, shown)
            before = repository.find_request(request)
            found.details.others = []
            _reopen(found, "")
        item = shown.workflow
        assert item
        try:
            if item.hub is None:
                identifier = self._gallery.install(item.key).identifier
            else:
                identifier = self._hubs.install(item.hub, "task", item.key, shown.digest, actor=actor).item.identifier
        except UserError:
            with self._store.writing():
                repository.save_request(before)
            raise
        installed = Candidate("installed", identifier, self._workflows.get(identifier).name, item.summary)
        return self._work_on(found, lambda answering: answering.propose(installed))

    def _record(self, **columns: Any) -> Request:
        with self._store.writing():
            oldest = now() - timedelta(days=read_setting(self._store, "historyDays"))
            AgentRun.delete().where(AgentRun.created_at < oldest).execute()
            return repository.request_of(AgentRun.create(process=os.getpid(), **columns))

    def _work_on(self, request: Request, work: Callable[[Answering], object]) -> Request:
        def check() -> None:
            with self._store.reading():
                if self._closing.is_set() or not self._is_running(request):
                    raise _Stopped

        def answer() -> None:
            error = None
            try:
                work(self._answering(request, check))
            except _Stopped:
                error = _INTERRUPTED
            except (UserError, StepError) as fault:
                error = f"{fault} {getattr(fault, 'fix', '')}".strip()
            except Exception as fault:
                logger.exception("A request to the assistant failed")
                error = f"Something went wrong inside the program: {fault}"
            self._end(request, error)

        started = self.get(request.id)
        self._threads.add(thread := threading.Thread(target=answer, name="assistant"))
        thread.start()
        return started

    def _is_running(self, request: Request) -> bool:
        return bool(AgentRun.select().where(AgentRun.id == request.id, AgentRun.status == "running").exists())

    def _end(self, request: Request, error: str | None) -> Request:
        with self._store.writing():
            if not self._is_running(request):  # The request was canceled. Still record what was sent to the model.
                sent, request = request.details.sent, repository.find_request(request.id)
                request.details.sent = sent
            elif error:
                request.status, request.error, request.details.proposal = "error", error, None
            repository.save_request(request)
        return request

    def _close_abandoned(self) -> None:
        with self._store.reading():
            abandoned = repository.abandoned()
        for request in abandoned:
            self._end(request, _INTERRUPTED)

    def close(self) -> None:
        self._closing.set()
        for thread in [*self._threads]:
            thread.join()


def _proposed(request: int, shown: Proposal) -> Request:
    found = repository.find_request(request)
    if found.status != "proposed" or found.details.proposal != shown:
        raise UserError("This proposal is no longer open.")
    return found


def _reopen(request: Request, answer: str) -> None:
    request.status, request.answer, request.error = "running", answer, None
    request.details = RequestDetails(others=request.details.others, sent=request.details.sent)
    repository.save_request(request)


def _conclude(request: Request, answer: str) -> None:
    request.status, request.answer = "done", answer
    request.details.proposal, request.details.notes = None, []
    repository.save_request(request)
