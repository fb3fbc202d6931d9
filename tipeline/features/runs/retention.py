"""How much history is kept."""

import math

from filelock import FileLock, Timeout

from tipeline.db.database import Store
from tipeline.db.errors import storage_errors
from tipeline.db.times import now
from tipeline.features.runs.history import retention
from tipeline.features.runs.history.retention import Cleanup, Usage
from tipeline.rpc import operation

_SECONDS_AFTER_A_RUN = 1.0


class Retention:
    def __init__(self, store: Store) -> None:
        self._store = store

    @operation("view")
    def usage(self) -> Usage:
        with storage_errors(self._store.home):
            return retention.usage(self._store)

    @operation("admin")
    def apply(self) -> Cleanup:
        """Remove what is older or larger than the settings allow."""
        with storage_errors(self._store.home):
            return self._clean_up(math.inf, wait=-1)

    def apply_if_due(self) -> Cleanup | None:
        """Cleans up if an hour has passed or the history is over its limit. Cheap enough to call after each run."""
        with storage_errors(self._store.home):
            try:
                return self._clean_up(_SECONDS_AFTER_A_RUN, wait=0) if retention.is_due(self._store, now()) else None
            except Timeout:
                return None  # Another process is cleaning up.

    def _clean_up(self, seconds: float, wait: float) -> Cleanup:
        with FileLock(self._store.home.locks / "retention", timeout=wait):
            return retention.clean_up(self._store, now(), seconds)
