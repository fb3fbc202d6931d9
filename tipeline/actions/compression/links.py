"""Links, which are neither packed nor unpacked."""

from typing import Annotated, TypeAlias

from tipeline.sdk import Choice, Context, Field, Question

SkipLinks: TypeAlias = Annotated[bool, Field(label="Leave out links", advanced=True)]


def leave_out_links(run: Context, message: str, names: list[str]) -> None:
    """Returns once the user has agreed."""
    choice = Choice("skip", "Leave them out", {"skipLinks": True})
    run.ask(Question("links", message, [choice], [{"Link": name} for name in names[:10]]))
