"""A step that waits for a person to approve."""

from typing import TYPE_CHECKING

from tipeline.engine.signals import Canceled, Paused
from tipeline.engine.trace import Execution
from tipeline.sdk import Row, flow
from tipeline.workflow.exact import pack

if TYPE_CHECKING:
    from tipeline.engine.run import Run


def await_approval(run: "Run", execution: Execution, request: flow.Approval) -> Row:
    entry = run.replay.entry(execution, "", "reads")
    if run.setting.preview:
        run.host.journal.add_external(entry, execution, f"Wait for approval of {request.title}", "taken as approved")
        return {"approved": True, "comment": "", "decidedBy": "preview", "decidedAt": None}

    def ask() -> Row:
        if decision := run.host.decision(entry.address, request):
            return decision
        raise Paused("approval", entry.address.hex(), request.title, execution.site.step.name, execution.block.label)

    decision = run.replay.recall(execution, "", ask, pack([request.title, request.details]))
    if not decision["approved"] and request.stop_on_reject:
        execution.warn(f"Rejected by {decision['decidedBy']}. {decision['comment']}".strip())
        raise Canceled(execution.tick)
    return decision
