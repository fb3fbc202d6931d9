"""The label by which a workflow chooses its remote workers."""

SERVER_LABEL = "server"
"""A workflow with this label does not go to the workers."""


def label_of(typed: str | None) -> str | None:
    return " ".join((typed or "").split()).casefold() or None
