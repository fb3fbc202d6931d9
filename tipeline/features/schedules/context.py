"""What schedules and triggers need from the layer above them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Protocol

from tipeline.db.database import Store
from tipeline.sdk import Row

BY_HAND = ("manual", "cli", "retry", "assistant")
"""The ways of starting a run in which a person watches the run end."""
TIME_TO_RESUME = timedelta(seconds=15)
"""How long an interrupted run has to resume automatically, before it counts as failed."""


class Runner(Protocol):
    def create(
        self, task: str, inputs: Row, trigger: str, event: Row | None, scheduled_for: datetime | None, day: date | None
    ) -> str:
        """Add a pending run within the caller's transaction, and give its identifier. May raise a UserError."""

    def launch_pending(self) -> None: ...

    def has_written(self, run: str, path: Path) -> bool: ...

    def raise_alert(self, key: str, title: str, message: str, workflow: str) -> None: ...

    def resolve_alert(self, key: str) -> None: ...


@dataclass(frozen=True)
class SchedulerContext:
    store: Store
    runner: Runner
    now: Callable[[], datetime]
