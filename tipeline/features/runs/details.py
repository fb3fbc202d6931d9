"""Reads the steps, items and variables of one run, a page at a time."""

import threading

from tipeline.db.database import Store
from tipeline.db.models.workflows import WorkflowVersion
from tipeline.db.paging import PAGE_SIZE, Page
from tipeline.features.run_status import ACTIVE
from tipeline.features.runs.history import step_pages
from tipeline.features.runs.history.lookup import find_run
from tipeline.features.runs.history.outline import OutlineView, RunOutline
from tipeline.features.runs.history.step_pages import Detail, RunVariable, StepLine, Strip
from tipeline.rpc import operation


class RunDetails:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._scanning = threading.Lock()
        """Allows one scan of a whole run at a time. Parallel scans would leave no CPU core for the GUI thread."""
        self._kept: tuple[object, RunOutline] | None = None

    @operation("view")
    def outline(self, run: str, view: OutlineView, offset: int = 0, limit: int = PAGE_SIZE) -> Page[StepLine]:
        with self._scanning, self._store.reading():
            return self._outline(run, view).page(offset, limit)

    @operation("view")
    def position(self, run: str, view: OutlineView) -> int | None:
        """Returns the line number, in the outline, of the step in `view.reveal`."""
        with self._scanning, self._store.reading():
            return self._outline(run, view).position()

    @operation("view")
    def items(
        self, run: str, only_failed: bool = False, search: str = "", offset: int = 0, limit: int = PAGE_SIZE
    ) -> Page[StepLine]:
        with self._store.reading():
            return step_pages.items(find_run(run), only_failed, search, offset, limit)

    @operation("view")
    def log(self, run: str, search: str = "", offset: int = 0, limit: int = PAGE_SIZE) -> Page[StepLine]:
        """Lists every step of the run, in the order in which the steps started."""
        with self._store.reading():
            return step_pages.log(find_run(run), search, offset, limit)

    @operation("view")
    def strip(self, run: str) -> Strip:
        with self._scanning, self._store.reading():
            return step_pages.strip(find_run(run))

    @operation("view")
    def variables(self, run: str) -> list[RunVariable]:
        """Returns the run's final variables, redacted and shortened."""
        with self._store.reading():
            return step_pages.variables(find_run(run))

    @operation("view")
    def result_labels(self, run: str) -> dict[str, str]:
        """Returns the label of each variable that the workflow declares as an output."""
        with self._store.reading():
            return step_pages.result_labels(find_run(run))

    @operation("view")
    def is_outdated(self, run: str) -> bool:
        """Whether the workflow was saved after the run started. A retry uses the new version; a resume does not."""
        with self._store.reading():
            record = find_run(run)
            later = (WorkflowVersion.task == record.task_id) & (WorkflowVersion.created_at > record.started_at)
            return bool(WorkflowVersion.select().where(later).exists())

    @operation("view")
    def detail(self, run: str, key: str | None = None) -> Detail | None:
        """Returns the details of the outline line with this key or, without a key, of the run's main failure."""
        with self._store.reading():
            record = find_run(run)
            if key is None and (step := step_pages.first_failure(record)):
                key = f"a{step}"
            return step_pages.detail(record, key) if key else None

    def _outline(self, run: str, view: OutlineView) -> RunOutline:
        """Returns the run's outline. The latest outline is cached for paging, unless the run is still active."""
        found = find_run(run)
        key = (found.identifier, found.attempt, found.state, found.step_count, found.finished_at, view)
        if found.state in ACTIVE or not self._kept or self._kept[0] != key:
            self._kept = (key, RunOutline(found, view))
        return self._kept[1]
