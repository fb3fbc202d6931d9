"""Looking into one run, however long it is."""

import threading
from typing import TYPE_CHECKING

from tipeline.core.operations import Operations
from tipeline.history import browsing
from tipeline.history.browsing import Detail, Line, RunVariable, Strip
from tipeline.history.outline import Outline, View
from tipeline.history.runs import find_run
from tipeline.history.shapes import ACTIVE
from tipeline.store.library import TaskVersion
from tipeline.store.paging import PAGE_SIZE, Page

if TYPE_CHECKING:
    from tipeline.core.core import Core

__all__ = ["Detail", "Line", "RunVariable", "Strip", "Timeline", "View"]


class Timeline(Operations):
    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self._scanning = threading.Lock()
        """Passes over a whole run go one at a time. Side by side, they leave the GUI thread no core to run on."""
        self._kept: tuple[object, Outline] | None = None

    def outline(self, run: str, view: View, offset: int = 0, limit: int = PAGE_SIZE) -> Page[Line]:
        with self._scanning, self._store.reading():
            return self._outline(run, view).page(offset, limit)

    def position(self, run: str, view: View) -> int | None:
        """Where the step that the view reveals is in its outline."""
        with self._scanning, self._store.reading():
            return self._outline(run, view).position()

    def items(
        self, run: str, only_failed: bool = False, search: str = "", offset: int = 0, limit: int = PAGE_SIZE
    ) -> Page[Line]:
        with self._store.reading():
            return browsing.items(find_run(run), only_failed, search, offset, limit)

    def log(self, run: str, search: str = "", offset: int = 0, limit: int = PAGE_SIZE) -> Page[Line]:
        """Every step, in the order of starting."""
        with self._store.reading():
            return browsing.log(find_run(run), search, offset, limit)

    def strip(self, run: str) -> Strip:
        with self._scanning, self._store.reading():
            return browsing.strip(find_run(run))

    def variables(self, run: str) -> list[RunVariable]:
        """As the run left them, redacted and cut short."""
        with self._store.reading():
            return browsing.variables(find_run(run))

    def result_labels(self, run: str) -> dict[str, str]:
        """What to call each variable that the workflow declares as an output."""
        with self._store.reading():
            return browsing.result_labels(find_run(run))

    def is_outdated(self, run: str) -> bool:
        """Whether its workflow has been saved since it started. A retry would use that version, and a resume not."""
        with self._store.reading():
            pipeline = find_run(run)
            later = (TaskVersion.task == pipeline.task_id) & (TaskVersion.created_at > pipeline.started_at)
            return bool(TaskVersion.select().where(later).exists())

    def detail(self, run: str, key: str | None = None) -> Detail | None:
        """Of the line with this key; without one, of the failure that matters most."""
        with self._store.reading():
            pipeline = find_run(run)
            if key is None and (step := browsing.first_failure(pipeline)):
                key = f"a{step}"
            return browsing.detail(pipeline, key) if key else None

    def _outline(self, run: str, view: View) -> Outline:
        """The last one is kept for its further pages, unless the run is still being written."""
        found = find_run(run)
        key = (found.identifier, found.attempt, found.state, found.step_count, found.finished_at, view)
        if found.state in ACTIVE or not self._kept or self._kept[0] != key:
            self._kept = (key, Outline(found, view))
        return self._kept[1]
