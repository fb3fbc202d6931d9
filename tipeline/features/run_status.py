"""The statuses of a run that users see. The database calculates them from those in `runs/lifecycle.py`."""

from typing import Literal, TypeAlias

RunStatus: TypeAlias = Literal[
    "pending", "running", "paused", "success", "partial", "failed", "interrupted", "canceled"
]

ACTIVE: tuple[RunStatus, ...] = ("pending", "running")
