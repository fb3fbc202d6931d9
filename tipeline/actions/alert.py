"""Alerts: things that need a person, without stopping the run."""

from typing import Annotated, Literal

from tipeline.sdk import Context, Effect, Field, Multiline, Row, action


@action(
    Effect.EXTERNAL, title="Raise an alert", sentence="Raise the alert {title}", result="alert", keywords="warn notify"
)
def raise_(
    run: Context,
    title: str,
    message: Multiline = "",
    level: Literal["info", "warning", "critical"] = "warning",
    key: Annotated[str, Field(advanced=True)] = "",
) -> Row:
    """Puts an alert in front of the user. The run does not wait.

    Args:
        title: What needs attention.
        message: More about it.
        level: How urgent it is.
        key: Alerts with the same key count up in one. Without a key, the title is used.
    """
    return run.alerts.raise_(key or title, title, message, level)


@action(Effect.EXTERNAL, title="Resolve an alert", sentence="Resolve the alert {key}", keywords="clear close")
def resolve(run: Context, key: str) -> Row:
    """Closes an open alert. Nothing happens when there is none.

    Args:
        key: The alert's key, or its title if it was raised without one.
    """
    return {"resolved": run.alerts.resolve(key)}
