"""How much history is kept."""

import sqlite3

from filelock import FileLock, Timeout

from tipeline.core.operations import Operations
from tipeline.history import retention
from tipeline.history.retention import Cleanup, Usage
from tipeline.store.faults import storage_fault
from tipeline.store.records import now


class Retention(Operations):
    def usage(self) -> Usage:
        return retention.usage(self._store)

    def apply(self) -> Cleanup:
        """Remove what is older or larger than the settings allow."""
        return self._clean_up(wait=-1)

    def apply_if_due(self) -> Cleanup | None:
        """After a run: costs next to nothing unless an hour has passed or the history has outgrown its limit."""
        try:
            return self._clean_up(wait=0) if retention.is_due(self._store, now()) else None
        except Timeout:
            return None  # Another process is at it.

    def _clean_up(self, wait: float) -> Cleanup:
        home = self._store.home
        with FileLock(home.locks / "retention", timeout=wait):
            try:
                return retention.clean_up(self._store, now())
            except (OSError, sqlite3.Error) as error:
                raise storage_fault(home, error) or error from error
