"""What “Run again” can offer of a run's inputs. Their exact values went with its journal."""

from typing import Any

from tipeline.core import Core
from tipeline.history.patterns import HIDDEN
from tipeline.history.shapes import RunResult


def earlier_inputs(core: Core, result: RunResult) -> dict[str, Any]:
    """Those of the schedule behind it, and the files and folders that it worked with."""
    return _of_schedule(core, result) | _paths(core, result)


def _of_schedule(core: Core, result: RunResult) -> dict[str, Any]:
    while result.retry_of:
        result = core.pipelines.get(result.retry_of)
    schedule = core.schedules.of_run(result.identifier)
    return schedule.inputs if schedule else {}


def _paths(core: Core, result: RunResult) -> dict[str, str]:
    """The history holds variables as the run left them, which for a counter or a list is no place to start from."""
    inputs = core.tasks.inputs(result.summary.task) if result.summary.task else []
    names = {variable.name for variable in inputs if variable.format in ("file", "folder")}
    names -= {variable.name for variable in inputs if variable.has_outside_source}
    recorded = core.timeline.variables(result.identifier)
    return {
        variable.name: variable.value for variable in recorded if variable.name in names and _is_whole(variable.value)
    }


def _is_whole(value: Any) -> bool:
    return isinstance(value, str) and bool(value) and not HIDDEN.search(value) and not value.endswith("...")
