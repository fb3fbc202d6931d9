"""What is wrong with a workflow, and where."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import msgspec

from tipeline.sdk.errors import ErrorCode

Severity: TypeAlias = Literal["error", "unavailable", "warning"]
"""An error stops saving and running; a step whose plugin is `unavailable` stops only running."""
ProblemCode: TypeAlias = ErrorCode | Literal["unusable_call", "about_parameters"]


class Problem(msgspec.Struct, frozen=True, rename="camel"):
    file: str
    line: int | None
    message: str
    severity: Severity = "error"
    place: str = ""
    """The problem's path in the document, such as pipeline/actions/2/params/path."""
    code: ProblemCode | msgspec.UnsetType = msgspec.UNSET
    """Set for the few problems that other code handles specially."""

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else self.file
        return f"{where}: {'warning: ' if self.severity == 'warning' else ''}{self.message}"


class UserError(Exception):
    """A request that cannot be met. The message names the cause, and is shown to the user as it is."""


class InvalidWorkflow(UserError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = list(problems)
