"""What to tell the user when the home cannot be read or written."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from tipeline.db.home import Home
from tipeline.workflow.problems import UserError

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class StorageError(UserError):
    pass


def storage_error(home: Home, error: BaseException) -> StorageError | None:
    """Turns a disk or database error into a message for the user. Returns None for a bug in this program."""
    code = _result_code(error)
    if code == sqlite3.SQLITE_FULL or (isinstance(error, OSError) and error.errno in _NO_SPACE):
        return StorageError(f"The disk that holds {home.root} is full. Free some space, then try again.")
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return StorageError(f"Another program keeps the database {home.database} locked. Close it, then try again.")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return damaged(home)
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return read_only(home)
    if code == sqlite3.SQLITE_IOERR:
        # SQLite reports a quota, a limit on a file's size and a full disk at some moments only as this.
        return StorageError(
            f"The database {home.database} cannot be written: there is no space left for it, or its disk has failed. "
            "Free some space, then try again."
        )
    if isinstance(error, OSError):
        return StorageError(
            f"The home folder {home.root} cannot be used: {error.strerror}. Set TIPELINE_HOME to another folder."
        )
    return None


@contextmanager
def storage_errors(home: Home) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise storage_error(home, error) or error from error


def damaged(home: Home) -> StorageError:
    state = "is damaged. It has been left as it is" if home.database.exists() else "is gone"
    return StorageError(f"The database {home.database} {state}. {_way_back(home)}")


def read_only(home: Home) -> StorageError:
    return StorageError(
        f"The database {home.database} is read-only. Allow writing to it, or set TIPELINE_HOME to another folder."
    )


def _result_code(error: BaseException | None) -> int | None:
    """Returns the first specific SQLite code in the error chain.

    A full disk ends the transaction, so the rollback that follows fails too, with SQLite's general code.
    """
    while error is not None and getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) == sqlite3.SQLITE_ERROR:
        error = error.__context__
    return None if error is None else vars(error)["sqlite_errorcode"] & 0xFF


def _way_back(home: Home) -> str:
    copy = max(home.copies.glob("*.db"), key=lambda path: path.stat().st_mtime, default=None)
    if copy is None:
        return "Restore a backup with “tipeline restore”. Without one, move that file elsewhere to start afresh."
    return f'To go back to the last good copy, run: tipeline restore "{copy}"'
