"""Variables."""

from typing import Annotated

from tipeline.sdk import Effect, Field, Value, VariableName, action
from tipeline.sdk.flow import Assign


@action(
    Effect.PURE, title="Set a variable", sentence="Set {name} to {value}", keywords="calculate assign", everyday=True
)
def set_(name: VariableName, value: Annotated[Value, Field(quoting="detected")]) -> Assign:
    """Gives a variable a value.

    Args:
        name: The variable. Start it with _global. to keep the value for other workflows and later runs.
        value: A text, a number, another variable or a calculation.
    """
    return Assign(name, value)
