"""The engine's Host on this computer's own home."""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

import msgspec

from tipeline.engine.host import Entry
from tipeline.engine.signals import Aborted, Fault
from tipeline.history.alerts import AlertBoard
from tipeline.history.diagnosis import diagnose
from tipeline.history.journal import StoredJournal
from tipeline.history.new_runs import record_run, runnable
from tipeline.history.plans import Plan
from tipeline.history.recorder import Recorder
from tipeline.history.redaction import Redactor
from tipeline.sdk import Context, Row, StepError
from tipeline.sdk.flow import Approval as ApprovalRequest
from tipeline.sdk.models import Models
from tipeline.sdk.parameters import to_path
from tipeline.store.accounts import StoredAccounts
from tipeline.store.database import Store
from tipeline.store.records import now
from tipeline.store.replay import Approval
from tipeline.store.runs import Pipeline
from tipeline.store.sources import load_source
from tipeline.worker.limits import StoredLimits
from tipeline.worker.link import Link
from tipeline.worker.memory import StoredMemory
from tipeline.worker.messages import Canceling, Deadline, Said, Started
from tipeline.workflow.access import Grant
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.model import Catalog, Workflow
from tipeline.workflow.problems import Refusal
from tipeline.workflow.secrets import split_secrets
from tipeline.workflow.source import Bundle, Source


class LocalHost:
    """Implements `engine.host.Host`."""

    def __init__(
        self, store: Store, pipeline: Pipeline, plan: Plan, catalog: Catalog, recorder: Recorder, redactor: Redactor,
        link: Link, scratch: Path,
    ) -> None:  # fmt: skip
        self._store = store
        self._pipeline = pipeline
        self._plan = plan
        self._catalog = catalog
        self._link = link
        self._batches = recorder.batches
        self._environments: dict[tuple[Path, str | None], dict[str, str]] = {}
        self.workflows: dict[str, Workflow] = {}
        self.records = recorder
        self.secrets = redactor
        self.journal = StoredJournal(store, pipeline, self._batches, redactor, scratch)
        self.memory = StoredMemory(store, pipeline, plan, self._batches, self.journal, redactor)
        self.accounts = StoredAccounts(store)
        self.alerts = AlertBoard(store, redactor, pipeline.flow_name, pipeline.identifier)
        self.limits = StoredLimits(store, plan)
        self._add(plan.bundle)

    def models(self, step: Context, use_secret: Callable[[str], None]) -> Models:
        from tipeline.assistant.steps import StepModels

        return StepModels(self._store, self.secrets, step, use_secret)

    def diagnose(self, error: Exception) -> Fault:
        found = diagnose(error)
        fault = Fault(found.message, found.cause, found.fix, found.type, found.exception)
        if isinstance(error, StepError):
            fault.maybe_sent, fault.parameter = error.maybe_sent, error.parameter
        return fault

    def environment(self, workflow: Workflow, file: str | None = None) -> Mapping[str, str]:
        """The home's `.env`, under the one beside the workflow, under `file`."""
        if (workflow.folder, file) not in self._environments:
            from dotenv import dotenv_values

            paths = [
                self._store.home.env,
                workflow.folder / ".env",
                *([to_path(file, workflow.folder)] if file else []),
            ]
            found = (dotenv_values(path, interpolate=False, encoding="utf-8-sig") for path in paths)
            values = {name: value for values in found for name, value in values.items() if value is not None}
            self.secrets.notice(values)
            self._environments[workflow.folder, file] = values
        return self._environments[workflow.folder, file]

    def sub_workflow(self, caller: Workflow, identifier: str | None, path: str | None) -> Workflow:
        links, name = caller.source.links, str(identifier or path)
        if links.get(name) not in self.workflows:
            bundle = self._late_bundle(caller.source, identifier, path)
            self._add(bundle)
            links[name] = bundle.main
        return self.workflows[links[name]]

    def start_run(self, workflow: Workflow, inputs: Row, grants: Sequence[Grant]) -> None:
        sources = {origin: found.source for origin, found in self.workflows.items()}
        plan = Plan(Bundle(workflow.source.origin, sources), inputs, self._plan.cache, inherited_access=[*grants])
        plan.hidden = [value for value in inputs.values() if self.secrets.knows(value)]
        with self._batches.aborting():
            child = record_run(self._store, self._catalog, plan, workflow, "workflow", parent_id=self._pipeline.id)
        self._link.send(Started(child.identifier))

    def decision(self, address: bytes, request: ApprovalRequest) -> Row | None:
        with self._batches.aborting(), self._store.writing():
            row = Approval.get_or_none((Approval.pipeline == self._pipeline.id) & (Approval.address == address))
            row = row or Approval.create(
                pipeline=self._pipeline.id,
                address=address,
                title=self.secrets.preview(request.title),
                details=self._store.vault.seal(self.secrets.mask_secrets(request.details)),
                approvers=request.approvers,
                allow_self_approval=request.allow_self_approval,
                approve_on_timeout=request.approve_on_timeout,
                expires_at=now() + timedelta(seconds=request.seconds) if request.seconds else None,
            )
            if row.approved is None and row.expires_at and row.expires_at <= now():
                row.approved, row.decided_by, row.decided_at = row.approve_on_timeout, "time-out", row.expires_at
                row.save()
        if row.approved is None:
            return None
        decided_at = row.decided_at.astimezone()
        return {"approved": row.approved, "comment": row.comment, "decidedBy": row.decided_by, "decidedAt": decided_at}

    def keep_picture(self, png: bytes, tick: int) -> str:
        if not self._pipeline.live_log:
            return ""
        log = self._store.home.root / str(self._pipeline.live_log)
        path = log.with_name(f"{log.stem}_{self._pipeline.attempt}_{tick}.png")
        with self._batches.aborting():
            path.write_bytes(png)
        return str(path)

    def say(self, message: str) -> None:
        self._link.send(Said(self.secrets.text(message)))

    def expect(self, owner: int | None, seconds: float) -> None:
        if owner is not None:
            self._batches.commit()  # If the worker is killed, the step whose time was up must be on record.
        self._link.send(Deadline(owner, seconds))

    def canceling(self) -> None:
        self._link.send(Canceling())

    def _add(self, bundle: Bundle) -> None:
        for origin, source in bundle.sources.items():
            if origin not in self.workflows:
                self.workflows[origin] = workflow = compile_workflow(source, self._catalog)
                for problem in workflow.problems:  # A plugin can have gone or changed since the run was checked.
                    if problem.severity != "warning":
                        raise Aborted(problem.message)
                self.secrets.hide_fields(workflow.details.redact)
                self.secrets.remember(split_secrets(source.document, self._catalog)[1])

    def _late_bundle(self, caller: Source, identifier: str | None, path: str | None) -> Bundle:
        """A sub-workflow that a template names joins the run's snapshot when it is first called."""
        entry = Entry(self.journal.digest(repr((caller.origin, identifier, path)).encode()), 0, "source", "done")
        if entry.address in self.journal.own:
            return msgspec.convert(self.journal.data(entry), Bundle)
        try:
            bundle = runnable(self._store, self._catalog, load_source(self._store, caller, identifier, path)).bundle
        except Refusal as refusal:
            raise StepError(f"The sub-workflow cannot be used. {refusal}", fix="Correct it, or its name.") from None
        self.journal.write(entry, msgspec.to_builtins(bundle))
        return bundle
