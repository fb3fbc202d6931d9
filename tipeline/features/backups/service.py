"""Backups of the whole home, and the daily good copy of its database."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tipeline.connectors.atomic_files import put_in_place
from tipeline.db.database import Store
from tipeline.db.errors import damaged, storage_errors
from tipeline.db.migration import copy_database
from tipeline.features.backups.archive import Backup, write_backup
from tipeline.features.backups.restore import is_sound
from tipeline.workflow.problems import UserError

GOOD_COPIES = 3
_DAY = 86_400 - 1_800  # A little short, so that a caller who comes every 24 hours is never just too early.


class Backups:
    """Makes backups. Restoring is the function `restore_home`, since it must work when the home cannot be opened."""

    _tried_at = 0.0

    def __init__(self, store: Store) -> None:
        self._store = store

    def create(self, path: str, passphrase: str | None = None) -> Backup:
        """Writes a backup, even while the home is in use. The backup holds the home's key only with a passphrase."""
        if path.endswith(("/", os.sep)) and not Path(path).expanduser().is_dir():
            raise UserError(f"There is no folder {path}. Make it, or connect its drive.")
        return write_backup(self._store, Path(path), passphrase)

    def keep_good_copy(self) -> str | None:
        """Copies the database if the last copy is a day old, and returns the copy's path. Otherwise returns at once.

        A damaged database raises a UserError, once a day, and never replaces a good copy.
        """
        home, now = self._store.home, time.time()
        copies = sorted(home.copies.glob("good-*.db"))
        if any(abs(now - at) < _DAY for at in (self._tried_at, *(copy.stat().st_mtime for copy in copies))):
            return None
        self._tried_at = now
        target = home.copies / time.strftime("good-%Y%m%dT%H%M%SZ.db", time.gmtime(now))
        with storage_errors(home), TemporaryDirectory(dir=home.scratch) as folder:
            copy = Path(folder, target.name)
            copy_database(home.database, copy)
            if not is_sound(copy):
                raise damaged(home)
            put_in_place(copy, target)
        for old in [copy for copy in copies if copy != target][: 1 - GOOD_COPIES]:
            old.unlink(missing_ok=True)
        return str(target)
