"""Builds the database row that records a failure."""

import msgspec

from tipeline.db.times import now, time_text
from tipeline.engine.basics.control_flow import ErrorInfo
from tipeline.engine.basics.frames import Execution
from tipeline.features.runs.history.live_log import LoopPlace
from tipeline.features.runs.history.statements import AddFailure
from tipeline.features.runs.schemas import FailureDetails
from tipeline.redaction.redactor import Redactor


def failure_write(
    attempt: int, redactor: Redactor, fault: ErrorInfo, execution: Execution | None, place: LoopPlace | None = None
) -> AddFailure:
    """Builds the statement that records a failure. With no `execution`, the run itself failed, and stops."""
    details = FailureDetails(
        exception=fault.exception,
        root_cause=redactor.explanation(fault.cause),
        suggested_fix=redactor.explanation(fault.fix),
        screenshot=fault.screenshot,
        attempt=attempt,
        parameter=fault.parameter,
    )
    if place:
        details.loop_item, details.loop_index, details.loop_of = place.item, place.index, place.of
    tick = name = action = None
    if execution:
        site, step = execution.site, execution.site.step
        tick, name, action = execution.tick, step.name, step.action_name
        details.section, details.step_path, details.subflow = site.section, site.path, site.subflow
        details.line, details.step_id, details.step_number = step.line, step.identifier, step.number
        details.origin, details.retries = site.workflow.source.origin, execution.retries
        details.columns = _columns_at_fault(execution, fault)
    handled, message = execution.handled if execution else "stopped", redactor.explanation(fault.message)
    encoded = msgspec.json.encode(details).decode()
    return AddFailure(tick, time_text(now()), name, action, fault.type, handled, message, encoded)


def _columns_at_fault(execution: Execution, fault: ErrorInfo) -> list[str]:
    item = execution.block.loop
    read = (path for parameter, path in execution.site.step.references() if parameter == fault.parameter)
    return list(dict.fromkeys(str(path[1]) for path in read if item and len(path) > 1 and path[0] == item.variable))
