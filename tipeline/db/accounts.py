"""Logins and sign-in tokens, which are global variables that hold an object."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tipeline.db.database import Store
from tipeline.db.globals import put_value, read_global
from tipeline.db.models.workflows import GlobalVariable
from tipeline.sdk import Row, StepError

_LOCK_SECONDS = 120


class StoredAccounts:
    """Implements `sdk.context.Accounts`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def names(self) -> list[str]:
        with self._store.reading():
            rows = GlobalVariable.select(GlobalVariable.name).where(GlobalVariable.type.in_(("object", "oauthToken")))
            return sorted(rows.scalars(), key=str.casefold)

    def get(self, name: str) -> Row | None:
        found = read_global(self._store, name)
        return found.value if found and isinstance(found.value, dict) else None

    def renew(self, name: str, renewed: Callable[[Row], Row]) -> Row:
        with self.held(name) as before:
            self.replace(name, before, after := renewed(before))
            return after

    @contextmanager
    def held(self, name: str) -> Iterator[Row]:
        """Locks the account and yields its value. No other run can renew the account meanwhile."""
        from filelock import FileLock, Timeout

        # Not a transaction: a renewal waits for a server, and every run would wait with it.
        lock = self._store.home.locks / f"account-{self._store.vault.digest(name.encode()).hex()}.lock"
        try:
            with FileLock(lock, timeout=_LOCK_SECONDS):
                if (before := self.get(name)) is None:
                    raise StepError(f"The account “{name}” was removed.", fix="Set it up again, then resume the run.")
                yield before
        except Timeout as error:
            raise StepError(f"Another run has been renewing the sign-in of “{name}” for too long.") from error

    def replace(self, name: str, before: Row, after: Row) -> None:
        """Stores only the fields that differ between `before` and `after`, so that an edit made meanwhile is kept."""
        if after == before:
            return
        with self._store.writing():
            if (present := self.get(name)) is not None:
                row = GlobalVariable.get(GlobalVariable.name == name)
                row.secret = True
                put_value(self._store, row, present | {k: v for k, v in after.items() if before.get(k) != v})
                row.save()
