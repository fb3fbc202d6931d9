"""What a token of the role `run` may ask for: saved workflows, with the inputs that their author has opened up."""

from pathlib import PureWindowsPath
from typing import Any

from tipeline.core import Core
from tipeline.core.requests import RunRequest
from tipeline.history.new_runs import user_name
from tipeline.sdk import Row, is_empty
from tipeline.workflow.problems import Refusal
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
    elif operation in ("previews.run_for_real", "previews.again"):
        _check_preview(core, operation, arguments["run"])
    elif operation == "apps.start":
        if arguments["call"].draft is not None:
            raise Refusal("Running a draft needs a token with the role admin.")
        _check(arguments["inputs"], core.apps.inputs(arguments["call"]))
    elif operation in ("pipelines.resume", "pipelines.retry"):
        values = request.variables if request else arguments.get("inputs")
        _check(values or {}, core.pipelines.variables_to_correct(arguments["run"]) if values else [])


def _check_preview(core: Core, operation: str, run: str) -> None:
    """A preview leads only to a run that the token could have started by itself."""
    if core.previews.starter(run) != user_name():
        raise Refusal("Going on from somebody else’s preview needs a token with the role admin. Make your own preview.")
    confine(core, "pipelines.start", {"request": core.previews.request_behind(run)})
    if operation == "previews.run_for_real" and core.previews.standing(run).is_outdated:
        raise Refusal("The workflow has been changed since this preview. Preview it again.")


def _check(values: Row, inputs: list[Variable]) -> None:
    by_name = {variable.name: variable for variable in inputs}
    for name, value in values.items():
        if (variable := by_name.get(name)) is None:
            raise Refusal(f"“{name}” is not one of the workflow’s inputs.")
        is_new = not is_empty(value) and value != variable.value
        if variable.format in ("file", "folder") and is_new and not _stays_inside(value):
            raise Refusal(f"For “{name}”, give a path inside the workflow’s folder. Others need the role admin.")


def _stays_inside(value: Any) -> bool:
    """By Windows' rules, which know both separators."""
    path = PureWindowsPath(text := str(value).strip())
    return isinstance(value, str) and not (path.anchor or text.startswith("~") or ".." in map(str.strip, path.parts))
