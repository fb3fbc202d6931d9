"""The statuses of a run that users see. The database calculates them from those in `runs/lifecycle.py`."""

from typing import Literal, TypeAlias

RunStatus: TypeAlias = Literal[
    "pending", "running", "paused", "success", "partial", "failed", "interrupted", "canceled"
]

ACTIVE: tuple[RunStatus, ...] = ("pending", "running")
WENT_WRONG: tuple[RunStatus, ...] = ("failed", "interrupted", "partial")
"""These endings need a person. Home, the digest, the mail and the notifications report them."""
