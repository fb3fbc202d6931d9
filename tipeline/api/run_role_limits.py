"""What a token of the role `run` may ask for: saved workflows, with the inputs that their author has opened up."""

from typing import Any

from tipeline.api.path_inputs import check_paths
from tipeline.db.sources import find_workflow, workflow_source
from tipeline.features.runs.history.lookup import find_run
from tipeline.features.runs.history.snapshot import load_snapshot
from tipeline.features.runs.requests import RunRequest
from tipeline.sdk import Row
from tipeline.services import Services
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Source
from tipeline.workflow.variables import Variable


def confine(services: Services, operation: str, arguments: dict[str, Any], actor: str) -> None:
    request = arguments.get("request")
    if isinstance(request, RunRequest):
        if request.file or request.document is not None or request.breakpoints is not None:
            raise UserError("Running a file or a draft, or stepping through a run, needs a token with the role admin.")
        if request.trigger_data is not None or request.scheduled_for or request.day:
            raise UserError("Standing in for a trigger or a schedule needs a token with the role admin.")
        if request.hidden:
            raise UserError("Hiding inputs from the records needs a token with the role admin.")
        if request.task:
            _check(request.inputs, services.workflows.inputs(request.task))
            check_paths(services, _installed(services, request.task), request.inputs)
    elif operation in ("previews.run_for_real", "previews.again"):
        _check_preview(services, operation, arguments["run"], actor)
    elif operation == "apps.start":
        if arguments["call"].draft is not None:
            raise UserError("Running a draft needs a token with the role admin.")
        _check(arguments["inputs"], services.apps.inputs(arguments["call"]))
        check_paths(services, _installed(services, services.apps.task_of(arguments["call"])), arguments["inputs"])
    elif operation in ("pipelines.resume", "pipelines.retry"):
        values = request.variables if request else arguments.get("inputs")
        if values:
            _check(values, services.runs.variables_to_correct(arguments["run"]))
            for source in _sources_of(services, arguments["run"]):
                check_paths(services, source, values)


def _check_preview(services: Services, operation: str, run: str, actor: str) -> None:
    """Allows continuing from a preview only if the token could have started that run itself."""
    if services.previews.starter(run) != actor:
        raise UserError(
            "Going on from somebody else’s preview needs a token with the role admin. Make your own preview."
        )
    confine(services, "pipelines.start", {"request": services.previews.request_behind(run)}, actor)
    if operation == "previews.run_for_real" and services.previews.standing(run).is_outdated:
        raise UserError("The workflow has been changed since this preview. Preview it again.")


def _check(values: Row, inputs: list[Variable]) -> None:
    if unknown := sorted(values.keys() - {variable.name for variable in inputs}):
        raise UserError(f"“{unknown[0]}” is not one of the workflow’s inputs.")


def _installed(services: Services, task: str) -> Source:
    with services.store.reading():
        return workflow_source(services.store, find_workflow(task))


def _sources_of(services: Services, run: str) -> list[Source]:
    """Returns the workflow as the run had it, which a resume uses, and as it is now, which a retry uses."""
    with services.store.reading():
        record = find_run(run)
        snapshot = load_snapshot(services.store, record.id)
        then = [snapshot.bundle.sources[snapshot.bundle.main]] if snapshot else []
        return then + ([workflow_source(services.store, record.task)] if record.task else [])
