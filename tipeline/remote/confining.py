"""What a token of the role `run` may ask for: saved workflows, with the inputs that their author has opened up."""

from typing import Any

from tipeline.core import Core
from tipeline.core.requests import RunRequest
from tipeline.history.new_runs import user_name
from tipeline.history.plans import load_plan
from tipeline.history.runs import find_run
from tipeline.remote.path_inputs import check_paths
from tipeline.sdk import Row
from tipeline.store.sources import find_task, task_source
from tipeline.workflow.problems import Refusal
from tipeline.workflow.source import Source
from tipeline.workflow.variables import Variable


def confine(core: Core, operation: str, arguments: dict[str, Any]) -> None:
    request = arguments.get("request")
    if isinstance(request, RunRequest):
        if request.file or request.document is not None or request.breakpoints is not None:
            raise Refusal("Running a file or a draft, or stepping through a run, needs a token with the role admin.")
        if request.trigger_data is not None or request.scheduled_for or request.day:
            raise Refusal("Standing in for a trigger or a schedule needs a token with the role admin.")
        if request.hidden:
            raise Refusal("Hiding inputs from the records needs a token with the role admin.")
        if request.task:
            _check(request.inputs, core.tasks.inputs(request.task))
            check_paths(core, _installed(core, request.task), request.inputs)
    elif operation in ("previews.run_for_real", "previews.again"):
        _check_preview(core, operation, arguments["run"])
    elif operation == "apps.start":
        if arguments["call"].draft is not None:
            raise Refusal("Running a draft needs a token with the role admin.")
        _check(arguments["inputs"], core.apps.inputs(arguments["call"]))
        check_paths(core, _installed(core, core.apps.task_of(arguments["call"])), arguments["inputs"])
    elif operation in ("pipelines.resume", "pipelines.retry"):
        values = request.variables if request else arguments.get("inputs")
        if values:
            _check(values, core.pipelines.variables_to_correct(arguments["run"]))
            for source in _sources_of(core, arguments["run"]):
                check_paths(core, source, values)


def _check_preview(core: Core, operation: str, run: str) -> None:
    """A preview leads only to a run that the token could have started by itself."""
    if core.previews.starter(run) != user_name():
        raise Refusal("Going on from somebody else’s preview needs a token with the role admin. Make your own preview.")
    confine(core, "pipelines.start", {"request": core.previews.request_behind(run)})
    if operation == "previews.run_for_real" and core.previews.standing(run).is_outdated:
        raise Refusal("The workflow has been changed since this preview. Preview it again.")


def _check(values: Row, inputs: list[Variable]) -> None:
    if unknown := sorted(values.keys() - {variable.name for variable in inputs}):
        raise Refusal(f"“{unknown[0]}” is not one of the workflow’s inputs.")


def _installed(core: Core, task: str) -> Source:
    with core.store.reading():
        return task_source(core.store, find_task(task))


def _sources_of(core: Core, run: str) -> list[Source]:
    """A resume goes by the workflow as it was, and a retry by the workflow as it is."""
    with core.store.reading():
        pipeline = find_run(run)
        plan = load_plan(core.store, pipeline.id)
        then = [plan.bundle.sources[plan.bundle.main]] if plan else []
        return then + ([task_source(core.store, pipeline.task)] if pipeline.task else [])
