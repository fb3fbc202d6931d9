"""Asking a person."""

from typing import Annotated, Literal

from tipeline.sdk import Effect, Field, Multiline, action, to_seconds
from tipeline.sdk.flow import Approval


@action(
    Effect.READS,
    title="Ask for approval",
    sentence="Wait for approval of {title}",
    result="decision",
    keywords="confirm review sign pause",
    everyday=True,
)
def request(
    title: Annotated[str, Field(label="Question")],
    details: Multiline = "",
    timeout: Annotated[str | None, Field(label="Wait at most")] = None,
    on_timeout: Annotated[Literal["reject", "approve"], Field(label="If nobody answers")] = "reject",
    approvers: Annotated[list[str] | None, Field(advanced=True)] = None,
    allow_self_approval: Annotated[bool, Field(label="Whoever started the run may answer", advanced=True)] = True,
    on_reject: Annotated[Literal["stop", "continue"], Field(label="If it is rejected")] = "stop",
) -> Approval:
    """Pauses the run until a person approves or rejects. The pause survives a restart.

    Args:
        title: What is to be approved.
        details: What the person should know.
        timeout: A length of time such as 30m, 48h or 1w. Without one, it waits for ever.
        on_timeout: The answer when the time is up.
        approvers: The login names of those who may answer. Without any, anyone may.
        allow_self_approval: Turn this off to need a second person.
        on_reject: Cancel the run, or go on with `approved` false in the result.
    """
    seconds = to_seconds(timeout) if timeout else None
    return Approval(
        title, details, seconds, on_timeout == "approve", approvers or [], allow_self_approval, on_reject == "stop"
    )
