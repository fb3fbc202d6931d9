"""The engine's Host. It redacts the data to be kept, and passes that data to the run's storage."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tipeline.diagnosis import diagnose
from tipeline.engine.basics.control_flow import Aborted, ErrorInfo
from tipeline.features.runs.history.recorder import Recorder
from tipeline.features.runs.process.context import AttemptContext
from tipeline.features.runs.process.journal import RunJournal
from tipeline.features.runs.process.limits import RunLimits
from tipeline.features.runs.process.memory import RunMemory
from tipeline.features.runs.process.messages import Canceling, Deadline, LogLine, Started
from tipeline.redaction.redactor import Redactor
from tipeline.sdk import Context, DataError, Row, StepError
from tipeline.sdk.context import Alerts
from tipeline.sdk.flow import Approval
from tipeline.sdk.models import Models
from tipeline.sdk.parameters import to_path
from tipeline.workflow.access import Grant
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.model import Workflow
from tipeline.workflow.problems import InvalidWorkflow
from tipeline.workflow.secrets import split_secrets
from tipeline.workflow.source import Bundle
from tipeline.workflow.source_files import read_env


class RunHost:
    """Implements `engine.host.Host`."""

    def __init__(self, context: AttemptContext, recorder: Recorder, redactor: Redactor) -> None:
        storage, config = context.storage, context.config
        self._context = context
        self._storage = storage
        self._link = context.link
        self._batches = recorder.batches
        self._environments: dict[tuple[Path, str | None], dict[str, str]] = {}
        self.workflows: dict[str, Workflow] = {}
        self.records = recorder
        self.secrets = redactor
        self.journal = RunJournal(storage.records, config, recorder, redactor, context.scratch)
        self.memory = RunMemory(storage.memory, storage.items, config, recorder, redactor)
        self.region = config.region
        self.accounts = storage.accounts
        self.alerts = _RedactedAlerts(storage.alerts, redactor)
        self.limits = RunLimits(storage.workflows, config, context.folders)
        self._add(config.snapshot.bundle)

    def models(self, step: Context, use_secret: Callable[[str], None]) -> Models:
        from tipeline.features.language_models.steps import StepModels

        return StepModels(
            self._storage.workflows.model, self._context.config.model_seconds, self.secrets, step, use_secret
        )

    def diagnose(self, error: Exception) -> ErrorInfo:
        found = diagnose(error)
        fault = ErrorInfo(found.message, found.cause, found.fix, found.type, found.exception)
        if isinstance(error, StepError):
            fault.maybe_sent, fault.parameter = error.maybe_sent, error.parameter
        return fault

    def environment(self, workflow: Workflow, file: str | None = None) -> Mapping[str, str]:
        """Merges the home's `.env`, the `.env` beside the workflow, and `file`. Later files take precedence."""
        if (workflow.folder, file) not in self._environments:
            paths = [
                self._context.home.env,
                workflow.folder / ".env",
                *([to_path(file, workflow.folder)] if file else []),
            ]
            try:
                values = {name: value for path in paths for name, value in read_env(path).items()}
            except InvalidWorkflow as error:
                raise DataError(str(error), fix="Correct that file, and resume the run.") from error
            self.secrets.notice(values)
            self._environments[workflow.folder, file] = values
        return self._environments[workflow.folder, file]

    def sub_workflow(self, caller: Workflow, identifier: str | None, path: str | None) -> Workflow:
        links, name = caller.source.links, str(identifier or path)
        if links.get(name) not in self.workflows:
            with self._batches.aborting():
                bundle = self._storage.workflows.sub_workflow(caller.source.origin, identifier, path)
            self._add(bundle)
            links[name] = bundle.main
        return self.workflows[links[name]]

    def start_run(self, workflow: Workflow, inputs: Row, grants: Sequence[Grant]) -> None:
        hidden = [value for value in inputs.values() if self.secrets.knows(value)]
        with self._batches.aborting():
            child = self._storage.workflows.start_run(workflow.source.origin, inputs, hidden, [*grants])
        self._link.send(Started(child))

    def decision(self, address: bytes, request: Approval) -> Row | None:
        with self._batches.aborting():
            return self._storage.memory.decision(address, self._as_shown(request))

    def was_asked_otherwise(self, address: bytes, request: Approval) -> bool:
        with self._batches.aborting():
            return self._storage.memory.was_asked_otherwise(address, self._as_shown(request))

    def _as_shown(self, request: Approval) -> Approval:
        title, details = self.secrets.preview(request.title), self.secrets.mask_secrets(request.details)
        return replace(request, title=title, details=details)

    def keep_picture(self, png: bytes, tick: int) -> str:
        with self._batches.aborting():
            return self._storage.records.keep_picture(png, tick) if self._context.config.keeps_log else ""

    def say(self, message: str) -> None:
        self.records.note_log_line(message)
        self._link.send(LogLine(self.secrets.text(message)))

    def expect(self, owner: int | None, seconds: float) -> None:
        if owner is not None:
            self._batches.commit()  # If the process is killed, the timed-out step must be on record.
        self._link.send(Deadline(owner, seconds))

    def canceling(self) -> None:
        self._link.send(Canceling())

    def _add(self, bundle: Bundle) -> None:
        catalog, folders = self._context.catalog, self._context.folders
        for origin, source in bundle.sources.items():
            if origin not in self.workflows:
                self.workflows[origin] = workflow = compile_workflow(folders.source(source), catalog)
                for problem in workflow.problems:  # A plugin can have gone or changed since the run was checked.
                    if problem.severity != "warning":
                        raise Aborted(problem.message)
                self.secrets.hide_fields(workflow.details.redact)
                self.secrets.remember(split_secrets(source.document, catalog)[1])
                folders.prepare(workflow)


class _RedactedAlerts:
    """Implements `sdk.context.Alerts`."""

    def __init__(self, board: Alerts, redactor: Redactor) -> None:
        self._board, self._hide = board, redactor.preview

    def raise_(self, key: str, title: str, message: str, level: str) -> Row:
        return self._board.raise_(key, self._hide(title), self._hide(message), level)

    def resolve(self, key: str) -> bool:
        return self._board.resolve(key)
