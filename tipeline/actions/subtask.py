"""Sub-workflows."""

from typing import Annotated

from tipeline.sdk import Effect, Field, Row, action
from tipeline.sdk.flow import Call


@action(
    Effect.PURE, title="Run a workflow", sentence="Run {identifier}{path}", keywords="call sub-workflow", everyday=True
)
def exec_(
    identifier: Annotated[str | None, Field(label="Workflow", editor="workflow")] = None,
    path: Annotated[str | None, Field(label="Workflow file", advanced=True)] = None,
    props: Annotated[Row | None, Field(label="Inputs")] = None,
    outputs: Annotated[dict[str, str] | None, Field(label="Results")] = None,
    async_: Annotated[bool, Field(label="Do not wait for it", advanced=True)] = False,
    persist: Annotated[bool, Field(advanced=True)] = False,
) -> Call:
    """Runs another workflow as a part of this run.

    Args:
        identifier: An installed workflow.
        path: Or a workflow file, relative to this one.
        props: Values for its inputs.
        outputs: Each variable here, with the variable of the other workflow that it is set from.
        async_: Start it as a run of its own, and go on at once.
        persist: Accepted and ignored: every step is recorded anyway.
    """
    return Call(identifier, path, props or {}, outputs or {}, async_)
