"""The inputs that “Run again” can offer. The run's exact values were deleted with its journal."""

from typing import Any

from tipeline.features.runs.schemas import RunResult
from tipeline.redaction.secret_patterns import HIDDEN
from tipeline.services import Services


def earlier_inputs(services: Services, result: RunResult) -> dict[str, Any]:
    """Returns the inputs of the schedule that started the run, and the files and folders that the run worked with."""
    return _of_schedule(services, result) | _paths(services, result)


def _of_schedule(services: Services, result: RunResult) -> dict[str, Any]:
    while result.retry_of:
        result = services.runs.get(result.retry_of)
    schedule = services.schedules.of_run(result.identifier)
    return schedule.inputs if schedule else {}


def _paths(services: Services, result: RunResult) -> dict[str, str]:
    """Returns the run's file and folder inputs.

    Other inputs are left out: the history has only final values, and a counter or a list must not start from those.
    """
    inputs = services.workflows.inputs(result.summary.task) if result.summary.task else []
    names = {variable.name for variable in inputs if variable.format in ("file", "folder")}
    names -= {variable.name for variable in inputs if variable.has_outside_source}
    recorded = services.run_details.variables(result.identifier)
    return {
        variable.name: variable.value for variable in recorded if variable.name in names and _is_whole(variable.value)
    }


def _is_whole(value: Any) -> bool:
    return isinstance(value, str) and bool(value) and not HIDDEN.search(value) and not value.endswith("...")
