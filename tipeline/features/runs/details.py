"""Looking into one run, however long it is."""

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
        """Passes over a whole run go one at a time. Side by side, they leave the GUI thread no core to run on."""
        self._kept: tuple[object, RunOutline] | None = None

    @operation("view")
    def outline(self, run: str, view: OutlineView, offset: int = 0, limit: int = PAGE_SIZE) -> Page[StepLine]:
        with self._scanning, self._store.reading():
            return self._outline(run, view).page(offset, limit)

    @operation("view")
    def position(self, run: str, view: OutlineView) -> int | None:
        """Where the step that the view reveals is in its outline."""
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
        """Every step, in the order of starting."""
        with self._store.reading():
            return step_pages.log(find_run(run), search, offset, limit)

    @operation("view")
    def strip(self, run: str) -> Strip:
        with self._scanning, self._store.reading():
            return step_pages.strip(find_run(run))

    @operation("view")
    def variables(self, run: str) -> list[RunVariable]:
        """As the run left them, redacted and cut short."""
        with self._store.reading():
            return step_pages.variables(find_run(run))

    @operation("view")
    def result_labels(self, run: str) -> dict[str, str]:
        """What to call each variable that the workflow declares as an output."""
        with self._store.reading():
            return step_pages.result_labels(find_run(run))

    @operation("view")
    def is_outdated(self, run: str) -> bool:
        """Whether its workflow has been saved since it started. A retry would use that version, and a resume not."""
        with self._store.reading():
            record = find_run(run)
            later = (WorkflowVersion.task == record.task_id) & (WorkflowVersion.created_at > record.started_at)
            return bool(WorkflowVersion.select().where(later).exists())

    @operation("view")
    def detail(self, run: str, key: str | None = None) -> Detail | None:
        """Of the line with this key; without one, of the failure that matters most."""
        with self._store.reading():
            record = find_run(run)
            if key is None and (step := step_pages.first_failure(record)):
                key = f"a{step}"
            return step_pages.detail(record, key) if key else None

    def _outline(self, run: str, view: OutlineView) -> RunOutline:
        """The last one is kept for its further pages, unless the run is still being written."""
        found = find_run(run)
        key = (found.identifier, found.attempt, found.state, found.step_count, found.finished_at, view)
        if found.state in ACTIVE or not self._kept or self._kept[0] != key:
            self._kept = (key, RunOutline(found, view))
        return self._kept[1]
