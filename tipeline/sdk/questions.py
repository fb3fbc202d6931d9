"""How an action asks, where a careful person would not go on without asking."""

from dataclasses import dataclass, field

from tipeline.sdk.values import Row


@dataclass(frozen=True)
class Choice:
    key: str
    """A short word, as typed after `--answer`."""
    label: str
    """What its button says."""
    params: Row = field(default_factory=dict)
    """The parameters, under their names in workflow files, that say the same for good. An object is merged into the
    one that the step has. Without any, the answer cannot be written into the step."""


@dataclass(frozen=True)
class Question:
    topic: str
    """The same for all questions of a step that one answer can settle, such as "decimal mark" for each file."""
    message: str
    choices: list[Choice]
    rows: list[Row] = field(default_factory=list)
    """A few of the rows concerned, to be shown as a table."""
