"""What schedules and triggers need from the layer above them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from tipeline.sdk import Row
from tipeline.store.database import Store


class Runner(Protocol):
    def create(self, task: str, inputs: Row, trigger: str, event: Row | None, scheduled_for: datetime | None) -> str:
        """Add a pending run within the caller's transaction, and give its identifier. May raise a Refusal."""

    def launch_pending(self) -> None: ...

    def has_written(self, run: str, path: Path) -> bool: ...

    def raise_alert(self, key: str, title: str, message: str, workflow: str) -> None: ...

    def resolve_alert(self, key: str) -> None: ...


@dataclass(frozen=True)
class World:
    store: Store
    runner: Runner
    now: Callable[[], datetime]
